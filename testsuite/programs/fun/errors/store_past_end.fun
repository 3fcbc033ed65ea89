proc main() [
    print("before")  # expect: before
    [1][2] = 0  # expect runtime error: An index to assign must be a whole number from 0 to the list's length.
]
