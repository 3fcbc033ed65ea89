//! Compares the MIR that each front end emits for the programs in `tests/lowering` with the snapshots beside them.

use std::fs;
use std::path::Path;

use brolga_frontends::{CompileTarget, LANGUAGES, Language};
use brolga_mir::text::{DebugInfo, Printer};
use brolga_mir::{OptLevel, PassOptions, PassRunner, Program, Step};
use brolga_syntax::Sources;

fn lower_to_text(language: &Language, path: &Path) -> String {
    let mut sources = Sources::default();
    sources.add("test", fs::read_to_string(path).unwrap()).unwrap();
    let mut program = Program::new(language.frontend.dialect());
    let target = CompileTarget::for_program(&sources);
    let unit =
        language.frontend.compile(sources.last(), target, &mut program).unwrap_or_else(|it| panic!("{it:?}"));
    let options =
        PassOptions { stop_after: Step::from_name("canonicalize"), verifies: true, ..PassOptions::default() };
    PassRunner::new(OptLevel::None, options).run(&mut program, &unit);
    Printer::new(&program).print_module(&unit, DebugInfo::Omitted)
}

#[test]
fn lowering_matches_the_snapshots() {
    let directory = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/lowering");
    let paths: Vec<_> = fs::read_dir(&directory).unwrap().map(|entry| entry.unwrap().path()).collect();
    for language in LANGUAGES.iter() {
        let is_source =
            |path: &&_| Language::from_path(path).is_some_and(|found| found.name == language.name);
        let sources: Vec<_> = paths.iter().map(Path::new).filter(is_source).collect();
        assert!(!sources.is_empty(), "{} has no snapshot", language.name);
        for path in sources {
            insta::with_settings!({ snapshot_path => &directory, prepend_module_to_snapshot => false, omit_expression => true }, {
                insta::assert_snapshot!(path.file_name().unwrap().to_str().unwrap(), lower_to_text(language, path));
            });
        }
    }
}
