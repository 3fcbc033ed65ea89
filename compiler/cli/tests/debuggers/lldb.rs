//! Sessions in lldb, in each language.

use crate::{DEBUGGABLE_LEVELS, TestDirectory};

const LOX: &str = r#"
    > breakpoint set --name Point.plus
    > breakpoint set --file shapes.lox --line 13 --condition 'n == 3'
    > run
    > next
    > frame variable
    (brolga_…) this = Point instance {x = 1, y = 2}
    (brolga_…) sum = Point instance {x = 2, y = 4}
    > continue
    > thread backtrace
    …frame #0: …fib(n=3) at shapes.lox:13:3
    …frame #1: …fib(n=4) at shapes.lox:14…
    > breakpoint delete --force
    > continue
    …stop reason = signal SIGTRAP
    > frame variable
    (brolga_…) label = "width"
    (brolga_dynamic) amount = 26
    > expression twice
    … = Point instance {x = 2, y = 4, self = Point instance {...}}"#;

#[test]
fn lox_values_frames_and_errors() {
    for level in DEBUGGABLE_LEVELS {
        TestDirectory::with_executable("shapes.lox", level).assert_lldb_transcript("program", LOX);
    }
}

#[test]
fn code_compiled_in_memory() {
    TestDirectory::new().assert_lldb_transcript("-- brolga run -g shapes.lox", LOX);
}

#[test]
fn inlined_calls_are_frames() {
    let transcript = "
        > breakpoint set --name fib --condition 'n == 3'
        > run
        > thread backtrace
        …frame #0: …fib(n=3) at shapes.lox:13:3
        …frame #1: …fib(n=4) at shapes.lox:14…
        …frame #2: …fib(n=5) at shapes.lox:14…";
    TestDirectory::with_executable("shapes.lox", "-O").assert_lldb_transcript("program", transcript);
}

#[test]
fn winzig_variables_have_their_declared_types() {
    let transcript = "
        > breakpoint set --name after --ignore-count 2
        > run
        > next
        > frame variable
        (colour) now = green
        (…char) mark = 'c'
        (bool…) wraps = true
        > target variable cycles
        (int…) cycles = 2";
    for level in DEBUGGABLE_LEVELS {
        TestDirectory::with_executable("lights.wz", level).assert_lldb_transcript("program", transcript);
    }
}

#[test]
fn kaleidoscope_frames_show_their_variables() {
    let transcript = "
        > breakpoint set --name fib --condition 'n == 4'
        > run
        > up
        > frame variable
        (double) last = 6
        (double) sum = 4
        (double) i = 4";
    for level in DEBUGGABLE_LEVELS {
        TestDirectory::with_executable("series.k", level).assert_lldb_transcript("program", transcript);
    }
}

#[test]
fn fun_collections_are_formatted() {
    let transcript = r#"
        > breakpoint set --name worth
        > run
        > frame variable item
        (brolga_dynamic) item = {"name": "nut", "price": 2}
        > up
        > frame variable items
        (brolga_dynamic) items = [{"name": "nut", "price": 2}, {"name": "bolt", "price": 3.5}, [...]]"#;
    for level in DEBUGGABLE_LEVELS {
        TestDirectory::with_executable("stock.fun", level).assert_lldb_transcript("program", transcript);
    }
}

#[test]
fn imported_files_have_their_own_lines() {
    let transcript = "
        > breakpoint set --file scale.lox --line 3
        > run
        -> 3 var product = n * factor;
        > thread backtrace
        …frame #0: …scale(n=5) at scale.lox:3:3
        …frame #1: …script at importer.lox:3…
        > expression factor
        … = 7";
    TestDirectory::with_executable("importer.lox", "-O0").assert_lldb_transcript("-- program 7", transcript);
}

#[test]
fn lox_collections_are_formatted() {
    let transcript = r#"
        > breakpoint set --file collections.lox --line 15
        > run
        > frame variable numbers number
        (brolga_dynamic) numbers = [1, 2, 3, 4, 5]
        (brolga_dynamic) number = 1
        > target variable ages
        … ages = {"ann": 31, 1: "one", "1": "text", Point instance {x = 0}: [1.5, Infinity], true: {}}"#;
    for level in DEBUGGABLE_LEVELS {
        TestDirectory::with_executable("collections.lox", level)
            .assert_lldb_transcript("program", transcript);
    }
}

#[test]
fn numbers_that_are_computed_as_integers_print_as_numbers() {
    let transcript = "
        > breakpoint set --file integers.lox --line 4
        > run
        > frame variable scaled
        (brolga_dynamic) scaled = -3000001
        > continue
        > frame variable scaled
        (brolga_dynamic) scaled = 0
        > continue
        > frame variable scaled
        (brolga_dynamic) scaled = 3000001";
    TestDirectory::with_executable("integers.lox", "-O").assert_lldb_transcript("program", transcript);
}
