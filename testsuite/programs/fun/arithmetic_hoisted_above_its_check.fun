# LICM moves `n + 1` out of the loop, above the check of its operand.
proc smooth(n, y) [
    for i in range(6) [
        y = y * 0.5 + (n + 1) # expect runtime error: Operands of '+' must be two numbers, or include a string.
    ]
    return y
]

proc main() [
    values = range(1)
    pop(values)
    result = smooth(values[0], 1)
]
