# Indexing and assigning lists: quicksort in place.
proc sort(xs, low, high) [
    pivot = xs[floor((low + high) / 2)]
    i = low
    j = high
    while i <= j [
        while xs[i] < pivot [ i = i + 1 ]
        while xs[j] > pivot [ j = j - 1 ]
        if i <= j [
            held = xs[i]
            xs[i] = xs[j]
            xs[j] = held
            i = i + 1
            j = j - 1
        ]
    ]
    if low < j [ sort(xs, low, j) ]
    if i < high [ sort(xs, i, high) ]
]

proc main() [
    seed = 1
    xs = []
    for i in range(2000000) [
        seed = seed * 16807 % 2147483647
        push(xs, seed)
    ]
    sort(xs, 0, count(xs) - 1)
    print(xs[0], xs[1000000], xs[1999999])
]
