//! The files that `brolga build` writes and preserves.

use std::fs::{self, File};
use std::os::unix::fs::symlink;

use crate::{TestDirectory, create_output, run_to_completion};

const ANSWER: &str = "print 6 * 7;";

impl TestDirectory {
    fn read_text(&self, name: &str) -> String {
        fs::read_to_string(self.0.path().join(name)).unwrap()
    }

    fn list_files(&self) -> Vec<String> {
        let entries = fs::read_dir(self.0.path()).unwrap();
        let mut names: Vec<_> =
            entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
        names.retain(|name| name != "standard-input");
        names.sort();
        names
    }
}

#[test]
fn build_names_its_output_after_the_source() {
    let directory = TestDirectory::new().with_file("answer.lox", ANSWER);
    assert_eq!(directory.run("brolga build answer.lox"), create_output(0, "", ""));
    assert_eq!(directory.run("answer"), create_output(0, "42\n", ""));
    assert_eq!(directory.run("brolga build -O --strip answer.lox -o fast"), create_output(0, "", ""));
    assert_eq!(directory.run("fast"), create_output(0, "42\n", ""));
    assert_eq!(directory.run("brolga build -c answer.lox"), create_output(0, "", ""));
    assert!(fs::read(directory.0.path().join("answer.o")).unwrap().starts_with(b"\x7fELF"));
}

#[test]
fn no_alias_of_the_source_file_is_overwritten() {
    let directory = TestDirectory::new().with_file("a.lox", ANSWER).with_file("bare", ANSWER);
    let path = |name| directory.0.path().join(name);
    symlink("a.lox", path("soft")).unwrap();
    symlink(".", path("here")).unwrap();
    fs::hard_link(path("a.lox"), path("hard")).unwrap();
    for arguments in [
        "build a.lox -o soft",
        "build a.lox -o hard",
        "build a.lox -o here/a.lox",
        "build -c a.lox -o soft",
        "build --lang lox soft -o a.lox",
        "build --lang lox bare",
        "build - -o a.lox",
        "record a.lox -o hard",
        "explore a.lox --html soft",
    ] {
        let mut command = directory.create_command(&format!("brolga {arguments}"));
        command.stdin(File::open(path("a.lox")).unwrap());
        let (status, _, errors) = run_to_completion(command);
        assert!(status == 64 && errors.contains("is the source file"), "{arguments}: {errors}");
        assert_eq!([directory.read_text("a.lox"), directory.read_text("bare")], [ANSWER; 2], "{arguments}");
    }
}

#[test]
fn an_output_symlink_is_preserved() {
    let directory = TestDirectory::new().with_file("a.lox", ANSWER).with_file("real", "old");
    symlink("real", directory.0.path().join("link")).unwrap();
    assert_eq!(directory.run("brolga build a.lox -o link"), create_output(0, "", ""));
    assert_eq!(directory.run("real"), create_output(0, "42\n", ""));
    assert!(directory.0.path().join("link").is_symlink());
}

#[test]
fn a_failed_build_reports_its_cause_and_changes_no_file() {
    let directory = TestDirectory::new()
        .with_file("a.lox", ANSWER)
        .with_file("rejected.lox", "print;")
        .with_file("out", "old")
        .with_script("cc", r#"for last; do :; done; echo half > "$last"; echo "ld gave up" >&2; exit 1"#);
    let names = directory.list_files();
    for (line, status, cause) in [
        ("brolga build rejected.lox -o out", 65, "Expect expression."),
        ("PATH=nowhere brolga build a.lox -o out", 74, "cannot run the linker, 'cc'"),
        ("PATH=. brolga build a.lox -o out", 74, "ld gave up"),
        ("PATH=. brolga build a.lox -o new", 74, "ld gave up"),
        ("TMPDIR=nowhere brolga build a.lox -o out", 74, "linker's files in nowhere"),
        ("brolga build a.lox -o .", 74, "cannot write .: Is a directory"),
    ] {
        let (actual_status, _, errors) = directory.run(line);
        assert!(actual_status == status && errors.contains(cause), "{line}: {errors}");
        assert_eq!(
            (directory.list_files(), directory.read_text("out")),
            (names.clone(), "old".into()),
            "{line}"
        );
    }
    assert_eq!(directory.run("PATH=nowhere brolga run a.lox"), create_output(0, "42\n", ""));
}

#[test]
fn a_partial_write_preserves_the_old_output() {
    let directory = TestDirectory::new()
        .with_file("a.lox", ANSWER)
        .with_file("out", "old")
        .with_script("limit-file-size", r#"trap "" XFSZ; ulimit -f 1; exec "$@""#);
    let names = directory.list_files();
    let mut command = directory.create_command("limit-file-size");
    command.args([env!("CARGO_BIN_EXE_brolga"), "build", "-c", "a.lox", "-o", "out"]);
    assert_eq!(
        run_to_completion(command),
        create_output(74, "", "error: cannot write out: File too large (os error 27)\n")
    );
    assert_eq!((directory.list_files(), directory.read_text("out")), (names, "old".into()));
}

#[test]
fn a_full_disk_is_reported() {
    let directory = TestDirectory::new().with_file("a.lox", ANSWER);
    for arguments in ["build a.lox -o /dev/full", "build -c a.lox -o /dev/full", "emit asm a.lox", "man"] {
        let mut command = directory.create_command(&format!("brolga {arguments}"));
        command.stdout(File::create("/dev/full").unwrap());
        let (status, _, errors) = run_to_completion(command);
        assert!(status == 74 && errors.contains("No space left on device"), "{arguments}: {errors}");
    }
}

#[test]
fn listings_have_newer_instructions_only_on_request() {
    let directory = TestDirectory::new().with_file("a.lox", "print (clock() * 2 + 1) / 2 > 0;");
    let uses_avx = |options| directory.run(&format!("brolga emit asm {options} a.lox")).1.contains("vmulsd");
    assert!(!uses_avx("") && !uses_avx("--target-cpu x86-64"));
    assert_eq!(uses_avx("--target-cpu native"), is_x86_feature_detected!("avx"));
    assert_eq!(directory.run("brolga build -O --target-cpu native a.lox"), create_output(0, "", ""));
    assert_eq!(directory.run("a"), create_output(0, "true\n", ""));
}

/// It collects garbage and fails in a call, so it needs the tables of whichever copy of its code runs.
const LINKED_LIST_PROGRAM: &str = "\
class Half { init(whole, next) { this.value = whole / 2; this.next = next; } }
fun sum(halves) {
  if (halves == nil) return 0;
  return halves.value + sum(halves.next);
}
var halves = nil;
for (var i = 0; i < 100; i = i + 1) halves = Half(i, halves);
print sum(halves);
sum(Half(1, true));";

#[test]
fn an_optimised_executable_runs_on_old_and_new_processors() {
    let directory = TestDirectory::new()
        .with_file("a.lox", LINKED_LIST_PROGRAM)
        .with_script("emulate", r#"exec qemu-x86_64 -cpu "$@""#);
    let expected = directory.run("brolga run a.lox");
    assert_eq!((expected.0, &*expected.1), (70, "2475\n"));
    assert_eq!(directory.run("brolga build -O a.lox"), create_output(0, "", ""));
    // With nothing after SSE2, with AVX but not AVX2, and with both.
    for processor in ["Opteron_G1,-pni", "max,-avx2", "max"] {
        assert_eq!(
            directory.run(&format!("BROLGA_GC=stress emulate {processor} a")),
            expected,
            "{processor}"
        );
    }
}

#[test]
fn code_is_multiversioned_only_where_avx2_helps() {
    let directory = TestDirectory::new()
        .with_file("a.lox", LINKED_LIST_PROGRAM)
        .with_file("once.lox", "print clock() / 2 > 0;")
        .with_file(
            "ints.wz",
            "program Ints: var i: integer; begin for (i := 0; i < 9; i := i + 1) output(i) end Ints.",
        )
        .with_script("symbols", "nm built")
        .with_script("running", "gdb -batch -ex 'break sum' -ex run -ex 'info symbol $pc' built | tail -n 1");
    let has_fallback = |arguments| {
        assert_eq!(directory.run(&format!("brolga build -o built {arguments}")), create_output(0, "", ""));
        directory.run("symbols").1.contains(".x86-64")
    };
    for single in ["-Og a.lox", "-O --target-cpu x86-64 a.lox", "-O once.lox", "-O ints.wz"] {
        assert!(!has_fallback(single), "{single}");
    }
    assert!(has_fallback("-O a.lox"));
    let symbol_info = directory.run("running").1;
    assert!(symbol_info.contains("in section .text"), "{symbol_info}");
    assert_eq!(symbol_info.contains(".x86-64"), !is_x86_feature_detected!("avx2"), "{symbol_info}");
}
