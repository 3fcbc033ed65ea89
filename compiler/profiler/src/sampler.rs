//! The signal handler that takes samples. Everything that it calls must be async-signal-safe.

use std::cell::Cell;
use std::ffi::{c_int, c_void};
use std::io::{self, PipeWriter};
use std::ops::Range;
use std::ptr;
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use brolga_runtime::{SignalAccess, is_interrupt_pending};

use crate::InterruptMode;
use crate::arch::InterruptedRegisters;
use crate::native_frames::find_calling_frame;
use crate::sample::Sample;
use crate::timer::{CpuTimer, read_thread_cpu_time};

/// Walking a very deep stack can take longer than a tick. The program then runs this many times as long between samples.
const MIN_RUN_TO_SAMPLE_RATIO: u32 = 10;

/// A process has one action for `SIGPROF`, so only one thread at a time may replace it.
static SIGNAL_OWNER: Mutex<()> = Mutex::new(());

thread_local! {
    static ACTIVE_SAMPLER: Cell<*const Sampler> = const { Cell::new(ptr::null()) };
}

pub struct Sampler {
    program: SignalAccess,
    compiled_code: Range<usize>,
    interrupt_mode: InterruptMode,
    pipe: PipeWriter,
    /// The thread's CPU time at the end of the previous sample, so that sampling itself is not counted.
    previous_time: Cell<Duration>,
    /// The CPU time that the previous sample took.
    previous_cost: Cell<Duration>,
}

impl Sampler {
    pub fn new(
        program: SignalAccess,
        compiled_code: Range<usize>,
        interrupt_mode: InterruptMode,
        pipe: PipeWriter,
    ) -> Sampler {
        let (previous_time, previous_cost) = Default::default();
        Sampler { program, compiled_code, interrupt_mode, pipe, previous_time, previous_cost }
    }

    /// # Safety
    /// As for [`record_profile`](crate::record_profile).
    pub unsafe fn sample_during<T>(self, run: impl FnOnce() -> T) -> io::Result<T> {
        let _owner = SIGNAL_OWNER.lock().unwrap_or_else(PoisonError::into_inner);
        find_calling_frame(0..0);
        self.previous_time.set(read_thread_cpu_time());
        ACTIVE_SAMPLER.set(&self);
        // SAFETY: The handler is async-signal-safe.
        let result = unsafe { CpuTimer::start(handle_signal) }.map(|_timer| run());
        ACTIVE_SAMPLER.set(ptr::null());
        result
    }

    /// # Safety
    /// `registers` must be those of this thread, on which the signal handler is running.
    unsafe fn handle_tick(&self, registers: &mut InterruptedRegisters) {
        let start_time = read_thread_cpu_time();
        let elapsed = start_time.saturating_sub(self.previous_time.get());
        if elapsed >= self.previous_cost.get() * MIN_RUN_TO_SAMPLE_RATIO {
            // SAFETY: The caller upholds the same contract.
            _ = unsafe { self.take_sample(registers, elapsed) }.write_to(&self.pipe);
            self.previous_time.set(read_thread_cpu_time());
            self.previous_cost.set(self.previous_time.get().saturating_sub(start_time));
        }
        if self.interrupt_mode == InterruptMode::Preemptive && is_interrupt_pending() {
            // SAFETY: In this mode, the runtime does not run again.
            unsafe { self.program.stop_at_next_runtime_call() };
            if self.compiled_code.contains(&registers.program_counter()) {
                let (function, argument) = self.program.get_stop_call();
                registers.resume_in_function(function, argument);
            }
        }
    }

    /// # Safety
    /// As for [`Sampler::handle_tick`].
    unsafe fn take_sample(&self, registers: &InterruptedRegisters, elapsed: Duration) -> Sample {
        let is_in_compiled_code = self.compiled_code.contains(&registers.program_counter());
        // SAFETY: The runtime and its code are live, and the thread stays interrupted until this returns.
        let mut sample = unsafe {
            let innermost = if is_in_compiled_code {
                Some(registers.find_compiled_frame())
            } else {
                find_calling_frame(self.compiled_code.clone())
            };
            let frames = innermost.into_iter().flat_map(|frame| {
                self.program.walk_frames(frame, registers.stack_pointer(), self.compiled_code.clone())
            });
            let mut sample = Sample::from_addresses(frames.map(|frame| frame.return_address.wrapping_sub(1)));
            sample.is_collecting = self.program.is_collecting().into();
            sample
        };
        sample.is_in_native_code = (!is_in_compiled_code).into();
        sample.nanoseconds = elapsed.as_nanos() as u64;
        sample
    }
}

/// # Safety
/// Only the kernel may call this, as a handler with `SA_SIGINFO`.
unsafe extern "C" fn handle_signal(_signal: c_int, _info: *mut libc::siginfo_t, context: *mut c_void) {
    // SAFETY: The pointer is set only while its sampler is live, and `errno` is this thread's.
    unsafe {
        let saved_errno = *libc::__errno_location();
        if let Some(sampler) = ACTIVE_SAMPLER.get().as_ref() {
            sampler.handle_tick(&mut InterruptedRegisters::from_signal_context(context));
        }
        *libc::__errno_location() = saved_errno;
    }
}
