//! The REPL with no terminal: no prompts, and results on standard output.

use crate::{ProcessOutput, TestDirectory, create_output};

fn run_repl(input: &str) -> ProcessOutput {
    TestDirectory::new()
        .with_file("library.lox", "fun twice(x) { return 2 * x; }")
        .run_with_input(input, "brolga repl")
}

#[test]
fn only_a_bare_expression_is_echoed() {
    assert_eq!(
        run_repl("1 + 2\n3;\n\nvar a = \"s\"; a\nnil // why not\nprint 4;"),
        create_output(0, "3\ns\nnil\n4\n", "")
    );
}

#[test]
fn an_input_continues_until_it_is_complete() {
    let input = "class A {\n m() {\n return \"}\n{\" + // }\n \"!\";\n }\n}\nA().m(\n)\n1 +\n2\n";
    assert_eq!(run_repl(input), create_output(0, "}\n{!\n3\n", ""));
}

#[test]
fn earlier_functions_call_a_redefinition() {
    let input = "fun f() { return g(); }\nfun g() { return 1; }\nf()\nfun g() { return \"two\"; }\nf()\n";
    assert_eq!(run_repl(input), create_output(0, "1\ntwo\n", ""));
}

#[test]
fn classes_and_closures_persist_across_inputs() {
    let input = "\
        class A { init() { this.x = 1; } m() { return this.x; } }
        var a = A(); var next; { var n = 0; fun count() { return n = n + 1; } next = count; }
        class B < A { m() { return super.m() + next(); } }
        a.unforeseen = B();
        a.unforeseen.m() + a.unforeseen.m()";
    assert_eq!(run_repl(input), create_output(0, "5\n", ""));
}

#[test]
fn errors_leave_definitions_intact() {
    let errors = "<input 2>:1:12: error: Expect expression.\nUndefined variable 'b'.\n[line 1 of <input 3>] in script\n";
    assert_eq!(run_repl("var a = 1;\nprint (1 + ;\na = 2; b;\na\n"), create_output(0, "2\n", errors));
}

#[test]
fn a_trace_names_each_input_and_loaded_file() {
    let trace =
        "[line 1 of library.lox] in twice()\n[line 2 of <input 1>] in f()\n[line 1 of <input 2>] in script\n";
    let (_, _, errors) = run_repl(":load library.lox\nfun f() {\n twice(nil); }\nf()\n");
    assert!(errors.ends_with(trace), "{errors}");
}

#[test]
fn results_are_written_as_print_writes_them() {
    let input = "class A { init() { this.x = 1; } }\nA()\n[A(), \"s\"]\n\"s\"\n";
    assert_eq!(run_repl(input), create_output(0, "A instance\n[A instance, \"s\"]\ns\n", ""));
}

#[test]
fn an_else_continues_the_if_of_the_previous_input() {
    for (input, expected) in [
        ("if (true) {\n print 1;\n}\nelse {\n print 2;\n}\n", "1\n"),
        ("if (nil) {\n print 1;\n}\n\n// comment\nelse {\n print 2;\n}\n", "2\n"),
        ("if (nil) print 1;\nelse if (nil) print 2;\nelse if (3) print 3;\nelse print 4;\n", "3\n"),
        ("if (nil) print 1;\nif (2) print 2;\nelse if (nil) print 3;\nelse print 4; 5\n", "2\n5\n"),
        ("if (nil) if (nil) print 1;\nelse print 2;\n3\n", "3\n"),
        ("if (1) if (nil) print 1;\nelse print 2;\n", "2\n"),
        ("if (1) { print getc(); }\nA\nelse print 2;\n", "65\n"),
    ] {
        assert_eq!(run_repl(input), create_output(0, expected, ""), "{input}");
    }
}

#[test]
fn an_else_without_an_if_does_not_run() {
    for earlier in [
        "",
        "if (nil) {} else {}",
        "if (nil) {}\nvar a;",
        "if (nil) {}\nif (nil) { var; }",
        "if (nil) {}\nif (missing) {}",
        "if (nil) while (nil) if (nil) {}",
    ] {
        let (_, output, errors) = run_repl(&format!("{earlier}\nelse {{\n print 1;\n}}\n2\n"));
        assert!(output == "2\n" && !errors.is_empty(), "{earlier}: {output}{errors}");
    }
}

#[test]
fn a_syntax_error_discards_the_whole_function() {
    let errors = "<input 1>:2:5: error: Expect variable name.\n";
    assert_eq!(run_repl("fun f() {\nvar = 1;\nprint 1;\n}\n2\n"), create_output(0, "2\n", errors));
}

#[test]
fn a_truncated_input_is_reported() {
    assert_eq!(
        run_repl("fun f() {\n"),
        create_output(0, "", "<input 1>:1:10: error: Expect '}' after block.\n")
    );
}

#[test]
fn exit_and_quit_end_the_session() {
    assert_eq!(run_repl("1\nexit(3);\n2\n"), create_output(3, "1\n", ""));
    assert_eq!(run_repl("\u{feff}1\r\n:q\r\n2\r\n"), create_output(0, "1\n", ""));
}

#[test]
fn commands_load_show_and_time_code() {
    for (command, expected) in [
        ("twice(21)", "42\n"),
        (":mir twice", "function twice"),
        (":mir", "function twice"),
        (":mir twice(1) - 5", "number subtract"),
        (":clif twice", "function ("),
        (":asm twice", "twice:\n"),
        (":time twice(\n4)", "8\ntime: "),
        (":time\n1", "1\ntime: "),
        (":help", ":load FILE"),
    ] {
        let (_, output, errors) = run_repl(&format!(":load library.lox\n{command}\n"));
        assert!(output.contains(expected) && errors.is_empty(), "{command}: {output}{errors}");
    }
}

#[test]
fn an_invalid_command_is_reported_and_the_session_continues() {
    for (command, expected) in [
        (":frobnicate", "no command :frobnicate"),
        (":load", "needs a file"),
        (":load missing.lox", "cannot read missing.lox"),
        (":mir", "nothing has been compiled"),
        (":asm missing", "no function named missing"),
    ] {
        let (status, output, errors) = run_repl(&format!("{command}\n1\n"));
        assert!(
            (status, output.as_str()) == (0, "1\n") && errors.contains(expected),
            "{command}: {output}{errors}"
        );
    }
}

#[test]
fn the_oldest_functions_of_a_long_session_run_but_cannot_be_shown() {
    let filler: String = (0..5_000).map(|index| format!("def filler{index}() 0;\n")).collect();
    let input = format!(
        "def next(x) x + 1;\nextern late();\ndef early() late();\n{filler}def late() 1; next(early());\n:mir next\n"
    );
    let errors = "error: only the last 5000 functions and inputs can be shown\n";
    assert_eq!(
        TestDirectory::new().run_with_input(input, "brolga --lang kaleidoscope"),
        create_output(0, "Evaluated to 2.000000\n", errors)
    );
}

#[test]
fn a_global_may_change_type_within_an_input() {
    let input = "var a = 1;\nfun change() { a = \"s\"; }\nprint a + a; change(); print a + a;\nprint a + a; a = 2; a + a\n";
    assert_eq!(run_repl(input), create_output(0, "2\nss\nss\n4\n", ""));
}
