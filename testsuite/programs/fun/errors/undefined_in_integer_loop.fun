# A loop's integer guard must reject undefined, also where every number in the variable is known to be small.
proc chase(xs) [
    rows = [xs, xs]
    i = 1
    while i < 12 [
        d = (i + 1) % 49 - i
        i = i + 1
    ]
    i = 1
    while i < 12 [
        d = rows[1][((d * d * (0 - 3) + 0) % 256) % 13]  # expect runtime error: Operands of '*' must be numbers.
        i = i + 1
    ]
]
proc main() [
    print(chase([7, 0, 1, 1, 7, 1, 7, 0, 2, 7, 7, 7, 2]))
]
