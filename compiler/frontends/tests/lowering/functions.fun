fun adder(step) [
  return fun (n) [ return n + step ]
]

proc main() [
  add_two = adder(2)
  print(add_two(1))
]
