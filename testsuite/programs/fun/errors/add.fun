proc main() [
    print("before")  # expect: before
    x = true + 1  # expect runtime error: Operands of '+' must be two numbers, or include a string.
]
