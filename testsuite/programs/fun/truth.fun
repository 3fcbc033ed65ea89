proc loud(value) [
    print("evaluated")
    return value
]

proc main() [
    values = [false, 0, 0 / 0, "", [][0], true, 0 - 1, "0", [], {}, main]
    print(join(map(fun (v) [ return v and 1 or 0 ], values), ""))   # expect: 00000111111
    print(0 or "right", "left" or loud(1), 0 and loud(1))           # expect: right left 0
    print(false and true or true)                                   # expect: true
    if [] and ("" or 2) [ print("taken") ]                          # expect: taken
]
