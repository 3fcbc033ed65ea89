//! `brolga explore`

use std::fs::File;
use std::path::Path;

use brolga_driver::{Compilation, Libraries, OutputFile, OutputKind, read_source};
use brolga_explorer::{Document, Export, Server, export_page, run_worker};

use crate::arguments::{CommonArguments, Explore, Input};
use crate::failure::{ExitStatus, Failure, SUCCESS, print_to_stderr, print_to_stdout};

pub fn run_explorer(explore: &Explore) -> Result<ExitStatus, Failure> {
    if explore.worker {
        return run_worker()
            .map(|()| SUCCESS)
            .map_err(|cause| Failure::io("serve the explorer's requests", &cause));
    }
    let source = explore.file.as_deref().map(|file| describe_source(explore, file));
    let compilation = source.as_ref().map(|source| source.open(Libraries::load)).transpose()?;
    let document =
        compilation.as_ref().map(|compilation| create_document(explore, compilation)).transpose()?;
    if let (Some(output), Some(source), Some(compilation), Some(document)) =
        (&explore.html, &source, &compilation, &document)
    {
        let input_paths = compilation.source_paths().chain(explore.input.as_deref());
        let output = OutputFile::new(output, OutputKind::Data, input_paths)?;
        check_without_imports(source, compilation)?;
        let Export { html, notes } = export_page(document)?;
        output.write(html.as_bytes())?;
        notes.iter().for_each(|note| print_to_stderr(&format!("note: {note}\n")));
        return Ok(SUCCESS);
    }
    let server = Server::bind(explore.port, explore.language, explore.std.standard, document.as_ref())?;
    print_to_stdout(server.url() + "\n")?;
    print_to_stderr("Press Ctrl-C to stop.\n");
    if !explore.no_open && open::that_detached(server.url()).is_err() {
        print_to_stderr("No browser could be started; open the URL in one.\n");
    }
    server.run()?;
    Ok(SUCCESS)
}

fn describe_source(explore: &Explore, file: &Path) -> Input {
    let common = CommonArguments {
        language: explore.language,
        std: explore.std,
        libraries: Vec::new(),
        error_format: None,
    };
    Input { file: file.to_owned(), common }
}

fn create_document(explore: &Explore, compilation: &Compilation) -> Result<Document, Failure> {
    let read = |input: &Path| read_source(&input.to_string_lossy(), File::open(input));
    let input = explore.input.as_deref().map(read).transpose()?.unwrap_or_default();
    // Omit the directory, so that an exported page does not disclose local paths.
    let name = explore.file.as_deref().and_then(Path::file_name).unwrap_or_default().to_string_lossy();
    Ok(Document::new(&name, compilation.language, compilation.sources.first().text.clone(), input)?)
}

/// Reports the compile errors of the main file alone, because the explorer cannot import.
fn check_without_imports(source: &Input, compilation: &Compilation) -> Result<(), Failure> {
    let main = compilation.sources.first();
    let alone = Compilation::new(compilation.language, &main.name, main.text.clone(), Libraries::default())?;
    alone.check().map_err(|error| source.format_error(error, &alone))
}
