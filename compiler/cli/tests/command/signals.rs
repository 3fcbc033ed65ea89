//! Signals, and the child processes of `test`, `debug` and `dap`.

use std::fs;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::os::unix::process::CommandExt;
use std::process::{Child, ChildStdout, Command, Stdio};
use std::thread::sleep;
use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process};
use serde_json::{Value, json};

use crate::TestDirectory;

/// Kills the process when it is dropped, so that a failed test leaves none running.
pub struct ChildGuard(Child);

impl Drop for ChildGuard {
    fn drop(&mut self) {
        _ = self.0.kill();
        _ = self.0.wait();
    }
}

impl ChildGuard {
    fn spawn(command: &mut Command) -> ChildGuard {
        ChildGuard(command.spawn().unwrap())
    }

    fn send_signal(&self, signal: Signal) {
        kill_process(Pid::from_child(&self.0), signal).unwrap();
    }

    fn wait_for_exit(&mut self) -> Option<i32> {
        assert!(wait_until(|| self.0.try_wait().unwrap().is_some()), "the process is still running");
        self.0.wait().unwrap().code()
    }

    fn wait_for_system_call(&self, number: libc::c_long) {
        let path = format!("/proc/{}/syscall", self.0.id());
        assert!(wait_until(|| fs::read_to_string(&path).unwrap().starts_with(&format!("{number} "))));
    }

    fn list_children(&self) -> Vec<i32> {
        let tasks = fs::read_dir(format!("/proc/{}/task", self.0.id())).unwrap().flatten();
        let lists: String = tasks.flat_map(|task| fs::read_to_string(task.path().join("children"))).collect();
        lists.split_whitespace().map(|id| id.parse().unwrap()).collect()
    }

    fn count_threads(&self) -> usize {
        fs::read_dir(format!("/proc/{}/task", self.0.id())).unwrap().count()
    }
}

pub struct DapClient {
    process: ChildGuard,
    responses: BufReader<ChildStdout>,
}

impl DapClient {
    pub fn start(mut command: Command) -> DapClient {
        let mut process = ChildGuard::spawn(command.stdin(Stdio::piped()).stdout(Stdio::piped()));
        DapClient { responses: BufReader::new(process.0.stdout.take().unwrap()), process }
    }

    pub fn send_request(&mut self, command: &str, arguments: Value) -> Value {
        let body =
            json!({"seq": 1, "type": "request", "command": command, "arguments": arguments}).to_string();
        write!(self.process.0.stdin.as_ref().unwrap(), "Content-Length: {}\r\n\r\n{body}", body.len())
            .unwrap();
        loop {
            let header: Vec<String> = (&mut self.responses).lines().take(2).map(Result::unwrap).collect();
            let length = header[0].strip_prefix("Content-Length: ").unwrap().parse().unwrap();
            let message: Value = serde_json::from_reader((&mut self.responses).take(length)).unwrap();
            if message["type"] == "response" {
                return message;
            }
        }
    }
}

/// Returns false on timeout.
fn wait_until(mut condition: impl FnMut() -> bool) -> bool {
    (0..3_000).any(|_| {
        sleep(Duration::from_millis(10));
        condition()
    })
}

fn assert_processes_exit(ids: &[i32]) {
    let is_running =
        |id: &&i32| fs::read_to_string(format!("/proc/{id}/stat")).is_ok_and(|stat| !stat.contains(") Z"));
    wait_until(|| !ids.iter().any(|id| is_running(&id)));
    let survivors: Vec<_> = ids.iter().filter(is_running).collect();
    survivors.iter().for_each(|&&id| _ = kill_process(Pid::from_raw(id).unwrap(), Signal::KILL));
    assert!(survivors.is_empty(), "still running: {survivors:?}");
}

#[test]
fn terminating_the_test_runner_kills_its_tests() {
    for signal in [Signal::TERM, Signal::HUP, Signal::QUIT, Signal::INT, Signal::KILL] {
        let directory = TestDirectory::new()
            .with_file("a.lox", "")
            .with_file("temporary/kept", "")
            .with_script("endless", "echo $$ > pid; exec sleep 1000")
            .with_script("wrapper", "touch $TMPDIR/file; setsid ./endless; exit");
        let mut command = directory
            .create_command("TMPDIR=temporary brolga test --timeout 1000 --interpreter ./wrapper a.lox");
        // SAFETY: The closure makes only a system call. The test itself may run under `nohup`.
        unsafe { command.pre_exec(|| Ok(_ = libc::signal(libc::SIGHUP, libc::SIG_DFL))) };
        let mut runner = ChildGuard::spawn(&mut command);
        let read_pid = || fs::read_to_string(directory.0.path().join("pid")).ok()?.trim().parse().ok();
        assert!(wait_until(|| read_pid().is_some()));
        runner.send_signal(signal);
        let status = runner.wait_for_exit();
        assert_processes_exit(&[read_pid().unwrap()]);
        assert!(wait_until(|| fs::read_dir(directory.0.path().join("temporary")).unwrap().count() == 1));
        assert_eq!(status, (signal != Signal::KILL).then_some(128 + signal.as_raw()));
    }
}

fn create_large_program(function_count: usize) -> String {
    let define = |index| format!("fun f{index}(n) {{ if (n > {index}) return n; return 1; }} f{index}(0);\n");
    (0..function_count).map(define).collect()
}

#[test]
fn ctrl_c_while_record_compiles_exits_and_keeps_the_old_trace() {
    let directory =
        TestDirectory::new().with_file("a.lox", create_large_program(5_000)).with_file("a.trace", "old");
    let mut recorder =
        ChildGuard::spawn(directory.create_command("brolga record a.lox -o a.trace").stdin(Stdio::null()));
    let has_handler = || {
        let status = fs::read_to_string(format!("/proc/{}/status", recorder.0.id())).unwrap();
        let mask = status.lines().find_map(|line| line.strip_prefix("SigCgt:\t")).unwrap();
        u64::from_str_radix(mask, 16).unwrap() & 1 << (libc::SIGINT - 1) != 0
    };
    assert!(wait_until(has_handler));
    recorder.send_signal(Signal::INT);
    assert_eq!(recorder.wait_for_exit(), Some(130));
    assert!(fs::read(directory.0.path().join("a.trace")).unwrap() == b"old");
}

#[test]
fn one_ctrl_c_stops_record_on_a_full_pipe() {
    // The second program has ended when its last write blocks.
    for source in
        ["for (var n = 0; true; n = n + 1) print n;", "for (var n = 0; n < 15000; n = n + 1) print n;"]
    {
        for shares_pipe in [false, true] {
            let directory = TestDirectory::new().with_file("a.lox", source);
            let (mut reader, writer) = io::pipe().unwrap();
            let errors = if shares_pipe { writer.try_clone().unwrap().into() } else { Stdio::null() };
            let mut recorder = ChildGuard::spawn(
                directory.create_command("brolga record a.lox").stdout(writer).stderr::<Stdio>(errors),
            );
            assert!(wait_until(|| rustix::io::ioctl_fionread(&reader).unwrap() > 0));
            recorder.wait_for_system_call(libc::SYS_write);
            recorder.send_signal(Signal::INT);
            assert_eq!(recorder.wait_for_exit(), Some(130), "{source}");
            let mut output = String::new();
            reader.read_to_string(&mut output).unwrap();
            let (status, replayed, errors) = directory.run("brolga replay a.trace");
            assert_eq!(status, 130, "{source}: {errors}");
            assert!(output.split("Interrupted.").next() == Some(&replayed), "{source}");
        }
    }
}

/// Makes `close_range` fail with ENOSYS in the command's process, as it does before Linux 5.9.
fn disable_close_range(command: &mut Command) {
    let instruction = |code: u32, jf, k| libc::sock_filter { code: code as u16, jt: 0, jf, k };
    let mut filter = [
        instruction(libc::BPF_LD | libc::BPF_W | libc::BPF_ABS, 0, 0),
        instruction(libc::BPF_JMP | libc::BPF_JEQ | libc::BPF_K, 1, libc::SYS_close_range as u32),
        instruction(libc::BPF_RET | libc::BPF_K, 0, libc::SECCOMP_RET_ERRNO | libc::ENOSYS as u32),
        instruction(libc::BPF_RET | libc::BPF_K, 0, libc::SECCOMP_RET_ALLOW),
    ];
    let install_filter = move || {
        let program = libc::sock_fprog { len: filter.len() as u16, filter: filter.as_mut_ptr() };
        // SAFETY: `program` and its filter are valid for the calls.
        let has_failed = unsafe {
            libc::prctl(libc::PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0
                || libc::prctl(libc::PR_SET_SECCOMP, libc::SECCOMP_MODE_FILTER, &program) != 0
        };
        if has_failed { Err(io::Error::last_os_error()) } else { Ok(()) }
    };
    // SAFETY: The closure makes only system calls.
    unsafe { command.pre_exec(install_filter) };
}

#[test]
fn checkpoints_exit_with_the_debugger_without_close_range() {
    let directory = TestDirectory::new().with_file("a.lox", "print 1;");
    let mut command = directory.create_command("brolga dap");
    disable_close_range(&mut command);
    let mut client = DapClient::start(command);
    // The second session starts while the first one's sockets are open.
    for _ in 0..2 {
        assert_eq!(client.send_request("launch", json!({"program": "a.lox"}))["success"], true);
    }
    let children = client.process.list_children();
    let get_stdin = |id: i32| fs::read_link(format!("/proc/{id}/fd/0")).ok();
    let keeps_stdin = children.iter().any(|&id| get_stdin(id) == get_stdin(client.process.0.id() as i32));
    drop(client);
    assert_processes_exit(&children);
    assert!(children.len() >= 2 && !keeps_stdin);
}

/// The program is large enough to be compiled in parallel.
#[test]
fn processes_that_fork_checkpoints_have_one_thread() {
    let source = create_large_program(200);
    let directory = TestDirectory::new().with_file("a.lox", &source);
    let mut client = DapClient::start(directory.create_command("brolga dap"));
    assert_eq!(client.send_request("launch", json!({"program": "a.lox"}))["success"], true);
    assert_eq!(client.process.count_threads(), 1);

    let run = json!({"program": {"language": "lox", "text": source}, "input": "", "grain": "statement"});
    let request = json!({"ask": "moment", "run": run, "step": 1});
    for (arguments, input) in [("debug a.lox", String::new()), ("explore --worker", request.to_string())] {
        let mut command = directory.create_command(&format!("brolga {arguments}"));
        let mut process = ChildGuard::spawn(command.stdin(Stdio::piped()).stdout(Stdio::piped()));
        writeln!(process.0.stdin.as_ref().unwrap(), "{input}").unwrap();
        let mut output = BufReader::new(process.0.stdout.take().unwrap());
        assert!(output.read_line(&mut String::new()).unwrap() > 0);
        assert_eq!(process.count_threads(), 1, "{arguments}");
    }
}

#[test]
fn ctrl_c_stops_a_profiled_program_wherever_it_is_and_keeps_its_output() {
    let in_runtime = "var text = List(100000, \"word\").join(\" \"); while (text != \"\") text = text.replace(\"x\", \"y\");";
    for endless in ["while (true) {}", in_runtime, "input();"] {
        let directory =
            TestDirectory::new().with_file("a.lox", format!("print 1; print_error(\"ready\"); {endless}"));
        let mut command = directory.create_command("brolga profile a.lox --svg a.svg");
        let mut process =
            ChildGuard::spawn(command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()));
        // `wait` would close standard input.
        let _input = process.0.stdin.take();
        let mut errors = BufReader::new(process.0.stderr.take().unwrap());
        assert_eq!((&mut errors).lines().next().unwrap().unwrap(), "ready");
        process.send_signal(Signal::INT);
        assert_eq!(process.wait_for_exit(), Some(130), "{endless}");
        assert_eq!(io::read_to_string(process.0.stdout.take().unwrap()).unwrap(), "1\n");
        assert!(io::read_to_string(errors).unwrap().contains("\nProfile: "));
        assert!(directory.try_read_text("a.svg").unwrap().ends_with("</svg>"));
    }
}
