# Kept, with its layout.
class Counter {
  count:   Number   // never negative
  limit: Number
  add(amount: Number, times: Number)
}
class Timer < Clock {}
class Clock {}
var total: String
fun rest(counter: Countre)
