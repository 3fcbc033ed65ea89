//! The types that Fun's operations accept.

use crate::{Operation, Typing};

const ON_NUMBER: &[&str] = &["(Number) -> Number"];

pub static TYPING: Typing = Typing {
    nil: "Undefined",
    has_key_types: false,
    operations: &[
        Operation::binary(
            "add",
            &["(Number, Number) -> Number", "(String, Any) -> String", "(Any, String) -> String"],
        ),
        Operation::binary("order", &["(Number, Number) -> Bool", "(String, String) -> Bool"]),
        Operation::binary("numeric", &["(Number, Number) -> Number"]),
        Operation::new(
            "index",
            &["value to index", "index"],
            &["(List<T>, Number) -> T", "(String, Number) -> String", "(Dict<T>, String | Number) -> T"],
        )
        .with_receiver(),
        Operation::new(
            "assign index",
            &["collection to assign in", "index", "value"],
            &["(List<T>, Number, T)", "(Dict<T>, String | Number, T)"],
        )
        .with_receiver(),
        Operation::new("for", &["value to loop over"], &["(List<T> | String)"]),
        Operation::function("print", &[]),
        Operation::function("push", &["(List<T>, T) -> Number"]),
        Operation::function("pop", &["(List<T>) -> T"]),
        Operation::function("count", &["(List<T>) -> Number", "(String) -> Number", "(Dict<T>) -> Number"]),
        Operation::function("range", &["(Number) -> List<Number>", "(Number, Number) -> List<Number>"]),
        Operation::function("concat", &["(List<T>, List<U>) -> List<T | U>"]),
        Operation::function("split", &["(String, String) -> List<String>"]),
        Operation::function("join", &["(List<T>, String) -> String"]),
        Operation::function("map", &["((T) -> U, List<T>) -> List<U>"]),
        Operation::function("filter", &["((T) -> Any, List<T>) -> List<T>"]),
        Operation::function("reduce", &["((U, T) -> U, U, List<T>) -> U"]),
        Operation::function("sqrt", ON_NUMBER),
        Operation::function("sqr", ON_NUMBER),
        Operation::function("floor", ON_NUMBER),
        Operation::function("keys", &["(Dict<T>) -> List<String>"]),
        Operation::function("parse_number", &["(String) -> Number | Undefined"]),
        Operation::function("read_line", &["() -> String | Undefined"]),
        Operation::function("read_file", &["(String) -> String"]),
        Operation::function("write_file", &["(String, String) -> Undefined"]),
        Operation::function("arguments", &["() -> List<String>"]),
        Operation::function("clock", &["() -> Number"]),
    ],
};
