//! MIR wrappers for native functions written in C.

use brolga_abi::native::Native;
use brolga_mir::{Builder, FuncId, IMPLICIT_PARAMETERS, Op, Program, Role, Type};
use brolga_syntax::Span;

use crate::library::{declare_array_shape, declare_dictionary_shape, declare_list_shape};

/// Defines a function that calls `native`. Its closure prints as `text`.
pub fn define_native(program: &mut Program, native: &Native, text: &str, span: Span) -> FuncId {
    // The checker does not follow values through C.
    if !program.is_for_checker && !program.shapes().iter().any(|data| matches!(data.role, Role::Foreign)) {
        let array = declare_array_shape(program);
        for shape in [
            array,
            declare_list_shape(program, array),
            declare_dictionary_shape(program, array, Type::from_shape(array)),
        ] {
            program.shape_mut(shape).role = Role::Foreign;
        }
    }
    let function =
        program.declare_function(&native.name, None, span, vec![Type::ANY; native.arity.into()], Type::ANY);
    program.declare_closure(function, text, Vec::new());
    let mut builder = Builder::new(program, function);
    let arguments = builder.body.params()[IMPLICIT_PARAMETERS..].to_vec();
    let result = builder.emit(Op::CallNative(program.intern(&native.symbol)), &arguments);
    builder.emit(Op::Return, &[result]);
    builder.finish(program, function);
    function
}
