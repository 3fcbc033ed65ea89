//! Checks calls for non-callable callees and wrong argument counts.

use brolga_mir::{Inst, Type};
use brolga_syntax::Label;

use super::{ErrorFinder, Problem};
use crate::model::{CALLABLE_KINDS, CallTarget};

impl ErrorFinder<'_> {
    /// `operands` contains the callee's type and then the argument types.
    pub(super) fn check_call(&self, call: &Inst, operands: &[Type], is_strict: bool) -> Option<Problem> {
        let (callees, arguments) = operands.split_first()?;
        let has_unknown_callee = CALLABLE_KINDS.iter().any(|&kind| callees.has_whole_kind(kind));
        if callees.is_unknown() || has_unknown_callee && !is_strict {
            return None;
        }
        let mut problems = Vec::new();
        let mut can_succeed = has_unknown_callee;
        let targets = self.model.resolve_call_targets(callees);
        for &target in &targets {
            match self.check_call_target(target, call, arguments, is_strict) {
                Some(problem) => {
                    can_succeed |= !problem.is_certain;
                    problems.push(problem);
                }
                None if !is_strict => return None,
                None => can_succeed = true,
            }
        }
        // A class with an unknown superclass has an unknown initializer.
        let callable = callees & &Type::from_kinds(CALLABLE_KINDS);
        can_succeed |=
            callable.shapes().iter().any(|&shape| targets.iter().all(|target| target.shape != shape));

        let non_callable = callees - &callable;
        let problem = problems.into_iter().next().or_else(|| {
            let template = self.model.program.dialect.not_callable.trim_end_matches('.');
            let verb = if can_succeed { "may be" } else { "is" };
            let message =
                || format!("{template}, but this {verb} {:#}.", self.model.describe_type(&non_callable));
            (!non_callable.is_never()).then(|| Problem::new(true, message(), vec![(0, non_callable.clone())]))
        })?;
        Some(Problem { is_certain: !can_succeed, ..problem })
    }

    fn check_call_target(
        &self,
        target: CallTarget,
        call: &Inst,
        arguments: &[Type],
        is_strict: bool,
    ) -> Option<Problem> {
        let builtin = target.function.and_then(|function| self.find_builtin(function));
        if let Some(entry) = builtin.filter(|entry| entry.accepts_arity(arguments.len())) {
            let mut problem = self.check_operands(entry, call.location.span, arguments, is_strict)?;
            problem.invalid_operands.iter_mut().for_each(|(position, _)| *position += 1);
            return Some(problem);
        }
        if target.arity == arguments.len() {
            return None;
        }
        let (program, name) = (self.model.program, self.get_target_name(target));
        let counts = [target.arity, arguments.len()].map(|count| count.to_string());
        let template = counts
            .iter()
            .fold(program.dialect.wrong_argument_count.clone(), |text, count| text.replacen("{}", count, 1));
        let message = format!("{} in a call of '{name}'.", template.trim_end_matches('.'));
        let source_function = target.function.filter(|&function| self.model.is_user_defined(function));
        let declaration_label = source_function.map(|function| Label {
            span: self.model.get_header_span(function),
            text: format!("this takes {}", target.arity),
        });
        let help = target.function.is_none().then(|| {
            format!("'{name}' has no '{}' method", program.text(program.class(target.shape).initializer))
        });
        Some(Problem {
            labels: declaration_label.into_iter().collect(),
            help,
            ..Problem::new(true, message, Vec::new())
        })
    }

    pub(super) fn get_target_name(&self, target: CallTarget) -> &str {
        match target.function {
            Some(function) => &self.model.program.functions[function].name,
            None => self.model.classes.get_name(target.shape),
        }
    }
}
