//! The operations. Each documents its operands, in order.
//!
//! *Generic* operations accept any values, and raise the dialect's errors. The optimiser specialises them into type
//! tests and *primitive* operations, which assume that their operands have the right types.
//!
//! An operation that holds a type must be listed in [`Op::for_each_type_mut`].

use brolga_abi::layout::{ObjectKind, Rep, Shape};
use brolga_abi::runtime_function::RuntimeFunction;

use super::{
    Block, Comparison, DebugExpression, FuncId, GlobalId, IntOp, Local, Note, NumberOp, StringId, Type,
    VariableId,
};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    Const(Constant),
    /// A parameter of a block, or of the function if the block is the first.
    Param,
    /// `(value)`. A pass leaves one in place of a replaced instruction, and canonicalisation removes it.
    Copy,

    /// Marks where a source statement starts.
    Statement,
    /// `(value)`: the variable has this value from here on. Without an operand, it is optimised out.
    DebugValue(VariableId),
    /// `(operands...)`: as `DebugValue`, for a value that the code no longer computes.
    DebugExpression(VariableId, Box<DebugExpression>),
    /// Starts a block that rarely runs. It affects only optimisation and code layout.
    Unlikely,
    /// `(operands...)`: the source is about to apply an operation. Only a program made for the checker has these.
    Note(Box<Note>),

    LoadLocal(Local),
    /// `(value)`
    StoreLocal(Local),
    LoadGlobal(GlobalId),
    /// `(value)`
    StoreGlobal(GlobalId),
    /// `(value)`: a store that the entry function makes once, on the path that every run takes.
    DefineGlobal(GlobalId),

    /// `(number)` or `(number, number)`. LICM may move it above the type checks of its operands, so an operand of
    /// another type is valid, but the result is then unspecified and must not be used.
    Number(NumberOp),
    /// `(number, number)`, by IEEE 754: only `NotEqual` holds for a NaN.
    CompareNumbers(Comparison),
    /// `(int, int)`, wrapping.
    Int(IntOp),
    /// `(int64, int64)`, wrapping. The operands of a division must not be negative.
    Int64(IntOp),
    /// `(integer, integer)`, signed. An *integer* is an int or an int64.
    CompareInts(Comparison),
    /// `(index: integer, length: integer)`: whether `0 <= index < length`.
    InBounds,
    /// `(int64)`: whether it is at least -2^n and less than 2^n.
    FitsBits(u8),
    /// `(integer)`
    IntToNumber,
    /// `(int)`: the equal int64.
    ExtendInt,
    /// `(int64)`: its low 32 bits, as an int.
    TruncateInt,
    /// `(any)`: the nearest int64, for a number of magnitude below 2^51. For any other value, the result
    /// is unspecified but at least that large. It may convert back to an operand that is a number, even NaN, but to no other.
    RoundToInt64,
    /// `(any)`: a whole number plus the [bias](brolga_abi::layout::array::BIAS), as a biased array stores it. Nil and the
    /// booleans are unchanged.
    AddBias,
    /// `(any)`: the inverse of `AddBias`.
    RemoveBias,
    /// `(any)`: rounds a number towards zero and saturates. Returns 0 for NaN and for a value of another type.
    NumberToInt,
    /// `(number)`: the integer part modulo 2^32. Returns 0 for NaN and infinity.
    NumberToWrappedInt,
    /// `(bool)`
    BoolToInt,
    /// `(bool)`
    Not,
    /// `(bool, bool)`
    And,
    /// `(bool, bool)`
    Or,
    /// `(bool, if true, if false)`
    Select,
    /// `(index: int)`: the constant at `index`. The constants are all numbers or all strings.
    TableLookup(Box<[Constant]>),

    /// `(value)`: whether `value` passes the test.
    Is(TypeTest),
    /// `(value, operands...)`: raises the error unless `value` passes the test. Up to two `operands`, or `value` if
    /// there are none, fill the `{}` in its [template](brolga_abi::message).
    Check(TypeTest, StringId),
    /// `(value, value)`: whether both are the same constant or object. Two numbers must have the same bits.
    /// Not for two strings.
    Identical,
    /// `(string, string)`
    EqualStrings,
    /// `(string, string)`
    Concat,
    /// Generic, `(value, value)`: numbers and strings compare by value, all else by identity.
    Equal,
    /// Generic, `(value, value)`: adds numbers, concatenates strings, or raises the error.
    Add(ConcatRule, StringId),

    /// One argument for each field that the shape declares.
    New(Shape),
    /// `(object)`
    Load(Access),
    /// `(object, value)`
    Store(Access),
    /// `(capacity: int)`. An element must be stored before it is loaded.
    NewArray(Shape),
    /// `(array, count: int, capacity: int)`: an array of the same shape that starts with `count` of its elements.
    CopyArray,
    /// `(array, index: integer)`
    LoadElement,
    /// `(array, index: integer, value)`
    StoreElement,
    /// `(array, index: int)`: discards an element, so that the array does not keep it alive.
    ClearElement,
    /// `(value)`: a vector with `value` in each lane.
    Splat,
    /// `(vector)` or `(vector, vector)`: as `Number`, in each lane.
    Vector(NumberOp),
    /// `(array, index: int64)`: a vector of the elements from `index` plus this offset.
    LoadVector(i32),
    /// `(array, index: int64, vector)`
    StoreVector(i32),
    /// `(key table, length: int, key)`: a table of the same shape with the first `length` keys, then `key`. Its keys are
    /// its first elements. An array of capacity 0 is an empty table.
    AddKey,

    /// Generic, `(instance)`: the field, or else the method bound to the instance.
    GetProperty(StringId),
    /// Generic, `(instance, value)`
    SetProperty(StringId),
    /// Generic, `(instance)`: the field, or else the unbound method. Only `Invoke` may use the result.
    Lookup(StringId),
    /// Generic, `(what Lookup found, instance, arguments...)`
    Invoke(StringId),
    /// Generic, `(class)`: the unbound method, inherited or not.
    LookupInClass(StringId),
    /// Generic, `(unbound method, instance)`
    BindMethod,
    /// Generic, `(callee, receiver, arguments...)`. The receiver is nil unless the callee is an unbound method.
    Call,
    /// One argument for each parameter, the implicit ones included.
    CallDirect(FuncId),
    /// `(numbers...)`: calls the C function of doubles that has this name.
    CallForeign(StringId),
    /// `(arguments...)`: calls the C native with this symbol. The arguments escape.
    CallNative(StringId),
    /// The arguments that the routine's signature lists.
    Runtime(RuntimeFunction),
    /// Raises a stack overflow, or a pending interrupt. The optimiser inserts these.
    CheckStack,

    /// One argument for each of the block's parameters.
    Jump(Block),
    /// `(bool)`: to the first block if true. No other edge may lead to either block.
    Branch([Block; 2]),
    /// `(int)` or `(object)`. No other edge may lead to any of its blocks.
    Switch(Box<Switch>),
    /// `(value)`
    Return,
    /// Raises the error. Up to two arguments fill the `{}` in its [template](brolga_abi::message).
    Fail(StringId),
    Unreachable,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Constant {
    Nil,
    Absent,
    Bool(bool),
    /// The bits of a double.
    Number(u64),
    Int(i32),
    Int64(i64),
    String(StringId),
    /// The one closure of a function that captures nothing. A declaration that can run twice needs `New`
    /// instead, to give each closure its own identity.
    Closure(FuncId),
}

impl Constant {
    pub fn number(value: f64) -> Constant {
        Constant::Number(value.to_bits())
    }

    /// Returns the value of an int or an int64.
    pub fn as_integer(self) -> Option<i64> {
        match self {
            Constant::Int(value) => Some(value.into()),
            Constant::Int64(value) => Some(value),
            _ => None,
        }
    }

    pub fn as_number(self) -> Option<f64> {
        if let Constant::Number(bits) = self { Some(f64::from_bits(bits)) } else { None }
    }

    /// Returns zero, false or nil, whichever has the representation of `ty`, with its own type.
    pub fn zero_for_type(ty: &Type) -> (Constant, Type) {
        match ty.rep() {
            Rep::Number => (Constant::number(0.0), Type::NUMBER),
            Rep::Int => (Constant::Int(0), Type::INT),
            Rep::Int64 => (Constant::Int64(0), Type::INT64),
            Rep::Bool => (Constant::Bool(false), Type::FALSE),
            Rep::Boxed | Rep::Ref | Rep::Vector => (Constant::Nil, Type::NIL),
        }
    }

    /// Returns the constant that is the only value of `ty`, if there is one.
    pub fn from_singleton_type(ty: &Type) -> Option<Constant> {
        [
            (Type::NIL, Constant::Nil),
            (Type::ABSENT, Constant::Absent),
            (Type::TRUE, Constant::Bool(true)),
            (Type::FALSE, Constant::Bool(false)),
        ]
        .into_iter()
        .find_map(|(single, constant)| (single == *ty).then_some(constant))
    }
}

/// The operand types for which [`Op::Add`] concatenates.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ConcatRule {
    BothStrings,
    /// The other operand is converted to a string.
    EitherString,
}

impl ConcatRule {
    pub fn may_concatenate(self, left: &Type, right: &Type) -> bool {
        let (left, right) = (left.overlaps(&Type::STRING), right.overlaps(&Type::STRING));
        match self {
            ConcatRule::BothStrings => left && right,
            ConcatRule::EitherString => left || right,
        }
    }
}

/// A type test. From the types that pass and those that fail, the back end selects the cheapest instruction sequence.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct TypeTest {
    pub passes: Type,
    pub fails: Type,
}

impl TypeTest {
    pub fn new(passes: Type) -> TypeTest {
        TypeTest { fails: &Type::ANY_OR_ABSENT - &passes, passes }
    }

    /// Returns the result of the test, if it is the same for every value of `ty`.
    pub fn evaluate_for_type(&self, ty: &Type) -> Option<bool> {
        if ty.is_subtype_of(&self.passes) {
            Some(true)
        } else {
            (!ty.overlaps(&self.passes)).then_some(false)
        }
    }
}

/// A field of an object that is known to be one of `objects`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Access {
    pub objects: Type,
    pub field: Field,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Field {
    /// Of an instance.
    Property(StringId),
    /// Of an instance.
    Class,
    /// Of an instance: the properties that its shape does not list.
    Overflow,
    /// Of a closure.
    Capture(u32),
    /// Of a cell.
    Contents,
    /// Of a class: nil or a class.
    Superclass,
    /// Of a class: the closure of one of its own methods.
    Method(u32),
    /// Of a bound method.
    BoundClosure,
    /// Of a bound method.
    Receiver,
    /// Of a list or dictionary: an int. It includes a dictionary's removed entries.
    Length,
    /// Of a list or dictionary: an array.
    Items,
    /// Of a dictionary: a key table.
    Keys,
    /// Of a dictionary: an int.
    RemovedCount,
    /// Of an array: an int.
    Capacity,
    /// All the elements of an array, as inference sees them.
    Element,
}

impl Field {
    /// Returns the type of this field in an object of unknown shape.
    pub fn widest_type(self) -> Type {
        match self {
            Field::Property(_) => Type::ANY_OR_ABSENT,
            Field::Capture(_) | Field::Contents | Field::Element => Type::ANY,
            Field::Length | Field::RemovedCount | Field::Capacity => Type::INT,
            Field::Items | Field::Keys => Type::from_kind(ObjectKind::Array),
            _ => &Type::OBJECT | &Type::NIL,
        }
    }

    /// Returns true if the field has the same offset in all shapes, so that the runtime can access it.
    pub fn is_fixed(self) -> bool {
        !matches!(
            self,
            Field::Property(_) | Field::Class | Field::Overflow | Field::Capture(_) | Field::Contents
        )
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Switch {
    pub cases: Cases,
    /// The block for each case, and last the one for all other values.
    pub targets: Vec<Block>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Cases {
    /// Each case is a list of inclusive ranges. No two overlap.
    Ints(Vec<Vec<(i32, i32)>>),
    /// Each case is a set of shapes.
    Shapes(Vec<Type>),
}

impl Op {
    /// Returns the variable of a `DebugValue` or a `DebugExpression`.
    #[inline]
    pub fn get_bound_variable(&self) -> Option<VariableId> {
        match *self {
            Op::DebugValue(variable) | Op::DebugExpression(variable, _) => Some(variable),
            _ => None,
        }
    }

    /// Visits each type that the operation holds.
    pub fn for_each_type_mut(&mut self, mut visit: impl FnMut(&mut Type)) {
        match self {
            Op::Is(test) | Op::Check(test, _) => {
                [&mut test.passes, &mut test.fails].into_iter().for_each(visit)
            }
            Op::Load(access) | Op::Store(access) => visit(&mut access.objects),
            Op::Switch(switch) => match &mut switch.cases {
                Cases::Shapes(cases) => cases.iter_mut().for_each(visit),
                Cases::Ints(_) => {}
            },
            _ => {}
        }
    }

    pub fn successors(&self) -> &[Block] {
        match self {
            Op::Jump(target) => std::slice::from_ref(target),
            Op::Branch(targets) => targets,
            Op::Switch(switch) => &switch.targets,
            _ => &[],
        }
    }

    pub fn successors_mut(&mut self) -> &mut [Block] {
        match self {
            Op::Jump(target) => std::slice::from_mut(target),
            Op::Branch(targets) => targets,
            Op::Switch(switch) => &mut switch.targets,
            _ => &mut [],
        }
    }
}
