fun adder(a) [
    return fun (b) [ return fun (c) [ return a + b + c ] ]
]

proc main() [
    one = adder(1)
    three = one(2)
    print(three(3))                                    # expect: 6

    read = fun () [ return later ]
    print(read())                                      # expect: undefined
    later = "set"
    print(read())                                      # expect: set

    own = fun () [
        later = "own"
        return later
    ]
    print(own(), later)                                # expect: own set

    readers = []
    for i in range(3) [
        twice = i * 2
        push(readers, fun () [ return i + twice ])
    ]
    print(map(fun (f) [ return f() ], readers))        # expect: [6, 6, 6]

    factorial = fun (n) [ return n < 1 and 1 or n * factorial(n - 1) ]
    print(factorial(5))                                # expect: 120
]
