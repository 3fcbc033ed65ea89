//! The syntax tree as `emit ast` shows it.

use brolga_syntax::{Span, Tree};

use super::ast::*;

pub fn outline_program(items: &[Item], span: Span) -> Tree {
    Tree::new("Program", span).with(items.iter().map(|item| {
        match item {
            Item::Definition(signature, body) => {
                Tree { span: signature.name.word.span.to(body.span), ..outline_signature("Def", signature) }
                    .with([outline_expression(body)])
            }
            Item::Extern(signature) => outline_signature("Extern", signature),
            Item::Expression(value) => outline_expression(value),
        }
    }))
}

fn outline_signature(kind: &str, signature: &Signature) -> Tree {
    let precedence = signature.precedence.map(|(value, span)| Tree::new("Precedence", span).with_text(value));
    let parameters = signature.parameters.iter().map(|parameter| parameter.to_tree("Parameter"));
    Tree::new(kind, signature.name.word.span).with_text(signature.name).with(precedence).with(parameters)
}

fn outline_expression(expression: &Expression) -> Tree {
    let node = |kind| Tree::new(kind, expression.span);
    match &expression.kind {
        ExpressionKind::Number(value) => node("Number").with_text(value),
        ExpressionKind::Variable(name) => name.to_tree("Variable"),
        ExpressionKind::Primitive(_, word, operands) => {
            node("Binary").with_text(word.text).with(operands.iter().map(outline_expression))
        }
        ExpressionKind::Call(name, arguments) => {
            node("Call").with_text(name).with(arguments.iter().map(outline_expression))
        }
        ExpressionKind::If(parts) => node("If").with(parts.iter().map(outline_expression)),
        ExpressionKind::For(parts) => {
            let For { counter, start, test, step, body } = &**parts;
            node("For")
                .with_text(counter.text)
                .with([start, test].into_iter().chain(step).chain([body]).map(outline_expression))
        }
        ExpressionKind::Var(bindings, body) => {
            let bindings = bindings.iter().map(|Binding { name, value }| {
                name.to_tree("Binding").with(value.iter().map(outline_expression))
            });
            node("Var").with(bindings).with([outline_expression(body)])
        }
    }
}
