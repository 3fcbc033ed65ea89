//! The REPL and diagnostics, through a real pseudo-terminal.

use std::os::unix::process::CommandExt;
use std::process::Command;

use rexpect::session::{PtySession, spawn_command};

use crate::TestDirectory;

const TIMEOUT_MS: u64 = 60_000;
const UP: &str = "\x1b[A";
const LEFT: &str = "\x1b[D";
const CTRL_C: &str = "\x03";
const CTRL_D: &str = "\x04";

/// The line editor writes this when it is done with a line. Until then, it may draw the prompt again.
pub const LINE_ACCEPTED: &str = "\x1b[?2004l";

/// The pseudo-terminal, and the prompt of the REPL in it.
pub struct Terminal(PtySession, String);

impl Terminal {
    fn spawn(command: Command) -> Terminal {
        Terminal(spawn_command(command, Some(TIMEOUT_MS)).unwrap(), "lox> ".to_owned())
    }

    fn start_repl(directory: &TestDirectory) -> Terminal {
        let mut terminal = Terminal::spawn(directory.create_command("brolga"));
        assert!(terminal.read_until("lox> ").contains(":help"));
        terminal
    }

    /// Starts the REPL of `language`, with the environment `variables`.
    pub fn start_language(directory: &TestDirectory, variables: &str, language: &str) -> Terminal {
        let mut terminal =
            Terminal::spawn(directory.create_command(&format!("{variables} brolga repl --lang {language}")));
        terminal.1 = format!("{language}> ");
        terminal.read_until(&format!("{language}> "));
        terminal
    }

    pub fn send_keys(&mut self, keys: &str) {
        self.0.send(keys).unwrap();
        self.0.flush().unwrap();
    }

    /// Waits for `text`, and returns the output that precedes it.
    pub fn read_until(&mut self, text: &str) -> String {
        self.0.exp_string(text).unwrap()
    }

    fn start_line(&mut self, keys: &str) {
        self.send_keys(&format!("{keys}\r"));
        self.read_until(LINE_ACCEPTED);
    }

    /// Sends a line, and returns the output lines before the next prompt.
    pub fn enter_line(&mut self, keys: &str) -> Vec<String> {
        self.start_line(keys);
        let output = self.read_until(&self.1.clone());
        let response = output.rsplit_once('\n').map_or("", |(response, _drawing_of_prompt)| response);
        response.lines().map(|line| line.trim_end().to_owned()).filter(|line| !line.is_empty()).collect()
    }

    pub fn enter_incomplete_line(&mut self, keys: &str) {
        self.start_line(keys);
        self.read_until("... ");
    }
}

#[test]
fn lines_can_be_edited_completed_and_recalled() {
    let directory = TestDirectory::new();
    let mut terminal = Terminal::start_repl(&directory);
    assert_eq!(terminal.enter_line(&format!("13{LEFT}2")), ["123"]);
    terminal.enter_line("var counter = 0;");
    assert_eq!(terminal.enter_line("coun\t = cou\t + 1"), ["1"]);
    assert_eq!(terminal.enter_line(UP), ["2"]);
    assert_eq!(terminal.enter_line(":ti\t"), ["Timing is on."]);
}

#[test]
fn tab_completes_the_library() {
    let directory = TestDirectory::new();
    let mut terminal = Terminal::start_repl(&directory);
    assert_eq!(terminal.enter_line("Li\t(2, mat\t.flo\t(1.5)).inde\t(1)"), ["0"]);
}

#[test]
fn every_line_of_an_unbracketed_paste_runs() {
    let directory = TestDirectory::new();
    let mut terminal = Terminal::start_repl(&directory);
    // This is longer than the editor's 1 KiB buffer.
    let calls = "add(1);\r".repeat(300);
    terminal.send_keys(&format!("var sum = 0;\rfun add(n) {{\r\tsum = sum + n;\r}}\r{calls}sum * 1001\r"));
    terminal.read_until("300300");
}

#[test]
fn lines_typed_while_code_runs_are_kept() {
    let directory = TestDirectory::new();
    let mut terminal = Terminal::start_repl(&directory);
    // A read of the terminal returns one line, so the code takes the first and leaves the rest.
    terminal.start_line("print \"started\"; getc();");
    terminal.read_until("started");
    terminal.send_keys("\rvar a = 6;\rvar b = 7;\ra * b * 101\r1000 + ");
    terminal.read_until("4242");
    terminal.send_keys("234\r");
    terminal.read_until("1234");
}

#[test]
fn the_repl_reads_a_terminal_that_was_left_non_blocking() {
    let directory = TestDirectory::new();
    let mut command = directory.create_command("brolga");
    // SAFETY: The closure makes only a system call.
    unsafe { command.pre_exec(|| Ok(rustix::io::ioctl_fionbio(std::io::stdin(), true)?)) };
    let mut terminal = Terminal::spawn(command);
    terminal.read_until("lox> ");
    assert_eq!(terminal.enter_line("6 * 7"), ["42"]);
}

#[test]
fn tab_completes_the_file_to_load() {
    let directory = TestDirectory::new().with_file("a library.lox", "print \"loaded\";");
    assert_eq!(Terminal::start_repl(&directory).enter_line(":load a\t"), ["loaded"]);
}

#[test]
fn history_keeps_whole_inputs_for_the_next_session() {
    let directory = TestDirectory::new();
    let mut first = Terminal::start_repl(&directory);
    first.enter_incomplete_line("6 *");
    assert_eq!(first.enter_line("7"), ["42"]);
    first.send_keys(CTRL_D);
    first.0.exp_eof().unwrap();
    assert_eq!(Terminal::start_repl(&directory).enter_line(UP), ["42"]);
}

#[test]
fn a_full_history_is_replaced_atomically() {
    let directory = TestDirectory::new();
    let state_directory = directory.0.path().join(".local/state/brolga");
    let (path, old_inode) = (state_directory.join("lox-history"), state_directory.join("old-inode"));
    let format_entries =
        |range: std::ops::Range<u32>| range.fold("#V2\n".to_owned(), |text, n| format!("{text}{n}\n"));
    std::fs::create_dir_all(&state_directory).unwrap();
    std::fs::write(&path, format_entries(0..1000)).unwrap();
    std::fs::hard_link(&path, &old_inode).unwrap();
    assert_eq!(Terminal::start_repl(&directory).enter_line("1000"), ["1000"]);
    assert!(std::fs::read_to_string(path).unwrap() == format_entries(1..1001));
    assert!(std::fs::read_to_string(old_inode).unwrap() == format_entries(0..1000));
}

#[test]
fn ctrl_c_drops_an_unfinished_input() {
    let directory = TestDirectory::new();
    let mut terminal = Terminal::start_repl(&directory);
    terminal.enter_incomplete_line("fun f() {");
    terminal.send_keys(CTRL_C);
    terminal.read_until("lox> ");
    assert_eq!(terminal.enter_line("1"), ["1"]);
}

#[test]
fn ctrl_c_stops_running_code_and_keeps_definitions() {
    let directory = TestDirectory::new();
    let mut terminal = Terminal::start_repl(&directory);
    terminal.enter_line("var kept = 7; fun fib(n) { if (n < 2) return n; return fib(n - 1) + fib(n - 2); }");
    for endless in ["while (true) {}", "for (;;) \"a\" + chr(98);", "fib(1000);"] {
        terminal.start_line(&format!("print \"started\"; {endless}"));
        terminal.read_until("started");
        terminal.send_keys(CTRL_C);
        assert!(terminal.read_until("lox> ").contains("Interrupted"), "{endless}");
        assert_eq!(terminal.enter_line("fib(kept)"), ["13"]);
    }
}

#[test]
fn ctrl_c_in_an_optimised_loop_keeps_the_last_assignments() {
    let directory = TestDirectory::new();
    let mut terminal = Terminal::start_repl(&directory);
    terminal.enter_line("var count = 0; var items = List(100, 0);");
    terminal.start_line("while (true) { count += 1; for (var i = 0; i < 100; i += 1) items[i] = count; if (count == 9) print 6 * 7; }");
    terminal.read_until("42");
    terminal.send_keys(CTRL_C);
    assert!(terminal.read_until("lox> ").contains("Interrupted"));
    assert_eq!(terminal.enter_line("count >= 9 and count - items[99] <= 1"), ["true"]);
}

#[test]
fn a_stack_overflow_returns_to_the_prompt() {
    let directory = TestDirectory::new();
    let mut terminal = Terminal::start_repl(&directory);
    terminal.enter_line("var kept = 7; fun forever() { forever(); }");
    assert!(terminal.enter_line("forever();")[0].contains("Stack overflow."));
    assert_eq!(terminal.enter_line("kept"), ["7"]);
}

#[test]
fn errors_show_the_source_in_colour_unless_that_is_turned_off() {
    let directory = TestDirectory::new().with_file("a.lox", "print this;");
    let output = |no_colour: &str| {
        let mut command = directory.create_command("brolga a.lox");
        command.env("NO_COLOR", no_colour);
        Terminal::spawn(command).0.exp_eof().unwrap()
    };
    assert!(output("").contains("\x1b["));
    assert!(output("1").contains("1 | print this;\r\n  |       ^^^^"));
}

#[test]
fn run_time_errors_show_the_source_in_colour_unless_that_is_turned_off() {
    let directory = TestDirectory::new().with_file("a.lox", "var node;\nprint node.next;");
    for line in directory.prepare_engines("a.lox") {
        let read_output = |variable: &str| {
            Terminal::spawn(directory.create_command(&format!("{variable} {line}"))).0.exp_eof().unwrap()
        };
        assert!(read_output("").contains("\x1b[91m^^^^ nil has no property 'next'\x1b[0m"), "{line}");
        for variable in ["NO_COLOR=1", "CLICOLOR=0"] {
            let expected = "2 | print node.next;\r\n  |            ^^^^ nil has no property 'next'\r\n";
            assert!(read_output(variable).contains(expected), "{variable} {line}");
        }
    }
}
