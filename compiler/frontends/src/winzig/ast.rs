//! The syntax tree. It keeps everything that the course's tree dump shows.

use brolga_syntax::Span;

pub use crate::parsing::Word;

#[derive(Debug)]
pub struct Module<'a> {
    pub name: Word<'a>,
    pub declarations: Declarations<'a>,
    pub functions: Vec<Function<'a>>,
    pub body: Block<'a>,
    pub closing_name: Word<'a>,
}

#[derive(Debug)]
pub struct Function<'a> {
    pub name: Word<'a>,
    pub parameters: Vec<Group<'a>>,
    pub result: Word<'a>,
    pub declarations: Declarations<'a>,
    pub body: Block<'a>,
    pub closing_name: Word<'a>,
}

#[derive(Debug, Default)]
pub struct Declarations<'a> {
    pub constants: Vec<(Word<'a>, Atom<'a>)>,
    pub enumerations: Vec<(Word<'a>, Vec<Word<'a>>)>,
    pub variables: Vec<Group<'a>>,
}

/// Variables or parameters of one type.
#[derive(Debug)]
pub struct Group<'a> {
    pub names: Vec<Word<'a>>,
    pub ty: Word<'a>,
}

/// A constant in the grammar, although a name may resolve to a variable.
#[derive(Clone, Copy, Debug)]
pub struct Atom<'a> {
    pub kind: AtomKind,
    pub word: Word<'a>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AtomKind {
    Integer,
    Character,
    Boolean(bool),
    Name,
}

#[derive(Debug)]
pub struct Block<'a> {
    pub statements: Vec<Statement<'a>>,
    /// The keyword `end`.
    pub end: Span,
}

#[derive(Debug)]
pub struct Statement<'a> {
    pub kind: StatementKind<'a>,
    pub span: Span,
}

type Nested<'a> = Box<Statement<'a>>;

#[derive(Debug)]
pub enum StatementKind<'a> {
    Empty,
    Assign { target: Word<'a>, operator: Span, value: Expression<'a> },
    Swap { left: Word<'a>, operator: Span, right: Word<'a> },
    Block(Block<'a>),
    Exit,
    Return(Expression<'a>),
    Read(Vec<Word<'a>>),
    Output(Vec<Item<'a>>),
    If { test: Expression<'a>, then: Nested<'a>, otherwise: Option<Nested<'a>> },
    While { test: Expression<'a>, body: Nested<'a> },
    Repeat { body: Vec<Statement<'a>>, test: Expression<'a> },
    For { start: Nested<'a>, test: Option<Expression<'a>>, step: Nested<'a>, body: Nested<'a> },
    Loop(Vec<Statement<'a>>),
    Case { selector: Expression<'a>, arms: Vec<Arm<'a>>, otherwise: Option<Nested<'a>> },
}

/// An argument of `output`.
#[derive(Debug)]
pub enum Item<'a> {
    /// With its quotes.
    String(Word<'a>),
    Value(Expression<'a>),
}

#[derive(Debug)]
pub struct Arm<'a> {
    pub labels: Vec<Label<'a>>,
    pub body: Statement<'a>,
}

#[derive(Debug)]
pub struct Label<'a> {
    pub first: Atom<'a>,
    /// Set for a range.
    pub last: Option<Atom<'a>>,
}

#[derive(Debug)]
pub struct Expression<'a> {
    pub kind: ExpressionKind<'a>,
    pub span: Span,
}

#[derive(Debug)]
pub enum ExpressionKind<'a> {
    Atom(Atom<'a>),
    Eof,
    Call(Word<'a>, Vec<Expression<'a>>),
    Unary(Unary, Word<'a>, Box<Expression<'a>>),
    Binary(Binary, Word<'a>, Box<[Expression<'a>; 2]>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unary {
    Minus,
    Plus,
    Not,
    Succ,
    Pred,
    Chr,
    Ord,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Binary {
    Or,
    And,
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
    Add,
    Subtract,
    Multiply,
    Divide,
    Mod,
}

impl Function<'_> {
    pub fn span(&self) -> Span {
        self.name.span.to(self.closing_name.span)
    }
}

impl Label<'_> {
    pub fn span(&self) -> Span {
        self.first.word.span.to(self.last.unwrap_or(self.first).word.span)
    }
}
