//! The types that Lox's operations accept.

use crate::{Operation, Typing};

pub static TYPING: Typing = Typing {
    nil: "Nil",
    operations: &[
        Operation::binary("add", &["(Number, Number) -> Number", "(String, String) -> String"]),
        Operation::binary("numeric", &["(Number, Number)"]),
        Operation::binary("order", &["(Number, Number) -> Bool", "(String, String) -> Bool"]),
        Operation::new("negate", &["operand of '-'"], &["(Number) -> Number"]),
        Operation::new("property", &["receiver of '.{}'"], &["(Instance)"]),
        Operation::new("inherit", &["superclass"], &["(Class)"]),
        Operation::function("clock", &["() -> Number"]),
        Operation::function("getc", &["() -> Number"]),
        Operation::function("chr", &["(Number) -> String"]),
        Operation::function("exit", &["(Number) -> Never"]),
        Operation::function("print_error", &["(String) -> Nil"]),
    ],
};
