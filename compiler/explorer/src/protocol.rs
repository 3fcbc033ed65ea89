//! The page's requests. `page/src/protocol.ts` is generated from these types and the response types.

use brolga_driver::{Compilation, LANGUAGES, Language, Libraries, Standard};
use serde::{Deserialize, Serialize};

use crate::limits;

#[derive(Clone, Deserialize, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(tag = "ask")]
pub enum Request {
    #[serde(rename = "phases")]
    Compile { program: Program, level: OptLevel, phases: Vec<Phase> },
    #[serde(rename = "run")]
    Run { program: Program, input: String },
    #[serde(rename = "moment")]
    Snapshot {
        run: RunConfig,
        #[serde(rename = "grain")]
        granularity: StepGranularity,
        target: StepTarget,
    },
    #[serde(rename = "languages")]
    Languages,
}

#[derive(Clone, PartialEq, Eq, Deserialize, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct RunConfig {
    pub program: Program,
    pub input: String,
    /// In an export, the step after which playback skips to the last one.
    #[serde(default)]
    #[cfg_attr(test, ts(skip))]
    pub max_steps: Option<u64>,
}

#[derive(Clone, Copy, Deserialize, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "snake_case")]
pub enum StepTarget {
    /// It starts at 1, and is clamped to the last step.
    Step(u64),
    /// The last step up to this `position` of a snapshot.
    Position(u64),
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "snake_case")]
pub enum StepGranularity {
    Statement,
    Instruction,
}

#[derive(Clone, PartialEq, Eq, Deserialize, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Program {
    /// The value of `--lang`.
    pub language: String,
    pub text: String,
    /// True for `--std book`. The server sets it, not the page.
    #[serde(default)]
    #[cfg_attr(test, ts(skip))]
    pub is_book_standard: bool,
}

impl Program {
    pub fn create_compilation(&self) -> Result<Compilation, String> {
        if self.text.len() > limits::MAX_SOURCE_BYTES {
            return Err(limits::describe_source_limit());
        }
        let language = Language::from_name(&self.language)
            .ok_or_else(|| format!("there is no language named '{}'", self.language))?;
        let name = format!("program.{}", language.extensions[0]);
        let standard = if self.is_book_standard { Standard::Book } else { Standard::Extended };
        Compilation::new(language.with_standard(standard), &name, self.text.clone(), Libraries::default())
            .map_err(|error| error.to_string())
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub enum OptLevel {
    O0,
    Og,
    O,
}

#[cfg(not(target_family = "wasm"))]
impl OptLevel {
    pub const ALL: [OptLevel; 3] = [OptLevel::O0, OptLevel::Og, OptLevel::O];
}

impl From<OptLevel> for brolga_driver::OptLevel {
    fn from(level: OptLevel) -> Self {
        match level {
            OptLevel::O0 => Self::None,
            OptLevel::Og => Self::Debug,
            OptLevel::O => Self::Full,
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "snake_case")]
pub enum Phase {
    Tokens,
    Ast,
    Mir,
    Graph,
    Passes,
    Clif,
    Asm,
    Dwarf,
    Eliminated,
    Remarks,
}

#[cfg(not(target_family = "wasm"))]
impl Phase {
    /// The phases that do not depend on the optimisation level.
    pub const SYNTAX: [Phase; 2] = [Phase::Tokens, Phase::Ast];
    pub const CODE: [Phase; 8] = [
        Phase::Mir,
        Phase::Graph,
        Phase::Passes,
        Phase::Clif,
        Phase::Asm,
        Phase::Dwarf,
        Phase::Eliminated,
        Phase::Remarks,
    ];
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct LanguageOption {
    name: &'static str,
    title: &'static str,
    extension: &'static str,
}

pub fn list_languages() -> Vec<LanguageOption> {
    let to_option = |language: &Language| LanguageOption {
        name: language.name,
        title: language.title,
        extension: language.extensions[0],
    };
    LANGUAGES.iter().map(to_option).collect()
}

/// A worker's response to a request that failed.
#[derive(Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct ErrorResponse {
    #[serde(rename = "refusal")]
    pub message: String,
}

pub fn to_json(value: &impl Serialize) -> String {
    serde_json::to_string(value).expect("protocol types have string keys and infallible fields")
}
