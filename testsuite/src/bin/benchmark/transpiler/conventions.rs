//! Infers the types that the translation depends on from syntax and from naming conventions.

use brolga_frontends::lox::ast::{BinaryOperator, Expr, ExprKind};

/// The library functions and built-in methods that always return a string.
const STRING_FUNCTIONS: [&str; 7] = ["str", "chr", "join", "trim", "replace", "upper", "lower"];

/// Lua concatenates with `..` instead of `+`, and has other functions for strings than for lists.
pub(super) fn is_string_expression(expression: &Expr) -> bool {
    match &expression.kind {
        ExprKind::String(_) | ExprKind::Template(_) => true,
        ExprKind::Call { callee, .. } if get_name(callee) == Some("slice") => {
            matches!(&callee.kind, ExprKind::Get { object, .. } if is_string_expression(object))
        }
        ExprKind::Call { callee, .. } => {
            get_name(callee).is_some_and(|name| STRING_FUNCTIONS.contains(&name))
        }
        ExprKind::Grouping(inner) | ExprKind::Index { object: inner, .. } => is_string_expression(inner),
        ExprKind::Binary { operator: BinaryOperator::Add, left, right, .. } => {
            is_string_expression(left) || is_string_expression(right)
        }
        _ => get_name(expression).is_some_and(|name| name.starts_with("text")),
    }
}

pub(super) fn is_map_expression(expression: &Expr) -> bool {
    matches!(expression.kind, ExprKind::Map(_))
        || get_name(expression).is_some_and(|name| name.ends_with("Map"))
}

/// Returns the name of a variable or a property.
fn get_name<'a>(expression: &Expr<'a>) -> Option<&'a str> {
    match &expression.kind {
        ExprKind::Variable(name) | ExprKind::Get { name, .. } => Some(name.text),
        _ => None,
    }
}
