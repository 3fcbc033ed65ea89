//! The layout of the test suite of *Crafting Interpreters*, and the chapters that each of its tests applies to.

use std::collections::HashMap;
use std::path::{self, Path, PathBuf};

use brolga_driver::Recovery;

use crate::chapter::{Chapter, Stage};

const NEVER: u8 = u8::MAX;

/// The first chapter of jlox and of clox that passes each directory or file. Others need only global variables.
#[rustfmt::skip]
const FIRST_CHAPTERS: &[(u8, u8, &[&str])] = &[
    (8, 22, &["assignment/local", "block/scope", "variable/in_middle_of_block", "variable/in_nested_block",
        "variable/scope_reuse_in_different_blocks", "variable/shadow_and_local", "variable/shadow_global",
        "variable/shadow_local", "variable/undefined_local"]),
    (9, 23, &["block/empty", "for", "if", "logical_operator", "variable/unreached_undefined", "while"]),
    (10, 24, &["call", "for/return_inside", "for/syntax", "function", "return", "unexpected_character",
        "while/return_inside"]),
    (10, 25, &["closure", "for/closure_in_body", "for/return_closure", "function/local_recursion",
        "regression/40", "while/closure_in_body", "while/return_closure"]),
    (10, 27, &["operator/not"]),
    (11, 22, &["variable/duplicate_local", "variable/use_local_in_initializer"]),
    (11, 24, &["function/local_mutual_recursion", "return/at_top_level", "variable/collide_with_parameter",
        "variable/duplicate_parameter", "variable/early_bound"]),
    (11, 25, &["closure/assign_to_shadowed_later"]),
    (12, 27, &["call/object", "class", "field", "number/decimal_point_at_eof", "number/trailing_dot",
        "operator/not_class"]),
    (12, 28, &["assignment/to_this", "class/local_reference_self", "class/reference_self",
        "closure/close_over_method_parameter", "constructor", "field/get_and_set_method", "field/method",
        "field/method_binds_this", "method", "operator/equals_class", "operator/equals_method",
        "return/in_method", "this", "variable/local_from_method"]),
    (13, 29, &["class/inherit_self", "class/inherited_method", "class/local_inherit_other",
        "class/local_inherit_self", "inheritance", "regression/394", "super"]),
    (NEVER, 21, &["number/nan_equality"]),
    (NEVER, 23, &["limit/loop_too_large"]),
    (NEVER, 24, &["limit/no_reuse_constants", "limit/stack_overflow", "limit/too_many_constants",
        "limit/too_many_locals"]),
    (NEVER, 25, &["limit/too_many_upvalues"]),
];

/// A directory that has two of these is the suite.
const MARKER_PATHS: [&str; 8] = [
    "precedence.lox",
    "empty_file.lox",
    "unexpected_character.lox",
    "benchmark/zoo.lox",
    "expressions/evaluate.lox",
    "limit/stack_overflow.lox",
    "limit/too_many_locals.lox",
    "scanning/punctuators.lox",
];

/// The path of a test from the root of the suite, without its extension.
pub struct SuitePath(PathBuf);

impl SuitePath {
    pub fn new(relative_path: &Path) -> SuitePath {
        SuitePath(relative_path.with_extension(""))
    }

    pub fn is_benchmark(&self) -> bool {
        self.0.starts_with("benchmark")
    }

    /// Returns true if the test is not a program, but the input of a scanner or an expression parser.
    pub fn is_for_early_chapter(&self) -> bool {
        self.0.starts_with("scanning") || self.0.starts_with("expressions")
    }

    pub fn is_limit_test(&self) -> bool {
        self.0.starts_with("limit")
    }

    /// Returns true if the test expects a compile error for a program that is too large for clox's bytecode.
    pub fn is_bytecode_limit_test(&self) -> bool {
        self.is_limit_test() && !self.0.ends_with("stack_overflow")
    }

    pub fn applies_to(&self, chapter: Chapter) -> bool {
        match chapter.stage {
            Stage::Tokenize => self.0.starts_with("scanning"),
            Stage::Parse => self.0.starts_with("expressions/parse"),
            Stage::Evaluate => self.0.starts_with("expressions/evaluate"),
            Stage::Run => {
                let is_reached = |&(jlox, clox, paths): &(u8, u8, &[&str])| {
                    let first_chapter = if chapter.recovery() == Recovery::Jlox { jlox } else { clox };
                    chapter.number >= first_chapter || !paths.iter().any(|path| self.0.starts_with(path))
                };
                !self.is_for_early_chapter() && FIRST_CHAPTERS.iter().all(is_reached)
            }
        }
    }
}

/// Remembers which directories are the root of the suite.
#[derive(Default)]
pub struct SuiteFinder(HashMap<PathBuf, bool>);

impl SuiteFinder {
    /// Returns the path of the file at `path` from the root of the suite that contains it.
    pub fn find_relative_path(&mut self, path: &Path) -> Option<PathBuf> {
        // A symbolic link to a test keeps its own name.
        let path = path::absolute(path).ok()?;
        let path = path.parent()?.canonicalize().ok()?.join(path.file_name()?);
        let root = path.ancestors().skip(1).find(|&directory| {
            let has_markers =
                || MARKER_PATHS.iter().filter(|marker| directory.join(marker).exists()).count() >= 2;
            *self.0.entry(directory.to_owned()).or_insert_with(has_markers)
        })?;
        path.strip_prefix(root).ok().map(Path::to_owned)
    }
}
