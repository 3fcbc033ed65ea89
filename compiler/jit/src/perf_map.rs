//! Writes `/tmp/perf-PID.map`, from which `perf` reads the names of functions compiled in memory.

use std::fmt::Write as _;
use std::fs::{self, OpenOptions};
use std::io::{self, Write as _};
use std::os::unix::fs::OpenOptionsExt;
use std::sync::{Mutex, PoisonError};
use std::{env, process};

use brolga_codegen::{CodegenContext, CompiledFunction};

use crate::error::{JitError, Result};

/// The ID of the process that has created its map. A forked child needs a map of its own.
static CREATOR_PID: Mutex<Option<u32>> = Mutex::new(None);

/// Appends `functions`, which are at `addresses`, unless `BROLGA_PERF_MAP` is unset, empty or `0`.
pub fn add_functions(
    codegen: &CodegenContext,
    functions: &[CompiledFunction],
    addresses: &[usize],
) -> Result<()> {
    if env::var_os("BROLGA_PERF_MAP").is_none_or(|value| value.is_empty() || value == "0") {
        return Ok(());
    }
    let mut lines = String::new();
    for (compiled, address) in functions.iter().zip(addresses) {
        let name = &codegen.program.functions[compiled.function].name;
        _ = writeln!(lines, "{address:x} {:x} {name}", compiled.code.buffer.total_size());
    }
    let path = format!("/tmp/perf-{}.map", process::id());
    append_lines(&path, &lines).map_err(|cause| JitError::PerfMap { path, cause })
}

fn append_lines(path: &str, lines: &str) -> io::Result<()> {
    let mut creator_pid = CREATOR_PID.lock().unwrap_or_else(PoisonError::into_inner);
    let is_new = *creator_pid != Some(process::id());
    if is_new {
        // Process IDs are reused, and any user can write to `/tmp`. If the entry remains, `create_new` fails.
        _ = fs::remove_file(path);
    }
    let mut options = OpenOptions::new();
    let mut file =
        options.append(true).create_new(is_new).mode(0o600).custom_flags(libc::O_NOFOLLOW).open(path)?;
    *creator_pid = Some(process::id());
    file.write_all(lines.as_bytes())
}

/// Stops cranelift-jit from writing its own entries to the map. It does so whenever `PERF_BUILDID_DIR` is set, as it
/// is under `perf record`. Those entries have names such as `.Lfn1`, and it opens the file without any check.
///
/// # Safety
/// The process must have only one thread.
pub unsafe fn disable_cranelift_perf_map() {
    // SAFETY: The caller guarantees that no other thread exists to read the environment.
    unsafe { env::remove_var("PERF_BUILDID_DIR") };
}
