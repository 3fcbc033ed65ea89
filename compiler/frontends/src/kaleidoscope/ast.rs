//! The syntax tree.

use std::fmt;

use brolga_syntax::Span;

pub use crate::parsing::Word;

pub enum Item<'a> {
    Definition(Signature<'a>, Expression<'a>),
    Extern(Signature<'a>),
    Expression(Expression<'a>),
}

pub struct Signature<'a> {
    pub name: FunctionName<'a>,
    /// As written after a binary operator.
    pub precedence: Option<(f64, Span)>,
    pub parameters: Vec<Word<'a>>,
}

/// Operators that a program defines are functions too. Their names display as `unary!` or `binary%`.
#[derive(Clone, Copy)]
pub struct FunctionName<'a> {
    pub fixity: Fixity,
    pub word: Word<'a>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Fixity {
    Named,
    Unary,
    Binary,
}

pub struct Expression<'a> {
    pub kind: ExpressionKind<'a>,
    pub span: Span,
}

pub enum ExpressionKind<'a> {
    Number(f64),
    Variable(Word<'a>),
    Primitive(Primitive, Word<'a>, Box<[Expression<'a>; 2]>),
    Call(FunctionName<'a>, Vec<Expression<'a>>),
    /// The test and the two branches.
    If(Box<[Expression<'a>; 3]>),
    For(Box<For<'a>>),
    Var(Vec<Binding<'a>>, Box<Expression<'a>>),
}

/// The built-in infix operators.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Primitive {
    Assign,
    Less,
    Add,
    Subtract,
    Multiply,
}

pub struct For<'a> {
    pub counter: Word<'a>,
    pub start: Expression<'a>,
    pub test: Expression<'a>,
    pub step: Option<Expression<'a>>,
    pub body: Expression<'a>,
}

pub struct Binding<'a> {
    pub name: Word<'a>,
    pub value: Option<Expression<'a>>,
}

impl fmt::Display for FunctionName<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let prefix = match self.fixity {
            Fixity::Named => "",
            Fixity::Unary => "unary",
            Fixity::Binary => "binary",
        };
        write!(formatter, "{prefix}{}", self.word.text)
    }
}
