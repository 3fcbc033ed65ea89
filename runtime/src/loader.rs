//! Loads an image: initialises its statics, and appends its tables to those already loaded.

use brolga_abi::image::{ClosureInfo, FunctionInfo, Image, Role};
use brolga_abi::layout::closure;
use brolga_abi::runtime_function::RuntimeFunction;

use crate::objects::{FlatString, compute_flat_header};
use crate::state::RuntimeState;
use crate::value::{Object, Slot};

impl RuntimeState {
    /// If `image.functions` is empty, a [`Loader`] adds the functions later.
    ///
    /// # Safety
    /// `image` must describe the code at `addresses`, and its statics must be zeroed memory after the context.
    pub unsafe fn load_image(&mut self, image: Image, addresses: &[usize]) {
        let context = self.context;
        if image.uses_c_stdout {
            self.output.share_c_stdout();
        }
        if image.is_editable {
            self.debug_shapes.mark_editable();
        }
        self.strings.extend(image.strings);
        self.hints.extend(image.hints);
        self.files.extend(image.files);
        self.has_imports |= image.has_imports;
        for literal in image.literals {
            let text = self.get_string(literal.text).as_bytes();
            // SAFETY: The compiler reserved a flat string of this length at the offset, and `text` is UTF-8.
            unsafe {
                let string = Object::from_address(context.address_of_static(literal.offset));
                string.write_header(compute_flat_header(text));
                FlatString::initialize(string, |bytes| bytes.copy_from_slice(text));
            }
        }
        for global in image.globals {
            let address = context.address_of_static(global.offset);
            // SAFETY: The compiler reserved a word with this representation at the offset, and statics never move.
            unsafe {
                *(address as *mut u64) = global.initial;
                self.globals.extend(Slot::get_reference_tag(global.rep).map(|tag| Slot::new(address, tag)));
            }
        }
        for info in image.shapes {
            if let Role::Closure(ClosureInfo { arity, static_offset: Some(offset), function, .. }) = info.role
            {
                // SAFETY: The compiler reserved a closure without captures at the offset.
                unsafe {
                    let closure = Object::from_address(context.address_of_static(offset));
                    closure.write_header(info.shape.header(closure::encode_arity(arity)));
                    closure.write_word(
                        closure::CODE,
                        function.map_or(0, |index| addresses[index as usize] as u64),
                    );
                }
            }
            self.debug_shapes.add_shape(&info, &self.strings);
            self.shapes.add_shape(info);
        }
        self.names.reconcile_foreign_names(&self.strings, &mut self.shapes);
        self.add_code(image.functions, addresses);
    }

    fn add_code(&mut self, functions: Vec<FunctionInfo>, addresses: &[usize]) {
        functions.iter().for_each(|function| self.stack.register_function(function));
        self.code.add_functions(functions, addresses);
    }
}

/// Adds code to a running program. It must not be used during a runtime function, or outlive its runtime.
pub struct Loader(pub(crate) *mut RuntimeState);

impl Loader {
    /// # Safety
    /// `functions` must describe the code at `addresses`.
    pub unsafe fn add_code(&mut self, functions: Vec<FunctionInfo>, addresses: &[usize]) {
        let state = self.state_mut();
        state.add_code(functions, addresses);
        state.stack.update_limit();
    }

    /// Sets the code address of the static closure at `offset`.
    ///
    /// # Safety
    /// There must be a static closure at `offset`, and `code` must implement its function.
    pub unsafe fn set_code(&mut self, offset: u32, code: usize) {
        let address = self.state_mut().context.address_of_static(offset);
        // SAFETY: The caller guarantees that a closure is at `address`.
        unsafe { Object::from_address(address).write_word(closure::CODE, code as u64) };
    }

    /// Returns the code address and the arguments of a call of `Exit` with status 0.
    pub fn get_exit_call(&mut self) -> (usize, [usize; 2]) {
        let context = self.state_mut().context;
        (context.runtime_functions[RuntimeFunction::Exit as usize], [context.as_ptr() as usize, 0])
    }

    fn state_mut(&mut self) -> &mut RuntimeState {
        // SAFETY: The runtime is live, and during a run only runtime functions borrow its state.
        unsafe { &mut *self.0 }
    }
}
