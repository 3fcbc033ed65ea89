//! The parser for debugger expressions, which have one syntax for all languages and no side effects.

use brolga_syntax::InfixGrammar;
use logos::Logos;
use serde::{Deserialize, Serialize};

use crate::error::reject_request;
use crate::{ObjectId, Result};

/// This bounds the depth of the tree too.
const MAX_TOKENS: usize = 100;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Expression {
    /// The nodes in post-order. The last is the root.
    pub nodes: Vec<Node>,
}

/// Operands are indices of other nodes.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Node {
    /// The bits of a double.
    Number(u64),
    String(String),
    Name(String),
    Object(ObjectId),
    Field(usize, String),
    Index(usize, usize),
    Count(usize),
    Negate(usize),
    Not(usize),
    Binary(Operator, usize, usize),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Operator {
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
    Remainder,
}

#[derive(Logos, Clone, Copy, Debug, PartialEq)]
#[logos(skip r"\s+")]
enum Token {
    #[regex(r"[0-9]+(\.[0-9]+)?([eE][+-]?[0-9]+)?")]
    Number,
    #[regex(r#""([^"\\]|\\.)*""#)]
    String,
    #[regex(r"'[^']'|'''")]
    Character,
    #[regex(r"[\p{XID_Start}_]\p{XID_Continue}*")]
    Name,
    #[regex(r"#[0-9]+")]
    Object,
    #[regex(r"==|!=|<>|<=|>=|&&|\|\||[-+*/%<>=!.,()\[\]]")]
    Symbol,
}

/// The binary operators, from the lowest precedence to the highest.
const PRECEDENCE_LEVELS: [&[(&str, Operator)]; 5] = {
    use Operator::*;
    [
        &[("or", Or), ("||", Or)],
        &[("and", And), ("&&", And)],
        &[
            ("==", Equal),
            ("=", Equal),
            ("!=", NotEqual),
            ("<>", NotEqual),
            ("<", Less),
            ("<=", LessOrEqual),
            (">", Greater),
            (">=", GreaterOrEqual),
        ],
        &[("+", Add), ("-", Subtract)],
        &[("*", Multiply), ("/", Divide), ("%", Remainder), ("mod", Remainder)],
    ]
};

impl Expression {
    pub fn parse(text: &str) -> Result<Expression> {
        let mut tokens = Vec::new();
        for (token, range) in Token::lexer(text).spanned() {
            let Ok(token) = token else {
                let description = match text[range.clone()].parse::<char>() {
                    Ok(character) if !character.is_ascii_graphic() => {
                        brolga_syntax::describe_character(character)
                    }
                    _ => format!("'{}'", &text[range]),
                };
                return reject_request(format!("{description} has no meaning in an expression"));
            };
            if tokens.len() == MAX_TOKENS {
                return reject_request(format!("the expression has more than {MAX_TOKENS} parts"));
            }
            tokens.push((token, &text[range]));
        }
        let mut parser = Parser { tokens: &tokens, nodes: Vec::new() };
        parser.parse_expression()?;
        if parser.tokens.is_empty() {
            Ok(Expression { nodes: parser.nodes })
        } else {
            parser.report_expected("an operator")
        }
    }
}

struct Parser<'a> {
    tokens: &'a [(Token, &'a str)],
    nodes: Vec<Node>,
}

impl<'a> Parser<'a> {
    fn parse_expression(&mut self) -> Result<usize> {
        let grammar = InfixGrammar {
            parse_operand: Self::parse_unary,
            eat_operator: Self::eat_operator,
            build_binary: |parser, operator, [left, right]| {
                Ok(parser.add_node(Node::Binary(operator, left, right)))
            },
        };
        grammar.parse(self, 0)
    }

    fn eat_operator(&mut self, min_precedence: u8) -> Option<(Operator, u8)> {
        PRECEDENCE_LEVELS.iter().zip(0..).skip(min_precedence.into()).find_map(|(operators, precedence)| {
            let &(_, operator) = operators.iter().find(|(spelling, _)| self.eat(spelling))?;
            Some((operator, precedence))
        })
    }

    fn parse_unary(&mut self) -> Result<usize> {
        let create_node = if self.eat("-") {
            Node::Negate
        } else if self.eat("!") || self.eat("not") {
            Node::Not
        } else {
            return self.parse_postfix();
        };
        let operand = self.parse_unary()?;
        Ok(self.add_node(create_node(operand)))
    }

    fn parse_postfix(&mut self) -> Result<usize> {
        let mut operand = self.parse_primary()?;
        loop {
            let node = if self.eat(".") {
                let Some(name) = self.eat_token(Token::Name) else {
                    return self.report_expected("a field's name");
                };
                Node::Field(operand, name.to_owned())
            } else if self.eat("[") {
                Node::Index(operand, self.parse_until_closing("]")?)
            } else if self.eat("(") {
                return reject_request(
                    "calls could have side effects, so an expression can only call len() or count()",
                );
            } else {
                return Ok(operand);
            };
            operand = self.add_node(node);
        }
    }

    fn parse_primary(&mut self) -> Result<usize> {
        let node = if self.eat("(") {
            return self.parse_until_closing(")");
        } else if let Some(digits) = self.eat_token(Token::Number) {
            Node::Number(digits.parse::<f64>().expect("the token is a number").to_bits())
        } else if let Some(quoted) = self.eat_token(Token::String) {
            Node::String(
                serde_json::from_str(quoted)
                    .or_else(|_| reject_request(format!("{quoted} has a bad escape")))?,
            )
        } else if let Some(quoted) = self.eat_token(Token::Character) {
            Node::String(quoted[1..quoted.len() - 1].to_owned())
        } else if let Some(object) = self.eat_token(Token::Object) {
            parse_object_id(object)?
        } else if let Some(name) = self.eat_token(Token::Name) {
            // An object can be referenced by its display name, such as `Node#3`.
            match self.eat_token(Token::Object) {
                Some(object) => parse_object_id(object)?,
                None if matches!(name, "len" | "count") && self.eat("(") => {
                    Node::Count(self.parse_until_closing(")")?)
                }
                None => Node::Name(name.to_owned()),
            }
        } else {
            return self.report_expected("a value");
        };
        Ok(self.add_node(node))
    }

    fn parse_until_closing(&mut self, bracket: &str) -> Result<usize> {
        let inner = self.parse_expression()?;
        if self.eat(bracket) { Ok(inner) } else { self.report_expected(&format!("'{bracket}'")) }
    }

    fn add_node(&mut self, node: Node) -> usize {
        self.nodes.push(node);
        self.nodes.len() - 1
    }

    fn eat_if(&mut self, predicate: impl FnOnce(Token, &str) -> bool) -> Option<&'a str> {
        let &(_, text) = self.tokens.first().filter(|(token, text)| predicate(*token, text))?;
        self.tokens = &self.tokens[1..];
        Some(text)
    }

    fn eat_token(&mut self, kind: Token) -> Option<&'a str> {
        self.eat_if(|token, _| token == kind)
    }

    fn eat(&mut self, spelling: &str) -> bool {
        self.eat_if(|_, text| text == spelling).is_some()
    }

    fn report_expected<T>(&self, expected: &str) -> Result<T> {
        match self.tokens.first() {
            Some((_, found)) => reject_request(format!("expected {expected}, not '{found}'")),
            None => reject_request(format!("expected {expected} at the end of the expression")),
        }
    }
}

fn parse_object_id(token: &str) -> Result<Node> {
    token[1..].parse().map(Node::Object).or_else(|_| reject_request(format!("there is no object {token}")))
}
