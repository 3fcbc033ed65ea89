//! Behaviour of Kaleidoscope, WinZigC and Fun that a self-checking test program cannot cover.

use std::process::Command;

use crate::{TestDirectory, create_output};

#[test]
fn c_calls_a_kaleidoscope_object_which_calls_back() {
    let library = "extern scale(x); extern cos(x); extern printd(x);
        def binary| 5 (a b) if a then a else b;
        def sum(n) if n < 1 then 0 else n + sum(n - 1);
        def wide(a b c d e f g h i j) printd(scale(sum(j)) + cos(a)) | i;
        printd(99);";
    let host = r#"#include <stdio.h>
        double wide(double, double, double, double, double, double, double, double, double, double);
        double scale(double x) { return 10 * x; }
        double printd(double x) { printf("%g ", x); return 0; }
        int main(void) { printf("%g\n", wide(0, 0, 0, 0, 0, 0, 0, 0, 7, 4)); }"#;
    let directory = TestDirectory::new().with_file("library.k", library).with_file("host.c", host);
    for level in ["-O0", "-Og", "-O"] {
        assert_eq!(
            directory.run(&format!("brolga build -c {level} library.k -o library.o")),
            create_output(0, "", "")
        );
        let arguments = ["-O2", "host.c", "library.o", "-lm", "-o", "host"];
        assert!(
            Command::new("cc").args(arguments).current_dir(directory.0.path()).status().unwrap().success()
        );
        assert_eq!(directory.run("host"), create_output(0, "101 7\n", ""), "{level}");
    }
}

#[test]
fn a_course_file_without_an_extension_needs_its_language() {
    let directory = TestDirectory::new().with_file("winzig_01", "program p: begin output(1) end p.");
    let (status, _, errors) = directory.run("brolga run winzig_01");
    assert!(status == 64 && errors.contains("--lang"), "{errors}");
    assert_eq!(directory.run("brolga run --lang winzig winzig_01"), create_output(0, "1\n", ""));
}

#[test]
fn traces_list_inlined_calls_and_callbacks() {
    let winzig = "program p:
        function f(n : integer) : integer; begin return 6 / n end f;
        begin for (d := 1; d >= 0; d := d - 1)
        output(f(d)) end p.";
    let fun = "fun halve(xs) [
        return map(fun (x) [
        return x / 2 ], xs) ]
        proc main() [ for x in [4, true] [ print(halve([x])) ] ]";
    let directory = TestDirectory::new().with_file("a.wz", winzig).with_file("a.fun", fun);
    for level in ["-O0", "-O"] {
        let trace = "Division by zero.\n[line 2] in f\n[line 4] in p\n";
        assert_eq!(directory.run(&format!("brolga run {level} a.wz")), create_output(70, "6\n", trace));
        let trace =
            "Operands of '/' must be numbers.\n[line 3] in lambda\n[line 2] in halve\n[line 4] in main\n";
        assert_eq!(directory.run(&format!("brolga run {level} a.fun")), create_output(70, "[2]\n", trace));
    }
}

#[test]
fn nesting_past_the_limit_is_rejected() {
    let cases: [(&str, &str, &[&str]); 5] = [
        ("winzig", "program p: begin ", &["begin ", "if true then "]),
        ("winzig", "program p: begin d := ", &["-", "(", "f(", "1 +"]),
        ("kaleidoscope", "", &["(", "!", "f(", "var a in ", "1 +"]),
        ("fun", "proc main() [ ", &["if 1 ["]),
        ("fun", "proc main() [ x = ", &["[", "{k: ", "fun () [ x = ", "[0]", "1 +"]),
    ];
    for (language, start, fragments) in cases {
        for fragment in fragments {
            let program = start.to_owned() + &fragment.repeat(200_000);
            let (status, _, errors) =
                TestDirectory::new().run_with_input(program, &format!("brolga run --lang {language} -"));
            assert!(
                status == 65 && errors.ends_with("Too deeply nested.\n"),
                "{language} {fragment}: {errors}"
            );
        }
    }
}

#[test]
fn deep_data_is_formatted_and_unbounded_data_runs_out_of_memory() {
    let program = |data: &str| format!("proc main() [\nx = []\n{data}\nprint(count(\"\" + x))\n]");
    let directory = TestDirectory::new()
        .with_file("deep.fun", program("for i in range(200000) [ x = [x] ]"))
        .with_file("shared.fun", program("for i in range(80) [ x = [x, x] ]"))
        .with_file("endless.fun", program("x = range(1 / 0)"));
    assert_eq!(directory.run("brolga deep.fun"), create_output(0, "400002\n", ""));
    for file in ["shared.fun", "endless.fun"] {
        let output = directory
            .create_command(&format!("brolga {file}"))
            .env("BROLGA_MAX_HEAP", "4M")
            .output()
            .unwrap();
        assert!(
            output.status.code() == Some(70) && output.stderr.starts_with(b"Out of memory.\n"),
            "{output:?}"
        );
    }
}
