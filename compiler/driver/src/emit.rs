//! The phases of a compilation, as text and as JSON.

use brolga_mir::text::{DebugInfo, Printer};
use brolga_mir::{CompilationMode, Program, Unit};
use brolga_syntax::{Location, Sources, Token, Tree};
use serde::Serialize;

use crate::{Compilation, DETECT_HOST_FEATURES, Error, Options, with_deep_stack};
use brolga_codegen::{FunctionListing, ListingKind, ListingLine, create_listing};
use brolga_debuginfo::create_debug_report;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Phase {
    Tokens,
    Ast,
    Mir,
    Clif,
    Asm,
    Dwarf,
    Remarks,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    Text,
    Json,
}

impl Compilation {
    pub fn emit(&self, phase: Phase, form: Form, options: Options) -> Result<String, Error> {
        self.emit_function(phase, form, None, options)
    }

    /// Returns the MIR with its declarations and debug information, as text that the MIR parser reads.
    pub fn emit_module(&self, options: Options) -> Result<String, Error> {
        let (program, unit) = self.optimize_with_options(CompilationMode::Program, options)?;
        let debug_info = if options.debug_info { DebugInfo::Included } else { DebugInfo::Omitted };
        Ok(Printer::new(&program).print_module(&unit, debug_info))
    }

    /// As [`Compilation::emit`]. With `function_name`, a listing of code has only the functions of that name.
    pub fn emit_function(
        &self,
        phase: Phase,
        form: Form,
        function_name: Option<&str>,
        options: Options,
    ) -> Result<String, Error> {
        let (frontend, sources) = (self.language.frontend, &self.sources);
        with_deep_stack(|| {
            Ok(match (phase, form) {
                (Phase::Tokens, _) => format_tokens(&frontend.tokenize(sources.first())?, sources, form),
                (Phase::Ast, Form::Text) => frontend.format_tree(&frontend.parse_tree(sources.first())?),
                (Phase::Ast, Form::Json) => {
                    format_json(&TreeJson::from_tree(&frontend.parse_tree(sources.first())?, sources))
                }
                (Phase::Remarks, _) => self.emit_remarks(form, function_name, options)?,
                _ => {
                    let (program, unit) = self.optimize(CompilationMode::Program, options.level)?;
                    format_code(phase, form, function_name, &program, sources, &unit, options)?
                }
            })
        })
    }
}

fn format_tokens(tokens: &[Token], sources: &Sources, form: Form) -> String {
    let entries = tokens.iter().map(|Token { kind, span }| TokenJson {
        kind,
        text: sources.slice(*span),
        span: sources.locate(*span),
    });
    let format_line = |TokenJson { kind, text, span }| {
        format!("{:<8} {kind:<14} {}\n", format!("{}:{}", span.line, span.column), text.replace('\n', "\\n"))
    };
    match form {
        Form::Text => entries.map(format_line).collect(),
        Form::Json => format_json(&entries.collect::<Vec<_>>()),
    }
}

/// Formats the functions of the optimised `unit`. `phase` must be MIR or later.
pub(crate) fn format_code(
    phase: Phase,
    form: Form,
    function_name: Option<&str>,
    program: &Program,
    sources: &Sources,
    unit: &Unit,
    options: Options,
) -> Result<String, Error> {
    let mut functions = match phase {
        Phase::Dwarf => {
            let report = create_debug_report(program, sources, unit, options, DETECT_HOST_FEATURES)?;
            return Ok(if form == Form::Json { format_json(&report) } else { report.to_string() });
        }
        Phase::Clif => {
            create_listing(program, sources, unit, options, DETECT_HOST_FEATURES, ListingKind::Clif)?
        }
        Phase::Asm => {
            create_listing(program, sources, unit, options, DETECT_HOST_FEATURES, ListingKind::Asm)?
        }
        _ => create_mir_listing(program, unit),
    };
    if let Some(name) = function_name {
        functions.retain(|function| matches_name(&function.name, name));
        if functions.is_empty() {
            let is_declared = program.functions.values().any(|function| matches_name(&function.name, name));
            return Err(Error::Unsupported(if is_declared {
                format!("function '{name}' has no code at this level: it is never called, or was inlined")
            } else {
                describe_unknown_function(name)
            }));
        }
    }
    Ok(match form {
        Form::Text => format_listing_text(phase, &functions),
        Form::Json => format_json(
            &functions
                .iter()
                .map(|function| FunctionJson::from_listing(function, sources))
                .collect::<Vec<_>>(),
        ),
    })
}

pub(crate) fn format_listing_text(phase: Phase, functions: &[FunctionListing]) -> String {
    let format_function = |function: &FunctionListing| {
        // MIR's first line names the function already.
        let heading = if phase == Phase::Mir { String::new() } else { format!("{}:\n", function.name) };
        function.lines.iter().fold(heading, |text, line| text + &line.text + "\n")
    };
    functions.iter().map(format_function).collect::<Vec<String>>().join("\n")
}

pub(crate) fn describe_unknown_function(name: &str) -> String {
    format!("the program has no function named '{name}'")
}

/// Returns true if `name` equals `qualified_name` or its method name, as `area` does for `Shape.area`.
pub(crate) fn matches_name(qualified_name: &str, name: &str) -> bool {
    qualified_name == name || qualified_name.split_once('.').is_some_and(|(_, method)| method == name)
}

pub(crate) fn create_mir_listing(program: &Program, unit: &Unit) -> Vec<FunctionListing> {
    let printer = Printer::new(program);
    let create_function_listing = |function| FunctionListing {
        name: program.functions[function].name.clone(),
        lines: printer
            .list_function(function)
            .into_iter()
            .map(|line| ListingLine { text: line.text, span: Some(line.span) })
            .collect(),
    };
    unit.get_defined_functions(program).into_iter().map(create_function_listing).collect()
}

pub(crate) fn format_json(value: &impl Serialize) -> String {
    serde_json::to_string(value).expect("these types have no map keys or failing fields") + "\n"
}

#[derive(Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS), ts(rename = "Token"))]
pub struct TokenJson<'a> {
    kind: &'a str,
    text: &'a str,
    span: Location,
}

#[derive(Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS), ts(rename = "SyntaxNode"))]
pub struct TreeJson<'a> {
    kind: &'a str,
    text: Option<&'a str>,
    span: Location,
    children: Vec<TreeJson<'a>>,
}

impl<'a> TreeJson<'a> {
    fn from_tree(tree: &'a Tree, sources: &Sources) -> TreeJson<'a> {
        let children = tree.children.iter().map(|child| TreeJson::from_tree(child, sources)).collect();
        TreeJson { kind: &tree.kind, text: tree.text.as_deref(), span: sources.locate(tree.span), children }
    }
}

#[derive(Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS), ts(rename = "FunctionListing"))]
pub struct FunctionJson<'a> {
    name: &'a str,
    lines: Vec<LineJson<'a>>,
}

#[derive(Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS), ts(rename = "CodeLine"))]
pub struct LineJson<'a> {
    text: &'a str,
    span: Option<Location>,
}

impl<'a> FunctionJson<'a> {
    fn from_listing(function: &'a FunctionListing, sources: &Sources) -> FunctionJson<'a> {
        let locate = |span| sources.locate(span);
        let lines =
            function.lines.iter().map(|line| LineJson { text: &line.text, span: line.span.map(locate) });
        FunctionJson { name: &function.name, lines: lines.collect() }
    }
}
