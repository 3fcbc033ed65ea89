fun make() [ return fun () [] ]

proc main() [
    xs = [1]
    print(xs == xs, xs == [1], {} == {})               # expect: true false false
    print(1 == "1", 0 == false, 0 / 0 == 0 / 0)        # expect: false false false
    print("a" + "b" == "ab", xs[5] == {}["k"])         # expect: true true
    print(main == main, map == map, make() == make())  # expect: true true false
]
