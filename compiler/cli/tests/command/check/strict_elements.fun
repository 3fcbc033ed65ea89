proc main() [
  ages = {al: 30}
  age = ages["bo"]
  if age and count(ages) > 0 [ print(age + 1) ]
  print((ages["bo"] or 0) + 1)
  print(age + 1)
]
