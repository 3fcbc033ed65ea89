//! The protocol between a session and its replay processes: length-prefixed JSON messages.

use std::io::{self, IoSlice, IoSliceMut, Read};
use std::mem::MaybeUninit;
use std::ops::Range;
use std::os::fd::{BorrowedFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::time::Duration;

use rustix::io::retry_on_intr;
use rustix::net::{self, RecvAncillaryBuffer, RecvAncillaryMessage, RecvFlags};
use rustix::net::{SendAncillaryBuffer, SendAncillaryMessage, SendFlags};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::expression::Expression;
use crate::{Limits, ObjectId, Position, SourceLine, Value, Variable};

/// A request to a replay process. Each variant documents its successful response.
#[derive(Serialize, Deserialize)]
pub enum Request {
    /// Runs until this step or the end of the time slice. Returns a [`HaltReport`].
    Run(u64),
    /// Forks, and returns the child's process ID. The child has no search, and uses the socket passed with the request.
    Fork,
    /// Replaces the active search. Returns true if it is already satisfied.
    Search(Search),
    /// Returns the [`Hit`]s of the active search.
    Hits,
    /// Returns a [`State`](crate::State).
    State(Limits),
    /// Returns [`Frame`](crate::Frame)s. Index 0 is the innermost.
    Frames(Range<usize>),
    /// Returns the object's children as [`Variable`]s.
    Parts(ObjectId, Range<usize>),
    /// Returns the expression's [`Value`] in the given frame.
    Evaluate(Expression, usize),
    /// Returns the expression's [`StorageLocation`] in the given frame.
    Locate(Expression, usize),
}

#[derive(Clone, Serialize, Deserialize)]
pub struct HaltReport {
    pub position: Position,
    /// True if the search has collected all requested hits.
    pub is_satisfied: bool,
    pub resident_bytes: usize,
    /// The duration of the last time slice.
    pub elapsed: Duration,
}

/// A writable location. Its identity is the same in every replay process and at every step.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum StorageLocation {
    Global(u32),
    Local { function: u32, local: u32, depth: u32, activation: i32 },
    Cell(ObjectId),
    Property(ObjectId, u32),
    Element(ObjectId, usize),
    Entry(ObjectId, EntryKey),
}

/// The key of a dictionary's entry, in the form in which it is stored.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum EntryKey {
    Nil,
    Bool(bool),
    /// The bits of a canonical double.
    Number(u64),
    String(String),
    Object(ObjectId),
    /// A class or function that has no ID. Until it is first used as a key, only its shape identifies it.
    Callable {
        shape: u32,
        identity_hash: Option<u32>,
    },
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Search {
    pub targets: Vec<SearchTarget>,
    /// The range of steps in which hits are recorded.
    pub steps: Range<u64>,
    /// If true, the current step is not matched. Writes that follow it are.
    pub skips_current_step: bool,
    pub keep: HitRetention,
}

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub enum HitRetention {
    First(usize),
    #[default]
    Last,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum SearchTarget {
    /// A step at one of these sites, or the first step after one that enters a function.
    Sites(Vec<usize>, Option<Expression>),
    /// A step with fewer frames than this.
    DepthBelow(u32),
    /// A step with this many frames, that is not the return from a call.
    DepthEqual(u32),
    Write(StorageLocation),
    /// Calls, by the sites that enter and leave their functions.
    Calls(Vec<usize>),
    /// The writing of the byte at this offset.
    Output(u64),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Hit {
    /// For a write or output, the step that it follows.
    pub step: u64,
    /// An index into [`Search::targets`].
    pub target: usize,
    pub function: String,
    pub line: SourceLine,
    /// The value written or returned.
    pub value: Option<Value>,
    pub arguments: Vec<Variable>,
    /// The error from evaluating the breakpoint's condition.
    pub condition_error: Option<String>,
}

pub fn send_message(
    socket: &UnixStream,
    message: &impl Serialize,
    descriptor: Option<BorrowedFd>,
) -> io::Result<()> {
    let body = serde_json::to_vec(message)?;
    let bytes = [&body.len().to_ne_bytes()[..], &body].concat();
    let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(1))];
    let mut control = SendAncillaryBuffer::new(&mut space);
    if descriptor.is_some() {
        control.push(SendAncillaryMessage::ScmRights(descriptor.as_slice()));
    }
    let mut rest = &bytes[..];
    while !rest.is_empty() {
        let sent =
            retry_on_intr(|| net::sendmsg(socket, &[IoSlice::new(rest)], &mut control, SendFlags::NOSIGNAL))?;
        control.clear();
        rest = &rest[sent..];
    }
    Ok(())
}

pub fn receive_message<T: DeserializeOwned>(mut socket: &UnixStream) -> io::Result<(T, Option<OwnedFd>)> {
    let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(1))];
    let mut control = RecvAncillaryBuffer::new(&mut space);
    let mut length = [0; size_of::<usize>()];
    let start = retry_on_intr(|| {
        net::recvmsg(socket, &mut [IoSliceMut::new(&mut length)], &mut control, RecvFlags::empty())
    })?;
    socket.read_exact(&mut length[start.bytes..])?;
    let descriptor = control.drain().find_map(|message| match message {
        RecvAncillaryMessage::ScmRights(mut descriptor) => descriptor.next(),
        _ => None,
    });
    let mut body = vec![0; usize::from_ne_bytes(length)];
    socket.read_exact(&mut body)?;
    Ok((serde_json::from_slice(&body)?, descriptor))
}
