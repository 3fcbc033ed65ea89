//! Compares `brolga check` with the reference interpreters on generated programs.

#![forbid(unsafe_code)]

use std::fs;
use std::path::Path;

use brolga_driver::{CheckOptions, Compilation, Insertion, Libraries};
use brolga_syntax::{Diagnostic, Sources, Span};
use brolga_testsuite::Language;
use brolga_testsuite::reference::Termination;
use rayon::prelude::*;

/// `CHECKER_SEEDS` overrides the default count.
fn get_seed_count() -> u64 {
    std::env::var("CHECKER_SEEDS").map_or(30, |count| count.parse().unwrap())
}

struct CheckResult {
    errors: Vec<Diagnostic>,
    signatures: String,
    sources: Sources,
}

impl CheckResult {
    fn compute(language: &str, text: &str, signatures: &str) -> CheckResult {
        let language = brolga_driver::Language::from_name(language).unwrap();
        let libraries = Libraries::for_linker(&[]).unwrap();
        let mut compilation = Compilation::new(language, "program", text.to_owned(), libraries).unwrap();
        let options = CheckOptions { is_strict: false, writes_signatures: true };
        let report = compilation.check_types(Some(("signatures", signatures.to_owned())), options).unwrap();
        let signatures = Insertion::apply(&report.insertions.unwrap(), signatures);
        CheckResult { errors: report.errors, signatures, sources: compilation.sources }
    }

    fn format_errors(&self) -> String {
        self.errors.iter().map(|error| error.format_human(&self.sources, false) + "\n").collect()
    }
}

/// Returns the sum of `test` over the generated programs, for Lox and for Fun.
fn sum_over_programs(test: impl Fn(&Language, &str, u64) -> usize + Sync) -> [usize; 2] {
    ["lox", "fun"].map(|name| {
        let language = Language::from_name(name).unwrap();
        let programs = (0..get_seed_count())
            .into_par_iter()
            .map(|seed| (seed, language.generate_program(seed).to_source()));
        programs.map(|(seed, text)| test(language, &text, seed)).sum()
    })
}

#[test]
fn code_with_a_reported_error_never_completes() {
    let predicted_failure_counts = sum_over_programs(|language, text, seed| {
        let (checked, execution) = (CheckResult::compute(language.name, text, ""), language.interpret(text));
        for error @ &Diagnostic { span, .. } in &checked.errors {
            // A diagnostic may span a whole call, which the reference records by its closing parenthesis.
            let has_completed =
                [span, Span::new(span.end - 1, span.end)].map(|it| execution.completed.contains(&it));
            assert_eq!(
                has_completed,
                [false; 2],
                "seed {seed}:\n{text}\n{}",
                error.format_human(&checked.sources, false)
            );
        }
        let line = execution
            .trace
            .first()
            .filter(|_| execution.termination != Termination::Finished)
            .map(|it| it.line);
        checked
            .errors
            .iter()
            .any(|it| Some(checked.sources.position(it.span.start).line as usize) == line)
            .into()
    });
    assert!(
        predicted_failure_counts.iter().all(|&count| count as u64 >= get_seed_count() / 20),
        "{predicted_failure_counts:?}"
    );
}

#[test]
fn inferred_signatures_add_no_error_and_are_complete() {
    sum_over_programs(|language, text, seed| {
        let first = CheckResult::compute(language.name, text, "");
        let second = CheckResult::compute(language.name, text, &first.signatures);
        assert_eq!(
            second.format_errors(),
            first.format_errors(),
            "seed {seed}:\n{text}\n{}",
            first.signatures
        );
        assert_eq!(second.signatures, first.signatures, "seed {seed}:\n{text}");
        0
    });
}

/// Writing signatures preserves arbitrary edits to their types, and is idempotent.
#[test]
fn edited_signatures_are_preserved() {
    const TYPES: [&str; 8] =
        ["Any", "Never", "String", "Number?", "Instance", "List<Number>", "Dict<Any>", "((Number) -> Bool)"];
    let errors = sum_over_programs(|language, text, seed| {
        let mut random = fastrand::Rng::with_seed(seed);
        let inferred = CheckResult::compute(language.name, text, "").signatures;
        let mut edited = String::new();
        for line in inferred.lines() {
            let copies = if line.contains(['{', '}']) { 1 } else { [0, 1, 1, 1, 2][random.usize(..5)] };
            for _ in 0..copies {
                edited +=
                    &(line.replacen("Number", TYPES[random.usize(..TYPES.len())], random.usize(..2)) + "\n");
            }
        }
        let first = CheckResult::compute(language.name, text, &edited);
        let mut written = first.signatures.lines();
        assert!(edited.lines().all(|line| written.any(|kept| kept == line)), "seed {seed}:\n{edited}");
        let second = CheckResult::compute(language.name, text, &first.signatures);
        assert_eq!(second.signatures, first.signatures, "seed {seed}:\n{text}\n{edited}");
        second.errors.len()
    });
    assert!(errors.iter().all(|&count| count > 0));
}

#[test]
fn benchmarks_have_no_type_errors() {
    for language in ["lox", "fun"] {
        let directory = Path::new(env!("CARGO_MANIFEST_DIR")).join("bench").join(language);
        let mut paths: Vec<_> = fs::read_dir(directory).unwrap().map(|entry| entry.unwrap().path()).collect();
        paths.retain(|path| path.extension().is_some_and(|extension| extension == language));
        assert!(!paths.is_empty());
        for path in paths {
            let text = fs::read_to_string(&path).unwrap();
            let signatures = CheckResult::compute(language, &text, "").signatures;
            assert_eq!(
                CheckResult::compute(language, &text, &signatures).format_errors(),
                "",
                "{}",
                path.display()
            );
        }
    }
}
