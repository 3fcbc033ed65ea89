//! Values, object addresses and slots: the primitives through which the runtime accesses the heap.
//!
//! Safe code cannot forge a reference, and every access at an offset is `unsafe`; [`objects`](crate::objects)
//! wraps those in typed views. The types cannot enforce the *rooting invariant*, so they are private to the
//! crate: a [`Value`], an [`Object`] or a view is valid only until the next collection, unless it is passed to that
//! collection as a [`Root`]. `BROLGA_GC=stress` detects violations.

use std::ops::Range;
use std::ptr;

use brolga_abi::layout::{self, BOX_TAG, ObjectKind, Rep, Shape};
use brolga_abi::number::canonicalize_nan;

/// The bit position of the barrier flag in a header. The flag is zero in a young or remembered object.
pub const BARRIER_FLAG_SHIFT: u32 = layout::BARRIER_FLAG_OFFSET * 8;
/// The barrier flag of an old object that references no young object.
pub const CLEAN: u8 = 1;
/// The barrier flag of an array that is in the remembered set, but whose stores must still mark a card.
pub const HAS_DIRTY_CARDS: u8 = 2;

/// A boxed value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(transparent)]
pub struct Value(u64);

impl Value {
    pub const NIL: Value = Value(BOX_TAG | layout::NIL);
    pub const FALSE: Value = Value(BOX_TAG | layout::FALSE);
    pub const TRUE: Value = Value(BOX_TAG | layout::TRUE);
    pub const ABSENT: Value = Value(BOX_TAG | layout::ABSENT);

    pub fn from_bool(condition: bool) -> Value {
        if condition { Value::TRUE } else { Value::FALSE }
    }

    pub fn from_number(number: f64) -> Value {
        Value(canonicalize_nan(number).to_bits())
    }

    /// Stores the low 63 bits of `bits` in a value that the collector treats as a number.
    pub fn from_untraced_bits(bits: u64) -> Value {
        Value(bits & u64::MAX >> 1)
    }

    /// Boxes the contents of a field or global.
    ///
    /// # Safety
    /// `word` must be a valid value in the representation `rep`.
    pub unsafe fn from_word(word: u64, rep: Rep) -> Value {
        match rep {
            Rep::Boxed | Rep::Number => Value(word),
            Rep::Ref | Rep::Bool => Value(BOX_TAG | word),
            Rep::Int => Value(f64::from(word as i32).to_bits()),
            Rep::Int64 | Rep::Vector => unreachable!("no field or global is stored as {rep:?}"),
        }
    }

    pub fn to_word(self, rep: Rep) -> u64 {
        match rep {
            Rep::Boxed | Rep::Number => self.0,
            Rep::Ref | Rep::Bool => self.0 ^ BOX_TAG,
            Rep::Int => u64::from(f64::from_bits(self.0) as i32 as u32),
            Rep::Int64 | Rep::Vector => unreachable!("no field or global is stored as {rep:?}"),
        }
    }

    pub fn to_bits(self) -> u64 {
        self.0
    }

    pub fn as_number(self) -> Option<f64> {
        (self.0 < BOX_TAG).then_some(f64::from_bits(self.0))
    }

    pub fn as_object(self) -> Option<Object> {
        (self.0 > BOX_TAG | layout::MAX_IMMEDIATE).then_some(Object((self.0 ^ BOX_TAG) as usize))
    }

    pub fn as_object_of_kind(self, kind: ObjectKind) -> Option<Object> {
        self.as_object().filter(|object| object.has_kind(kind))
    }
}

impl From<Object> for Value {
    fn from(object: Object) -> Value {
        Value(BOX_TAG | object.0 as u64)
    }
}

/// A boxed number or string.
#[repr(transparent)]
pub struct NumberOrString(pub Value);

/// The address of an object, in the heap or in the statics.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[repr(transparent)]
pub struct Object(usize);

impl Object {
    /// # Safety
    /// `address` must be that of an object, or of memory that the caller initialises as one before it is read.
    pub unsafe fn from_address(address: usize) -> Object {
        Object(address)
    }

    pub fn address(self) -> usize {
        self.0
    }

    pub fn header(self) -> u64 {
        // SAFETY: Every object starts with a header.
        unsafe { self.read_word(0) }
    }

    pub fn shape(self) -> Shape {
        Shape(self.header() as u32)
    }

    pub fn has_kind(self, kind: ObjectKind) -> bool {
        self.header() as u8 == kind as u8
    }

    /// The high half of the header.
    pub fn header_extra(self) -> u32 {
        (self.header() >> 32) as u32
    }

    /// Zero until it is set. Meaningless for a string.
    pub fn identity_hash(self) -> u32 {
        self.header_extra() & layout::IDENTITY_HASH_MASK
    }

    /// Panics if the object is a string or already has an identity hash.
    pub fn set_identity_hash(self, hash: u32) {
        assert!(!self.has_kind(ObjectKind::String) && self.identity_hash() == 0);
        // SAFETY: In every other object, these bits hold nothing else.
        unsafe { self.write_header(self.header() | Shape(0).header(hash & layout::IDENTITY_HASH_MASK)) }
    }

    pub fn barrier_flag(self) -> u8 {
        (self.header() >> BARRIER_FLAG_SHIFT) as u8
    }

    /// # Safety
    /// `offset` must be that of a word in the object.
    pub unsafe fn read_word(self, offset: u32) -> u64 {
        // SAFETY: The word is in bounds, and the rooting invariant keeps the object at this address.
        unsafe { *((self.0 + offset as usize) as *const u64) }
    }

    /// Stores without the write barrier.
    ///
    /// # Safety
    /// `offset` must be that of a word in the object, and `word` must be valid for it. If this stores a young
    /// reference in an old object, the caller must run the write barrier.
    pub unsafe fn write_word(self, offset: u32, word: u64) {
        // SAFETY: The word is in bounds, and the rooting invariant keeps the object at this address.
        unsafe { *((self.0 + offset as usize) as *mut u64) = word }
    }

    /// # Safety
    /// The field at `offset` must hold an untagged reference to an object.
    pub unsafe fn read_reference(self, offset: u32) -> Object {
        // SAFETY: The caller guarantees that the field exists.
        Object(unsafe { self.read_word(offset) } as usize)
    }

    /// Returns `None` for nil.
    ///
    /// # Safety
    /// The field at `offset` must hold an untagged reference.
    pub unsafe fn read_optional_reference(self, offset: u32) -> Option<Object> {
        // SAFETY: The caller guarantees that the field exists.
        let word = unsafe { self.read_word(offset) };
        (word > layout::MAX_IMMEDIATE).then_some(Object(word as usize))
    }

    /// Stores an untagged reference without the write barrier.
    ///
    /// # Safety
    /// As for [`Object::write_word`].
    pub unsafe fn write_reference(self, offset: u32, target: Object) {
        // SAFETY: The caller upholds the same contract.
        unsafe { self.write_word(offset, target.0 as u64) }
    }

    /// # Safety
    /// `header` must describe the object's contents, or be a forwarding address during a minor collection.
    pub unsafe fn write_header(self, header: u64) {
        // SAFETY: Every object starts with a header.
        unsafe { self.write_word(0, header) }
    }

    /// # Safety
    /// The object must be old and mutable, and `flag` must agree with the remembered set.
    pub unsafe fn set_barrier_flag(self, flag: u8) {
        let header = self.header() & !(0xFF << BARRIER_FLAG_SHIFT) | u64::from(flag) << BARRIER_FLAG_SHIFT;
        // SAFETY: Only the flag changes, and a mutable object uses that byte for nothing else.
        unsafe { self.write_header(header) }
    }

    /// Zeroes the bytes at `offsets`.
    ///
    /// # Safety
    /// The object must be newly allocated, and `offsets` must be within it and after its header.
    pub unsafe fn zero_range(self, offsets: Range<usize>) {
        // SAFETY: The range is within the allocation.
        unsafe { ptr::write_bytes((self.0 + offsets.start) as *mut u8, 0, offsets.len()) }
    }
}

/// A type that can be passed to a collection, which updates it if its object moves.
///
/// # Safety
/// The type must be one word, which the collector may treat as a [`Slot`] with the tag `TAG`.
pub unsafe trait Root: Copy {
    const TAG: u64;
}

// SAFETY: `Value` is a transparent boxed word.
unsafe impl Root for Value {
    const TAG: u64 = BOX_TAG;
}

// SAFETY: `Object` is a transparent untagged reference.
unsafe impl Root for Object {
    const TAG: u64 = 0;
}

/// The roots of an allocation across which the caller holds no value.
pub fn no_roots() -> &'static mut [Value] {
    &mut []
}

/// The location of a word that may reference an object: in an object, a stack frame or the statics.
#[derive(Clone, Copy)]
pub struct Slot {
    address: *mut u64,
    /// The bits that are set in the word besides the target's address.
    tag: u64,
}

impl Slot {
    /// # Safety
    /// For as long as the slot is used, `address` must hold a valid value whose references have the tag `tag`.
    pub unsafe fn new(address: usize, tag: u64) -> Slot {
        Slot { address: address as *mut u64, tag }
    }

    /// Returns `None` for the representations that never hold a reference.
    pub fn get_reference_tag(rep: Rep) -> Option<u64> {
        match rep {
            Rep::Boxed => Some(BOX_TAG),
            Rep::Ref => Some(0),
            Rep::Number | Rep::Int | Rep::Int64 | Rep::Bool | Rep::Vector => None,
        }
    }

    /// The referenced address. For a number or an immediate it is outside every space, so one range check
    /// classifies the slot.
    pub fn target(self) -> usize {
        // SAFETY: `Slot::new` requires that the word is readable.
        (unsafe { *self.address } ^ self.tag) as usize
    }

    pub fn target_object(self) -> Option<Object> {
        let target = self.target();
        (target as u64 > layout::MAX_IMMEDIATE && target as u64 & BOX_TAG == 0).then_some(Object(target))
    }

    /// # Safety
    /// `address` must be the address of the slot's object at the end of the current collection.
    pub unsafe fn set_target(self, address: usize) {
        // SAFETY: `Slot::new` requires that the word is writable.
        unsafe { *self.address = address as u64 | self.tag }
    }
}
