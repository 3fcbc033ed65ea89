//! The section of a trace that describes the program: its language, sources and arguments.

use brolga_driver::{Compilation, Language, Libraries, Standard};
use brolga_syntax::Sources;

use super::{TraceReader, append_bytes};
use crate::{Error, Result};

pub struct TracedProgram {
    language_name: String,
    standard: Standard,
    sources: Sources,
    arguments: Vec<Vec<u8>>,
    may_print_values: bool,
}

pub fn encode_program(compilation: &Compilation) -> Vec<u8> {
    let append_number = |encoded: &mut Vec<u8>, number: usize| encoded.extend((number as u32).to_le_bytes());
    let mut encoded = Vec::new();
    append_bytes(&mut encoded, compilation.language.name.as_bytes());
    encoded.push((compilation.language.standard == Standard::Extended).into());
    append_number(&mut encoded, compilation.sources.files().len());
    for file in compilation.sources.files() {
        append_bytes(&mut encoded, file.name.as_bytes());
        append_bytes(&mut encoded, file.text.as_bytes());
        append_number(&mut encoded, file.imports.len());
        for (path, imported) in &file.imports {
            append_bytes(&mut encoded, path.as_bytes());
            append_number(&mut encoded, *imported.as_ref().expect("the program compiled"));
        }
    }
    append_number(&mut encoded, compilation.arguments.len());
    compilation.arguments.iter().for_each(|argument| append_bytes(&mut encoded, argument));
    encoded
}

impl TracedProgram {
    pub(super) fn decode(reader: &mut TraceReader) -> Result<TracedProgram> {
        let (language_name, mut sources) = (reader.read_string()?, Sources::default());
        let standard = if reader.read_array()? == [0] { Standard::Book } else { Standard::Extended };
        let file_count = reader.read_number()?;
        if file_count == 0 {
            return Err(Error::CorruptTrace("there is no source file"));
        }
        for importer_index in 0..file_count {
            decode_file(reader, &mut sources)?;
            for _ in 0..reader.read_number()? {
                let (path, index) = (reader.read_string()?, reader.read_number()?);
                if index >= file_count {
                    return Err(Error::CorruptTrace("an import refers to no source file"));
                }
                sources.add_import(importer_index, path, Ok(index));
            }
        }
        let arguments =
            (0..reader.read_number()?).map(|_| Ok(reader.read_text()?.to_vec())).collect::<Result<_>>()?;
        Ok(TracedProgram { language_name, standard, sources, arguments, may_print_values: true })
    }

    /// Version 1 has one file. Its Lox and Fun have no extensions, and its Kaleidoscope never prints top-level values.
    pub(super) fn decode_version_1(reader: &mut TraceReader) -> Result<TracedProgram> {
        let (language_name, mut sources) = (reader.read_string()?, Sources::default());
        decode_file(reader, &mut sources)?;
        let (standard, arguments) = (Standard::Book, Vec::new());
        Ok(TracedProgram { language_name, standard, sources, arguments, may_print_values: false })
    }

    pub fn create_compilation(&self) -> Result<Compilation> {
        let language = Language::from_name(&self.language_name)
            .ok_or_else(|| Error::UnknownLanguage(self.language_name.clone()))?
            .with_standard(self.standard);
        let mut compilation = Compilation::from_sources(language, self.sources.clone(), Libraries::default());
        compilation.arguments = self.arguments.clone();
        compilation.may_print_values = self.may_print_values;
        Ok(compilation)
    }
}

fn decode_file(reader: &mut TraceReader, sources: &mut Sources) -> Result<()> {
    let (name, text) = (reader.read_string()?, reader.read_string()?);
    sources.add(&name, text).map(drop).or(Err(Error::CorruptTrace("the source is too large")))
}
