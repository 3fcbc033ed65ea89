//! Checks operators and built-ins against the language's operation table.

use brolga_frontends::Operation;
use brolga_mir::{FuncId, Type};
use brolga_syntax::Span;
use rustc_hash::FxHashMap;

use super::{ErrorFinder, Problem};
use crate::model::Model;
use crate::notation::{FunctionSignature, parse_signature};
use crate::overloads::{Compatibility, Overloads};

pub struct OperationTable(FxHashMap<&'static str, OperationEntry>);

pub struct OperationEntry {
    operation: &'static Operation,
    /// Each overload, with its lowered parameter types.
    alternatives: Vec<(FunctionSignature, Vec<Type>)>,
}

impl OperationTable {
    pub fn new(model: &Model) -> OperationTable {
        let parse_alternative = |text: &&str| {
            let signature = parse_signature(text, model.typing.nil);
            let parameter_types =
                signature.parameters.iter().map(|parameter| model.lower_type(parameter)).collect();
            (signature, parameter_types)
        };
        let entries = model.typing.operations.iter().map(|operation| {
            let alternatives = operation.alternatives.iter().map(parse_alternative).collect();
            (operation.name, OperationEntry { operation, alternatives })
        });
        OperationTable(entries.collect())
    }

    pub fn get(&self, name: &str) -> Option<&OperationEntry> {
        self.0.get(name)
    }
}

impl OperationEntry {
    pub fn accepts_arity(&self, argument_count: usize) -> bool {
        self.alternatives.is_empty()
            || self.alternatives.iter().any(|(_, parameter_types)| parameter_types.len() == argument_count)
    }
}

impl ErrorFinder<'_> {
    /// Returns the table entry for `function` if it implements a built-in.
    pub(super) fn find_builtin(&self, function: FuncId) -> Option<&OperationEntry> {
        let name = Some(&self.model.program.functions[function].name)
            .filter(|_| !self.model.is_user_defined(function));
        self.operations.get(name?).filter(|entry| entry.operation.operands.is_empty())
    }

    pub(super) fn check_operands(
        &self,
        OperationEntry { operation, alternatives }: &OperationEntry,
        span: Span,
        operands: &[Type],
        is_strict: bool,
    ) -> Option<Problem> {
        let same_arity =
            || alternatives.iter().filter(|(_, parameter_types)| parameter_types.len() == operands.len());
        let is_compatible = if is_strict { Type::is_subtype_of } else { Type::overlaps };
        let accepts_operands = |(_, parameter_types): &(FunctionSignature, Vec<Type>)| {
            operands
                .iter()
                .zip(parameter_types)
                .all(|(operand, lowered_type)| is_compatible(operand, lowered_type))
        };
        if same_arity().next().is_none() || same_arity().any(accepts_operands) {
            return None;
        }
        let (signatures, parameter_types): (Vec<&FunctionSignature>, Vec<&Vec<Type>>) =
            same_arity().map(|(signature, parameter_types)| (signature, parameter_types)).unzip();
        let compatibility = |atom: &Type, signature: usize, position: usize| {
            if atom.overlaps(&parameter_types[signature][position]) {
                Compatibility::Compatible
            } else {
                Compatibility::Incompatible
            }
        };
        let overloads = Overloads {
            signatures: &signatures,
            has_receiver: operation.has_receiver,
            compatibility: &compatibility,
        };
        let mismatch = overloads.find_mismatch(operands)?;

        let name =
            if operation.operands.is_empty() { operation.name } else { self.model.sources.slice(span) };
        let message = mismatch.format_message(self.model, &signatures, name, |position| {
            match operation.operands.get(position) {
                Some(operand) => operand.replace("{}", name),
                None => format!("argument {} of '{name}'", position + usize::from(!operation.has_receiver)),
            }
        });
        let help =
            (alternatives.len() > 1).then(|| format!("its forms are\n{}", operation.alternatives.join("\n")));
        Some(Problem { help, ..Problem::new(mismatch.is_certain, message, mismatch.get_invalid_operands()) })
    }
}
