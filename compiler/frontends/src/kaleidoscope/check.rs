//! Checks one item against the functions that were declared before it.

use brolga_syntax::{Diagnostic, SourceFile, Span};

use super::ast::*;
use super::functions::FunctionTable;
use super::hints::{explain_operator, suggest_definition};
use super::library;
use super::operators::{OperatorTable, PRECEDENCES};
use super::variables::VariableScopes;
use crate::frontend::LAST_RESULT_NAME;
use crate::messages::format_arity_error;

#[derive(Default)]
pub struct CheckResult {
    pub errors: Vec<Diagnostic>,
    /// The names of the functions that the item calls.
    pub calls: Vec<String>,
}

pub fn check_item(item: &Item, file: &SourceFile, functions: &FunctionTable) -> CheckResult {
    let mut checker = Checker {
        file,
        functions,
        current_function: None,
        variables: VariableScopes::new(),
        result: CheckResult::default(),
    };
    match item {
        Item::Definition(signature, body) => {
            checker.check_signature(signature);
            checker.check_expression(body);
        }
        Item::Extern(signature) => checker.check_signature(signature),
        Item::Expression(value) => {
            // The parser accepts this name only where the REPL has a result.
            checker.variables.bind(LAST_RESULT_NAME, ());
            checker.check_expression(value);
        }
    }
    checker.result
}

struct Checker<'a> {
    file: &'a SourceFile,
    functions: &'a FunctionTable,
    /// The name and arity of the function being defined, which may call itself.
    current_function: Option<(String, usize)>,
    variables: VariableScopes<'a, ()>,
    result: CheckResult,
}

impl<'a> Checker<'a> {
    fn report_error(&mut self, span: Span, message: impl Into<String>) {
        self.result.errors.push(Diagnostic::error(span, message));
    }

    fn check_signature(&mut self, Signature { name, precedence, parameters }: &Signature<'a>) {
        let Word { text, span } = name.word;
        let (key, arity) = (name.to_string(), parameters.len());
        match name.fixity {
            Fixity::Unary if arity != 1 => self.report_error(span, "A unary operator has one parameter."),
            Fixity::Binary if arity != 2 => self.report_error(span, "A binary operator has two parameters."),
            Fixity::Binary if OperatorTable::is_reserved(text) => {
                self.report_error(span, format!("Cannot define the built-in operator '{text}'."));
            }
            _ => {
                if let Some(earlier) = self.functions.find(&key).filter(|earlier| earlier.arity != arity) {
                    let message =
                        format!("All signatures of '{key}' must have the same number of parameters.");
                    let label = format!("this one has {}", earlier.arity);
                    self.result.errors.push(Diagnostic::error(span, message).with_label(earlier.span, label));
                }
            }
        }
        if let Some((_, span)) = precedence.filter(|(value, _)| !PRECEDENCES.contains(value)) {
            self.report_error(span, "A precedence must be from 1 to 100.");
        }
        for parameter in parameters {
            if self.variables.find(parameter.text).is_some() {
                self.report_error(parameter.span, format!("The parameter '{}' is repeated.", parameter.text));
            }
            self.variables.bind(parameter.text, ());
        }
        self.current_function = Some((key, arity));
    }

    fn check_expression(&mut self, expression: &Expression<'a>) {
        match &expression.kind {
            ExpressionKind::Number(_) => {}
            ExpressionKind::Variable(name) => {
                if self.variables.find(name.text).is_none() {
                    self.report_error(name.span, format!("Unknown variable '{}'.", name.text));
                }
            }
            ExpressionKind::Primitive(primitive, word, operands) => {
                self.check_expression(&operands[0]);
                if *primitive == Primitive::Assign && !matches!(operands[0].kind, ExpressionKind::Variable(_))
                {
                    self.report_error(word.span, "The left side of '=' must be a variable.");
                }
                self.check_expression(&operands[1]);
            }
            ExpressionKind::Call(name, arguments) => {
                self.check_call(*name, arguments.len());
                arguments.iter().for_each(|argument| self.check_expression(argument));
            }
            ExpressionKind::If(parts) => parts.iter().for_each(|part| self.check_expression(part)),
            ExpressionKind::For(parts) => {
                self.check_expression(&parts.start);
                self.variables.bind(parts.counter.text, ());
                [&parts.test]
                    .into_iter()
                    .chain(&parts.step)
                    .chain([&parts.body])
                    .for_each(|part| self.check_expression(part));
                self.variables.unbind(1);
            }
            ExpressionKind::Var(bindings, body) => {
                for binding in bindings {
                    binding.value.iter().for_each(|value| self.check_expression(value));
                    self.variables.bind(binding.name.text, ());
                }
                self.check_expression(body);
                self.variables.unbind(bindings.len());
            }
        }
    }

    fn check_call(&mut self, name: FunctionName, argument_count: usize) {
        let Word { text, span } = name.word;
        let key = name.to_string();
        let current_function = self
            .current_function
            .as_ref()
            .filter(|(current_function, _)| *current_function == key)
            .map(|(_, arity)| *arity);
        match (
            name.fixity,
            current_function.or_else(|| self.functions.find(&key).map(|function| function.arity)),
        ) {
            (Fixity::Named, None) => self.result.errors.push(build_unknown_function_error(name.word)),
            // The parser treats an unknown operator as a prefix operator that starts the next expression.
            (_, None) => {
                let is_infix = self.functions.find(&format!("binary{text}")).is_some();
                let help =
                    explain_operator(self.file, span, is_infix).unwrap_or_else(|| suggest_definition(text));
                let error = Diagnostic::error(span, format!("Unknown unary operator '{text}'."));
                self.result.errors.push(error.with_help(help));
            }
            // An operator with the wrong number of parameters was reported at its signature.
            (Fixity::Named, Some(arity)) if arity != argument_count => {
                self.report_error(span, format_arity_error(text, arity, argument_count))
            }
            _ => self.result.calls.push(key),
        }
    }
}

fn build_unknown_function_error(Word { text, span }: Word) -> Diagnostic {
    let error = Diagnostic::error(span, format!("Unknown function '{text}'."));
    match library::find_function(text) {
        Some((_, arity)) => {
            let parameters = ["x", "y"][..arity].join(" ");
            error.with_help(format!("declare it first, with 'extern {text}({parameters});'"))
        }
        None => error,
    }
}
