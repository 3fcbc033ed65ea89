proc main() [
    d = {}
    d[2] = "a"
    d["1"] = "b"
    d["2"] = "c"
    d[1.5] = "d"
    d[0 / 0] = "e"
    d[0 * (0 - 1)] = "f"
    d["01"] = "g"
    d["-0"] = "h"
    print(d)  # expect: {"2": "c", "1": "b", "1.5": "d", "NaN": "e", "0": "f", "01": "g", "-0": "h"}
    print(d[1], d["1.5"], d["NaN"], d["0"], d["1.0"])  # expect: b d e f undefined
    d["1e+21"] = "i"
    d[0 - 1 / 0] = "j"
    print(d[1000000000000000000000], d["-Infinity"])   # expect: i j
]
