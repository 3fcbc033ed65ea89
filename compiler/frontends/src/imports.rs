//! Loads the files that a program imports, through an interface that hides the file system.

use brolga_syntax::Sources;

use crate::Frontend;

/// Locates and reads imported files.
pub trait SourceLoader {
    /// Returns the index in `sources` of the file that `path` names in the file at `importer_index`. Adds that file
    /// unless it is already there under any name. The error is the cause, as a phrase in lower case.
    fn load_file(
        &mut self,
        sources: &mut Sources,
        importer_index: usize,
        path: &str,
    ) -> Result<usize, String>;
}

/// Adds every file that the last of `sources` imports, directly or indirectly, and fills in their
/// [`imports`](brolga_syntax::SourceFile::imports). The front end reports any failure when it compiles that file.
pub fn load_imports(frontend: &dyn Frontend, sources: &mut Sources, loader: &mut dyn SourceLoader) {
    let mut importer_index = sources.files().len() - 1;
    while let Some(importer) = sources.files().get(importer_index) {
        for path in frontend.list_imports(importer) {
            let imported = loader.load_file(sources, importer_index, &path);
            sources.add_import(importer_index, path, imported);
        }
        importer_index += 1;
    }
}
