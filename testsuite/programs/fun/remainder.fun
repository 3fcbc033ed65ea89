fun rem(a, b) [ return a % b ]

proc main() [
    print(rem(7, 3), rem(0 - 7, 3), rem(7, 0 - 3), rem(6, 0 - 3))   # expect: 1 -1 1 0
    print(rem(7.5, 2), rem(1, 0.1), rem(0, 5))                      # expect: 1.5 0.09999999999999995 0
    print(rem(1, 0), rem(1 / 0, 2), rem(5, 1 / 0))                  # expect: NaN NaN 5
    print(1 / rem(0 - 6, 3), 1 / rem(0 * (0 - 1), 3))               # expect: -Infinity -Infinity
    print(rem(9007199254740991, 10), rem(9007199254740992, 3))      # expect: 1 2
    print(rem(1000000000000000000000, 7))                           # expect: 6
    print(rem(8.999999999999998, 3))                                # expect: 2.9999999999999982
]
