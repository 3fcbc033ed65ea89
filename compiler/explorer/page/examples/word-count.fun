# Lists and dictionaries live on the heap.
proc main() [
  words = split("to be or not to be", " ")
  counts = {}
  for word in words [
    counts[word] = (counts[word] or 0) + 1
  ]
  print(counts)
]
