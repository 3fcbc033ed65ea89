# Dictionaries as records: a persistent search tree, and particles that are updated in place.
fun insert(tree, key) [
    if tree == false [ return {key: key, left: false, right: false} ]
    if key < tree["key"] [
        return {key: tree["key"], left: insert(tree["left"], key), right: tree["right"]}
    ]
    return {key: tree["key"], left: tree["left"], right: insert(tree["right"], key)}
]

fun depths(tree, depth) [
    if tree == false [ return 0 ]
    return depth + depths(tree["left"], depth + 1) + depths(tree["right"], depth + 1)
]

proc move(particle) [
    particle["x"] = particle["x"] + particle["speed"] * 0.01
    particle["speed"] = particle["speed"] - particle["x"] * 0.01
]

proc main() [
    seed = 1
    total = 0
    for round in range(100) [
        tree = false
        for i in range(5000) [
            seed = seed * 16807 % 2147483647
            tree = insert(tree, seed)
        ]
        total = total + depths(tree, 0)
    ]
    print(total)

    particles = map(fun (n) [ return {x: n + 0.5, speed: 0.5} ], range(1000))
    for step in range(10000) [
        for particle in particles [ move(particle) ]
    ]
    print(particles[999]["x"])
]
