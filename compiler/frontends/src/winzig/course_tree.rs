//! The syntax tree with the labels and layout that the WinZigC course prescribes.

use brolga_syntax::{Span, Tree};

use super::ast::*;

/// Formats one node per line, with a dot for each level of depth and the number of children.
pub fn format_tree(tree: &Tree) -> String {
    tree.iterate_indented(". ")
        .map(|(indent, node)| format!("{indent}{}({})\n", node.kind, node.children.len()))
        .collect()
}

pub fn outline_module(module: &Module) -> Tree {
    let span = module.name.span.to(module.closing_name.span);
    Tree::new("program", span)
        .with([outline_name(&module.name)])
        .with(outline_declarations(&module.declarations, module.name.span))
        .with([build_list("subprogs", module.name.span, module.functions.iter().map(outline_function))])
        .with([outline_block(&module.body), outline_name(&module.closing_name)])
}

fn outline_function(function: &Function) -> Tree {
    let span = function.name.span;
    Tree::new("fcn", function.span())
        .with([
            outline_name(&function.name),
            build_list("params", span, function.parameters.iter().map(outline_group)),
            outline_name(&function.result),
        ])
        .with(outline_declarations(&function.declarations, span))
        .with([outline_block(&function.body), outline_name(&function.closing_name)])
}

fn outline_declarations(declarations: &Declarations, owner: Span) -> [Tree; 3] {
    let constants = declarations
        .constants
        .iter()
        .map(|(name, value)| build_list("const", name.span, [outline_name(name), outline_atom(value)]));
    let enumerations = declarations.enumerations.iter().map(|(name, literals)| {
        build_list(
            "type",
            name.span,
            [outline_name(name), build_list("lit", name.span, literals.iter().map(outline_name))],
        )
    });
    let variables = declarations.variables.iter().map(outline_group);
    [
        build_list("consts", owner, constants),
        build_list("types", owner, enumerations),
        build_list("dclns", owner, variables),
    ]
}

fn outline_group(group: &Group) -> Tree {
    build_list("var", group.ty.span, group.names.iter().chain([&group.ty]).map(outline_name))
}

fn outline_block(block: &Block) -> Tree {
    build_list("block", block.end, block.statements.iter().map(outline_statement))
}

fn outline_statement(statement: &Statement) -> Tree {
    let node = |label| Tree::new(label, statement.span);
    let nested = |statement: &Statement| self::outline_statement(statement);
    match &statement.kind {
        StatementKind::Empty => node("<null>"),
        StatementKind::Assign { target, value, .. } => {
            node("assign").with([outline_name(target), outline_expression(value)])
        }
        StatementKind::Swap { left, right, .. } => {
            node("swap").with([outline_name(left), outline_name(right)])
        }
        StatementKind::Block(inner) => outline_block(inner),
        StatementKind::Exit => node("exit"),
        StatementKind::Return(value) => node("return").with([outline_expression(value)]),
        StatementKind::Read(names) => node("read").with(names.iter().map(outline_name)),
        StatementKind::Output(items) => node("output").with(items.iter().map(outline_item)),
        StatementKind::If { test, then, otherwise } => {
            node("if").with([outline_expression(test), nested(then)]).with(otherwise.as_deref().map(nested))
        }
        StatementKind::While { test, body } => node("while").with([outline_expression(test), nested(body)]),
        StatementKind::Repeat { body, test } => {
            node("repeat").with(body.iter().map(nested)).with([outline_expression(test)])
        }
        StatementKind::For { start, test, step, body } => {
            let test = test.as_ref().map_or_else(|| node("true"), outline_expression);
            node("for").with([nested(start), test, nested(step), nested(body)])
        }
        StatementKind::Loop(body) => node("loop").with(body.iter().map(nested)),
        StatementKind::Case { selector, arms, otherwise } => {
            let otherwise =
                otherwise.as_deref().map(|body| build_list("otherwise", body.span, [nested(body)]));
            node("case")
                .with([outline_expression(selector)])
                .with(arms.iter().map(outline_arm))
                .with(otherwise)
        }
    }
}

fn outline_item(item: &Item) -> Tree {
    match item {
        Item::String(word) => build_list("string", word.span, [build_leaf("<string>", word)]),
        Item::Value(value) => build_list("integer", value.span, [outline_expression(value)]),
    }
}

fn outline_arm(arm: &Arm) -> Tree {
    let labels = arm.labels.iter().map(|label| match &label.last {
        Some(last) => build_list("..", label.span(), [outline_atom(&label.first), outline_atom(last)]),
        None => outline_atom(&label.first),
    });
    build_list("case_clause", arm.body.span, labels.chain([outline_statement(&arm.body)]))
}

fn outline_expression(expression: &Expression) -> Tree {
    let node = |label| Tree::new(label, expression.span);
    match &expression.kind {
        ExpressionKind::Atom(value) => outline_atom(value),
        ExpressionKind::Eof => node("eof"),
        ExpressionKind::Call(callee, arguments) => {
            node("call").with([outline_name(callee)]).with(arguments.iter().map(outline_expression))
        }
        ExpressionKind::Unary(Unary::Plus, _, operand) => outline_expression(operand),
        ExpressionKind::Unary(_, word, operand) => node(word.text).with([outline_expression(operand)]),
        ExpressionKind::Binary(_, word, operands) => {
            node(word.text).with(operands.iter().map(outline_expression))
        }
    }
}

fn outline_atom(atom: &Atom) -> Tree {
    match atom.kind {
        AtomKind::Integer => build_leaf("<integer>", &atom.word),
        AtomKind::Character => build_leaf("<char>", &atom.word),
        AtomKind::Boolean(_) | AtomKind::Name => outline_name(&atom.word),
    }
}

fn outline_name(word: &Word) -> Tree {
    build_leaf("<identifier>", word)
}

fn build_leaf(label: &str, word: &Word) -> Tree {
    Tree::new(label, word.span).with([Tree::new(word.text, word.span)])
}

/// Returns a node whose span covers `children`, or is `default_span` if there are none.
fn build_list(label: &str, default_span: Span, children: impl IntoIterator<Item = Tree>) -> Tree {
    let tree = Tree::new(label, default_span).with(children);
    Tree {
        span: tree.children.iter().map(|child| child.span).reduce(Span::to).unwrap_or(default_span),
        ..tree
    }
}
