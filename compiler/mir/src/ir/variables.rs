//! Source variables and their scopes, as debuggers see them.

use brolga_abi::layout::Shape;
use brolga_syntax::Span;

use super::{Access, EnumerationId, Field, GlobalId, Inst, IntOp, Op, Program, ScopeId, Type};

#[derive(Clone, Debug)]
pub struct Scope {
    /// None for a function's outermost scope.
    pub parent: Option<ScopeId>,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub struct Variable {
    pub name: String,
    /// The name in its declaration.
    pub span: Span,
    pub scope: ScopeId,
    /// Code in the scope that starts at this source offset or later can see it.
    pub visible_from: u32,
    pub is_parameter: bool,
    pub debug_type: DebugType,
    pub storage: VariableStorage,
}

/// The storage of a variable's value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum VariableStorage {
    /// In its local.
    Local,
    /// In a cell of this shape, to which its local refers.
    Cell(Shape),
    /// In a global that debuggers do not otherwise show. It has no local.
    Global(GlobalId),
}

/// How a debugger computes a variable from the operands of an [`Op::DebugExpression`].
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum DebugExpression {
    /// An object that is not in memory, with one operand for each of these fields. A function or a class lists none.
    Object(Shape, Vec<Field>),
    /// `(closure)`: the captured value at this index.
    Capture(u32),
    /// `(int, int)` or `(int64, int64)`, wrapping.
    Int(IntOp),
    /// `(number)`: an element of a biased array, without the bias.
    RemoveBias,
}

impl DebugExpression {
    /// Returns the expression that `inst` has, or one that computes its result from its operands at any later time.
    pub fn from_inst(inst: &Inst) -> Option<DebugExpression> {
        match inst.op {
            Op::DebugExpression(_, ref expression) => Some((**expression).clone()),
            Op::Load(Access { field: Field::Capture(index), .. }) => Some(DebugExpression::Capture(index)),
            Op::Int(op) | Op::Int64(op) if DebugExpression::supports(op) => Some(DebugExpression::Int(op)),
            Op::RemoveBias if inst.ty == Type::NUMBER => Some(DebugExpression::RemoveBias),
            _ => None,
        }
    }

    /// Returns true if [`DebugExpression::Int`] may apply `op`: the low bits of its result depend only on those of its
    /// operands.
    pub fn supports(op: IntOp) -> bool {
        matches!(op, IntOp::Add | IntOp::Subtract | IntOp::Multiply | IntOp::And | IntOp::Or | IntOp::Xor)
    }
}

/// The source-level type of a variable.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum DebugType {
    Dynamic,
    Number,
    Integer,
    /// An int from 0 to 255.
    Character,
    Boolean,
    Enumeration(EnumerationId),
}

impl DebugType {
    /// Returns the default debug type for `ty`.
    pub fn from_type(ty: &Type) -> DebugType {
        [(Type::NUMBER, DebugType::Number), (Type::INT, DebugType::Integer), (Type::BOOL, DebugType::Boolean)]
            .into_iter()
            .find_map(|(declared, debug_type)| (declared == *ty).then_some(debug_type))
            .unwrap_or(DebugType::Dynamic)
    }

    /// Returns the character or the enumeration's literal that `number` stands for in this type, if any.
    pub fn format_symbol(self, program: &Program, number: f64) -> Option<String> {
        match self {
            DebugType::Character => Some(format!("'{}'", (number as u8).escape_ascii())),
            DebugType::Enumeration(id) if number >= 0.0 => {
                program.enumerations[id].literals.get(number as usize).cloned()
            }
            _ => None,
        }
    }
}

/// Names for the ints from 0 up.
#[derive(Clone, Debug)]
pub struct Enumeration {
    pub name: String,
    pub literals: Vec<String>,
}
