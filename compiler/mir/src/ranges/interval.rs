//! Interval arithmetic on integers.

use crate::ir::IntOp;

/// The integers from `min` to `max`, inclusive. It is never empty.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Interval {
    pub min: i64,
    pub max: i64,
}

impl Interval {
    pub const INT: Interval = Interval::from_bit_count(31);
    pub const INT64: Interval = Interval { min: i64::MIN, max: i64::MAX };
    pub const LENGTH: Interval = Interval { min: 0, max: Interval::INT.max };
    /// The integers for which arithmetic on doubles is exact.
    pub const EXACT: Interval = Interval { min: 1 - (1 << 53), max: (1 << 53) - 1 };

    /// Returns the integers that pass `Op::FitsBits(bit_count)`.
    pub const fn from_bit_count(bit_count: u8) -> Interval {
        Interval { min: -(1 << bit_count), max: (1 << bit_count) - 1 }
    }

    pub fn from_constant(value: i64) -> Interval {
        Interval { min: value, max: value }
    }

    pub fn as_constant(self) -> Option<i64> {
        (self.min == self.max).then_some(self.min)
    }

    pub fn contains(self, other: Interval) -> bool {
        self.min <= other.min && other.max <= self.max
    }

    pub fn contains_zero(self) -> bool {
        self.min <= 0 && 0 <= self.max
    }

    pub fn get_magnitude(self) -> u64 {
        self.min.unsigned_abs().max(self.max.unsigned_abs())
    }

    pub fn join(self, other: Interval) -> Interval {
        Interval { min: self.min.min(other.min), max: self.max.max(other.max) }
    }

    /// Moves each bound that exceeds that of `earlier` to the next of `thresholds`, which start with the narrowest.
    /// Returns None if there is no next one.
    pub fn widen(mut self, earlier: Interval, thresholds: &[Interval]) -> Option<Interval> {
        if self.min < earlier.min {
            self.min = thresholds.iter().map(|it| it.min).find(|&min| min <= self.min)?;
        }
        if self.max > earlier.max {
            self.max = thresholds.iter().map(|it| it.max).find(|&max| max >= self.max)?;
        }
        Some(self)
    }

    /// Returns the intersection. If that is empty, the code is unreachable, and this returns the nearest member of
    /// `bounds`.
    pub fn clamp(self, bounds: Interval) -> Interval {
        Interval { min: self.min.clamp(bounds.min, bounds.max), max: self.max.clamp(bounds.min, bounds.max) }
    }

    /// Returns the results of `op` without wrapping. Returns None if they are unknown or may overflow 64 bits.
    pub fn apply(self, op: IntOp, other: Interval) -> Option<Interval> {
        let span_corners = |apply: fn(i64, i64) -> Option<i64>| {
            let corners = [self.min, self.max].map(|a| [other.min, other.max].map(|b| apply(a, b)));
            let corners = corners.as_flattened().iter().map(|corner| corner.map(Interval::from_constant));
            corners.reduce(|a, b| Some(a?.join(b?)))?
        };
        let is_division_valid = self.min >= 0 && other.min > 0;
        let is_shift_valid = Interval { min: 0, max: 31 }.contains(other);
        match op {
            IntOp::Add => span_corners(i64::checked_add),
            IntOp::Subtract => span_corners(i64::checked_sub),
            IntOp::Multiply => span_corners(i64::checked_mul),
            IntOp::Divide if is_division_valid => span_corners(i64::checked_div),
            // The result does not depend on the dividend's bound, so a loop through it converges at once.
            IntOp::Remainder if is_division_valid => Some(Interval { min: 0, max: other.max - 1 }),
            IntOp::And => {
                let masks = [self, other].into_iter().filter(|operand| operand.min >= 0);
                masks.map(|mask| mask.max).min().map(|max| Interval { min: 0, max })
            }
            IntOp::Or | IntOp::Xor if self.min >= 0 && other.min >= 0 => {
                let bits = (self.max | other.max).max(1);
                Some(Interval { min: 0, max: i64::MAX >> (bits.leading_zeros() - 1) })
            }
            IntOp::ShiftLeft if is_shift_valid => span_corners(|a, b| a.checked_mul(1 << b)),
            IntOp::ShiftRight if is_shift_valid => span_corners(|a, b| Some(a >> b)),
            IntOp::ShiftRightUnsigned if is_shift_valid && self.min >= 0 => span_corners(|a, b| Some(a >> b)),
            _ => None,
        }
    }
}
