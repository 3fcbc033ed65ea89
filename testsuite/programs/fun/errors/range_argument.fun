proc main() [
    print("before")  # expect: before
    for x in range("3") []  # expect runtime error: The arguments of 'range' must be numbers.
]
