//! Types: sets of the values that something may hold.

use std::fmt;
use std::ops::{BitAnd, BitOr, Sub};

use brolga_abi::layout::{ObjectKind, Rep, Shape};
use brolga_abi::runtime_function::Operand;

use super::shape_set::{FIRST_OBJECT_BIT, KindBits, ShapeSet, TaggedSet, get_kind_bit};

/// A set of values: whole kinds, and objects of particular shapes.
///
/// `|`, `&` and `-` are union, intersection and difference. The difference over-approximates, since "any instance
/// except this class's" is not representable.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Type(TaggedSet);

const OBJECT_BITS: KindBits = ((1 << ObjectKind::ALL.len()) - 1) << FIRST_OBJECT_BIT;
const MISSING_BIT: KindBits = 1 << 15;
const INT64_BIT: KindBits = 1 << 16;
const VECTOR_BIT: KindBits = 1 << 17;
const _: () = assert!(OBJECT_BITS < MISSING_BIT);
const ANY_BITS: KindBits = OBJECT_BITS | MISSING_BIT | 1 | 6 | 16;

impl Type {
    /// The type of code that is never reached, and of instructions with no result.
    pub const NEVER: Type = Type::bits(0);
    pub const NIL: Type = Type::bits(MISSING_BIT | 1);
    /// The nil that represents a missing element. Only the checker distinguishes it from other nils.
    pub const MISSING: Type = Type::bits(MISSING_BIT);
    /// The other nils.
    pub const EXPLICIT_NIL: Type = Type::bits(1);
    pub const FALSE: Type = Type::bits(2);
    pub const TRUE: Type = Type::bits(4);
    pub const BOOL: Type = Type::bits(6);
    /// The value of an uninitialised global or field.
    pub const ABSENT: Type = Type::bits(8);
    pub const NUMBER: Type = Type::bits(16);
    /// A 32-bit integer. It cannot be boxed, so it never shares a variable with another type.
    pub const INT: Type = Type::bits(32);
    /// A 64-bit integer: an index, or the representation of a number that is known to be whole. It cannot be boxed or
    /// stored.
    pub const INT64: Type = Type::bits(INT64_BIT);
    /// The operands of the operations that accept an integer of either width.
    pub const INTEGER: Type = Type::bits(32 | INT64_BIT);
    /// Adjacent elements of an array, none of which is an object. It cannot be boxed or stored in a field.
    pub const VECTOR: Type = Type::bits(VECTOR_BIT);
    pub const STRING: Type = Type::from_kind(ObjectKind::String);
    pub const OBJECT: Type = Type::bits(OBJECT_BITS);
    /// Any value of a dynamically typed language.
    pub const ANY: Type = Type::bits(ANY_BITS);
    pub const ANY_OR_ABSENT: Type = Type::bits(ANY_BITS | 8);
    /// The top type, which an instruction has before inference.
    pub const UNKNOWN: Type = Type::bits(ANY_BITS | 8 | 32 | INT64_BIT | VECTOR_BIT);

    const fn bits(kinds: KindBits) -> Type {
        Type(TaggedSet::empty(kinds))
    }

    /// No member of `shapes` may have a kind in `kinds`.
    #[inline]
    fn new(kinds: KindBits, shapes: ShapeSet) -> Type {
        Type(TaggedSet::new(kinds, shapes))
    }

    #[inline]
    fn kind_bits(&self) -> KindBits {
        self.0.tag()
    }

    #[inline]
    fn listed_shapes(&self) -> ShapeSet {
        self.0.set()
    }

    pub const fn from_kind(kind: ObjectKind) -> Type {
        Type::bits(get_kind_bit(kind))
    }

    pub fn from_kinds(kinds: impl IntoIterator<Item = ObjectKind>) -> Type {
        Type::bits(kinds.into_iter().fold(0, |bits, kind| bits | get_kind_bit(kind)))
    }

    /// Returns the type of an operand or result of a runtime function.
    pub fn from_operand(operand: Operand) -> Type {
        match operand {
            Operand::Any => Type::ANY,
            Operand::Object => Type::OBJECT,
            Operand::String => Type::STRING,
            Operand::OptionalString => &Type::STRING | &Type::EXPLICIT_NIL,
            Operand::Number => Type::NUMBER,
            Operand::NumberOrString => &Type::NUMBER | &Type::STRING,
            Operand::Int => Type::INT,
            Operand::Bool => Type::BOOL,
            // Only the back end has addresses.
            Operand::Address => Type::NEVER,
        }
    }

    pub fn from_bool(value: bool) -> Type {
        if value { Type::TRUE } else { Type::FALSE }
    }

    pub fn from_shape(shape: Shape) -> Type {
        Type::new(0, ShapeSet::single(shape))
    }

    pub fn from_shapes(shapes: impl IntoIterator<Item = Shape>) -> Type {
        Type::new(0, ShapeSet::intern(shapes.into_iter().collect()))
    }

    pub fn is_never(&self) -> bool {
        *self == Type::NEVER
    }

    /// Returns the shapes that are listed individually.
    pub fn shapes(&self) -> &[Shape] {
        self.listed_shapes().shapes()
    }

    /// Returns the object kinds of which every shape is included.
    pub fn whole_kinds(&self) -> impl Iterator<Item = ObjectKind> + '_ {
        ObjectKind::ALL.into_iter().filter(|&kind| self.has_whole_kind(kind))
    }

    /// Returns true if the type includes no whole kind, so that [`Type::shapes`] lists all its objects.
    pub fn is_finite(&self) -> bool {
        self.kind_bits() & OBJECT_BITS == 0
    }

    pub fn has_whole_kind(&self, kind: ObjectKind) -> bool {
        self.kind_bits() & get_kind_bit(kind) != 0
    }

    pub fn has_shape(&self, shape: Shape) -> bool {
        self.has_whole_kind(shape.kind()) || self.listed_shapes().contains(shape)
    }

    /// Returns the shape, if every value has the same one.
    pub fn single_shape(&self) -> Option<Shape> {
        match self.shapes() {
            [shape] if self.kind_bits() == 0 => Some(*shape),
            _ => None,
        }
    }

    /// Returns true if every value of this type is one of `other`.
    #[inline]
    pub fn is_subtype_of(&self, other: &Type) -> bool {
        self.kind_bits() & !other.kind_bits() == 0
            && self
                .listed_shapes()
                .filter_kinds(!other.kind_bits())
                .difference(other.listed_shapes())
                .is_empty()
    }

    #[inline]
    pub fn overlaps(&self, other: &Type) -> bool {
        (self.kind_bits() | self.listed_shapes().kinds()) & other.kind_bits() != 0
            || self.kind_bits() & other.listed_shapes().kinds() != 0
            || !self.listed_shapes().intersection(other.listed_shapes()).is_empty()
    }

    /// Adds the values of `other`. Returns true if the type grew.
    #[inline]
    pub fn union_with(&mut self, other: &Type) -> bool {
        if self == other {
            return false;
        }
        let union = &*self | other;
        std::mem::replace(self, union) != *self
    }

    /// Returns true if a value of this type may be a heap object.
    pub fn may_be_object(&self) -> bool {
        !self.listed_shapes().is_empty() || self.kind_bits() & OBJECT_BITS != 0
    }

    /// Returns the representation of this type in a register.
    pub fn rep(&self) -> Rep {
        if !self.is_never() && self.is_subtype_of(&Type::BOOL) { Rep::Bool } else { self.stored_rep() }
    }

    /// Returns the representation of this type in a field or global.
    pub fn stored_rep(&self) -> Rep {
        if *self == Type::NUMBER {
            Rep::Number
        } else if *self == Type::INT {
            Rep::Int
        } else if *self == Type::INT64 {
            Rep::Int64
        } else if *self == Type::VECTOR {
            Rep::Vector
        } else if self.kind_bits() & Type::NUMBER.kind_bits() != 0 {
            Rep::Boxed
        } else {
            Rep::Ref
        }
    }
}

impl fmt::Debug for Type {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{:#b} {:?}", self.kind_bits(), self.listed_shapes())
    }
}

impl BitOr for &Type {
    type Output = Type;

    #[inline]
    fn bitor(self, other: &Type) -> Type {
        let kinds = self.kind_bits() | other.kind_bits();
        Type::new(
            kinds,
            self.listed_shapes().filter_kinds(!kinds).union(other.listed_shapes().filter_kinds(!kinds)),
        )
    }
}

impl BitAnd for &Type {
    type Output = Type;

    #[inline]
    fn bitand(self, other: &Type) -> Type {
        if other.listed_shapes().is_empty() {
            return Type::new(
                self.kind_bits() & other.kind_bits(),
                self.listed_shapes().filter_kinds(other.kind_bits()),
            );
        }
        let of_whole_kinds = self
            .listed_shapes()
            .filter_kinds(other.kind_bits())
            .union(other.listed_shapes().filter_kinds(self.kind_bits()));
        Type::new(
            self.kind_bits() & other.kind_bits(),
            self.listed_shapes().intersection(other.listed_shapes()).union(of_whole_kinds),
        )
    }
}

impl Sub for &Type {
    type Output = Type;

    #[inline]
    fn sub(self, other: &Type) -> Type {
        Type::new(
            self.kind_bits() & !other.kind_bits(),
            self.listed_shapes().filter_kinds(!other.kind_bits()).difference(other.listed_shapes()),
        )
    }
}
