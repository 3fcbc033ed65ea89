//! A function's declaration, and the state of its body.

use std::mem;

use brolga_abi::layout::Shape;
use brolga_syntax::Span;

use super::{Body, DebugType, ScopeId, StringId, Type};

/// The closure and the receiver.
pub const IMPLICIT_PARAMETERS: usize = 2;

#[derive(Clone, Debug)]
pub struct Function {
    /// The name in debuggers, such as `fib` or `Shape.area`.
    pub name: String,
    /// The name in stack traces. None for generated code, which traces and debuggers omit.
    pub trace_name: Option<StringId>,
    pub span: Span,
    /// The scope of its parameters.
    pub scope: ScopeId,
    /// The shape of its closures. If it has one, its first two parameters are implicit: the closure and the receiver.
    pub shape: Option<Shape>,
    pub linkage: Linkage,
    pub result: Type,
    pub result_debug_type: DebugType,
    /// The parameter types, which remain available without the body.
    pub parameters: Vec<Type>,
    pub definition: Definition,
}

/// The possible callers of a function, which determine its calling convention.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Linkage {
    /// Only direct calls that the compiler sees.
    Internal,
    /// Also calls through a closure, which box every argument and the result.
    Dynamic,
    /// Also code that the compiler does not see, which passes the declared types.
    Open,
    /// As `Open`, and its name is a linker symbol.
    Exported,
}

/// A function's body, or the reason that it is absent.
#[derive(Clone, Debug)]
pub enum Definition {
    /// The front end has not built it yet.
    Declared,
    Body(Body),
    /// A pass has taken it, and will put it back.
    Detached,
    /// The optimiser has proved that nothing calls it. No call may refer to it.
    Eliminated,
    /// It has been compiled, and a REPL has freed its MIR.
    Discarded,
}

impl Function {
    /// Creates a function with open linkage, and without a closure shape, trace name or body.
    pub fn new(name: String, span: Span, scope: ScopeId, parameters: Vec<Type>, result: Type) -> Function {
        Function {
            name,
            trace_name: None,
            span,
            scope,
            shape: None,
            linkage: Linkage::Open,
            result_debug_type: DebugType::from_type(&result),
            result,
            parameters,
            definition: Definition::Declared,
        }
    }

    #[inline]
    pub fn as_body(&self) -> Option<&Body> {
        if let Definition::Body(body) = &self.definition { Some(body) } else { None }
    }

    pub fn has_body(&self) -> bool {
        self.as_body().is_some()
    }

    /// Panics if the body is absent.
    #[inline]
    #[track_caller]
    pub fn body(&self) -> &Body {
        self.as_body().unwrap_or_else(|| panic!("the body of {} is {:?}", self.name, self.definition))
    }

    /// Panics if the body is absent.
    #[track_caller]
    pub fn body_mut(&mut self) -> &mut Body {
        match &mut self.definition {
            Definition::Body(body) => body,
            absent => panic!("the body of {} is {absent:?}", self.name),
        }
    }

    /// Takes the body, so that a pass can change it while it reads the program. Panics if it is absent.
    #[track_caller]
    pub fn detach_body(&mut self) -> Body {
        let body = mem::take(self.body_mut());
        self.definition = Definition::Detached;
        body
    }

    pub fn set_body(&mut self, body: Body) {
        self.definition = Definition::Body(body);
    }

    pub fn is_eliminated(&self) -> bool {
        matches!(self.definition, Definition::Eliminated)
    }
}
