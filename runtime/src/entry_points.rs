//! The entry points that compiled code calls: one for each [`RuntimeFunction`] and each [`Stub`].
//!
//! To add a runtime function, declare it in the table of `brolga-abi`, write a method of [`RuntimeState`] that
//! returns [`Fallible`], and list it below. A signature that differs from the table's is a compile error.

use brolga_abi::context::Stub;
use brolga_abi::image::StringIndex;
use brolga_abi::layout::Shape;
use brolga_abi::runtime_function::{Operand, RuntimeFunction};

use crate::arch::{self, define_preserving_stub, define_trampoline};
use crate::context::Context;
use crate::errors::Fallible;
use crate::functions::OptionalString;
use crate::natives::NativeFunction;
use crate::objects::{ArrayObject, StringObject};
use crate::property_names::PropertyCache;
use crate::state::RuntimeState;
use crate::value::{NumberOrString, Object, Value, no_roots};

/// Runs `body` on the runtime's state. If it fails, unwinds to the entry stub instead of returning.
///
/// # Safety
/// The caller must have been called by compiled code running in `context`, and must have no pending destructor.
#[inline(always)]
unsafe fn call_or_unwind<T>(context: *mut Context, body: impl FnOnce(&mut RuntimeState) -> Fallible<T>) -> T {
    // SAFETY: The context points to the state, which is not borrowed while compiled code runs.
    match body(unsafe { &mut *((*context).runtime_state as *mut RuntimeState) }) {
        Ok(result) => result,
        // SAFETY: `body` has returned, so its destructors have run.
        Err(_) => unsafe { arch::unwind_to_entry(context) },
    }
}

/// A Rust type that implements an operand type of the runtime function table.
trait OperandType {
    const OPERAND: Operand;
}

macro_rules! impl_operand_types {
    ($($operand:ident: $($type:ty),*;)*) => {
        $($(impl OperandType for $type {
            const OPERAND: Operand = Operand::$operand;
        })*)*
    };
}

impl_operand_types! {
    Any: Value;
    Object: Object, ArrayObject;
    String: StringObject;
    OptionalString: OptionalString;
    Number: f64;
    NumberOrString: NumberOrString;
    Int: i32, u32, Shape, PropertyCache;
    Bool: bool;
    Address: NativeFunction, *const Value;
}

/// Slice equality, which `==` cannot compute in a constant.
const fn are_operands_equal(left: &[Operand], right: &[Operand]) -> bool {
    match (left, right) {
        ([left, left_rest @ ..], [right, right_rest @ ..]) => {
            *left as u8 == *right as u8 && are_operands_equal(left_rest, right_rest)
        }
        _ => left.is_empty() && right.is_empty(),
    }
}

macro_rules! define_entry_points {
    ($($function:ident => $method:ident($($parameter:ident: $type:ty),*) $(-> $result:ty)?;)*) => {
        $(const _: () = {
            let signature = RuntimeFunction::$function.signature();
            assert!(
                are_operands_equal(signature.parameters, &[$(<$type>::OPERAND),*])
                    && are_operands_equal(signature.result.as_slice(), &[$(<$result>::OPERAND)?]),
                concat!("the signature of ", stringify!($function), " differs from the runtime function table"),
            );
        };)*

        /// Returns the addresses of `function` with and without its trampoline.
        pub fn get_function_addresses(function: RuntimeFunction) -> [usize; 2] {
            match function {
                $(RuntimeFunction::$function => {
                    /// # Safety
                    /// Only the trampoline or a stub may call this, with arguments that satisfy the method's contract.
                    unsafe extern "C" fn $method(context: *mut Context $(, $parameter: $type)*) $(-> $result)? {
                        // SAFETY: The caller is compiled code, and the arguments have no destructors.
                        unsafe { call_or_unwind(context, |state| state.$method($($parameter),*)) }
                    }
                    define_trampoline!(trampoline, $method);
                    [trampoline as *const () as usize, $method as *const () as usize]
                })*
            }
        }
    };
}

define_entry_points! {
    ResolveCall => resolve_call(callee: Value, argument_count: u32) -> Object;
    Lookup => lookup_property(instance: Object, name: StringIndex, cache: PropertyCache) -> Value;
    GetProperty => get_property(instance: Object, name: StringIndex, cache: PropertyCache) -> Value;
    SetProperty => set_property(instance: Object, name: StringIndex, cache: PropertyCache, value: Value);
    LookupInClass => lookup_in_class(class: Object, name: StringIndex) -> Object;
    BindMethod => bind_method(method: Object, receiver: Object) -> Object;
    CallNative => call_native(function: NativeFunction, symbol: StringIndex, arguments: *const Value, count: u32) -> Value;

    NewArray => create_array(shape: Shape, capacity: u32) -> ArrayObject;
    CopyArray => copy_array(source: ArrayObject, count: u32, capacity: u32) -> ArrayObject;
    MoveElements => move_elements(array: ArrayObject, source: u32, destination: u32, count: u32);

    Concat => concat_strings(left: StringObject, right: StringObject) -> StringObject;
    EqualStrings => are_strings_equal(left: StringObject, right: StringObject) -> bool;
    ToText => convert_to_string(value: Value) -> StringObject;
    FromCodePoint => create_char_string(code_point: u32) -> StringObject;

    CompareStrings => compare_strings(left: StringObject, right: StringObject) -> i32;
    CountBytes => count_bytes(string: StringObject) -> u32;
    CountCharacters => count_characters(string: StringObject) -> u32;
    CharacterAt => get_character(string: StringObject, index: u32) -> StringObject;
    FindCharacterOffset => find_character_offset(string: StringObject, index: u32) -> u32;
    GetFirstCodePoint => get_first_code_point(string: StringObject) -> u32;
    FindSubstring => find_substring(string: StringObject, pattern: StringObject) -> i32;
    StartsWith => starts_with(string: StringObject, prefix: StringObject) -> bool;
    EndsWith => ends_with(string: StringObject, suffix: StringObject) -> bool;
    Replace => replace_substrings(string: StringObject, pattern: StringObject, replacement: StringObject) -> StringObject;
    Trim => trim_string(string: StringObject) -> StringObject;
    ToUpperCase => convert_to_upper_case(string: StringObject) -> StringObject;
    ToLowerCase => convert_to_lower_case(string: StringObject) -> StringObject;
    ParseNumber => parse_number(string: StringObject) -> f64;
    FindSubstringEnd => find_substring_end(string: StringObject, separator: StringObject, start: u32) -> i32;
    Substring => create_substring(string: StringObject, start: u32, end: u32) -> StringObject;
    JoinElements => join_elements(list: Value, separator: StringObject) -> StringObject;

    FindKey => find_key(table: ArrayObject, length: u32, key: Value) -> i32;
    AddKey => add_key(table: ArrayObject, length: u32, key: Value) -> ArrayObject;
    RemoveEntry => remove_entry(dictionary: Object, index: u32);
    FindLiveEntry => find_live_entry(table: ArrayObject, length: u32, start: u32) -> u32;
    ParseNumericKey => parse_numeric_key(string: StringObject) -> NumberOrString;

    Remainder => compute_remainder(dividend: Value, divisor: Value) -> Value;

    Write => write_value(value: Value);
    WriteLine => write_line(value: Value);
    WriteResult => write_result(value: Value);
    WriteErrorLine => write_error_line(value: Value);
    ReadCodePoint => read_code_point() -> i32;
    WriteByte => write_byte(byte: i32);
    WriteInt => write_int(int: i32);
    WriteFixed => write_fixed(number: f64, decimals: u32);
    ReadByte => read_byte() -> i32;
    ReadInteger => read_integer() -> f64;
    IsRemainingInputBlank => is_remaining_input_blank() -> bool;
    ReadLine => read_line() -> OptionalString;
    ReadFile => read_file(path: StringObject) -> StringObject;
    WriteFile => write_file(path: StringObject, text: StringObject);
    CountArguments => count_arguments() -> u32;
    GetArgument => get_argument(index: u32) -> StringObject;
    Time => read_time() -> f64;
    Clock => read_clock() -> f64;
    Exit => exit_program(status: i32);
    Probe => report_probe(site: u32, first: Value, second: Value, third: Value);
}

/// Evaluates to the address of a stub that saves every register, runs `$body` and restores them.
macro_rules! define_stub {
    ($name:ident, |$state:ident $(, $parameter:ident: $type:ty)*| $body:expr) => {{
        /// # Safety
        /// Only the stub may call this.
        unsafe extern "C" fn $name(context: *mut Context $(, $parameter: $type)*) {
            // SAFETY: The stub's caller is compiled code, and the arguments have no destructors.
            unsafe { call_or_unwind(context, |$state| $body) }
        }
        define_preserving_stub!(stub, $name);
        stub as *const () as usize
    }};
}

pub fn get_stub_address(stub: Stub) -> usize {
    // Stubs that never return also save the registers, so that a debugger can read the failing function's variables.
    match stub {
        Stub::Fail => define_stub!(raise_error, |state| Err(state.raise_at_call_site())),
        Stub::StackExhausted => define_stub!(grow_stack, |state| state.grow_stack()),
        Stub::Refill => define_stub!(refill_nursery, |state, size: u32| state.collect_garbage(
            size as usize,
            0,
            no_roots()
        )),
        Stub::RememberElement => arch::remember_element as *const () as usize,
        Stub::CallPreserving => arch::call_preserving as *const () as usize,
        Stub::Probe => define_stub!(report_probe, |state, site: u32| state.report_probe(
            site,
            Value::NIL,
            Value::NIL,
            Value::NIL
        )),
    }
}
