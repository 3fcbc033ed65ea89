//! Converts a program and its expected behaviour to the file formats of `brolga test`.

use std::path::Path;
use std::{fs, io};

use crate::program_tree::{Node, ProgramTree};
use crate::reference::{Execution, Termination};
use crate::{Language, ReplConventions};

pub const RUNTIME_ERROR_STATUS: i32 = 70;

/// Writes the source, the expected output and the input, at `stem` plus extensions.
pub fn write_program_test(
    language: &Language,
    tree: &ProgramTree,
    execution: &Execution,
    stem: &Path,
) -> io::Result<()> {
    let Language { extension, comment, input, .. } = *language;
    let mut source = tree.to_source();
    if execution.termination != Termination::Finished {
        let errors = execution.format_stderr();
        source.extend(errors.lines().map(|line| format!("{comment} expect stderr: {line}\n")));
        source += &format!("{comment} expect status: {RUNTIME_ERROR_STATUS}\n");
    }
    fs::write(stem.with_extension(extension), source)?;
    fs::write(stem.with_extension("out"), &execution.output)?;
    if !input.is_empty() {
        fs::write(stem.with_extension("in"), input)?;
    }
    Ok(())
}

/// Writes runs of top-level statements to files beside `stem`, and returns a Lox program that imports them in place.
/// The first imported file imports the second, which the program imports again.
pub fn move_into_imports(tree: &ProgramTree, stem: &Path) -> io::Result<ProgramTree> {
    let get_name = |index: usize| format!("{}_{index}.lox", stem.file_name().unwrap_or_default().display());
    let create_import = |index| [Node::new(format!("import \"{}\";", get_name(index)))];
    let get_run =
        |index: usize| &tree.nodes[tree.nodes.len() * index / 5..tree.nodes.len() * (index + 1) / 5];
    let imported_files = [[get_run(0), &create_import(1)].concat(), get_run(1).to_vec(), get_run(3).to_vec()];
    for (index, nodes) in imported_files.into_iter().enumerate() {
        fs::write(stem.with_file_name(get_name(index)), ProgramTree { nodes }.to_source())?;
    }
    let nodes = [&create_import(0), get_run(2), &create_import(1), &create_import(2), get_run(4)].concat();
    Ok(ProgramTree { nodes })
}

pub fn format_transcript(tree: &ProgramTree, execution: &Execution, repl: ReplConventions) -> String {
    let add_prefix =
        |prefix, text: &str| text.lines().map(|line| format!("{prefix} {line}\n")).collect::<String>();
    // A REPL continues after an error and numbers lines differently, so the transcript ends at the first error.
    let (input, expected_suffix) = match (&execution.termination, execution.trace.last()) {
        (Termination::Failed(message), Some(outermost)) => {
            (tree.take_through_line(outermost.line), add_prefix('!', message) + "! ...\n")
        }
        _ => (tree.clone(), repl.last_output.to_owned()),
    };
    add_prefix('>', &(input.to_source() + repl.last_input))
        + &add_prefix('<', &String::from_utf8_lossy(&execution.output))
        + &expected_suffix
}
