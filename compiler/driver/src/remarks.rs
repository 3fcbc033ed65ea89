//! Optimisation remarks, as text and as JSON.

use brolga_mir::{CompilationMode, OptLevel};
use brolga_remarks::{Remark, find_remarks};
use brolga_syntax::Location;
use serde::Serialize;

use crate::emit::{describe_unknown_function, format_json, matches_name};
use crate::{Compilation, Error, Form, Options};

#[derive(Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS), ts(rename = "Remark"))]
pub struct RemarkJson<'a> {
    kind: &'a str,
    function: &'a str,
    message: &'a str,
    span: Location,
    cause: Option<Location>,
}

impl Compilation {
    pub(crate) fn emit_remarks(
        &self,
        form: Form,
        function_name: Option<&str>,
        options: Options,
    ) -> Result<String, Error> {
        if options.level != OptLevel::Full {
            return Err(Error::Unsupported("remarks describe the code of -O; omit -O0 and -Og".to_owned()));
        }
        let options = Options { debug_info: true, ..options };
        let (program, unit, passes) = self.prepare_passes(CompilationMode::Program, options)?;
        if let Some(name) = function_name
            && !program.functions.values().any(|function| matches_name(&function.name, name))
        {
            return Err(Error::Unsupported(describe_unknown_function(name)));
        }
        let is_selected =
            |qualified_name: &str| function_name.is_none_or(|name| matches_name(qualified_name, name));
        let remarks = find_remarks(program, &unit, &passes, &self.sources, is_selected);
        Ok(match form {
            Form::Text => remarks.iter().map(|remark| remark.format_line(&self.sources) + "\n").collect(),
            Form::Json => {
                format_json(&remarks.iter().map(|remark| self.convert_remark(remark)).collect::<Vec<_>>())
            }
        })
    }

    fn convert_remark<'a>(
        &self,
        Remark { kind, span, function, message, cause }: &'a Remark,
    ) -> RemarkJson<'a> {
        let locate = |span| self.sources.locate(span);
        RemarkJson { kind: kind.name(), function, message, span: locate(*span), cause: cause.map(locate) }
    }
}
