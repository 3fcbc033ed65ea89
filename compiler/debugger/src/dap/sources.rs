//! Maps the program's files to DAP `Source` objects, and back.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use brolga_driver::read_source;
use serde_json::{Value, json};

use super::Adapter;
use crate::Result;
use crate::error::reject_request;

impl Adapter {
    /// Returns the `Source` of the file at `index`: a path if a file on disk has the same text, otherwise a
    /// `sourceReference`, which is `index + 1`.
    pub(super) fn describe_source(&mut self, index: usize) -> Result<Value> {
        let [by_name, beside_trace] = self.list_candidate_paths(index)?;
        let file = self.console()?.session.get_file(index);
        let name = Path::new(&file.name).file_name().unwrap_or_default().to_string_lossy();
        let has_text = |path: &PathBuf| {
            path.is_file() && read_source("", File::open(path)).is_ok_and(|text| text == file.text)
        };
        Ok(match [by_name, beside_trace].into_iter().find(has_text) {
            Some(path) => json!({"name": name, "path": path.to_string_lossy()}),
            None => json!({"name": name, "sourceReference": index + 1}),
        })
    }

    fn list_candidate_paths(&mut self, index: usize) -> Result<[PathBuf; 2]> {
        let launch = self.launch.clone().unwrap_or_default();
        let session = &self.console()?.session;
        Ok([
            launch.resolve_path(Path::new(&session.get_file(index).name)),
            session.relocate_file(index, &launch.resolve_path(&launch.program)),
        ])
    }

    /// Returns the index of the file that `source` names. An absent `source` names the main file.
    pub(super) fn find_source_index(&mut self, source: &Value) -> Result<usize> {
        let file_count = self.console()?.session.sources().files().len();
        let index = match (source["sourceReference"].as_u64(), source["path"].as_str()) {
            (Some(reference @ 1..), _) => Some(reference as usize - 1).filter(|&index| index < file_count),
            (_, Some(path)) => fs::canonicalize(path)
                .ok()
                .and_then(|path| (0..file_count).find(|&index| self.is_path_of_file(&path, index))),
            _ => Some(0),
        };
        index.map_or_else(|| reject_request("this file is not part of the program"), Ok)
    }

    fn is_path_of_file(&mut self, canonical_path: &Path, index: usize) -> bool {
        let is_match = |path: &Path| fs::canonicalize(path).is_ok_and(|path| path == canonical_path);
        let Ok([by_name, beside_trace]) = self.list_candidate_paths(index) else { return false };
        is_match(&by_name)
            || is_match(&beside_trace)
                && self.describe_source(index).is_ok_and(|source| source["path"].is_string())
    }

    pub(super) fn handle_source(&mut self, arguments: &Value) -> Result<Value> {
        // The top-level `sourceReference` is the older form of the one in `source`.
        let index = self.find_source_index(arguments.get("source").unwrap_or(arguments))?;
        Ok(json!({"content": self.console()?.session.get_file(index).text}))
    }
}
