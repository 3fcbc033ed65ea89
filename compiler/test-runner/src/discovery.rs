//! Finds the tests under the given paths.

use std::collections::HashSet;
use std::fs::{self, File};
use std::path::{Path, PathBuf};

use brolga_driver::{Compilation, Language, Libraries, Standard, read_source};
use walkdir::WalkDir;

use crate::error::Error;

pub struct Test {
    pub path: PathBuf,
    /// The part of `path` below the given directory, or the name of a file that was given.
    pub relative_path: PathBuf,
    pub language: &'static Language,
    pub is_transcript: bool,
    /// True if the file is a test only if it has expectations: another test imports it, or it was found in a directory
    /// and has no extension.
    pub needs_expectations: bool,
}

impl Test {
    /// `depth` is the number of components of `path` below the given one. `default_language` is that of a file without an
    /// extension.
    pub fn from_path(path: &Path, depth: usize, default_language: Option<&'static Language>) -> Option<Test> {
        let is_transcript = path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("repl"));
        let program_name = Path::new(if is_transcript { path.file_stem()? } else { path.file_name()? });
        let has_extension = program_name.extension().is_some();
        let language = if has_extension { Language::from_path(program_name) } else { default_language }?;
        let relative_path = path.components().skip(path.components().count() - depth.max(1)).collect();
        // The `./` prefix prevents a name such as `-1.lox` from being parsed as an option.
        let looks_like_option = path.as_os_str().as_encoded_bytes().starts_with(b"-");
        let path = if looks_like_option { Path::new(".").join(path) } else { path.to_owned() };
        Some(Test {
            path,
            relative_path,
            language,
            is_transcript,
            needs_expectations: !has_extension && depth > 0,
        })
    }

    pub fn is_lox_program(&self) -> bool {
        self.language.name == "lox" && !self.is_transcript
    }

    /// Returns the canonical paths of the files that the test imports, directly or indirectly.
    fn list_imported_paths(&self) -> Option<Vec<PathBuf>> {
        let own_path =
            fs::canonicalize(&self.path).ok().filter(|path| path.is_file() && !self.is_transcript)?;
        let text = read_source("", File::open(&own_path)).ok()?;
        let mut compilation = Compilation::new(self.language, "", text, Libraries::default()).ok()?;
        compilation.load_imports(Some(&self.path));
        Some(compilation.source_paths().filter(|&path| path != own_path).map(Path::to_owned).collect())
    }
}

pub fn discover_tests(
    roots: &[PathBuf],
    default_language: Option<&'static Language>,
    standard: Standard,
) -> Result<Vec<Test>, Error> {
    let mut tests = Vec::new();
    for entry in roots.iter().flat_map(|root| WalkDir::new(root).follow_links(true).sort_by_file_name()) {
        let entry = entry.map_err(|error| match error.path().zip(error.io_error()) {
            Some((path, cause)) => Error::io(&format!("read {}", path.display()), cause),
            None => Error::io("look for tests", &error),
        })?;
        if entry.file_type().is_dir() {
            continue;
        }
        match Test::from_path(entry.path(), entry.depth(), default_language) {
            Some(test) => tests.push(Test { language: test.language.with_standard(standard), ..test }),
            None if entry.depth() == 0 => {
                let path = entry.path().display();
                return Err(Error::usage(&match entry.path().extension() {
                    Some(_) => format!("the extension of {path} names no language"),
                    None => format!("{path} has no extension; name its language with --lang"),
                }));
            }
            None => {}
        }
    }
    let imported_paths: HashSet<PathBuf> =
        tests.iter().filter_map(Test::list_imported_paths).flatten().collect();
    if !imported_paths.is_empty() {
        for test in &mut tests {
            test.needs_expectations |=
                fs::canonicalize(&test.path).is_ok_and(|path| imported_paths.contains(&path));
        }
    }
    Ok(tests)
}
