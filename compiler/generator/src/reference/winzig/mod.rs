//! WinZigC. Values carry their types, so there is no checking pass.

mod inspect;

use std::collections::HashMap;

use brolga_frontends::winzig::ast::{
    Arm, Atom, AtomKind, Binary, Declarations, Expression, ExpressionKind, Function, Group, Item, Module,
    Statement, StatementKind, Unary,
};
use brolga_frontends::winzig::parse;
use brolga_syntax::SourceFile;

use super::inspection::Inspect;
use super::stops::InspectionMode;
use super::{EvalResult, Execution, InterpreterState, Termination, raise_error};

/// The standard input of every generated program.
pub const INPUT: &str = "12 -7\n+3 0 2147483647 -2147483648 5x 41 2147483648 \n";

const END_OF_INPUT: &str = "Cannot read past the end of input.";

pub fn interpret(source: &str, mode: InspectionMode) -> Execution {
    let file = SourceFile::new("", source.to_owned());
    let Ok(module) = parse(&file) else { return Execution::for_invalid_program() };
    let predeclared = HashMap::from([("d", Value::Integer(0))]);
    let mut interpreter = Interpreter {
        state: InterpreterState::new(mode, source),
        module: &module,
        scopes: vec![predeclared],
        input: INPUT,
    };
    let result = interpreter.run_program();
    interpreter.record_error_stop(&result);
    interpreter.state.into_execution(&file, result)
}

#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Value {
    Integer(i32),
    Char(u8),
    Boolean(bool),
}

impl Value {
    fn from_type_name(ty: &str) -> Value {
        match ty {
            "char" => Value::Char(0),
            "boolean" => Value::Boolean(false),
            _ => Value::Integer(0),
        }
    }

    fn to_ordinal(self) -> i32 {
        match self {
            Value::Integer(number) => number,
            Value::Char(code) => code.into(),
            Value::Boolean(boolean) => boolean.into(),
        }
    }

    fn add_wrapping(self, amount: i32) -> Value {
        let sum = self.to_ordinal().wrapping_add(amount);
        if let Value::Char(_) = self { Value::Char(sum as u8) } else { Value::Integer(sum) }
    }
}

/// The reason why a statement did not complete normally.
enum ControlTransfer {
    Exit,
    Return(Value),
    Stop(Termination),
}

impl From<Termination> for ControlTransfer {
    fn from(termination: Termination) -> ControlTransfer {
        ControlTransfer::Stop(termination)
    }
}

struct Interpreter<'a> {
    state: InterpreterState,
    module: &'a Module<'a>,
    /// The global scope, then the scope of each active call.
    scopes: Vec<HashMap<&'a str, Value>>,
    input: &'static str,
}

impl<'a> Interpreter<'a> {
    fn run_program(&mut self) -> EvalResult<()> {
        self.state.push_frame(self.module.name.text.into(), self.module.name.span)?;
        self.execute_declarations(&self.module.declarations)?;
        match self.execute_block(&self.module.body.statements) {
            Err(ControlTransfer::Stop(termination)) => Err(termination),
            Err(_) => Ok(()),
            Ok(()) => self.record_stop(self.module.body.end),
        }
    }

    fn define_name(&mut self, name: &'a str, value: Value) {
        self.scopes.last_mut().expect("the global scope is never popped").insert(name, value);
    }

    fn execute_declarations(&mut self, declarations: &Declarations<'a>) -> EvalResult<()> {
        for &(name, atom) in &declarations.constants {
            let value = self.evaluate_atom(atom)?;
            self.define_name(name.text, value);
        }
        for (_, literals) in &declarations.enumerations {
            (0..)
                .zip(literals)
                .for_each(|(ordinal, name)| self.define_name(name.text, Value::Integer(ordinal)));
        }
        for Group { names, ty } in &declarations.variables {
            names.iter().for_each(|name| self.define_name(name.text, Value::from_type_name(ty.text)));
        }
        Ok(())
    }

    fn resolve_variable(&mut self, name: &str) -> EvalResult<&mut Value> {
        let innermost = self.scopes.len() - 1;
        let scope = if self.scopes[innermost].contains_key(name) { innermost } else { 0 };
        self.scopes[scope].get_mut(name).ok_or(Termination::Aborted)
    }

    fn execute_block(&mut self, statements: &[Statement<'a>]) -> Result<(), ControlTransfer> {
        statements.iter().try_for_each(|statement| self.execute_statement(statement))
    }

    fn execute_statement(&mut self, statement: &Statement<'a>) -> Result<(), ControlTransfer> {
        use StatementKind::{Block, Empty, For, Loop, Repeat, While};
        self.state.count_step(statement.span)?;
        if !matches!(statement.kind, Empty | Block(_) | While { .. } | Repeat { .. } | For { .. } | Loop(_)) {
            self.record_stop(statement.span)?;
        }
        match &statement.kind {
            StatementKind::Empty => {}
            StatementKind::Assign { target, value, .. } => {
                *self.resolve_variable(target.text)? = self.evaluate_expression(value)?
            }
            StatementKind::Swap { left, right, .. } => {
                let old = *self.resolve_variable(left.text)?;
                *self.resolve_variable(left.text)? =
                    std::mem::replace(self.resolve_variable(right.text)?, old);
            }
            StatementKind::Block(block) => self.execute_block(&block.statements)?,
            StatementKind::Exit => return Err(ControlTransfer::Exit),
            StatementKind::Return(value) => {
                return Err(ControlTransfer::Return(self.evaluate_expression(value)?));
            }
            StatementKind::Read(names) => names.iter().try_for_each(|name| self.read_input(name.text))?,
            StatementKind::Output(items) => self.write_output(items)?,
            StatementKind::If { test, then, otherwise } => {
                let branch = if self.evaluate_condition(test)? { Some(then) } else { otherwise.as_ref() };
                branch.map_or(Ok(()), |branch| self.execute_statement(branch))?;
            }
            StatementKind::While { test, body } => {
                while self.evaluate_loop_condition(test)? {
                    self.execute_statement(body)?;
                }
            }
            StatementKind::Repeat { body, test } => {
                self.execute_block(body)?;
                while !self.evaluate_loop_condition(test)? {
                    self.execute_block(body)?;
                }
            }
            StatementKind::For { start, test, step, body } => {
                self.execute_statement(start)?;
                while match test {
                    Some(test) => self.evaluate_loop_condition(test)?,
                    None => self.record_stop(statement.span).map(|()| true)?,
                } {
                    self.execute_statement(body)?;
                    self.execute_statement(step)?;
                }
            }
            StatementKind::Loop(body) => loop {
                self.record_stop(statement.span)?;
                match self.execute_block(body) {
                    Err(ControlTransfer::Exit) => break,
                    other => other?,
                }
            },
            StatementKind::Case { selector, arms, otherwise } => {
                let selector = self.evaluate_expression(selector)?;
                let chosen = self.find_matching_arm(selector, arms)?.or(otherwise.as_deref());
                chosen.map_or(Ok(()), |chosen| self.execute_statement(chosen))?;
            }
        }
        Ok(())
    }

    fn find_matching_arm<'s>(
        &mut self,
        selector: Value,
        arms: &'s [Arm<'a>],
    ) -> EvalResult<Option<&'s Statement<'a>>> {
        for arm in arms {
            for label in &arm.labels {
                if (self.evaluate_atom(label.first)?
                    ..=self.evaluate_atom(label.last.unwrap_or(label.first))?)
                    .contains(&selector)
                {
                    return Ok(Some(&arm.body));
                }
            }
        }
        Ok(None)
    }

    fn write_output(&mut self, items: &[Item<'a>]) -> EvalResult<()> {
        let separator = if items.len() > 1 { " " } else { "" };
        let mut line = Vec::new();
        for item in items {
            match item {
                Item::String(quoted) => line.extend(quoted.text.trim_matches('"').bytes()),
                Item::Value(expression) => match self.evaluate_expression(expression)? {
                    Value::Char(byte) => line.push(byte),
                    other => line.extend(format!("{}{separator}", other.to_ordinal()).bytes()),
                },
            }
        }
        self.state.output.extend(line);
        self.state.print_line("");
        Ok(())
    }

    fn read_input(&mut self, name: &str) -> EvalResult<()> {
        let is_char = matches!(self.resolve_variable(name)?, Value::Char(_));
        let input = if is_char { self.input } else { self.input.trim_start() };
        let Some(first) = input.bytes().next() else { return raise_error(END_OF_INPUT) };
        let (value, rest) = if is_char {
            (Value::Char(first), &input[1..])
        } else {
            let unsigned = input.strip_prefix(['+', '-']).unwrap_or(input);
            let rest = unsigned.trim_start_matches(|character: char| character.is_ascii_digit());
            match input[..input.len() - rest.len()].parse() {
                Ok(number) => (Value::Integer(number), rest),
                Err(_) if rest == unsigned => return raise_error("Expected an integer in the input."),
                Err(_) => return raise_error("The integer in the input is out of range."),
            }
        };
        self.input = rest;
        *self.resolve_variable(name)? = value;
        Ok(())
    }

    /// Debuggers stop at a loop's test.
    fn evaluate_loop_condition(&mut self, test: &Expression<'a>) -> EvalResult<bool> {
        self.record_stop(test.span)?;
        self.evaluate_condition(test)
    }

    fn evaluate_condition(&mut self, test: &Expression<'a>) -> EvalResult<bool> {
        Ok(self.evaluate_expression(test)? == Value::Boolean(true))
    }

    fn evaluate_atom(&mut self, Atom { kind, word }: Atom) -> EvalResult<Value> {
        match kind {
            AtomKind::Integer => word.text.parse().map(Value::Integer).or(Err(Termination::Aborted)),
            AtomKind::Character => Ok(Value::Char(word.text.as_bytes()[1])),
            AtomKind::Boolean(boolean) => Ok(Value::Boolean(boolean)),
            AtomKind::Name => self.resolve_variable(word.text).copied(),
        }
    }

    fn evaluate_expression(&mut self, expression: &Expression<'a>) -> EvalResult<Value> {
        self.state.count_step(expression.span)?;
        match &expression.kind {
            ExpressionKind::Atom(atom) => self.evaluate_atom(*atom),
            ExpressionKind::Eof => Ok(Value::Boolean(self.input.trim_start().is_empty())),
            ExpressionKind::Call(name, arguments) => {
                let arguments = arguments
                    .iter()
                    .map(|argument| self.evaluate_expression(argument))
                    .collect::<EvalResult<_>>()?;
                let function = self.module.functions.iter().find(|function| function.name.text == name.text);
                self.call_function(function.ok_or(Termination::Aborted)?, arguments)
            }
            ExpressionKind::Unary(operator, _, operand) => {
                let operand = self.evaluate_expression(operand)?;
                Ok(match operator {
                    Unary::Minus => Value::Integer(operand.to_ordinal().wrapping_neg()),
                    Unary::Plus | Unary::Ord => Value::Integer(operand.to_ordinal()),
                    Unary::Not => Value::Boolean(operand.to_ordinal() == 0),
                    Unary::Succ => operand.add_wrapping(1),
                    Unary::Pred => operand.add_wrapping(-1),
                    Unary::Chr => Value::Char(operand.to_ordinal() as u8),
                })
            }
            ExpressionKind::Binary(operator, _, operands) => apply_binary_operator(
                *operator,
                self.evaluate_expression(&operands[0])?.to_ordinal(),
                self.evaluate_expression(&operands[1])?.to_ordinal(),
            ),
        }
    }

    fn call_function(&mut self, function: &Function<'a>, arguments: Vec<Value>) -> EvalResult<Value> {
        self.state.push_frame(function.name.text.into(), function.name.span)?;
        let parameters = function.parameters.iter().flat_map(|group| &group.names).map(|name| name.text);
        self.scopes.push(parameters.zip(arguments).collect());
        self.define_name(function.name.text, Value::from_type_name(function.result.text));
        self.execute_declarations(&function.declarations)?;
        let result = match self.execute_block(&function.body.statements) {
            Err(ControlTransfer::Stop(termination)) => return Err(termination),
            Err(ControlTransfer::Return(result)) => result,
            _ => {
                self.record_stop(function.body.end)?;
                *self.resolve_variable(function.name.text)?
            }
        };
        self.scopes.pop();
        self.state.pop_frame();
        Ok(result)
    }
}

fn apply_binary_operator(operator: Binary, left: i32, right: i32) -> EvalResult<Value> {
    use Value::{Boolean, Integer};
    Ok(match operator {
        Binary::Or => Boolean(left != 0 || right != 0),
        Binary::And => Boolean(left != 0 && right != 0),
        Binary::Equal => Boolean(left == right),
        Binary::NotEqual => Boolean(left != right),
        Binary::Less => Boolean(left < right),
        Binary::LessOrEqual => Boolean(left <= right),
        Binary::Greater => Boolean(left > right),
        Binary::GreaterOrEqual => Boolean(left >= right),
        Binary::Add => Integer(left.wrapping_add(right)),
        Binary::Subtract => Integer(left.wrapping_sub(right)),
        Binary::Multiply => Integer(left.wrapping_mul(right)),
        Binary::Divide | Binary::Mod if right == 0 => return raise_error("Division by zero."),
        Binary::Divide => Integer(left.wrapping_div(right)),
        Binary::Mod => Integer(left.wrapping_rem(right)),
    })
}
