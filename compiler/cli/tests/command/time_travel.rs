//! `record`, `replay` and piped `debug`.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Command, Stdio};

use crate::{TestDirectory, create_output};

const ECHO: &str = "var c = getc();\nwhile (c != -1) { print chr(c); c = getc(); }\nprint clock();\nexit(3);";

fn send_signal(child: &Child, name: &str) {
    assert!(Command::new("kill").args([name, &child.id().to_string()]).status().unwrap().success());
}

/// Starts a command whose input stays open, and waits for a line of its output.
fn start_command(
    directory: &TestDirectory,
    line: &str,
    input: &str,
) -> (Child, BufReader<std::process::ChildStdout>, String) {
    let mut child = directory
        .create_command(line)
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::null())
        .spawn()
        .unwrap();
    child.stdin.as_ref().unwrap().write_all(input.as_bytes()).unwrap();
    let (mut output, mut first) = (BufReader::new(child.stdout.take().unwrap()), String::new());
    output.read_line(&mut first).unwrap();
    (child, output, first)
}

#[test]
fn a_trace_replays_without_its_source_or_input() {
    let directory = TestDirectory::new().with_file("echo.lox", ECHO);
    let recorded = directory.run_with_input(b"\xC3\xA9\xC3!", "brolga record echo.lox");
    assert!(recorded.0 == 3 && recorded.1.starts_with("é\n\u{fffd}\n!\n"), "{recorded:?}");
    fs::remove_file(directory.0.path().join("echo.lox")).unwrap();
    assert_eq!(directory.run_with_input("other", "brolga replay echo.trace"), recorded);
    let clock = recorded.1.lines().last().unwrap();
    assert!(directory.run_with_input("end", "brolga debug echo.trace").1.contains(&format!("| {clock}\n")));
}

#[test]
fn a_trace_has_small_constant_overhead() {
    let source = "while (getc() != -1) clock();";
    let directory = TestDirectory::new().with_file("a.lox", source);
    directory.run_with_input("x".repeat(100_000), "brolga record a.lox");
    let size = fs::metadata(directory.0.path().join("a.trace")).unwrap().len() as usize;
    assert!(size < source.len() + 100_000 * (1 + size_of::<f64>()) + 128, "{size}");
}

#[test]
fn the_first_format_still_opens() {
    let directory = TestDirectory::new().with_file("old.trace", include_bytes!("traces/version-1.trace"));
    let expected = create_output(70, "2\n10\n", "Division by zero.\n[line 6] in mean\n");
    assert_eq!(directory.run("brolga replay old.trace"), expected);
    assert!(directory.run_with_input("print sum", "brolga debug old.trace").1.ends_with("sum = 10\n"));
}

#[test]
fn every_corrupt_trace_is_rejected() {
    let trace = include_bytes!("traces/version-1.trace");
    let assert_rejected = |bytes: &[u8]| {
        let (status, output, errors) =
            TestDirectory::new().with_file("a.trace", bytes).run("brolga replay a.trace");
        assert_eq!((status, output.as_str()), (65, ""), "{errors}");
        errors
    };
    for position in (0..trace.len()).step_by(7).chain([trace.len() - 1]) {
        let mut changed = trace.to_vec();
        changed[position] ^= 0x40;
        assert_rejected(&changed);
        assert_rejected(&trace[..position]);
    }
    assert!(assert_rejected(&trace[..100]).contains("damaged: unexpected end of file"));
    assert!(assert_rejected(&[&trace[..12], &[3], &trace[13..]].concat()).contains("format version 3"));
    assert!(assert_rejected(b"print 1;").contains("not a Brolga trace"));
}

#[test]
fn a_divergent_replay_is_reported() {
    let record_trace = |source: &str| {
        let directory = TestDirectory::new().with_file("a.lox", source);
        directory.run("brolga record a.lox");
        fs::read(directory.0.path().join("a.trace")).unwrap()
    };
    const SUMMARY_END: usize = 66;
    for (other, reason) in [
        ("print 2;", "its output is different"),
        ("print clock();", "it asked for more input"),
        ("print 1; exit(1);", "it ended with status 1, not 0"),
    ] {
        let directory = TestDirectory::new().with_file(
            "a.trace",
            [&record_trace("print 1;")[..SUMMARY_END], &record_trace(other)[SUMMARY_END..]].concat(),
        );
        let (status, _, errors) = directory.run("brolga replay a.trace");
        assert!(
            status == 70 && errors.ends_with(&format!("diverged from the recording: {reason}\n")),
            "{errors}"
        );
        assert!(directory.run("brolga debug a.trace").1.contains(reason));
    }
}

#[test]
fn a_stack_overflow_replays_to_the_same_depth() {
    let directory =
        TestDirectory::new().with_file("deep.lox", "fun down(n) { print n; down(n + 1); }\ndown(1);");
    let (recorded, replayed) =
        (directory.run("brolga record deep.lox"), directory.run("brolga replay deep.trace"));
    assert!(recorded.0 == 70 && replayed.0 == 70 && replayed.2.starts_with("Stack overflow.\n"));
    assert!(recorded.1 == replayed.1);
    let output = directory.run_with_input("back\nprint n", "brolga debug deep.trace").1;
    assert!(
        output.contains("Stack overflow.")
            && output.ends_with(&format!("n = {}\n", recorded.1.lines().last().unwrap()))
    );
}

#[test]
fn an_interrupted_or_killed_run_replays_to_its_last_step() {
    let counting = "for (var n = 0; true; n = n + 1) print n;";
    // All steps of an iteration are counted before its last output.
    let printing_last = "while (true) print 1;";
    let interrupted = [counting, printing_last, ECHO].map(|source| (source, "-INT"));
    for (source, name) in interrupted.into_iter().chain([(counting, "-KILL"), (ECHO, "-KILL")]) {
        let directory = TestDirectory::new().with_file("a.lox", source);
        let (mut child, mut output, mut live_output) = start_command(&directory, "brolga record a.lox", "x");
        let _still_open = child.stdin.take();
        // An interrupt just before the program waits for input is not noticed until the next one.
        let reader_thread = std::thread::spawn(move || {
            std::io::Read::read_to_string(&mut output, &mut live_output).map(|_| live_output)
        });
        while child.try_wait().unwrap().is_none() {
            send_signal(&child, name);
        }
        let (live_output, (status, replayed, errors)) =
            (reader_thread.join().unwrap().unwrap(), directory.run("brolga replay a.trace"));
        assert_eq!(status, 130, "{errors}");
        assert!(
            if name == "-INT" { replayed == live_output } else { replayed.starts_with(&live_output) },
            "{source} {name}"
        );
        assert_eq!(errors.contains("killed"), name == "-KILL");
        assert!(
            directory
                .run_with_input("end", "brolga debug a.trace")
                .1
                .ends_with("The recording was stopped here.\n")
        );
    }
}

#[test]
fn a_run_without_output_is_flushed_periodically() {
    const LAST_STEP: std::ops::Range<usize> = 22..30;
    for source in
        ["var a; while (true) a = a or false;", "fun f(n) { return n < 1 or f(n - 1) and f(n - 1); } f(99);"]
    {
        let directory = TestDirectory::new().with_file("a.lox", source);
        let mut child = directory.create_command("brolga record a.lox").spawn().unwrap();
        let has_steps = |trace: Vec<u8>| trace.get(LAST_STEP).is_some_and(|step| step != [0; 8]);
        let saved = (0..3_000).any(|_| {
            std::thread::sleep(std::time::Duration::from_millis(10));
            fs::read(directory.0.path().join("a.trace")).is_ok_and(has_steps)
        });
        child.kill().unwrap();
        child.wait().unwrap();
        assert!(saved, "{source}");
    }
}

#[test]
fn a_trace_is_not_parsed_as_source() {
    let directory = TestDirectory::new().with_file("a.lox", "print 1;");
    directory.run("brolga record a.lox");
    let (status, _, errors) = directory.run("brolga a.trace");
    assert!(status == 64 && errors.contains("`brolga replay` runs it"), "{errors}");
}

#[test]
fn unrecordable_programs_are_rejected() {
    let directory = TestDirectory::new().with_file("a.lox", "print 1;").with_file("bad.lox", "print;");
    for command in ["record", "debug"] {
        let (status, _, errors) = directory.run(&format!("brolga {command} a.lox --link libm.so.6"));
        assert!(status == 64 && errors.contains("C code can do things that no trace holds"), "{errors}");
        assert_eq!(directory.run(&format!("brolga {command} bad.lox")).0, 65);
    }
    assert!(!directory.0.path().join("bad.trace").exists());
    assert_eq!(directory.run("brolga record a.lox -o a.lox").0, 64);
    assert_eq!(directory.run("brolga record a.lox -o missing/a.trace").0, 74);
}

#[test]
fn invalid_commands_are_reported_and_the_session_continues() {
    let directory = TestDirectory::new().with_file("a.lox", "print getc();").with_file("input", "A");
    let commands = "fly\ngoto\ngoto nowhere\nstep x\nbreak 9\ndelete 4\nframe 3\nexport a.lox\nexport h 0 1\nmark here\nend\ngoto here";
    let (status, output, errors) = directory.run_with_input(commands, "brolga debug a.lox --input input");
    assert_eq!(
        (status, errors.lines().filter(|line| line.starts_with("error: ")).count()),
        (0, 9),
        "{errors}"
    );
    assert!(
        output.contains("| 65\n")
            && output.ends_with("step 1 of 2, line 1 in script\n>   1  print getc();\n"),
        "{output}"
    );
}

#[test]
fn no_process_outlives_the_debugger() {
    let directory = TestDirectory::new().with_file("a.lox", "for (var n = 0; n < 20000000; n = n + 1) {}");
    for is_killed in [false, true] {
        let (mut child, ..) = start_command(&directory, "brolga debug a.lox", "");
        let children = fs::read_to_string(format!("/proc/{0}/task/{0}/children", child.id())).unwrap();
        assert!(children.split_whitespace().count() >= 2);
        if is_killed {
            child.kill().unwrap();
        }
        child.wait().unwrap();
        for child_id in children.split_whitespace() {
            let state = || fs::read_to_string(format!("/proc/{child_id}/stat"));
            // Orphans end by themselves, and it is then for init to reap them.
            while is_killed && state().is_ok_and(|state| !state.contains(") Z")) {
                std::thread::yield_now();
            }
            assert!(is_killed || state().is_err());
        }
    }
}

#[test]
fn until_stops_at_a_location_and_leaves_no_breakpoint() {
    let directory =
        TestDirectory::new().with_file("a.lox", "for (var i = 0; i < 9; i = i + 1)\n  clock();\nprint 1;");
    let commands = "until 2 if i == 5\nprint i\nreverse-until 2\nprint i\ncontinue";
    let (_, output, errors) = directory.run_with_input(commands, "brolga debug a.lox");
    let replies: Vec<&str> = output.lines().filter(|line| !line.starts_with(['>', 's'])).collect();
    assert_eq!((&replies[..], &*errors), (&["i = 5", "i = 4", "| 1", "The program has finished."][..], ""));
    assert!(directory.run_with_input("until 2\nbreak 3", "brolga debug a.lox").1.contains("Breakpoint 1"));
    assert!(
        directory
            .run_with_input("until 2 if j", "brolga debug a.lox")
            .1
            .contains("The condition cannot be tested")
    );
}

#[test]
fn minus_zero_shows_in_every_language() {
    for (name, program) in [
        ("a.lox", "fun f(x) {} f(0 * (0 - 1));"),
        ("a.k", "def f(x) x; f(0 * (0 - 1));"),
        ("a.fun", "fun f(x) [ return x ]\nproc main() [ f(0 * (0 - 1)) ]"),
    ] {
        let (_, output, _) = TestDirectory::new()
            .with_file(name, program)
            .run_with_input("calls f", &format!("brolga debug {name}"));
        assert!(output.contains("f(x = -0)"), "{output}");
    }
}

#[test]
fn a_closure_does_not_show_a_shadowed_global() {
    let program = "var x = 1;\nfun outer(x) {\nfun inner() {\nprint 3;\n}\ninner();\n}\nouter(2);";
    let (_, output, errors) = TestDirectory::new()
        .with_file("a.lox", program)
        .run_with_input("break 4\ncontinue\nprint x\n", "brolga debug a.lox");
    assert!((output.clone() + &errors).contains("there is no variable 'x' here"), "{output}{errors}");
}
