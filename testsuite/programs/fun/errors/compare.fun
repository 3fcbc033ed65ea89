proc main() [
    print("before")  # expect: before
    x = "1" < 2  # expect runtime error: Operands of '<' must be two numbers or two strings.
]
