//! `brolga check`, and the signature file beside a program.

use std::fs;
use std::io;
use std::path::PathBuf;

use brolga_driver::{
    CheckOptions, Error, Insertion, Libraries, OutputFile, OutputKind, read_bytes, read_source,
};
use brolga_syntax::encode_like;

use crate::arguments::Check;
use crate::failure::{ErrorReporter, ExitStatus, Failure, SUCCESS, print_to_stderr, print_to_stdout};

struct SignatureFile {
    path: PathBuf,
    name: String,
    /// `None` if the file does not exist.
    original_bytes: Option<Vec<u8>>,
    text: String,
}

pub fn check_program(check: &Check) -> Result<ExitStatus, Failure> {
    let input = &check.input;
    let mut compilation = input.open(Libraries::for_linker)?;
    let language = compilation.language;
    let file = match language.frontend.typing() {
        Some(_) => check.read_signature_file()?,
        None if check.write_signatures || check.signatures.is_some() => {
            let title = language.title;
            return Err(Failure::usage(&format!("{title} has static types, and so no signature files")));
        }
        None => None,
    };
    let output = file
        .as_ref()
        .filter(|_| check.write_signatures)
        .map(|file| OutputFile::new(&file.path, OutputKind::Data, input.list_paths(&compilation)))
        .transpose()?;
    let options = CheckOptions { is_strict: check.strict, writes_signatures: check.write_signatures };
    let result =
        compilation.check_types(file.as_ref().map(|file| (file.name.as_str(), file.text.clone())), options);
    let report = result.map_err(|error| input.format_error(error, &compilation))?;
    if let (Some(file), Some(output), Some(insertions)) = (file, output, report.insertions) {
        file.write_insertions(&insertions, &output)?;
    }
    if report.is_partial {
        print_to_stdout(
            "Not all values could be followed between functions, so functions were checked one by one.\n",
        )?;
    }
    if report.errors.is_empty() {
        if !report.warnings.is_empty() {
            let reporter = ErrorReporter { format: input.common.error_format, traditional_language: None };
            print_to_stderr(&reporter.format_diagnostics(&report.warnings, &compilation.sources));
        }
        return Ok(SUCCESS);
    }
    Err(input.format_error([report.errors, report.warnings].concat().into(), &compilation))
}

impl Check {
    fn read_signature_file(&self) -> Result<Option<SignatureFile>, Failure> {
        let default_path =
            (!self.input.is_standard_input()).then(|| self.input.file.with_added_extension("sig"));
        let Some(path) = self.signatures.clone().or(default_path) else {
            let usage_error =
                Failure::usage("standard input has no signature file; name one with --signatures");
            return if self.write_signatures { Err(usage_error) } else { Ok(None) };
        };
        let name = path.to_string_lossy().into_owned();
        let original_bytes = match read_bytes(&name, fs::File::open(&path)) {
            Err(Error::Unreadable { cause, .. })
                if cause.kind() == io::ErrorKind::NotFound && self.write_signatures =>
            {
                None
            }
            Err(Error::Unreadable { .. }) if self.signatures.is_none() && !path.exists() => return Ok(None),
            read => Some(read?),
        };
        let text = read_source(&name, Ok(original_bytes.as_deref().unwrap_or_default()))?;
        Ok(Some(SignatureFile { path, name, original_bytes, text }))
    }
}

impl SignatureFile {
    fn write_insertions(&self, insertions: &[Insertion], output: &OutputFile) -> Result<ExitStatus, Failure> {
        let (text, name) = (Insertion::apply(insertions, &self.text), &self.name);
        let bytes = match &self.original_bytes {
            Some(_) if insertions.is_empty() => {
                return print_to_stdout(format!("Nothing to add to {name}.\n"));
            }
            Some(original_bytes) => encode_like(original_bytes, &text),
            None => text.into_bytes(),
        };
        output.write(&*bytes)?;
        let count: usize = insertions.iter().map(|insertion| insertion.count).sum();
        print_to_stdout(format!(
            "Added {count} declaration{} to {name}.\n",
            if count == 1 { "" } else { "s" }
        ))
    }
}
