proc act() []

fun impure(n, xs) [
    n = 1
    while unknown [ act() ]
    if n [ a = 1 ] else [ a = 2 ]
    a = 3
    if push(xs, 1) > 0 [
        b = 1
        return b
    ]
    b = 2
    c = [act, {k: print}]
    return fun (x) [
        a = 1
        xs[0] = a
        x = pop(xs)
    ]
]

proc main() [
    f = fun () [ act() ]
]
