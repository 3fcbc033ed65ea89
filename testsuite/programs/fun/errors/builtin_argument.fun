proc main() [
    print("before")  # expect: before
    map(sqr, "abc")  # expect runtime error: The second argument of 'map' must be a list.
]
