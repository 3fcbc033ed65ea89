proc main() [
    print("before")  # expect: before
    x = 5[0]  # expect runtime error: Only lists, dictionaries and strings can be indexed.
]
