proc main() [
  sizes = {a: [1]}
  print(sizes["a"][0])
]
