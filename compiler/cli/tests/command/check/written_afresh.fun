fun lengths(words) [ return map(fun(word) [ return count(word) ], words) ]
fun apply(f, x) [ return f(x) ]
proc tally(words) [
  seen = {}
  for word in words [ seen[word] = (seen[word] or 0) + 1 ]
  return seen
]
proc main() [
  words = split("a b a", " ")
  print(tally(words), apply(lengths, words))
]
