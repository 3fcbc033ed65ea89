proc main() [
    print("before")  # expect: before
    x = [1]["0"]  # expect runtime error: The index of a list or string must be a number.
]
