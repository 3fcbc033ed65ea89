//! Translates WinZigC to C with the same lines and variables, to compare with a C compiler's debug information.

use std::collections::HashMap;
use std::fmt::Write;

use brolga_frontends::winzig::ast::{
    Atom, AtomKind, Binary, Block, Declarations, Expression, ExpressionKind, Function, Group, Item,
    Statement, StatementKind, Unary, Word,
};
use brolga_frontends::winzig::parse;
use brolga_syntax::{SourceFile, Span};

const PRELUDE: &str = include_str!("winzig_prelude.h");

struct CTranslator<'a> {
    file: &'a SourceFile,
    text: String,
    line: u32,
    /// The C type of each variable, constant and function.
    types: HashMap<&'a str, &'static str>,
    /// The stack of labels that `exit` can target, and the number of labels created.
    loops: (Vec<usize>, usize),
}

/// `name` is the source file name in the line table.
pub fn translate_to_c(source: &str, name: &str) -> String {
    let file = SourceFile::new("", source.to_owned());
    let module = parse(&file).expect("generated programs are valid");
    let text = format!("{PRELUDE}#line 1 \"{name}\"\n");
    let mut translator =
        CTranslator { file: &file, text, line: 1, types: HashMap::new(), loops: Default::default() };
    translator.emit_declarations(&module.declarations, "static ");
    module.functions.iter().for_each(|function| translator.emit_function(function));
    translator.emit_at(module.body.statements[0].span, "int main(void) {");
    translator.emit_body(&module.body, "0");
    translator.text
}

fn to_c_type(name: &str) -> &'static str {
    match name {
        "char" => "character",
        "boolean" => "_Bool",
        _ => "int",
    }
}

impl<'a> CTranslator<'a> {
    fn emit_at(&mut self, span: Span, text: &str) {
        let line = self.file.position(span.start).line;
        if line != self.line {
            _ = write!(self.text, "\n#line {line}\n");
            self.line = line;
        }
        self.text += text;
    }

    fn declare_groups(&mut self, groups: &[Group<'a>]) -> Vec<(Span, String)> {
        let names =
            groups.iter().flat_map(|group| group.names.iter().map(|name| (name, to_c_type(group.ty.text))));
        let declare = |(name, ty): (&Word<'a>, _)| {
            self.types.insert(name.text, ty);
            (name.span, format!("{ty} {}", name.text))
        };
        names.map(declare).collect()
    }

    fn emit_declarations(&mut self, declarations: &Declarations<'a>, storage: &str) {
        for &(name, atom) in &declarations.constants {
            self.types.insert(name.text, if atom.kind == AtomKind::Character { "character" } else { "int" });
            self.emit_at(name.span, &format!("enum {{ {} = {} }};", name.text, atom.word.text));
        }
        for (name, literals) in &declarations.enumerations {
            let literals: Vec<&str> = literals.iter().map(|literal| literal.text).collect();
            self.emit_at(name.span, &format!("enum {{ {} }};", literals.join(", ")));
        }
        for (span, declaration) in self.declare_groups(&declarations.variables) {
            self.emit_at(span, &format!("{storage}{declaration} = 0;"));
        }
    }

    fn emit_function(&mut self, function: &Function<'a>) {
        let (Word { text: name, span }, result) = (function.name, to_c_type(function.result.text));
        self.types.insert(name, result);
        let parameters: Vec<String> =
            self.declare_groups(&function.parameters).into_iter().map(|typed| typed.1).collect();
        self.emit_at(
            span,
            &format!("static {result} call_{name}({}) {{ {result} {name} = 0;", parameters.join(", ")),
        );
        self.emit_declarations(&function.declarations, "");
        self.emit_body(&function.body, name);
    }

    fn emit_body(&mut self, block: &Block<'a>, result: &str) {
        block.statements.iter().for_each(|statement| self.emit_statement(statement));
        self.emit_at(block.end, &format!("return {result}; }}"));
    }

    fn emit_braced<'s>(&mut self, statements: impl IntoIterator<Item = &'s Statement<'a>>)
    where
        'a: 's,
    {
        self.text += "{";
        statements.into_iter().for_each(|statement| self.emit_statement(statement));
        self.text += "}";
    }

    fn emit_statement(&mut self, Statement { kind, span }: &Statement<'a>) {
        let header = match kind {
            StatementKind::Empty | StatementKind::Block(_) | StatementKind::For { .. } => String::new(),
            StatementKind::Assign { target, value, .. } => {
                format!("{} = {};", target.text, translate_expression(value))
            }
            StatementKind::Swap { left, right, .. } if left.text == right.text => String::new(),
            StatementKind::Swap { left, right, .. } => format!("SWAP({}, {});", left.text, right.text),
            StatementKind::Exit => {
                format!("goto after_{};", self.loops.0.last().expect("`exit` is inside a loop"))
            }
            StatementKind::Return(value) => format!("return {};", translate_expression(value)),
            StatementKind::Read(names) => {
                let reader = |name: &Word| {
                    if self.types.get(name.text) == Some(&"character") { "char" } else { "integer" }
                };
                names.iter().map(|name| format!("{} = read_{}();", name.text, reader(name))).collect()
            }
            StatementKind::Output(items) => {
                let separator = if items.len() > 1 { " " } else { "" };
                // All items are evaluated before any is written, as a call among them may write too.
                let (format, values): (String, String) =
                    items.iter().map(|item| self.translate_output_item(item, separator)).unzip();
                format!("printf(\"{format}\\n\"{values});")
            }
            StatementKind::If { test, .. } => format!("if ({})", translate_expression(test)),
            StatementKind::While { test, .. } => format!("while ({})", translate_expression(test)),
            StatementKind::Repeat { .. } => "do".to_owned(),
            StatementKind::Loop(_) => "for (;;)".to_owned(),
            StatementKind::Case { selector, .. } => {
                format!("switch ((int) {}) {{", translate_expression(selector))
            }
        };
        if !header.is_empty() {
            self.emit_at(*span, &header);
        }
        self.emit_nested_statements(kind);
    }

    fn emit_nested_statements(&mut self, kind: &StatementKind<'a>) {
        match kind {
            StatementKind::Block(block) => self.emit_braced(&block.statements),
            StatementKind::If { then, otherwise, .. } => {
                self.emit_braced([&**then]);
                self.text += "else";
                self.emit_braced(otherwise.as_deref());
            }
            StatementKind::While { body, .. } => self.emit_braced([&**body]),
            StatementKind::Repeat { body, test } => {
                self.emit_braced(body);
                self.emit_at(test.span, &format!("while (!{});", translate_expression(test)));
            }
            StatementKind::For { start, test, step, body } => {
                self.emit_statement(start);
                self.text +=
                    &format!("while ({})", test.as_ref().map_or("1".to_owned(), translate_expression));
                self.emit_braced([&**body, step]);
            }
            StatementKind::Loop(body) => {
                self.loops.1 += 1;
                self.loops.0.push(self.loops.1);
                self.emit_braced(body);
                self.text += &format!("after_{}:;", self.loops.0.pop().unwrap_or_default());
            }
            StatementKind::Case { arms, otherwise, .. } => {
                for arm in arms {
                    for label in &arm.labels {
                        let (first, last) =
                            (label.first.word.text, label.last.unwrap_or(label.first).word.text);
                        _ = write!(self.text, "case {first} ... {last}:");
                    }
                    self.emit_braced([&arm.body]);
                    self.text += "break;";
                }
                self.text += "default:";
                self.emit_braced(otherwise.as_deref());
                self.text += "}";
            }
            _ => {}
        }
    }

    /// Returns the `printf` conversion and argument for `item`.
    fn translate_output_item(&self, item: &Item, separator: &str) -> (String, String) {
        let (conversion, argument) = match item {
            Item::String(quoted) => ("%s".to_owned(), quoted.text.to_owned()),
            Item::Value(value) if self.is_character(value) => ("%c".to_owned(), translate_expression(value)),
            Item::Value(value) => (format!("%d{separator}"), translate_expression(value)),
        };
        (conversion, format!(", {argument}"))
    }

    fn is_character(&self, expression: &Expression) -> bool {
        match &expression.kind {
            ExpressionKind::Atom(Atom { kind: AtomKind::Name, word }) | ExpressionKind::Call(word, _) => {
                self.types.get(word.text) == Some(&"character")
            }
            ExpressionKind::Atom(atom) => atom.kind == AtomKind::Character,
            ExpressionKind::Unary(Unary::Succ | Unary::Pred, _, operand) => self.is_character(operand),
            ExpressionKind::Unary(operator, ..) => *operator == Unary::Chr,
            ExpressionKind::Eof | ExpressionKind::Binary(..) => false,
        }
    }
}

fn translate_expression(expression: &Expression) -> String {
    match &expression.kind {
        ExpressionKind::Atom(atom) => atom.word.text.to_owned(),
        ExpressionKind::Eof => "is_at_end()".to_owned(),
        ExpressionKind::Call(name, arguments) => {
            format!(
                "call_{}({})",
                name.text,
                arguments.iter().map(translate_expression).collect::<Vec<_>>().join(", ")
            )
        }
        ExpressionKind::Unary(operator, _, operand) => {
            format!("{}({})", format!("{operator:?}").to_uppercase(), translate_expression(operand))
        }
        ExpressionKind::Binary(operator, token, operands) => {
            let [left, right] = operands.each_ref().map(translate_expression);
            let symbol = match operator {
                Binary::Divide => return format!("divide({left}, {right})"),
                Binary::Mod => return format!("compute_remainder({left}, {right})"),
                Binary::Or => "|",
                Binary::And => "&",
                Binary::Equal => "==",
                Binary::NotEqual => "!=",
                _ => token.text,
            };
            format!("({left} {symbol} {right})")
        }
    }
}
