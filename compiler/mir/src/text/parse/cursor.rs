//! Scans the tokens of one line.

use std::fmt::Debug;
use std::str::FromStr;

use brolga_syntax::Span;

use crate::text::keywords::{format_variant, is_name_character};

pub type Result<T> = std::result::Result<T, String>;

#[derive(Clone, Copy)]
pub struct Cursor<'a> {
    /// Never starts with white space.
    rest: &'a str,
}

/// A name with its `#N` suffix.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Symbol {
    pub name: String,
    pub suffix: Option<u32>,
}

impl<'a> Cursor<'a> {
    pub fn new(line: &'a str) -> Cursor<'a> {
        Cursor { rest: line.trim_start() }
    }

    /// Returns true at the end of the line, or at a comment.
    pub fn is_at_end(&self) -> bool {
        self.rest.is_empty() || self.rest.starts_with(';')
    }

    pub fn is_at(&self, prefix: &str) -> bool {
        self.rest.starts_with(prefix)
    }

    /// Returns true if the next token is `prefix` followed by an index, as in `v12`.
    pub fn is_at_index(&self, prefix: &str) -> bool {
        self.rest
            .strip_prefix(prefix)
            .is_some_and(|rest| rest.starts_with(|first: char| first.is_ascii_digit()))
    }

    pub fn fail<T>(&self, expected: &str) -> Result<T> {
        Err(format!("expected {expected}, found '{}'", self.rest))
    }

    fn advance(&mut self, length: usize) -> &'a str {
        let (token, rest) = self.rest.split_at(length);
        self.rest = rest.trim_start();
        token
    }

    fn take_while(&mut self, is_included: impl Fn(char) -> bool) -> &'a str {
        self.advance(self.rest.find(|character| !is_included(character)).unwrap_or(self.rest.len()))
    }

    /// Consumes `token`, a keyword or punctuation, if it is next.
    pub fn eat(&mut self, token: &str) -> bool {
        let is_keyword = token.starts_with(char::is_alphabetic);
        let rest = self.rest.strip_prefix(token);
        let is_next = rest.is_some_and(|rest| !(is_keyword && rest.starts_with(is_name_character)));
        self.advance(if is_next { token.len() } else { 0 });
        is_next
    }

    pub fn expect(&mut self, token: &str) -> Result<()> {
        if self.eat(token) { Ok(()) } else { self.fail(&format!("'{token}'")) }
    }

    /// Parses what follows `keyword`, if that is next.
    pub fn parse_optional<T>(
        &mut self,
        keyword: &str,
        parse: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<Option<T>> {
        self.eat(keyword).then(|| parse(self)).transpose()
    }

    /// Parses one or more items with `separator` between them.
    pub fn parse_separated<T>(
        &mut self,
        separator: &str,
        mut parse: impl FnMut(&mut Self) -> Result<T>,
    ) -> Result<Vec<T>> {
        let mut items = vec![parse(self)?];
        while self.eat(separator) {
            items.push(parse(self)?);
        }
        Ok(items)
    }

    /// Parses `[item, ...]`.
    pub fn parse_list<T>(&mut self, parse: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        self.expect("[")?;
        let items = if self.is_at("]") { Vec::new() } else { self.parse_separated(",", parse)? };
        self.expect("]")?;
        Ok(items)
    }

    pub fn parse_word(&mut self) -> Result<&'a str> {
        Some(self.take_while(is_name_character))
            .filter(|word| !word.is_empty())
            .map_or_else(|| self.fail("a name"), Ok)
    }

    /// Consumes the keyword of one of `variants`, if it is next.
    pub fn eat_variant<T: Debug>(&mut self, variants: impl IntoIterator<Item = T>) -> Option<T> {
        variants.into_iter().find(|variant| self.eat(&format_variant(variant)))
    }

    pub fn parse_variant<T: Debug>(&mut self, variants: impl IntoIterator<Item = T>) -> Result<T> {
        let type_name = std::any::type_name::<T>().rsplit("::").next().unwrap_or_default();
        self.eat_variant(variants).map_or_else(|| self.fail(&format!("a keyword of {type_name}")), Ok)
    }

    pub fn parse_string(&mut self) -> Result<String> {
        let mut strings = serde_json::Deserializer::from_str(self.rest).into_iter::<String>();
        let Some(Ok(text)) = strings.next() else { return self.fail("a string") };
        self.advance(strings.byte_offset());
        Ok(text)
    }

    pub fn parse_name(&mut self) -> Result<String> {
        if self.is_at("\"") { self.parse_string() } else { self.parse_word().map(str::to_owned) }
    }

    pub fn parse_symbol(&mut self) -> Result<Symbol> {
        Ok(Symbol { name: self.parse_name()?, suffix: self.parse_optional("#", Self::parse_integer)? })
    }

    pub fn parse_integer<T: FromStr>(&mut self) -> Result<T> {
        let start = *self;
        self.take_while(|it| it.is_ascii_digit() || it == '-').parse().or_else(|_| start.fail("an integer"))
    }

    /// Returns the text of an integer or floating-point literal.
    pub fn take_number(&mut self) -> &'a str {
        self.take_while(|character| is_name_character(character) || character == '-')
    }

    /// Parses `prefix` followed by an index below `limit`.
    pub fn parse_index(&mut self, prefix: &str, limit: usize) -> Result<usize> {
        if !self.is_at_index(prefix) {
            return self.fail(&format!("'{prefix}' and a number"));
        }
        self.advance(prefix.len());
        let index = self.parse_integer()?;
        if index < limit { Ok(index) } else { Err(format!("{prefix}{index} is out of range")) }
    }

    pub fn parse_span(&mut self) -> Result<Span> {
        self.expect("@")?;
        let start = self.parse_integer()?;
        self.expect("..")?;
        Ok(Span::new(start, self.parse_integer()?))
    }
}
