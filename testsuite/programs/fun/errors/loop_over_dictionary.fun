proc main() [
    print("before")  # expect: before
    for x in {} []  # expect runtime error: A 'for' loop needs a list or a string.
]
