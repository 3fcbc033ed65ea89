proc main() [
    print("before")  # expect: before
    "a"[0] = "b"  # expect runtime error: Only the elements of lists and dictionaries can be assigned.
]
