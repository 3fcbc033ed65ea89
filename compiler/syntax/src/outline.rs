//! Language-independent tokens and syntax trees, for display.

use std::fmt::{self, Debug, Display};

use serde::Serialize;

use crate::{Lexeme, Span};

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Token {
    pub kind: String,
    pub span: Span,
}

impl<Kind: Debug> From<Lexeme<Kind>> for Token {
    fn from(lexeme: Lexeme<Kind>) -> Token {
        Token { kind: format!("{:?}", lexeme.kind), span: lexeme.span }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Tree {
    pub kind: String,
    /// The name, operator or literal, if the node has one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub text: Option<String>,
    pub span: Span,
    pub children: Vec<Tree>,
}

impl Tree {
    pub fn new(kind: &str, span: Span) -> Tree {
        Tree { kind: kind.to_owned(), text: None, span, children: Vec::new() }
    }

    #[must_use]
    pub fn with_text(mut self, text: impl Display) -> Tree {
        self.text = Some(text.to_string());
        self
    }

    /// Appends `children`.
    #[must_use]
    pub fn with(mut self, children: impl IntoIterator<Item = Tree>) -> Tree {
        self.children.extend(children);
        self
    }

    /// Returns every node with its depth, in preorder.
    pub fn walk(&self) -> impl Iterator<Item = (usize, &Tree)> {
        let mut pending = vec![(0, self)];
        std::iter::from_fn(move || {
            let (depth, node) = pending.pop()?;
            pending.extend(node.children.iter().rev().map(|child| (depth + 1, child)));
            Some((depth, node))
        })
    }

    /// Returns every node with its indentation, which repeats `indent_unit` for each level.
    ///
    /// Beyond `MAX_INDENT_LEVELS` the depth is printed as a number, because the output would otherwise be quadratic in
    /// the length of a chain.
    pub fn iterate_indented(&self, indent_unit: &str) -> impl Iterator<Item = (String, &Tree)> {
        const MAX_INDENT_LEVELS: usize = 500;
        self.walk().map(move |(depth, node)| {
            (if depth <= MAX_INDENT_LEVELS { indent_unit.repeat(depth) } else { format!("[{depth}] ") }, node)
        })
    }
}

/// Formats one node per line, indented by depth.
impl Display for Tree {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        self.iterate_indented("  ").try_for_each(|(indent, node)| {
            let text = node.text.as_ref().map(|text| format!(" {text}")).unwrap_or_default();
            writeln!(out, "{indent}{}{text}", node.kind)
        })
    }
}
