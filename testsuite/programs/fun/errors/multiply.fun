proc main() [
    print("before")  # expect: before
    x = "3" * 4  # expect runtime error: Operands of '*' must be numbers.
]
