//! The limits of the server and of its child processes.

use std::time::Duration;

/// Covers a program and its input, encoded as JSON.
pub const MAX_REQUEST_BYTES: usize = 4 << 20;
pub const MAX_RESPONSE_BYTES: u64 = 128 << 20;
pub const RESPONSE_TIMEOUT: Duration = Duration::from_secs(30);
pub const MAX_ADDRESS_SPACE_BYTES: u64 = 4 << 30;
/// Compiler threads in addition to the main thread. Each reserves part of `MAX_ADDRESS_SPACE_BYTES`.
pub const MAX_POOL_THREADS: usize = 1;
pub const MAX_CONCURRENT_REQUESTS: usize = 4;
/// The runs that stay open between steps, so that several tabs can each play one.
pub const MAX_OPEN_RUNS: usize = 4;
