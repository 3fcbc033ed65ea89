proc main() [
    print("before")  # expect: before
    reduce(fun (x) [], 0, [1])  # expect runtime error: Expected 1 arguments but got 2.
]
