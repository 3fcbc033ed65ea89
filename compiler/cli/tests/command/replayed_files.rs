//! Files under `record`, `replay` and `debug`.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;

use crate::{TestDirectory, create_output};

const COPY: &str = r#"
var text = readFile(args()[0]);
writeFile("copy.txt", text + "!");
writeFile("/dev/stdout", readFile("./link.txt") + `\n`);
print input();
print time();
"#;

fn create_copy_program(last_line: &str) -> TestDirectory {
    TestDirectory::new()
        .with_file("a.lox", COPY.to_owned() + last_line)
        .with_file("data.txt", "é")
        .with_symlink("link.txt", "copy.txt")
}

#[test]
fn a_replay_neither_reads_nor_writes_a_file() {
    for (last_line, message) in [
        ("readFile(\"absent/a\");", "Cannot read 'absent/a': No such file or directory.\n"),
        ("writeFile(\"absent/a\", \"\");", "Cannot write 'absent/a': No such file or directory.\n"),
        (
            "writeFile(\"a.trace\", \"\");",
            "Cannot write 'a.trace': it is the trace that is being recorded.\n",
        ),
    ] {
        let directory = create_copy_program(last_line);
        let recorded = directory.run_with_input("typed", "brolga record a.lox data.txt");
        assert!(recorded.1.starts_with("é!\ntyped\n") && recorded.2.starts_with(message), "{recorded:?}");
        assert_eq!(directory.try_read_text("copy.txt").unwrap(), "é!");

        let trace = fs::read(directory.0.path().join("a.trace")).unwrap();
        let other = TestDirectory::new().with_file("a.trace", trace).with_file("absent/a", "present");
        assert_eq!(other.run("brolga replay a.trace"), recorded);
        let (_, output, _) = other.run_with_input("print text", "brolga debug a.trace");
        let time = recorded.1.lines().last().unwrap();
        assert!(
            [message, &format!("| {time}\n"), "text = \"é\""].iter().all(|part| output.contains(part)),
            "{output}"
        );
        assert_eq!(
            [other.try_read_text("copy.txt"), other.try_read_text("absent/a")],
            [None, Some("present".into())]
        );
    }
}

#[test]
fn a_trace_does_not_replace_a_file_that_an_argument_names() {
    let directory = create_copy_program("");
    assert_eq!(directory.run("brolga record a.lox -o data.txt data.txt").0, 64);
    assert_eq!(directory.try_read_text("data.txt").unwrap(), "é");
}

#[test]
fn without_a_trace_writes_stay_in_memory() {
    for (last_line, expected) in [
        ("writeFile(\"data.txt\", \"new\"); print readFile(\"data.txt\");", "| new\n"),
        ("writeFile(\"/dev/null\", \"x\"); print len(readFile(\"/dev/null\"));", "| 0\n"),
        ("writeFile(\"absent/a\", \"\");", "Cannot write 'absent/a': No such file or directory."),
        ("writeFile(\".\", \"\");", "Cannot write '.': Is a directory."),
        ("readFile(\"/dev/zero\");", "the debugger reads only regular files"),
    ] {
        let directory = create_copy_program(last_line);
        let (_, output, _) = directory.run_with_input("end", "brolga debug a.lox data.txt");
        assert!(output.contains("| é!\n") && output.contains(expected), "{output}");
        assert_eq!(
            [directory.try_read_text("copy.txt"), directory.try_read_text("data.txt")],
            [None, Some("é".into())]
        );
    }
}

#[test]
fn re_execution_ignores_later_changes_to_a_file() {
    let directory = create_copy_program("");
    let mut command = directory.create_command("brolga debug a.lox data.txt");
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(child.stdout.take().unwrap()).lines().map(Result::unwrap);
    // The debugger has run to the end when it reports the first step.
    assert!(lines.next().unwrap().starts_with("step 1 of 6"));
    fs::write(directory.0.path().join("data.txt"), "changed").unwrap();
    fs::remove_file(directory.0.path().join("link.txt")).unwrap();
    child.stdin.take().unwrap().write_all(b"step 3\nprint text\n").unwrap();
    let lines: Vec<String> = lines.collect();
    assert!(lines.contains(&"| é!".to_owned()) && lines.contains(&"text = \"é\"".to_owned()), "{lines:?}");
    assert!(child.wait().unwrap().success());
}

#[test]
fn a_trace_holds_its_standard() {
    let directory = TestDirectory::new().with_file("a.lox", "print len;");
    for standard in ["book", "extended"] {
        let recorded = directory.run(&format!("brolga record --std {standard} a.lox -o a.trace"));
        assert_eq!(recorded.0, if standard == "book" { 70 } else { 0 });
        assert_eq!(directory.run("brolga replay a.trace"), recorded);
    }
}

#[test]
fn the_first_format_has_the_languages_of_its_release() {
    let directory = TestDirectory::new()
        .with_file("lox.trace", include_bytes!("traces/version-1-lox.trace"))
        .with_file("fun.trace", include_bytes!("traces/version-1-fun.trace"))
        .with_file("kaleidoscope.trace", include_bytes!("traces/version-1-kaleidoscope.trace"));
    let (status, output, errors) = directory.run("brolga replay lox.trace");
    assert_eq!((status, &*output), (70, "120\n"));
    assert!(errors.starts_with("Undefined variable 'len'.\n[line 2] in script\n"), "{errors}");
    // It calls a variable named `keys`.
    assert_eq!(directory.run("brolga replay fun.trace"), create_output(0, "2\n", ""));
    assert_eq!(directory.run("brolga replay kaleidoscope.trace"), create_output(0, "", ""));
    let (_, output, _) = directory.run_with_input("end", "brolga debug kaleidoscope.trace");
    assert!(output.ends_with("The program has finished.\n"), "{output}");
}
