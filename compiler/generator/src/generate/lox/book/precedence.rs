//! Expressions with few parentheses, whose values depend on precedence and associativity.

use fastrand::Rng;

use crate::Feature;
use crate::generate::RandomChoice;
use crate::program_tree::Node;

const UNARY_PRECEDENCE: u8 = 7;

#[derive(Clone, Copy)]
enum OperandType {
    Number,
    String,
    Any,
}

pub fn generate_print(random: &mut Rng, max_feature: Feature) -> Node {
    let depth = random.usize(2..5);
    Node::new(format!("print {};", generate_operand(random, max_feature, OperandType::Any, depth, 0)))
}

/// The result is parenthesised if the precedence of its operator is below `min_precedence`.
fn generate_operand(
    random: &mut Rng,
    max_feature: Feature,
    ty: OperandType,
    depth: usize,
    min_precedence: u8,
) -> String {
    use OperandType::{Any, Number, String};
    let get_weight = |feature| u32::from(feature <= max_feature);
    let ty = match ty {
        Any => random.choose_weighted(&[
            (2, Number),
            (get_weight(Feature::Strings), String),
            (6 * get_weight(Feature::Comparisons), Any),
        ]),
        ty => ty,
    };
    if depth == 0 || min_precedence > 0 && random.flip_percent(15) {
        let literals: &[&str] = match ty {
            Number => &["1", "2", "2", "3", "4", "5", "8", "10", "0", "0.5", "2.25"],
            String => &["\"\"", "\"a\"", "\"b\"", "\"ab\""],
            Any => &["true", "false", "nil"],
        };
        return random.choose_from(literals).to_owned();
    }
    let (operators, precedence, operand_type): (&[&str], _, _) = match (ty, random.u32(..8)) {
        (Number, 0) => (&["-"], UNARY_PRECEDENCE, Number),
        (Number, 1..4) => (&["*", "/"], 6, Number),
        (Number, _) => (&["+", "-"], 5, Number),
        (String, _) => (&["+"], 5, String),
        (Any, 0) => (&["!"], UNARY_PRECEDENCE, Any),
        (Any, 1 | 2) => (&["<", "<=", ">", ">="], 4, Number),
        (Any, 3 | 4) if max_feature >= Feature::ControlFlow => (&["and"], 2, Any),
        (Any, 5) if max_feature >= Feature::ControlFlow => (&["or"], 1, Any),
        (Any, _) => (
            &["==", "!="],
            3,
            random.choose_weighted(&[(2, Any), (1, Number), (get_weight(Feature::Strings), String)]),
        ),
    };
    let operator = random.choose_from(operators);
    let mut generate =
        |min_precedence| generate_operand(random, max_feature, operand_type, depth - 1, min_precedence);
    let text = if precedence == UNARY_PRECEDENCE {
        format!("{operator}{}", generate(precedence))
    } else {
        format!("{} {operator} {}", generate(precedence), generate(precedence + 1))
    };
    if precedence < min_precedence { format!("({text})") } else { text }
}
