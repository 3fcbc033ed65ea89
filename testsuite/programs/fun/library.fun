proc main(argv) [
    print(argv, arguments()) # expect: [] []
    ages = {ann: 3}
    ages[7] = 1
    ages["7"] = 2
    print(keys(ages), ages) # expect: ["ann", "7"] {"ann": 3, "7": 2}
    print(map(parse_number, [" 1e3", "x"])) # expect: [1000, undefined]
    reader = read_line
    print(read_line(), reader(), read_line()) # expect: first second undefined
    print(clock() >= 0) # expect: true
]
