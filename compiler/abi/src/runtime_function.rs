//! The table of runtime functions that compiled code calls, with their signatures and effects.
//!
//! All are System V functions that take the context first.

use crate::layout::Rep;

/// The type of a runtime function's parameter or result.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operand {
    Any,
    /// An untagged reference to an object.
    Object,
    /// An untagged reference to a string.
    String,
    /// A boxed string, or nil.
    OptionalString,
    Number,
    NumberOrString,
    Int,
    Bool,
    /// A code or stack address. Only the back end produces one.
    Address,
}

impl Operand {
    pub fn rep(self) -> Rep {
        match self {
            Operand::Any | Operand::OptionalString | Operand::NumberOrString => Rep::Boxed,
            Operand::Object | Operand::String | Operand::Address => Rep::Ref,
            Operand::Number => Rep::Number,
            Operand::Int => Rep::Int,
            Operand::Bool => Rep::Bool,
        }
    }
}

/// The effects of a call. A function may raise an error unless it is `Pure` or `Allocates`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect {
    /// The result depends on the arguments alone.
    Pure,
    /// It may trigger a collection. The call can be removed if its result is unused.
    Allocates,
    /// It reads or writes state other than its arguments, and never triggers a collection.
    SideEffects,
    SideEffectsAndAllocates,
}

#[derive(Clone, Copy, Debug)]
pub struct Signature {
    pub parameters: &'static [Operand],
    pub result: Option<Operand>,
    pub effect: Effect,
}

macro_rules! define_runtime_functions {
    ($($(#[$doc:meta])* $name:ident($($parameter:ident),*) $(-> $result:ident)?, $effect:ident;)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum RuntimeFunction {
            $($(#[$doc])* $name,)*
        }

        impl RuntimeFunction {
            pub const COUNT: usize = [$(RuntimeFunction::$name),*].len();
            pub const ALL: [RuntimeFunction; RuntimeFunction::COUNT] = [$(RuntimeFunction::$name),*];

            pub const fn signature(self) -> Signature {
                match self {
                    $(RuntimeFunction::$name => Signature {
                        parameters: &[$(Operand::$parameter),*],
                        result: [$(Operand::$result)?].first().copied(),
                        effect: Effect::$effect,
                    },)*
                }
            }
        }
    };
}

define_runtime_functions! {
    /// `(callee, argument_count)`: returns the closure to call, and stores its receiver in the context. For a class,
    /// the receiver is a new instance.
    ResolveCall(Any, Int) -> Object, SideEffectsAndAllocates;
    /// `(instance, name, cache_offset)`: returns the field, or else the unbound method.
    Lookup(Object, Int, Int) -> Any, SideEffects;
    /// As `Lookup`, but it binds a method.
    GetProperty(Object, Int, Int) -> Any, SideEffectsAndAllocates;
    SetProperty(Object, Int, Int, Any), SideEffectsAndAllocates;
    /// `(class, name)`: returns the unbound method.
    LookupInClass(Object, Int) -> Object, SideEffects;
    /// `(method, receiver)`: returns a bound method.
    BindMethod(Object, Object) -> Object, Allocates;
    /// `(function, symbol, arguments, argument_count)`: calls a native with an array of boxed arguments.
    CallNative(Address, Int, Address, Int) -> Any, SideEffectsAndAllocates;

    /// `(shape, capacity)`: returns an array of zeros.
    NewArray(Int, Int) -> Object, Allocates;
    /// `(source, count, capacity)`: returns an array of the same shape with the first `count` elements of `source`.
    CopyArray(Object, Int, Int) -> Object, SideEffectsAndAllocates;
    /// `(array, source_index, destination_index, count)`: copies elements within an array. The ranges may overlap.
    MoveElements(Object, Int, Int, Int), SideEffects;

    Concat(String, String) -> String, Allocates;
    EqualStrings(String, String) -> Bool, Pure;
    /// Returns the string that `Write` would print.
    ToText(Any) -> String, SideEffectsAndAllocates;
    /// Returns the one-character string of a valid code point.
    FromCodePoint(Int) -> String, Allocates;

    /// Compares by code point, and returns a negative int, zero or a positive int.
    CompareStrings(String, String) -> Int, Pure;
    CountBytes(String) -> Int, Pure;
    CountCharacters(String) -> Int, Pure;
    /// `(string, index)`: returns the one-character string at `index`, which must be in bounds.
    CharacterAt(String, Int) -> String, Allocates;
    /// `(string, index)`: returns the byte offset of the character at `index`, or the byte length if that is the count.
    FindCharacterOffset(String, Int) -> Int, Allocates;
    /// Returns the first code point of a string that is not empty.
    GetFirstCodePoint(String) -> Int, Pure;
    /// `(string, pattern)`: as [`find_substring`](crate::strings::find_substring), with -1 for `None`.
    FindSubstring(String, String) -> Int, Allocates;
    /// `(string, prefix)`
    StartsWith(String, String) -> Bool, Allocates;
    /// `(string, suffix)`
    EndsWith(String, String) -> Bool, Allocates;
    /// `(string, pattern, replacement)`: replaces every occurrence.
    Replace(String, String, String) -> String, Allocates;
    /// Removes leading and trailing Unicode whitespace.
    Trim(String) -> String, Allocates;
    ToUpperCase(String) -> String, Allocates;
    ToLowerCase(String) -> String, Allocates;
    /// As [`parse_number`](crate::number::parse_number).
    ParseNumber(String) -> Number, Allocates;
    /// `(string, separator, start)`: as [`find_substring_end`](crate::strings::find_substring_end), with -1 for `None`.
    FindSubstringEnd(String, String, Int) -> Int, Allocates;
    /// `(string, start, end)`: returns the substring between two byte offsets.
    Substring(String, Int, Int) -> String, Allocates;
    /// `(list, separator)`: joins the printed forms of the elements.
    JoinElements(Any, String) -> String, SideEffectsAndAllocates;

    /// `(table, length, key)`: returns the index of `key` among the first `length` keys of a key table, or -1. Strings
    /// and numbers match by value, all NaNs match, and other values match by identity.
    FindKey(Object, Int, Any) -> Int, Pure;
    /// `(table, length, key)`: returns a table of the same shape with the first `length` keys of `table`, followed by the
    /// new `key`. An array of capacity 0 is an empty table.
    AddKey(Object, Int, Any) -> Object, SideEffectsAndAllocates;
    /// `(dictionary, index)`: removes an entry. This may replace both arrays and renumber the other entries.
    RemoveEntry(Object, Int), SideEffectsAndAllocates;
    /// `(table, length, start)`: returns the first index from `start` on whose entry is not removed, or else `length`.
    FindLiveEntry(Object, Int, Int) -> Int, Pure;
    /// Returns the number whose printed form is exactly this string, or else the string.
    ParseNumericKey(String) -> NumberOrString, Pure;

    /// As C's `fmod`.
    /// The numbers are boxed, so that the call can preserve registers. The result is NaN for other operands.
    Remainder(Any, Any) -> Any, Pure;

    /// Writes a value's printed form to standard output.
    Write(Any), SideEffects;
    /// As `Write`, followed by a line feed.
    WriteLine(Any), SideEffects;
    /// Writes a result in the REPL: as `WriteLine`, unless the host has installed a formatter.
    WriteResult(Any), SideEffects;
    WriteErrorLine(Any), SideEffects;
    /// The next code point of standard input, or -1.
    ReadCodePoint() -> Int, SideEffects;
    /// Writes the low byte.
    WriteByte(Int), SideEffects;
    WriteInt(Int), SideEffects;
    /// `(number, decimals)`: writes as C's `%.*f` does.
    WriteFixed(Number, Int), SideEffects;
    /// The next byte of standard input, or -1.
    ReadByte() -> Int, SideEffects;
    /// Reads whitespace, an optional sign and digits. Returns NaN if there are no digits.
    ReadInteger() -> Number, SideEffects;
    /// Returns true if only whitespace remains on standard input. It consumes nothing.
    IsRemainingInputBlank() -> Bool, SideEffects;
    /// The next line of standard input without its LF or CRLF, or nil at the end.
    ReadLine() -> OptionalString, SideEffectsAndAllocates;
    /// `(path)`: returns a whole file as text.
    ReadFile(String) -> String, SideEffectsAndAllocates;
    /// `(path, text)`: replaces a file's contents.
    WriteFile(String, String), SideEffects;
    /// The number of the program's arguments, which do not include its name.
    CountArguments() -> Int, SideEffects;
    /// `(index)`: returns the argument at the zero-based `index`.
    GetArgument(Int) -> String, SideEffectsAndAllocates;
    /// Seconds since the Unix epoch.
    Time() -> Number, SideEffects;
    /// Seconds since the program started.
    Clock() -> Number, SideEffects;
    /// Exits with this status.
    Exit(Int), SideEffects;
    /// `(site, first, second, third)`: passes an instrumentation site and three values to the observer.
    Probe(Int, Any, Any, Any), SideEffects;
}
