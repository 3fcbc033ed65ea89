//! The stack that compiled code runs on: its size, its limit, interrupts and stack walking.

use std::io;
use std::ops::Range;
use std::ptr;
use std::sync::atomic::{AtomicBool, AtomicPtr, AtomicUsize, Ordering};

use brolga_abi::errors::GUARANTEED_CALL_DEPTH;
use brolga_abi::image::FunctionInfo;

use crate::arch::{self, Frame, REGISTER_ARGUMENT_COUNT};
use crate::code_map::CodeMap;
use crate::context::ContextPointer;
use crate::os::Region;
use crate::settings::read_stack_limit;

/// Calling a class takes a frame for an adapter or constructor, and one for the initialiser.
const FRAMES_PER_CALL: usize = 2;
/// Built-in functions and natives have no source frame, but can call each other without limit. So this many frames count
/// as at least one call. That is enough for a callback, the built-in that calls it, and their dispatchers and adapters.
const MAX_FRAMES_PER_CALL: usize = 8;
const MIN_SIZE: usize = 8 << 20;
/// The initial size assumes that every frame is the largest. Past this size, only [`Stack::try_grow`] adds more.
const MAX_INITIAL_SIZE: usize = 256 << 20;
/// The space below the limit, for the frames of the runtime and of natives.
const NATIVE_HEADROOM: usize = 8 << 20;
/// The size of the part that stays resident between runs.
const RETAINED_BYTES: usize = 1 << 20;
const INTERRUPTED: usize = usize::MAX;

/// The address of `stack_limit` in the context of the running program, or null.
static RUNNING_LIMIT: AtomicPtr<usize> = AtomicPtr::new(ptr::null_mut());
static IS_INTERRUPT_PENDING: AtomicBool = AtomicBool::new(false);

/// Makes the running program, and any that starts before [`clear_interrupt`], stop at its next stack check.
/// It may be called from a signal handler on the program's thread.
pub fn interrupt() {
    IS_INTERRUPT_PENDING.store(true, Ordering::SeqCst);
    let limit = RUNNING_LIMIT.load(Ordering::SeqCst);
    if !limit.is_null() {
        // SAFETY: The pointer is set only while its context is in use.
        unsafe { AtomicUsize::from_ptr(limit) }.store(INTERRUPTED, Ordering::SeqCst);
    }
}

pub fn clear_interrupt() {
    IS_INTERRUPT_PENDING.store(false, Ordering::SeqCst);
}

pub fn is_interrupt_pending() -> bool {
    IS_INTERRUPT_PENDING.load(Ordering::SeqCst)
}

/// The contiguous compiled frames above one entry stub.
#[derive(Clone, Copy)]
struct StackSegment {
    innermost: Frame,
    entry_frame: usize,
}

#[must_use]
pub struct SavedStackPointer {
    caller_stack: usize,
}

pub struct Stack {
    context: ContextPointer,
    region: Region,
    max_frame_size: usize,
    /// The sum of all frame sizes. Only recursive functions check the limit, so every other function may be active once
    /// below it.
    total_frame_size: usize,
    /// The size that [`Stack::try_grow`] last chose in this run, or zero.
    grown_size: usize,
    /// The maximum size, derived from physical memory or the cgroup limit. It is read once a program has used
    /// `MIN_SIZE`.
    max_size: Option<usize>,
    /// Whether the stack may use the entire region.
    pub is_deep: bool,
    /// The segments suspended in natives that have called back into compiled code, outermost first.
    suspended: Vec<StackSegment>,
}

impl Stack {
    pub fn new(context: ContextPointer, space: usize) -> io::Result<Stack> {
        let mut region = Region::reserve(space)?;
        region.add_guard_page();
        region.commit(region.end.saturating_sub(MIN_SIZE + NATIVE_HEADROOM)..region.end)?;
        Ok(Stack {
            context,
            region,
            max_frame_size: 0,
            total_frame_size: 0,
            grown_size: 0,
            max_size: None,
            is_deep: false,
            suspended: Vec::new(),
        })
    }

    pub fn register_function(&mut self, function: &FunctionInfo) {
        self.max_frame_size = self.max_frame_size.max(function.frame_size as usize);
        self.total_frame_size += function.frame_size as usize;
    }

    pub fn unregister_function(&mut self, function: &FunctionInfo) {
        self.total_frame_size -= function.frame_size as usize;
    }

    /// Recomputes the limit, including functions that were loaded during the run, and returns it.
    pub fn update_limit(&mut self) -> usize {
        let limit = self.commit_to_limit();
        // SAFETY: The field is valid, and a signal handler writes it only atomically.
        let current = unsafe { AtomicUsize::from_ptr(&raw mut self.context.stack_limit) };
        _ = current
            .fetch_update(Ordering::SeqCst, Ordering::SeqCst, |old| (old != INTERRUPTED).then_some(limit));
        limit
    }

    /// Commits the stack down to its limit and the headroom below it. Returns the limit, which is higher than
    /// [`Stack::compute_limit`] if the kernel refuses that much memory.
    fn commit_to_limit(&mut self) -> usize {
        let (top, margin) = (self.region.end, self.total_frame_size + NATIVE_HEADROOM);
        let mut size = top - self.compute_limit();
        while self.region.commit(top.saturating_sub(size + margin)..top).is_err() && size > 0 {
            size /= 2;
        }
        top - size
    }

    /// Lowers the limit below the innermost frame if fewer than `GUARANTEED_CALL_DEPTH` source-level calls are active.
    /// Returns false on stack overflow.
    pub fn try_grow(&mut self, code: &CodeMap) -> bool {
        if self.max_size.is_none() {
            self.max_size = Some(read_stack_limit());
            if self.apply_growth() {
                return true;
            }
        }
        let (mut depth, mut frame_count) = (0, 0);
        self.for_each_frame(|frame| {
            frame_count += 1;
            depth += code.find_call_site(frame.return_address).map_or(0, |call| call.source_frames().count());
        });
        let depth = depth.max(frame_count / MAX_FRAMES_PER_CALL);
        if depth >= GUARANTEED_CALL_DEPTH {
            return false;
        }
        // Extrapolate from the mean frame size. The bounds limit the number of stack walks and the overshoot.
        let used = self.bytes_in_use();
        self.grown_size = (used / depth.max(1) * GUARANTEED_CALL_DEPTH).clamp(used + used / 32, 2 * used);
        self.apply_growth()
    }

    /// Updates the limit, and returns true if the innermost frame is within it.
    fn apply_growth(&mut self) -> bool {
        let limit = self.update_limit();
        self.region.restrict_core_dump(limit.saturating_sub(NATIVE_HEADROOM)..self.region.end);
        limit <= self.context.caller_stack
    }

    fn compute_limit(&self) -> usize {
        let initial_size =
            (self.max_frame_size * FRAMES_PER_CALL * GUARANTEED_CALL_DEPTH).clamp(MIN_SIZE, MAX_INITIAL_SIZE);
        let requested = initial_size.max(self.grown_size);
        let native_headroom = NATIVE_HEADROOM.min(self.region.size() / 4);
        let available = self.region.size().saturating_sub(self.total_frame_size + native_headroom);
        let size = match self.max_size {
            Some(max_size) if self.is_deep => 2 * max_size,
            Some(max_size) => requested.min(max_size).min(self.region.size() / 2),
            None => MIN_SIZE.min(self.region.size() / 2),
        };
        self.region.end - size.min(available)
    }

    /// Runs the function at `code`. `stack` is a raw pointer because runtime functions borrow the stack during the
    /// call.
    ///
    /// # Safety
    /// `code` must be a loaded function without parameters, and `stack` must be valid, idle and not borrowed.
    pub unsafe fn run_function(stack: *mut Stack, code: usize) {
        // SAFETY: The stack is not borrowed, and this borrow ends before compiled code runs.
        let idle_stack = unsafe { &mut *stack };
        idle_stack.grown_size = 0;
        let (mut context, top, limit) =
            (idle_stack.context, idle_stack.region.end, idle_stack.commit_to_limit());
        idle_stack.region.restrict_core_dump(limit.saturating_sub(NATIVE_HEADROOM)..top);
        context.stack_limit = limit;
        let limit_pointer = &raw mut context.stack_limit;
        RUNNING_LIMIT.store(limit_pointer, Ordering::SeqCst);
        if is_interrupt_pending() {
            interrupt();
        }
        // SAFETY: The caller guarantees that `code` is loaded and that the stack is idle.
        unsafe {
            arch::enter_compiled_code(
                context.as_ptr(),
                code,
                top,
                [0; REGISTER_ARGUMENT_COUNT].as_ptr(),
                REGISTER_ARGUMENT_COUNT,
            )
        };
        context.caller_stack = 0;
        // A program on another thread may have replaced the pointer.
        _ = RUNNING_LIMIT.compare_exchange(
            limit_pointer,
            ptr::null_mut(),
            Ordering::SeqCst,
            Ordering::SeqCst,
        );
        // SAFETY: Every runtime function has returned, so the stack is not borrowed.
        let region = unsafe { &(*stack).region };
        region.decommit(region.start..top - RETAINED_BYTES);
    }

    pub fn is_interrupted(&self) -> bool {
        // SAFETY: The field is valid. The read is volatile because a signal handler may have written it.
        unsafe { ptr::read_volatile(&self.context.stack_limit) == INTERRUPTED }
    }

    /// Returns true if the caller of the current runtime function would fail a stack check.
    pub fn is_exhausted(&self) -> bool {
        self.context.caller_stack < self.context.stack_limit
    }

    /// Saves the current segment, so that a runtime function can re-enter compiled code.
    pub fn suspend_segment(&mut self) -> SavedStackPointer {
        self.suspended.push(self.current_segment());
        SavedStackPointer { caller_stack: self.context.caller_stack }
    }

    pub fn resume_segment(&mut self, SavedStackPointer { caller_stack }: SavedStackPointer) {
        let StackSegment { innermost, entry_frame } = self.suspended.pop().expect("the stack was suspended");
        self.context.caller_frame = innermost.pointer;
        self.context.caller_stack = caller_stack;
        self.context.entry_frame = entry_frame;
    }

    fn current_segment(&self) -> StackSegment {
        StackSegment { innermost: self.innermost_frame(), entry_frame: self.context.entry_frame }
    }

    /// The frame that called the current runtime function or stub.
    pub fn innermost_frame(&self) -> Frame {
        assert!(!self.is_idle(), "no compiled code is running");
        // SAFETY: During a run, the stack is accessed only from a runtime function or stub.
        unsafe { Frame::from_context(&self.context) }
    }

    /// Excludes the stack below the runtime's current frames from core dumps.
    pub fn exclude_unused_from_core_dump(&self) {
        let stack_pointer = ptr::from_ref(&self) as usize;
        if self.address_range().contains(&stack_pointer) {
            self.region.restrict_core_dump(stack_pointer.saturating_sub(arch::PAGE_SIZE)..self.region.end);
        }
    }

    pub fn address_range(&self) -> Range<usize> {
        self.region.start..self.region.end
    }

    pub fn bytes_in_use(&self) -> usize {
        if self.is_idle() { 0 } else { self.region.end - self.context.caller_stack }
    }

    /// Returns true between runs.
    fn is_idle(&self) -> bool {
        self.context.caller_stack == 0
    }

    /// The compiled frames of the current segment, innermost first.
    pub fn current_frames(&self) -> impl Iterator<Item = Frame> + '_ {
        let entry_frame = self.context.entry_frame;
        std::iter::successors(Some(self.innermost_frame()), move |frame| {
            // SAFETY: Every frame up to the entry stub's belongs to compiled code that is still active.
            Some(unsafe { frame.read_caller_frame() }).filter(|caller| caller.pointer != entry_frame)
        })
    }

    /// Visits the compiled frames of all segments, innermost first.
    #[inline]
    pub fn for_each_frame(&self, mut visit: impl FnMut(Frame)) {
        if self.is_idle() {
            return;
        }
        for segment in [self.current_segment()].iter().chain(self.suspended.iter().rev()) {
            let mut frame = segment.innermost;
            while frame.pointer != segment.entry_frame {
                visit(frame);
                // SAFETY: Every frame up to the entry stub's belongs to compiled code that is still active.
                frame = unsafe { frame.read_caller_frame() };
            }
        }
    }
}
