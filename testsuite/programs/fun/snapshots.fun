proc spoil(xs) [ xs[2] = 0 ]

proc main() [
    seen = []
    xs = [1, 2, 3]
    for x in xs [
        spoil(xs)
        push(seen, x)
    ]
    print(seen, x)                                     # expect: [1, 2, 3] 3

    xs = [1, 2]
    for x in xs [ push(xs, x) ]
    print(xs)                                          # expect: [1, 2, 1, 2]

    for x in xs [
        pop(xs)
        push(xs, x * 10)
    ]
    print(xs)                                          # expect: [1, 2, 1, 20]

    xs = [1, 2, 3]
    print(map(fun (x) [
        spoil(xs)
        return x
    ], xs))                                            # expect: [1, 2, 3]

    xs = [1, 2, 3]
    action = spoil
    for x in xs [ action(xs) ]
    print(x)                                           # expect: 3

    for i in range(3) [ i = i + 10 ]
    print(i)                                           # expect: 12
]
