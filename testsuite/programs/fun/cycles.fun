proc main() [
    xs = [1]
    d = {list: xs}
    push(xs, xs)
    push(xs, d)
    print(xs)                                          # expect: [1, [...], {"list": [...]}]
    print(d)                                           # expect: {"list": [1, [...], {...}]}
    shared = [0]
    print([shared, shared])                            # expect: [[0], [0]]
]
