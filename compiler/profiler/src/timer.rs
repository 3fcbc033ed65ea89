//! A timer that raises `SIGPROF` as the current thread consumes CPU time.
//!
//! A timer on wall time would be finer, but would interrupt a C library's blocking calls.

use std::ffi::{c_int, c_void};
use std::time::Duration;
use std::{io, mem, ptr};

/// The kernel rounds this up to its tick, which is 1 to 10 ms.
const INTERVAL: libc::timespec = libc::timespec { tv_sec: 0, tv_nsec: 1_000_000 };

pub type SignalHandler = unsafe extern "C" fn(c_int, *mut libc::siginfo_t, *mut c_void);

/// Dropping it restores the signal's previous action and mask.
pub struct CpuTimer {
    timer: libc::timer_t,
    previous_action: libc::sigaction,
    previous_mask: libc::sigset_t,
}

impl CpuTimer {
    /// # Safety
    /// `handler` must be async-signal-safe.
    pub unsafe fn start(handler: SignalHandler) -> io::Result<CpuTimer> {
        // SAFETY: All zeros is valid for each of these C structures, and every pointer is valid for its call. Once the
        // timer exists, none of the calls can fail.
        unsafe {
            let (mut event, mut timer): (libc::sigevent, _) = (mem::zeroed(), ptr::null_mut());
            (event.sigev_notify, event.sigev_signo) = (libc::SIGEV_THREAD_ID, libc::SIGPROF);
            event.sigev_notify_thread_id = libc::gettid();
            if libc::timer_create(libc::CLOCK_THREAD_CPUTIME_ID, &mut event, &mut timer) != 0 {
                return Err(io::Error::last_os_error());
            }
            let [mut action, mut previous_action]: [libc::sigaction; 2] = mem::zeroed();
            action.sa_sigaction = handler as libc::sighandler_t;
            action.sa_flags = libc::SA_SIGINFO | libc::SA_RESTART;
            libc::sigaction(libc::SIGPROF, &action, &mut previous_action);

            let [mut signals, mut previous_mask]: [libc::sigset_t; 2] = mem::zeroed();
            libc::sigaddset(&mut signals, libc::SIGPROF);
            libc::pthread_sigmask(libc::SIG_UNBLOCK, &signals, &mut previous_mask);

            let schedule = libc::itimerspec { it_interval: INTERVAL, it_value: INTERVAL };
            libc::timer_settime(timer, 0, &schedule, ptr::null_mut());
            Ok(CpuTimer { timer, previous_action, previous_mask })
        }
    }
}

impl Drop for CpuTimer {
    fn drop(&mut self) {
        // SAFETY: The timer exists. Its signal is unblocked, so none is pending once `timer_delete` has returned.
        unsafe {
            libc::timer_delete(self.timer);
            libc::pthread_sigmask(libc::SIG_SETMASK, &self.previous_mask, ptr::null_mut());
            libc::sigaction(libc::SIGPROF, &self.previous_action, ptr::null_mut());
        }
    }
}

/// Async-signal-safe.
pub fn read_thread_cpu_time() -> Duration {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: The pointer is valid, and Linux has this clock.
    unsafe { libc::clock_gettime(libc::CLOCK_THREAD_CPUTIME_ID, &mut time) };
    Duration::new(time.tv_sec as u64, time.tv_nsec as u32)
}
