//! Interned sets of shapes. They are never freed, so that types are cheap to copy, compare and combine.

use std::cell::RefCell;
use std::hash::{Hash, Hasher};
use std::sync::{LazyLock, Mutex};
use std::{fmt, ptr};

use brolga_abi::layout::{ObjectKind, Shape};
use rustc_hash::{FxBuildHasher, FxHashMap};

/// A bit for each kind of object.
pub type KindBits = u32;

pub const FIRST_OBJECT_BIT: u32 = 6;

pub const fn get_kind_bit(kind: ObjectKind) -> KindBits {
    1 << (FIRST_OBJECT_BIT + kind as u32 - 1)
}

#[derive(Clone, Copy)]
pub struct ShapeSet(Option<&'static Members>);

/// A set and a 19-bit tag, packed into 64 bits. The optimiser stores several types for each instruction.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct TaggedSet(u64);

#[repr(align(8))]
struct Members {
    kinds: KindBits,
    /// Sorted, and never empty.
    shapes: &'static [Shape],
}

#[derive(Clone, Copy)]
enum SetOperation {
    Single(Shape),
    Union(ShapeSet, ShapeSet),
    Intersection(ShapeSet, ShapeSet),
    Difference(ShapeSet, ShapeSet),
    FilterKinds(ShapeSet, KindBits),
}

static INTERNED_SETS: LazyLock<Mutex<FxHashMap<&'static [Shape], ShapeSet>>> = LazyLock::new(Mutex::default);

thread_local! {
    /// Inference repeats the same few set operations many times.
    static OPERATION_CACHE: RefCell<FxHashMap<(usize, usize), ShapeSet>> = const { RefCell::new(FxHashMap::with_hasher(FxBuildHasher)) };
}

impl ShapeSet {
    pub const EMPTY: ShapeSet = ShapeSet(None);

    pub fn single(shape: Shape) -> ShapeSet {
        SetOperation::Single(shape).evaluate()
    }

    pub fn intern(mut shapes: Vec<Shape>) -> ShapeSet {
        // Most lists are one or two sorted runs, which this sort merges in one pass.
        shapes.sort();
        shapes.dedup();
        if shapes.is_empty() {
            return ShapeSet::EMPTY;
        }
        let mut stored = INTERNED_SETS.lock().expect("storing a set does not panic");
        stored.get(&shapes[..]).copied().unwrap_or_else(|| {
            let kinds = shapes.iter().fold(0, |kinds, shape| kinds | get_kind_bit(shape.kind()));
            let shapes = Box::leak(shapes.into_boxed_slice());
            let set = ShapeSet(Some(Box::leak(Box::new(Members { kinds, shapes }))));
            stored.insert(shapes, set);
            set
        })
    }

    #[inline]
    pub fn is_empty(self) -> bool {
        self.0.is_none()
    }

    #[inline]
    pub fn shapes(self) -> &'static [Shape] {
        self.0.map_or(&[], |members| members.shapes)
    }

    /// Returns the kinds of its members.
    #[inline]
    pub fn kinds(self) -> KindBits {
        self.0.map_or(0, |members| members.kinds)
    }

    pub fn contains(self, shape: Shape) -> bool {
        self.shapes().binary_search(&shape).is_ok()
    }

    #[inline]
    pub fn union(self, other: ShapeSet) -> ShapeSet {
        match (self.0, other.0) {
            (None, _) => other,
            _ if other.is_empty() || self == other => self,
            _ => SetOperation::Union(self, other).evaluate(),
        }
    }

    #[inline]
    pub fn intersection(self, other: ShapeSet) -> ShapeSet {
        if self == other {
            self
        } else if self.kinds() & other.kinds() == 0 {
            ShapeSet::EMPTY
        } else {
            SetOperation::Intersection(self, other).evaluate()
        }
    }

    #[inline]
    pub fn difference(self, other: ShapeSet) -> ShapeSet {
        if self == other {
            ShapeSet::EMPTY
        } else if self.kinds() & other.kinds() == 0 {
            self
        } else {
            SetOperation::Difference(self, other).evaluate()
        }
    }

    /// Returns the members whose kind is in `kinds`.
    #[inline]
    pub fn filter_kinds(self, kinds: KindBits) -> ShapeSet {
        match self.kinds() & kinds {
            0 => ShapeSet::EMPTY,
            shared if shared == self.kinds() => self,
            shared => SetOperation::FilterKinds(self, shared).evaluate(),
        }
    }

    #[inline]
    fn address(self) -> *const Members {
        self.0.map_or(ptr::null(), ptr::from_ref)
    }
}

impl TaggedSet {
    /// Addresses have at most 48 bits.
    const ADDRESS_SHIFT: u32 = 16;
    /// The tag also uses the low bits of the address, which alignment makes zero.
    const TAG_MASK: u64 = ((align_of::<Members>() as u64) << Self::ADDRESS_SHIFT) - 1;

    pub const fn empty(tag: KindBits) -> TaggedSet {
        TaggedSet(tag as u64)
    }

    #[inline]
    pub fn new(tag: KindBits, set: ShapeSet) -> TaggedSet {
        TaggedSet((set.address().expose_provenance() as u64) << Self::ADDRESS_SHIFT | u64::from(tag))
    }

    #[inline]
    pub fn tag(self) -> KindBits {
        (self.0 & Self::TAG_MASK) as KindBits
    }

    #[inline]
    #[expect(unsafe_code, reason = "a table lookup here would slow every operation on types")]
    pub fn set(self) -> ShapeSet {
        let address = ((self.0 & !Self::TAG_MASK) >> Self::ADDRESS_SHIFT) as usize;
        // SAFETY: The address is null, or that of members which are never freed.
        ShapeSet(unsafe { ptr::with_exposed_provenance::<Members>(address).as_ref() })
    }
}

impl SetOperation {
    #[inline]
    fn evaluate(self) -> ShapeSet {
        get_cached_result(self.key()).unwrap_or_else(|| self.compute_and_cache())
    }

    /// Returns a key that hashes faster than the operation. Addresses are aligned, so the low bits hold its variant.
    #[inline]
    fn key(self) -> (usize, usize) {
        let number = |set: ShapeSet| set.address().addr();
        match self {
            SetOperation::Single(shape) => (0, shape.0 as usize),
            SetOperation::Union(a, b) => (number(a) + 1, number(b)),
            SetOperation::Intersection(a, b) => (number(a) + 2, number(b)),
            SetOperation::Difference(a, b) => (number(a) + 3, number(b)),
            SetOperation::FilterKinds(set, kinds) => (number(set) + 4, kinds as usize),
        }
    }

    #[cold]
    fn compute_and_cache(self) -> ShapeSet {
        let result = ShapeSet::intern(self.members());
        OPERATION_CACHE.with_borrow_mut(|cache| cache.insert(self.key(), result));
        result
    }

    fn members(self) -> Vec<Shape> {
        let filter_shapes = |set: ShapeSet, keep: &dyn Fn(&Shape) -> bool| {
            set.shapes().iter().copied().filter(keep).collect()
        };
        match self {
            SetOperation::Single(shape) => vec![shape],
            SetOperation::Union(a, b) => [a.shapes(), b.shapes()].concat(),
            SetOperation::Intersection(a, b) => filter_shapes(a, &|&shape| b.contains(shape)),
            SetOperation::Difference(a, b) => filter_shapes(a, &|&shape| !b.contains(shape)),
            SetOperation::FilterKinds(set, kinds) => {
                filter_shapes(set, &|shape| get_kind_bit(shape.kind()) & kinds != 0)
            }
        }
    }
}

fn get_cached_result(key: (usize, usize)) -> Option<ShapeSet> {
    OPERATION_CACHE.with_borrow(|cache| cache.get(&key).copied())
}

impl Default for ShapeSet {
    fn default() -> ShapeSet {
        ShapeSet::EMPTY
    }
}

impl PartialEq for ShapeSet {
    #[inline]
    fn eq(&self, other: &ShapeSet) -> bool {
        self.address() == other.address()
    }
}

impl Eq for ShapeSet {}

impl Hash for ShapeSet {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.address().hash(state);
    }
}

impl fmt::Debug for ShapeSet {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        self.shapes().fmt(formatter)
    }
}
