# map, filter and reduce, with lambdas that capture.
fun total(numbers, k) [
    scaled = map(fun (n) [ return n * k + 1 ], numbers)
    kept = filter(fun (n) [ return n % 3 > 0 ], scaled)
    return reduce(fun (sum, n) [ return sum + n ], 0, kept)
]

proc main() [
    numbers = range(2000)
    sum = 0
    for k in range(10000) [
        sum = sum + total(numbers, k)
    ]
    print(sum)
]
