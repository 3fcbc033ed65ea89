//! Programs that read lines and files, and write files.

use std::fs;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::time::{SystemTime, UNIX_EPOCH};

use crate::{ProcessOutput, TestDirectory, create_output};

const CAT: &str = "write(readFile(args()[0]));";
const SAVE: &str = "print 1; writeFile(args()[0], args()[1] + `\\n`); print 3;";

fn assert_error((status, _, errors): ProcessOutput, message: &str) {
    assert!(status == 70 && errors.starts_with(message), "expected `{message}`, found {status}: {errors}");
}

#[test]
fn lines_share_the_buffer_of_standard_input() {
    let source =
        "print [input(), chr(getc()), input(), read(), input(), len(input()), input(), input(), input()];";
    let directory = TestDirectory::new().with_file("a.lox", source);
    let input = format!("\u{feff}one\r\néa\rb\nA\n{}\nlast", "x".repeat(100_000));
    let expected = directory
        .run_with_input(r#"print ["one", "é", `a\rb`, 65, "", 100000, "last", nil, nil];"#, "brolga -");
    let recorders = ["brolga record a.lox", "brolga replay a.trace"].map(str::to_owned);
    for command in directory.prepare_engines("a.lox").iter().chain(&recorders) {
        assert_eq!(directory.run_with_input(&input, command), create_output(0, &expected.1, ""), "{command}");
        if !command.contains("trace") && !command.contains("record") {
            let message = "Cannot read a line of standard input: it is not valid UTF-8.\n";
            assert_error(directory.run_with_input(b"caf\xe9\n", command), message);
            let (status, output) =
                directory.run_in_shell(&format!("BROLGA_MAX_HEAP=1M {command} </dev/zero"), "");
            assert!(status == 70 && output.contains("longer than the maximum string length"), "{output}");
        }
    }
}

#[test]
fn a_read_returns_the_text_or_names_the_cause() {
    let directory = TestDirectory::new()
        .with_file("cat.lox", CAT)
        .with_file("notepad.txt", "\u{feff}é\r\nb\0")
        .with_file("data/empty.txt", "")
        .with_file("large.txt", "x".repeat(2 << 20))
        .with_file("latin1.txt", b"a\ncaf\xe9\n");
    for command in directory.prepare_engines("cat.lox") {
        for (path, expected) in [("notepad.txt", "é\r\nb\0"), ("data/empty.txt", ""), ("/dev/stdin", "a\nb")]
        {
            let output = directory.run_with_input("a\nb", &format!("BROLGA_GC=stress {command} {path}"));
            assert_eq!(output, create_output(0, expected, ""), "{command} {path}");
        }
        let too_long = "it is longer than the maximum string length, 1048576 bytes";
        for (path, cause) in [
            ("missing.txt", "No such file or directory"),
            ("data", "Is a directory"),
            ("latin1.txt", "line 2 is not valid UTF-8"),
            ("large.txt", too_long),
            ("/dev/zero", too_long),
        ] {
            let output = directory.run(&format!("BROLGA_MAX_HEAP=1M {command} {path}"));
            assert_error(output, &format!("Cannot read '{path}': {cause}.\n"));
        }
    }
    let output = directory.run_with_input("readFile(`a\\0b`);", "brolga -");
    assert_error(output, "Cannot read 'a\0b': the path contains a NUL character.\n");
}

#[test]
fn a_write_keeps_links_and_permissions() {
    let directory = TestDirectory::new()
        .with_file("save.lox", SAVE)
        .with_file("private.txt", "old contents")
        .with_file("linked.txt", "old contents")
        .with_symlink("symlink.txt", "private.txt")
        .with_symlink("dangling.txt", "created.txt");
    let get_path = |name| directory.0.path().join(name);
    fs::set_permissions(get_path("private.txt"), PermissionsExt::from_mode(0o640)).unwrap();
    fs::hard_link(get_path("linked.txt"), get_path("hard-link.txt")).unwrap();
    let texts = ["short", "longer-than-the-old-contents", "é"];
    for (command, text) in directory.prepare_engines("save.lox").iter().zip(texts) {
        for (path, target) in
            [("symlink.txt", "private.txt"), ("dangling.txt", "created.txt"), ("hard-link.txt", "linked.txt")]
        {
            assert_eq!(directory.run(&format!("{command} {path} {text}")), create_output(0, "1\n3\n", ""));
            assert_eq!(directory.try_read_text(target), Some(format!("{text}\n")), "{command} {path}");
        }
        for (path, cause) in [
            ("missing/a.txt", "No such file or directory"),
            (".", "Is a directory"),
            ("/dev/full", "No space left on device"),
        ] {
            assert_error(
                directory.run(&format!("{command} {path} x")),
                &format!("Cannot write '{path}': {cause}.\n"),
            );
        }
    }
    assert_eq!(fs::metadata(get_path("private.txt")).unwrap().mode() & 0o777, 0o640);

    // Root may write any file.
    fs::set_permissions(get_path("private.txt"), PermissionsExt::from_mode(0o440)).unwrap();
    let is_writable = fs::File::options().write(true).open(get_path("private.txt")).is_ok();
    let (status, ..) = directory.run("./built private.txt new");
    let expected = if is_writable { (0, "new\n") } else { (70, "é\n") };
    assert_eq!((status, &*directory.try_read_text("private.txt").unwrap()), expected);
}

#[test]
fn a_failed_write_leaves_the_old_contents() {
    let directory = TestDirectory::new()
        .with_file("large.lox", r#"writeFile(args()[0], List(100000, "x").join(""));"#)
        .with_file("data/single.txt", "old")
        .with_file("data/linked.txt", "old");
    fs::hard_link(directory.0.path().join("data/linked.txt"), directory.0.path().join("hard-link.txt"))
        .unwrap();
    for command in directory.prepare_engines("large.lox") {
        for (path, expected) in
            [("data/single.txt", Some("old")), ("data/linked.txt", Some("old")), ("data/new.txt", None)]
        {
            let (status, output) = directory.run_in_shell(&format!("ulimit -f 8; {command} {path}"), "");
            assert!(
                status == 70 && output.starts_with(&format!("Cannot write '{path}': File too large.\n")),
                "{output}"
            );
            assert_eq!(directory.try_read_text(path).as_deref(), expected);
        }
    }
    assert_eq!(fs::read_dir(directory.0.path().join("data")).unwrap().count(), 2);
}

#[test]
fn a_write_to_a_stream_is_in_order_with_print() {
    let directory = TestDirectory::new().with_file("save.lox", SAVE).with_symlink("alias", "/dev/stdout");
    assert_eq!(directory.run_in_shell("mkfifo fifo", "").0, 0);
    for command in directory.prepare_engines("save.lox") {
        for line in [
            "RUN /dev/stdout 2",
            "RUN /dev/stderr 2",
            "RUN alias 2",
            "RUN /dev/fd/3 2 3>&1",
            "RUN out.txt 2 >out.txt; cat out.txt",
            "echo 1 >out.txt; RUN /dev/fd/3 2 3>>out.txt >/dev/null; cat out.txt; echo 3",
            "RUN fifo 2 >/dev/null & echo 1; cat fifo; wait; echo 3",
        ] {
            let line = line.replace("RUN", &command);
            assert_eq!(directory.run_in_shell(&line, ""), (0, "1\n2\n3\n".to_owned()), "{line}");
        }
    }
}

#[test]
fn time_is_seconds_since_the_unix_epoch() {
    let directory = TestDirectory::new().with_file("a.lox", "write(time());");
    let read_time = || SystemTime::now().duration_since(UNIX_EPOCH).unwrap().as_secs_f64();
    for command in directory.prepare_engines("a.lox") {
        let (start, time) = (read_time(), directory.run(&command).1.parse::<f64>().unwrap());
        assert!((start..=read_time()).contains(&time), "{command}: {time}");
    }
}

#[test]
fn fun_copies_a_line_through_a_file() {
    let source = "proc main(argv) [\n  write_file(argv[0], read_line())\n  print(read_file(argv[0]))\n]\n";
    let directory = TestDirectory::new().with_file("a.fun", source);
    for command in directory.prepare_engines("a.fun") {
        let output = directory.run_with_input(format!("{command}\r\n"), &format!("{command} copy.txt"));
        assert_eq!(output, create_output(0, &format!("{command}\n"), ""));
    }
}
