//! The C API. `include/brolga.h` documents each function, and declares the table in this order.

use std::ffi::{CStr, CString, c_char};
use std::slice;

use brolga_abi::image::{Dialect, StringIndex};
use brolga_abi::layout::{ObjectKind, string};

use super::vm::Vm;
use crate::errors::{Fallible, Unwind};
use crate::handles::Handle;
use crate::objects::{FlatString, StringObject};
use crate::value::{Object, Value, no_roots};

/// Null, or a NUL-terminated string. Only C code creates one.
#[repr(transparent)]
struct CStringPointer(*const c_char);

/// `brolga_type`
#[derive(Clone, Copy, Default, PartialEq, Eq)]
#[repr(C)]
pub(super) enum Type {
    #[default]
    Nil,
    Bool,
    Number,
    String,
    NativeFunction,
    Class,
    Instance,
    List,
    Dict,
}

impl Type {
    pub(super) fn from_value(value: Value) -> Type {
        match value.as_object().map(|object| object.shape().kind()) {
            None if value.as_number().is_some() => Type::Number,
            None if value == Value::NIL => Type::Nil,
            None => Type::Bool,
            Some(ObjectKind::String) => Type::String,
            Some(ObjectKind::Closure | ObjectKind::BoundMethod) => Type::NativeFunction,
            Some(ObjectKind::Class) => Type::Class,
            Some(ObjectKind::Instance) => Type::Instance,
            Some(ObjectKind::List) => Type::List,
            Some(ObjectKind::Dict) => Type::Dict,
            Some(ObjectKind::Cell | ObjectKind::Array) => {
                unreachable!("cells and arrays are not first-class values")
            }
        }
    }

    fn format_name(self, dialect: &Dialect) -> String {
        let noun = match self {
            Type::Nil => return dialect.nil_text.clone(),
            Type::Instance => return "an instance".to_owned(),
            Type::Bool => "boolean",
            Type::Number => "number",
            Type::String => "string",
            Type::NativeFunction => "function",
            Type::Class => "class",
            Type::List => "list",
            Type::Dict => dialect.dictionary_term(),
        };
        format!("a {noun}")
    }
}

/// Defines a table entry for each method of `Vm`. After an error, an entry returns zero without calling its method,
/// unless it is marked `always`.
macro_rules! define_function_table {
    ($($(#[$always:ident])? $name:ident($($parameter:ident: $type:ty),*) -> $result:ty;)*) => {
        #[repr(C)]
        pub struct FunctionTable {
            $($name: unsafe extern "C" fn(*mut Vm $(, $type)*) -> $result,)*
        }

        pub static FUNCTION_TABLE: FunctionTable = FunctionTable {
            $($name: {
                /// # Safety
                /// `vm` must be that of the running native, and the arguments must be as `brolga.h` requires.
                unsafe extern "C" fn $name(vm: *mut Vm $(, $parameter: $type)*) -> $result {
                    // SAFETY: `vm` is not otherwise borrowed while C runs, and the caller guarantees the arguments.
                    unsafe {
                        let vm = &mut *vm;
                        if vm.unwind.is_some() && stringify!($($always)?).is_empty() {
                            return Default::default();
                        }
                        vm.$name($($parameter),*).unwrap_or_else(|unwind| {
                            vm.unwind = Some(unwind);
                            Default::default()
                        })
                    }
                }
                $name
            },)*
        };
    };
}

define_function_table! {
    #[always] has_failed() -> bool;
    raise_error(message: CStringPointer) -> Handle;
    create_nil() -> Handle;
    create_bool(value: bool) -> Handle;
    create_number(number: f64) -> Handle;
    create_string(bytes: *const u8, length: usize) -> Handle;
    get_type(value: Handle) -> Type;
    read_bool(value: Handle) -> bool;
    read_number(number: Handle) -> f64;
    read_c_string(string: Handle) -> *const c_char;
    convert_to_string(value: Handle) -> Handle;
    read_bytes(string: Handle, length: Option<&mut usize>) -> *const u8;
    pin_bytes(string: Handle, length: Option<&mut usize>) -> *const u8;
    #[always] unpin_bytes(bytes: *const u8) -> ();
    create_persistent_handle(value: Handle) -> Handle;
    #[always] release_handle(value: Handle) -> ();
    call_function(callee: Handle, count: usize, arguments: *const Handle) -> Handle;
    get_property(instance: Handle, name: CStringPointer) -> Handle;
    set_property(instance: Handle, name: CStringPointer, value: Handle) -> ();
    create_list(count: usize, elements: *const Handle) -> Handle;
    count_items(collection: Handle) -> usize;
    get_element(list: Handle, index: usize) -> Handle;
    write_value(value: Handle) -> ();
    collect_garbage() -> ();
    set_element(list: Handle, index: usize, value: Handle) -> ();
    insert_element(list: Handle, index: usize, value: Handle) -> ();
    remove_element(list: Handle, index: usize) -> Handle;
    create_dictionary() -> Handle;
    has_entry(dictionary: Handle, key: Handle) -> bool;
    get_entry(dictionary: Handle, key: Handle) -> Handle;
    set_entry(dictionary: Handle, key: Handle, value: Handle) -> ();
    remove_entry(dictionary: Handle, key: Handle) -> Handle;
    list_keys(dictionary: Handle) -> Handle;
}

impl Vm<'_> {
    fn has_failed(&mut self) -> Fallible<bool> {
        Ok(self.unwind.is_some())
    }

    fn raise_error(&mut self, message: CStringPointer) -> Fallible<Handle> {
        let message = self.decode_c_string(message)?;
        Err(self.state.raise_error(&message))
    }

    fn create_nil(&mut self) -> Fallible<Handle> {
        Ok(self.create_handle(Value::NIL))
    }

    fn create_bool(&mut self, value: bool) -> Fallible<Handle> {
        Ok(self.create_handle(Value::from_bool(value)))
    }

    fn create_number(&mut self, number: f64) -> Fallible<Handle> {
        Ok(self.create_handle(Value::from_number(number)))
    }

    /// # Safety
    /// `bytes` must be null or point to `length` bytes.
    unsafe fn create_string(&mut self, bytes: *const u8, length: usize) -> Fallible<Handle> {
        // SAFETY: The caller guarantees the length.
        let text = String::from_utf8_lossy(unsafe { self.borrow_c_array(bytes, length) }?);
        // `bytes` may point into a heap string, which the allocation could move.
        let text = if self.state.heap.may_move(bytes as usize) { text.into_owned().into() } else { text };
        // SAFETY: `text` is UTF-8, and was copied if it was in the heap.
        let string = unsafe { self.state.create_string(text.as_bytes()) }?;
        Ok(self.create_handle(string))
    }

    /// # Safety
    /// `elements` must be null or point to `count` handles.
    unsafe fn create_list(&mut self, count: usize, elements: *const Handle) -> Fallible<Handle> {
        // SAFETY: The caller guarantees the count.
        let handles = unsafe { self.borrow_c_array(elements, count) }?;
        let mut elements: Vec<Value> =
            handles.iter().map(|&handle| self.resolve_handle(handle)).collect::<Fallible<_>>()?;
        self.allocate_list(&mut elements)
    }

    fn convert_to_string(&mut self, value: Handle) -> Fallible<Handle> {
        let value = self.resolve_handle(value)?;
        let string = self.state.convert_to_string(value)?;
        Ok(self.create_handle(string))
    }

    fn get_type(&mut self, value: Handle) -> Fallible<Type> {
        self.resolve_handle(value).map(Type::from_value)
    }

    fn read_bool(&mut self, value: Handle) -> Fallible<bool> {
        self.expect_type(value, Type::Bool, |value| Some(value == Value::TRUE))
    }

    fn read_number(&mut self, number: Handle) -> Fallible<f64> {
        self.expect_type(number, Type::Number, Value::as_number)
    }

    fn read_c_string(&mut self, string: Handle) -> Fallible<*const c_char> {
        let copy = CString::new(self.flatten_string(string)?.as_bytes());
        let copy = copy.map_err(|_| self.report_misuse("needs a string with no zero byte in it"))?;
        Ok(self.c_strings.push_mut(copy).as_ptr())
    }

    fn read_bytes(&mut self, string: Handle, length: Option<&mut usize>) -> Fallible<*const u8> {
        let bytes = self.flatten_string(string)?.as_bytes();
        if let Some(length) = length {
            *length = bytes.len();
        }
        Ok(bytes.as_ptr())
    }

    fn get_property(&mut self, instance: Handle, name: CStringPointer) -> Fallible<Handle> {
        let (instance, name) = self.resolve_property(instance, name)?;
        let value = self.state.load_property(instance, name, None)?;
        Ok(self.create_handle(value))
    }

    fn set_property(&mut self, instance: Handle, name: CStringPointer, value: Handle) -> Fallible<()> {
        let (instance, name) = self.resolve_property(instance, name)?;
        let value = self.resolve_handle(value)?;
        let cache = self.state.names.method_caches.get(&name).copied();
        // SAFETY: `instance` is an instance. The optimiser boxes every field of a shape that a native can receive.
        unsafe { self.state.store_property(instance, name, cache, value) }
    }

    /// # Safety
    /// `arguments` must be null or point to `count` handles.
    unsafe fn call_function(
        &mut self,
        callee: Handle,
        count: usize,
        arguments: *const Handle,
    ) -> Fallible<Handle> {
        let callee = self.resolve_handle(callee)?;
        // SAFETY: The caller guarantees the count.
        let arguments = unsafe { self.borrow_c_array(arguments, count) }?;
        let result = self.call_value(callee, arguments)?;
        Ok(self.create_handle(result))
    }

    fn write_value(&mut self, value: Handle) -> Fallible<()> {
        let value = self.resolve_handle(value)?;
        self.state.write_value(value)
    }

    fn create_persistent_handle(&mut self, value: Handle) -> Fallible<Handle> {
        let value = self.resolve_handle(value)?;
        Ok(self.state.handles.create_persistent(value))
    }

    fn release_handle(&mut self, value: Handle) -> Fallible<()> {
        let is_accepted =
            value == Handle::NULL || self.state.handles.release_handle(value) || self.unwind.is_some();
        if is_accepted { Ok(()) } else { Err(self.report_misuse("released a handle that had ended")) }
    }

    fn pin_bytes(&mut self, string: Handle, length: Option<&mut usize>) -> Fallible<*const u8> {
        // Every collection empties the nursery, so a young string must be promoted before it is pinned.
        let flat = self.flatten_string(string)?.as_string();
        if self.state.heap.is_young(flat.into()) {
            self.state.collect_garbage(0, 0, no_roots())?;
        }
        let flat = self.flatten_string(string)?.as_string();
        self.state.heap.pin_object(flat.as_object());
        self.read_bytes(string, length)
    }

    fn unpin_bytes(&mut self, bytes: *const u8) -> Fallible<()> {
        let address = (bytes as usize).wrapping_sub(string::BYTES as usize);
        let is_accepted = bytes.is_null() || self.state.heap.unpin_object(address) || self.unwind.is_some();
        if is_accepted { Ok(()) } else { Err(self.report_misuse("unpinned bytes that were not pinned")) }
    }

    fn collect_garbage(&mut self) -> Fallible<()> {
        self.state.heap.request_major_collection();
        self.state.collect_garbage(0, 0, no_roots())
    }

    /// Applies `convert` to the value of `handle`, or raises an error if its type is not `expected`.
    #[inline]
    pub(super) fn expect_type<T>(
        &mut self,
        handle: Handle,
        expected: Type,
        convert: impl FnOnce(Value) -> Option<T>,
    ) -> Fallible<T> {
        let value = self.resolve_handle(handle)?;
        let actual = Type::from_value(value);
        convert(value)
            .filter(|_| actual == expected)
            .ok_or_else(|| self.raise_type_error(&[expected], actual))
    }

    #[cold]
    pub(super) fn raise_type_error(&mut self, expected: &[Type], actual: Type) -> Unwind {
        let format_name = |ty: &Type| ty.format_name(&self.state.dialect);
        let expected = expected.iter().map(format_name).collect::<Vec<_>>().join(" or ");
        let actual = format_name(&actual);
        self.report_misuse(&format!("needs {expected} but got {actual}"))
    }

    fn flatten_string(&mut self, string: Handle) -> Fallible<FlatString> {
        let string = self.expect_type(string, Type::String, StringObject::from_value)?;
        self.state.flatten_first(&mut [string])
    }

    /// Checks that `instance` is an instance, and interns `name`.
    fn resolve_property(
        &mut self,
        instance: Handle,
        name: CStringPointer,
    ) -> Fallible<(Object, StringIndex)> {
        let instance = self.expect_type(instance, Type::Instance, Value::as_object)?;
        let name = self.decode_c_string(name)?;
        Ok((instance, self.state.names.intern_name(&name, &self.state.strings, &mut self.state.shapes)))
    }

    /// # Safety
    /// `start` must be null, or point to `count` elements that outlive `'a`.
    unsafe fn borrow_c_array<'a, T>(&mut self, start: *const T, count: usize) -> Fallible<&'a [T]> {
        match (count, start.is_null()) {
            (0, _) => Ok(&[]),
            (_, true) => Err(self.report_misuse("passed a null pointer")),
            // SAFETY: `start` is not null, so the caller guarantees `count` elements.
            _ => Ok(unsafe { slice::from_raw_parts(start, count) }),
        }
    }

    fn decode_c_string(&mut self, CStringPointer(start): CStringPointer) -> Fallible<String> {
        // SAFETY: A `CStringPointer` is null, which `borrow_c_array` rejects, or NUL-terminated.
        let text = unsafe {
            self.borrow_c_array(start, 1)?;
            CStr::from_ptr(start)
        };
        Ok(text.to_string_lossy().into_owned())
    }
}
