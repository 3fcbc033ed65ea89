//! Answers the page's requests. It does no I/O, so it serves both in a child process and as WebAssembly.

mod eliminated;
mod graph;
mod host;
mod memory;
mod outcome;
mod passes;
mod phases;
mod playback;
mod run;
mod snapshot;
mod stepper;
#[cfg(test)]
mod tests;
mod timeline;

use self::outcome::Clock;
use self::playback::Playback;
#[cfg(test)]
pub use self::{
    eliminated::EliminatedFunction, graph::GraphBlock, passes::PassDiff, phases::CompileResponse,
    run::RunResponse, snapshot::StepSnapshot,
};
use crate::protocol::{ErrorResponse, Request, list_languages, to_json};

pub struct RequestHandler {
    clock: Clock,
    /// The run of the last snapshot.
    playback: Option<Playback>,
}

impl RequestHandler {
    pub const fn new(clock: Clock) -> RequestHandler {
        RequestHandler { clock, playback: None }
    }

    /// The request and the response are JSON.
    pub fn handle_request(&mut self, request: &[u8]) -> String {
        let request = serde_json::from_slice(request).map_err(|cause| format!("malformed request: {cause}"));
        request
            .and_then(|request| self.compute_response(request))
            .unwrap_or_else(|message| to_json(&ErrorResponse { message }))
    }

    fn compute_response(&mut self, request: Request) -> Result<String, String> {
        match request {
            Request::Languages => Ok(to_json(&list_languages())),
            Request::Compile { program, level, phases } => phases::compile_phases(&program, level, &phases),
            Request::Run { program, input } => run::run_program(&program, &input, self.clock),
            Request::Snapshot { run, granularity, target } => {
                let reusable = self.playback.take().filter(|playback| playback.run == run);
                let playback = reusable.map_or_else(|| Playback::open(run, self.clock), Ok)?;
                Ok(self.playback.insert(playback).get_snapshot(granularity, target))
            }
        }
    }
}
