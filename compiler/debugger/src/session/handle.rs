//! A session's handle to one replay process. Dropping it kills the process.

use std::os::fd::{AsFd, BorrowedFd};
use std::os::unix::net::UnixStream;
use std::time::Duration;

use libc::pid_t;
use serde::de::DeserializeOwned;

use super::child::ChildProcess;
use crate::protocol::{HaltReport, Request, Search, receive_message, send_message};
use crate::{Error, Result};

pub struct ProcessHandle {
    process: ChildProcess,
    socket: UnixStream,
    pub halt_report: HaltReport,
    /// The time needed to replay to this step from the previous checkpoint.
    pub replay_time: Duration,
}

impl ProcessHandle {
    /// Takes ownership of the first replay process, and waits until it reaches the first step.
    pub fn from_first_process(id: pid_t, socket: UnixStream) -> Result<ProcessHandle> {
        let process = ChildProcess::new(id);
        Ok(ProcessHandle {
            halt_report: receive_response(&socket)?,
            process,
            socket,
            replay_time: Duration::ZERO,
        })
    }

    pub fn step(&self) -> u64 {
        self.halt_report.position.step
    }

    pub fn has_ended(&self) -> bool {
        self.halt_report.position.ending().is_some()
    }

    /// Returns true if the process has reached `step` or the end of the run, or its search is satisfied.
    pub fn has_reached(&self, step: u64) -> bool {
        self.step() >= step || self.has_ended() || self.halt_report.is_satisfied
    }

    pub fn send_request<T: DeserializeOwned>(&self, request: &Request) -> Result<T> {
        self.send_request_with(request, None)
    }

    fn send_request_with<T: DeserializeOwned>(
        &self,
        request: &Request,
        descriptor: Option<BorrowedFd>,
    ) -> Result<T> {
        send_message(&self.socket, request, descriptor).map_err(Error::ProcessLost)?;
        receive_response(&self.socket)
    }

    pub fn fork(&self) -> Result<ProcessHandle> {
        let (socket, child_socket) = UnixStream::pair().map_err(Error::io("make a socket"))?;
        let id = self.send_request_with(&Request::Fork, Some(child_socket.as_fd()))?;
        let process = self.process.adopt_sibling(id);
        Ok(ProcessHandle {
            process,
            socket,
            halt_report: HaltReport { is_satisfied: false, ..self.halt_report.clone() },
            replay_time: self.replay_time,
        })
    }

    pub fn start_search(&mut self, search: Search) -> Result<()> {
        self.halt_report.is_satisfied = self.send_request(&Request::Search(search))?;
        Ok(())
    }

    /// Runs for one time slice, or until the step `until`.
    pub fn run_slice(&mut self, until: u64) -> Result<()> {
        self.halt_report = self.send_request(&Request::Run(until))?;
        self.replay_time += self.halt_report.elapsed;
        Ok(())
    }
}

fn receive_response<T: DeserializeOwned>(socket: &UnixStream) -> Result<T> {
    let (response, _): (std::result::Result<T, String>, _) =
        receive_message(socket).map_err(Error::ProcessLost)?;
    response.map_err(Error::InvalidRequest)
}
