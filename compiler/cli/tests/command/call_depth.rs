//! The documented call depth with large frames, and the cost of endless recursion.

use std::fs::File;

use brolga_driver::read_stack_limit;

use crate::{ProcessOutput, TestDirectory, create_output, run_to_completion, with_resource_limits};

/// The stack gets a sixteenth of the address space.
const ADDRESS_SPACE_BYTES: u64 = 64 << 30;

/// The stack limit at which the tests use their full frame sizes. The largest needs about 1.9 GiB.
const FULL_SIZE_STACK_BYTES: usize = 5 << 29;

/// Reduces `local_count` in proportion if this machine's stack limit is below `FULL_SIZE_STACK_BYTES`.
fn scale_to_stack_limit(local_count: usize) -> usize {
    local_count * read_stack_limit().min(FULL_SIZE_STACK_BYTES) / FULL_SIZE_STACK_BYTES
}

/// Returns a function `deep(n)` with `local_count` locals that are live across its recursive call. It returns `n`.
fn generate_recursive_function(local_count: usize) -> String {
    let locals: String = (0..local_count).map(|index| format!("var v{index} = next();")).collect();
    let uses: String = (0..local_count).map(|index| format!("if (v{index} == 0) print n;")).collect();
    format!(
        "var count = 0; fun next() {{ count = count + 1; return count; }}
        fun deep(n) {{ if (n == 0) return 0; {locals} var result = deep(n - 1); {uses} return result + 1; }}\n"
    )
}

fn run_with_large_address_space(directory: &TestDirectory, line: &str) -> ProcessOutput {
    let mut command = directory.create_command(line);
    command.stdin(File::open(directory.0.path().join("a.lox")).unwrap());
    run_to_completion(with_resource_limits(command, ADDRESS_SPACE_BYTES))
}

#[test]
fn large_frames_reach_the_documented_depth() {
    let directory = TestDirectory::new()
        .with_file("a.lox", generate_recursive_function(scale_to_stack_limit(400)) + "print deep(200000);\n");
    assert_eq!(directory.run("brolga build -Og a.lox"), create_output(0, "", ""));
    for line in ["brolga run -Og a.lox", "brolga run -O a.lox", "a"] {
        assert_eq!(
            run_with_large_address_space(&directory, line),
            create_output(0, "200000\n", ""),
            "{line}"
        );
    }
    // The REPL's frames are smaller for each local.
    let directory = directory
        .with_file("a.lox", generate_recursive_function(scale_to_stack_limit(800)) + "print deep(200000);\n");
    assert_eq!(run_with_large_address_space(&directory, "brolga repl"), create_output(0, "200000\n", ""));
}

/// Returns the number of calls that the trace of a stack overflow omits.
fn measure_overflow_depth(program: String) -> usize {
    let (status, _, errors) =
        run_with_large_address_space(&TestDirectory::new().with_file("a.lox", program), "brolga -O0 a.lox");
    assert_eq!((status, errors.lines().next()), (70, Some("Stack overflow.")));
    let omitted = errors.lines().find_map(|line| line.strip_prefix("... ")?.strip_suffix(" more calls ..."));
    omitted.unwrap().parse().unwrap()
}

#[test]
fn endless_recursion_with_large_frames_stops_near_the_documented_depth() {
    let depth = measure_overflow_depth(generate_recursive_function(200) + "deep(-1);");
    assert!((200_000..230_000).contains(&depth), "{depth}");
}
