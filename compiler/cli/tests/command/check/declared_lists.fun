proc reset(scores) [ scores[0] = "none" ]
proc score(scores) [ push(scores, 1) ]
proc enrol(names) [ push(names, "Al") ]
fun first(scores) [ return scores[0] ]
fun greet(name) [ return "Hello, " + name ]
fun introduce(person) [ return greet(person["name"]) ]
proc main() [
  reset([1, 2])
  shared = []
  score(shared)
  enrol(shared)
  print(first(["a"]), introduce({name: "Al", age: 30}))
]
