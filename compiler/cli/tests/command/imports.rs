//! Lox programs of several files.

use crate::{TestDirectory, create_output};

const MAIN: &str = "var total = 0;\nimport \"lib/add.lox\";\nadd(2);\nprint total;\n";
const ADD: &str = "// Adds to the importer's global.\nfun add(n) {\n  total = total + n;\n}\n";

fn create_program() -> TestDirectory {
    TestDirectory::new().with_file("app/main.lox", MAIN).with_file("app/lib/add.lox", ADD)
}

fn encode_utf16(text: &str) -> Vec<u8> {
    text.encode_utf16().flat_map(u16::to_le_bytes).collect()
}

#[test]
fn each_file_runs_once_at_its_first_import() {
    let main = r#"print 1; import "lib/a.lox"; import "./lib/../lib/b.lox"; import "link.lox"; print 5; print name;"#;
    let directory = TestDirectory::new()
        .with_file("app/main.lox", main)
        .with_file(
            "app/lib/a.lox",
            "\u{feff}print 2;\r\nimport \"b.lox\";\r\nimport \"../empty.lox\";\r\nprint 4;\r\n",
        )
        .with_file("app/lib/b.lox", encode_utf16("\u{feff}print 3; var name = \"é\";"))
        .with_file("app/empty.lox", "")
        .with_symlink("app/link.lox", "lib/a.lox")
        .with_symlink("script.lox", "app/main.lox");
    let expected = create_output(0, "1\n2\n3\n4\n5\né\n", "");
    for command in directory.prepare_engines("app/main.lox") {
        assert_eq!(directory.run(&command), expected, "{command}");
    }
    assert_eq!(directory.run("brolga script.lox"), expected);
    assert_eq!(directory.run_with_input("import \"app/main.lox\";", "brolga -"), expected);
}

#[test]
fn a_failed_import_names_its_cause() {
    let directory = TestDirectory::new()
        .with_file("lib/a.lox", "import \"b.lox\";")
        .with_file("lib/b.lox", "\nimport \"../lib/a.lox\";")
        .with_file("latin1.lox", b"\n// caf\xe9")
        .with_symlink("loop.lox", "loop.lox");
    assert_eq!(directory.run_in_shell("mkfifo fifo.lox", "").0, 0);
    let run_source = |source: &str| {
        std::fs::write(directory.0.path().join("main.lox"), format!("print 1;\n{source}")).unwrap();
        directory.run("brolga --error-format short main.lox")
    };
    for (path, cause) in [
        ("missing.lox", "No such file or directory"),
        ("lib", "it is a directory"),
        ("/dev/zero", "it is not a regular file"),
        ("fifo.lox", "it is not a regular file"),
        ("loop.lox", "Too many levels of symbolic links"),
        ("latin1.lox", "line 2 is not valid UTF-8; save the file as UTF-8"),
    ] {
        let expected = format!("main.lox:2:8: error: Cannot import '{path}': {cause}.\n");
        assert_eq!(run_source(&format!("import \"{path}\";")), create_output(65, "", &expected));
    }
    for (source, expected) in [
        ("import \"main.lox\";", "main.lox:2:8: error: Import cycle: main.lox -> main.lox.\n"),
        (
            "import \"lib/a.lox\";",
            "lib/b.lox:2:8: error: Import cycle: lib/a.lox -> lib/b.lox -> lib/a.lox.\n",
        ),
        ("{ import \"lib/a.lox\"; }", "main.lox:2:3: error: Can only import at top level.\n"),
    ] {
        assert_eq!(run_source(source), create_output(65, "", expected));
    }
}

#[test]
fn imports_nest_200_deep() {
    let add_file = |directory: TestDirectory, index| {
        directory.with_file(&format!("{index}.lox"), format!("import \"{}.lox\";", index + 1))
    };
    let directory = (0..=200).fold(TestDirectory::new(), add_file).with_file("201.lox", "print 1;");
    assert_eq!(directory.run("brolga 1.lox"), create_output(0, "1\n", ""));
    let expected = "200.lox:1:8: error: Imports are nested more than 200 deep.\n";
    assert_eq!(directory.run("brolga --error-format short 0.lox"), create_output(65, "", expected));
}

#[test]
fn errors_name_the_file() {
    let directory = create_program().with_file("app/lib/add.lox", "\nprint;");
    let expected = "[line 2 of app/lib/add.lox] Error at ';': Expect expression.\n";
    assert_eq!(directory.run("brolga app/main.lox"), create_output(65, "", expected));
    assert!(directory.run("brolga --error-format human app/main.lox").2.contains("--> app/lib/add.lox:2:6"));

    let directory = create_program().with_file("app/main.lox", MAIN.replace("add(2)", "add(nil)"));
    let (status, _, errors) = directory.run("brolga check app/main.lox");
    assert!(status == 65 && errors.starts_with("app/lib/add.lox:3:"), "{errors}");
}

#[test]
fn check_and_emit_cover_imported_files() {
    let directory = create_program();
    assert_eq!(directory.run("brolga check --write-signatures app/main.lox").0, 0);
    assert!(directory.try_read_text("app/main.lox.sig").unwrap().contains("add"));
    assert_eq!(directory.run("brolga check app/main.lox"), create_output(0, "", ""));
    for (phase, expected) in [
        ("tokens", "\"lib/add.lox\""),
        ("ast", "lib/add.lox"),
        ("mir", "function add"),
        ("asm --json", r#""file":"app/lib/add.lox","start":"#),
        ("dwarf", "app/lib/add.lox:3:3  statement"),
    ] {
        let (status, output, errors) = directory.run(&format!("brolga emit {phase} app/main.lox"));
        assert!(status == 0 && output.contains(expected), "{phase}: {output}{errors}");
    }
}

#[test]
fn no_output_replaces_an_imported_file() {
    let directory = create_program();
    for command in
        ["build -o", "build -c -o", "record -o", "check --write-signatures --signatures", "explore --html"]
    {
        let (status, _, errors) = directory.run(&format!("brolga {command} app/lib/add.lox app/main.lox"));
        assert_eq!(status, 64, "{command}: {errors}");
    }
    assert!(
        directory
            .run_with_input("export app/lib/add.lox", "brolga debug app/main.lox")
            .2
            .starts_with("error: ")
    );
    assert_eq!(directory.try_read_text("app/lib/add.lox").unwrap(), ADD);
}

#[test]
fn the_repl_imports_each_file_once() {
    let directory =
        create_program().with_file("once.lox", "print \"once\";").with_file("later.lox", "print -nil;");
    let input = r#"import "once.lox";
        import "./once.lox"; 1
        :load app/main.lox
        :load app/main.lox
        import "app/main.lox"; import "app/lib/add.lox"; total
        :type add
        import "later.lox";
        writeFile("later.lox", "print 3;");
        import "later.lox";
    "#;
    let (status, output, errors) = directory.run_with_input(input, "brolga");
    let lines: Vec<&str> = output.lines().collect();
    assert!(
        matches!(lines[..], ["once", "1", "2", "2", "2", signature, "3"] if signature.contains("->")),
        "{output}{errors}"
    );
    assert!(status == 0 && errors.starts_with("Operand must be a number.\n"), "{errors}");
}

#[test]
fn the_debugger_addresses_lines_by_file() {
    let directory = create_program();
    assert_eq!(directory.run("brolga record app/main.lox").0, 0);
    let commands = "break add.lox:1\nbreak add.lox:3\ndelete 1\nbreak 4\ncontinue\nbacktrace\nlist\nlist main.lox:1\n\
                    continue\nlast total\ncalls add\nbreak other.lox:1";
    let expected = "\
Breakpoint 1 at app/lib/add.lox:2
Breakpoint 2 at app/lib/add.lox:3
Breakpoint 3 at app/main.lox:4
Breakpoint 2.
step 4 of 9, app/lib/add.lox:3 in add
#0 add(n = 2) at app/lib/add.lox:3
#1 script() at app/main.lox:3
    2  fun add(n) {
>   3    total = total + n;
    3  add(2);
Breakpoint 3.
>   4  print total;
step 4, app/lib/add.lox:3 in add: total = 2
step 4, from app/main.lox:3: add(n = 2) returns nil";
    let live = directory.run_with_input(commands, "brolga debug app/main.lox");
    let mut lines = live.1.lines();
    expected
        .lines()
        .for_each(|line| assert!(lines.any(|actual| actual == line), "no `{line}` in:\n{}", live.1));
    assert_eq!(live.2, "error: the program has no file 'other.lox'; it has app/main.lox, app/lib/add.lox\n");

    std::fs::remove_dir_all(directory.0.path().join("app")).unwrap();
    assert_eq!(directory.run_with_input(commands, "brolga debug main.trace"), live);
}

#[test]
fn an_imported_file_is_a_test_only_if_it_has_expectations() {
    let directory = TestDirectory::new()
        .with_file("tests/a.lox", "import \"lib/helper.lox\"; // expect: 1\nimport \"b.lox\"; // expect: 2")
        .with_file("tests/b.lox", "print 2; // expect: 2")
        .with_file("tests/c.lox", "import \"lib/helper.lox\"; // expect: 1\n-nil; // expect runtime error: Operand must be a number.")
        .with_file("tests/d.lox", "import \"lib/helper.lox\";\nprint; // Error at ';': Expect expression.")
        .with_file("tests/lib/helper.lox", "print 1;");
    assert_eq!(
        directory.run("brolga test --modes run,build tests"),
        create_output(0, "8 passed, 0 failed\n", "")
    );
}

#[test]
fn the_short_format_escapes_control_characters_in_paths() {
    let directory = TestDirectory::new()
        .with_file("a.lox", "import \"b\x1b.lox\";")
        .with_file("b\x1b.lox", "import \"c\n\x1b[2J\";");
    let expected = "b\\u{1b}.lox:1:8: error: Cannot import 'c\\n\\u{1b}[2J': No such file or directory.\n";
    assert_eq!(directory.run("brolga --error-format short a.lox"), create_output(65, "", expected));
}
