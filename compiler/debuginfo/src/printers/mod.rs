//! The Python scripts that print dynamic values and evaluate expressions in gdb and lldb.

use std::fmt::Write as _;
use std::mem::offset_of;

use brolga_abi::context::{Context, WATCHED_OBJECT_COUNT};
use brolga_abi::executable::{self, DebuggerRequest};
use brolga_abi::layout::{self, ObjectKind, Shape, array, collection, string};

use crate::dwarf::{
    BOXED_TYPE_NAME, CONSTANT_TYPE_NAME, PIECES_TYPE_PREFIX, POINTER_TYPE_PREFIX, REFERENCE_TYPE_NAME,
};
use crate::variable_type::VALUE_TYPE_NAME;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Debugger {
    Gdb,
    Lldb,
}

macro_rules! include_modules {
    ($($name:literal),*) => { &[$(($name, include_str!(concat!($name, ".py")))),*] };
}

// Each module follows those that it imports, and the last one has the function `install`.
const SHARED_MODULES: &[(&str, &str)] =
    include_modules!["brolga_values", "brolga_parser", "brolga_program", "brolga_evaluator", "brolga_watch"];
const GDB_MODULES: &[(&str, &str)] = include_modules![
    "brolga_gdb",
    "brolga_gdb_host",
    "brolga_gdb_breakpoints",
    "brolga_gdb_mi",
    "brolga_gdb_output",
    "brolga_gdb_set",
    "brolga_gdb_commands"
];
const LLDB_MODULES: &[(&str, &str)] =
    include_modules!["brolga_lldb", "brolga_lldb_host", "brolga_lldb_watch", "brolga_lldb_commands"];

/// An executable embeds the script, so gdb may run it more than once.
const LOADER: &str = "\
if 'brolga_layout' not in sys.modules:
    for name, source in sources.items():
        module = sys.modules[name] = types.ModuleType(name)
        exec(compile(source, name + '.py', 'exec'), module.__dict__)
    module.install()
";

/// Returns the contents of a `.debug_gdb_scripts` section, from which gdb loads the script if it trusts the file.
pub fn encode_gdb_scripts_section() -> Vec<u8> {
    const PYTHON_TEXT_ENTRY: char = '\x04';
    format!("{PYTHON_TEXT_ENTRY}brolga\n{}\0", generate_printer_script(Debugger::Gdb)).into_bytes()
}

/// Returns a self-contained Python script that installs the pretty-printers when `debugger` runs it.
pub fn generate_printer_script(debugger: Debugger) -> String {
    let debugger_modules = if debugger == Debugger::Gdb { GDB_MODULES } else { LLDB_MODULES };
    let layout = generate_layout_module();
    let mut script = "import sys, types\nsources = {}\n".to_owned();
    for (name, source) in [("brolga_layout", &*layout)].iter().chain(SHARED_MODULES).chain(debugger_modules) {
        _ = writeln!(script, "sources['{name}'] = r'''\n{source}'''");
    }
    script + LOADER
}

/// Returns the source of a Python module with the ABI's layout constants.
fn generate_layout_module() -> String {
    let u64_constants = [
        ("BOX_TAG", layout::BOX_TAG),
        ("NIL", layout::NIL),
        ("FALSE", layout::FALSE),
        ("TRUE", layout::TRUE),
        ("ABSENT", layout::ABSENT),
        ("MAX_IMMEDIATE", layout::MAX_IMMEDIATE),
        ("ELIDED_BIT", layout::ELIDED_BIT),
        ("ARRAY_BIAS", array::BIAS as u64),
    ];
    let u32_constants = [
        ("WORD", layout::WORD),
        ("EXTRA_OFFSET", layout::EXTRA_OFFSET),
        ("BARRIER_FLAG_OFFSET", layout::BARRIER_FLAG_OFFSET),
        ("ROPE_BIT", Shape::ROPE_BIT),
        ("SHAPE_INDEX_SHIFT", Shape::INDEX_SHIFT),
        ("STRING_BYTES", string::BYTES),
        ("ROPE_LEFT", string::ROPE_LEFT),
        ("ROPE_RIGHT", string::ROPE_RIGHT),
        ("ARRAY_CAPACITY", array::CAPACITY),
        ("ARRAY_ELEMENTS", array::ELEMENTS),
        ("COLLECTION_LENGTH", collection::LENGTH),
        ("COLLECTION_ITEMS", collection::ITEMS),
        ("COLLECTION_KEYS", collection::KEYS),
        ("COLLECTION_REMOVED_COUNT", collection::REMOVED_COUNT),
    ];
    let usize_constants = [
        ("WATCHED_OBJECT_COUNT", WATCHED_OBJECT_COUNT),
        ("CONTEXT_REMEMBERED_TOP", offset_of!(Context, remembered_top)),
        ("CONTEXT_IS_COLLECTING", offset_of!(Context, is_collecting)),
        ("CONTEXT_WATCHED_OBJECTS", offset_of!(Context, watched_objects)),
        ("CONTEXT_MOVE_COUNT", offset_of!(Context, move_count)),
        ("CONTEXT_ABSENT_VALUE", offset_of!(Context, absent_value)),
        ("CONTEXT_DEBUGGER_ENTRY", offset_of!(Context, debugger_entry)),
    ];
    let names = [
        ("SHAPE_TABLE_SYMBOL", executable::SHAPE_TABLE_SYMBOL),
        ("ERROR_FUNCTION", executable::ERROR_HOOK_SYMBOL),
        ("VALUE_TYPE", VALUE_TYPE_NAME),
        ("BOXED_TYPE", BOXED_TYPE_NAME),
        ("REFERENCE_TYPE", REFERENCE_TYPE_NAME),
        ("CONSTANT_TYPE", CONSTANT_TYPE_NAME),
        ("POINTER_TYPE_PREFIX", POINTER_TYPE_PREFIX),
        ("PIECES_TYPE_PREFIX", PIECES_TYPE_PREFIX),
    ];
    let numbers = u64_constants.into_iter().chain(u32_constants.map(|(name, value)| (name, value.into())));
    let numbers = numbers.chain(usize_constants.map(|(name, value)| (name, value as u64)));
    let numbers = numbers.map(|(name, value)| format!("{name} = {value:#x}\n"));
    let kinds =
        ObjectKind::ALL.map(|kind| format!("{}_KIND = {}\n", format!("{kind:?}").to_uppercase(), kind as u8));
    let requests = DebuggerRequest::ALL.map(|request| format!("\"{request:?}\": {}", request as u8));
    let requests = format!("REQUESTS = {{{}}}\n", requests.join(", "));
    numbers
        .chain(kinds)
        .chain([requests])
        .chain(names.map(|(name, text)| format!("{name} = {text:?}\n")))
        .collect()
}
