//! Runs `tests/filetests/PASS.mir` for every pass, and any other module there, and compares the result with the snapshot
//! beside it.
//!
//! Comments direct each test. `; steps: a b` lists the steps that follow `canonicalize`. `; fires NAME: reason` and
//! `; skips NAME: reason` say whether the last step must change the function `NAME`.

use std::collections::{BTreeSet, HashMap};
use std::fs;
use std::path::Path;

use brolga_mir::text::{DebugInfo, Printer, parse_module};
use brolga_mir::{OptLevel, Pass, PassOptions, PassRunner, Program, Step};

const PART_SIZE: usize = 4;

fn print_functions(program: &Program) -> HashMap<String, String> {
    let printer = Printer::new(program);
    // A generated part has the name of the function that it came from, which precedes it.
    let bodies: Vec<_> = program.bodies().collect();
    bodies
        .iter()
        .rev()
        .map(|&(id, body)| (program.functions[id].name.clone(), printer.print_body(id, body)))
        .collect()
}

fn list_directives<'a>(text: &'a str, prefix: &str) -> Vec<&'a str> {
    text.lines().filter_map(|line| line.strip_prefix(prefix)).collect()
}

fn run_filetest(test_name: &str, directory: &Path) {
    let text =
        fs::read_to_string(directory.join(format!("{test_name}.mir"))).expect("every pass has a filetest");
    let (mut program, unit) = parse_module(&text).unwrap_or_else(|error| panic!("{test_name}.mir, {error}"));
    let names = list_directives(&text, "; steps: ").into_iter().flat_map(str::split_whitespace);
    let steps: Vec<_> =
        ["canonicalize"].into_iter().chain(names).map(|name| Step::from_name(name).unwrap()).collect();

    let runner = PassRunner::new(OptLevel::Full, PassOptions { verifies: true, ..PassOptions::default() });
    let mut stages = vec![print_functions(&program)];
    let observe = |_, program: &Program| stages.push(print_functions(program));
    runner.with_part_size(PART_SIZE).run_steps(&mut program, &unit, &steps, observe);

    let [.., before, after] = &stages[..] else { unreachable!("there is at least one step") };
    for (prefix, must_change) in [("; fires ", true), ("; skips ", false)] {
        let cases = list_directives(&text, prefix);
        assert!(!cases.is_empty(), "{test_name}.mir has no case that starts with '{prefix}'");
        for case in cases {
            let name = case.split_once(':').expect("a case states its reason").0;
            let (old, new) = (&before[name], after.get(name));
            assert_eq!(
                Some(old) != new,
                must_change,
                "{test_name} {prefix}{case}\n{old}\n{}",
                new.unwrap_or(old)
            );
        }
    }
    insta::with_settings!({ snapshot_path => directory, prepend_module_to_snapshot => false, omit_expression => true }, {
        insta::assert_snapshot!(test_name, Printer::new(&program).print_module(&unit, DebugInfo::Omitted));
    });
}

#[test]
fn every_pass_matches_its_filetest() {
    let directory = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/filetests");
    let paths = fs::read_dir(&directory).unwrap().map(|entry| entry.unwrap().path());
    let modules = paths.filter_map(|path| Some(path.file_name()?.to_str()?.strip_suffix(".mir")?.to_owned()));
    let mut names: BTreeSet<String> = modules.chain(Pass::ALL.iter().map(Pass::to_string)).collect();
    names.retain(|name| std::panic::catch_unwind(|| run_filetest(name, &directory)).is_err());
    assert_eq!(names, BTreeSet::new());
}
