//! Debug information: variable locations, DWARF and debugger scripts. It performs no I/O.
//!
//! `analysis` computes a format-independent `FunctionDescription` of each compiled function. `dwarf` writes
//! descriptions as DWARF, and `report` as text and JSON.

#![forbid(unsafe_code)]

mod analysis;
mod description;
mod dwarf;
mod elf;
mod error;
mod printers;
mod report;
mod unwind;
mod variable_type;

pub use description::iter_visible_globals;
pub use elf::{DebugSectionWriter, SymbolAddress};
pub use error::DebugInfoError;
pub use printers::{Debugger, generate_printer_script};
pub use report::{DebugReport, create_debug_report};
pub use unwind::encode_eh_frame;
