//! How each command that writes a file treats an existing file.

use std::fs::{self, File, Permissions};
use std::os::unix::fs::{FileTypeExt, MetadataExt, PermissionsExt, symlink};
use std::process::Command;
use std::thread;

use serde_json::json;

use crate::signals::DapClient;
use crate::{TestDirectory, create_output, run_to_completion};

const ECHO: &str = "print getc();\n";

/// Commands that write the file `OUT`, each with its standard input.
const WRITERS: [(&str, &str); 5] = [
    ("build a.lox -o OUT", ""),
    ("build -c a.lox -o OUT", ""),
    ("record a.lox -o OUT", ""),
    ("explore a.lox --html OUT", ""),
    ("debug a.lox", "export OUT"),
];

fn run_writer(directory: &TestDirectory, (arguments, input): (&str, &str), output: &str) {
    let result = directory.run_with_input(
        input.replace("OUT", output),
        &format!("brolga {}", arguments.replace("OUT", output)),
    );
    assert_eq!((result.0, &*result.2), (0, ""), "{arguments}");
}

fn read_file(directory: &TestDirectory, name: &str) -> Vec<u8> {
    fs::read(directory.0.path().join(name)).unwrap()
}

fn get_mode(directory: &TestDirectory, name: &str) -> u32 {
    fs::metadata(directory.0.path().join(name)).unwrap().mode() & 0o7777
}

#[test]
fn build_without_an_output_option_keeps_other_files() {
    let directory = TestDirectory::new()
        .with_file("p.lox", ECHO)
        .with_file("p.lox.bak", "print 2;")
        .with_file("tool.lox", ECHO)
        .with_script("tool", "echo script")
        .with_file("tool.o", "notes")
        .with_file("native.lox", ECHO)
        .with_file("native.c", "int main(void) { return 0; }")
        .with_script("compile", "cc -c native.c && cc native.o -o native")
        .with_file("a.out", "notes");
    assert_eq!(directory.run("compile"), create_output(0, "", ""));
    for (arguments, name) in [
        ("tool.lox", "tool"),
        ("-c tool.lox", "tool.o"),
        ("--lang lox p.lox.bak", "p.lox"),
        ("native.lox", "native"),
        ("-c native.lox", "native.o"),
        ("-", "a.out"),
    ] {
        let expected = read_file(&directory, name);
        let message = format!(
            "error: {name} exists and is not the output of an earlier build; name the output with -o\n"
        );
        assert_eq!(
            directory.run_with_input(ECHO, &format!("brolga build {arguments}")),
            create_output(64, "", &message)
        );
        assert_eq!(read_file(&directory, name), expected, "{name}");
    }
    assert_eq!(directory.run("brolga build tool.lox -o tool"), create_output(0, "", ""));
    assert_eq!(directory.run_with_input("A", "tool"), create_output(0, "65\n", ""));
}

#[test]
fn build_without_an_output_option_replaces_an_earlier_build() {
    let directory = TestDirectory::new()
        .with_file("a.lox", ECHO)
        .with_file("b.k", "def f(x) x;")
        .with_script("strip-a", "strip a");
    for arguments in ["a.lox", "-O --strip a.lox", "-c a.lox", "-c --strip b.k"] {
        for _ in 0..2 {
            assert_eq!(
                directory.run(&format!("brolga build {arguments}")),
                create_output(0, "", ""),
                "{arguments}"
            );
        }
    }
    assert_eq!(directory.run("strip-a"), create_output(0, "", ""));
    let directory = directory.with_file("a.lox", "print 2;");
    assert_eq!(directory.run("brolga build a.lox"), create_output(0, "", ""));
    assert_eq!(directory.run("a"), create_output(0, "2\n", ""));
}

#[test]
fn no_command_replaces_an_input() {
    let directory = TestDirectory::new()
        .with_file("a.lox", ECHO)
        .with_file("comment.lox", "// empty\n")
        .with_file("in.txt", "input")
        .with_file("f.c", "void f(void) {}")
        .with_script("compile", "cc -shared -fPIC f.c -o f.so");
    assert_eq!(directory.run("compile"), create_output(0, "", ""));
    for (arguments, name) in [
        ("record a.lox -o in.txt", "in.txt"),
        ("build a.lox -o in.txt", "in.txt"),
        ("build a.lox --link f.so -o ./f.so", "f.so"),
        ("explore a.lox --input comment.lox --html ./comment.lox", "comment.lox"),
        ("check comment.lox --write-signatures --signatures ./comment.lox", "comment.lox"),
    ] {
        let expected = read_file(&directory, name);
        let mut command = directory.create_command(&format!("brolga {arguments}"));
        command.stdin(File::open(directory.0.path().join("in.txt")).unwrap());
        let (status, _, errors) = run_to_completion(command);
        assert!(status == 64 && errors.contains("or another input"), "{arguments}: {errors}");
        assert_eq!(read_file(&directory, name), expected, "{arguments}");
    }
}

#[test]
fn export_does_not_replace_an_input() {
    let directory =
        TestDirectory::new().with_file("crlf.lox", "print 1;\r\nprint 2;\r\n").with_file("in.txt", "input");
    fs::hard_link(directory.0.path().join("in.txt"), directory.0.path().join("hard")).unwrap();
    directory.run("brolga record crlf.lox");
    let assert_rejected = |directory: &TestDirectory, arguments: &str, name: &str| {
        let expected = read_file(directory, name);
        let (_, _, errors) =
            directory.run_with_input(format!("export ./{name}"), &format!("brolga debug {arguments}"));
        assert!(errors.contains("or another input"), "{name}: {errors}");
        assert_eq!(read_file(directory, name), expected, "{name}");
    };
    for name in ["crlf.lox", "in.txt", "hard"] {
        assert_rejected(&directory, "crlf.lox --input in.txt", name);
    }
    assert_rejected(&directory.with_file("crlf.lox", "print \"edited\";"), "crlf.trace", "crlf.lox");
}

#[test]
fn export_does_not_replace_a_source_that_an_editor_has_saved() {
    let directory = TestDirectory::new()
        .with_file("a.lox", ECHO)
        .with_file("in.txt", "input")
        .with_file("saved", "print \"edited\";");
    let mut client = DapClient::start(directory.create_command("brolga dap"));
    assert_eq!(
        client.send_request("launch", json!({"program": "a.lox", "input": "in.txt"}))["success"],
        true
    );
    fs::rename(directory.0.path().join("saved"), directory.0.path().join("a.lox")).unwrap();
    for (name, expected) in [("a.lox", "print \"edited\";"), ("in.txt", "input")] {
        let response = client
            .send_request("evaluate", json!({"expression": format!(":export ./{name}"), "context": "repl"}));
        assert!(response.to_string().contains("or another input"), "{response}");
        assert_eq!(read_file(&directory, name), expected.as_bytes());
    }
}

/// A file that is replaced by `rename` is never truncated, so no failure can leave part of it.
#[test]
fn outputs_are_replaced_atomically_and_keep_their_permissions() {
    for (writer, expected_mode) in WRITERS.into_iter().zip([0o750, 0o640, 0o600, 0o640, 0o640]) {
        let directory = TestDirectory::new().with_file("a.lox", ECHO).with_file("out", "old");
        let path = directory.0.path().join("out");
        fs::set_permissions(&path, Permissions::from_mode(0o640)).unwrap();
        fs::hard_link(&path, directory.0.path().join("old-inode")).unwrap();
        run_writer(&directory, writer, "out");
        assert_eq!(read_file(&directory, "old-inode"), b"old", "{writer:?}");
        assert_ne!(read_file(&directory, "out"), b"old", "{writer:?}");
        assert_eq!(get_mode(&directory, "out"), expected_mode, "{writer:?}");
    }
}

#[test]
fn outputs_can_be_fifos_devices_and_dangling_links() {
    for writer in WRITERS {
        let directory = TestDirectory::new().with_file("a.lox", ECHO);
        let (link, fifo) = (directory.0.path().join("link"), directory.0.path().join("fifo"));
        symlink("target", &link).unwrap();
        run_writer(&directory, writer, "link");
        assert!(link.is_symlink(), "{writer:?}");

        assert!(Command::new("mkfifo").arg(&fifo).status().unwrap().success());
        let reader = thread::spawn({
            let fifo = fifo.clone();
            move || fs::read(fifo).unwrap()
        });
        run_writer(&directory, writer, "fifo");
        assert!(reader.join().unwrap() == read_file(&directory, "target"), "{writer:?}");
        assert!(fs::metadata(fifo).unwrap().file_type().is_fifo());

        run_writer(&directory, writer, "/dev/null");
    }
}

#[test]
fn dev_stdout_appends_to_a_redirected_file() {
    let directory = TestDirectory::new().with_file("a.lox", ECHO).with_file("log", "old");
    assert_eq!(directory.run("brolga build -c a.lox"), create_output(0, "", ""));
    let mut command = directory.create_command("brolga build -c a.lox -o /dev/stdout");
    command.stdout(File::options().append(true).open(directory.0.path().join("log")).unwrap());
    assert_eq!(run_to_completion(command), create_output(0, "", ""));
    assert!(read_file(&directory, "log") == [b"old".to_vec(), read_file(&directory, "a.o")].concat());
}

#[test]
fn record_keeps_earlier_traces_under_numbered_names() {
    let directory = TestDirectory::new().with_file("a.lox", ECHO);
    assert_eq!(directory.run_with_input("A", "brolga record a.lox"), create_output(0, "65\n", ""));
    for (input, backup) in [("B", "a.1.trace\n"), ("C", "a.2.trace\n")] {
        let (status, _, errors) = directory.run_with_input(input, "brolga record a.lox");
        assert!(status == 0 && errors.ends_with(backup), "{errors}");
    }
    for (name, expected) in [("a.1.trace", "65\n"), ("a.2.trace", "66\n"), ("a.trace", "67\n")] {
        assert_eq!(directory.run(&format!("brolga replay {name}")), create_output(0, expected, ""));
        assert_eq!(get_mode(&directory, name), 0o600);
    }
    assert_eq!(directory.run_with_input("D", "brolga record a.lox -o a.trace"), create_output(0, "68\n", ""));
    let directory = directory.with_file("a.lox", "print;");
    assert_eq!(directory.run("brolga record a.lox").0, 65);
    assert_eq!(directory.run("brolga replay a.trace"), create_output(0, "68\n", ""));
    assert!(!directory.0.path().join("a.3.trace").exists());
}

#[test]
fn no_command_replaces_redirected_standard_output_or_error() {
    for (arguments, input) in WRITERS {
        for is_stderr in [false, true] {
            let directory = TestDirectory::new()
                .with_file("a.lox", ECHO)
                .with_file("OUT", "old\n")
                .with_file("input", input);
            let log = File::options().append(true).open(directory.0.path().join("OUT")).unwrap();
            let mut command = directory.create_command(&format!("brolga {arguments}"));
            command.stdin(File::open(directory.0.path().join("input")).unwrap());
            if is_stderr {
                command.stderr(log)
            } else {
                command.stdout(log)
            };
            let (status, _, errors) = run_to_completion(command);
            let contents = String::from_utf8_lossy(&read_file(&directory, "OUT")).into_owned();
            assert!(contents.starts_with("old\n"), "{arguments}");
            assert!((contents + &errors).contains("is redirected to OUT"), "{arguments}: {errors}");
            // The debugger reports a failed command and continues.
            assert_eq!(status, if input.is_empty() { 64 } else { 0 }, "{arguments}");
        }
    }
}
