//! Standard streams that are closed, full or non-blocking.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};
use std::thread;
use std::time::Duration;

use rustix::io::{ioctl_fionbio, ioctl_fionread};

use crate::{TestDirectory, create_output, run_to_completion};

fn close_descriptor(mut command: Command, descriptor: i32) -> Command {
    // SAFETY: The closure makes only a system call.
    unsafe {
        command.pre_exec(
            move || if libc::close(descriptor) == 0 { Ok(()) } else { Err(io::Error::last_os_error()) },
        )
    };
    command
}

/// Returns true if every thread of `child` is asleep in a system call, or has exited.
fn is_blocked_or_finished(child: &Child) -> bool {
    fs::read_dir(format!("/proc/{}/task", child.id())).unwrap().flatten().all(|task| {
        let status = fs::read_to_string(task.path().join("status")).unwrap_or_default();
        status.contains("State:\tS") || status.contains("State:\tZ")
    })
}

fn wait_until(condition: impl Fn() -> bool) {
    for _ in 0..12_000 {
        if condition() {
            return;
        }
        thread::sleep(Duration::from_millis(5));
    }
    panic!("the condition is still false after 60 s");
}

#[test]
fn closed_or_full_standard_output_is_an_error_in_every_command() {
    let directory =
        TestDirectory::new().with_file("a.lox", "print 1; // expect: 1").with_file("commands", ":help\n");
    assert_eq!(directory.run("brolga build a.lox").0, 0);
    assert_eq!(directory.run("brolga record a.lox -o saved.trace").0, 0);
    for line in [
        "a",
        "brolga run a.lox",
        "brolga record a.lox -o new.trace",
        "brolga replay saved.trace",
        "brolga debug a.lox",
        "brolga emit ast a.lox",
        "brolga test a.lox",
        "brolga repl",
        "brolga header",
        "brolga --help",
        "brolga --version",
        "brolga help run",
    ] {
        let create_command = || {
            let mut command = directory.create_command(line);
            command.stdin(File::open(directory.0.path().join("commands")).unwrap());
            command
        };
        let (status, _, errors) = run_to_completion(close_descriptor(create_command(), 1));
        assert!(status == 74 && errors.contains("Bad file descriptor"), "{line}: {status}, {errors}");

        let mut command = create_command();
        command.stdout(File::create("/dev/full").unwrap());
        let (status, _, errors) = run_to_completion(command);
        assert!(status == 74 && errors.contains("No space left"), "{line}: {status}, {errors}");
    }
}

#[test]
fn a_closed_stream_that_loses_no_output_is_not_an_error() {
    let directory =
        TestDirectory::new().with_file("silent.lox", "var a = 1;").with_file("reader.lox", "print getc();");
    for (name, descriptor, expected) in [("silent", 1, ""), ("reader", 0, "-1\n"), ("reader", 2, "-1\n")] {
        assert_eq!(directory.run(&format!("brolga build {name}.lox")).0, 0);
        for line in [name, &format!("brolga {name}.lox")] {
            let command = close_descriptor(directory.create_command(line), descriptor);
            assert_eq!(
                run_to_completion(command),
                create_output(0, expected, ""),
                "{line}, descriptor {descriptor}"
            );
        }
    }
}

#[test]
fn non_blocking_output_waits_for_a_slow_reader() {
    let program = format!("for (var i = 0; i < 50000; i = i + 1) print i;\n{}", "nil;\n".repeat(10_000));
    let directory =
        TestDirectory::new().with_file("a.lox", program).with_file("invalid.lox", "@\n".repeat(10_000));
    let directory = directory
        .with_shared_library(
            "show.so",
            "#include <stdio.h>\ndouble show(double x) { return printf(\"%g\\n\", x); }",
            "",
        )
        .with_file("a.k", "extern show(x); extern printd(x); for i = 0, i < 20000 in show(i) + printd(i);");
    assert_eq!(directory.run("brolga build a.lox").0, 0);
    assert_eq!(directory.run("brolga record a.lox -o saved.trace").0, 0);
    for line in [
        "a",
        "brolga a.lox",
        "brolga record a.lox -o new.trace",
        "brolga replay saved.trace",
        "brolga emit tokens a.lox",
        "brolga invalid.lox",
        "brolga run --link show.so a.k",
    ] {
        let (expected_status, expected_output, expected_errors) = directory.run(line);
        let (mut reader, writer) = io::pipe().unwrap();
        ioctl_fionbio(&writer, true).unwrap();
        let mut child = directory
            .create_command(line)
            .stdout(writer.try_clone().unwrap())
            .stderr(writer)
            .spawn()
            .unwrap();
        wait_until(|| ioctl_fionread(&reader).unwrap() > 0 && is_blocked_or_finished(&child));
        let mut output = String::new();
        reader.read_to_string(&mut output).unwrap();
        assert_eq!(child.wait().unwrap().code(), Some(expected_status), "{line}");
        assert!(output == expected_output + &expected_errors, "{line}: {} bytes", output.len());
    }
}

#[test]
fn non_blocking_input_waits_for_a_slow_writer() {
    let directory = TestDirectory::new().with_file("a.lox", "getc(); print getc();");
    assert_eq!(directory.run("brolga build a.lox").0, 0);
    // The input arrives in two parts, which split the UTF-8 of "é".
    let (data, source): ([&[u8]; 2], [&[u8]; 2]) = ([b"a\xC3", b"\xA9"], [b"print \"\xC3", b"\xA9\";\n"]);
    for (line, parts, expected) in [
        ("a", data, "233\n"),
        ("brolga a.lox", data, "233\n"),
        ("brolga record a.lox", data, "233\n"),
        ("brolga run -", source, "é\n"),
        ("brolga repl", source, "é\n"),
        ("brolga debug a.lox", [b"print 6 ", b"* 7\n"], "42\n"),
    ] {
        let (reader, mut writer) = io::pipe().unwrap();
        ioctl_fionbio(&reader, true).unwrap();
        let child = directory
            .create_command(line)
            .stdin(reader.try_clone().unwrap())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        writer.write_all(parts[0]).unwrap();
        wait_until(|| ioctl_fionread(&reader).unwrap() == 0 && is_blocked_or_finished(&child));
        writer.write_all(parts[1]).unwrap();
        drop(writer);
        let result = child.wait_with_output().unwrap();
        let output = String::from_utf8(result.stdout).unwrap();
        assert!(result.status.success() && output.ends_with(expected), "{line}: {}, {output}", result.status);
    }
}

#[test]
fn a_failed_flush_in_a_linked_library_is_an_error() {
    let library = "#include <stdio.h>\ndouble show(double x) { printf(\"%g\", x); return fflush(stdout); }";
    let directory = TestDirectory::new()
        .with_shared_library("show.so", library, "")
        .with_file("a.k", "extern show(x); show(1);");
    assert_eq!(directory.run("brolga build --link show.so a.k").0, 0);
    for line in ["a", "brolga run --link show.so a.k"] {
        assert_eq!(directory.run(line), create_output(0, "1", ""), "{line}");
        let mut command = directory.create_command(line);
        command.stdout(File::create("/dev/full").unwrap());
        let errors = "Cannot write to standard output: No space left on device (os error 28)\n";
        assert_eq!(run_to_completion(command), create_output(74, "", errors), "{line}");
        let mut command = directory.create_command(line);
        command.stdout(io::pipe().unwrap().1);
        assert_eq!(run_to_completion(command), create_output(74, "", ""), "{line}");
    }
}
