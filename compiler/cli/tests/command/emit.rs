//! `brolga emit`.

use serde_json::{Value, json};

use crate::{TestDirectory, create_output};

const SQUARE: &str = "fun square(x) {\n  return x * x;\n}\nwhile (true) print square(clock());";

fn emit_json(phase: &str, program: &str) -> Value {
    let (_, output, errors) =
        TestDirectory::new().run_with_input(program, &format!("brolga emit {phase} --json -"));
    serde_json::from_str(&output).expect(&errors)
}

#[test]
fn tokens_have_locations_kinds_and_texts() {
    let expected = "\
1:1      Number         1.5
1:4      Dot            .
2:2      String         \"a\\nb\"
3:3      Identifier     orchid
";
    assert_eq!(
        TestDirectory::new().run_with_input("1.5. // c\n \"a\nb\"orchid", "brolga emit tokens -"),
        create_output(0, expected, "")
    );
    let span = json!({"start": 1, "end": 3, "line": 2, "column": 1});
    assert_eq!(emit_json("tokens", "\nor"), json!([{"kind": "Or", "text": "or", "span": span}]));
}

#[test]
fn the_tree_shows_precedence() {
    let expected = "\
Script
  Print
    Subtract
      Subtract
        Number 1
        Multiply
          Number 2
          Negate
            Variable a
      Get c
        Variable b
";
    let program = "print 1 - 2 * -a - b.c;";
    assert_eq!(
        TestDirectory::new().run_with_input(program, "brolga emit ast -"),
        create_output(0, expected, "")
    );
    let last = &emit_json("ast", program)["children"][0]["children"][0]["children"][1];
    assert_eq!((&last["text"], &last["span"]["column"]), (&json!("c"), &json!(20)));
}

#[test]
fn each_listing_line_has_its_source_span() {
    for (phase, multiplication) in [("mir", "number multiply"), ("clif", "fmul"), ("asm", "mulsd")] {
        let functions = emit_json(phase, SQUARE);
        let square =
            functions.as_array().unwrap().iter().find(|function| function["name"] == "square").unwrap();
        let mut lines = square["lines"].as_array().unwrap().iter();
        let line = lines.find(|line| line["text"].as_str().unwrap().contains(multiplication)).expect(phase);
        assert_eq!(line["span"]["line"], 2, "{phase}");
    }
}

#[test]
fn calls_are_inlined_only_when_optimising() {
    let code = |level| TestDirectory::new().run_with_input(SQUARE, &format!("brolga emit asm {level} -")).1;
    assert!(code("-O0").contains("square:\n"));
    assert!(code("-O").contains("mulsd") && !code("-O").contains("square:\n"));
}
