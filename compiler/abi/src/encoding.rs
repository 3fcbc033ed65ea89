//! The binary encoding of the image that an executable embeds. Integers are LEB128, and all other types are built from
//! them.
//!
//! The compiler and its embedded runtime always have the same version, so the format has no version field.

use crate::image::*;
use crate::layout::{Rep, Shape};
use crate::message::{Hint, OperandPattern};

pub fn encode(dialect: &Dialect, image: &Image) -> Vec<u8> {
    let mut bytes = Vec::new();
    dialect.encode(&mut bytes);
    image.encode(&mut bytes);
    bytes
}

/// Returns `None` unless `bytes` is a complete result of [`encode`].
pub fn decode(mut bytes: &[u8]) -> Option<(Dialect, Image)> {
    Decode::decode(&mut bytes).filter(|_| bytes.is_empty())
}

trait Encode {
    /// Appends the encoding of `self` to `bytes`.
    fn encode(&self, bytes: &mut Vec<u8>);
}

trait Decode: Sized {
    /// Consumes one value from the front of `bytes`. Returns `None` if they are truncated or invalid.
    fn decode(bytes: &mut &[u8]) -> Option<Self>;
}

impl Encode for u64 {
    fn encode(&self, bytes: &mut Vec<u8>) {
        let mut rest = *self;
        while rest >= 0x80 {
            bytes.push(rest as u8 | 0x80);
            rest >>= 7;
        }
        bytes.push(rest as u8);
    }
}

impl Decode for u64 {
    fn decode(bytes: &mut &[u8]) -> Option<u64> {
        let mut value = 0;
        for shift in (0..u64::BITS).step_by(7) {
            let byte = *bytes.split_off_first()?;
            value |= u64::from(byte & 0x7F) << shift;
            if byte < 0x80 {
                return Some(value);
            }
        }
        None
    }
}

/// Encodes each type as a `u64`, given the conversions in both directions.
macro_rules! impl_for_integers {
    ($($type:ty: $to:expr, $from:expr;)*) => {$(
        impl Encode for $type {
            fn encode(&self, bytes: &mut Vec<u8>) {
                let to: fn($type) -> u64 = $to;
                to(*self).encode(bytes);
            }
        }

        impl Decode for $type {
            fn decode(bytes: &mut &[u8]) -> Option<Self> {
                u64::decode(bytes).and_then($from)
            }
        }
    )*};
}

impl_for_integers! {
    u32: u64::from, |word| word.try_into().ok();
    usize: |size| size as u64, |word| word.try_into().ok();
    bool: u64::from, |word| Some(word != 0);
    // Frame offsets are mostly negative.
    i32: |offset| (offset.wrapping_neg() as u32).into(), |word| Some((word as i32).wrapping_neg());
    Shape: |shape| shape.0.into(), |word| word.try_into().ok().map(Shape);
    Rep: |rep| rep as u64,
        |word| [Rep::Boxed, Rep::Ref, Rep::Number, Rep::Int, Rep::Bool].into_iter().find(|&rep| rep as u64 == word);
}

impl Encode for String {
    fn encode(&self, bytes: &mut Vec<u8>) {
        self.len().encode(bytes);
        bytes.extend_from_slice(self.as_bytes());
    }
}

impl Decode for String {
    fn decode(bytes: &mut &[u8]) -> Option<String> {
        let length = usize::decode(bytes)?;
        String::from_utf8(bytes.split_off(..length)?.to_vec()).ok()
    }
}

impl<T: Encode> Encode for Vec<T> {
    fn encode(&self, bytes: &mut Vec<u8>) {
        self.len().encode(bytes);
        self.iter().for_each(|item| item.encode(bytes));
    }
}

impl<T: Decode> Decode for Vec<T> {
    fn decode(bytes: &mut &[u8]) -> Option<Vec<T>> {
        (0..usize::decode(bytes)?).map(|_| T::decode(bytes)).collect()
    }
}

impl<T: Encode> Encode for Option<T> {
    fn encode(&self, bytes: &mut Vec<u8>) {
        self.is_some().encode(bytes);
        self.iter().for_each(|item| item.encode(bytes));
    }
}

impl<T: Decode> Decode for Option<T> {
    fn decode(bytes: &mut &[u8]) -> Option<Option<T>> {
        if bool::decode(bytes)? { T::decode(bytes).map(Some) } else { Some(None) }
    }
}

impl<A: Encode, B: Encode> Encode for (A, B) {
    fn encode(&self, bytes: &mut Vec<u8>) {
        self.0.encode(bytes);
        self.1.encode(bytes);
    }
}

impl<A: Decode, B: Decode> Decode for (A, B) {
    fn decode(bytes: &mut &[u8]) -> Option<(A, B)> {
        Some((A::decode(bytes)?, B::decode(bytes)?))
    }
}

macro_rules! impl_for_structs {
    ($($name:ident { $($field:ident),* })*) => {$(
        impl Encode for $name {
            fn encode(&self, bytes: &mut Vec<u8>) {
                $(self.$field.encode(bytes);)*
            }
        }

        impl Decode for $name {
            fn decode(bytes: &mut &[u8]) -> Option<Self> {
                Some($name { $($field: Decode::decode(bytes)?),* })
            }
        }
    )*};
}

impl_for_structs! {
    Dialect { nil_text, negative_zero_text, numeric_key_quote, trace_line, not_callable, wrong_argument_count, undefined_property, is_jlox }
    Image { statics_end, strings, literals, globals, shapes, functions, uses_c_stdout, hints, files, has_imports, is_editable }
    Hint { template, operand, help }
    SourceInfo { name, text }
    SourceRange { file, start, end }
    Literal { offset, text }
    GlobalInfo { offset, rep, initial }
    ShapeInfo { shape, text, size, fields, role }
    FieldInfo { name, offset, rep }
    ClosureInfo { arity, bound, static_offset, function }
    ClassInfo { instance, methods, initializer }
    InstanceInfo { methods, overflow }
    FunctionInfo { code_size, frame_size, variables, calls, roots, trace }
    CallSite { offset, roots, trace, message }
    StackRoot { offset, rep }
    TraceEntry { function, range, caller }
}

/// Encodes each variant as a tag byte and its fields. Its pattern is also the expression that constructs it.
macro_rules! impl_for_enum {
    ($name:ident { $($tag:literal => [$($variant:tt)*] $($field:ident)*,)* }) => {
        impl Encode for $name {
            fn encode(&self, bytes: &mut Vec<u8>) {
                match self {
                    $($name::$($variant)* => {
                        bytes.push($tag);
                        $($field.encode(bytes);)*
                    })*
                }
            }
        }

        impl Decode for $name {
            fn decode(bytes: &mut &[u8]) -> Option<Self> {
                match bytes.split_off_first()? {
                    $($tag => {
                        $(let $field = Decode::decode(bytes)?;)*
                        Some($name::$($variant)*)
                    })*
                    _ => None,
                }
            }
        }
    };
}

impl_for_enum!(Role {
    0 => [Plain],
    1 => [Closure(info)] info,
    2 => [Class(info)] info,
    3 => [Instance(info)] info,
    4 => [Foreign],
    5 => [Biased],
});

impl_for_enum!(OperandPattern {
    0 => [Any],
    1 => [String],
    2 => [List],
    3 => [Dict],
    4 => [Object(text)] text,
});

impl_for_enum!(SourceText {
    0 => [Embedded(text)] text,
    1 => [External { path, length, checksum }] path length checksum,
});

impl_for_enum!(Methods {
    0 => [Known(methods)] methods,
    1 => [ThroughClass { offset, runs_once }] offset runs_once,
});

#[cfg(test)]
mod tests {
    use super::*;
    use crate::layout::ObjectKind;

    #[test]
    fn an_image_round_trips_and_truncation_is_rejected() {
        let dialect = Dialect { nil_text: "nül".into(), ..Dialect::default() };
        let methods = Methods::ThroughClass { offset: 8, runs_once: true };
        let image = Image {
            statics_end: 70_000,
            strings: vec![String::new(), "x".repeat(300)],
            globals: vec![GlobalInfo { offset: 2048, rep: Rep::Boxed, initial: u64::MAX }],
            shapes: vec![ShapeInfo {
                shape: Shape::new(ObjectKind::Instance, 16),
                text: 1,
                size: 24,
                fields: vec![FieldInfo { name: Some(0), offset: 16, rep: Rep::Number }],
                role: Role::Instance(InstanceInfo { methods, overflow: None }),
            }],
            functions: vec![FunctionInfo {
                variables: (i32::MIN, 2),
                roots: [-8, 16].map(|offset| StackRoot { offset, rep: Rep::Ref }).into(),
                ..FunctionInfo::default()
            }],
            ..Image::default()
        };
        let bytes = encode(&dialect, &image);
        assert_eq!(decode(&bytes), Some((dialect, image)));
        assert!((0..bytes.len()).all(|length| decode(&bytes[..length]).is_none()));
    }
}
