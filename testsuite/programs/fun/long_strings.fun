# Long strings are joined lazily, and those outside ASCII are indexed from the last place used.
proc main() [
    s = ""
    for i in range(60) [ s = s + "é" + i % 10 ]
    print(count(s), s[119], s[0], s[61], s[59])        # expect: 120 9 é 0 9
    backwards = ""
    i = count(s)
    while i > 0 [
        i = i - 1
        backwards = s[i] + backwards
    ]
    print(backwards == s, backwards + "a" > s)         # expect: true true
    print(count(split(s + s, "9é")))                   # expect: 12
    seen = {}
    seen[s + "!"] = 1
    print(seen[backwards + "!"], seen[backwards])      # expect: 1 undefined
]
