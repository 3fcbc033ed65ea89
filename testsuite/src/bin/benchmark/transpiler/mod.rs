//! Transpiles Lox benchmarks to idiomatic JavaScript or Lua: native classes or metatables, native operators, and none
//! of Lox's type checks. The result is correct only if the program follows these restrictions:
//!
//! - Classes are declared at top level, before use, and called by name.
//! - A call of `super.init` is the first statement of its `init`.
//! - No field shares a name with a method, and methods are called, not stored.
//! - `0` and `""` are never conditions, and assignments are statements.
//! - One side of a `+` of strings is a literal, a template, a library call, or a name that starts with `text`. A string
//!   that is indexed, iterated over, sliced or searched has such a name too. Strings are ASCII.
//! - A map is used through a name that ends with `Map`. It has no nil value, and its order does not matter.
//! - A list has no nil element, except from `List(n, nil)`, and those are not read. Collections are not printed.
//! - The middle operand of `?:` is never nil or false, and the target of a compound assignment has no side effect.
//! - The operands of `%`, `math.round` and `slice` are not negative, and the results of `bit.rshift` are below 2^31.
//! - A sort has no ties, a separator is not empty, and library functions are called, not stored.
//! - No class has a property that is named like a built-in method that the program uses.

mod conventions;
mod extensions;
mod javascript;
mod library;
mod lua;

use std::io;

use brolga_frontends::Standard;
use brolga_frontends::lox::ast::{
    Class, Expr, ExprKind, Function, JumpKind, LogicalOperator, Stmt, StmtKind, UnaryOperator,
};
use brolga_frontends::lox::{Resolution, parse, resolve};
use brolga_syntax::{Diagnostic, SourceFile};

use conventions::is_string_expression;
use extensions::LUA_CONTINUE;

#[derive(Clone, Copy)]
pub enum TargetLanguage {
    JavaScript,
    Lua,
}

pub fn transpile(source: &str, target: TargetLanguage) -> io::Result<String> {
    let file = SourceFile::new("", source.to_owned());
    let convert_errors = |errors: Vec<Diagnostic>| io::Error::other(errors[0].message.clone());
    let script = parse(&file, Standard::Extended).map_err(convert_errors)?;
    if script.iter().any(|statement| matches!(statement.kind, StmtKind::Import { .. })) {
        return Err(io::Error::other("a benchmark must be a single file"));
    }
    let resolution = resolve(&script, &|_| false).map_err(convert_errors)?;
    let classes = script.iter().filter_map(|statement| match &statement.kind {
        StmtKind::Class(class) => Some(class),
        _ => None,
    });
    let transpiler =
        Transpiler { target, file: &file, script: &script, resolution, classes: classes.collect() };
    Ok(transpiler.select_for_target(
        include_str!("prelude.js").to_owned(),
        include_str!("prelude.lua").to_owned() + &transpiler.emit_lua_declarations(),
    ) + &transpiler.emit_statements(&script))
}

/// Every name gets the suffix `_`, so that none is a keyword of the target language.
struct Transpiler<'a> {
    target: TargetLanguage,
    file: &'a SourceFile,
    script: &'a [Stmt<'a>],
    resolution: Resolution<'a>,
    classes: Vec<&'a Class<'a>>,
}

impl Transpiler<'_> {
    fn select_for_target<T>(&self, javascript: T, lua: T) -> T {
        match self.target {
            TargetLanguage::JavaScript => javascript,
            TargetLanguage::Lua => lua,
        }
    }

    fn emit_statements(&self, statements: &[Stmt]) -> String {
        statements.iter().map(|statement| self.emit_statement(statement) + "\n").collect()
    }

    fn emit_block(&self, body: &str) -> String {
        [self.select_for_target("{\n", "do\n"), body, self.select_for_target("\n}", "\nend")].concat()
    }

    fn emit_optional_expression(&self, value: Option<&Expr>) -> String {
        value.map_or(self.select_for_target("null", "nil").to_owned(), |it| self.emit_expression(it))
    }

    fn emit_expressions(&self, expressions: &[Expr]) -> Vec<String> {
        expressions.iter().map(|expression| self.emit_expression(expression)).collect()
    }

    fn emit_statement(&self, statement: &Stmt) -> String {
        let or_nil = |value: &Option<Expr>| self.emit_optional_expression(value.as_ref());
        match &statement.kind {
            StmtKind::Expression(expression) => self.emit_expression(expression) + ";",
            StmtKind::Print(value) => {
                let value = self.emit_expression(value);
                self.select_for_target(
                    format!("console.log(String({value}));"),
                    format!("print(format_value({value}));"),
                )
            }
            StmtKind::Var { name, initializer } => {
                format!(
                    "{} {}_ = {};",
                    self.select_for_target("let", "local"),
                    name.text,
                    or_nil(initializer)
                )
            }
            StmtKind::Block(body) => self.emit_block(&self.emit_statements(body)),
            StmtKind::Return { value, .. } => self.emit_block(&format!("return {};", or_nil(value))),
            StmtKind::If { condition, then, otherwise } => {
                let (condition, then) = (self.emit_expression(condition), self.emit_statement(then));
                let otherwise = otherwise
                    .as_ref()
                    .map_or(String::new(), |it| format!(" else {}", self.emit_statement(it)));
                self.select_for_target(
                    format!("if ({condition}) {{ {then} }}{otherwise}"),
                    format!("if {condition} then {then}{otherwise} end"),
                )
            }
            StmtKind::While { condition, body } => {
                format!(
                    "while ({}) {}",
                    self.emit_expression(condition),
                    self.emit_block(&self.emit_loop_body(body))
                )
            }
            StmtKind::For(parts) => self.emit_for_loop(parts),
            StmtKind::ForIn { name, collection, body } => self.emit_for_in_loop(*name, collection, body),
            StmtKind::Jump { kind: JumpKind::Break, .. } => self.emit_block("break;"),
            StmtKind::Jump { kind: JumpKind::Continue, .. } => {
                self.select_for_target("continue;", LUA_CONTINUE).to_owned()
            }
            StmtKind::Function(function) => match self.target {
                TargetLanguage::JavaScript => self.emit_javascript_function(function),
                TargetLanguage::Lua => self.emit_lua_function(function),
            },
            StmtKind::Class(class) => match self.target {
                TargetLanguage::JavaScript => self.emit_javascript_class(class),
                TargetLanguage::Lua => self.emit_lua_class(class),
            },
            StmtKind::Show(_) | StmtKind::Else(_) => unreachable!("only the REPL parses these"),
            StmtKind::Import { .. } => unreachable!("`transpile` rejects imports"),
        }
    }

    fn emit_expression(&self, expression: &Expr) -> String {
        match &expression.kind {
            ExprKind::Nil => self.select_for_target("null", "nil").to_owned(),
            ExprKind::This => self.select_for_target("this", "self").to_owned(),
            ExprKind::Bool(_) | ExprKind::Number(_) | ExprKind::String(_) => {
                self.file.slice(expression.span).to_owned()
            }
            ExprKind::Variable(name) => format!("{}_", name.text),
            ExprKind::Grouping(inner) => self.emit_expression(inner),
            ExprKind::Assign { name, value } => format!("{}_ = {}", name.text, self.emit_expression(value)),
            ExprKind::Get { object, name } => self
                .emit_math_member(object, name.text)
                .unwrap_or_else(|| format!("{}.{}_", self.emit_expression(object), name.text)),
            ExprKind::Super { method, .. } => format!("super.{}_", method.text),
            ExprKind::Set { object, name, value } => {
                format!("{}.{}_ = {}", self.emit_expression(object), name.text, self.emit_expression(value))
            }
            ExprKind::Unary { operator, operand, .. } => {
                let operator =
                    if *operator == UnaryOperator::Not { self.select_for_target("!", "not") } else { "-" };
                format!("({operator} {})", self.emit_expression(operand))
            }
            ExprKind::Logical { operator, left, right } => {
                self.emit_binary(if *operator == LogicalOperator::And { "and" } else { "or" }, left, right)
            }
            ExprKind::Binary { operator_span, left, right, .. } => {
                self.emit_binary(self.file.slice(*operator_span), left, right)
            }
            ExprKind::Call { callee, arguments, .. } => {
                self.emit_library_call(callee, arguments).unwrap_or_else(|| match self.target {
                    TargetLanguage::JavaScript => {
                        self.emit_javascript_call(callee, &self.emit_expressions(arguments))
                    }
                    TargetLanguage::Lua => self.emit_lua_call(callee, &self.emit_expressions(arguments)),
                })
            }
            ExprKind::List(elements) => {
                let elements = self.emit_expressions(elements).join(", ");
                self.select_for_target(format!("[{elements}]"), format!("({{{elements}}})"))
            }
            ExprKind::Map(entries) => self.emit_map(entries),
            ExprKind::Index { object, index, .. } => self.emit_element_load(object, index),
            ExprKind::SetIndex { object, index, value, .. } => {
                self.emit_element_store(object, index, &self.emit_expression(value))
            }
            ExprKind::Conditional { condition, then, otherwise } => {
                let [condition, then, otherwise] =
                    [condition, then, otherwise].map(|it| self.emit_expression(it));
                self.select_for_target(
                    format!("({condition} ? {then} : {otherwise})"),
                    format!("({condition} and {then} or {otherwise})"),
                )
            }
            ExprKind::CompoundAssign { target, operator_span, value, .. } => {
                let result =
                    self.emit_binary(self.file.slice(*operator_span).trim_end_matches('='), target, value);
                match &target.kind {
                    ExprKind::Index { object, index, .. } => self.emit_element_store(object, index, &result),
                    _ => format!("{} = {result}", self.emit_expression(target)),
                }
            }
            ExprKind::Lambda(function) => {
                let (parameters, body) = (format_parameters(function), self.emit_statements(&function.body));
                self.select_for_target(
                    format!("(({parameters}) => {{\n{body}}})"),
                    format!("(function ({parameters})\n{body}end)"),
                )
            }
            ExprKind::Template(parts) => self.emit_template(parts),
        }
    }

    fn emit_binary(&self, symbol: &str, left: &Expr, right: &Expr) -> String {
        let operator = match symbol {
            "==" => self.select_for_target("===", "=="),
            "!=" => self.select_for_target("!==", "~="),
            "and" => self.select_for_target("&&", "and"),
            "or" => self.select_for_target("||", "or"),
            "+" if is_string_expression(left) || is_string_expression(right) => {
                self.select_for_target("+", "..")
            }
            other => other,
        };
        format!("({} {operator} {})", self.emit_expression(left), self.emit_expression(right))
    }

    fn is_method(&self, name: &str) -> bool {
        self.classes.iter().flat_map(|class| &class.methods).any(|method| method.name.text == name)
    }

    fn is_class(&self, name: &str) -> bool {
        self.classes.iter().any(|class| class.name.text == name)
    }
}

fn format_parameters(function: &Function) -> String {
    function.parameters.iter().map(|name| format!("{}_", name.text)).collect::<Vec<_>>().join(", ")
}

#[cfg(test)]
mod tests {
    use std::fs;
    use std::process::Command;

    use brolga_testsuite::Language;
    use brolga_testsuite::reference::Termination;

    use super::*;

    #[test]
    fn translated_extensions_print_what_the_reference_prints() {
        let source = include_str!("extensions.lox");
        let expected = Language::from_name("lox").unwrap().interpret(source);
        assert_eq!(expected.termination, Termination::Finished);
        for (engine, target) in [("node", TargetLanguage::JavaScript), ("luajit", TargetLanguage::Lua)] {
            let script = tempfile::NamedTempFile::new().unwrap();
            fs::write(&script, transpile(source, target).unwrap()).unwrap();
            let result = Command::new(engine).arg(script.path()).output().unwrap();
            let [output, errors] =
                [&result.stdout, &result.stderr].map(|bytes| String::from_utf8_lossy(bytes));
            assert_eq!(output, String::from_utf8_lossy(&expected.output), "{engine}: {errors}");
        }
    }
}
