//! Argument syntax, input files and exit statuses.

use crate::{TestDirectory, create_output};

const ANSWER: &str = "print 6 * 7;";

#[test]
fn every_form_of_the_run_command_works() {
    let directory = TestDirectory::new().with_file("a.lox", ANSWER).with_file("a.txt", ANSWER);
    for arguments in [
        "a.lox",
        "-O0 a.lox",
        "run a.lox",
        "run -O a.lox",
        "run a.lox -O",
        "run -Og a.lox",
        "run -O -O0 a.lox",
        "run -g a.lox",
        "run --lang lox a.txt",
        "run -",
        "-",
    ] {
        assert_eq!(
            directory.run_with_input(ANSWER, &format!("brolga {arguments}")),
            create_output(0, "42\n", ""),
            "{arguments}"
        );
    }
}

#[test]
fn each_kind_of_failure_has_its_status_and_names_its_cause() {
    let directory = TestDirectory::new()
        .with_file("a.lox", ANSWER)
        .with_file("a.txt", ANSWER)
        .with_file("rejected.lox", "print;")
        .with_file("latin1.lox", b"\nprint \"\xe9\";")
        .with_file("fails.lox", "-nil;")
        .with_file("exits.lox", "print_error(\"bye\"); exit(3);");
    for (arguments, status, cause) in [
        ("run", 64, "<FILE>"),
        ("biuld a.lox", 64, "'build'"),
        ("--lang winzig", 64, "WinZigC has no REPL"),
        ("run --fast a.lox", 64, "--fast"),
        ("run -O9 a.lox", 64, "'9'"),
        ("run --lang cobol a.lox", 64, "cobol"),
        ("run a.txt", 64, "use --lang"),
        ("emit bytecode a.lox", 64, "bytecode"),
        ("build a.lox -o ./a.lox", 64, "is the source file"),
        ("run rejected.lox", 65, "Expect expression."),
        ("run latin1.lox", 65, "line 2 is not valid UTF-8"),
        ("run fails.lox", 70, "Operand must be a number."),
        ("run missing.lox", 74, "cannot read missing.lox"),
        ("run .", 74, "cannot read ."),
        ("run --link missing.so a.lox", 74, "missing.so"),
        ("build a.lox -o no/such/directory", 74, "no/such/directory"),
        ("build -c a.lox -o no/such/directory", 74, "no/such/directory"),
        ("run exits.lox", 3, "bye"),
    ] {
        let (actual_status, output, errors) = directory.run(&format!("brolga {arguments}"));
        assert_eq!((actual_status, output.as_str()), (status, ""), "{arguments}: {errors}");
        assert!(errors.contains(cause), "{arguments}: {errors}");
    }
}

#[test]
fn help_completions_and_the_manual_describe_the_commands() {
    let directory = TestDirectory::new();
    for (arguments, expected) in [
        ("--help", "Exit status:"),
        ("build --help", "Examples:"),
        ("--version", env!("CARGO_PKG_VERSION")),
        ("completions bash", "--error-format"),
        ("completions zsh", "--strip"),
        ("man", r"\-\-strip"),
    ] {
        let (status, output, _) = directory.run(&format!("brolga {arguments}"));
        assert!(status == 0 && output.contains(expected), "{arguments}: {output}");
    }
}

#[test]
fn the_program_receives_its_arguments() {
    let directory = TestDirectory::new()
        .with_file("a.lox", "print args();")
        .with_file("a.fun", "proc main(argv) [\n  print(argv)\n]\n");
    assert_eq!(directory.run("brolga build a.lox").0, 0);
    for (line, expected) in [
        ("brolga a.lox", "[]"),
        ("brolga a.lox x é", r#"["x", "é"]"#),
        ("brolga a.lox --help -n 3", r#"["--help", "-n", "3"]"#),
        ("brolga a.lox - -O --lang -- -g", r#"["-", "-O", "--lang", "--", "-g"]"#),
        ("brolga --lang lox -O0 a.lox -Only", r#"["-Only"]"#),
        ("brolga a.lox -O --lang lox --std=extended x", r#"["x"]"#),
        ("brolga a.lox -gO0 -O=g -gOnly", r#"["-gOnly"]"#),
        ("brolga a.lox -- -O", r#"["-O"]"#),
        ("brolga run a.lox x -O0 y", r#"["x", "y"]"#),
        ("brolga run a.lox -- -O --x", r#"["-O", "--x"]"#),
        ("brolga run --interpret a.lox -- -x", r#"["-x"]"#),
        ("brolga record a.lox -o a.trace -- -o y", r#"["-o", "y"]"#),
        ("brolga replay a.trace", r#"["-o", "y"]"#),
        ("BROLGA_GC=stress ./a -- --help", r#"["--", "--help"]"#),
        ("brolga a.fun x -y", r#"["x", "-y"]"#),
    ] {
        assert_eq!(directory.run(line), create_output(0, &format!("{expected}\n"), ""), "{line}");
    }
    assert!(directory.run_with_input("end", "brolga debug a.lox -- -x").1.contains("| [\"-x\"]\n"));
    assert_eq!(directory.run("brolga run a.lox --typo").0, 64);
    assert_eq!(directory.run("brolga debug a.trace x").0, 64);
    for command in ["./a", "brolga a.lox", "brolga --interpret a.lox"] {
        let (status, output) = directory.run_in_shell(&format!(r#"{command} '' "$(printf 'caf\351')""#), "");
        assert!(
            status == 70 && output.starts_with("The argument 'caf\\xe9' is not valid UTF-8.\n"),
            "{output}"
        );
    }
}
