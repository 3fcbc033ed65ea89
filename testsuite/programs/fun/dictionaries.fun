fun point() [ return {x: 1, y: 2} ]

proc main() [
    print({b: 1, a: 2, b: 3}, {})                      # expect: {"b": 3, "a": 2} {}

    # Dictionaries from one literal grow apart.
    p = point()
    q = point()
    r = point()
    p["z"] = 3
    print(q["z"], count(q))                            # expect: undefined 2
    q["w"] = 4
    r["z"] = 5
    r["w"] = 6
    print(p, q)                                        # expect: {"x": 1, "y": 2, "z": 3} {"x": 1, "y": 2, "w": 4}
    print(r, p["w"], {y: 7}["y"], {y: 7}["x"])         # expect: {"x": 1, "y": 2, "z": 5, "w": 6} undefined 7 undefined

    squares = {}
    for i in range(200) [ squares["k" + i] = i * i ]
    print(count(squares), squares["k" + 150])          # expect: 200 22500
]
