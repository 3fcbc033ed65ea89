//! `math` and `bit`: global objects whose fields are functions and constants.

use std::f64::consts::PI;

use brolga_mir::{Comparison, IntOp, NumberOp, Op, Value};

use super::Parameter::Number;
use super::{Builtin, Parameter};
use crate::library::*;
use crate::lox::lower::Lowering;

pub struct Module {
    pub name: &'static str,
    functions: &'static [Builtin],
    constants: &'static [(&'static str, f64)],
}

pub static MODULES: &[Module] = &[
    Module { name: "math", functions: MATH_FUNCTIONS, constants: &[("pi", PI), ("inf", f64::INFINITY)] },
    Module { name: "bit", functions: BIT_FUNCTIONS, constants: &[] },
];

const UNARY: &[Parameter] = &[Number];
const BINARY: &[Parameter] = &[Number, Number];

#[rustfmt::skip]
static MATH_FUNCTIONS: &[Builtin] = &[
    Builtin::new("math.floor", UNARY, |this, numbers| this.emit_arithmetic(NumberOp::Floor, numbers)),
    Builtin::new("math.ceil", UNARY, |this, numbers| this.emit_arithmetic(NumberOp::Ceil, numbers)),
    Builtin::new("math.round", UNARY, |this, numbers| this.emit_round(numbers[0])),
    Builtin::new("math.abs", UNARY, |this, numbers| this.emit_arithmetic(NumberOp::Abs, numbers)),
    Builtin::new("math.sqrt", UNARY, |this, numbers| this.emit_arithmetic(NumberOp::Sqrt, numbers)),
    Builtin::new("math.min", BINARY, |this, numbers| this.emit_extremum(Comparison::Less, numbers)),
    Builtin::new("math.max", BINARY, |this, numbers| this.emit_extremum(Comparison::Greater, numbers)),
    Builtin::new("math.pow", BINARY, |this, numbers| this.call_maths_library("pow", numbers)),
    Builtin::new("math.sin", UNARY, |this, numbers| this.call_maths_library("sin", numbers)),
    Builtin::new("math.cos", UNARY, |this, numbers| this.call_maths_library("cos", numbers)),
    Builtin::new("math.tan", UNARY, |this, numbers| this.call_maths_library("tan", numbers)),
    Builtin::new("math.atan2", BINARY, |this, numbers| this.call_maths_library("atan2", numbers)),
    Builtin::new("math.exp", UNARY, |this, numbers| this.call_maths_library("exp", numbers)),
    Builtin::new("math.log", UNARY, |this, numbers| this.call_maths_library("log", numbers)),
];

#[rustfmt::skip]
static BIT_FUNCTIONS: &[Builtin] = &[
    Builtin::new("bit.band", BINARY, |this, numbers| this.emit_bitwise(IntOp::And, numbers)),
    Builtin::new("bit.bor", BINARY, |this, numbers| this.emit_bitwise(IntOp::Or, numbers)),
    Builtin::new("bit.bxor", BINARY, |this, numbers| this.emit_bitwise(IntOp::Xor, numbers)),
    Builtin::new("bit.lshift", BINARY, |this, numbers| this.emit_bitwise(IntOp::ShiftLeft, numbers)),
    Builtin::new("bit.rshift", BINARY, |this, numbers| this.emit_bitwise(IntOp::ShiftRightUnsigned, numbers)),
    Builtin::new("bit.arshift", BINARY, |this, numbers| this.emit_bitwise(IntOp::ShiftRight, numbers)),
    Builtin::new("bit.bnot", UNARY, |this, numbers| {
        let all_bits = this.builder.number(-1.0);
        this.emit_bitwise(IntOp::Xor, &[numbers[0], all_bits])
    }),
];

/// The initial value of a module's field.
#[derive(Clone, Copy)]
pub enum Member {
    Function(&'static Builtin),
    Constant(f64),
}

impl Module {
    pub fn list_members(&self) -> impl Iterator<Item = (&'static str, Member)> {
        let functions =
            self.functions.iter().map(|function| (function.member_name, Member::Function(function)));
        functions.chain(self.constants.iter().map(|&(name, number)| (name, Member::Constant(number))))
    }

    pub fn find_member(&self, name: &str) -> Option<Member> {
        self.list_members().find_map(|(member_name, member)| (member_name == name).then_some(member))
    }
}

impl Lowering<'_> {
    fn call_maths_library(&mut self, name: &str, numbers: &[Value]) -> Value {
        let name = self.program.intern(name);
        self.emit(Op::CallForeign(name), numbers)
    }
}
