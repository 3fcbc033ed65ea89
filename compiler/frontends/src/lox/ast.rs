//! Lox's syntax tree. It borrows names and strings from the source.

use brolga_syntax::Span;

#[derive(Clone, Copy, Debug)]
pub struct Name<'a> {
    pub text: &'a str,
    pub span: Span,
}

#[derive(Debug)]
pub struct Stmt<'a> {
    pub kind: StmtKind<'a>,
    pub span: Span,
}

#[derive(Debug)]
pub enum StmtKind<'a> {
    Expression(Expr<'a>),
    Print(Expr<'a>),
    /// The expression without a semicolon that ends a REPL input.
    Show(Expr<'a>),
    /// The `else` branch that starts a REPL input, and continues the `if` that ended the previous one.
    Else(Box<Stmt<'a>>),
    Var {
        name: Name<'a>,
        initializer: Option<Expr<'a>>,
    },
    Block(Vec<Stmt<'a>>),
    If {
        condition: Expr<'a>,
        then: Box<Stmt<'a>>,
        otherwise: Option<Box<Stmt<'a>>>,
    },
    While {
        condition: Expr<'a>,
        body: Box<Stmt<'a>>,
    },
    For(Box<For<'a>>),
    ForIn {
        name: Name<'a>,
        collection: Expr<'a>,
        body: Box<Stmt<'a>>,
    },
    /// `break;` or `continue;` inside a loop. If a variable named `keyword` is visible, it reads that variable instead.
    Jump {
        kind: JumpKind,
        keyword: Name<'a>,
    },
    /// `span` covers the string literal that holds `path`.
    Import {
        path: &'a str,
        span: Span,
    },
    Function(Function<'a>),
    Return {
        keyword: Span,
        value: Option<Expr<'a>>,
    },
    Class(Class<'a>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum JumpKind {
    Break,
    Continue,
}

#[derive(Debug)]
pub struct For<'a> {
    pub initializer: Option<Stmt<'a>>,
    pub condition: Option<Expr<'a>>,
    pub increment: Option<Expr<'a>>,
    pub body: Stmt<'a>,
}

#[derive(Debug)]
pub struct Function<'a> {
    /// For an anonymous function, [`LAMBDA`] at the span of its `fun` keyword.
    pub name: Name<'a>,
    pub is_anonymous: bool,
    pub parameters: Vec<Name<'a>>,
    pub body: Vec<Stmt<'a>>,
    /// From the name to the closing brace.
    pub span: Span,
}

#[derive(Debug)]
pub struct Class<'a> {
    pub name: Name<'a>,
    pub superclass: Option<Name<'a>>,
    pub methods: Vec<Function<'a>>,
}

/// The method that a call of a class runs.
pub const INITIALIZER: &str = "init";

/// The name of an anonymous function in stack traces and debuggers.
pub const LAMBDA: &str = "lambda";

#[derive(Debug)]
pub struct Expr<'a> {
    pub kind: ExprKind<'a>,
    pub span: Span,
}

#[derive(Debug)]
pub enum ExprKind<'a> {
    Nil,
    Bool(bool),
    Number(f64),
    String(&'a str),
    Variable(Name<'a>),
    Assign {
        name: Name<'a>,
        value: Box<Expr<'a>>,
    },
    Grouping(Box<Expr<'a>>),
    Unary {
        operator: UnaryOperator,
        operator_span: Span,
        operand: Box<Expr<'a>>,
    },
    Binary {
        operator: BinaryOperator,
        operator_span: Span,
        left: Box<Expr<'a>>,
        right: Box<Expr<'a>>,
    },
    Logical {
        operator: LogicalOperator,
        left: Box<Expr<'a>>,
        right: Box<Expr<'a>>,
    },
    Call {
        callee: Box<Expr<'a>>,
        arguments: Vec<Expr<'a>>,
        closing_paren: Span,
    },
    Get {
        object: Box<Expr<'a>>,
        name: Name<'a>,
    },
    Set {
        object: Box<Expr<'a>>,
        name: Name<'a>,
        value: Box<Expr<'a>>,
    },
    This,
    Super {
        keyword: Span,
        method: Name<'a>,
    },
    List(Vec<Expr<'a>>),
    Map(Vec<(Expr<'a>, Expr<'a>)>),
    /// `bracket` is the span of the opening bracket.
    Index {
        object: Box<Expr<'a>>,
        index: Box<Expr<'a>>,
        bracket: Span,
    },
    SetIndex {
        object: Box<Expr<'a>>,
        index: Box<Expr<'a>>,
        bracket: Span,
        value: Box<Expr<'a>>,
    },
    Conditional {
        condition: Box<Expr<'a>>,
        then: Box<Expr<'a>>,
        otherwise: Box<Expr<'a>>,
    },
    /// `target` is a `Variable`, a `Get` or an `Index`.
    CompoundAssign {
        target: Box<Expr<'a>>,
        operator: BinaryOperator,
        operator_span: Span,
        value: Box<Expr<'a>>,
    },
    Lambda(Box<Function<'a>>),
    Template(Vec<TemplatePart<'a>>),
}

impl<'a> Expr<'a> {
    /// Returns the direct subexpressions in order of evaluation. A lambda has none.
    pub fn operands(&self) -> Vec<&Expr<'a>> {
        use ExprKind::*;
        match &self.kind {
            Nil | Bool(_) | Number(_) | String(_) | Variable(_) | This | Super { .. } | Lambda(_) => {
                Vec::new()
            }
            Assign { value: operand, .. }
            | Grouping(operand)
            | Unary { operand, .. }
            | Get { object: operand, .. } => {
                vec![operand]
            }
            Binary { left, right, .. }
            | Logical { left, right, .. }
            | Set { object: left, value: right, .. }
            | Index { object: left, index: right, .. }
            | CompoundAssign { target: left, value: right, .. } => vec![left, right],
            SetIndex { object, index, value, .. } => vec![object, index, value],
            Conditional { condition, then, otherwise } => vec![condition, then, otherwise],
            Call { callee, arguments, .. } => [&**callee].into_iter().chain(arguments).collect(),
            List(elements) => elements.iter().collect(),
            Map(entries) => entries.iter().flat_map(|(key, value)| [key, value]).collect(),
            Template(parts) => (parts.iter())
                .filter_map(
                    |part| if let TemplatePart::Expression(inserted) = part { Some(inserted) } else { None },
                )
                .collect(),
        }
    }
}

#[derive(Debug)]
pub enum TemplatePart<'a> {
    /// Non-empty text, with its escape sequences decoded.
    Text(String),
    Expression(Expr<'a>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum UnaryOperator {
    Negate,
    Not,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BinaryOperator {
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LogicalOperator {
    And,
    Or,
}
