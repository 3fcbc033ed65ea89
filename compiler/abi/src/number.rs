//! Number formatting and arithmetic that needs a library function.

use std::io::Write;
use std::iter::repeat_n;

/// Every integer below this is exactly representable, so it prints with all its digits.
const EXACT_INTEGER_LIMIT: u64 = 1 << 53;
/// A number with more integer digits, or more zeros after the decimal point, prints in scientific notation.
const MAX_INTEGER_DIGITS: i32 = 21;
const MAX_LEADING_ZEROS: i32 = 5;
/// The maximum number of bytes that [`write_number`] appends.
pub const MAX_NUMBER_LENGTH: usize = 25;

/// Replaces any NaN with the canonical one. Other NaN payloads could be mistaken for a boxed reference.
#[inline]
pub fn canonicalize_nan(number: f64) -> f64 {
    if number.is_nan() { f64::NAN } else { number }
}

/// Computes C's `fmod`: the result has the sign of `dividend`.
#[inline]
pub fn compute_remainder(dividend: f64, divisor: f64) -> f64 {
    // `fmod` iterates over the bits of the quotient, so integer division is faster where it is exact.
    let (integer_dividend, integer_divisor) = (dividend as i64, divisor as i64);
    let are_integers = integer_dividend as f64 == dividend && integer_divisor as f64 == divisor;
    if are_integers && integer_dividend < i64::MAX && (1..i64::MAX).contains(&integer_divisor) {
        return ((integer_dividend % integer_divisor) as f64).copysign(dividend);
    }
    dividend % divisor
}

/// Returns the integer part of `number` modulo 2^32, as JavaScript's `ToInt32` does. Returns 0 for NaN and infinity.
pub fn wrap_to_int(number: f64) -> i32 {
    (number % (1u64 << u32::BITS) as f64) as i64 as i32
}

/// Parses a decimal number with an optional sign, fraction and exponent, and surrounding whitespace. Returns NaN for
/// any other text.
pub fn parse_number(text: &str) -> f64 {
    let text = text.trim();
    // The standard parser also accepts the names of infinity and NaN.
    let is_decimal = text.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b'+' | b'-' | b'.' | b'e' | b'E'));
    text.parse().ok().filter(|_| is_decimal).unwrap_or(f64::NAN)
}

/// Formats `number` as C's `%.*f` does, but prints every NaN without a sign.
pub fn format_fixed(number: f64, decimals: u32) -> String {
    if number.is_nan() { "nan".to_owned() } else { format!("{number:.*}", decimals as usize) }
}

/// Appends the shortest decimal form that parses back to `number`, in the format of JavaScript's
/// `Number.prototype.toString`, except that negative zero keeps its sign.
pub fn write_number(number: f64, text: &mut Vec<u8>) {
    if number.is_nan() {
        return text.extend_from_slice(b"NaN");
    }
    if number.is_sign_negative() {
        text.push(b'-');
    }
    let magnitude = number.abs();
    let integer = magnitude as u64;
    if integer < EXACT_INTEGER_LIMIT && integer as f64 == magnitude {
        write_integer(integer, text);
    } else if magnitude.is_infinite() {
        text.extend_from_slice(b"Infinity");
    } else {
        write_shortest_form(magnitude, text);
    }
}

/// Appends `number` as jlox prints it: in the format of Java's `Double.toString`, without a final `.0`.
pub fn write_jlox_number(number: f64, text: &mut Vec<u8>) {
    let magnitude = number.abs();
    if !magnitude.is_finite() || magnitude == 0.0 || (1e-3..1e7).contains(&magnitude) {
        return write_number(number, text);
    }
    text.extend((number < 0.0).then_some(b'-'));
    let start = text.len();
    let exponent_index = write_scientific(magnitude, text);
    let exponent_prefix = if exponent_index == start + 1 { ".0E" } else { "E" };
    text.splice(exponent_index..=exponent_index, exponent_prefix.bytes());
}

/// If `number` is a whole number of up to eight digits without a sign, returns those digits as a zero-padded
/// little-endian word, and their count.
#[inline(always)]
pub fn format_small_integer(number: f64) -> Option<(u64, u32)> {
    let integer = number as u32;
    if f64::from(integer).to_bits() != number.to_bits() || integer >= 100_000_000 {
        return None;
    }
    // Each step divides every lane in two, by a multiplication with a reciprocal that is exact for its range.
    let halves = u64::from(integer / 10_000) | u64::from(integer % 10_000) << 32;
    let hundreds = (halves * 10_486) >> 20 & 0x7F_0000_007F;
    let pairs = hundreds | (halves - hundreds * 100) << 16;
    let tens = (pairs * 103) >> 10 & 0xF_000F_000F_000F;
    let digits = tens | (pairs - tens * 10) << 8;
    let leading_zero_count = (digits.trailing_zeros() / 8).min(7);
    Some(((digits | 0x3030_3030_3030_3030) >> (8 * leading_zero_count), 8 - leading_zero_count))
}

fn write_integer(mut rest: u64, text: &mut Vec<u8>) {
    let mut digits = [0; 20];
    let mut start = digits.len();
    loop {
        start -= 1;
        digits[start] = b'0' + (rest % 10) as u8;
        rest /= 10;
        if rest == 0 {
            return text.extend_from_slice(&digits[start..]);
        }
    }
}

fn write_shortest_form(magnitude: f64, text: &mut Vec<u8>) {
    let start = text.len();
    let exponent_index = write_scientific(magnitude, text);
    let exponent = text[exponent_index + 1..].iter().filter(|byte| byte.is_ascii_digit());
    let exponent = exponent.fold(0, |exponent, digit| exponent * 10 + i32::from(digit - b'0'));
    // The number of digits before the decimal point.
    let point_position = 1 + if text[exponent_index + 1] == b'-' { -exponent } else { exponent };
    if point_position > MAX_INTEGER_DIGITS {
        return text.insert(exponent_index + 1, b'+');
    } else if point_position < -MAX_LEADING_ZEROS {
        return;
    }
    text.truncate(exponent_index);
    if exponent_index > start + 1 {
        text.remove(start + 1);
    }
    let digit_count = (text.len() - start) as i32;
    if point_position <= 0 {
        text.splice(start..start, b"0.".iter().copied().chain(repeat_n(b'0', -point_position as usize)));
    } else if point_position < digit_count {
        text.insert(start + point_position as usize, b'.');
    } else {
        text.extend(repeat_n(b'0', (point_position - digit_count) as usize));
    }
}

/// Appends the form `1.5e-7`, and returns the index of its `e` in `text`.
fn write_scientific(magnitude: f64, text: &mut Vec<u8>) -> usize {
    let start = text.len();
    _ = write!(text, "{magnitude:e}");
    let exponent_index = text.iter().rposition(|&byte| byte == b'e').expect("the format has an exponent");
    // When two shortest forms are equally close, Rust rounds up and JavaScript rounds to even. With a fixed precision,
    // Rust also rounds to even.
    let decimals = (exponent_index - start).saturating_sub("0.".len());
    if decimals >= f64::DIGITS as usize && (text[exponent_index - 1] - b'0') % 2 == 1 {
        let nearest = format!("{magnitude:.decimals$e}");
        if nearest.parse() == Ok(magnitude) {
            text[start..].copy_from_slice(nearest.as_bytes());
        }
    }
    exponent_index
}

#[cfg(test)]
mod tests {
    use super::*;

    fn format_number(number: f64) -> String {
        let mut text = b"e.".to_vec();
        write_number(number, &mut text);
        String::from_utf8(text.split_off(2)).unwrap()
    }

    #[test]
    fn small_integers_have_their_printed_form() {
        for integer in (0..10_000).flat_map(|low| [low, low * 10_000, low * 10_001]) {
            let (digits, length) = format_small_integer(integer.into()).unwrap();
            let mut expected = integer.to_string().into_bytes();
            assert_eq!(length as usize, expected.len());
            expected.resize(8, 0);
            assert_eq!(digits.to_le_bytes()[..], expected);
        }
        for number in [-0.0, -1.0, 0.5, 1e8, 1e10, f64::NAN] {
            assert_eq!(format_small_integer(number), None, "{number}");
        }
    }

    #[test]
    fn numbers_are_formatted_as_in_javascript() {
        let texts = "0 -0 7 -1234567 2.5 0.30000000000000004 123.456 0.000001 0.0000015 1e-7 -1.5e-7 5e-324 \
            9007199254740992 100000000000000000000 123456789012345680000 1e+21 1.7976931348623157e+308 \
            104333.52661132812 0.012514114379882812 NaN Infinity -Infinity";
        for text in texts.split(' ') {
            assert_eq!(format_number(text.parse().unwrap()), text);
        }
        assert_eq!(format_number(-f64::NAN), "NaN");
    }

    #[test]
    fn formatted_numbers_round_trip() {
        let mut bits = 1_u64;
        for _ in 0..20_000 {
            bits = bits.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
            for number in [f64::from_bits(bits), (bits >> 20) as f64 / 10_f64.powi((bits % 24) as i32)] {
                assert!(number.is_nan() || format_number(number).parse() == Ok(number), "{number}");
            }
        }
    }
}
