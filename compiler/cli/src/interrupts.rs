//! Converts SIGINT into a run-time error in the running code.

use std::sync::atomic::{AtomicBool, AtomicPtr, Ordering};
use std::{mem, ptr};

use brolga_driver::Outcome;

/// A signal that arrives just before a blocking system call does not interrupt it, so a timer repeats the signal.
const REPEAT_INTERVAL: libc::timespec = libc::timespec { tv_sec: 0, tv_nsec: 100_000_000 };

static REPEAT_TIMER: AtomicPtr<libc::c_void> = AtomicPtr::new(ptr::null_mut());
/// A null `timer_t` is a valid timer, so a separate flag records whether one exists.
static HAS_REPEAT_TIMER: AtomicBool = AtomicBool::new(false);
static IS_TIMER_ARMED: AtomicBool = AtomicBool::new(false);

extern "C" fn interrupt_program(_signal: libc::c_int) {
    brolga_driver::interrupt();
    if HAS_REPEAT_TIMER.load(Ordering::SeqCst) {
        IS_TIMER_ARMED.store(true, Ordering::SeqCst);
        let schedule = libc::itimerspec { it_interval: REPEAT_INTERVAL, it_value: REPEAT_INTERVAL };
        // SAFETY: The timer exists, and `timer_settime` is async-signal-safe.
        unsafe { libc::timer_settime(REPEAT_TIMER.load(Ordering::SeqCst), 0, &schedule, ptr::null_mut()) };
    }
}

extern "C" fn exit_process(_signal: libc::c_int) {
    // SAFETY: `_exit` is async-signal-safe.
    unsafe { libc::_exit(Outcome::Interrupted.status()) }
}

/// While `operation` runs, SIGINT stops compiled code instead of the process, even code that has yet to start.
pub fn with_interrupt_handler<T>(operation: impl FnOnce() -> T) -> T {
    let result = with_handler(interrupt_program, || with_repeat_timer(operation));
    brolga_driver::clear_interrupt();
    result
}

/// While `operation` runs, SIGINT exits with the status of an interrupted program.
pub fn with_exit_on_interrupt<T>(operation: impl FnOnce() -> T) -> T {
    with_handler(exit_process, operation)
}

fn with_handler<T>(handler: extern "C" fn(libc::c_int), operation: impl FnOnce() -> T) -> T {
    // SAFETY: All zeros is an action with no flags and an empty mask. Without SA_RESTART, the signal interrupts
    // a blocked read or write.
    let [mut action, mut previous]: [libc::sigaction; 2] = unsafe { mem::zeroed() };
    action.sa_sigaction = handler as libc::sighandler_t;
    // SAFETY: Both handlers in this module are async-signal-safe.
    unsafe { libc::sigaction(libc::SIGINT, &action, &mut previous) };
    let result = operation();
    // SAFETY: This restores the previous action.
    unsafe { libc::sigaction(libc::SIGINT, &previous, ptr::null_mut()) };
    result
}

/// Runs `operation` with a disarmed timer that sends SIGINT to the current thread.
fn with_repeat_timer<T>(operation: impl FnOnce() -> T) -> T {
    thread_local!(static TIMER: Option<libc::timer_t> = create_timer());
    let Some(timer) = TIMER.with(|timer| *timer) else { return operation() };
    REPEAT_TIMER.store(timer, Ordering::SeqCst);
    HAS_REPEAT_TIMER.store(true, Ordering::SeqCst);
    let result = operation();
    HAS_REPEAT_TIMER.store(false, Ordering::SeqCst);
    if IS_TIMER_ARMED.swap(false, Ordering::SeqCst) {
        // SAFETY: The timer exists, and a schedule of all zeros disarms it.
        unsafe { libc::timer_settime(timer, 0, &mem::zeroed(), ptr::null_mut()) };
    }
    result
}

fn create_timer() -> Option<libc::timer_t> {
    // SAFETY: All zeros is a valid `sigevent`, and `gettid` has no preconditions.
    let (mut event, thread_id): (libc::sigevent, _) = unsafe { (mem::zeroed(), libc::gettid()) };
    (event.sigev_notify, event.sigev_signo) = (libc::SIGEV_THREAD_ID, libc::SIGINT);
    event.sigev_notify_thread_id = thread_id;
    let mut timer = ptr::null_mut();
    // SAFETY: Both pointers are valid for the call.
    (unsafe { libc::timer_create(libc::CLOCK_MONOTONIC, &mut event, &mut timer) } == 0).then_some(timer)
}
