fun add(a, b) [ return a + b ]
fun negate(a) [ return 0 - a ]
fun half(n) [ return n / 2 ]
proc main() [
  print(half(add(1, 2)), add("a", "b"), negate(1))
  print(add(1, true))
  print(add(1, "b"))
]
