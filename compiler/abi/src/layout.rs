//! Value encoding and object layouts.
//!
//! A value that may be a number is *boxed* (NaN boxing): a double is stored as its own bits, and any other value as a
//! *reference* in the payload of a NaN that arithmetic never produces. A reference is an immediate constant or the
//! address of an object. A value that is statically known not to be a number is stored as an untagged reference.
//!
//! Every object is 8-aligned and starts with a header:
//!
//! ```text
//!  63            32 31           8 7      0
//! |      extra     |  shape index |  kind  |
//! ```
//!
//! In a string, `extra` is the length in bytes. In any other object, its low 24 bits are the identity hash, which is zero
//! until the object is used as a key. Its top byte is then a closure's arity, or the write barrier flag.

/// A boxed reference is `BOX_TAG | reference`; every smaller word is a double.
pub const BOX_TAG: u64 = 0xFFFC << 48;

pub const NIL: u64 = 0;
pub const FALSE: u64 = 1;
pub const TRUE: u64 = 2;
/// The sentinel in an uninitialised global or field. Programs never observe it.
pub const ABSENT: u64 = 3;
/// Every larger reference is the address of an object.
pub const MAX_IMMEDIATE: u64 = 7;

/// Debug information describes an object whose address is unknown as the reference `ELIDED_BIT | shape`. No address has
/// this bit, and compiled code never holds such a reference.
pub const ELIDED_BIT: u64 = 1 << 49;

pub const WORD: u32 = 8;
pub const EXTRA_OFFSET: u32 = 4;
/// This byte is non-zero in an old object whose stores must take the slow path of the write barrier.
pub const BARRIER_FLAG_OFFSET: u32 = 7;
/// The bits of `extra` that hold the identity hash.
pub const IDENTITY_HASH_MASK: u32 = 0xFF_FFFF;

/// The machine representation of a value in a register, field or global.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Rep {
    /// Any value, boxed.
    Boxed,
    /// Any value except a number, as an untagged reference.
    Ref,
    Number,
    /// A 32-bit integer, in the low half of its word.
    Int,
    /// A byte that is 0 or 1. It occurs only in registers and stack slots; fields and globals use `Ref`.
    Bool,
    /// A 64-bit integer. It occurs only in registers and stack slots.
    Int64,
    /// Two boxed values. It occurs only in registers and stack slots.
    Vector,
}

/// The low byte of a header.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(u8)]
pub enum ObjectKind {
    String = 1,
    Closure,
    Instance,
    Class,
    BoundMethod,
    /// A captured variable that closures share.
    Cell,
    /// A fixed-capacity array of boxed values: the backing store of lists, dictionaries and overflow fields.
    Array,
    List,
    Dict,
}

impl ObjectKind {
    pub const ALL: [ObjectKind; 9] = [
        ObjectKind::String,
        ObjectKind::Closure,
        ObjectKind::Instance,
        ObjectKind::Class,
        ObjectKind::BoundMethod,
        ObjectKind::Cell,
        ObjectKind::Array,
        ObjectKind::List,
        ObjectKind::Dict,
    ];

    /// Returns true for functions and classes, whose printed form depends only on their shape.
    pub const fn is_callable(self) -> bool {
        matches!(self, ObjectKind::Closure | ObjectKind::Class | ObjectKind::BoundMethod)
    }
}

/// The low half of a header. It identifies the declaration that created an object, and so determines its layout.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[repr(transparent)]
pub struct Shape(pub u32);

impl Shape {
    pub const INDEX_SHIFT: u32 = 8;
    /// Set in the shape of a string that has a character outside ASCII.
    pub const NON_ASCII_BIT: u32 = 1 << Self::INDEX_SHIFT;
    /// Set in the shape of a rope: the lazy concatenation of two strings.
    pub const ROPE_BIT: u32 = 2 << Self::INDEX_SHIFT;
    /// A flat ASCII string. The two bits above form the other three string shapes.
    pub const STRING: Shape = Shape::new(ObjectKind::String, 0);
    /// Smaller indices are reserved for the runtime.
    pub const FIRST_DECLARED_INDEX: u32 = 16;

    pub const fn new(kind: ObjectKind, index: u32) -> Shape {
        Shape(index << Self::INDEX_SHIFT | kind as u32)
    }

    pub const fn index(self) -> u32 {
        self.0 >> Self::INDEX_SHIFT
    }

    #[inline]
    pub const fn kind(self) -> ObjectKind {
        ObjectKind::ALL[(self.0 & 0xFF) as usize - 1]
    }

    pub const fn header(self, extra: u32) -> u64 {
        (extra as u64) << 32 | self.0 as u64
    }
}

/// A flat string is UTF-8, zero-padded to a multiple of the word size, and has at least one word of data.
///
/// A long non-ASCII string ends in a *character index* of 32-bit entries, which is filled on first use. Entry 0 is the
/// number of characters, or zero until then. Entry `n` is the byte offset of character `n * INDEX_STRIDE`.
pub mod string {
    pub const BYTES: u32 = 8;
    /// Strings of up to this many bytes are always flat, so compiled code compares them by words.
    pub const MAX_ALWAYS_FLAT_LENGTH: u32 = 32;
    /// Short strings are copied in blocks of `MAX_ALWAYS_FLAT_LENGTH` bytes. This many bytes after every string are
    /// therefore readable, and this many after the nursery's last object are writable.
    pub const COPY_SLACK: u32 = 2 * MAX_ALWAYS_FLAT_LENGTH;
    pub const ROPE_LEFT: u32 = 8;
    pub const ROPE_RIGHT: u32 = 16;
    /// Only a non-ASCII rope has this field.
    pub const ROPE_CHARACTER_COUNT: u32 = 24;
    pub const INDEX_STRIDE: u32 = 16;

    /// Returns the number of entries in the character index of a flat string of `length` bytes.
    #[inline]
    pub const fn index_length(length: u32, is_ascii: bool) -> u32 {
        if is_ascii || length <= MAX_ALWAYS_FLAT_LENGTH { 0 } else { length.div_ceil(2 * INDEX_STRIDE) * 2 }
    }

    /// Returns the size in bytes of a flat string with its character index.
    #[inline]
    pub const fn indexed_size(length: u32, is_ascii: bool) -> u32 {
        flat_size(length) + index_length(length, is_ascii) * size_of::<u32>() as u32
    }

    /// Returns the size in bytes of a flat string without a character index.
    #[inline]
    pub const fn flat_size(length: u32) -> u32 {
        BYTES + if length == 0 { super::WORD } else { length.next_multiple_of(super::WORD) }
    }
}

/// Captured values follow the code address, at the offsets that the closure's shape lists.
pub mod closure {
    /// A System V function: `(closure: Ref, receiver: Boxed, arguments: Boxed...) -> Boxed`.
    pub const CODE: u32 = 8;
    pub const CAPTURES: u32 = 16;
    /// A byte of the header. It saturates, so a call with this many arguments or more must check the closure's shape.
    pub const ARITY: u32 = 7;
    pub const SATURATED_ARITY: u32 = u8::MAX as u32;

    /// Returns the `extra` half of a new closure's header.
    pub const fn encode_arity(arity: u32) -> u32 {
        (if arity < SATURATED_ARITY { arity } else { SATURATED_ARITY })
            << ((ARITY - super::EXTRA_OFFSET) * u8::BITS)
    }
}

/// Both fields are untagged references.
pub mod class {
    /// Nil or a class.
    pub const SUPERCLASS: u32 = 8;
    /// One closure for each of the class's own methods.
    pub const METHODS: u32 = 16;
}

/// Both fields are untagged references.
pub mod bound_method {
    pub const METHOD: u32 = 8;
    pub const RECEIVER: u32 = 16;
}

pub mod array {
    /// A *biased* array adds this to each of its numbers, which are whole. The low bits of the sum are the integer, and
    /// it is still a double, so the collector needs no other case.
    pub const BIAS: f64 = (3u64 << 51) as f64;
    /// An `Int`.
    pub const CAPACITY: u32 = 8;
    pub const ELEMENTS: u32 = 16;
    /// An array with more elements than this ends in a card table, with one byte for each group of this many elements.
    /// The write barrier marks the card, so that a minor collection scans only dirty groups.
    pub const CARD_ELEMENTS: u32 = 128;

    #[inline]
    pub const fn card_count(capacity: u32) -> u32 {
        if capacity > CARD_ELEMENTS { capacity.div_ceil(CARD_ELEMENTS) } else { 0 }
    }

    #[inline]
    pub const fn size(capacity: u32) -> usize {
        let words = capacity as usize + card_count(capacity).div_ceil(super::WORD) as usize;
        ELEMENTS as usize + words * super::WORD as usize
    }
}

/// The fields common to lists and dictionaries.
pub mod collection {
    /// An `Int`. In a dictionary it includes the removed entries.
    pub const LENGTH: u32 = 8;
    /// An untagged reference to the array of elements or values.
    pub const ITEMS: u32 = 16;
    /// In a dictionary, an untagged reference to its key table: an array that starts with its keys. The key of a removed
    /// entry is [`ABSENT`](super::ABSENT).
    pub const KEYS: u32 = 24;
    /// In a dictionary, an `Int`: the number of removed entries.
    pub const REMOVED_COUNT: u32 = 32;
}

/// A key table is an array of capacity 0, or else of `2 * n + 1` elements, where `n` is a power of two and at least
/// [`BUCKET_WORDS`](key_table::BUCKET_WORDS). They are `n` keys, a hash index of `n` words, and a word of counts.
///
/// The index consists of *buckets*. A bucket has a one-byte *tag* for each slot, which is zero if the slot is empty, so
/// one vector comparison finds the slots that may hold a key. A key whose bucket is full goes into the next one.
pub mod key_table {
    pub const BUCKET_WORDS: u32 = 8;
    pub const BUCKET_SLOTS: u32 = 12;
    /// The offset of a byte that is non-zero if a key has ever gone on to the next bucket.
    pub const BUCKET_OVERFLOW: u32 = 12;
    /// The offset of the 32-bit key index of each slot.
    pub const BUCKET_INDICES: u32 = 16;
    /// The bits of a hash from this one on, rounded down to a bucket, are a word position in the index.
    pub const POSITION_SHIFT: u32 = 32;
    /// The bits of a hash from this one up to `POSITION_SHIFT` determine the tag.
    pub const TAG_SHIFT: u32 = 16;
    /// With a tag of 0xFF, a word could look like a boxed reference.
    pub const MAX_TAG: u32 = 0xFE;
    /// The hash of a string of up to this many bytes is that of its first and last word.
    pub const MAX_SHORT_KEY_LENGTH: u32 = 16;
    pub const HASH_MULTIPLIER: u64 = 0x9E37_79B9_7F4A_7C15;

    /// The kind and the identity hash. A REPL may change the shape index of a live object.
    pub const HASHED_HEADER_MASK: u64 = super::Shape(u8::MAX as u32).header(super::IDENTITY_HASH_MASK);

    /// A key other than a string is hashed as one word and a zero: its boxed bits, or part of an object's header.
    #[inline(always)]
    pub const fn hash_word_pair(words: [u64; 2], seeds: [u64; 2]) -> u64 {
        let product = (words[0] ^ seeds[0]) as u128 * (words[1] ^ seeds[1]) as u128;
        (product as u64 ^ (product >> u64::BITS) as u64).wrapping_mul(HASH_MULTIPLIER)
    }

    #[inline(always)]
    pub const fn compute_tag(hash: u64) -> u8 {
        (((hash as u32 >> TAG_SHIFT) * MAX_TAG) >> (u32::BITS - TAG_SHIFT)) as u8 + 1
    }
}

/// Each property name has a direct-mapped cache from an instance's shape to the property's location.
///
/// The low bits of the shape index select an entry. The entry's low half is the cached shape. Its high half is signed:
/// if positive, the offset of a boxed field, which may be absent; if negative, the negated context offset of a method's
/// static closure.
pub mod property_cache {
    pub const ENTRIES: u32 = 32;
    pub const SIZE: u32 = ENTRIES * super::WORD;
}
