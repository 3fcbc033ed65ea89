//! The termination signals and the parent-death signal.

use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::process::Command;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::{io, mem, ptr};

use rustix::process::{Signal, getpid, getppid, set_parent_process_death_signal};
use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM};
use signal_hook::{flag, low_level};

/// Records the termination signals. They have their default action again once this is dropped.
pub struct TerminationSignals {
    /// Becomes readable at the first signal.
    pub receiver: UnixStream,
    signal_number: Arc<AtomicUsize>,
    is_dropped: Arc<AtomicBool>,
}

impl TerminationSignals {
    pub fn register() -> io::Result<TerminationSignals> {
        let (receiver, sender) = UnixStream::pair()?;
        let signals =
            TerminationSignals { receiver, signal_number: Arc::default(), is_dropped: Arc::default() };
        // `nohup` ignores SIGHUP so that the command survives it.
        let hangup = (!is_ignored(SIGHUP)).then_some(SIGHUP);
        for signal in [SIGINT, SIGQUIT, SIGTERM].into_iter().chain(hangup) {
            flag::register_conditional_default(signal, signals.is_dropped.clone())?;
            flag::register_usize(signal, signals.signal_number.clone(), signal as usize)?;
            low_level::pipe::register(signal, sender.try_clone()?)?;
        }
        Ok(signals)
    }

    pub fn received_signal(&self) -> Option<i32> {
        Some(self.signal_number.load(Ordering::SeqCst) as i32).filter(|&number| number != 0)
    }
}

impl Drop for TerminationSignals {
    fn drop(&mut self) {
        self.is_dropped.store(true, Ordering::SeqCst);
    }
}

fn is_ignored(signal: libc::c_int) -> bool {
    // SAFETY: All zeros is a valid `sigaction`, and a null new action only reads the current one.
    unsafe {
        let mut action: libc::sigaction = mem::zeroed();
        libc::sigaction(signal, ptr::null(), &mut action) == 0 && action.sa_sigaction == libc::SIG_IGN
    }
}

/// Sets `PR_SET_PDEATHSIG`, which kills the child even if this process crashes or receives SIGKILL.
pub fn kill_on_parent_exit(command: &mut Command) {
    let parent = getpid();
    let request_signal = move || {
        set_parent_process_death_signal(Some(Signal::KILL))?;
        if getppid() == Some(parent) { Ok(()) } else { Err(io::ErrorKind::Interrupted.into()) }
    };
    // SAFETY: The closure makes only system calls, and does not allocate.
    unsafe { command.pre_exec(request_signal) };
}
