//! The syntax tree.

use brolga_mir::Comparison;
use brolga_syntax::Span;

pub use crate::parsing::Word;

/// A file, or one input of the REPL. Only the REPL has statements outside definitions.
#[derive(Default)]
pub struct Module<'a> {
    pub definitions: Vec<Definition<'a>>,
    pub statements: Vec<Statement<'a>>,
}

pub struct Definition<'a> {
    pub name: Word<'a>,
    pub is_proc: bool,
    pub function: Function<'a>,
}

pub struct Function<'a> {
    pub parameters: Vec<Word<'a>>,
    pub body: Vec<Statement<'a>>,
    /// From the keyword to the closing bracket.
    pub span: Span,
}

pub struct Statement<'a> {
    pub kind: StatementKind<'a>,
    pub span: Span,
}

pub enum StatementKind<'a> {
    Assign(Word<'a>, Expression<'a>),
    /// The collection, the index and the value.
    AssignIndex(Box<[Expression<'a>; 3]>),
    Call(Expression<'a>),
    /// A bare expression in the REPL.
    Show(Expression<'a>),
    Return(Expression<'a>),
    While(Expression<'a>, Vec<Statement<'a>>),
    For(Word<'a>, Expression<'a>, Vec<Statement<'a>>),
    /// The `if` and each `else if`, then the `else`.
    If(Vec<(Expression<'a>, Vec<Statement<'a>>)>, Vec<Statement<'a>>),
}

pub struct Expression<'a> {
    pub kind: ExpressionKind<'a>,
    pub span: Span,
}

pub enum ExpressionKind<'a> {
    Number(f64),
    String(String),
    Bool(bool),
    Name(Word<'a>),
    Call(Word<'a>, Vec<Expression<'a>>),
    /// With the span of the opening bracket.
    Index(Span, Box<[Expression<'a>; 2]>),
    Binary(Operator, Word<'a>, Box<[Expression<'a>; 2]>),
    List(Vec<Expression<'a>>),
    Dictionary(Vec<(Word<'a>, Expression<'a>)>),
    Lambda(Box<Function<'a>>),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Operator {
    Or,
    And,
    Equal,
    Order(Comparison),
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
}

impl<'a> Statement<'a> {
    /// Returns the variable that the statement itself assigns.
    pub fn target(&self) -> Option<Word<'a>> {
        match self.kind {
            StatementKind::Assign(name, _) | StatementKind::For(name, ..) => Some(name),
            _ => None,
        }
    }

    /// Returns a description for an error message if a `fun` may not contain this kind of statement.
    pub fn describe_if_impure(&self) -> Option<&'static str> {
        match self.kind {
            StatementKind::While(..) => Some("a 'while' loop"),
            StatementKind::For(..) => Some("a 'for' loop"),
            StatementKind::AssignIndex(_) => Some("an assignment to an element"),
            StatementKind::Call(_) => Some("a call as a statement"),
            _ => None,
        }
    }

    /// Returns the directly nested blocks.
    pub fn blocks(&self) -> Vec<&[Statement<'a>]> {
        match &self.kind {
            StatementKind::While(_, body) | StatementKind::For(_, _, body) => vec![body],
            StatementKind::If(branches, otherwise) => {
                branches.iter().map(|(_, body)| body).chain([otherwise]).map(Vec::as_slice).collect()
            }
            _ => Vec::new(),
        }
    }

    /// Returns the statement's own expressions, excluding those of nested blocks.
    pub fn expressions(&self) -> Vec<&Expression<'a>> {
        use StatementKind::*;
        match &self.kind {
            Assign(_, value)
            | Call(value)
            | Show(value)
            | Return(value)
            | While(value, _)
            | For(_, value, _) => vec![value],
            AssignIndex(parts) => parts.iter().collect(),
            If(branches, _) => branches.iter().map(|(test, _)| test).collect(),
        }
    }
}

impl<'a> Expression<'a> {
    /// Returns the direct subexpressions. A lambda has none.
    pub fn operands(&self) -> Vec<&Expression<'a>> {
        match &self.kind {
            ExpressionKind::Call(_, operands) | ExpressionKind::List(operands) => operands.iter().collect(),
            ExpressionKind::Index(_, operands) | ExpressionKind::Binary(_, _, operands) => {
                operands.iter().collect()
            }
            ExpressionKind::Dictionary(entries) => entries.iter().map(|(_, value)| value).collect(),
            _ => Vec::new(),
        }
    }
}

pub fn get_spans(expressions: &[Expression]) -> impl Iterator<Item = Span> {
    expressions.iter().map(|expression| expression.span)
}
