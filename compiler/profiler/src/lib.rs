//! A sampling profiler for code compiled in memory. It needs no privileges and no `perf`.
//!
//! A timer on the thread's CPU time raises `SIGPROF`. The handler, in `sampler`, writes the stack's code addresses to a
//! pipe. Another thread maps them to source frames with a [`CodeTable`], and adds them up in a [`Profile`].

mod arch;
mod code_table;
mod flame_graph;
mod native_frames;
mod profile;
mod report;
mod sample;
mod sampler;
mod timer;

use std::{io, thread};

use brolga_runtime::SignalAccess;

pub use code_table::{CodeTable, FunctionKind, ProfiledFunction, SourceLine};
pub use profile::{Profile, Timing};
use sample::Sample;
use sampler::Sampler;

/// What [`brolga_runtime::interrupt`] does to a program that is being profiled.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum InterruptMode {
    /// It stops at its next stack check, which suits code that was compiled for a REPL.
    Cooperative,
    /// It also stops in a loop that has no check. Its runtime must not run again afterwards.
    Preemptive,
}

/// Calls `run` on this thread, and returns its result and the profile of the code in `table`.
///
/// # Safety
/// `program` must belong to the runtime that `run` runs, which must outlive this call, as must the code in `table`.
pub unsafe fn record_profile<T>(
    table: &CodeTable,
    program: SignalAccess,
    interrupt_mode: InterruptMode,
    run: impl FnOnce() -> T,
) -> io::Result<(T, Profile)> {
    let (mut reader, pipe) = io::pipe()?;
    let compiled_code = table.address_range();
    thread::scope(|scope| {
        let aggregator = thread::Builder::new().spawn_scoped(scope, move || {
            let mut profile = Profile::new(table);
            while let Ok(sample) = Sample::read_from(&mut reader) {
                profile.add_sample(table, &sample);
            }
            profile
        })?;
        // SAFETY: The caller guarantees that the runtime and the code are live. This closes the pipe when it returns.
        let result =
            unsafe { Sampler::new(program, compiled_code, interrupt_mode, pipe).sample_during(run) }?;
        Ok((result, aggregator.join().expect("aggregation does not panic")))
    })
}
