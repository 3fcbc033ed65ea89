//! The results of a heap census: the values that live objects hold, by shape. They seed type inference in a REPL.

use crate::image::StringIndex;
use crate::layout::Shape;

/// A set of values, which does not distinguish strings, or the objects of one shape.
#[derive(Clone, Debug, Default)]
pub struct ValueSet {
    /// Indexed by the encoding of nil, false, true and absent.
    pub has_immediate: [bool; 4],
    /// `None` if there is no number.
    pub numbers: Option<NumberRange>,
    pub has_string: bool,
    /// Sorted.
    pub shapes: Vec<Shape>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NumberRange {
    /// Whole numbers within these inclusive bounds, and not -0.
    Whole {
        min: i64,
        max: i64,
    },
    Any,
}

impl NumberRange {
    /// Larger whole numbers are in [`NumberRange::Any`].
    const MAX_MAGNITUDE: u64 = 1 << 50;

    #[inline]
    pub fn from_number(number: f64) -> NumberRange {
        let whole = number as i64;
        if (whole as f64).to_bits() == number.to_bits() && whole.unsigned_abs() < Self::MAX_MAGNITUDE {
            NumberRange::Whole { min: whole, max: whole }
        } else {
            NumberRange::Any
        }
    }

    #[inline]
    pub fn join(self, other: NumberRange) -> NumberRange {
        match (self, other) {
            (NumberRange::Whole { min, max }, NumberRange::Whole { min: other_min, max: other_max }) => {
                NumberRange::Whole { min: min.min(other_min), max: max.max(other_max) }
            }
            _ => NumberRange::Any,
        }
    }
}

/// The contents of the visited objects of one shape.
#[derive(Clone, Debug)]
pub struct ShapeCensus {
    pub shape: Shape,
    /// An instance lists its class and its properties, which have names. Other objects list their declared fields.
    pub fields: Vec<(Option<StringIndex>, ValueSet)>,
    /// For an array, the elements that are in use.
    pub elements: ValueSet,
    /// False if the only object is a static closure.
    pub has_heap_object: bool,
}

/// The value of one global.
#[derive(Clone, Debug)]
pub struct GlobalCensus {
    /// It has one member.
    pub values: ValueSet,
    pub number: Option<f64>,
    /// Whether the value is an object outside the heap.
    pub is_static: bool,
}
