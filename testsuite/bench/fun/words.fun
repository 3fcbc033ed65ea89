# Strings and a large dictionary: makes text, splits it and tallies the words.
proc main() [
    letters = "etaoinshrdlu"
    seed = 1
    tally = {}
    distinct = 0
    for line in range(20000) [
        words = []
        for w in range(50) [
            word = ""
            for c in range(1 + w % 5) [
                seed = seed * 16807 % 2147483647
                word = word + letters[seed % 12]
            ]
            push(words, word)
        ]
        for word in split(join(words, " "), " ") [
            if tally[word] [
                tally[word] = tally[word] + 1
            ] else [
                tally[word] = 1
                distinct = distinct + 1
            ]
        ]
    ]
    print(distinct, tally["tea"])
]
