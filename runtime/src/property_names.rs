//! Maps the property names that natives pass as text to the string indices and caches that compiled code uses.

#![forbid(unsafe_code)]

use std::collections::HashMap;

use brolga_abi::image::StringIndex;

use crate::shapes::{NameMap, Shapes};

/// The context offset of a property cache. Only compiled code creates one.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct PropertyCache(u32);

impl PropertyCache {
    pub fn offset(self) -> u32 {
        self.0
    }
}

#[derive(Default)]
pub struct PropertyNames {
    /// Empty until a native first uses a name.
    indices: HashMap<String, StringIndex>,
    /// The number of the program's strings that are in `indices`.
    indexed_count: usize,
    /// The names that only natives have used. Their indices count down from `StringIndex::MAX`.
    foreign_names: Vec<String>,
    /// The cache of each name that has had a method cached. A native that sets a field must evict that entry.
    pub method_caches: NameMap<PropertyCache>,
}

impl PropertyNames {
    /// Returns the text of `name`, which is an index into the program's `strings` or a foreign name.
    pub fn get_name<'a>(&'a self, strings: &'a [String], name: StringIndex) -> &'a str {
        strings.get(name as usize).unwrap_or_else(|| &self.foreign_names[(StringIndex::MAX - name) as usize])
    }

    pub fn intern_name(&mut self, name: &str, strings: &[String], shapes: &mut Shapes) -> StringIndex {
        self.index_new_strings(strings, shapes);
        self.indices.get(name).copied().unwrap_or_else(|| {
            let index = StringIndex::MAX - self.foreign_names.len() as StringIndex;
            self.foreign_names.push(name.to_owned());
            self.indices.insert(name.to_owned(), index);
            index
        })
    }

    /// Replaces each foreign name that is now in `strings`, as after a REPL input that first mentions it.
    pub fn reconcile_foreign_names(&mut self, strings: &[String], shapes: &mut Shapes) {
        if !self.foreign_names.is_empty() {
            self.index_new_strings(strings, shapes);
        }
    }

    fn index_new_strings(&mut self, strings: &[String], shapes: &mut Shapes) {
        for (text, index) in strings[self.indexed_count..].iter().zip(self.indexed_count as StringIndex..) {
            if let Some(foreign_index) = self.indices.insert(text.clone(), index) {
                shapes.rename_member(foreign_index, index);
            }
        }
        self.indexed_count = strings.len();
    }
}
