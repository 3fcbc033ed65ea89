//! Reads the REPL's input lines, from a line editor on a terminal and from standard input otherwise.

use std::io::{self, BufRead, IsTerminal, Read};
use std::path::PathBuf;
use std::rc::Rc;
use std::{env, fs};

use anstream::{AutoStream, ColorChoice};
use brolga_driver::{Error, Language, Session, stdio};
use brolga_syntax::{SourceSizeError, Sources};
use rustyline::config::Configurer;
use rustyline::error::ReadlineError;
use rustyline::history::FileHistory;
use rustyline::{ColorMode, CompletionType, Config, Editor};

use super::editor_helper::EditorHelper;
use super::highlighting::LineLexer;
use super::history;
use crate::failure::Failure;
use crate::streams::make_terminal_blocking;

const MAX_HISTORY_ENTRIES: usize = 1000;

pub enum Line {
    Text(String),
    /// The user pressed Ctrl-C.
    Cancelled,
    End,
}

pub enum LineReader {
    Terminal(Box<Terminal>),
    Piped,
}

pub struct Terminal {
    editor: Editor<EditorHelper, FileHistory>,
    language: &'static Language,
    prompt: String,
    continuation_prompt: String,
    history_file: Option<PathBuf>,
}

impl LineReader {
    pub fn open(language: &'static Language) -> Result<LineReader, Failure> {
        if !io::stdin().is_terminal() {
            return Ok(LineReader::Piped);
        }
        make_terminal_blocking();
        let use_color = AutoStream::choice(&io::stdout()) != ColorChoice::Never;
        let color_mode = if use_color { ColorMode::Enabled } else { ColorMode::Disabled };
        let config = Config::builder()
            .completion_type(CompletionType::List)
            .color_mode(color_mode)
            .max_history_size(MAX_HISTORY_ENTRIES);
        let editor = config.and_then(|config| Editor::with_config(config.build()));
        let mut editor = editor.map_err(|cause| Failure::io("use the terminal", &cause))?;
        let history_file = create_history_path(language);
        if let Some(file) = &history_file {
            // The file does not exist in the first session.
            let _ = editor.load_history(file);
        }
        let prompt = format!("{}> ", language.name);
        let continuation_prompt = format!("{:>width$}", "... ", width = prompt.len());
        Ok(LineReader::Terminal(Box::new(Terminal {
            editor,
            language,
            prompt,
            continuation_prompt,
            history_file,
        })))
    }

    pub fn is_terminal(&self) -> bool {
        matches!(self, LineReader::Terminal(_))
    }

    /// Reads the line that follows `earlier_lines` of the same input. No clone of `session` outlives the call.
    pub fn read_line(&mut self, earlier_lines: &str, session: &Rc<Session>) -> Result<Line, Failure> {
        let LineReader::Terminal(terminal) = self else { return read_piped_line() };
        let lexer = LineLexer::new(terminal.language, earlier_lines);
        terminal.editor.set_helper(Some(EditorHelper { session: Rc::clone(session), lexer }));
        let prompt = if earlier_lines.is_empty() { &terminal.prompt } else { &terminal.continuation_prompt };
        let line = terminal.editor.readline(prompt);
        terminal.editor.set_helper(None);
        match line {
            Ok(line) => Ok(Line::Text(line)),
            Err(ReadlineError::Interrupted) => Ok(Line::Cancelled),
            Err(ReadlineError::Io(cause)) if cause.kind() == io::ErrorKind::InvalidData => {
                Failure::usage("the line is not valid UTF-8").report();
                Ok(Line::Cancelled)
            }
            Err(ReadlineError::Eof) => Ok(Line::End),
            Err(cause) => Err(Failure::io("read the terminal", &cause)),
        }
    }

    /// Adds `input` to the history. An error in saving the history file is ignored.
    pub fn add_to_history(&mut self, input: &str) {
        let LineReader::Terminal(terminal) = self else { return };
        let _ = terminal.editor.add_history_entry(input);
        if let Some(file) = &terminal.history_file {
            let _ = history::append_entry(file, input, terminal.editor.config_mut());
        }
    }
}

fn read_piped_line() -> Result<Line, Failure> {
    let mut bytes = Vec::new();
    let read = stdio::stdin().take(Sources::MAX_BYTES as u64).read_until(b'\n', &mut bytes);
    match read.map_err(|cause| Failure::io("read standard input", &cause))? {
        0 => return Ok(Line::End),
        Sources::MAX_BYTES => return Err(Error::from(SourceSizeError).into()),
        _ => {}
    }
    let Ok(line) = str::from_utf8(&bytes) else {
        Failure::usage("the line is not valid UTF-8").report();
        return Ok(Line::Cancelled);
    };
    Ok(Line::Text(line.trim_start_matches('\u{feff}').trim_end_matches(['\r', '\n']).to_owned()))
}

fn create_history_path(language: &Language) -> Option<PathBuf> {
    let state = env::var_os("XDG_STATE_HOME").map(PathBuf::from).filter(|directory| directory.is_absolute());
    let directory = state.or_else(|| Some(env::home_dir()?.join(".local/state")))?.join("brolga");
    fs::create_dir_all(&directory).ok()?;
    Some(directory.join(format!("{}-history", language.name)))
}
