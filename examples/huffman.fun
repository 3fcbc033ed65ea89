# Compresses a text with a Huffman code, and checks that it comes back whole.

fun slice(xs, from, to) [
    return map(fun (i) [ return xs[i] ], range(from, to))
]

fun sum(xs) [
    return reduce(fun (total, x) [ return total + x ], 0, xs)
]

fun repeated(text, times) [
    return join(map(fun (i) [ return text ], range(times)), "")
]

fun padded(text, width) [
    return text + repeated(" ", width - count(text))
]

# Merge sort, by a key.
proc merged(left, right, key) [
    result = []
    i = 0
    j = 0
    while i < count(left) and j < count(right) [
        if key(right[j]) < key(left[i]) [
            push(result, right[j])
            j = j + 1
        ] else [
            push(result, left[i])
            i = i + 1
        ]
    ]
    return concat(result, concat(slice(left, i, count(left)), slice(right, j, count(right))))
]

proc sorted(xs, key) [
    if count(xs) < 2 [ return xs ]
    middle = floor(count(xs) / 2)
    return merged(sorted(slice(xs, 0, middle), key), sorted(slice(xs, middle, count(xs)), key), key)
]

# A leaf for each different character, in the order in which they first come.
proc leaves(text) [
    found = []
    by_symbol = {}
    for symbol in text [
        leaf = by_symbol[symbol]
        if leaf [
            leaf["weight"] = leaf["weight"] + 1
        ] else [
            leaf = {symbol: symbol, weight: 1}
            by_symbol[symbol] = leaf
            push(found, leaf)
        ]
    ]
    return found
]

fun weight(node) [ return node["weight"] ]

fun is_leaf(node) [ return count(node) == 2 ]

fun fork(left, right) [
    return {left: left, right: right, weight: weight(left) + weight(right)}
]

# A queue is a list and the place of its front.
fun queue(items) [ return {items: items, front: 0} ]

fun size(line) [ return count(line["items"]) - line["front"] ]

fun peek(line) [ return line["items"][line["front"]] ]

proc take(line) [
    item = peek(line)
    line["front"] = line["front"] + 1
    return item
]

proc take_lighter(a, b) [
    if size(a) == 0 [ return take(b) ]
    if size(b) == 0 [ return take(a) ]
    if weight(peek(b)) < weight(peek(a)) [ return take(b) ]
    return take(a)
]

# Forks are made in order of weight, so two queues do the work of a heap.
proc tree_of(text) [
    waiting = queue(sorted(leaves(text), weight))
    forks = queue([])
    while size(waiting) + size(forks) > 1 [
        left = take_lighter(waiting, forks)
        right = take_lighter(waiting, forks)
        push(forks["items"], fork(left, right))
    ]
    return take_lighter(waiting, forks)
]

fun entries(node, prefix) [
    if is_leaf(node) [
        return [{symbol: node["symbol"], weight: weight(node), code: prefix}]
    ]
    return concat(entries(node["left"], prefix + "0"), entries(node["right"], prefix + "1"))
]

fun depth(node) [
    if is_leaf(node) [ return 0 ]
    left = depth(node["left"])
    right = depth(node["right"])
    if left < right [ return right + 1 ]
    return left + 1
]

proc encode(text, tree) [
    codes = {}
    for entry in entries(tree, "") [
        codes[entry["symbol"]] = entry["code"]
    ]
    return join(map(fun (symbol) [ return codes[symbol] ], split(text, "")), "")
]

proc decode(bits, tree) [
    symbols = []
    node = tree
    for bit in bits [
        if bit == "0" [
            node = node["left"]
        ] else [
            node = node["right"]
        ]
        if is_leaf(node) [
            push(symbols, node["symbol"])
            node = tree
        ]
    ]
    return join(symbols, "")
]

# Eight bits to a byte. The last is filled with zeros.
proc pack(bits) [
    bytes = []
    for start in range(floor((count(bits) + 7) / 8)) [
        byte = 0
        for place in range(8) [
            byte = byte * 2
            if bits[start * 8 + place] == "1" [ byte = byte + 1 ]
        ]
        push(bytes, byte)
    ]
    return bytes
]

proc unpack(bytes, length) [
    bits = []
    for byte in bytes [
        value = 128
        while value >= 1 [
            if byte >= value [
                push(bits, "1")
                byte = byte - value
            ] else [
                push(bits, "0")
            ]
            value = value / 2
        ]
    ]
    return join(slice(bits, 0, length), "")
]

fun shown(symbol) [
    if symbol == " " [ return "space" ]
    return symbol
]

proc print_commonest(tree, how_many) [
    by_weight = sorted(entries(tree, ""), fun (entry) [ return 0 - weight(entry) ])
    for entry in slice(by_weight, 0, how_many) [
        print(padded(shown(entry["symbol"]), 6) + padded(entry["code"], 6) + repeated("#", weight(entry)))
    ]
]

proc main() [
    text = "the brolga is a crane of the northern wetlands, and it is known for its dance: "
    text = text + "it tosses grass in the air, leaps, bows and calls to its mate"
    tree = tree_of(text)
    bits = encode(text, tree)
    bytes = pack(bits)
    print_commonest(tree, 5)
    print("longest code:", depth(tree), "bits")
    print(count(text), "characters in", count(bytes), "bytes, which add up to", sum(bytes))
    if decode(unpack(bytes, count(bits)), tree) == text [
        print("the text comes back whole")
    ] else [
        print("the text is damaged")
    ]
]
