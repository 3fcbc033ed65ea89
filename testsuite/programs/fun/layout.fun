  fun first(
    xs,
  ) [ return xs [0] ]

proc main() [
    xs = [[true]]  # a comment
    if xs[0][0] [ print(first(
        [( 1
         + 2 )],
    )) ]else[ print("no") ]                            # expect: 3
    for x in [4] [ print({ key
        : x }) ]                                       # expect: {"key": 4}
    while (xs [1]) [ ]
    print()                                            # expect:
]
