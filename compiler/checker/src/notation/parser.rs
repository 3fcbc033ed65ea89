//! Parses signature files. Newlines are insignificant, and keywords are not reserved.

use brolga_syntax::{Cursor, Diagnostic, SourceFile, lex};
use logos::Logos;

use super::{
    Annotation, ClassBlock, Declaration, FunctionSignature, Name, SignatureFile, SymbolKey, TypeExpr,
};

type ParseResult<T> = Result<T, Diagnostic>;

/// The maximum nesting depth of a type, which bounds the parser's recursion.
const MAX_NESTING: usize = 64;

#[derive(Logos, Clone, Copy, PartialEq, Eq)]
#[logos(skip r"[ \t\r\n]+|(#|//)[^\n]*")]
enum TokenKind {
    #[regex("[A-Za-z_][A-Za-z0-9_]*")]
    Name,
    #[token("(")]
    LeftParen,
    #[token(")")]
    RightParen,
    #[token("{")]
    LeftBrace,
    #[token("}")]
    RightBrace,
    #[token("<")]
    Less,
    #[token(">")]
    Greater,
    #[token("->")]
    Arrow,
    #[token(":")]
    Colon,
    #[token(",")]
    Comma,
    #[token("|")]
    Bar,
    #[token("?")]
    QuestionMark,
    Unknown,
    End,
}

struct Parser<'a> {
    cursor: Cursor<'a, TokenKind>,
    nil_name: &'static str,
    /// If true, an unknown type name is a type variable. Otherwise it is a class.
    has_variables: bool,
    depth: usize,
    file: SignatureFile,
}

/// Parses `file`. `nil_name` is the language's name for the nil type.
pub fn parse_file(file: &SourceFile, nil_name: &'static str) -> ParseResult<SignatureFile> {
    let mut parser = Parser::new(file, nil_name, false);
    while !parser.cursor.at_end() {
        parser.parse_item()?;
    }
    Ok(parser.file)
}

/// Parses one overload from a language's operation table.
pub fn parse_signature(text: &str, nil_name: &'static str) -> FunctionSignature {
    let file = SourceFile::new("", text.to_owned());
    let name = Name { text: String::new(), span: file.span() };
    Parser::new(&file, nil_name, true)
        .parse_function(None, name)
        .expect("a language's table is well formed")
        .to_signature()
}

impl<'a> Parser<'a> {
    fn new(file: &'a SourceFile, nil_name: &'static str, has_variables: bool) -> Parser<'a> {
        let cursor = Cursor::new(file, lex(file, TokenKind::Unknown), TokenKind::End);
        Parser { cursor, nil_name, has_variables, depth: 0, file: SignatureFile::default() }
    }

    fn create_expected_error(&self, expected: &str) -> Diagnostic {
        match self.cursor.text(self.cursor.peek()) {
            found if !found.is_ascii() => {
                Diagnostic::unexpected_character(self.cursor.file, self.cursor.peek().span)
            }
            "" => self.cursor.error(format!("Expected {expected}, found the end of the file.")),
            found => self.cursor.error(format!("Expected {expected}, found '{}'.", found.escape_debug())),
        }
    }

    fn expect(&mut self, kind: TokenKind, expected: &str) -> ParseResult<()> {
        if self.cursor.eat(kind) { Ok(()) } else { Err(self.create_expected_error(expected)) }
    }

    fn parse_name(&mut self, expected: &str) -> ParseResult<Name> {
        self.expect(TokenKind::Name, expected)?;
        let token = self.cursor.previous();
        Ok(Name { text: self.cursor.text(token).to_owned(), span: token.span })
    }

    fn parse_item(&mut self) -> ParseResult<()> {
        let keyword = self.cursor.text(self.cursor.peek());
        if !["var", "fun", "proc", "class"].contains(&keyword) {
            return Err(self.create_expected_error("'var', 'fun', 'proc' or 'class'"));
        }
        self.cursor.advance();
        let name = self.parse_name("a name")?;
        let declaration = match keyword {
            "class" => return self.parse_class(name),
            "var" => self.parse_variable(None, name)?,
            _ => self.parse_function(None, name)?,
        };
        self.file.declarations.push(declaration);
        Ok(())
    }

    fn parse_class(&mut self, name: Name) -> ParseResult<()> {
        let superclass =
            self.cursor.eat(TokenKind::Less).then(|| self.parse_name("a superclass")).transpose()?;
        self.expect(TokenKind::LeftBrace, "'{'")?;
        while !self.cursor.eat(TokenKind::RightBrace) {
            let (class, member) = (Some(name.text.clone()), self.parse_name("a field, a method or '}'")?);
            let parse_member = if self.cursor.at(TokenKind::LeftParen) {
                Self::parse_function
            } else {
                Self::parse_variable
            };
            let declaration = parse_member(self, class, member)?;
            self.file.declarations.push(declaration);
        }
        self.file.classes.push(ClassBlock { name, superclass, closing_brace: self.cursor.previous().span });
        Ok(())
    }

    fn parse_variable(
        &mut self,
        class: Option<String>,
        Name { text, span }: Name,
    ) -> ParseResult<Declaration> {
        self.expect(TokenKind::Colon, "':' and a type")?;
        Ok(Declaration {
            key: SymbolKey { class, name: text },
            span,
            parameters: None,
            annotation: self.parse_annotation()?,
        })
    }

    fn parse_function(
        &mut self,
        class: Option<String>,
        Name { text, span }: Name,
    ) -> ParseResult<Declaration> {
        let parameters = Some(self.parse_parameters()?);
        let has_result = self.cursor.eat(TokenKind::Arrow);
        let annotation =
            if has_result { self.parse_annotation()? } else { Annotation { ty: TypeExpr::Any, span } };
        Ok(Declaration { key: SymbolKey { class, name: text }, span, parameters, annotation })
    }

    /// Parses a parameter list, and discards the parameter names.
    fn parse_parameters(&mut self) -> ParseResult<Vec<Annotation>> {
        self.expect(TokenKind::LeftParen, "'('")?;
        let mut parameters = Vec::new();
        while !self.cursor.eat(TokenKind::RightParen) {
            if self.cursor.at(TokenKind::Name) && self.cursor.peek_ahead(1).kind == TokenKind::Colon {
                self.cursor.advance();
                self.cursor.advance();
            }
            parameters.push(self.parse_annotation()?);
            if !self.cursor.at(TokenKind::RightParen) {
                self.expect(TokenKind::Comma, "',' or ')'")?;
            }
        }
        Ok(parameters)
    }

    fn parse_annotation(&mut self) -> ParseResult<Annotation> {
        let start = self.cursor.peek().span;
        if self.depth == MAX_NESTING {
            let help = format!("types may nest {MAX_NESTING} levels deep");
            return Err(self.cursor.error("Too deeply nested.").with_help(help));
        }
        self.depth += 1;
        let mut members = Vec::new();
        while members.is_empty() || self.cursor.eat(TokenKind::Bar) {
            members.push(if self.cursor.at(TokenKind::LeftParen) {
                self.parse_parenthesized_type()?
            } else {
                self.parse_named_type()?
            });
            while self.cursor.eat(TokenKind::QuestionMark) {
                members.push(TypeExpr::Nil(self.nil_name));
            }
        }
        self.depth -= 1;
        Ok(Annotation { ty: TypeExpr::union(members), span: self.cursor.span_from(start) })
    }

    /// Parses a function type, or a type in parentheses.
    fn parse_parenthesized_type(&mut self) -> ParseResult<TypeExpr> {
        let mut parameters: Vec<TypeExpr> =
            self.parse_parameters()?.into_iter().map(|parameter| parameter.ty).collect();
        if parameters.len() == 1 && !self.cursor.at(TokenKind::Arrow) {
            return Ok(parameters.remove(0));
        }
        self.expect(TokenKind::Arrow, "'->' and a result")?;
        Ok(TypeExpr::Function(Some(Box::new(FunctionSignature {
            parameters,
            result: self.parse_annotation()?.ty,
        }))))
    }

    fn parse_named_type(&mut self) -> ParseResult<TypeExpr> {
        let name = self.parse_name("a type")?;
        let is_generic = ["List", "Dict", "Map", "Instance", "Class"].contains(&name.text.as_str());
        if is_generic && self.cursor.eat(TokenKind::Less) {
            let ty = match name.text.as_str() {
                "List" => TypeExpr::List(Box::new(self.parse_annotation()?.ty)),
                "Dict" => TypeExpr::Dict(Box::new(self.parse_annotation()?.ty)),
                "Map" => {
                    let key = self.parse_annotation()?.ty;
                    self.expect(TokenKind::Comma, "',' and the type of the values")?;
                    TypeExpr::Map(Box::new([key, self.parse_annotation()?.ty]))
                }
                generic => {
                    let class = self.parse_name("a class")?;
                    let class = self.record_class_use(class);
                    if generic == "Class" { TypeExpr::Class(class) } else { TypeExpr::Instance(class) }
                }
            };
            return self.expect(TokenKind::Greater, "'>'").map(|()| ty);
        }
        Ok(match name.text.as_str() {
            "Any" => TypeExpr::Any,
            "Never" => TypeExpr::Never,
            "Nil" | "Undefined" => TypeExpr::Nil(self.nil_name),
            "Bool" => TypeExpr::Bool,
            "Number" => TypeExpr::Number,
            "String" => TypeExpr::String,
            "Function" => TypeExpr::Function(None),
            "Instance" => TypeExpr::Instance(None),
            "Class" => TypeExpr::Class(None),
            _ if self.has_variables => TypeExpr::Variable(name.text),
            _ => TypeExpr::Instance(self.record_class_use(name)),
        })
    }

    fn record_class_use(&mut self, name: Name) -> Option<String> {
        self.file.class_uses.push(name.clone());
        Some(name.text)
    }
}
