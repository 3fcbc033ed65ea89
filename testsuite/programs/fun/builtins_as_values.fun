proc main() [
    say = print
    say()                                              # expect:
    say(1)                                             # expect: 1
    say(1, 2, 3)                                       # expect: 1 2 3
    print(map(range, [1, 2]), reduce(range, 1, [3]))   # expect: [[0], [0, 1]] [1, 2]
    print(reduce(concat, [], [[1], [2, 3]]))           # expect: [1, 2, 3]
    print(filter(count, ["", "a", [], {k: 1}]))        # expect: ["a", {"k": 1}]
    each = map
    print(each(floor, [1.5]), each(pop, [[7]]), each)  # expect: [1] [7] <function>
]
