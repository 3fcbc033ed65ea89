//! The interpreter's own guarantees, on MIR text. `testsuite` checks its results on whole programs.

use brolga_interpreter::{Interpreter, MemoryHost, Stop};
use brolga_mir::text::parse_module;
use brolga_mir::{FuncId, Program};

const MAX_HEAP_BYTES: usize = 1 << 20;

/// Parses an entry function whose lines are separated by slashes in `body`.
fn parse_script(body: &str) -> Program {
    let declarations = "module program / shape cell#1 cell \"\" [contents: nil|cell#1] / shape array#1 array \"\" [] \
                        / global unset: cell#1 / function script -> any / block0: / ";
    parse_module(&[declarations, body].concat().replace(" / ", "\n")).unwrap().0
}

fn run_script(body: &str) -> Stop {
    Interpreter::new(&parse_script(body), FuncId::from_u32(0), MAX_HEAP_BYTES).run(&mut MemoryHost::default())
}

#[test]
fn reports_values_that_contradict_their_types() {
    for (body, expected) in [
        (
            "v0: number = const nil / return v0",
            "the result is Nil, but its type is number, in script at `v0: number = const nil`",
        ),
        (
            "v0: any = const nil / jump block1 v0 / block1(v1: cell#1): / return v0",
            "an operand is Nil, but its type is cell#1",
        ),
        (
            "v0: any = const true / v1: cell#1 = new cell#1 v0 / return v1",
            "an operand is Bool(true), but its type is nil|cell#1",
        ),
        ("v0: cell#1 = load_global unset / return v0", "the result is Uninitialized, but its type is cell#1"),
        (
            "v0: any = const true / v1: bool = is number v0 not nil / return v1",
            "the value that fails the test is Bool(true)",
        ),
        (
            "v0: int = const 2 / v1: array = new_array array#1 v0 / v2: any = load_element v1, v0 / return v2",
            "index 2 is out of bounds",
        ),
        ("unreachable", "control reached an unreachable instruction"),
    ] {
        let stop = run_script(body);
        assert!(
            matches!(&stop, Stop::InvalidMir(message) if message.starts_with(expected)),
            "{body}: {stop:?}"
        );
    }
}

/// Allocates 100,000 cells, each of which refers to the value `contents`. `v4` is the previous cell.
fn allocate_cells(contents: &str) -> Stop {
    run_script(&format!(
        "v0: nil = const nil / v1: int = const 1 / v2: int = const 100000 / jump block1 v1, v0 \
         / block1(v3: int, v4: nil|cell#1): / v5: cell#1 = new cell#1 {contents} / v6: int = int add v3, v1 \
         / v7: bool = compare_ints less v6, v2 / branch v7 then block2 else block3 \
         / block2: / jump block1 v6, v5 / block3: / return v5"
    ))
}

#[test]
fn only_reachable_objects_count_towards_the_heap_limit() {
    assert!(matches!(allocate_cells("v0"), Stop::Finished));
    assert!(matches!(allocate_cells("v4"), Stop::Failed(message) if message == "Out of memory."));
}

#[test]
fn dead_values_are_not_roots() {
    // `v3` is the head of a queue of 100,000 cells, and `v5` is its tail. The result is `returned`.
    let append_cells = |returned: &str| {
        run_script(&format!(
            "v0: nil = const nil / v1: int = const 1 / v2: int = const 100000 / v3: cell#1 = new cell#1 v0 \
             / jump block1 v1, v3 / block1(v4: int, v5: cell#1): / v6: cell#1 = new cell#1 v0 \
             / store contents v5, v6 of cell#1 / v8: int = int add v4, v1 / v9: bool = compare_ints less v8, v2 \
             / branch v9 then block2 else block3 / block2: / jump block1 v8, v6 / block3: / return {returned}"
        ))
    };
    assert!(matches!(append_cells("v6"), Stop::Finished));
    assert!(matches!(append_cells("v3"), Stop::Failed(message) if message == "Out of memory."));
}

#[test]
fn a_clone_resumes_from_the_same_step() {
    let program = parse_script(
        "v0: int = runtime read_byte / runtime write_int v0 / v1: number = runtime clock / runtime write_line v1 / return v1",
    );
    let mut state =
        (Interpreter::new(&program, FuncId::from_u32(0), MAX_HEAP_BYTES), MemoryHost::new(b"A".into()));
    let mut snapshots = vec![state.clone()];
    while state.0.step(&mut state.1).is_ok() {
        snapshots.push(state.clone());
    }
    assert_eq!(snapshots.len(), 5);
    for (step_count, (mut interpreter, mut host)) in (0..).zip(snapshots) {
        assert_eq!(interpreter.step_count(), step_count);
        assert!(matches!(interpreter.run(&mut host), Stop::Finished));
        assert_eq!(host.output, b"650.001\n");
    }
}

#[test]
fn lines_files_and_arguments_come_from_the_host() {
    let program = parse_script(
        "v0: int = const 0 / v1: string = runtime get_argument v0 / v2: string = runtime read_file v1 \
         / runtime write v2 / runtime write_file v1, v1 / v3: nil|string = runtime read_line / runtime write v3 \
         / v4: nil|string = runtime read_line / return v4",
    );
    let mut host = MemoryHost::new(b"line\r\n".into());
    host.arguments = vec![b"path".into()];
    host.files.insert("path".to_owned(), "\u{feff}text ".into());
    let stop = Interpreter::new(&program, FuncId::from_u32(0), MAX_HEAP_BYTES).run(&mut host);
    assert!(matches!(stop, Stop::Finished), "{stop:?}");
    assert_eq!((&*host.output, &*host.files["path"]), (&b"text line"[..], &b"path"[..]));
}
