//! The built-in functions and methods.
//!
//! A call whose target is evident from the source is expanded inline, so each call site has its own types. A built-in
//! that is used as a value becomes an ordinary function.

mod functions;
mod methods;
mod modules;
mod values;

use brolga_abi::layout::ObjectKind;
use brolga_mir::{Type, Value};
use functions::{EXTENSION_FUNCTIONS, NATIVE_FUNCTIONS};
use methods::Method;
pub use methods::{accepts_argument_count, get_method_receivers, list_method_names};
pub use modules::{MODULES, Member, Module};
pub use values::{LibraryValues, NATIVE_TEXT};

use super::Lowering;
use crate::Standard;
use crate::library::*;

/// The built-ins that create a list from values that are not collections.
const LIST_FUNCTIONS: [&str; 2] = ["List", "args"];
const LIST_METHODS: [&str; 2] = ["split", "lines"];

/// The value that a global has until the program defines it.
#[derive(Clone, Copy)]
pub enum LibraryItem {
    Function(&'static Builtin),
    Module(&'static Module),
}

impl LibraryItem {
    pub fn list_all(standard: Standard) -> impl Iterator<Item = LibraryItem> {
        let (functions, modules) = match standard {
            Standard::Extended => (EXTENSION_FUNCTIONS, MODULES),
            Standard::Book => Default::default(),
        };
        (NATIVE_FUNCTIONS.iter().chain(functions).map(LibraryItem::Function))
            .chain(modules.iter().map(LibraryItem::Module))
    }

    pub fn name(self) -> &'static str {
        match self {
            LibraryItem::Function(builtin) => builtin.name,
            LibraryItem::Module(module) => module.name,
        }
    }
}

/// Returns the members of each module as `math.floor`, and the methods as `.append`.
pub fn list_member_names() -> impl Iterator<Item = String> {
    let qualify_members =
        |module: &'static Module| module.list_members().map(|(name, _)| format!("{}.{name}", module.name));
    MODULES.iter().flat_map(qualify_members).chain(Method::list_names().map(|name| format!(".{name}")))
}

pub struct Builtin {
    /// The name in messages, and in the [`Note`](brolga_mir::Note) for the checker.
    pub name: &'static str,
    /// The part of `name` after the module's or the receiver's.
    member_name: &'static str,
    /// A method's receiver is not listed.
    parameters: &'static [Parameter],
    /// Returns the result. A method's receiver precedes the arguments, whose types have been checked.
    emit_body: EmitBody,
}

type EmitBody = fn(&mut Lowering, &[Value]) -> Value;

/// The values that a built-in accepts as one argument.
#[derive(Clone, Copy)]
enum Parameter {
    Any,
    Number,
    String,
    Function,
    /// A value that has a length.
    Sized,
}

impl Parameter {
    /// Returns the type, with its description for messages.
    fn get_type(self) -> Option<(Type, &'static str)> {
        let callable = [ObjectKind::Closure, ObjectKind::BoundMethod, ObjectKind::Class];
        Some(match self {
            Parameter::Any => return None,
            Parameter::Number => (Type::NUMBER, "a number"),
            Parameter::String => (Type::STRING, "a string"),
            Parameter::Function => (Type::from_kinds(callable), "a function"),
            Parameter::Sized => (get_sized_type(), "a list, a map or a string"),
        })
    }
}

impl Builtin {
    const fn new(name: &'static str, parameters: &'static [Parameter], emit_body: EmitBody) -> Builtin {
        let mut start = name.len();
        while start > 0 && name.as_bytes()[start - 1] != b'.' {
            start -= 1;
        }
        Builtin { name, member_name: name.split_at(start).1, parameters, emit_body }
    }

    pub fn arity(&self) -> usize {
        self.parameters.len()
    }
}

impl Lowering<'_> {
    /// Returns false if no list or map can exist, so that a book program compiles without the code for them.
    pub(super) fn may_have_collections(&self) -> bool {
        // The checker also considers functions that nothing calls.
        self.resolution.has_collection_literals
            || self.may_run_other_code()
            || self.program.is_for_checker
            || LIST_FUNCTIONS.iter().any(|name| self.resolution.undeclared_globals.contains(name))
            || LIST_METHODS.iter().any(|name| self.resolution.used_properties.contains(name))
    }

    /// Expands a call of `builtin`. `operands` are the receiver, if it is a method, and then the arguments.
    pub(super) fn emit_builtin(&mut self, builtin: &Builtin, operands: &[Value]) -> Value {
        let arguments = &operands[operands.len() - builtin.arity()..];
        for (index, (&argument, parameter)) in arguments.iter().zip(builtin.parameters).enumerate() {
            if let Some((ty, description)) = parameter.get_type() {
                let position = if arguments.len() == 1 { String::new() } else { format!(" {}", index + 1) };
                let message =
                    format!("Argument{position} to {}() must be {description}.", builtin.member_name);
                self.check_type(argument, ty, &message);
            }
        }
        (builtin.emit_body)(self, operands)
    }

    /// Converts `value` to an int. Raises `message` unless it is a whole number in that range.
    fn convert_to_exact_int(&mut self, value: Value, message: &str) -> Value {
        self.check_type(value, Type::NUMBER, message);
        let (int, is_whole) = self.builder.convert_to_int(value);
        self.check_value(is_whole, message, value);
        int
    }
}
