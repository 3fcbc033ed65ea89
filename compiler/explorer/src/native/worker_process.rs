//! The server's child process. Requests and responses are JSON lines on stdin and stdout.

use std::io::{self, BufRead, Write};
use std::sync::LazyLock;
use std::time::Instant;

use brolga_driver::with_deep_stack;
use rustix::process::{Resource, Rlimit, Signal, getrlimit, set_parent_process_death_signal, setrlimit};

use super::limits;
use crate::worker::RequestHandler;

/// Handles requests until stdin is closed.
pub fn run_worker() -> io::Result<()> {
    static START_TIME: LazyLock<Instant> = LazyLock::new(Instant::now);
    apply_resource_limits()?;
    brolga_mir::parallel::limit_workers(limits::MAX_POOL_THREADS);
    let mut handler = RequestHandler::new(|| START_TIME.elapsed());
    with_deep_stack(|| {
        for line in io::stdin().lock().lines() {
            io::stdout().write_all((handler.handle_request(line?.as_bytes()) + "\n").as_bytes())?;
        }
        Ok(())
    })
}

/// Limits this process's memory, and kills it when the server exits. The server enforces the timeout.
fn apply_resource_limits() -> io::Result<()> {
    let maxima = [(Resource::As, limits::MAX_ADDRESS_SPACE_BYTES), (Resource::Core, 0)];
    for (resource, maximum) in maxima {
        let limit = Some(maximum.min(getrlimit(resource).current.unwrap_or(u64::MAX)));
        setrlimit(resource, Rlimit { current: limit, maximum: limit })?;
    }
    Ok(set_parent_process_death_signal(Some(Signal::KILL))?)
}
