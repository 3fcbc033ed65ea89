//! Strings. A short string is *flat*; concatenating longer ones creates a *rope*, which references its two children.
//!
//! A rope is flattened at most once: its left child becomes the flat copy, and its right child nil.

use std::cell::Cell;
use std::slice;

use brolga_abi::layout::string::{
    BYTES, MAX_ALWAYS_FLAT_LENGTH, ROPE_CHARACTER_COUNT, ROPE_LEFT, ROPE_RIGHT, flat_size, index_length,
    indexed_size,
};
use brolga_abi::layout::{ObjectKind, Shape, WORD};

use crate::value::{Object, Root, Value};

/// Returns the header of a flat string whose contents are `text`.
pub fn compute_flat_header(text: &[u8]) -> u64 {
    let non_ascii_bit = if text.is_ascii() { 0 } else { Shape::NON_ASCII_BIT };
    Shape(Shape::STRING.0 | non_ascii_bit).header(text.len() as u32)
}

fn is_ascii_header(header: u64) -> bool {
    header as u32 & Shape::NON_ASCII_BIT == 0
}

/// Returns the size in bytes of the flat string that has `header`.
#[inline(always)]
pub fn compute_flat_size(header: u64) -> usize {
    indexed_size((header >> u32::BITS) as u32, is_ascii_header(header)) as usize
}

/// Returns the size in bytes of the rope that has `header`.
pub fn compute_rope_size(header: u64) -> usize {
    (WORD + if is_ascii_header(header) { ROPE_RIGHT } else { ROPE_CHARACTER_COUNT }) as usize
}

/// Copies `MAX_ALWAYS_FLAT_LENGTH` bytes from the start of `part`, whatever its length.
///
/// # Safety
/// `part` must be within a string object, and that many bytes at `destination` must be writable.
#[inline(always)]
unsafe fn copy_block(part: &[u8], destination: *mut u8) {
    type Block = [u8; MAX_ALWAYS_FLAT_LENGTH as usize];
    // The address has the provenance of the whole heap, as `part` may be shorter than a block.
    let source = part.as_ptr() as usize as *const Block;
    // SAFETY: `COPY_SLACK` bytes after every string are readable.
    unsafe { destination.cast::<Block>().write(source.read()) }
}

/// Copies `part` to the start of `destination`, and may overwrite later bytes of `destination`.
#[inline(always)]
fn copy_string_forward(part: FlatString, destination: &mut [u8]) {
    let bytes = part.as_bytes();
    if bytes.len() <= MAX_ALWAYS_FLAT_LENGTH as usize && destination.len() >= MAX_ALWAYS_FLAT_LENGTH as usize
    {
        // SAFETY: `destination` has space for a block.
        unsafe { copy_block(bytes, destination.as_mut_ptr()) }
    } else {
        destination[..bytes.len()].copy_from_slice(bytes);
    }
}

/// A flat string or a rope.
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(transparent)]
pub struct StringObject(Object);

// SAFETY: `StringObject` is a transparent untagged reference.
unsafe impl Root for StringObject {
    const TAG: u64 = 0;
}

impl StringObject {
    /// # Safety
    /// `object` must be an initialised string.
    pub unsafe fn new_unchecked(object: Object) -> StringObject {
        StringObject(object)
    }

    pub fn from_value(value: Value) -> Option<StringObject> {
        value.as_object_of_kind(ObjectKind::String).map(StringObject)
    }

    pub fn as_object(self) -> Object {
        self.0
    }

    pub fn byte_length(self) -> u32 {
        self.0.header_extra()
    }

    pub fn is_ascii(self) -> bool {
        is_ascii_header(self.0.header())
    }

    /// Takes amortised constant time.
    #[inline]
    pub fn character_count(self) -> u32 {
        if self.is_ascii() {
            self.byte_length()
        } else if self.0.shape().0 & Shape::ROPE_BIT == 0 {
            FlatString(self.0).count_characters()
        } else {
            // SAFETY: A non-ASCII rope has this field.
            unsafe { self.0.read_word(ROPE_CHARACTER_COUNT) as u32 }
        }
    }

    /// Returns the flat string with the same contents, or else the children of the unflattened rope.
    #[inline]
    pub fn as_flat(self) -> Result<FlatString, [StringObject; 2]> {
        if self.0.shape().0 & Shape::ROPE_BIT == 0 {
            return Ok(FlatString(self.0));
        }
        // SAFETY: In a rope, the left child is a string. It is flat if the right child is nil.
        let (left, right) =
            unsafe { (self.0.read_reference(ROPE_LEFT), self.0.read_optional_reference(ROPE_RIGHT)) };
        right.map_or(Ok(FlatString(left)), |right| Err([StringObject(left), StringObject(right)]))
    }

    /// The contents of the flat leaves, in order.
    pub fn chunks<'a>(self) -> impl Iterator<Item = &'a [u8]> {
        let (mut next, mut right_children) = (Some(self), Vec::new());
        std::iter::from_fn(move || {
            let mut string: StringObject = next.take().or_else(|| right_children.pop())?;
            loop {
                match string.as_flat() {
                    Ok(flat) => return Some(flat.as_bytes()),
                    Err([left, right]) => {
                        right_children.push(right);
                        string = left;
                    }
                }
            }
        })
    }

    /// Copies the contents to the start of `destination`, and may overwrite later bytes of `destination`.
    #[inline(always)]
    pub fn copy_forward(self, destination: &mut [u8]) {
        match self.as_flat() {
            Ok(flat) => copy_string_forward(flat, destination),
            Err(_) => self.copy_leaves(destination),
        }
    }

    /// Copies the contents to the start of `destination`, and leaves its other bytes unchanged.
    #[inline(never)]
    pub fn copy_leaves(self, destination: &mut [u8]) {
        let mut worklist = Vec::new();
        let mut next = Some((self, 0));
        while let Some((string, start)) = next.take().or_else(|| worklist.pop()) {
            match string.as_flat() {
                Ok(leaf) => destination[start..][..leaf.as_bytes().len()].copy_from_slice(leaf.as_bytes()),
                Err([left, right]) => {
                    let mut children = [(left, start), (right, start + left.byte_length() as usize)];
                    if left.byte_length() > right.byte_length() {
                        children.reverse();
                    }
                    // Visiting the shorter child first keeps the worklist logarithmic in the length.
                    if let Ok(leaf) = children[0].0.as_flat() {
                        destination[children[0].1..][..leaf.as_bytes().len()]
                            .copy_from_slice(leaf.as_bytes());
                        next = Some(children[1]);
                    } else {
                        next = Some(children[0]);
                        worklist.push(children[1]);
                    }
                }
            }
        }
    }

    pub fn bytes(self) -> impl Iterator<Item = u8> {
        self.chunks().flatten().copied()
    }
}

impl From<StringObject> for Value {
    fn from(string: StringObject) -> Value {
        string.0.into()
    }
}

#[derive(Clone, Copy)]
pub struct FlatString(Object);

impl FlatString {
    /// # Safety
    /// `string` must not be a rope.
    pub unsafe fn new_unchecked(string: StringObject) -> FlatString {
        FlatString(string.0)
    }

    /// Zeroes the padding of `object`, marks its character index as unfilled, and calls `fill` to write its contents.
    ///
    /// # Safety
    /// `object` must be newly allocated, with the header and size of a flat string. `fill` must write UTF-8 that
    /// agrees with the header's `NON_ASCII_BIT`.
    #[inline(always)]
    pub unsafe fn initialize(object: Object, fill: impl FnOnce(&mut [u8])) -> FlatString {
        let length = object.header_extra();
        // SAFETY: The allocation has the size that its header implies, and nothing else references it yet.
        unsafe {
            object.write_word(flat_size(length) - WORD, 0);
            FlatString(object).character_index().first().inspect(|count| count.set(0));
            fill(slice::from_raw_parts_mut((object.address() + BYTES as usize) as *mut u8, length as usize));
        }
        FlatString(object)
    }

    /// Writes the concatenation of `parts` to `object`, without a branch on their lengths.
    ///
    /// # Safety
    /// `object` must be the nursery's last object, with the header of that concatenation, which must be UTF-8 of at most
    /// `MAX_ALWAYS_FLAT_LENGTH` bytes. Each part must be within a string object.
    #[inline(always)]
    pub unsafe fn initialize_short<const N: usize>(object: Object, parts: [&[u8]; N]) -> FlatString {
        let mut end = (object.address() + BYTES as usize) as *mut u8;
        // SAFETY: The accesses past the parts and past `object` are within `COPY_SLACK`.
        unsafe {
            for part in parts {
                copy_block(part, end);
                end = end.add(part.len());
            }
            end.cast::<u64>().write_unaligned(0);
        }
        FlatString(object)
    }

    pub fn as_string(self) -> StringObject {
        StringObject(self.0)
    }

    pub fn as_bytes<'a>(self) -> &'a [u8] {
        let start = (self.0.address() + BYTES as usize) as *const u8;
        // SAFETY: A flat string is immutable, and has as many bytes as its header records.
        unsafe { slice::from_raw_parts(start, self.0.header_extra() as usize) }
    }

    pub fn as_str<'a>(self) -> &'a str {
        // SAFETY: Every string is valid UTF-8.
        unsafe { str::from_utf8_unchecked(self.as_bytes()) }
    }

    /// Empty unless the string is long and not ASCII.
    #[inline(always)]
    pub(super) fn character_index<'a>(self) -> &'a [Cell<u32>] {
        let length = self.0.header_extra();
        let start = (self.0.address() + flat_size(length) as usize) as *const Cell<u32>;
        // SAFETY: The index follows the padded contents, and only the program's thread accesses it.
        unsafe { slice::from_raw_parts(start, index_length(length, self.as_string().is_ascii()) as usize) }
    }

    /// The contents with their zero padding.
    pub fn as_words<'a>(self) -> &'a [u64] {
        let word_count = (flat_size(self.0.header_extra()) - BYTES) / WORD;
        // SAFETY: A flat string is immutable, word-aligned, and `flat_size` bytes long.
        unsafe {
            slice::from_raw_parts((self.0.address() + BYTES as usize) as *const u64, word_count as usize)
        }
    }
}
