//! Creation of flat strings from characters, text and parts of other strings.

use std::ops::Range;

use brolga_abi::layout::string::{BYTES, MAX_ALWAYS_FLAT_LENGTH, flat_size};
use brolga_abi::layout::{Shape, WORD};
use brolga_abi::strings::decode_code_point;

use crate::errors::Fallible;
use crate::objects::{FlatString, StringObject, compute_flat_header, compute_flat_size};
use crate::state::RuntimeState;
use crate::value::{Object, no_roots};

impl RuntimeState {
    /// # Safety
    /// `text` must be UTF-8, and must not be in the heap, where the allocation could move it.
    pub unsafe fn create_string(&mut self, text: &[u8]) -> Fallible<StringObject> {
        self.check_string_length(text.len())?;
        let header = compute_flat_header(text);
        // SAFETY: The header and the size are those of `text`, which is UTF-8.
        unsafe {
            let object = self.allocate_any_size(header, compute_flat_size(header), no_roots())?;
            Ok(FlatString::initialize(object, |bytes| bytes.copy_from_slice(text)).as_string())
        }
    }

    /// # Safety
    /// `word` must be zero-padded UTF-8 that agrees with `header`, the header of a flat string.
    #[inline(always)]
    pub unsafe fn create_single_word_string(&mut self, header: u64, word: u64) -> Fallible<StringObject> {
        // SAFETY: The string has one word of contents.
        unsafe {
            let object = self.allocate_young(header, flat_size(WORD) as usize, no_roots())?;
            object.write_word(BYTES, word);
            Ok(StringObject::new_unchecked(object))
        }
    }

    #[inline]
    pub fn create_char_string(&mut self, code_point: u32) -> Fallible<StringObject> {
        if let Some(character) = self.context.ascii_characters.get(code_point as usize) {
            // SAFETY: The context holds a static string for each ASCII character.
            return Ok(unsafe {
                StringObject::new_unchecked(Object::from_address(character.as_ptr() as usize))
            });
        }
        let mut bytes = [0; WORD as usize];
        let header = compute_flat_header(decode_code_point(code_point).encode_utf8(&mut bytes).as_bytes());
        // SAFETY: One zero-padded word holds any character.
        unsafe { self.create_single_word_string(header, u64::from_le_bytes(bytes)) }
    }

    /// `start` and `end` are byte offsets at character boundaries.
    #[inline(always)]
    pub fn create_substring(&mut self, string: StringObject, start: u32, end: u32) -> Fallible<StringObject> {
        let (length, size) = (end - start, flat_size(end - start) as usize);
        if let Ok(flat) = string.as_flat()
            && string.is_ascii()
            && length <= MAX_ALWAYS_FLAT_LENGTH
            && self.heap.has_nursery_space(size)
        {
            let source = &flat.as_bytes()[start as usize..end as usize];
            // SAFETY: The nursery has space, and `source` is a short ASCII part of a string object.
            return Ok(unsafe {
                let object = self.heap.allocate_young(Shape::STRING.header(length), size);
                FlatString::initialize_short(object, [source]).as_string()
            });
        }
        self.create_any_substring(string, start as usize..end as usize)
    }

    #[inline(never)]
    fn create_any_substring(&mut self, string: StringObject, range: Range<usize>) -> Fallible<StringObject> {
        let mut roots = [string];
        let is_ascii = string.is_ascii();
        let text = self.flatten_first(&mut roots)?.as_str()[range.clone()].as_bytes();
        let header =
            if is_ascii { Shape::STRING.header(text.len() as u32) } else { compute_flat_header(text) };
        // SAFETY: The header and the size are those of the range, which is UTF-8. The source is already flattened,
        // so nothing collects between the allocation and its initialisation.
        unsafe {
            let object = self.allocate_any_size(header, compute_flat_size(header), &mut roots)?;
            let source = &self.flatten_first(&mut roots)?.as_bytes()[range];
            Ok(FlatString::initialize(object, |bytes| bytes.copy_from_slice(source)).as_string())
        }
    }
}
