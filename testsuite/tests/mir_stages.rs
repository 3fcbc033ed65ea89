//! Generated programs after every pass: their MIR round-trips through text, and the parsed MIR behaves as the reference.

use brolga_driver::{Compilation, CompilationMode, Cpu, Libraries, OptLevel, Options, with_deep_stack};
use brolga_interpreter::{Interpreter, MemoryHost, Stop};
use brolga_mir::text::{DebugInfo, Printer, parse_module};
use brolga_mir::{Program, Unit};
use brolga_testsuite::batch::ProcessOutput;
use brolga_testsuite::{LANGUAGES, Language};
use rayon::prelude::*;

const SEED_COUNT: u64 = 4;
const MAX_HEAP_BYTES: usize = 1 << 30;

/// Returns the result of parsing the text of `program`, after checking that it prints the same.
fn round_trip(program: &Program, unit: &Unit, debug_info: DebugInfo, label: &str) -> (Program, Unit) {
    let text = Printer::new(program).print_module(unit, debug_info);
    let (parsed, parsed_unit) = parse_module(&text).unwrap_or_else(|error| panic!("{label}: {error}"));
    let reprinted = Printer::new(&parsed).print_module(&parsed_unit, debug_info);
    assert_eq!(text.lines().zip(reprinted.lines()).find(|(first, second)| first != second), None, "{label}");
    assert_eq!(text.len(), reprinted.len(), "{label}");
    (parsed, parsed_unit)
}

fn check_every_stage(language: &Language, seed: u64) {
    let source = language.generate_program(seed).to_source();
    let expected = ProcessOutput::compute_expected(language, &source);
    let frontend = brolga_driver::Language::from_name(language.name).unwrap();
    let compilation = Compilation::new(frontend, "program", source, Libraries::default()).unwrap();
    let level = [OptLevel::Full, OptLevel::Debug][usize::from(seed == 0)];
    let options = Options { level, debug_info: seed.is_multiple_of(2), cpu: Cpu::Baseline };
    let (mut program, unit, runner) = compilation.prepare_passes(CompilationMode::Program, options).unwrap();

    let check_stage = |stage: &str, program: &Program| {
        let label = format!("{} seed {seed} after {stage}", language.name);
        let (parsed, parsed_unit) = round_trip(program, &unit, DebugInfo::Included, &label);
        let mut interpreter = Interpreter::new(&parsed, parsed_unit.entry.unwrap(), MAX_HEAP_BYTES);
        let mut host = MemoryHost::new(language.input.into());
        let errors = match interpreter.run(&mut host) {
            Stop::Finished => String::new(),
            Stop::Failed(message) => {
                interpreter.format_error(&message, &compilation.sources, Default::default())
            }
            stop => panic!("{label}: {stop:?}"),
        };
        assert!(host.output == expected.output && errors.as_bytes() == expected.errors, "{label}: {errors}");
    };
    check_stage("the front end", &program);
    runner.run_steps(&mut program, &unit, &runner.list_steps(&unit), |step, program| {
        check_stage(step.name, program)
    });
    round_trip(&program, &unit, DebugInfo::Omitted, language.name);
}

#[test]
fn every_stage_round_trips_and_agrees_with_the_reference() {
    let cases: Vec<_> =
        LANGUAGES.iter().flat_map(|language| (0..SEED_COUNT).map(move |seed| (language, seed))).collect();
    cases.into_par_iter().for_each(|(language, seed)| with_deep_stack(|| check_every_stage(language, seed)));
}
