//! The debugger's TUI, in a private tmux server.

use std::process::Command;
use std::thread::sleep;
use std::time::{Duration, Instant};

use crate::TestDirectory;

const TIMEOUT: Duration = Duration::from_secs(60);
const PROGRAM: &str = "class Box {}
var box = Box();
box.size = 1;
box.size = 2;
print chr(27) + \"[2Jplain\";
print box.size;";

/// After the debugger exits, the script reports whether the terminal settings were restored.
const SCRIPT: &str = r#"before=$(stty -g)
sh -c 'echo $$ > pid; exec "$0" debug a.lox' "$1"
echo "status $?, $([ "$(stty -g)" = "$before" ] && echo restored)"
read end"#;

struct Tmux(TestDirectory);

impl Tmux {
    fn start_debugger(source: &str) -> Tmux {
        Tmux::start_debugger_in(TestDirectory::new(), source)
    }

    fn start_debugger_in(directory: TestDirectory, source: &str) -> Tmux {
        let tmux = Tmux(directory.with_file("a.lox", source).with_file("script", SCRIPT));
        tmux.run_command(&[
            "new-session",
            "-d",
            "-x",
            "100",
            "-y",
            "30",
            "sh",
            "script",
            env!("CARGO_BIN_EXE_brolga"),
        ]);
        tmux
    }

    fn run_command(&self, arguments: &[&str]) -> String {
        let mut command = Command::new("tmux");
        command.args(["-u", "-f", "/dev/null", "-S", "socket"]).args(arguments).current_dir(self.0.0.path());
        let output = command.env_remove("NO_COLOR").output().expect("the TUI tests need tmux");
        String::from_utf8(output.stdout).unwrap()
    }

    /// Sends `keys`, waits until the screen contains `expected`, and returns the screen.
    fn send_keys_and_wait(&self, keys: &[&str], expected: &str) -> String {
        self.run_command(&[&["send-keys"], keys].concat());
        let started = Instant::now();
        loop {
            let screen = self.run_command(&["capture-pane", "-p"]);
            if screen.contains(expected) {
                return screen;
            }
            assert!(started.elapsed() < TIMEOUT, "no '{expected}' in:\n{screen}");
            sleep(Duration::from_millis(20));
        }
    }

    fn is_terminal_restored(&self) -> bool {
        self.send_keys_and_wait(&[], "status 0").contains("restored")
            && self.run_command(&["display-message", "-p", "#{alternate_on} #{cursor_flag}"]) == "0 1\n"
    }
}

impl Drop for Tmux {
    fn drop(&mut self) {
        self.run_command(&["kill-server"]);
    }
}

#[test]
fn arrow_keys_step_and_update_the_panes() {
    let tmux = Tmux::start_debugger(PROGRAM);
    tmux.send_keys_and_wait(&[], "step 1 of 7");
    let screen = tmux.send_keys_and_wait(&["Down", "Down", "Down", "Down"], "step 5 of 7");
    assert!(
        screen.contains("5▶") && screen.contains("box = Box#1") && screen.contains("Box#1 {size: 2}"),
        "{screen}"
    );
    let styled = tmux.run_command(&["capture-pane", "-p", "-e"]);
    assert!(
        styled.contains("{size: \x1b[") && !styled.contains("{size: 2"),
        "the changed value is highlighted"
    );
    assert!(tmux.send_keys_and_wait(&["Down"], "step 6 of 7").contains("[2Jplain"));
    assert!(!tmux.send_keys_and_wait(&["Up", "Up"], "{size: 1}").contains("1 \u{fffd}[2Jplain"));
    tmux.send_keys_and_wait(&["?"], "Toggle a breakpoint");
    tmux.send_keys_and_wait(&["q"], "status");
    assert!(tmux.is_terminal_restored());
}

#[test]
fn query_results_are_navigable() {
    let tmux = Tmux::start_debugger(PROGRAM);
    tmux.send_keys_and_wait(&[], "step 1 of 7");
    tmux.send_keys_and_wait(&["End", ":history box.size", "Enter"], "box.size = 2");
    tmux.send_keys_and_wait(&["j", "Enter"], "step 4 of 7");
    tmux.send_keys_and_wait(&["b", "Home", "c"], "Breakpoint 1.");
    assert!(tmux.send_keys_and_wait(&[":print nothing", "Enter"], "no variable 'nothing'").contains("● 4▶"));
}

#[test]
fn every_terminal_size_is_supported() {
    let tmux = Tmux::start_debugger("var a = 1;\nprint a + nil;");
    assert!(tmux.send_keys_and_wait(&[], "Run-time error").contains("step 3 of 3"));
    for (width, height) in [("1", "1"), ("3", "2"), ("200", "3"), ("2", "60"), ("30", "8")] {
        tmux.run_command(&["resize-window", "-x", width, "-y", height]);
        tmux.run_command(&["send-keys", "?", "x", ":help", "Enter", "PageDown", "Tab", ":print 1", "Enter"]);
    }
    tmux.send_keys_and_wait(&["Home"], "step 1 of 3");
    tmux.run_command(&["resize-window", "-x", "120", "-y", "40"]);
    tmux.send_keys_and_wait(&[], "Heap");
}

#[test]
fn an_endless_run_can_be_interrupted_and_a_signal_restores_the_terminal() {
    let tmux = Tmux::start_debugger("while (true) {}");
    tmux.send_keys_and_wait(&[], "Esc interrupts");
    tmux.send_keys_and_wait(&["Escape"], "? keys");
    tmux.send_keys_and_wait(&["c"], "Esc interrupts");
    assert!(tmux.send_keys_and_wait(&["C-c"], "Interrupted.").contains("of at least"));
    let id = std::fs::read_to_string(tmux.0.0.path().join("pid")).unwrap();
    assert!(Command::new("kill").arg(id.trim()).status().unwrap().success());
    assert!(tmux.is_terminal_restored());
}

#[test]
fn closing_the_terminal_ends_the_debugger() {
    let tmux = Tmux::start_debugger(PROGRAM);
    tmux.send_keys_and_wait(&[], "step 1 of 7");
    let id = std::fs::read_to_string(tmux.0.0.path().join("pid")).unwrap();
    tmux.run_command(&["kill-server"]);
    let started = Instant::now();
    // A process that has ended has no executable, even if nothing has waited for it.
    while std::fs::read_link(format!("/proc/{}/exe", id.trim())).is_ok() {
        assert!(started.elapsed() < TIMEOUT, "the debugger outlives its terminal");
        sleep(Duration::from_millis(20));
    }
}

#[test]
fn the_source_pane_follows_the_selected_frame_into_another_file() {
    let directory = TestDirectory::new().with_file("lib.lox", "fun twice(n) {\n  return n * 2;\n}");
    let tmux = Tmux::start_debugger_in(directory, "var a = 1;\nimport \"lib.lox\";\nprint twice(a);");
    tmux.send_keys_and_wait(&[], "step 1 of");
    let screen = tmux.send_keys_and_wait(&[":break lib.lox:2", "Enter", "c"], "Breakpoint 1.");
    assert!(screen.contains("● 2▶   return n * 2;") && screen.contains("script() a.lox:3"), "{screen}");
    assert!(!tmux.send_keys_and_wait(&["["], "3▶ print twice(a);").contains("● 2"));
    tmux.send_keys_and_wait(&["b"], "Breakpoint 2 at a.lox:3");
}
