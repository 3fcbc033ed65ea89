//! Any input must produce a program or diagnostics, and never a panic.

#![forbid(unsafe_code)]

use brolga_frontends::{CompileTarget, Language};
use brolga_mir::{OptLevel, PassOptions, PassRunner, Program};
use brolga_syntax::{Nesting, Sources, decode};

/// Runs a front end on `bytes` and, if it accepts them, the optimiser and its verifier.
pub fn compile_input(language: &str, bytes: &[u8]) {
    let frontend = Language::from_name(language).expect("each target names a language").frontend;
    let Ok(text) = decode(bytes) else { return };
    let mut sources = Sources::default();
    let Ok(_) = sources.add("input", text) else { return };
    let file = sources.last();

    stacker::grow(Nesting::STACK_BYTES, || {
        if let Some(repl) = frontend.create_repl() {
            repl.is_complete(&file.text);
        }
        _ = frontend.tokenize(file);
        _ = frontend.parse_tree(file).map(|tree| frontend.format_tree(&tree));

        let mut program = Program::new(frontend.dialect());
        let target = CompileTarget::for_program(&sources);
        match frontend.compile(file, target, &mut program) {
            Ok(unit) => {
                PassRunner::new(OptLevel::Full, PassOptions { verifies: true, ..PassOptions::default() })
                    .run(&mut program, &unit)
            }
            Err(diagnostics) => {
                assert!(!diagnostics.is_empty(), "a rejected program has at least one diagnostic");
                for diagnostic in diagnostics.iter().take(3) {
                    diagnostic.format_human(&sources, false);
                    diagnostic.format_json(&sources);
                    frontend.format_traditional_error(diagnostic, &sources);
                }
            }
        }
    });
}
