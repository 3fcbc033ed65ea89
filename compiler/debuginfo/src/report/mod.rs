//! A unit's debug information as JSON and as text. Offsets match the assembly listing.

mod model;
mod text;

use std::ops::Range;

use brolga_abi::layout::{ABSENT, Rep};
use brolga_codegen::isa::MachineLocation;
use brolga_codegen::{
    CodeDestination, CodegenContext, CodegenError, CodegenOptions, CodegenTarget, CompileBuffers, DataLayout,
    HostFeatureDetector,
};
use brolga_mir::{Program, Unit};
use brolga_syntax::{Sources, Span};

use crate::analysis::describe_functions;
use crate::description::{
    FunctionDescription, ScopeRegion, ValueSource, VariableDescription, VariableLocation, VariableLocations,
};
use crate::variable_type::VariableType;
pub use model::DebugReport;
use model::{FunctionReport, InlinedCallReport, LineReport, LocationReport, ScopeReport, VariableReport};

pub fn create_debug_report(
    program: &Program,
    sources: &Sources,
    unit: &Unit,
    options: CodegenOptions,
    detect_host: HostFeatureDetector,
) -> Result<DebugReport, CodegenError> {
    let target = CodegenTarget::new(
        CodegenOptions { debug_info: true, ..options },
        CodeDestination::Object(unit.mode),
        detect_host,
    )?;
    let mut data = DataLayout::default();
    let (codegen, mut image) = CodegenContext::new(program, sources, unit, &target, &mut data);
    let functions = codegen.compile_unit(&mut image, &mut CompileBuffers::default())?;
    let globals = program.globals.iter().filter_map(|(id, global)| {
        let locations = Vec::from_iter(
            VariableLocation::for_global(&codegen, id)
                .map(|location| LocationReport::new(&codegen, None, &location)),
        );
        global.debug_type?;
        Some(VariableReport::new(
            &codegen,
            &global.name,
            global.span,
            &VariableType::for_global(&codegen, id),
            locations,
        ))
    });
    let functions = describe_functions(&codegen, &functions)
        .into_iter()
        .map(|description| FunctionReport::new(&codegen, description));
    Ok(DebugReport { globals: globals.collect(), functions: functions.collect() })
}

impl FunctionReport {
    fn new(
        codegen: &CodegenContext,
        FunctionDescription { function, size, rows, regions, .. }: FunctionDescription,
    ) -> FunctionReport {
        let lines = rows.iter().map(|row| LineReport {
            offset: row.offset,
            span: codegen.sources.locate(row.span),
            statement: row.starts_statement,
            prologue_end: row.ends_prologue,
        });
        let scopes = regions.into_iter().map(|region| ScopeReport::new(codegen, region));
        let name = codegen.program.functions[function].name.clone();
        FunctionReport { name, size, lines: lines.collect(), scopes: scopes.collect() }
    }
}

impl ScopeReport {
    fn new(
        codegen: &CodegenContext,
        ScopeRegion { parent, call, code, variables }: ScopeRegion,
    ) -> ScopeReport {
        let inlined = call.map(|(callee, call)| InlinedCallReport {
            function: codegen.program.functions[callee].name.clone(),
            call: codegen.sources.locate(call.span),
        });
        let variable = |VariableDescription { id, ty, locations }| {
            let ranges = match locations {
                VariableLocations::Everywhere(location) => {
                    code.iter().map(|code| (code.clone(), location.clone())).collect()
                }
                VariableLocations::Ranges(ranges) => ranges,
            };
            let locations = ranges
                .into_iter()
                .map(|(code, location)| LocationReport::new(codegen, Some(code), &location))
                .collect();
            let declared = &codegen.program.variables[id];
            let variable = VariableReport::new(codegen, &declared.name, declared.span, &ty, locations);
            VariableReport { parameter: declared.is_parameter, ..variable }
        };
        ScopeReport {
            parent,
            inlined,
            variables: variables.into_iter().map(variable).collect(),
            ranges: code,
        }
    }
}

impl VariableReport {
    fn new(
        codegen: &CodegenContext,
        name: &str,
        span: Span,
        ty: &VariableType,
        locations: Vec<LocationReport>,
    ) -> VariableReport {
        let suffix = if let VariableType::Pointer(_) = ty { " *" } else { "" };
        let (name, r#type) = (name.to_owned(), format!("{}{suffix}", ty.get_name(codegen.program)));
        VariableReport { name, r#type, parameter: false, span: codegen.sources.locate(span), locations }
    }
}

impl LocationReport {
    fn new(
        codegen: &CodegenContext,
        range: Option<Range<u32>>,
        location: &VariableLocation,
    ) -> LocationReport {
        let format_operand = |operand| LocationReport::new(codegen, None, operand).text;
        let program = codegen.program;
        let (kind, text) = match location.source {
            ValueSource::Stored(MachineLocation::Register(number)) => {
                ("register", codegen.target.architecture.get_register_name(number))
            }
            ValueSource::Stored(MachineLocation::Frame(offset)) => ("stack", format!("[cfa{offset:+}]")),
            ValueSource::Static(offset) => ("static", format!("[context+{offset:#x}]")),
            ValueSource::StaticObject(offset) => ("constant", format!("object at context+{offset:#x}")),
            ValueSource::Constant(bits) => ("constant", format_constant(bits, location.rep)),
            ValueSource::Elided(shape) => ("constant", program.text(program.shape(shape).text).to_owned()),
            ValueSource::Field(ref object, offset) => {
                let LocationReport { kind, text, .. } = LocationReport::new(codegen, None, object);
                (kind, format!("at offset {offset} in the object that {text} refers to"))
            }
            ValueSource::Computed(op, ref operands) => {
                let operands = operands.each_ref().map(format_operand).join(", ");
                ("computed", format!("{}({operands})", format!("{op:?}").to_lowercase()))
            }
            ValueSource::EntryValue(number) => {
                ("computed", format!("{} at entry", codegen.target.architecture.get_register_name(number)))
            }
            ValueSource::Pieces(_, ref pieces) => {
                let pieces = pieces
                    .iter()
                    .map(|(name, piece)| format!("{} = {}", program.text(*name), format_operand(piece)));
                ("computed", format!("{{{}}}", pieces.collect::<Vec<_>>().join(", ")))
            }
        };
        LocationReport { range, kind, text }
    }
}

fn format_constant(bits: u64, rep: Rep) -> String {
    match rep {
        Rep::Number => f64::from_bits(bits).to_string(),
        Rep::Int => (bits as i32).to_string(),
        Rep::Int64 | Rep::Vector => (bits as i64).to_string(),
        Rep::Bool => (bits != 0).to_string(),
        Rep::Ref | Rep::Boxed => if bits == ABSENT { "undefined" } else { "nil" }.to_owned(),
    }
}
