//! The program's source files, and the names of their lines.

use std::fs;
use std::path::{Path, PathBuf};

use brolga_syntax::{SourceFile, Sources, Span};

use super::Session;
use crate::error::reject_request;
use crate::{Result, SourceLine};

impl Session {
    pub fn sources(&self) -> &Sources {
        &self.debuggee.sources
    }

    pub fn get_file(&self, index: usize) -> &SourceFile {
        &self.sources().files()[index]
    }

    pub fn get_source_line(&self, span: Span) -> SourceLine {
        self.debuggee.get_source_line(span)
    }

    /// Returns `line 3`, or `lib.lox:3` in a program of several files.
    pub fn format_line(&self, SourceLine { file, number }: SourceLine) -> String {
        if self.sources().has_imports() {
            format!("{}:{number}", self.get_file(file).name)
        } else {
            format!("line {number}")
        }
    }

    /// Returns the index of the file that has the name `name`, or else that path, or else those trailing components.
    pub fn find_file_index(&self, name: &str) -> Result<usize> {
        let (files, canonical_path) = (self.sources().files(), fs::canonicalize(name).ok());
        let rules: [&dyn Fn(&str) -> bool; 3] = [
            &|file_name| file_name == name,
            &|file_name| canonical_path.is_some() && fs::canonicalize(file_name).ok() == canonical_path,
            &|file_name| Path::new(file_name).ends_with(name),
        ];
        let list_names = |indices: &[usize]| {
            indices.iter().map(|&index| &*files[index].name).collect::<Vec<_>>().join(", ")
        };
        let all_indices: Vec<usize> = (0..files.len()).collect();
        for is_match in rules {
            let mut matches = all_indices.clone();
            matches.retain(|&index| is_match(&files[index].name));
            match matches[..] {
                [] => {}
                [index] => return Ok(index),
                _ => return reject_request(format!("'{name}' is ambiguous: {}", list_names(&matches))),
            }
        }
        reject_request(format!("the program has no file '{name}'; it has {}", list_names(&all_indices)))
    }

    /// Returns the path that the file at `index` has if the main file is in the same directory as `sibling`.
    pub(crate) fn relocate_file(&self, index: usize, sibling: &Path) -> PathBuf {
        let main_directory = Path::new(&self.get_file(0).name).parent().unwrap_or(Path::new(""));
        let name = Path::new(&self.get_file(index).name);
        sibling.with_file_name(name.strip_prefix(main_directory).unwrap_or(name))
    }
}
