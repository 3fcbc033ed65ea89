//! The one table of operation properties. It has no default arm, so a new operation must state each of them.

use brolga_abi::layout::ObjectKind;
use brolga_abi::runtime_function::{self, Operand, RuntimeFunction};

use super::{Access, Cases, Comparison, FuncId, GlobalId, NumberOp, Op, StringId, Type};

#[derive(Clone, Debug)]
pub struct OpProperties<'a> {
    pub operands: Operands,
    /// An upper bound on the type of the result. None if there is no result.
    pub result: Option<Type>,
    pub effect: Effect,
    pub writes: Writes<'a>,
    pub safepoint: Safepoint,
    pub calls: Calls,
}

/// The types that an operation requires of its operands.
#[derive(Clone, Debug)]
pub enum Operands {
    Fixed(&'static [Type]),
    /// The leading operands, and the type of any number of others.
    Variadic(&'static [Type], Type),
    /// Up to this many operands, of any type.
    Optional(usize),
    /// As the declaration of the operation's local, global, shape, function or block says.
    Declared,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect {
    /// The result depends only on the operands, and there is no side effect.
    Pure,
    /// It reads memory or allocates, and can be removed if its result is unused.
    Removable,
    /// It may write, fail or perform I/O.
    SideEffects,
    /// It generates no code, and only informs debuggers or the optimiser.
    DebugMarker,
    Terminator,
}

/// The globals and heap memory that an operation may write.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Writes<'a> {
    Nothing,
    Global(GlobalId),
    Field(&'a Access),
    /// An element of the array that is the first operand.
    Element,
    /// This property of any instance.
    Property(StringId),
    /// The storage of a collection that is an operand.
    Collection,
    /// Whatever this function writes.
    AsCallee(FuncId),
    Everything,
}

/// Whether the garbage collector can run during an operation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Safepoint {
    Never,
    /// On a slow path, which saves and restores the live references itself.
    Rarely,
    Always,
    /// If it can run during this function.
    AsCallee(FuncId),
}

/// The code that an operation calls, other than to allocate or on a slow path.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Calls {
    Nothing,
    /// The runtime, or C.
    External,
    /// Compiled code that is known statically.
    Direct,
    /// It is a generic operation, which dispatches on its operands' types.
    Generic,
    /// As `Generic`, and it runs compiled code.
    GenericCall,
}

const ARRAY: Type = Type::from_kind(ObjectKind::Array);
const INSTANCE: Type = Type::from_kind(ObjectKind::Instance);
const CLASS: Type = Type::from_kind(ObjectKind::Class);
const CLOSURE: Type = Type::from_kind(ObjectKind::Closure);
const BOUND_METHOD: Type = Type::from_kind(ObjectKind::BoundMethod);

impl Op {
    /// Inlining lets each predicate below compile to a test of the discriminant.
    #[cfg_attr(not(debug_assertions), inline(always))]
    #[rustfmt::skip]
    pub fn properties(&self) -> OpProperties<'_> {
        use {Effect::*, Operands::*, Safepoint::*, Type as T};
        use Calls::{Direct, External, Generic, GenericCall, Nothing as Inline};
        use Writes::{Everything, Nothing};

        let (operands, result, effect, writes, safepoint, calls) = match self {
            Op::Const(_) => (Fixed(&[]), Some(T::UNKNOWN), Pure, Nothing, Never, Inline),
            Op::Param => (Fixed(&[]), Some(T::UNKNOWN), Removable, Nothing, Never, Inline),
            Op::Copy => (Fixed(&[T::UNKNOWN]), Some(T::UNKNOWN), Pure, Nothing, Never, Inline),

            Op::Statement | Op::Unlikely => (Fixed(&[]), None, DebugMarker, Nothing, Never, Inline),
            Op::DebugValue(_) => (Optional(1), None, DebugMarker, Nothing, Never, Inline),
            Op::DebugExpression(..) => (Variadic(&[], T::UNKNOWN), None, DebugMarker, Nothing, Never, Inline),
            Op::Note(_) => (Variadic(&[], T::UNKNOWN), None, SideEffects, Nothing, Never, Inline),

            Op::LoadLocal(_) | Op::LoadGlobal(_) => (Fixed(&[]), Some(T::UNKNOWN), Removable, Nothing, Never, Inline),
            Op::StoreLocal(_) => (Declared, None, SideEffects, Nothing, Never, Inline),
            Op::StoreGlobal(global) | Op::DefineGlobal(global) =>
                (Declared, None, SideEffects, Writes::Global(*global), Never, Inline),

            Op::Number(NumberOp::Add | NumberOp::Subtract | NumberOp::Multiply)
            | Op::Number(NumberOp::Divide | NumberOp::FloorDivide | NumberOp::Remainder) =>
                (Fixed(&[T::ANY_OR_ABSENT, T::ANY_OR_ABSENT]), Some(T::NUMBER), Pure, Nothing, Never, Inline),
            Op::Number(NumberOp::Negate | NumberOp::Abs | NumberOp::Sqrt | NumberOp::Floor | NumberOp::Ceil) =>
                (Fixed(&[T::ANY_OR_ABSENT]), Some(T::NUMBER), Pure, Nothing, Never, Inline),
            Op::CompareNumbers(Comparison::Equal) => (Fixed(&[T::ANY, T::ANY]), Some(T::BOOL), Pure, Nothing, Never, Inline),
            Op::CompareNumbers(_) => (Fixed(&[T::NUMBER, T::NUMBER]), Some(T::BOOL), Pure, Nothing, Never, Inline),
            Op::Int(_) => (Fixed(&[T::INT, T::INT]), Some(T::INT), Pure, Nothing, Never, Inline),
            Op::Int64(_) => (Fixed(&[T::INT64, T::INT64]), Some(T::INT64), Pure, Nothing, Never, Inline),
            Op::CompareInts(_) | Op::InBounds =>
                (Fixed(&[T::INTEGER, T::INTEGER]), Some(T::BOOL), Pure, Nothing, Never, Inline),
            Op::FitsBits(_) => (Fixed(&[T::INT64]), Some(T::BOOL), Pure, Nothing, Never, Inline),
            Op::IntToNumber => (Fixed(&[T::INTEGER]), Some(T::NUMBER), Pure, Nothing, Never, Inline),
            Op::ExtendInt => (Fixed(&[T::INT]), Some(T::INT64), Pure, Nothing, Never, Inline),
            Op::TruncateInt => (Fixed(&[T::INT64]), Some(T::INT), Pure, Nothing, Never, Inline),
            Op::RoundToInt64 => (Fixed(&[T::ANY_OR_ABSENT]), Some(T::INT64), Pure, Nothing, Never, Inline),
            Op::AddBias | Op::RemoveBias => (Fixed(&[T::ANY]), Some(T::ANY), Pure, Nothing, Never, Inline),
            Op::NumberToInt => (Fixed(&[T::ANY]), Some(T::INT), Pure, Nothing, Never, Inline),
            Op::NumberToWrappedInt => (Fixed(&[T::NUMBER]), Some(T::INT), Pure, Nothing, Never, Inline),
            Op::BoolToInt => (Fixed(&[T::BOOL]), Some(T::INT), Pure, Nothing, Never, Inline),
            Op::Not => (Fixed(&[T::BOOL]), Some(T::BOOL), Pure, Nothing, Never, Inline),
            Op::And | Op::Or => (Fixed(&[T::BOOL, T::BOOL]), Some(T::BOOL), Pure, Nothing, Never, Inline),
            Op::Select => (Fixed(&[T::BOOL, T::UNKNOWN, T::UNKNOWN]), Some(T::UNKNOWN), Pure, Nothing, Never, Inline),
            Op::TableLookup(_) => (Fixed(&[T::INT]), Some(T::ANY), Pure, Nothing, Never, Inline),

            Op::Is(_) => (Fixed(&[T::ANY_OR_ABSENT]), Some(T::BOOL), Pure, Nothing, Never, Inline),
            Op::Check(..) => (Variadic(&[T::ANY_OR_ABSENT], T::UNKNOWN), None, SideEffects, Nothing, Never, Inline),
            Op::Identical => (Fixed(&[T::ANY, T::ANY]), Some(T::BOOL), Pure, Nothing, Never, Inline),
            Op::EqualStrings => (Fixed(&[T::STRING, T::STRING]), Some(T::BOOL), Pure, Nothing, Never, Inline),
            Op::Concat => (Fixed(&[T::STRING, T::STRING]), Some(T::STRING), Removable, Nothing, Always, External),
            // These two are always specialised before code generation.
            Op::Equal => (Fixed(&[T::ANY, T::ANY]), Some(T::BOOL), Pure, Nothing, Never, Generic),
            Op::Add(..) => (Fixed(&[T::ANY, T::ANY]), Some(T::ANY), SideEffects, Nothing, Always, Generic),

            Op::New(_) => (Declared, Some(T::OBJECT), Removable, Nothing, Rarely, Inline),
            Op::Load(_) => (Declared, Some(T::UNKNOWN), Removable, Nothing, Never, Inline),
            Op::Store(access) => (Declared, None, SideEffects, Writes::Field(access), Never, Inline),
            Op::NewArray(_) => (Fixed(&[T::INT]), Some(ARRAY), Removable, Nothing, Always, Inline),
            Op::CopyArray => (Fixed(&[ARRAY, T::INT, T::INT]), Some(ARRAY), Removable, Nothing, Always, Inline),
            Op::LoadElement => (Fixed(&[ARRAY, T::INTEGER]), Some(T::ANY), Removable, Nothing, Never, Inline),
            Op::StoreElement => (Fixed(&[ARRAY, T::INTEGER, T::ANY]), None, SideEffects, Writes::Element, Never, Inline),
            Op::ClearElement => (Fixed(&[ARRAY, T::INT]), None, SideEffects, Writes::Element, Never, Inline),
            Op::Splat => (Fixed(&[T::ANY_OR_ABSENT]), Some(T::VECTOR), Pure, Nothing, Never, Inline),
            Op::Vector(_) => (Variadic(&[T::VECTOR], T::VECTOR), Some(T::VECTOR), Pure, Nothing, Never, Inline),
            Op::LoadVector(_) => (Fixed(&[ARRAY, T::INT64]), Some(T::VECTOR), Removable, Nothing, Never, Inline),
            Op::StoreVector(_) => (Fixed(&[ARRAY, T::INT64, T::VECTOR]), None, SideEffects, Writes::Element, Never, Inline),
            // It writes only past the keys that any dictionary can load.
            Op::AddKey => (Fixed(&[ARRAY, T::INT, T::ANY]), Some(ARRAY), SideEffects, Nothing, Always, External),

            Op::GetProperty(_) => (Fixed(&[INSTANCE]), Some(T::ANY), SideEffects, Nothing, Rarely, Generic),
            Op::SetProperty(name) =>
                (Fixed(&[INSTANCE, T::ANY]), None, SideEffects, Writes::Property(*name), Rarely, Generic),
            Op::Lookup(_) => (Fixed(&[INSTANCE]), Some(T::ANY), SideEffects, Nothing, Never, Generic),
            Op::LookupInClass(_) => (Fixed(&[CLASS]), Some(CLOSURE), SideEffects, Nothing, Never, Generic),
            Op::BindMethod => (Fixed(&[CLOSURE, INSTANCE]), Some(BOUND_METHOD), Removable, Nothing, Always, Generic),
            Op::Invoke(_) =>
                (Variadic(&[T::ANY, INSTANCE], T::ANY), Some(T::ANY), SideEffects, Everything, Always, GenericCall),
            Op::Call => (Variadic(&[T::ANY, T::ANY], T::ANY), Some(T::ANY), SideEffects, Everything, Always, GenericCall),
            Op::CallDirect(callee) =>
                (Declared, Some(T::UNKNOWN), SideEffects, Writes::AsCallee(*callee), AsCallee(*callee), Direct),
            Op::CallForeign(_) => (Variadic(&[], T::NUMBER), Some(T::NUMBER), SideEffects, Nothing, Never, External),
            Op::CallNative(_) => (Variadic(&[], T::ANY), Some(T::ANY), SideEffects, Everything, Always, External),
            Op::Runtime(function) => return get_runtime_properties(*function),
            Op::CheckStack => (Fixed(&[]), None, SideEffects, Nothing, Never, Inline),

            Op::Jump(_) | Op::Return => (Declared, None, Terminator, Nothing, Never, Inline),
            Op::Branch(_) => (Fixed(&[T::BOOL]), None, Terminator, Nothing, Never, Inline),
            Op::Switch(switch) => match switch.cases {
                Cases::Ints(_) => (Fixed(&[T::INT]), None, Terminator, Nothing, Never, Inline),
                Cases::Shapes(_) => (Fixed(&[T::OBJECT]), None, Terminator, Nothing, Never, Inline),
            },
            Op::Fail(_) => (Optional(2), None, Terminator, Nothing, Never, Inline),
            Op::Unreachable => (Fixed(&[]), None, Terminator, Nothing, Never, Inline),
        };
        OpProperties { operands, result, effect, writes, safepoint, calls }
    }

    #[inline]
    pub fn is_terminator(&self) -> bool {
        self.properties().effect == Effect::Terminator
    }

    #[inline]
    pub fn is_pure(&self) -> bool {
        self.properties().effect == Effect::Pure
    }

    /// Returns true if the operation can be removed when its result is unused.
    #[inline]
    pub fn is_removable(&self) -> bool {
        matches!(self.properties().effect, Effect::Pure | Effect::Removable)
    }

    #[inline]
    pub fn is_generic(&self) -> bool {
        matches!(self.properties().calls, Calls::Generic | Calls::GenericCall)
    }

    /// Returns true if the operation runs other compiled code.
    #[inline]
    pub fn is_call(&self) -> bool {
        matches!(self.properties().calls, Calls::Direct | Calls::GenericCall)
    }

    /// Returns true if the operation usually makes a call, so that the values which are live across it are spilled.
    pub fn is_out_of_line(&self) -> bool {
        match self {
            // In hot code, these and the pure runtime functions have inline fast paths.
            Op::Runtime(RuntimeFunction::CharacterAt | RuntimeFunction::FromCodePoint) => false,
            _ => self.properties().calls != Calls::Nothing && !self.is_pure(),
        }
    }

    #[inline]
    pub fn is_debug_marker(&self) -> bool {
        self.properties().effect == Effect::DebugMarker
    }

    #[inline]
    pub fn has_result(&self) -> bool {
        self.properties().result.is_some()
    }
}

#[cfg_attr(not(debug_assertions), inline(always))]
fn get_runtime_properties(function: RuntimeFunction) -> OpProperties<'static> {
    let signature = function.signature();
    let (effect, safepoint) = match signature.effect {
        runtime_function::Effect::Pure => (Effect::Pure, Safepoint::Never),
        runtime_function::Effect::Allocates => (Effect::Removable, Safepoint::Always),
        runtime_function::Effect::SideEffects => (Effect::SideEffects, Safepoint::Never),
        runtime_function::Effect::SideEffectsAndAllocates => (Effect::SideEffects, Safepoint::Always),
    };
    let may_write = effect == Effect::SideEffects && signature.parameters.contains(&Operand::Object);
    OpProperties {
        operands: Operands::Declared,
        result: signature.result.map(Type::from_operand),
        effect,
        writes: if may_write { Writes::Collection } else { Writes::Nothing },
        safepoint,
        calls: Calls::External,
    }
}
