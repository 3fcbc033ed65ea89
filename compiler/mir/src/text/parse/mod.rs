//! Parses a module in two passes: the first declares its symbols, so that any line can refer to them.

mod body;
mod cursor;
mod declarations;
mod module;
mod operations;

use body::BodyParser;
use cursor::Cursor;
use module::ModuleParser;
use operations::parse_operation;

use crate::ir::{Program, Unit};

#[derive(Debug, thiserror::Error)]
#[error("line {line}: {message}")]
pub struct ParseError {
    pub line: usize,
    pub message: String,
}

/// A line that is not blank or a comment.
#[derive(Clone, Copy)]
struct SourceLine<'a> {
    number: usize,
    cursor: Cursor<'a>,
}

/// Checks syntax and names only. The verifier checks the rest, once the bodies are canonical.
pub fn parse_module(text: &str) -> Result<(Program, Unit), ParseError> {
    let lines = text.lines().zip(1..).map(|(line, number)| SourceLine { number, cursor: Cursor::new(line) });
    let lines: Vec<SourceLine> = lines.filter(|line| !line.cursor.is_at_end()).collect();
    let mut parser = ModuleParser::default();
    for line in &lines {
        parser.declare_symbol(&mut { line.cursor }).map_err(|message| line.create_error(message))?;
    }
    let empty = SourceLine { number: 1, cursor: Cursor::new("") };
    let (header, rest) = lines.split_first().unwrap_or((&empty, &[]));
    let unit = header.parse(|cursor| parser.parse_module_header(cursor))?;
    for section in rest.chunk_by(|_, next| !next.starts_function()) {
        if section[0].starts_function() {
            parse_function(&mut parser, section[0], &section[1..])?;
        } else {
            section.iter().try_for_each(|line| line.parse(|cursor| parser.parse_declaration(cursor)))?;
        }
    }
    Ok((parser.program, unit))
}

fn parse_function(
    parser: &mut ModuleParser,
    first: SourceLine,
    rest: &[SourceLine],
) -> Result<(), ParseError> {
    let header = first
        .parse(|cursor| cursor.expect("function").and_then(|()| parser.parse_function_header(cursor)))?;
    if !header.has_body {
        return rest
            .first()
            .map_or(Ok(()), |line| Err(line.create_error("the function has no body".to_owned())));
    }
    let mut body_parser = BodyParser::new(parser, header.function);
    rest.iter().try_for_each(|line| line.parse(|cursor| body_parser.parse_line(cursor, parse_operation)))?;
    let mut body = body_parser.finish().map_err(|message| first.create_error(message))?;
    body.keeps_variables = header.keeps_variables;
    body.salvages_variables = header.salvages_variables;
    let function = &mut parser.program.functions[header.function];
    function.parameters = header
        .parameters
        .unwrap_or_else(|| body.params().iter().map(|&param| body[param].ty.clone()).collect());
    function.set_body(body);
    Ok(())
}

impl SourceLine<'_> {
    fn starts_function(&self) -> bool {
        { self.cursor }.eat("function")
    }

    /// Runs `parse`, which must consume the whole line.
    fn parse<T>(&self, parse: impl FnOnce(&mut Cursor) -> cursor::Result<T>) -> Result<T, ParseError> {
        let mut cursor = self.cursor;
        let result = parse(&mut cursor);
        let result = result
            .and_then(|it| if cursor.is_at_end() { Ok(it) } else { cursor.fail("the end of the line") });
        result.map_err(|message| self.create_error(message))
    }

    fn create_error(&self, message: String) -> ParseError {
        ParseError { line: self.number, message }
    }
}
