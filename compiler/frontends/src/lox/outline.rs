//! The syntax tree as `emit ast` shows it.

use brolga_syntax::{SourceFile, Tree};

use super::ast::*;

pub fn outline_script(file: &SourceFile, script: &[Stmt]) -> Tree {
    Tree::new("Script", file.span()).with(script.iter().map(outline_statement))
}

fn outline_statement(stmt: &Stmt) -> Tree {
    let node = |kind| Tree::new(kind, stmt.span);
    match &stmt.kind {
        StmtKind::Expression(value) => node("Expression").with([outline_expression(value)]),
        StmtKind::Else(branch) => node("Else").with([outline_statement(branch)]),
        StmtKind::Print(value) | StmtKind::Show(value) => node("Print").with([outline_expression(value)]),
        StmtKind::Var { name, initializer } => {
            node("Var").with_text(name.text).with(initializer.iter().map(outline_expression))
        }
        StmtKind::Block(statements) => node("Block").with(statements.iter().map(outline_statement)),
        StmtKind::If { condition, then, otherwise } => node("If")
            .with([outline_expression(condition), outline_statement(then)])
            .with(otherwise.as_deref().map(outline_statement)),
        StmtKind::While { condition, body } => {
            node("While").with([outline_expression(condition), outline_statement(body)])
        }
        StmtKind::For(clauses) => {
            let clause = |kind, tree: Option<Tree>| tree.map(|tree| Tree::new(kind, tree.span).with([tree]));
            node("For")
                .with(clause("Initializer", clauses.initializer.as_ref().map(outline_statement)))
                .with(clause("Condition", clauses.condition.as_ref().map(outline_expression)))
                .with(clause("Increment", clauses.increment.as_ref().map(outline_expression)))
                .with([outline_statement(&clauses.body)])
        }
        StmtKind::ForIn { name, collection, body } => {
            node("ForIn").with_text(name.text).with([outline_expression(collection), outline_statement(body)])
        }
        StmtKind::Jump { kind: JumpKind::Break, .. } => node("Break"),
        StmtKind::Jump { kind: JumpKind::Continue, .. } => node("Continue"),
        StmtKind::Import { path, .. } => node("Import").with_text(format!("{path:?}")),
        StmtKind::Function(declared) => outline_function(node("Function"), declared),
        StmtKind::Return { value, .. } => node("Return").with(value.iter().map(outline_expression)),
        StmtKind::Class(class) => node("Class")
            .with_text(class.name.text)
            .with(class.superclass.map(|name| outline_name("Superclass", name)))
            .with(
                class.methods.iter().map(|method| outline_function(Tree::new("Method", method.span), method)),
            ),
    }
}

fn outline_function(node: Tree, function: &Function) -> Tree {
    let node = if function.is_anonymous { node } else { node.with_text(function.name.text) };
    node.with(function.parameters.iter().map(|&name| outline_name("Parameter", name)))
        .with(function.body.iter().map(outline_statement))
}

fn outline_name(kind: &str, name: Name) -> Tree {
    Tree::new(kind, name.span).with_text(name.text)
}

fn outline_expression(expr: &Expr) -> Tree {
    let node = |kind: &str| Tree::new(kind, expr.span);
    let operation = |operator: &dyn std::fmt::Debug| node(&format!("{operator:?}"));
    match &expr.kind {
        ExprKind::Nil => node("Nil"),
        ExprKind::Bool(value) => node("Bool").with_text(value),
        ExprKind::Number(value) => node("Number").with_text(value),
        ExprKind::String(text) => node("String").with_text(format!("{text:?}")),
        ExprKind::Variable(name) => outline_name("Variable", *name),
        ExprKind::Assign { name, value } => {
            node("Assign").with_text(name.text).with([outline_expression(value)])
        }
        ExprKind::Grouping(inner) => node("Grouping").with([outline_expression(inner)]),
        ExprKind::Unary { operator, operand, .. } => operation(operator).with([outline_expression(operand)]),
        ExprKind::Binary { operator, left, right, .. } => {
            operation(operator).with([outline_expression(left), outline_expression(right)])
        }
        ExprKind::Logical { operator, left, right } => {
            operation(operator).with([outline_expression(left), outline_expression(right)])
        }
        ExprKind::Call { callee, arguments, .. } => {
            node("Call").with([outline_expression(callee)]).with(arguments.iter().map(outline_expression))
        }
        ExprKind::Get { object, name } => node("Get").with_text(name.text).with([outline_expression(object)]),
        ExprKind::Set { object, name, value } => {
            node("Set").with_text(name.text).with([outline_expression(object), outline_expression(value)])
        }
        ExprKind::This => node("This"),
        ExprKind::Super { method, .. } => node("Super").with_text(method.text),
        ExprKind::List(elements) => node("List").with(elements.iter().map(outline_expression)),
        ExprKind::Map(entries) => node("Map").with(entries.iter().map(|(key, value)| {
            Tree::new("Entry", key.span.to(value.span)).with([key, value].map(outline_expression))
        })),
        ExprKind::Index { object, index, .. } => {
            node("Index").with([&**object, index].map(outline_expression))
        }
        ExprKind::SetIndex { object, index, value, .. } => {
            node("SetIndex").with([&**object, index, value].map(outline_expression))
        }
        ExprKind::Conditional { condition, then, otherwise } => {
            node("Conditional").with([&**condition, then, otherwise].map(outline_expression))
        }
        ExprKind::CompoundAssign { target, operator, value, .. } => {
            node(&format!("{operator:?}Assign")).with([&**target, value].map(outline_expression))
        }
        ExprKind::Lambda(function) => outline_function(node("Lambda"), function),
        ExprKind::Template(parts) => node("Template").with(parts.iter().map(|part| match part {
            TemplatePart::Text(text) => node("Text").with_text(format!("{text:?}")),
            TemplatePart::Expression(inserted) => outline_expression(inserted),
        })),
    }
}
