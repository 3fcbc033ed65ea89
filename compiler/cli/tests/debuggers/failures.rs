//! Backtraces and core files after a run-time error, and unwinding through JIT code.

use std::fs;

use crate::TestDirectory;

#[test]
fn a_backtrace_shows_the_program_and_its_natives_but_not_the_runtime() {
    let directory = TestDirectory::new();
    directory.compile_native(
        "#include \"brolga.h\"\nBROLGA_NATIVE(apply, 1) { return brolga_call(vm, args[0], 0, NULL); }",
    );
    fs::write(directory.0.path().join("a.lox"), "fun fail() { -nil; }\napply(fail);").unwrap();
    assert_eq!(directory.run_command(&["brolga", "build", "a.lox", "--link", "native.so"]), "");
    for target in ["a", "--args brolga run -g a.lox --link native.so"] {
        let options =
            ["brolga", "gdb", "-nx", "-batch", "-ex", "run", "-ex", "echo @@@\\n", "-ex", "backtrace"];
        let output = directory.run_command(&options.into_iter().chain(target.split(' ')).collect::<Vec<_>>());
        let frames: Vec<&str> = output.split_once("@@@\n").unwrap().1.lines().collect();
        assert!(
            frames[0].ends_with("fail () at a.lox:1")
                && frames[frames.len() - 1].ends_with("script () at a.lox:2"),
            "{output}"
        );
        assert!(frames.iter().any(|frame| frame.ends_with("native.c:2")), "{output}");
        assert!(
            frames.iter().all(|frame| !frame.contains("brolga_runtime") && !frame.contains(".rs:")),
            "{output}"
        );
    }
}

#[test]
fn an_error_leaves_a_small_core_file_on_request() {
    let directory = TestDirectory::with_executable("shapes.lox", "-O0");
    let run_program = |value: &str| {
        directory.run_command(&[
            "sh",
            "-c",
            &format!("ulimit -c 0; BROLGA_CORE_DUMP={value} ./program; echo status $?"),
        ])
    };
    assert!(run_program("1").ends_with("status 134\n") && run_program("0").ends_with("status 70\n"));
    // Where the kernel writes a core file depends on the system's settings, so gdb writes this one at the signal.
    let transcript = "> set environment BROLGA_CORE_DUMP 1\n> run\n…SIGABRT…\n> generate-core-file core\nSaved corefile core";
    directory.assert_gdb_transcript("gdb", "program", transcript);
    assert!(fs::metadata(directory.0.path().join("core")).unwrap().len() < 20 << 20);
    let transcript = r#"
        > frame
        #… describe (label="width", amount=26) at shapes.lox:35
        > print twice.self.x + len(label)
        $1 = 7"#;
    directory.assert_gdb_transcript("brolga gdb", "program core", transcript);
    let output = directory.run_command(&[
        "brolga",
        "lldb",
        "--batch",
        "-o",
        "p label + label",
        "-c",
        "core",
        "program",
    ]);
    assert!(output.contains("\"widthwidth\""), "{output}");
}

#[test]
fn a_native_can_unwind_through_compiled_code() {
    let directory = TestDirectory::new();
    directory.compile_native(
        "#include <execinfo.h>\n#include \"brolga.h\"
        BROLGA_NATIVE(count_frames, 0) { void *frames[256]; return brolga_number(vm, backtrace(frames, 256)); }",
    );
    let source = "fun measure(depth) { return depth == 0 ? count_frames() : measure(depth - 1); }\nprint measure(7) - measure(2);";
    // A large program is compiled lazily.
    let filler: String = (0..500)
        .map(|index| format!("fun f{index}(x) {{ return x * x - {index}; }} f{index}(1);\n"))
        .collect();
    for text in [source.to_owned(), filler + source] {
        fs::write(directory.0.path().join("a.lox"), text).unwrap();
        assert_eq!(directory.run_command(&["brolga", "run", "-O0", "a.lox", "--link", "native.so"]), "5\n");
    }
}
