proc main() [
    xs = [
        1, "two",
    ]
    alias = xs
    xs[2] = [3]
    print(push(xs, 4), alias)                          # expect: 4 [1, "two", [3], 4]
    print(xs[4], xs[0 - 1], xs[1.5], xs[0 / 0])        # expect: undefined undefined undefined undefined
    print(xs[2][0], xs[0 * (0 - 1)], xs[4294967296])   # expect: 3 1 undefined
    print(pop(xs), pop([ ]), count(xs))                # expect: 4 undefined 3
    print(concat(xs, xs), concat([], []))              # expect: [1, "two", [3], 1, "two", [3]] []
    print(range(3), range(0.5, 3), range(3, 1))        # expect: [0, 1, 2] [0.5, 1.5, 2.5] []
    big = []
    for i in range(300) [ push(big, [i]) ]
    print(count(big), big[299])                        # expect: 300 [299]
]
