//! Declarations and statements.

use brolga_syntax::{Diagnostic, Span, TrackNesting};

use super::{Parsed, Parser, Recovery};
use crate::lox::ast::*;
use crate::lox::lexer::TokenKind;
use crate::lox::resolver::INHERITS_FROM_ITSELF;

impl<'a> Parser<'a> {
    pub(super) fn parse_declaration(&mut self) -> Parsed<Stmt<'a>> {
        match self.tokens.peek().kind {
            TokenKind::Class => self.parse_after_keyword(Self::parse_class),
            TokenKind::Fun if !self.at_lambda() => {
                self.parse_after_keyword(|this| this.parse_function("function").map(StmtKind::Function))
            }
            TokenKind::Var => self.parse_after_keyword(Self::parse_variable_declaration),
            TokenKind::Else if self.allows_bare_expression && self.tokens.peek().span == self.first_token => {
                self.parse_after_keyword(|this| Ok(StmtKind::Else(Box::new(this.parse_statement()?))))
            }
            _ => self.parse_statement(),
        }
    }

    fn parse_statement(&mut self) -> Parsed<Stmt<'a>> {
        match self.tokens.peek().kind {
            TokenKind::For => self.parse_after_keyword(Self::parse_for_loop),
            TokenKind::If => self.parse_nested(self.tokens.peek().span, Self::parse_if_chain),
            TokenKind::Print => self.parse_after_keyword(Self::parse_print),
            TokenKind::Return => self.parse_after_keyword(Self::parse_return_statement),
            TokenKind::While => self.parse_after_keyword(Self::parse_while_loop),
            TokenKind::LeftBrace if self.allows_bare_expression && self.at_top_level() && self.at_map() => {
                self.parse_expression_statement()
            }
            TokenKind::LeftBrace => {
                self.parse_after_keyword(|this| this.parse_rest_of_block().map(StmtKind::Block))
            }
            TokenKind::Identifier => match self.tokens.peek_ahead(1).kind {
                TokenKind::String if self.at_word("import") => self.parse_import(),
                TokenKind::Semicolon if self.is_in_loop && self.at_word("break") => {
                    Ok(self.parse_jump(JumpKind::Break))
                }
                TokenKind::Semicolon if self.is_in_loop && self.at_word("continue") => {
                    Ok(self.parse_jump(JumpKind::Continue))
                }
                _ => self.parse_expression_statement(),
            },
            _ => self.parse_expression_statement(),
        }
    }

    fn parse_import(&mut self) -> Parsed<Stmt<'a>> {
        if !self.at_top_level() {
            self.errors.push(self.tokens.error("Can only import at top level."));
        }
        let (keyword, literal) = (self.tokens.advance().span, self.tokens.advance());
        self.expect_semicolon("import path")?;
        let kind = StmtKind::Import { path: self.tokens.text(literal).trim_matches('"'), span: literal.span };
        Ok(Stmt { kind, span: self.tokens.span_from(keyword) })
    }

    fn parse_jump(&mut self, kind: JumpKind) -> Stmt<'a> {
        let (token, semicolon) = (self.tokens.advance(), self.tokens.advance());
        let keyword = Name { text: self.tokens.text(token), span: token.span };
        Stmt { kind: StmtKind::Jump { kind, keyword }, span: token.span.to(semicolon.span) }
    }

    fn parse_after_keyword(&mut self, parse_rest: fn(&mut Self) -> Parsed<StmtKind<'a>>) -> Parsed<Stmt<'a>> {
        let keyword = self.tokens.advance().span;
        let kind = self.parse_nested(keyword, parse_rest)?;
        Ok(Stmt { kind, span: self.tokens.span_from(keyword) })
    }

    fn parse_class(&mut self) -> Parsed<StmtKind<'a>> {
        let name = self.expect_name("Expect class name.")?;
        let superclass = self
            .tokens
            .eat(TokenKind::Less)
            .then(|| self.expect_name("Expect superclass name."))
            .transpose()?;
        // clox resolves names as it parses, so this error starts its panic mode.
        if self.recovery == Some(Recovery::Clox)
            && let Some(superclass) = superclass.filter(|superclass| superclass.text == name.text)
        {
            self.record_error(Diagnostic::error(superclass.span, INHERITS_FROM_ITSELF));
        }
        let opening = self.expect(TokenKind::LeftBrace, "Expect '{' before class body.")?.span;
        let mut methods = Vec::new();
        while !self.tokens.at(TokenKind::RightBrace) && !self.tokens.at_end() {
            methods.push(self.parse_function("method")?);
        }
        self.expect_closing(opening, TokenKind::RightBrace, || "Expect '}' after class body.".into())?;
        Ok(StmtKind::Class(Class { name, superclass, methods }))
    }

    fn parse_function(&mut self, description: &str) -> Parsed<Function<'a>> {
        let name = self.expect_name(&format!("Expect {description} name."))?;
        self.expect(TokenKind::LeftParen, &format!("Expect '(' after {description} name."))?;
        self.parse_rest_of_function(name, description)
    }

    /// Parses what follows the opening parenthesis of the parameters.
    pub(super) fn parse_rest_of_function(
        &mut self,
        name: Name<'a>,
        description: &str,
    ) -> Parsed<Function<'a>> {
        let parameters = self.parse_list("parameters", |this| this.expect_name("Expect parameter name."))?;
        self.expect(TokenKind::LeftBrace, &format!("Expect '{{' before {description} body."))?;
        let body = self.with_loop_state(false, Self::parse_rest_of_block)?;
        Ok(Function { name, is_anonymous: false, parameters, body, span: self.tokens.span_from(name.span) })
    }

    fn parse_variable_declaration(&mut self) -> Parsed<StmtKind<'a>> {
        let name = self.expect_name("Expect variable name.")?;
        let initializer = self.tokens.eat(TokenKind::Equal).then(|| self.parse_expression()).transpose()?;
        self.expect_semicolon("variable declaration")?;
        Ok(StmtKind::Var { name, initializer })
    }

    fn parse_rest_of_block(&mut self) -> Parsed<Vec<Stmt<'a>>> {
        let opening = self.tokens.previous().span;
        let mut statements = Vec::new();
        while !self.tokens.at(TokenKind::RightBrace) && !self.tokens.at_end() {
            statements.extend(self.parse_declaration_or_recover()?);
        }
        self.expect_closing(opening, TokenKind::RightBrace, || "Expect '}' after block.".into())?;
        Ok(statements)
    }

    /// Parses `else if` iteratively, so that a long chain does not count as deep nesting.
    fn parse_if_chain(&mut self) -> Parsed<Stmt<'a>> {
        let mut arms = Vec::new();
        let mut chain = loop {
            let keyword = self.tokens.advance().span;
            arms.push((
                keyword,
                self.parse_condition("if", "if condition")?,
                Box::new(self.parse_statement()?),
            ));
            if !self.tokens.eat(TokenKind::Else) {
                break None;
            } else if !self.tokens.at(TokenKind::If) {
                break Some(self.parse_statement()?);
            }
        };
        for (keyword, condition, then) in arms.into_iter().rev() {
            self.nesting.count_link(keyword)?;
            let kind = StmtKind::If { condition, then, otherwise: chain.map(Box::new) };
            chain = Some(Stmt { kind, span: self.tokens.span_from(keyword) });
        }
        Ok(chain.expect("a chain has a first arm"))
    }

    fn parse_while_loop(&mut self) -> Parsed<StmtKind<'a>> {
        let condition = self.parse_condition("while", "condition")?;
        Ok(StmtKind::While { condition, body: Box::new(self.parse_loop_body()?) })
    }

    fn parse_loop_body(&mut self) -> Parsed<Stmt<'a>> {
        self.with_loop_state(true, Self::parse_statement)
    }

    fn parse_condition(&mut self, keyword: &str, description: &str) -> Parsed<Expr<'a>> {
        let opening = self.expect(TokenKind::LeftParen, &format!("Expect '(' after '{keyword}'."))?.span;
        let condition = self.parse_expression()?;
        self.expect_closing(opening, TokenKind::RightParen, || format!("Expect ')' after {description}."))?;
        Ok(condition)
    }

    fn parse_for_loop(&mut self) -> Parsed<StmtKind<'a>> {
        let opening = self.expect(TokenKind::LeftParen, "Expect '(' after 'for'.")?.span;
        if self.is_extended()
            && self.tokens.at(TokenKind::Var)
            && self.tokens.text(self.tokens.peek_ahead(2)) == "in"
        {
            return self.parse_for_in_loop(opening);
        }
        self.reject_map_in_clause()?;
        let initializer = if self.tokens.eat(TokenKind::Semicolon) {
            None
        } else if self.tokens.at(TokenKind::Var) {
            Some(self.parse_after_keyword(Self::parse_variable_declaration)?)
        } else {
            Some(self.parse_expression_statement()?)
        };
        self.reject_map_in_clause()?;
        let condition = self.parse_expression_unless_at(TokenKind::Semicolon)?;
        self.expect_semicolon("loop condition")?;
        self.reject_map_in_clause()?;
        let increment = self.parse_expression_unless_at(TokenKind::RightParen)?;
        self.expect_closing(opening, TokenKind::RightParen, || "Expect ')' after for clauses.".into())?;
        Ok(StmtKind::For(Box::new(For { initializer, condition, increment, body: self.parse_loop_body()? })))
    }

    /// The book's test suite requires this error for a brace at the start of a `for` clause.
    fn reject_map_in_clause(&self) -> Parsed<()> {
        if self.is_extended() && self.tokens.at(TokenKind::LeftBrace) {
            Err(self.tokens.error("Expect expression."))
        } else {
            Ok(())
        }
    }

    fn parse_for_in_loop(&mut self, opening: Span) -> Parsed<StmtKind<'a>> {
        self.tokens.advance();
        let name = self.expect_name("Expect variable name.")?;
        self.tokens.advance();
        let collection = self.parse_expression()?;
        self.expect_closing(opening, TokenKind::RightParen, || "Expect ')' after collection.".into())?;
        Ok(StmtKind::ForIn { name, collection, body: Box::new(self.parse_loop_body()?) })
    }

    fn parse_print(&mut self) -> Parsed<StmtKind<'a>> {
        let value = self.parse_expression()?;
        self.expect_semicolon("value")?;
        Ok(StmtKind::Print(value))
    }

    fn parse_return_statement(&mut self) -> Parsed<StmtKind<'a>> {
        let keyword = self.tokens.previous().span;
        let value = self.parse_expression_unless_at(TokenKind::Semicolon)?;
        self.expect_semicolon("return value")?;
        Ok(StmtKind::Return { keyword, value })
    }

    fn parse_expression_statement(&mut self) -> Parsed<Stmt<'a>> {
        let (start, may_be_bare) =
            (self.tokens.peek().span, self.allows_bare_expression && self.at_top_level());
        let value = self.parse_expression()?;
        let kind = if may_be_bare && self.tokens.at_end() {
            StmtKind::Show(value)
        } else {
            self.expect_semicolon("expression")?;
            StmtKind::Expression(value)
        };
        Ok(Stmt { kind, span: self.tokens.span_from(start) })
    }

    fn parse_expression_unless_at(&mut self, end: TokenKind) -> Parsed<Option<Expr<'a>>> {
        (!self.tokens.at(end)).then(|| self.parse_expression()).transpose()
    }
}
