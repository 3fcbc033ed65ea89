//! The queue of the client's requests. It polls standard input instead of reading on a thread, because the
//! adapter must have one thread when it forks.

use std::collections::VecDeque;
use std::io::{self, BufReader, Read};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::io::{Errno, retry_on_intr};

use super::wire::{Request, read_request};

const READ_BYTES: usize = 64 << 10;

#[derive(Default)]
pub struct RequestQueue {
    /// The start of an incomplete request.
    unparsed: Vec<u8>,
    requests: VecDeque<io::Result<Request>>,
    /// True after the end of the input or an error.
    is_closed: bool,
    /// True if the current execution can be restarted, in which case any request interrupts it.
    pub is_resumable: bool,
}

impl Request {
    /// Returns true if the request interrupts any execution.
    pub fn is_urgent(&self) -> bool {
        ["pause", "disconnect", "terminate"].contains(&&*self.command)
    }
}

impl RequestQueue {
    pub fn has_request(&self) -> bool {
        !self.requests.is_empty()
    }

    pub fn is_finished(&self) -> bool {
        self.is_closed && !self.has_request()
    }

    /// Reads the available input without blocking, and returns true if the current execution must stop.
    pub fn poll_interrupt(&mut self) -> bool {
        self.receive_requests(Some(&Timespec::default()));
        self.is_closed
            || self.requests.iter().flatten().any(|request| self.is_resumable || request.is_urgent())
    }

    /// Blocks until there is a request. Returns `None` at the end of the input.
    pub fn wait_for_request(&mut self) -> Option<&io::Result<Request>> {
        while !self.has_request() && !self.is_closed {
            self.receive_requests(None);
        }
        self.requests.front()
    }

    pub fn take_request(&mut self) -> Option<io::Result<Request>> {
        self.requests.pop_front()
    }

    fn receive_requests(&mut self, timeout: Option<&Timespec>) {
        if !self.is_closed
            && let Err(error) = self.read_requests(timeout)
        {
            self.requests.push_back(Err(error));
            self.is_closed = true;
        }
    }

    fn read_requests(&mut self, timeout: Option<&Timespec>) -> io::Result<()> {
        let stdin = io::stdin();
        if retry_on_intr(|| poll(&mut [PollFd::new(&stdin, PollFlags::IN)], timeout))? == 0 {
            return Ok(());
        }
        let mut buffer = [0; READ_BYTES];
        let count = match rustix::io::read(&stdin, &mut buffer) {
            Err(Errno::INTR | Errno::AGAIN) => return Ok(()),
            result => result?,
        };
        self.unparsed.extend(&buffer[..count]);
        self.is_closed = count == 0;
        loop {
            let mut rest = &self.unparsed[..];
            let end = BufReader::with_capacity(1, BufferEnd { is_closed: self.is_closed });
            match read_request(&mut (&mut rest).chain(end)) {
                Ok(Some(request)) => self.requests.push_back(Ok(request)),
                Err(error) if error.kind() != io::ErrorKind::WouldBlock => return Err(error),
                Ok(None) | Err(_) => return Ok(()),
            }
            let parsed_length = self.unparsed.len() - rest.len();
            self.unparsed.drain(..parsed_length);
        }
    }
}

/// Follows the buffered bytes. It reads as the end of the input if `is_closed`, and as `WouldBlock` otherwise.
struct BufferEnd {
    is_closed: bool,
}

impl Read for BufferEnd {
    fn read(&mut self, _: &mut [u8]) -> io::Result<usize> {
        if self.is_closed { Ok(0) } else { Err(io::ErrorKind::WouldBlock.into()) }
    }
}
