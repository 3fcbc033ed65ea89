//! Spawns, forks and terminates replay processes. All are children of the session's process, which reaps them.

use std::cell::RefCell;
use std::fs::{self, File};
use std::io::{self, Write};
use std::os::fd::AsRawFd;
use std::os::unix::net::UnixStream;
use std::panic::{self, AssertUnwindSafe};
use std::rc::Rc;
use std::sync::Arc;
use std::time::Instant;

use brolga_runtime::observe::ObserverOptions;
use libc::pid_t;

use super::{LoadedProgram, OutputLog, ReplayProcess, Searcher};
use crate::counter::{Counter, StepCounter};
use crate::debuggee::{Debuggee, LoadedCode};
use crate::trace::{FileSandbox, Playback};

/// The nursery size limit. Copy-on-write soon gives each checkpoint a private copy of the nursery.
const MAX_NURSERY_BYTES: usize = 2 << 20;

/// Spawns the first replay process, which sends a halt report on the returned socket at the first step.
pub fn spawn(
    debuggee: &Arc<Debuggee>,
    loaded: LoadedCode,
    playback: Playback,
    output: &File,
) -> io::Result<(pid_t, UnixStream)> {
    let ((parent_socket, child_socket), output) = (UnixStream::pair()?, output.try_clone()?);
    // mimalloc has no fork handlers, so a lock that another thread held would stay locked in the child.
    brolga_mir::parallel::join_workers();
    // SAFETY: No interface of the debugger starts a thread, so this is the only one in the `brolga` command.
    // The child never returns to its caller.
    match unsafe { libc::fork() } {
        -1 => Err(io::Error::last_os_error()),
        0 => {
            drop(parent_socket);
            let mut kept = vec![libc::STDERR_FILENO, child_socket.as_raw_fd(), output.as_raw_fd()];
            kept.extend(playback.files.as_ref().map(FileSandbox::log_descriptor));
            detach_from_session(&mut kept);
            let debuggee = Box::leak(Box::new(Arc::clone(debuggee)));
            _ = panic::catch_unwind(AssertUnwindSafe(|| {
                run_replay(debuggee, loaded, playback, child_socket, output)
            }));
            exit()
        }
        child => Ok((child, parent_socket)),
    }
}

/// Closes all descriptors except `kept`, so that no other session's socket stays open. Ignores SIGINT, which the
/// session handles.
fn detach_from_session(kept: &mut [i32]) {
    if close_ranges_except(kept).is_err() {
        close_listed_except(kept);
    }
    for (signal, action) in [
        (libc::SIGINT, libc::SIG_IGN),
        (libc::SIGWINCH, libc::SIG_DFL),
        (libc::SIGTERM, libc::SIG_DFL),
        (libc::SIGHUP, libc::SIG_DFL),
    ] {
        // SAFETY: Neither action runs any code.
        unsafe { libc::signal(signal, action) };
    }
}

/// Fails before Linux 5.9, and under a seccomp filter that denies `close_range`.
fn close_ranges_except(kept: &mut [i32]) -> io::Result<()> {
    kept.sort_unstable();
    let mut first = 0;
    for next_kept in kept.iter().copied().chain([i32::MAX]) {
        // SAFETY: The owners of those descriptors are never used or dropped in this process.
        if first < next_kept && unsafe { libc::syscall(libc::SYS_close_range, first, next_kept - 1, 0) } != 0
        {
            return Err(io::Error::last_os_error());
        }
        first = next_kept.saturating_add(1);
    }
    Ok(())
}

fn close_listed_except(kept: &[i32]) {
    let entries = fs::read_dir("/proc/self/fd").into_iter().flatten().flatten();
    let descriptors: Vec<i32> =
        entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok()).collect();
    for descriptor in descriptors.into_iter().filter(|descriptor| !kept.contains(descriptor)) {
        // SAFETY: As for `close_range`. The directory's own descriptor is closed already, which gives EBADF.
        unsafe { libc::close(descriptor) };
    }
}

fn run_replay(
    debuggee: &'static Debuggee,
    loaded: LoadedCode,
    playback: Playback,
    socket: UnixStream,
    output: File,
) {
    let (LoadedCode { mut jit, entry, map }, instrumentation) = (loaded, &debuggee.instrumentation);
    // SAFETY: Each of these globals is an int, and the process ends before the code is unloaded.
    let create_int_counter = |global| unsafe { Counter::new(&map, global) };
    let step_counter = StepCounter::new(create_int_counter(instrumentation.countdown));
    let target = Box::leak(Box::new(LoadedProgram {
        debuggee,
        depth: create_int_counter(instrumentation.depth),
        // SAFETY: As above, and this one is a number.
        objects: unsafe { Counter::new(&map, instrumentation.object_ids.objects) },
        thresholds: instrumentation.sites.iter().map(|site| create_int_counter(site.threshold)).collect(),
        map,
    }));
    // Instrumented frames are larger, and must not overflow where the recording's did not.
    let options = ObserverOptions {
        is_unbuffered: true,
        has_deep_stack: playback.is_recorded(),
        max_nursery_size: Some(MAX_NURSERY_BYTES),
    };
    let replay_process = ReplayProcess {
        target,
        socket,
        playback,
        step_counter,
        output: OutputLog { file: output, length: 0, unwritten: Vec::new() },
        searcher: Searcher::default(),
        until: 1,
        next_clock_check: 1,
        started: Instant::now(),
    };
    jit.set_observer(Rc::new(RefCell::new(replay_process)), options);
    jit.run_entry(entry);
}

/// Forks a sibling process. Returns its ID in the caller, and `None` in the new process.
pub fn fork() -> io::Result<Option<pid_t>> {
    // SAFETY: This is `fork`, but the child gets the same parent. There is no other thread, so no lock is held.
    match unsafe { libc::syscall(libc::SYS_clone, libc::CLONE_PARENT | libc::SIGCHLD, 0, 0, 0, 0) } {
        -1 => Err(io::Error::last_os_error()),
        0 => Ok(None),
        child => Ok(Some(child as pid_t)),
    }
}

pub fn exit() -> ! {
    // SAFETY: `_exit` has no preconditions. It skips the buffers and exit handlers, which belong to the session's
    // process.
    unsafe { libc::_exit(0) }
}

/// Exits if `written`, the result of writing the debuggee's output, is an error.
pub fn exit_on_error(written: io::Result<()>) {
    if let Err(error) = written {
        _ = writeln!(io::stderr(), "error: cannot write the program's output log: {error}");
        exit();
    }
}
