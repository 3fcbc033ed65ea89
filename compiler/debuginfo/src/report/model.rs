//! The data of a report. Field names are those of the JSON format.

use std::ops::Range;

use brolga_syntax as syntax;
use serde::Serialize;

#[derive(Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct DebugReport {
    pub(super) globals: Vec<VariableReport>,
    pub(super) functions: Vec<FunctionReport>,
}

#[derive(Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct FunctionReport {
    pub name: String,
    pub size: u32,
    pub lines: Vec<LineReport>,
    /// The first is the function itself. Parents precede their children.
    pub scopes: Vec<ScopeReport>,
}

#[derive(Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct LineReport {
    pub offset: u32,
    pub span: syntax::Location,
    pub statement: bool,
    pub prologue_end: bool,
}

#[derive(Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct ScopeReport {
    pub parent: Option<usize>,
    pub inlined: Option<InlinedCallReport>,
    pub ranges: Vec<Range<u32>>,
    pub variables: Vec<VariableReport>,
}

#[derive(Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct InlinedCallReport {
    pub function: String,
    pub call: syntax::Location,
}

#[derive(Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct VariableReport {
    pub name: String,
    pub r#type: String,
    pub parameter: bool,
    pub span: syntax::Location,
    pub locations: Vec<LocationReport>,
}

#[derive(Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
// ts-rs cannot flatten an `Option`.
#[cfg_attr(feature = "typescript", ts(type = "{ start?: number, end?: number, kind: string, text: string }"))]
pub struct LocationReport {
    /// `None` for a global, whose location is always valid.
    #[serde(flatten)]
    pub range: Option<Range<u32>>,
    pub kind: &'static str,
    pub text: String,
}
