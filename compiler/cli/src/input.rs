//! Opens the source file that the arguments name, and formats its errors.

use std::fs::File;
use std::path::{Path, PathBuf};

use brolga_debugger::Trace;
use brolga_driver::{Compilation, Error, LANGUAGES, Language, Libraries, read_source, stdio};

use crate::arguments::Input;
use crate::failure::{ErrorReporter, Failure};

const STANDARD_INPUT_PATH: &str = "-";

/// Returns the name and the text of the program at `path`.
pub fn read_program(path: &Path) -> Result<(String, String), Failure> {
    if path.as_os_str() == STANDARD_INPUT_PATH {
        return Ok(("<stdin>".to_owned(), read_source("<stdin>", Ok(stdio::stdin()))?));
    }
    let name = path.to_string_lossy().into_owned();
    match read_source(&name, File::open(path)) {
        Err(Error::Undecodable { .. }) if path.is_file() && Trace::is_trace_file(path) => {
            Err(Failure::usage(&format!(
                "{name} is a trace; `brolga replay` runs it, and `brolga debug` opens it"
            )))
        }
        text => Ok((name, text?)),
    }
}

impl Input {
    pub fn is_standard_input(&self) -> bool {
        self.file.as_os_str() == STANDARD_INPUT_PATH
    }

    /// Returns the paths of the source files and the libraries, which no output may replace.
    pub fn list_paths<'a>(&'a self, compilation: &'a Compilation) -> impl Iterator<Item = &'a Path> {
        let source = (!self.is_standard_input()).then_some(&*self.file);
        source.into_iter().chain(compilation.source_paths()).chain(compilation.library_paths())
    }

    pub fn open(
        &self,
        open_libraries: fn(&[PathBuf]) -> Result<Libraries, Error>,
    ) -> Result<Compilation, Failure> {
        let (name, text) = read_program(&self.file)?;
        let mut compilation =
            Compilation::new(self.detect_language()?, &name, text, open_libraries(&self.common.libraries)?)?;
        compilation.error_format = self.common.error_format;
        compilation.load_imports((!self.is_standard_input()).then_some(&self.file));
        Ok(compilation)
    }

    fn detect_language(&self) -> Result<&'static Language, Failure> {
        let inferred = if self.is_standard_input() {
            Some(Language::default_language())
        } else {
            Language::from_path(&self.file)
        };
        self.common
            .language
            .or(inferred)
            .map(|language| language.with_standard(self.common.std.standard))
            .ok_or_else(|| {
                let extensions: Vec<&str> =
                    LANGUAGES.iter().flat_map(|language| language.extensions).copied().collect();
                let (file, extensions) = (self.file.display(), extensions.join(", ."));
                Failure::usage(&format!(
                    "cannot tell the language of {file}; use --lang, or one of the extensions .{extensions}"
                ))
            })
    }

    pub fn format_error(&self, error: Error, compilation: &Compilation) -> Failure {
        ErrorReporter { format: self.common.error_format, traditional_language: None }
            .format_error(error, &compilation.sources)
    }

    pub fn format_traditional_error(&self, error: Error, compilation: &Compilation) -> Failure {
        let traditional_language = Some(compilation.language);
        ErrorReporter { format: self.common.error_format, traditional_language }
            .format_error(error, &compilation.sources)
    }
}
