//! `brolga test` on programs that misbehave. Each of them is bounded, in case the runner fails to stop it.

use std::fs;
use std::path::Path;

use crate::TestDirectory;
use crate::test_runner::assert_fails;

#[test]
fn enforces_the_timeout() {
    let directory = TestDirectory::new().with_file("endless.lox", "while (true) {}");
    assert_fails(&directory, "brolga test --modes run --timeout 0.2 .", "still running after 0.2 s");
}

#[test]
fn enforces_the_output_limit() {
    let directory = TestDirectory::new()
        .with_file("endless.lox", format!("while (true) print \"{}\";", "x".repeat(1000)));
    assert_fails(&directory, "brolga test --modes run .", "wrote more than 256 MiB");
}

/// Runs the shell's `commands` for the second of three tests. They may append process IDs to the file `ids`.
fn assert_costs_one_failure(commands: &str, options: &str, expected: &str) {
    let mut directory = TestDirectory::new().with_file("temporary/kept", "").with_script(
        "interpreter",
        &format!("echo $$ >> ids; mktemp >> paths; echo ok\nif [ $1 = tests/b.lox ]; then\n{commands}\nfi"),
    );
    for name in ["a", "b", "c"] {
        directory = directory.with_file(&format!("tests/{name}.lox"), "// expect: ok");
    }
    let (status, report, _) = directory
        .run(&format!("TMPDIR=temporary brolga test -j1 --interpreter ./interpreter {options} tests"));
    assert_eq!(
        (status, report),
        (1, format!("FAIL tests/b.lox (./interpreter)\n  {expected}\n\n2 passed, 1 failed\n"))
    );
    for id in directory.try_read_text("ids").unwrap().lines() {
        let state = fs::read_to_string(Path::new("/proc").join(id).join("stat")).unwrap_or_default();
        assert!(state.is_empty() || state.contains(") Z"), "still running: {state}");
    }
    assert_eq!(directory.try_read_text("paths").unwrap().lines().count(), 3);
    assert_eq!(fs::read_dir(directory.0.path().join("temporary")).unwrap().count(), 1);
}

#[test]
fn a_program_that_hangs_or_stops_times_out() {
    for commands in ["setsid sleep 60 & echo $! >> ids; wait", "kill -STOP $$"] {
        assert_costs_one_failure(commands, "--timeout 2", "still running after 2 s");
    }
}

#[test]
fn a_daemon_is_killed() {
    assert_costs_one_failure("(setsid sleep 60 & echo $! >> ids)", "", "exited, and left processes running");
}

#[test]
fn a_program_that_forks_too_often_is_killed() {
    let commands = "for index in $(seq 300); do setsid sleep 60 & echo $! >> ids; done; wait";
    assert_costs_one_failure(commands, "", "had more than 256 processes");
}

#[test]
fn a_flood_is_stopped_although_the_program_ignores_write_errors() {
    let commands = "trap '' XFSZ; head -c 300M /dev/zero >&2; exec sleep 60";
    assert_costs_one_failure(commands, "", "wrote more than 256 MiB");
}

#[test]
fn the_memory_limit_covers_all_processes_together() {
    // Each `dd` fills its buffer, and then blocks on the pipe.
    let commands =
        "for index in 1 2 3; do dd if=/dev/zero bs=40M count=1 | sleep 60 & echo $! >> ids; done; wait";
    assert_costs_one_failure(commands, "--max-memory 100", "used more than 100 MiB of memory");
}

#[test]
fn a_program_that_signals_its_process_group_kills_only_itself() {
    assert_costs_one_failure("kill -KILL 0", "", "killed by signal: 9 (SIGKILL)");
}

#[test]
fn a_filter_may_finish_after_the_program() {
    let directory = TestDirectory::new()
        .with_file("a.lox", "// expect: ok")
        .with_script("interpreter", "echo ok | cat &");
    assert_eq!(directory.run("brolga test --interpreter ./interpreter a.lox").1, "1 passed, 0 failed\n");
}

#[test]
fn a_program_may_reopen_its_output() {
    let directory = TestDirectory::new()
        .with_file("a.lox", "// expect: 1\n// expect: 2")
        .with_script("interpreter", "echo 1 >/dev/stdout; echo 2 >/dev/stdout");
    assert_eq!(directory.run("brolga test --interpreter ./interpreter a.lox").1, "1 passed, 0 failed\n");
}
