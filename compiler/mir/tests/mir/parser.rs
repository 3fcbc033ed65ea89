//! The parser's errors, and spellings that no front end's output covers. `testsuite` round-trips whole programs.

use brolga_mir::text::{DebugInfo, Printer, parse_module};

#[test]
fn unusual_names_and_constants_round_trip() {
    let text = r##"module library
shape number#1 instance "" [.of: nil|number#1, ."a b": any|absent] of number.class
shape number.class class "number" [] creates number#1 with .init methods []
global v0: never

function "binary|" -> unknown exported
block0(v0: number#1):
    v1: number = const -0.0
    v2: number = const -inf
    v3: number = const nan(18444492273895866368)
    v4: number = const 1e-7
    v5: int = const -2147483648
    v6: string = const "; \"é\"\n"
    v7: any = load ."a b" v0 of number#1
    switch v5 ints [-3..-1, 7: block1] else block1
block1:
    v9: unknown = call_direct "binary|"#2
    return v9

function "binary|"#2 -> missing open parameters [] declared
"##;
    let (program, unit) = parse_module(text).unwrap();
    let printed = Printer::new(&program).print_module(&unit, DebugInfo::Omitted);
    assert_eq!(printed, text);
}

#[test]
fn errors_name_the_line_and_the_cause() {
    for (text, expected) in [
        ("", "line 1: expected 'module', found ''"),
        ("module program entry main", "line 1: function main is not declared"),
        ("module program\nglobal a: Point", "line 2: type Point is not declared"),
        ("module program\nglobal a: any\nglobal a: any", "line 3: global a is declared twice"),
        ("module program\nfunction f -> any\nblock0:\n  leap", "line 4: 'leap' is not an operation"),
        ("module program\nfunction f -> any\nblock0:\n  return v1", "line 2: v1 is not defined"),
        ("module program\nfunction f -> any\nblock0:\n  jump block7", "line 2: block7 is not defined"),
        ("module program\nfunction f -> any\nblock0:\n  const nil", "line 4: the operation has a result"),
        ("module program\nfunction f -> any\nblock0:\n  statement", "line 2: block0 has no terminator"),
        (
            "module program\nfunction f -> any\nblock0:\n  unreachable x",
            "line 4: expected the end of the line, found 'x'",
        ),
    ] {
        assert_eq!(parse_module(text).err().map(|error| error.to_string()).as_deref(), Some(expected));
    }
}
