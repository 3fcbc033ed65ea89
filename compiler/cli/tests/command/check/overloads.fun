proc main() [
  numbers = [1, 2]
  numbers["first"] = 1
  name = "Al"
  name[0] = "B"
  print({a: 1}[true], count(5), range(1, "9"), 1 < "2", later - 1)
  for digit in 10 [ later = map(sqrt, ["a"]) ]
]
