//! The runtime's hosts: [`Runtime`] for JIT-compiled code, and [`brolga_start`] for executables.

use std::ffi::{CStr, c_char, c_int};
use std::io::{self, Write};
use std::slice;

use brolga_abi::context::Stub;
use brolga_abi::encoding;
use brolga_abi::errors::{EXIT_IO_ERROR, EXIT_USAGE_ERROR, Outcome};
use brolga_abi::executable::CodeDescriptor;
use brolga_abi::image::{Dialect, Image, ShapeInfo};
use brolga_abi::layout::Shape;
use brolga_abi::report::ErrorFormat;
use brolga_abi::runtime_function::RuntimeFunction;

use crate::arch::has_cpu_extensions;
use crate::context::{Context, ContextPointer};
use crate::entry_points::{get_function_addresses, get_stub_address};
use crate::loader::Loader;
use crate::natives::serve_debugger_request;
use crate::objects::compute_flat_header;
use crate::observe::{ObserverOptions, PausedProgram, ResultFormatter, SharedObserver};
use crate::os::{self, Region};
use crate::overlay::{HeapCensus, LoadedOverlay, Overlay};
use crate::settings::{Settings, read_error_format};
use crate::shapes::Member;
use crate::signal_access::SignalAccess;
use crate::stack::Stack;
use crate::state::RuntimeState;
use crate::stdio;
use crate::streams::Input;

/// One program's heap, stack and statics, which persist across runs.
pub struct Runtime {
    /// An owned box. Compiled code accesses it through the context, so no reference may be held during a run.
    state: *mut RuntimeState,
    /// `None` in an executable, whose statics are in its own data.
    statics: Option<Region>,
}

impl Runtime {
    /// Fails if `BROLGA_GC` or `BROLGA_MAX_HEAP` is invalid, or if there is insufficient address space.
    pub fn new(dialect: Dialect) -> io::Result<Runtime> {
        let settings = Settings::from_environment()?;
        let mut statics = Region::reserve(settings.statics_reservation)?;
        statics.commit_prefix(size_of::<Context>())?;
        // SAFETY: The region is zeroed, and is dropped after the state.
        let context = unsafe { ContextPointer::new(statics.start as *mut Context) };
        Ok(Runtime { state: install_state(context, dialect, settings)?, statics: Some(statics) })
    }

    pub fn context_address(&self) -> usize {
        // SAFETY: The runtime owns the state, and no compiled code is running.
        unsafe { (*self.state).context.as_ptr() as usize }
    }

    /// Routes the I/O and probes of later runs to `observer`.
    pub fn set_observer(&mut self, observer: SharedObserver, options: ObserverOptions) {
        self.state_mut().set_observer(observer, options);
    }

    pub fn set_result_formatter(&mut self, formatter: ResultFormatter) {
        self.state_mut().result_formatter = Some(formatter);
    }

    /// Returns a view of the heap between runs.
    pub fn as_paused(&self) -> PausedProgram<'_> {
        // SAFETY: The runtime owns the state, and no compiled code can run while `self` is borrowed.
        unsafe { &*self.state }.as_paused()
    }

    /// Sets the program's arguments, without its name.
    pub fn set_arguments(&mut self, arguments: Vec<Vec<u8>>) {
        self.state_mut().arguments = arguments;
    }

    /// Sets the format of run-time errors. `None` selects it by whether standard error is a terminal.
    pub fn set_error_format(&mut self, format: Option<ErrorFormat>) {
        self.state_mut().error_format = format;
    }

    pub fn create_signal_access(&mut self) -> SignalAccess {
        let state = self.state_mut();
        SignalAccess { context: state.context.as_ptr(), stack: state.stack.address_range() }
    }

    pub fn loader(&mut self) -> Loader {
        Loader(self.state)
    }

    fn state(&self) -> &RuntimeState {
        // SAFETY: The runtime owns the state, and no compiled code is running.
        unsafe { &*self.state }
    }

    fn state_mut(&mut self) -> &mut RuntimeState {
        // SAFETY: The runtime owns the state, and no compiled code is running.
        unsafe { &mut *self.state }
    }

    /// Fails if the memory for the image's statics cannot be committed.
    ///
    /// # Safety
    /// `image` must describe the code at `addresses`, and that code must stay mapped until its last run ends.
    pub unsafe fn load_image(&mut self, image: Image, addresses: &[usize]) -> io::Result<()> {
        let space = self.statics.as_ref().map_or(usize::MAX, Region::size);
        assert!(image.statics_end as usize <= space, "the program's statics take over {space} bytes");
        if let Some(statics) = &mut self.statics {
            statics.commit_prefix(image.statics_end as usize)?;
            statics.restrict_core_dump(statics.start..statics.start + image.statics_end as usize);
        }
        // SAFETY: The caller guarantees the image, and its statics are committed and zeroed.
        unsafe { self.state_mut().load_image(image, addresses) };
        Ok(())
    }

    /// In bytes, including the objects that have died since the last major collection.
    pub fn old_space_size(&self) -> usize {
        self.state().heap.old_space_size()
    }

    /// Starts a census that reads at most `budget` values.
    pub fn create_census(&self, budget: usize) -> HeapCensus<'_> {
        HeapCensus::new(self.state(), budget)
    }

    /// Returns the current description of a loaded shape.
    pub fn get_shape_info(&self, shape: Shape) -> &ShapeInfo {
        &self.state().shapes.get_declared_shape(shape).info
    }

    /// Returns true if an instance of `shape` may have a property in its overflow array.
    pub fn has_overflow_members(&self, shape: Shape) -> bool {
        let members = &self.state().shapes.get_declared_shape(shape).members;
        members.values().any(|member| matches!(member, Member::Overflow(_)))
    }

    /// Returns `None`, and changes nothing, if the live instances cannot be migrated to [`Overlay::layouts`].
    ///
    /// # Safety
    /// `overlay` must describe code that was compiled for this runtime's current state, and that stays mapped until it
    /// is unloaded. No other code may be loaded or run until then.
    pub unsafe fn load_overlay(&mut self, overlay: Overlay) -> Option<LoadedOverlay> {
        // SAFETY: The caller upholds the same contract.
        unsafe { self.state_mut().load_overlay(overlay) }
    }

    pub fn unload_overlay(&mut self, overlay: LoadedOverlay) {
        self.state_mut().unload_overlay(overlay);
    }

    /// # Safety
    /// `code` must be the address of a loaded function that takes no parameters.
    pub unsafe fn run(&mut self, code: usize) -> Outcome {
        self.state_mut().outcome = Outcome::Finished;
        self.state_mut().input = Input::new(self.state_mut().observer.clone());
        // SAFETY: The caller guarantees that `code` is loaded, and the state is not borrowed.
        unsafe { Stack::run_function(&raw mut (*self.state).stack, code) };
        _ = self.state_mut().flush_output();
        self.state_mut().outcome
    }
}

/// Creates the runtime's state, and initialises `context` to point to it. The caller owns the returned box.
fn install_state(
    mut context: ContextPointer,
    dialect: Dialect,
    settings: Settings,
) -> io::Result<*mut RuntimeState> {
    let mut state = Box::new(RuntimeState::new(context, dialect, settings)?);
    state.register_watched_objects();
    context.debugger_entry = serve_debugger_request as *const () as usize;
    context.hash_seeds = state.key_hasher.seeds;
    context.ascii_characters = std::array::from_fn(|byte| [compute_flat_header(&[byte as u8]), byte as u64]);
    context.stubs = Stub::ALL.map(get_stub_address);
    context.runtime_functions = RuntimeFunction::ALL.map(|function| get_function_addresses(function)[0]);
    context.bare_runtime_functions = RuntimeFunction::ALL.map(|function| get_function_addresses(function)[1]);
    let state = Box::into_raw(state);
    context.runtime_state = state as usize;
    Ok(state)
}

impl Drop for Runtime {
    fn drop(&mut self) {
        // SAFETY: `install_state` created the box, and nothing uses it afterwards.
        drop(unsafe { Box::from_raw(self.state) });
    }
}

/// Runs an executable's program, and returns its exit status. If there is a `fallback`, then `code` requires
/// instruction set extensions, and `fallback` is the same program compiled without them.
///
/// # Safety
/// `context` must point to zeroed memory for the context and the image's statics. Each [`CodeDescriptor`] must be
/// valid. `argc` and `argv` must be the arguments of `main`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn brolga_start(
    context: *mut Context,
    code: &CodeDescriptor<usize>,
    fallback: Option<&CodeDescriptor<usize>>,
    argc: c_int,
    argv: *const *const c_char,
) -> i32 {
    os::ignore_sigpipe();
    stdio::reserve_closed_descriptors();
    let &CodeDescriptor { image, image_len, addresses, entry } =
        fallback.filter(|_| !has_cpu_extensions()).unwrap_or(code);
    // SAFETY: The caller guarantees the context, and that the descriptor points to `image_len` bytes.
    let (context, image) =
        unsafe { (ContextPointer::new(context), slice::from_raw_parts(image as *const u8, image_len)) };
    let (dialect, image) = encoding::decode(image).expect("the embedded image is valid");
    let create_runtime = || -> io::Result<Runtime> {
        let state = install_state(context, dialect, Settings::from_environment()?)?;
        let mut runtime = Runtime { state, statics: None };
        runtime.set_error_format(read_error_format()?);
        Ok(runtime)
    };
    let mut runtime = match create_runtime() {
        Ok(runtime) => runtime,
        Err(error) => {
            _ = writeln!(stdio::stderr(), "Cannot start: {error}");
            return if error.kind() == io::ErrorKind::InvalidInput {
                EXIT_USAGE_ERROR
            } else {
                EXIT_IO_ERROR
            };
        }
    };
    // SAFETY: The caller guarantees that `argv` holds `argc` C strings.
    let copy_argument = |index| unsafe { CStr::from_ptr(*argv.add(index)) }.to_bytes().to_vec();
    runtime.set_arguments((1..argc as usize).map(copy_argument).collect());
    // SAFETY: A valid descriptor has one address for each function of its image, and a loaded entry.
    unsafe {
        let addresses = slice::from_raw_parts(addresses as *const usize, image.functions.len());
        runtime.state_mut().load_image(image, addresses);
        runtime.run(entry).status()
    }
}
