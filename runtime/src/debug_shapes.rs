//! The table of shapes that debugger scripts read, from memory or a core file, to print objects.
//!
//! The table is text. Each line is an entry, with tab-separated fields:
//!
//! ```text
//! nil         TEXT
//! key_quote   TEXT                   on each side of a key that is a number
//! context     ADDRESS
//! editable                           a debugger may assign any value and call functions
//! shape       INDEX TEXT
//! field       INDEX OFFSET REP NAME
//! overflow    INDEX OFFSET
//! biased      INDEX                  an array that stores each number plus a bias
//! unforeseen  INDEX NAME             the next element of the overflow array
//! ```

use std::fmt::{self, Write};
use std::sync::atomic::{AtomicUsize, Ordering};

use brolga_abi::image::{Dialect, InstanceInfo, Role, ShapeInfo};
use brolga_abi::layout::Shape;

/// The address and the length of the most recently updated table.
#[unsafe(export_name = "brolga_catalogue")]
static PUBLISHED: [AtomicUsize; 2] = [AtomicUsize::new(0), AtomicUsize::new(0)];

pub(crate) struct DebugShapeTable(String);

impl DebugShapeTable {
    pub fn new(
        Dialect { nil_text, numeric_key_quote, .. }: &Dialect,
        context_address: usize,
    ) -> DebugShapeTable {
        let mut table = DebugShapeTable(String::new());
        table.add_entry(format_args!("nil\t{nil_text}"));
        table.add_entry(format_args!("key_quote\t{numeric_key_quote}"));
        table.add_entry(format_args!("context\t{context_address}"));
        table
    }

    pub fn mark_editable(&mut self) {
        self.add_entry(format_args!("editable"));
    }

    pub fn add_shape(&mut self, info: &ShapeInfo, strings: &[String]) {
        let index = info.shape.index();
        self.add_entry(format_args!("shape\t{index}\t{}", strings[info.text as usize]));
        for field in &info.fields {
            if let Some(name) = field.name {
                self.add_entry(format_args!(
                    "field\t{index}\t{}\t{:?}\t{}",
                    field.offset, field.rep, strings[name as usize]
                ));
            }
        }
        if let Role::Instance(InstanceInfo { overflow: Some(offset), .. }) = info.role {
            self.add_entry(format_args!("overflow\t{index}\t{offset}"));
        } else if info.role == Role::Biased {
            self.add_entry(format_args!("biased\t{index}"));
        }
    }

    #[cold]
    pub fn add_overflow_field(&mut self, shape: Shape, name: &str) {
        self.add_entry(format_args!("unforeseen\t{}\t{name}", shape.index()));
    }

    /// In bytes.
    pub fn length(&self) -> usize {
        self.0.len()
    }

    /// Removes the entries that were added since the table had this `length`.
    pub fn truncate(&mut self, length: usize) {
        self.0.truncate(length);
        self.publish_address();
    }

    fn add_entry(&mut self, entry: fmt::Arguments) {
        _ = writeln!(self.0, "{entry}");
        self.publish_address();
    }

    fn publish_address(&self) {
        PUBLISHED[0].store(self.0.as_ptr() as usize, Ordering::Relaxed);
        PUBLISHED[1].store(self.0.len(), Ordering::Relaxed);
        // The program never reads the symbol, so the optimiser would otherwise remove it.
        std::hint::black_box(&PUBLISHED);
    }
}

impl Drop for DebugShapeTable {
    fn drop(&mut self) {
        if PUBLISHED[0].load(Ordering::Relaxed) == self.0.as_ptr() as usize {
            PUBLISHED[1].store(0, Ordering::Relaxed);
        }
    }
}
