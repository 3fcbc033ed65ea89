fun twice(a, a) []
proc twice() []

proc main() [
    print(nowhere)
    abs(1)
    twice(1)
    range(1, 2, 3)
    f = fun () [ inner = 1 ]
    print(inner)
]
