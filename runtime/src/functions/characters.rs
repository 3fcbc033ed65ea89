//! Strings as sequences of characters: counting, indexing and ordering.

#![forbid(unsafe_code)]

use crate::errors::Fallible;
use crate::objects::StringObject;
use crate::state::RuntimeState;

impl RuntimeState {
    pub fn count_bytes(&mut self, string: StringObject) -> Fallible<u32> {
        Ok(string.byte_length())
    }

    pub fn count_characters(&mut self, string: StringObject) -> Fallible<u32> {
        Ok(string.character_count())
    }

    pub fn find_character_offset(&mut self, string: StringObject, index: u32) -> Fallible<u32> {
        Ok(self.flatten_first(&mut [string])?.find_character_offset(index) as u32)
    }

    pub fn get_character(&mut self, string: StringObject, index: u32) -> Fallible<StringObject> {
        let flat = self.flatten_first(&mut [string])?;
        let character = flat.as_str()[flat.find_character_offset(index)..].chars().next();
        self.create_char_string(character.expect("the index is in bounds").into())
    }

    pub fn get_first_code_point(&mut self, string: StringObject) -> Fallible<u32> {
        let mut leaf = string.as_flat();
        while let Err([left, _]) = leaf {
            leaf = left.as_flat();
        }
        Ok(leaf.ok().and_then(|flat| flat.as_str().chars().next()).expect("the string is not empty").into())
    }

    /// UTF-8 byte order equals code point order.
    pub fn compare_strings(&mut self, left: StringObject, right: StringObject) -> Fallible<i32> {
        Ok(match (self.try_flatten(left), self.try_flatten(right)) {
            (Some(left), Some(right)) => {
                // The first words usually decide, which avoids a call of `memcmp`.
                let [left_word, right_word] = [left, right].map(|flat| flat.as_words()[0].to_be());
                left_word.cmp(&right_word).then_with(|| left.as_bytes().cmp(right.as_bytes()))
            }
            _ => left.bytes().cmp(right.bytes()),
        } as i32)
    }
}
