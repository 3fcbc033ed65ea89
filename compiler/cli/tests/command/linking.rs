//! How `--link` finds libraries and their symbols, and how `build -c` objects link into C programs.

use std::fs;

use crate::{ProcessOutput, TestDirectory, create_output};

const GAMMA: &str = "double gamma(double x) { return x + 1000; }";
const CALL_GAMMA: &str = "extern printd(x); extern gamma(x); printd(gamma(5));";

impl TestDirectory {
    /// Compiles `source` to the shared library `path`.
    pub fn with_shared_library(self, path: &str, source: &str, options: &str) -> TestDirectory {
        let directory = self.with_file("library.c", source);
        directory.run_shell(&format!(
            "mkdir -p $(dirname {path}) && cc -w -fno-builtin -shared -fPIC library.c -o {path} {options}"
        ))
    }

    /// Runs the Kaleidoscope `program` in memory, and asserts that its executable has the same result.
    fn run_and_build(&self, program: &str, options: &str) -> ProcessOutput {
        let result = self.run_with_input(program, &format!("brolga run --lang kaleidoscope {options} -"));
        let build = format!("brolga build --lang kaleidoscope {options} - -o built");
        assert_eq!(self.run_with_input(program, &build), create_output(0, "", ""));
        assert_eq!(self.run("built"), result, "{options}");
        result
    }
}

#[test]
fn a_linked_function_takes_precedence_over_libc_and_libm() {
    let library = format!(
        "{GAMMA} double index(double x) {{ return 2 * x; }} double sin(double x) {{ return 7; }}
        double cbrt(double x) {{ return 8; }} double round(double x) {{ return 9; }}
        double indirect(double x) {{ return gamma(x); }}"
    );
    let directory = TestDirectory::new().with_shared_library("first.so", &library, "").with_shared_library(
        "second.so",
        "double gamma(double x) { return -1; }",
        "",
    );
    let program = "extern printd(x); extern gamma(x); extern index(x); extern sin(x); extern cos(x);
        extern cbrt(x); extern round(x); extern indirect(x);
        printd(gamma(5)); printd(index(3)); printd(sin(0)); printd(cbrt(0)); printd(round(0));
        printd(cos(0)); printd(indirect(1));";
    let expected = "1005.000000\n6.000000\n7.000000\n8.000000\n9.000000\n1.000000\n1001.000000\n";
    assert_eq!(
        directory.run_and_build(program, "--link first.so --link second.so"),
        create_output(0, expected, "")
    );
    let (_, output, _) =
        directory.run_with_input(CALL_GAMMA, "brolga repl --lang kaleidoscope --link first.so");
    assert!(output.starts_with("1005.000000\n"), "{output}");
}

#[test]
fn only_a_function_of_the_library_itself_satisfies_an_extern() {
    let library = "double cbrt(double), counter; double root(double x) { return cbrt(x); }";
    let directory =
        TestDirectory::new().with_shared_library("root.so", library, "-lm").run_shell("cc -w -c library.c");
    for name in ["cbrt", "abort", "counter"] {
        let program = format!("extern {name}(x); {name}(8);");
        for command in ["run --link root.so", "check --link root.so", "build --link library.o"] {
            let (status, _, errors) =
                directory.run_with_input(&program, &format!("brolga {command} --lang kaleidoscope -"));
            assert!(status == 65 && errors.contains("has no definition"), "{command} {name}: {errors}");
        }
    }
    let program = "extern printd(x); extern cbrt(x); extern trunc(x); printd(trunc(cbrt(9)));";
    assert_eq!(directory.run_and_build(program, "--link libm.so.6"), create_output(0, "2.000000\n", ""));
}

#[test]
fn build_finds_an_extern_in_objects_and_archives() {
    let directory = TestDirectory::new().with_file("a.k", CALL_GAMMA).with_file("gamma.c", GAMMA);
    let directory = directory
        .run_shell("cc -w -c gamma.c && ar rcs gamma.a gamma.o && cc -w -O -flto -c gamma.c -o lto.o");
    for library in ["gamma.o", "gamma.a", "lto.o"] {
        assert_eq!(directory.run(&format!("brolga build --link {library} a.k")), create_output(0, "", ""));
        assert_eq!(directory.run("a"), create_output(0, "1005.000000\n", ""), "{library}");
    }
}

#[test]
fn output_from_c_stays_in_order_with_the_programs() {
    let library = r#"#include <stdio.h>
        #include <stdlib.h>
        double show(double x) { printf("C %g\n", x); return 0; }
        double quit(double x) { exit(x); }"#;
    let program = "extern printd(x); extern show(x); extern quit(x); printd(1); show(2); printd(3); show(4); printd(5);";
    let expected = "1.000000\nC 2\n3.000000\nC 4\n5.000000\n";
    let directory =
        TestDirectory::new().with_shared_library("show.so", library, "").with_file("a.k", program);
    assert_eq!(directory.run_and_build(program, "--link show.so"), create_output(0, expected, ""));
    assert_eq!(
        directory.run_and_build(&format!("{program} quit(3);"), "--link show.so"),
        create_output(3, expected, "")
    );
    let directory = directory.run_shell("cc -c library.c && ar rcs show.a library.o");
    assert_eq!(directory.run("brolga build --link show.a a.k"), create_output(0, "", ""));
    assert_eq!(directory.run("a"), create_output(0, expected, ""));
}

#[test]
fn natives_are_found_through_the_library_path() {
    let directory = TestDirectory::new()
        .with_probe()
        .with_file("a.lox", "print negate(true);")
        .run_shell("mkdir lib && mv natives.so lib");
    let run_command =
        |command| directory.run(&format!("LD_LIBRARY_PATH=lib brolga {command} --link natives.so a.lox"));
    assert_eq!(run_command("run"), create_output(0, "false\n", ""));
    assert_eq!(run_command("check").0, 0);
    assert_eq!(run_command("build"), create_output(0, "", ""));
    assert_eq!(directory.run("a"), create_output(0, "false\n", ""));
}

#[test]
fn constructors_run_only_with_the_program() {
    let library =
        format!(r#"{GAMMA} __attribute__((constructor)) void start(void) {{ creat("started", 0600); }}"#);
    let directory = TestDirectory::new()
        .with_shared_library("lib/gamma.so", &library, "-include fcntl.h")
        .with_file("a.k", CALL_GAMMA);
    let marker = directory.0.path().join("started");
    for library in ["lib/gamma.so", "gamma.so"] {
        for command in ["check", "emit asm", "build", "build -c", "run"] {
            let (status, _, errors) =
                directory.run(&format!("LD_LIBRARY_PATH=lib brolga {command} --link {library} a.k"));
            assert_eq!((status, marker.exists()), (0, command == "run"), "{command} {library}: {errors}");
        }
        fs::remove_file(&marker).unwrap();
    }
}

#[test]
fn an_executable_loads_a_library_that_has_a_soname() {
    // Only the first file is named after its SONAME.
    for path in ["lib/libgamma.so.1", "a,b:c/libgamma.so"] {
        let directory = TestDirectory::new().with_shared_library(
            path,
            GAMMA,
            "-Wl,-soname,libgamma.so.1,--default-symver",
        );
        assert_eq!(
            directory.run_and_build(CALL_GAMMA, &format!("--link {path}")),
            create_output(0, "1005.000000\n", "")
        );
    }
}

#[test]
fn objects_link_into_a_shared_library_and_keep_their_own_definitions() {
    let first = "def binary| 5 (a b) a + b; def gamma(x) x | 1; def first(x) gamma(x);";
    let second = "def binary| 5 (a b) a * b; def second(x) x | 2;";
    let host = r#"#include <stdio.h>
        double first(double), second(double);
        double gamma(double x) { return -1; }
        int main(void) { printf("%g %g\n", first(5), second(5)); }"#;
    let mut directory = TestDirectory::new()
        .with_file("first.k", first)
        .with_file("second.k", second)
        .with_file("host.c", host);
    for level in ["-O0", "-Og", "-O"] {
        for source in ["first.k", "second.k"] {
            assert_eq!(directory.run(&format!("brolga build -c {level} {source}")), create_output(0, "", ""));
        }
        directory = directory.run_shell(
            "cc -shared -Wl,-z,text first.o second.o -o both.so && cc -w host.c ./both.so -o host",
        );
        assert_eq!(directory.run("host"), create_output(0, "6 10\n", ""), "{level}");
    }
}

#[test]
fn a_large_frame_cannot_skip_the_guard_page() {
    let variables: Vec<String> = (0..4000).map(|index| format!("v{index} = x")).collect();
    let library = format!("def large(x) var {} in v0;", variables.join(", "));
    let directory =
        TestDirectory::new().with_file("large.k", library).with_file("host.c", include_str!("guard_page.c"));
    assert_eq!(directory.run("brolga build -c large.k"), create_output(0, "", ""));
    assert_eq!(
        directory.run_shell("cc host.c large.o -o host").run("host"),
        create_output(0, "intact\n", "")
    );
}
