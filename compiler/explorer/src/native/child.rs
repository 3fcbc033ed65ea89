//! The server's handle to a worker process.

use std::io;
use std::process::{ExitStatus, Stdio};

use rustix::process::{Pid, Signal, kill_process_group};
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::process::{Child, ChildStdin, ChildStdout, Command};
use tokio::time::timeout;

use super::limits;
use crate::protocol::{ErrorResponse, Request, to_json};

/// With these arguments, the executable must call [`run_worker`](crate::run_worker).
const WORKER_ARGUMENTS: [&str; 2] = ["explore", "--worker"];

/// The cause of a failed request.
#[derive(Debug, thiserror::Error)]
pub enum WorkerError {
    #[error("the request timed out after {} seconds", limits::RESPONSE_TIMEOUT.as_secs())]
    Timeout,
    #[error("the response is larger than {} MiB", limits::MAX_RESPONSE_BYTES >> 20)]
    ResponseTooLarge,
    #[error("the compiler process exited ({0}); the program may need more memory than the explorer allows")]
    Exited(ExitStatus),
    #[error("{0}")]
    Rejected(String),
    #[error("cannot communicate with the compiler process: {0}")]
    Io(#[from] io::Error),
}

/// Dropping it kills the worker's process group, which cancels the pending request.
pub struct Worker {
    process: Child,
    stdin: ChildStdin,
    stdout: BufReader<ChildStdout>,
}

impl Worker {
    pub fn spawn() -> Result<Worker, WorkerError> {
        // Unlike the executable's path, this still names the same file after an upgrade.
        let mut process = Command::new("/proc/self/exe")
            .arg0("brolga")
            .args(WORKER_ARGUMENTS)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .process_group(0)
            .spawn()?;
        let stdin = process.stdin.take().expect("stdin is piped");
        let stdout = BufReader::new(process.stdout.take().expect("stdout is piped"));
        Ok(Worker { process, stdin, stdout })
    }

    /// Returns the response as JSON. After an error, the worker must not be reused.
    pub async fn send_request(&mut self, request: &Request) -> Result<String, WorkerError> {
        timeout(limits::RESPONSE_TIMEOUT, self.send_and_receive(request))
            .await
            .map_err(|_| WorkerError::Timeout)?
    }

    async fn send_and_receive(&mut self, request: &Request) -> Result<String, WorkerError> {
        self.stdin.write_all((to_json(request) + "\n").as_bytes()).await?;
        let mut response = String::new();
        let length = (&mut self.stdout).take(limits::MAX_RESPONSE_BYTES).read_line(&mut response).await?;
        match response.pop() {
            Some('\n') => match serde_json::from_str(&response) {
                Ok(ErrorResponse { message }) => Err(WorkerError::Rejected(message)),
                Err(_) => Ok(response),
            },
            _ if length as u64 == limits::MAX_RESPONSE_BYTES => Err(WorkerError::ResponseTooLarge),
            _ => Err(WorkerError::Exited(self.process.wait().await?)),
        }
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        // `id` returns None once the process is reaped, so this never signals a reused process group ID.
        if let Some(group) = self.process.id().and_then(|id| Pid::from_raw(id as i32)) {
            _ = kill_process_group(group, Signal::KILL);
        }
    }
}
