fun fork(left, right) [
    return {left: left, right: right, size: left["size"] + right["size"]}
]

fun total(rows) [
    return reduce(fun (sum, row) [ return sum + count(row) ], 0, rows)
]

proc main() [
    leaf = {size: 1}
    print(fork(fork(leaf, leaf), leaf), total([[1], [2, 3]]))
]
