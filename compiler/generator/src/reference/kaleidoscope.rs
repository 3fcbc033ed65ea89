//! Kaleidoscope, with the library functions whose results are exact.

use std::collections::HashMap;

use brolga_frontends::kaleidoscope::ast::{
    Expression, ExpressionKind, Fixity, For, FunctionName, Item, Primitive, Signature,
};
use brolga_frontends::kaleidoscope::parse;
use brolga_syntax::{SourceFile, Span};

use super::inspection::Inspect;
use super::stops::{InspectionMode, Variables, format_exact_number};
use super::{EvalResult, Execution, InterpreterState, Termination};

pub fn interpret(source: &str, mode: InspectionMode) -> Execution {
    let file = SourceFile::new("", source.to_owned());
    let Ok(items) = parse(&file) else { return Execution::for_invalid_program() };
    let mut interpreter = Interpreter { state: InterpreterState::new(mode, source), ..Default::default() };
    for item in &items {
        if let Item::Definition(signature, body) = item {
            interpreter.functions.insert(signature.name.to_string(), (signature, body));
        }
    }
    let names_output_function = items.iter().any(|item| {
        matches!(item, Item::Definition(signature, _) | Item::Extern(signature)
            if matches!(&*signature.name.to_string(), "putchard" | "printd"))
    });
    let result = items.iter().try_for_each(|item| match item {
        Item::Expression(expression) => {
            let value = interpreter.run_function("script".into(), expression, Vec::new())?;
            if !names_output_function {
                interpreter.state.print_line(&format!("Evaluated to {}", format_fixed(value)));
            }
            Ok(())
        }
        _ => Ok(()),
    });
    interpreter.state.into_execution(&file, result)
}

#[derive(Default)]
struct Interpreter<'a> {
    state: InterpreterState,
    functions: HashMap<String, (&'a Signature<'a>, &'a Expression<'a>)>,
    activations: Vec<Activation<'a>>,
}

struct Activation<'a> {
    /// The innermost is last.
    variables: Vec<(&'a str, f64)>,
    /// Consecutive expressions that start at the same offset share one stop.
    last_stop: Option<u32>,
}

impl Inspect for Interpreter<'_> {
    fn state_mut(&mut self) -> &mut InterpreterState {
        &mut self.state
    }

    fn collect_variables(&self, frame: usize) -> [Variables; 2] {
        let own = self.activations[frame].variables.iter();
        [own.map(|&(name, value)| (name.to_owned(), format_exact_number(value))).collect(), Variables::new()]
    }
}

impl<'a> Interpreter<'a> {
    fn run_function(
        &mut self,
        name: String,
        body: &'a Expression<'a>,
        variables: Vec<(&'a str, f64)>,
    ) -> EvalResult<f64> {
        self.state.push_frame(name, body.span)?;
        self.activations.push(Activation { variables, last_stop: None });
        let result = self.execute_statement(body)?;
        self.activations.pop();
        self.state.pop_frame();
        Ok(result)
    }

    fn activation_mut(&mut self) -> &mut Activation<'a> {
        self.activations.last_mut().expect("code runs inside a call")
    }

    fn resolve_variable(&mut self, name: &str) -> EvalResult<&mut f64> {
        let found = self.activation_mut().variables.iter_mut().rfind(|(own, _)| *own == name);
        found.map(|(_, value)| value).ok_or(Termination::Aborted)
    }

    fn record_stop_once(&mut self, span: Span) -> EvalResult<()> {
        let is_new = self.activation_mut().last_stop.replace(span.start) != Some(span.start);
        if is_new { self.record_stop(span) } else { Ok(()) }
    }

    fn execute_statement(&mut self, expression: &'a Expression<'a>) -> EvalResult<f64> {
        self.record_stop_once(expression.span)?;
        self.evaluate_expression(expression)
    }

    fn evaluate_expression(&mut self, expression: &'a Expression<'a>) -> EvalResult<f64> {
        self.state.count_step(expression.span)?;
        match &expression.kind {
            ExpressionKind::Number(number) => Ok(*number),
            ExpressionKind::Variable(name) => self.resolve_variable(name.text).copied(),
            ExpressionKind::Primitive(primitive, _, operands) => {
                self.evaluate_primitive(*primitive, operands)
            }
            ExpressionKind::Call(name, arguments) => {
                let arguments: EvalResult<Vec<f64>> =
                    arguments.iter().map(|it| self.evaluate_argument(name, it)).collect();
                let arguments = arguments?;
                self.state.count_step(name.word.span)?;
                self.call_function(name.to_string(), &arguments)
            }
            ExpressionKind::If(parts) => {
                let [test, then, otherwise] = &**parts;
                let branch = if is_truthy(self.evaluate_expression(test)?) { then } else { otherwise };
                self.execute_statement(branch)
            }
            ExpressionKind::For(parts) => {
                self.record_stop_once(expression.span)?;
                self.execute_loop(parts)
            }
            ExpressionKind::Var(bindings, body) => {
                self.record_stop_once(expression.span)?;
                let outer = self.activation_mut().variables.len();
                for binding in bindings {
                    let value =
                        binding.value.as_ref().map_or(Ok(0.0), |value| self.evaluate_expression(value))?;
                    self.activation_mut().variables.push((binding.name.text, value));
                }
                let result = self.execute_statement(body)?;
                self.activation_mut().variables.truncate(outer);
                Ok(result)
            }
        }
    }

    fn evaluate_primitive(
        &mut self,
        primitive: Primitive,
        [target, source]: &'a [Expression<'a>; 2],
    ) -> EvalResult<f64> {
        if primitive == Primitive::Assign {
            self.record_stop_once(target.span)?;
        }
        let (left, right) = (self.evaluate_expression(target)?, self.evaluate_expression(source)?);
        Ok(match (primitive, &target.kind) {
            (Primitive::Add, _) => left + right,
            (Primitive::Subtract, _) => left - right,
            (Primitive::Multiply, _) => left * right,
            (Primitive::Less, _) => f64::from(left < right || left.is_nan() || right.is_nan()),
            (Primitive::Assign, ExpressionKind::Variable(name)) => {
                *self.resolve_variable(name.text)? = right;
                right
            }
            (Primitive::Assign, _) => return Err(Termination::Aborted),
        })
    }

    /// A call that is an operand of a user-defined binary operator is a statement for the debugger.
    fn evaluate_argument(&mut self, callee: &FunctionName, argument: &'a Expression<'a>) -> EvalResult<f64> {
        let is_call = matches!(&argument.kind, ExpressionKind::Call(name, _) if name.fixity == Fixity::Named);
        if is_call && callee.fixity == Fixity::Binary {
            self.execute_statement(argument)
        } else {
            self.evaluate_expression(argument)
        }
    }

    fn execute_loop(&mut self, parts: &'a For<'a>) -> EvalResult<f64> {
        let start = self.evaluate_expression(&parts.start)?;
        self.activation_mut().variables.push((parts.counter.text, start));
        loop {
            self.execute_statement(&parts.body)?;
            self.record_stop_once(parts.test.span)?;
            let step = parts.step.as_ref().map_or(Ok(1.0), |step| self.evaluate_expression(step))?;
            if !is_truthy(self.evaluate_expression(&parts.test)?) {
                self.activation_mut().variables.pop();
                return Ok(0.0);
            }
            *self.resolve_variable(parts.counter.text)? += step;
        }
    }

    fn call_function(&mut self, name: String, arguments: &[f64]) -> EvalResult<f64> {
        if let Some(&(signature, body)) = self.functions.get(&name) {
            let names = signature.parameters.iter().map(|parameter| parameter.text);
            return self.run_function(name, body, names.zip(arguments.iter().copied()).collect());
        }
        Ok(match (name.as_str(), arguments) {
            ("printd", &[number]) => {
                self.state.print_line(&format_fixed(number));
                0.0
            }
            ("sqrt", &[number]) => number.sqrt(),
            ("fabs", &[number]) => number.abs(),
            ("floor", &[number]) => number.floor(),
            ("ceil", &[number]) => number.ceil(),
            ("fmod", &[left, right]) => left % right,
            _ => return Err(Termination::Aborted),
        })
    }
}

/// As C's `%f`.
fn format_fixed(number: f64) -> String {
    format!("{number:.6}").to_lowercase()
}

fn is_truthy(number: f64) -> bool {
    number != 0.0 && !number.is_nan()
}
