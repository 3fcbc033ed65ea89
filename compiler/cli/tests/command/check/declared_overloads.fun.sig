fun add(Number, Number) -> Number
fun add(String, String) -> String
fun negate(Number) -> Number
fun negate(Bool) -> Bool
fun half(n: Number) -> Number
