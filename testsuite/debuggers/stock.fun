fun worth(item, rate) [
    price = item["price"] * rate
    return price
]

proc main() [
    items = [{name: "nut", price: 2}, {name: "bolt", price: 3.5}]
    push(items, items)
    sum = 0
    for i in range(2) [
        sum = sum + worth(items[i], 10)
    ]
    print(sum)
    print(worth(items[0], "x"))
]
