//! Kernels in Fun.

use crate::generate::index_loops::ListSyntax;
use crate::generate::kernels::{Function, RecordSyntax, Syntax};
use crate::generate::stored_integers::StorageSyntax;
use crate::program_tree::Node;

const DICTIONARY: RecordSyntax = RecordSyntax {
    prelude: &[],
    format_allocation: |first, second| format!("{{first: {first}, second: {second}}}"),
    format_field: |record, index| format!("{record}[\"{}\"]", ["first", "second"][index]),
    is_mutable: true,
    format_holder: |record| format!("[{record}]"),
    holder_slot: "holder[0]",
};

const LIST: RecordSyntax = RecordSyntax {
    format_allocation: |first, second| format!("[{first}, {second}]"),
    format_field: |record, index| format!("{record}[{index}]"),
    ..DICTIONARY
};

const CLOSURE: RecordSyntax = RecordSyntax {
    prelude: &["fun pair(first, second) [ return fun (index) [ return first + second * index ] ]"],
    format_allocation: |first, second| format!("pair({first}, {second})"),
    format_field: |record, index| format!("{record}({index})"),
    is_mutable: false,
    ..DICTIONARY
};

pub static SYNTAX: Syntax = Syntax {
    format_assignment: |target, value| format!("{target} = {value}"),
    format_print: |value| format!("print({value})"),
    format_equality: |left, right| format!("{left} == {right}"),
    format_if: |condition| format!("if {condition} ["),
    else_line: "] else [",
    if_end: "]",
    format_loop: |counter, limit| format!("for {counter} in range({limit}) ["),
    loop_end: "]",
    factors: &["0.5", "0.25", "0.75", "0.1"],
    create_function,
    records: &[DICTIONARY, LIST, CLOSURE, CLOSURE],
};

pub static LIST_SYNTAX: ListSyntax = ListSyntax {
    statements: &SYNTAX,
    format_while: |condition| format!("while {condition} ["),
    format_append: |list, value| format!("push({list}, {value})"),
    last_readable_index: 99,
    length_function: "count",
    floor_function: "floor",
    unary_functions: &["sqr", "floor"],
    binary_functions: &[],
};

pub static STORAGE_SYNTAX: StorageSyntax = StorageSyntax {
    prelude: &[],
    objects: [&["[2]", "[7]", "[0 - 2]"], &["[1, 5]", "range(2)"], &["{key: 6}", "{key: 0, other: 12}"]],
    locations: &["p[0]", "q[0]", "q[1]", "r[\"key\"]"],
};

fn create_function(Function { name, parameters, block, result }: Function) -> Node {
    let mut body = block.into_statements(SYNTAX.format_assignment);
    body.push(Node::new(format!("return {result}")).mark_required());
    Node::with_body(format!("proc {name}({}) [", parameters.join(", ")), body).close_with("]")
}
