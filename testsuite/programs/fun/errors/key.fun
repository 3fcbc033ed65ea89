proc main() [
    print("before")  # expect: before
    x = {}[true]  # expect runtime error: A dictionary's key must be a string or a number.
]
