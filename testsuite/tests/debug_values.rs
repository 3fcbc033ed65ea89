//! Salvaging variables for debuggers does not change the machine code.

use brolga_driver::{Compilation, CompilationMode, Cpu, Libraries, OptLevel, Options, with_deep_stack};
use brolga_mir::Op;
use brolga_testsuite::LANGUAGES;
use object::{Object, ObjectSection};
use rayon::prelude::*;

const SEED_COUNT: u64 = 12;
const OPTIONS: Options = Options { level: OptLevel::Full, debug_info: true, cpu: Cpu::Baseline };

/// Returns the machine code, and the number of debug expressions.
fn compile_text_section(compilation: &Compilation, salvages_variables: bool) -> (Vec<u8>, usize) {
    let (mut program, unit, runner) = compilation.prepare_passes(CompilationMode::Program, OPTIONS).unwrap();
    for function in unit.get_defined_functions(&program) {
        program.functions[function].body_mut().salvages_variables &= salvages_variables;
    }
    runner.run(&mut program, &unit);
    let insts = program.bodies().flat_map(|(_, body)| body.insts.values());
    let expression_count = insts.filter(|inst| matches!(inst.op, Op::DebugExpression(..))).count();
    let bytes = brolga_object::compile_object(&program, &compilation.sources, &unit, OPTIONS).unwrap();
    let file = object::File::parse(&*bytes).unwrap();
    (file.section_by_name(".text").unwrap().data().unwrap().to_vec(), expression_count)
}

#[test]
fn machine_code_is_identical_with_and_without_salvaged_variables() {
    let programs: Vec<_> =
        LANGUAGES.iter().flat_map(|language| (0..SEED_COUNT).map(move |seed| (language, seed))).collect();
    let expression_counts = programs.into_par_iter().map(|(language, seed)| {
        let source = language.generate_program(seed).to_source();
        let frontend = brolga_driver::Language::from_name(language.name).unwrap();
        let compilation = Compilation::new(frontend, "program", source, Libraries::default()).unwrap();
        let [(code, expression_count), without] =
            [true, false].map(|salvages| with_deep_stack(|| compile_text_section(&compilation, salvages)));
        assert!((code, 0) == without, "the code of {} seed {seed} differs", language.name);
        expression_count
    });
    assert!(expression_counts.sum::<usize>() > 1_000);
}
