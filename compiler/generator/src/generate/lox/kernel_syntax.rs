//! Kernels in Lox.

use crate::generate::index_loops::ListSyntax;
use crate::generate::kernels::{Function, RecordSyntax, Syntax};
use crate::generate::stored_integers::StorageSyntax;
use crate::program_tree::Node;

const HOLDER_CLASS: &str = "class Holder { init(value) { this.value = value; } }";

const INSTANCE: RecordSyntax = RecordSyntax {
    prelude: &[
        HOLDER_CLASS,
        "class Pair { init(first, second) { this.first = first; this.second = second; } }",
    ],
    format_allocation: |first, second| format!("Pair({first}, {second})"),
    format_field: |record, index| format!("{record}.{}", ["first", "second"][index]),
    is_mutable: true,
    format_holder: |record| format!("Holder({record})"),
    holder_slot: "holder.value",
};

const CLOSURE: RecordSyntax = RecordSyntax {
    prelude: &[
        HOLDER_CLASS,
        "fun Pair(first, second) { fun get(index) { return first + second * index; } return get; }",
    ],
    format_field: |record, index| format!("{record}({index})"),
    is_mutable: false,
    ..INSTANCE
};

pub static SYNTAX: Syntax = Syntax {
    format_assignment: |target, value| format!("{target} = {value};"),
    format_print: |value| format!("print {value};"),
    format_equality: |left, right| format!("{left} == {right}"),
    format_if: |condition| format!("if ({condition}) {{"),
    else_line: "} else {",
    if_end: "}",
    format_loop: |counter, limit| {
        format!("for (var {counter} = 0; {counter} < {limit}; {counter} = {counter} + 1) {{")
    },
    loop_end: "}",
    factors: &["0.5", "0.25", "0.75", "0.1"],
    create_function,
    records: &[INSTANCE, INSTANCE, CLOSURE],
};

pub static LIST_SYNTAX: ListSyntax = ListSyntax {
    statements: &SYNTAX,
    format_while: |condition| format!("while ({condition}) {{"),
    format_append: |list, value| format!("{list}.append({value});"),
    last_readable_index: 12,
    length_function: "len",
    floor_function: "math.floor",
    unary_functions: &["-", "math.abs", "math.floor", "math.ceil", "bit.bnot"],
    binary_functions: &[
        "math.min",
        "math.max",
        "bit.band",
        "bit.bor",
        "bit.bxor",
        "bit.lshift",
        "bit.rshift",
        "bit.arshift",
    ],
};

pub static STORAGE_SYNTAX: StorageSyntax = StorageSyntax {
    prelude: &[
        "var storedGlobal = 3;",
        "class Stored { init(first) { this.first = first; this.second = 1; } }",
        "class SignedStored < Stored { init() { this.second = -2; this.first = 4; } }",
    ],
    objects: [
        &["Stored(2)", "Stored(7)", "SignedStored()"],
        &["[1, 5]", "List(2, 0)", "[0.5, 3, 12].slice(1, 3)"],
        &["{\"key\": 6}", "{\"key\": 0, \"other\": nil}"],
    ],
    locations: &["p.first", "p.second", "q[0]", "q[1]", "r[\"key\"]", "storedGlobal"],
};

pub fn format_declaration(name: &str, value: &str) -> String {
    format!("var {name} = {value};")
}

fn create_function(Function { name, parameters, block, result }: Function) -> Node {
    let mut body = block.into_statements(format_declaration);
    body.push(Node::new(format!("return {result};")).mark_required());
    Node::with_body(format!("fun {name}({}) {{", parameters.join(", ")), body).close_with("}")
}
