//! Access to the counters that instrumented code updates.

use std::marker::PhantomData;

use brolga_jit::MemoryMap;
use brolga_mir::GlobalId;

/// A pointer to a hidden global that the loaded code updates.
#[derive(Clone, Copy)]
pub struct Counter<T>(usize, PhantomData<T>);

impl<T: Copy> Counter<T> {
    /// # Safety
    /// The global must hold a `T`, and its code must stay loaded for as long as the counter is used.
    pub unsafe fn new(map: &MemoryMap, global: GlobalId) -> Counter<T> {
        Counter(map.globals[global].0, PhantomData)
    }

    pub fn get(self) -> T {
        // SAFETY: The global is mapped and holds a `T`, as `new` requires.
        unsafe { *(self.0 as *const T) }
    }

    pub fn set(self, value: T) {
        // SAFETY: As for `get`.
        unsafe { *(self.0 as *mut T) = value }
    }
}

/// A 64-bit step count, derived from the 32-bit countdown.
pub struct StepCounter {
    countdown: Counter<i32>,
    /// The step at which the countdown reaches zero.
    next_probe_step: u64,
}

impl StepCounter {
    pub fn new(countdown: Counter<i32>) -> StepCounter {
        StepCounter { countdown, next_probe_step: 0 }
    }

    pub fn step_count(&self) -> u64 {
        self.next_probe_step.wrapping_add_signed(-i64::from(self.countdown.get()))
    }

    /// Schedules an observer call at `step`, or earlier if the distance exceeds `i32::MAX`.
    pub fn schedule_probe(&mut self, step: u64) {
        let current_step = self.step_count();
        self.next_probe_step = step.clamp(current_step, current_step + i32::MAX as u64);
        self.countdown.set((self.next_probe_step - current_step) as i32);
    }
}
