# A `fun` is pure; only a `proc` can print.
fun sum_of_squares(numbers) [
  squares = map(fun (n) [ return n * n ], numbers)
  return reduce(fun (sum, n) [ return sum + n ], 0, squares)
]

proc main() [
  print(sum_of_squares(range(1, 5)))
]
