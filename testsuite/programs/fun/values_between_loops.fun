# A value from one loop passes through a merge in the next, which then reads past the end of a list.
fun nothing() [
]

proc sum_twice(values, n) [
    total = 0
    for i in range(n) [ total = total + values[i] ]
    result = 0
    j = 0
    while j < n [
        term = total
        if values[j] == nothing() [ term = 0 ]
        if values[j + 1] == nothing() [ result = result + 1000 ]
        result = result + term
        j = j + 1
    ]
    print(result)
]

proc main() [
    values = [1, 2, 3, 4, 5]
    sum_twice(values, 3) # expect: 18
    sum_twice(values, 4) # expect: 40
    sum_twice(values, 5) # expect: 1075
]
