proc main() [
    s = "aé😀z"
    print(count(s), s[1], s[2], s[4], s[0.5])          # expect: 4 é 😀 undefined undefined
    print(split(s, ""))                                # expect: ["a", "é", "😀", "z"]
    print(split("", ","), split("", ""))               # expect: [""] []
    print(split(",a,,b,", ","))                        # expect: ["", "a", "", "b", ""]
    print(split("aaaé aa", "aa"))                      # expect: ["", "aé ", ""]
    print("a" < "b", "ab" < "a", "😀" > "～")          # expect: true false true
    print(1 + "" + 2, "" + [true, "x"] + main)         # expect: 12 [true, "x"]<function>
    print(join([1, "a", ["b"], s[9]], "; "))           # expect: 1; a; ["b"]; undefined
    print(["\"\\\n\t\r\b\f'"])                         # expect: ["\"\\\n\t\r\b\f'"]
    reversed = ""
    for c in s [ reversed = c + reversed ]
    print(reversed)                                    # expect: z😀éa
]
