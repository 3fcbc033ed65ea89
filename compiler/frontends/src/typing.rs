//! The typing rules that a dynamically typed language provides to the checker.

pub struct Typing {
    /// The name of the nil type in signature files.
    pub nil: &'static str,
    /// True if a dictionary is written `Map<K, V>`, and false if it is written `Dict<V>`.
    pub has_key_types: bool,
    pub operations: &'static [Operation],
}

/// An operator, a built-in function, or anything else that accepts only some types.
pub struct Operation {
    /// The name in its [`Note`](brolga_mir::Note), or the name of the function that implements it.
    pub name: &'static str,
    /// The description of each operand in error messages. Empty for the arguments of a function.
    pub operands: &'static [&'static str],
    /// The accepted signatures, in the notation of signature files. An unknown name is a type variable. If empty, every
    /// operand type is accepted.
    pub alternatives: &'static [&'static str],
    /// True if the type of the first operand selects the alternative.
    pub has_receiver: bool,
}

impl Operation {
    pub const fn binary(name: &'static str, alternatives: &'static [&'static str]) -> Operation {
        Operation::new(name, &["left operand of '{}'", "right operand of '{}'"], alternatives)
    }

    pub const fn function(name: &'static str, alternatives: &'static [&'static str]) -> Operation {
        Operation::new(name, &[], alternatives)
    }

    /// The first parameter of each alternative is the receiver.
    pub const fn method(name: &'static str, alternatives: &'static [&'static str]) -> Operation {
        Operation::function(name, alternatives).with_receiver()
    }

    /// In `operands`, `{}` is replaced by the operation's source text.
    pub const fn new(
        name: &'static str,
        operands: &'static [&'static str],
        alternatives: &'static [&'static str],
    ) -> Operation {
        Operation { name, operands, alternatives, has_receiver: false }
    }

    #[must_use]
    pub const fn with_receiver(self) -> Operation {
        Operation { has_receiver: true, ..self }
    }
}
