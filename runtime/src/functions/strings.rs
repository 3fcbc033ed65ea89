//! Concatenation, flattening and equality of strings.

use brolga_abi::layout::string::{
    MAX_ALWAYS_FLAT_LENGTH, ROPE_CHARACTER_COUNT, ROPE_LEFT, ROPE_RIGHT, flat_size,
};
use brolga_abi::layout::{NIL, Shape, WORD};
use brolga_abi::strings::MAX_STRING_LENGTH;

use crate::errors::Fallible;
use crate::objects::{FlatString, StringObject, compute_flat_size, compute_rope_size};
use crate::settings::MIN_HEAP;
use crate::state::RuntimeState;

/// A concatenation allocates at most a short string and a rope.
const MAX_CONCAT_BYTES: usize = (flat_size(MAX_ALWAYS_FLAT_LENGTH) + ROPE_CHARACTER_COUNT + WORD) as usize;

/// Returns the header of the flat concatenation of `left` and `right`.
fn compute_concat_header(left: StringObject, right: StringObject) -> u64 {
    let shape_bits = left.as_object().shape().0 | right.as_object().shape().0;
    Shape(shape_bits & !Shape::ROPE_BIT).header(left.byte_length() + right.byte_length())
}

impl RuntimeState {
    /// The limit applies to ropes too, so that every string can be flattened within the heap limit.
    pub fn max_string_length(&self) -> usize {
        MAX_STRING_LENGTH.min(self.heap.limit())
    }

    pub fn check_string_length(&mut self, length: usize) -> Fallible<()> {
        // The first test avoids reading the cgroup's limit for short strings.
        if length > MIN_HEAP && length > self.max_string_length() {
            Err(self.raise_out_of_memory())
        } else {
            Ok(())
        }
    }

    #[inline(always)]
    pub fn concat_strings(&mut self, left: StringObject, right: StringObject) -> Fallible<StringObject> {
        let length = left.byte_length() as usize + right.byte_length() as usize;
        if length > MIN_HEAP || !self.heap.has_nursery_space(MAX_CONCAT_BYTES) {
            return self.check_and_concat(length, [left, right]);
        }
        // SAFETY: The nursery has the space, and the length is within every limit.
        Ok(unsafe { self.concat_in_nursery(left, right) })
    }

    #[inline(never)]
    fn check_and_concat(&mut self, length: usize, mut roots: [StringObject; 2]) -> Fallible<StringObject> {
        self.check_string_length(length)?;
        if !self.heap.has_nursery_space(MAX_CONCAT_BYTES) {
            self.collect_garbage(MAX_CONCAT_BYTES, 0, &mut roots)?;
        }
        // SAFETY: The nursery has the space, and the length is valid.
        Ok(unsafe { self.concat_in_nursery(roots[0], roots[1]) })
    }

    /// # Safety
    /// The nursery must have `MAX_CONCAT_BYTES` free bytes, and the total length must be valid for a string.
    #[inline(always)]
    unsafe fn concat_in_nursery(&mut self, left: StringObject, right: StringObject) -> StringObject {
        // SAFETY: This creates at most one short string and one rope.
        unsafe {
            if let Some(result) = self.try_concat_short(left, right) {
                return result;
            } else if left.byte_length() == 0 {
                return right;
            } else if right.byte_length() == 0 {
                return left;
            }
            // Merge adjacent short leaves. Otherwise each small append would keep one rope node alive.
            let children = if let Err([prefix, last]) = left.as_flat()
                && let Some(merged) = self.try_concat_short(last, right)
            {
                [prefix, merged]
            } else if let Err([first, suffix]) = right.as_flat()
                && let Some(merged) = self.try_concat_short(left, first)
            {
                [merged, suffix]
            } else {
                [left, right].map(|string| string.as_flat().map_or(string, FlatString::as_string))
            };
            self.create_rope(compute_concat_header(left, right) | u64::from(Shape::ROPE_BIT), children)
        }
    }

    /// # Safety
    /// The nursery must have space for the rope, and `header` must be that of the concatenation of `children`.
    #[inline(always)]
    unsafe fn create_rope(&mut self, header: u64, children: [StringObject; 2]) -> StringObject {
        // SAFETY: A rope with `header` has this size and these fields. It is young, so it needs no write barrier.
        unsafe {
            let rope = self.heap.allocate_young(header, compute_rope_size(header));
            rope.write_reference(ROPE_LEFT, children[0].as_object());
            rope.write_reference(ROPE_RIGHT, children[1].as_object());
            if header as u32 & Shape::NON_ASCII_BIT != 0 {
                let count = children[0].character_count() + children[1].character_count();
                rope.write_word(ROPE_CHARACTER_COUNT, count.into());
            }
            StringObject::new_unchecked(rope)
        }
    }

    /// Returns `None` if the result would be longer than `MAX_ALWAYS_FLAT_LENGTH`.
    ///
    /// # Safety
    /// The nursery must have space for a string of that length.
    #[inline(always)]
    unsafe fn try_concat_short(&mut self, left: StringObject, right: StringObject) -> Option<StringObject> {
        let length = left.byte_length() + right.byte_length();
        // SAFETY: Strings this short are flat, and the result is the nursery's last object.
        (length <= MAX_ALWAYS_FLAT_LENGTH).then(
            #[inline(always)]
            || unsafe {
                let result =
                    self.heap.allocate_young(compute_concat_header(left, right), flat_size(length) as usize);
                let parts = [left, right].map(|part| FlatString::new_unchecked(part).as_bytes());
                FlatString::initialize_short(result, parts).as_string()
            },
        )
    }

    pub fn are_strings_equal(&mut self, left: StringObject, right: StringObject) -> Fallible<bool> {
        if left == right || left.byte_length() != right.byte_length() {
            return Ok(left == right);
        }
        Ok(match (self.try_flatten(left), self.try_flatten(right)) {
            (Some(left), Some(right)) => match (left.as_words(), right.as_words()) {
                // Short strings avoid a call of `memcmp`.
                ([left_word], [right_word]) => left_word == right_word,
                (left_words, right_words) => left_words == right_words,
            },
            _ => left.bytes().eq(right.bytes()),
        })
    }

    /// Returns the flat form of `roots[0]`. It collects only if that is an unflattened rope and the heap is full.
    #[inline(always)]
    pub fn flatten_first(&mut self, roots: &mut [StringObject]) -> Fallible<FlatString> {
        self.try_flatten(roots[0]).map_or_else(|| self.collect_and_flatten_first(roots), Ok)
    }

    /// Returns the contents of each of `strings`, which are valid until the next allocation.
    #[inline(always)]
    pub fn flatten_all<'a, const N: usize>(
        &mut self,
        strings: &mut [StringObject; N],
    ) -> Fallible<[&'a str; N]> {
        if strings.iter().any(|string| string.as_flat().is_err()) {
            self.flatten_ropes(strings)?;
        }
        Ok(strings.map(|string| string.as_flat().ok().expect("the string is flattened").as_str()))
    }

    #[inline(never)]
    fn flatten_ropes(&mut self, strings: &mut [StringObject]) -> Fallible<()> {
        for _ in 0..strings.len() {
            self.flatten_first(strings)?;
            strings.rotate_left(1);
        }
        Ok(())
    }

    #[cold]
    fn collect_and_flatten_first(&mut self, roots: &mut [StringObject]) -> Fallible<FlatString> {
        self.collect_garbage(0, compute_flat_size(roots[0].as_object().header()), roots)?;
        self.try_flatten(roots[0]).ok_or_else(|| self.raise_out_of_memory())
    }

    /// Returns the flat form of `string`, or `None` if the heap is full. It never collects.
    #[inline]
    pub fn try_flatten(&mut self, string: StringObject) -> Option<FlatString> {
        // SAFETY: `as_flat` fails only for a rope.
        string.as_flat().ok().or_else(|| unsafe { self.flatten_rope(string) })
    }

    /// Copies `rope` to a flat string, without a collection.
    ///
    /// # Safety
    /// `rope` must be a rope.
    #[inline(never)]
    unsafe fn flatten_rope(&mut self, rope: StringObject) -> Option<FlatString> {
        let header = rope.as_object().header() & !u64::from(Shape::ROPE_BIT);
        // SAFETY: The header and the size are those of the rope's contents. The copy is young only if the rope is,
        // so a reference to it needs no write barrier.
        unsafe {
            let size = compute_flat_size(header);
            let object = if !self.heap.is_large_object(size)
                && self.heap.is_young(rope.into())
                && self.heap.has_nursery_space(size)
            {
                self.heap.allocate_young(header, size)
            } else {
                self.heap.try_allocate_old(&self.shapes, header, size)?
            };
            let flat = FlatString::initialize(object, |bytes| rope.copy_leaves(bytes));
            rope.as_object().write_reference(ROPE_LEFT, object);
            rope.as_object().write_word(ROPE_RIGHT, NIL);
            Some(flat)
        }
    }
}
