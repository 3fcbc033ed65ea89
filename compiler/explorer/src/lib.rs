//! A web interface to every compilation phase, and to step-by-step playback.
//!
//! The page (`page/`, in TypeScript) sends the requests of [`protocol`], and [`worker`] answers them. On the static
//! site, that runs as WebAssembly in the browser. The server runs it in a child process, so that no program can hang or
//! crash the server. An export sends the same requests ahead of time, and embeds the responses in the page.

#![deny(unsafe_code)]

mod limits;
#[cfg(not(target_family = "wasm"))]
mod native;
mod protocol;
#[cfg(target_family = "wasm")]
#[allow(unsafe_code)]
mod wasm;
mod worker;

#[cfg(not(target_family = "wasm"))]
pub use native::*;
