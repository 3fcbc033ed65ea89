//! The arithmetic operations and their meaning, which constant folding and the interpreter share.

use brolga_abi::number::compute_remainder;
use strum::EnumIter;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, EnumIter)]
pub enum NumberOp {
    Add,
    Subtract,
    Multiply,
    Divide,
    /// The floor of the rounded quotient.
    FloorDivide,
    /// C's `fmod`.
    Remainder,
    Negate,
    Abs,
    Sqrt,
    Floor,
    Ceil,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, EnumIter)]
pub enum IntOp {
    Add,
    Subtract,
    Multiply,
    /// Rounds towards zero. The divisor must not be zero.
    Divide,
    /// Has the sign of the dividend. The divisor must not be zero.
    Remainder,
    And,
    Or,
    Xor,
    /// Each shift uses its count modulo the width.
    ShiftLeft,
    ShiftRight,
    ShiftRightUnsigned,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, EnumIter)]
pub enum Comparison {
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
}

/// The number of elements in a vector.
pub const VECTOR_LANE_COUNT: usize = 2;

impl NumberOp {
    /// Returns true if `Op::Vector` may apply this operation.
    pub fn has_vector_form(self) -> bool {
        !matches!(self, NumberOp::FloorDivide | NumberOp::Remainder | NumberOp::Floor | NumberOp::Ceil)
    }

    /// A unary operation ignores `right`.
    pub fn evaluate(self, left: f64, right: f64) -> f64 {
        match self {
            NumberOp::Add => left + right,
            NumberOp::Subtract => left - right,
            NumberOp::Multiply => left * right,
            NumberOp::Divide => left / right,
            NumberOp::FloorDivide => (left / right).floor(),
            NumberOp::Remainder => compute_remainder(left, right),
            NumberOp::Negate => -left,
            NumberOp::Abs => left.abs(),
            NumberOp::Sqrt => left.sqrt(),
            NumberOp::Floor => left.floor(),
            NumberOp::Ceil => left.ceil(),
        }
    }
}

impl IntOp {
    /// Returns None for a division by zero.
    pub fn evaluate(self, left: i32, right: i32) -> Option<i32> {
        Some(match self {
            IntOp::Add => left.wrapping_add(right),
            IntOp::Subtract => left.wrapping_sub(right),
            IntOp::Multiply => left.wrapping_mul(right),
            IntOp::Divide | IntOp::Remainder if right == 0 => return None,
            IntOp::Divide => left.wrapping_div(right),
            IntOp::Remainder => left.wrapping_rem(right),
            IntOp::And => left & right,
            IntOp::Or => left | right,
            IntOp::Xor => left ^ right,
            IntOp::ShiftLeft => left.wrapping_shl(right as u32),
            IntOp::ShiftRight => left.wrapping_shr(right as u32),
            IntOp::ShiftRightUnsigned => (left as u32).wrapping_shr(right as u32) as i32,
        })
    }

    /// Returns None for a division by zero, or with a negative operand.
    pub fn evaluate_int64(self, left: i64, right: i64) -> Option<i64> {
        Some(match self {
            IntOp::Add => left.wrapping_add(right),
            IntOp::Subtract => left.wrapping_sub(right),
            IntOp::Multiply => left.wrapping_mul(right),
            IntOp::Divide | IntOp::Remainder if left < 0 || right <= 0 => return None,
            IntOp::Divide => left / right,
            IntOp::Remainder => left % right,
            IntOp::And => left & right,
            IntOp::Or => left | right,
            IntOp::Xor => left ^ right,
            IntOp::ShiftLeft => left.wrapping_shl(right as u32),
            IntOp::ShiftRight => left.wrapping_shr(right as u32),
            IntOp::ShiftRightUnsigned => (left as u64).wrapping_shr(right as u32) as i64,
        })
    }
}

impl Comparison {
    /// Returns the comparison that holds for two integers if this one does not.
    pub fn negate(self) -> Comparison {
        match self {
            Comparison::Equal => Comparison::NotEqual,
            Comparison::NotEqual => Comparison::Equal,
            Comparison::Less => Comparison::GreaterOrEqual,
            Comparison::LessOrEqual => Comparison::Greater,
            Comparison::Greater => Comparison::LessOrEqual,
            Comparison::GreaterOrEqual => Comparison::Less,
        }
    }

    pub fn evaluate<T: PartialOrd>(self, left: T, right: T) -> bool {
        match self {
            Comparison::Equal => left == right,
            Comparison::NotEqual => left != right,
            Comparison::Less => left < right,
            Comparison::LessOrEqual => left <= right,
            Comparison::Greater => left > right,
            Comparison::GreaterOrEqual => left >= right,
        }
    }
}

/// Adding this to a number of magnitude below 2^51 rounds it to an integer, which is then in the sum's low bits.
pub const ROUNDING_BIAS: f64 = brolga_abi::layout::array::BIAS;

/// Evaluates `Op::RoundToInt64` as compiled code does.
pub fn round_to_int64(number: f64) -> i64 {
    (number + ROUNDING_BIAS).to_bits().wrapping_sub(ROUNDING_BIAS.to_bits()) as i64
}

/// Evaluates `Op::FitsBits`.
pub fn fits_bits(integer: i64, bit_count: u8) -> bool {
    matches!(integer >> bit_count, -1 | 0)
}

/// Returns the reciprocal of `divisor`, if multiplying by it rounds exactly as dividing by `divisor` does.
pub fn get_exact_reciprocal(divisor: f64) -> Option<f64> {
    const FRACTION_MASK: u64 = (1 << (f64::MANTISSA_DIGITS - 1)) - 1;
    Some(divisor.recip())
        .filter(|reciprocal| divisor.to_bits() & FRACTION_MASK == 0 && reciprocal.is_normal())
}
