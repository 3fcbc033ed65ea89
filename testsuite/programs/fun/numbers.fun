proc main() [
    print(10 - 3 - 2, 100 / 10 / 5, 1 + 2 * 3)         # expect: 5 2 7
    print(0.1 + 0.2, 1 / 0, 0 / 0, 0 * (0 - 1))        # expect: 0.30000000000000004 Infinity NaN 0
    print(1000000000000000000000, 0.00000015)          # expect: 1e+21 1.5e-7
    print(sqrt(16), sqr(1.5), floor(0 - 0.5))          # expect: 4 2.25 -1
    print(1 < 2, 2 <= 2, 1 > 2, 0 / 0 >= 0)            # expect: true true false false
]
