//! The limits on a program, wherever it runs.

use std::time::Duration;

pub const MAX_SOURCE_BYTES: usize = 1 << 20;
pub const MAX_HEAP_BYTES: usize = 256 << 20;
/// A run is cut when it exceeds this or `MAX_OUTPUT_BYTES`.
pub const RUN_TIMEOUT: Duration = Duration::from_secs(10);
pub const MAX_OUTPUT_BYTES: usize = 4 << 20;
/// Playback is cut here too, so that it soon opens on an endless loop.
pub const MAX_PLAYBACK_INSTRUCTIONS: u64 = 30_000_000;

pub fn describe_source_limit() -> String {
    format!("the explorer takes a program and an input of up to {} KiB each", MAX_SOURCE_BYTES >> 10)
}
