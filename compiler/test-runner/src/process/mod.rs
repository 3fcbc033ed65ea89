//! Runs tested programs within limits, and leaves none of their processes or temporary files behind.
//!
//! Each program is the child of a supervisor: a `brolga` process that runs one program at a time. As a child subreaper, it
//! inherits every descendant, even one that starts a new session. It cleans up when its standard input closes, so it does
//! that however the runner ends.

mod capture;
mod descendants;
mod protocol;
#[allow(unsafe_code)]
mod signals;
mod supervisor;

use std::ffi::OsString;
use std::io::{self, BufReader};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdout, Command, Stdio};
use std::sync::Mutex;
use std::time::Duration;

pub use protocol::{Ending, Limits, MAX_OUTPUT_BYTES, MAX_PROCESS_COUNT, ProcessResult};
use protocol::{Request, Response, read_message, write_message};
use rustix::event::{PollFd, PollFlags, poll};
use rustix::io::retry_on_intr;
use signals::TerminationSignals;
pub use supervisor::serve_requests;
use tempfile::TempDir;

pub struct Launcher {
    brolga: PathBuf,
    /// Added to the environment of each program.
    variable: Option<(&'static str, &'static str)>,
    idle_supervisors: Mutex<Vec<Supervisor>>,
    temporary_root: TempDir,
    /// This is dropped last, so that no signal interrupts the clean-up.
    signals: TerminationSignals,
}

impl Launcher {
    /// While the launcher exists, a termination signal makes [`Launcher::run`] fail instead of ending the process.
    pub fn new(brolga: &Path, variable: Option<(&'static str, &'static str)>) -> io::Result<Launcher> {
        Ok(Launcher {
            brolga: brolga.to_owned(),
            variable,
            signals: TerminationSignals::register()?,
            temporary_root: tempfile::tempdir()?,
            idle_supervisors: Mutex::default(),
        })
    }

    pub fn received_signal(&self) -> Option<i32> {
        self.signals.received_signal()
    }

    pub fn create_temporary_directory(&self) -> io::Result<TempDir> {
        tempfile::tempdir_in(&self.temporary_root)
    }

    /// `words` are the program and its arguments.
    pub fn run(&self, words: Vec<OsString>, input: &[u8], limits: Limits) -> io::Result<ProcessResult> {
        let lock_supervisors = || self.idle_supervisors.lock().expect("the mutex is never poisoned");
        let idle_supervisor = lock_supervisors().pop();
        let mut supervisor = idle_supervisor.map_or_else(|| self.start_supervisor(), Ok)?;
        let requests = supervisor.process.0.stdin.as_mut().expect("the input is piped");
        let temporary_root = self.temporary_root.path().into();
        write_message(requests, &Request { words, input: input.to_owned(), limits, temporary_root })?;

        let responses = supervisor.responses.get_ref();
        let mut descriptors =
            [PollFd::new(responses, PollFlags::IN), PollFd::new(&self.signals.receiver, PollFlags::IN)];
        retry_on_intr(|| poll(&mut descriptors, None))?;
        if self.received_signal().is_some() {
            return Err(io::ErrorKind::Interrupted.into());
        }
        let Some(response) = read_message::<Response>(&mut supervisor.responses)? else {
            return Ok(ProcessResult { ending: Ending::SupervisorKilled, duration: Duration::ZERO });
        };
        lock_supervisors().push(supervisor);
        response.map_err(io::Error::other)
    }

    fn start_supervisor(&self) -> io::Result<Supervisor> {
        let root = self.temporary_root.path();
        let mut command = Command::new(&self.brolga);
        command.args(["test", "--supervisor"]).env("TMPDIR", root).envs(self.variable);
        // In its own process group, it outlives a SIGKILL to the runner's group.
        let mut process = command.stdin(Stdio::piped()).stdout(Stdio::piped()).process_group(0).spawn()?;
        let responses = BufReader::new(process.stdout.take().expect("the output is piped"));
        Ok(Supervisor { responses, process: WaitOnDrop(process) })
    }
}

/// `responses` is dropped first, so that a supervisor that is writing to it does not block.
struct Supervisor {
    responses: BufReader<ChildStdout>,
    process: WaitOnDrop,
}

struct WaitOnDrop(Child);

impl Drop for WaitOnDrop {
    /// Waiting closes the process's standard input.
    fn drop(&mut self) {
        _ = self.0.wait();
    }
}
