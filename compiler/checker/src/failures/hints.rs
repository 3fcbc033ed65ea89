//! Gives a diagnostic the help line of the run-time error that it predicts.

use brolga_abi::formatting::ValueView;
use brolga_abi::layout::ObjectKind;
use brolga_abi::message::find_help;
use brolga_mir::*;

use crate::model::FunctionView;

/// Returns the help line that a failure of `value` shows at run time.
pub fn find_runtime_help(program: &Program, view: FunctionView, value: Value) -> Option<String> {
    let inst = &view.body[value];
    // A note precedes the instruction that checks its operands.
    let is_note = matches!(inst.op, Op::Note(_));
    let failing = if is_note { view.body.insts.get(Value::from_u32(value.as_u32() + 1))? } else { inst };
    let template = match failing.op {
        Op::Check(_, template) | Op::Add(_, template) => program.text(template).to_owned(),
        Op::GetProperty(name) | Op::Lookup(name) => {
            program.dialect.format_undefined_property(program.text(name))
        }
        _ => return None,
    };
    let mut operands = Vec::new();
    for ty in view.get_operand_types(value)? {
        let kinds = [
            (ObjectKind::String, ValueView::String),
            (ObjectKind::List, ValueView::List),
            (ObjectKind::Dict, ValueView::Dict),
        ];
        operands.extend(
            kinds
                .into_iter()
                .filter(|&(kind, _)| ty.is_subtype_of(&Type::from_kind(kind)))
                .map(|(_, view)| view),
        );
        let instance = ty.single_shape().filter(|shape| shape.kind() == ObjectKind::Instance);
        operands.extend(instance.map(|shape| ValueView::Opaque(program.text(program.shape(shape).text))));
    }
    find_help(&program.hints, &template, &operands).map(str::to_owned)
}
