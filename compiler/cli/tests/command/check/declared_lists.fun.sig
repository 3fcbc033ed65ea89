proc reset(scores: List<Number>)
proc score(scores: List<Number>)
proc enrol(names: List<String>)
fun first(scores: List<Number>) -> Number
fun greet(name: String) -> String
fun introduce(person: Dict<Any>) -> String
