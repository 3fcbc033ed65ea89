//! Tab completion of names, members, commands, and paths after `:load`.

use brolga_driver::{Selector, Session, TokenClass};
use rustyline::completion::{FilenameCompleter, Pair};

use super::commands::{self, Argument, COMMANDS};
use super::highlighting::LineLexer;

const INDENT: &str = "  ";

/// Returns the offset of the word before `cursor`, and its completions.
pub fn complete_word(
    line: &str,
    cursor: usize,
    lexer: &LineLexer,
    session: &Session,
) -> rustyline::Result<(usize, Vec<Pair>)> {
    let prefix = &line[..cursor];
    let before_word =
        prefix.trim_end_matches(|character: char| character.is_alphanumeric() || character == '_');
    let command = commands::split_command(prefix).and_then(|(name, _)| commands::find_command(name));
    let names = session.list_names();
    let mut candidates: Vec<&str> = if prefix.trim().is_empty() {
        vec![INDENT]
    } else if before_word.trim_start() == ":" {
        COMMANDS.iter().map(|command| command.name).collect()
    } else if command.is_some_and(|command| command.argument == Argument::File) {
        return FilenameCompleter::new().complete_path(line, cursor);
    } else if let Some(receiver) = before_word.strip_suffix('.') {
        let tokens = lexer.classify_tokens(receiver).into_iter();
        let tokens: Vec<_> = tokens.map(|(class, range)| (class, &receiver[range])).collect();
        list_members(&tokens, &names, session)
    } else {
        names.iter().map(String::as_str).filter(|name| !name.contains('.')).collect()
    };
    // A native can give a field any name, but only an identifier can follow a dot.
    candidates
        .retain(|name| name.starts_with(&prefix[before_word.len()..]) && !name.contains(char::is_control));
    candidates.sort_unstable();
    candidates.dedup();
    let to_pair = |name: &str| Pair { display: name.to_owned(), replacement: name.to_owned() };
    Ok((before_word.len(), candidates.into_iter().map(to_pair).collect()))
}

/// Returns the members of the value or module that `tokens` end with. If that is unknown, returns every built-in method.
fn list_members<'a>(
    tokens: &[(TokenClass, &str)],
    names: &'a [String],
    session: &'a Session,
) -> Vec<&'a str> {
    if let [.., (TokenClass::String, _)] = tokens {
        return session.list_string_methods();
    }
    let list_qualified = |qualifier: &str| -> Vec<&str> {
        names.iter().filter_map(|name| name.strip_prefix(qualifier)?.strip_prefix('.')).collect()
    };
    let known_members = parse_trailing_path(tokens).and_then(|(name, path)| {
        let list_module_members =
            || Some(list_qualified(name)).filter(|members| path.is_empty() && !members.is_empty());
        session.list_members(name, &path).or_else(list_module_members)
    });
    known_members.unwrap_or_else(|| list_qualified(""))
}

/// Parses the variable, fields and literal subscripts that `tokens` end with, such as `jobs[0].next`.
fn parse_trailing_path<'a>(mut tokens: &[(TokenClass, &'a str)]) -> Option<(&'a str, Vec<Selector<'a>>)> {
    let mut path = Vec::new();
    loop {
        let selector;
        (tokens, selector) = match *tokens {
            [ref rest @ .., (_, "."), (TokenClass::Name, name)] => (rest, Selector::Field(name)),
            [ref rest @ .., (_, "["), (TokenClass::Number, number), (_, "]")] => {
                (rest, Selector::Number(number.parse().ok()?))
            }
            [ref rest @ .., (_, "["), (TokenClass::String, literal), (_, "]")] => {
                (rest, Selector::String(literal.strip_prefix('"')?.strip_suffix('"')?))
            }
            [.., (TokenClass::Name, name)] => return Some((name, path)),
            _ => return None,
        };
        path.insert(0, selector);
    }
}
