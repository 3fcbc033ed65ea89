//! Searching, transforming and parsing strings.

use brolga_abi::number::parse_number;
use brolga_abi::strings::{find_substring, find_substring_end, replace_substrings};

use crate::errors::Fallible;
use crate::objects::StringObject;
use crate::state::RuntimeState;

impl RuntimeState {
    pub fn find_substring(&mut self, string: StringObject, pattern: StringObject) -> Fallible<i32> {
        let [string, pattern] = self.flatten_all(&mut [string, pattern])?;
        Ok(find_substring(string, pattern).map_or(-1, |index| index as i32))
    }

    pub fn find_substring_end(
        &mut self,
        string: StringObject,
        separator: StringObject,
        start: u32,
    ) -> Fallible<i32> {
        let [string, separator] = self.flatten_all(&mut [string, separator])?;
        Ok(find_substring_end(string, separator, start as usize).map_or(-1, |end| end as i32))
    }

    pub fn starts_with(&mut self, string: StringObject, prefix: StringObject) -> Fallible<bool> {
        self.flatten_all(&mut [string, prefix]).map(|[string, prefix]| string.starts_with(prefix))
    }

    pub fn ends_with(&mut self, string: StringObject, suffix: StringObject) -> Fallible<bool> {
        self.flatten_all(&mut [string, suffix]).map(|[string, suffix]| string.ends_with(suffix))
    }

    pub fn parse_number(&mut self, string: StringObject) -> Fallible<f64> {
        self.flatten_all(&mut [string]).map(|[text]| parse_number(text))
    }

    pub fn trim_string(&mut self, string: StringObject) -> Fallible<StringObject> {
        let mut roots = [string];
        let [text] = self.flatten_all(&mut roots)?;
        let start = text.len() - text.trim_start().len();
        self.create_substring(roots[0], start as u32, (start + text.trim().len()) as u32)
    }

    pub fn convert_to_upper_case(&mut self, string: StringObject) -> Fallible<StringObject> {
        let [text] = self.flatten_all(&mut [string])?;
        self.move_string_to_heap(text.to_uppercase())
    }

    pub fn convert_to_lower_case(&mut self, string: StringObject) -> Fallible<StringObject> {
        let [text] = self.flatten_all(&mut [string])?;
        self.move_string_to_heap(text.to_lowercase())
    }

    pub fn replace_substrings(
        &mut self,
        string: StringObject,
        pattern: StringObject,
        replacement: StringObject,
    ) -> Fallible<StringObject> {
        let [string, pattern, replacement] = self.flatten_all(&mut [string, pattern, replacement])?;
        match replace_substrings(string, pattern, replacement, self.max_string_length()) {
            Some(text) => self.move_string_to_heap(text),
            None => Err(self.raise_out_of_memory()),
        }
    }

    fn move_string_to_heap(&mut self, text: String) -> Fallible<StringObject> {
        // SAFETY: A `String` is UTF-8, in a buffer outside the heap.
        unsafe { self.create_string(text.as_bytes()) }
    }
}
