//! The syntax tree as `emit ast` shows it.

use brolga_syntax::{Span, Tree};

use super::ast::*;

pub fn outline_module(module: &Module, span: Span) -> Tree {
    Tree::new("Program", span).with(module.definitions.iter().map(|definition| {
        outline_function(if definition.is_proc { "Proc" } else { "Fun" }, &definition.function)
            .with_text(definition.name.text)
    }))
}

fn outline_function(kind: &str, function: &Function) -> Tree {
    let parameters = function.parameters.iter().map(|parameter| parameter.to_tree("Parameter"));
    Tree::new(kind, function.span).with(parameters).with(function.body.iter().map(outline_statement))
}

fn outline_statement(outer: &Statement) -> Tree {
    let node = |kind| Tree::new(kind, outer.span);
    let tree = match &outer.kind {
        StatementKind::Call(value) | StatementKind::Show(value) => return outline_expression(value),
        StatementKind::If(branches, otherwise) => {
            let branches = branches.iter().map(|(test, body)| {
                let span = body.iter().fold(test.span, |span, statement| span.to(statement.span));
                Tree::new("Branch", span)
                    .with([outline_expression(test)])
                    .with(body.iter().map(outline_statement))
            });
            let span = otherwise.iter().map(|statement| statement.span).reduce(Span::to);
            return node("If").with(branches).with(
                span.map(|span| Tree::new("Else", span).with(otherwise.iter().map(outline_statement))),
            );
        }
        StatementKind::Assign(name, _) => node("Assign").with_text(name.text),
        StatementKind::AssignIndex(_) => node("AssignIndex"),
        StatementKind::Return(_) => node("Return"),
        StatementKind::While(..) => node("While"),
        StatementKind::For(name, ..) => node("For").with_text(name.text),
    };
    tree.with(outer.expressions().into_iter().map(outline_expression))
        .with(outer.blocks().into_iter().flatten().map(outline_statement))
}

fn outline_expression(outer: &Expression) -> Tree {
    let node = |kind| Tree::new(kind, outer.span);
    let tree = match &outer.kind {
        ExpressionKind::Lambda(lambda) => return outline_function("Lambda", lambda),
        ExpressionKind::Dictionary(entries) => {
            return node("Dictionary").with(
                entries.iter().map(|(key, value)| key.to_tree("Entry").with([outline_expression(value)])),
            );
        }
        ExpressionKind::Number(value) => node("Number").with_text(value),
        ExpressionKind::String(value) => node("String").with_text(format_args!("{value:?}")),
        ExpressionKind::Bool(value) => node("Bool").with_text(value),
        ExpressionKind::Name(name) => name.to_tree("Name"),
        ExpressionKind::Call(name, _) => node("Call").with_text(name.text),
        ExpressionKind::Index(..) => node("Index"),
        ExpressionKind::Binary(_, word, _) => node("Binary").with_text(word.text),
        ExpressionKind::List(_) => node("List"),
    };
    tree.with(outer.operands().into_iter().map(outline_expression))
}
