//! Generated helper functions, so that code which many call sites need is compiled once.

use brolga_abi::layout::Shape;

use super::Specializer;
use crate::builder::Builder;
use crate::ir::*;

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Helper {
    /// Allocates and initialises an instance of this class.
    Constructor(Shape),
    /// Calls the method of this name, for these receivers, with this many arguments.
    MethodDispatcher(StringId, Type, usize),
    /// Calls one of these callees, with this many arguments.
    CallDispatcher(Type, usize),
    /// Adds or compares any two values.
    Operator(Op),
}

impl Specializer<'_> {
    /// Emits a call of `helper`, whose first argument has type `first_parameter`. On first use, `emit_body` builds it
    /// from its parameters.
    pub(super) fn call_helper(
        &mut self,
        builder: &mut Builder,
        helper: Helper,
        first_parameter: Type,
        args: &[Value],
        emit_body: impl FnOnce(&mut Self, &mut Builder, &[Value]) -> Value,
    ) -> Value {
        let function = self.helpers.get(&helper).copied().unwrap_or_else(|| {
            let (name, result) = match helper {
                Helper::Constructor(class) => {
                    let name = self.program.text(self.program.shape(class).text);
                    (format!("{name}.new"), Type::from_shape(self.program.class(class).instance))
                }
                Helper::MethodDispatcher(name, ..) => {
                    (format!("dispatch.{}", self.program.text(name)), Type::ANY)
                }
                Helper::CallDispatcher(..) => ("dispatch".to_owned(), Type::ANY),
                Helper::Operator(Op::Equal) => ("equal".to_owned(), Type::BOOL),
                Helper::Operator(_) => ("add".to_owned(), &Type::NUMBER | &Type::STRING),
            };
            let parameters = [vec![first_parameter], vec![Type::ANY; args.len() - 1]].concat();
            let function =
                self.program.declare_function(&name, None, builder.location.span, parameters, result);
            self.program.functions[function].linkage = Linkage::Internal;

            let mut builder = Builder::new(self.program, function);
            let params = builder.body.params().to_vec();
            let result = emit_body(self, &mut builder, &params);
            builder.emit(Op::Return, &[result]);
            builder.finish(self.program, function);
            self.helpers.insert(helper, function);
            function
        });
        builder.emit(Op::CallDirect(function), args)
    }
}
