//! The functions that an `extern` can name without a `def` or `--link`.

use brolga_abi::runtime_function::RuntimeFunction;
use brolga_mir::{Builder, Constant, NumberOp, Op, StringId, Value};

/// The text before the value of a top-level expression.
pub const VALUE_PREFIX: &str = "Evaluated to ";

#[derive(Clone, Copy)]
pub enum External {
    PutChar,
    Print,
    /// The runtime defines `fmod` itself, so no linked library could replace it in an executable.
    Remainder,
    /// The processor has an instruction for it.
    Inline(NumberOp),
    /// A C function of doubles, known by the `extern`'s name.
    Foreign,
}

/// Returns the library function `name` and its arity.
pub fn find_function(name: &str) -> Option<(External, usize)> {
    Some(match name {
        "putchard" => (External::PutChar, 1),
        "printd" => (External::Print, 1),
        "sqrt" => (External::Inline(NumberOp::Sqrt), 1),
        "fabs" => (External::Inline(NumberOp::Abs), 1),
        "floor" => (External::Inline(NumberOp::Floor), 1),
        "ceil" => (External::Inline(NumberOp::Ceil), 1),
        "sin" | "cos" | "tan" | "asin" | "acos" | "atan" | "sinh" | "cosh" | "tanh" => (External::Foreign, 1),
        "exp" | "log" | "log2" | "log10" => (External::Foreign, 1),
        "atan2" | "pow" => (External::Foreign, 2),
        "fmod" => (External::Remainder, 2),
        _ => return None,
    })
}

pub fn emit_put_char(builder: &mut Builder, value: Value) -> Value {
    // The conversion to an int saturates, so reduce `value` modulo 256 first.
    let modulus = builder.number(256.0);
    let reduced = builder.emit(Op::Number(NumberOp::Remainder), &[value, modulus]);
    let byte = builder.emit(Op::NumberToInt, &[reduced]);
    builder.emit(Op::Runtime(RuntimeFunction::WriteByte), &[byte]);
    builder.number(0.0)
}

pub fn emit_print(builder: &mut Builder, value: Value) -> Value {
    let (decimals, line_feed) = (builder.int(6), builder.int(b'\n'.into()));
    builder.emit(Op::Runtime(RuntimeFunction::WriteFixed), &[value, decimals]);
    builder.emit(Op::Runtime(RuntimeFunction::WriteByte), &[line_feed]);
    builder.number(0.0)
}

/// As [`emit_print`], after the text `prefix`.
pub fn emit_labelled_print(builder: &mut Builder, prefix: StringId, value: Value) -> Value {
    let prefix = builder.constant(Constant::String(prefix));
    builder.emit(Op::Runtime(RuntimeFunction::Write), &[prefix]);
    emit_print(builder, value)
}
