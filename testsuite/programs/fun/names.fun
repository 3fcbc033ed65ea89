fun apply(count, x) [ return count(x) ]
fun sqr(x) [ return "mine" ]

fun sign(n) [
    if n < 0 [ word = "minus" ] else if n > 0 [ word = "plus" ] else [ word = "zero" ]
    return word
]

proc main() [
    count = count([1, 2])
    print(count, apply(sqrt, 9), sqr(2))               # expect: 2 3 mine
    print(defined_later(), sign(1))                    # expect: undefined plus
]

proc defined_later() []
