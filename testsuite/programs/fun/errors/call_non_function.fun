proc main() [
    print("before")  # expect: before
    map(fun (f) [ return f() ], [1])  # expect runtime error: Only functions can be called.
]
