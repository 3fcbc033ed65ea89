//! Brolga's time-travel debugger. It is independent of the source language.
//!
//! A run is determined by its source and its inputs, so a [`Trace`] stores only those. A [`Session`] runs native code
//! that counts steps, in child *replay processes*. Some are paused as checkpoints: reverse execution forks one and runs
//! it forward, and a query is a replay that records matching events.

#![deny(unsafe_code)]

mod console;
#[allow(unsafe_code)]
mod counter;
mod dap;
mod debuggee;
mod error;
mod expression;
mod history;
mod instrument;
mod protocol;
mod replay_process;
mod session;
mod state;
mod trace;
mod tui;

pub use console::run_piped;
pub use dap::serve_dap;
pub use error::{Error, Result};
pub use session::*;
pub use state::*;
pub use trace::{Recording, Trace, replay};
pub use tui::run_tui;
