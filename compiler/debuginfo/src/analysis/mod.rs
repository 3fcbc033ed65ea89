//! Computes a function's line table, scopes and variable locations from its MIR and machine code.
//!
//! At each program point, [`bindings`] finds the MIR value of a variable, and [`value_locations`] finds the register or
//! stack slot of that value. Failing that, [`value_sources`] derives it in another way, or the variable is optimised out.

mod bindings;
mod call_sites;
mod dataflow;
mod function;
mod lines;
mod locations;
mod point_tree;
mod points;
mod regions;
mod value_locations;
mod value_sources;

use brolga_codegen::{CodegenContext, CompiledFunction};
use brolga_mir::call_graph::CallGraph;
use brolga_mir::parallel::map_in_parallel;
use brolga_mir::{DebugLocation, Op, OptLevel, ScopeId, VariableId};
use rustc_hash::FxHashMap;

use crate::description::FunctionDescription;
use function::AnalyzedFunction;
use locations::VariableLocator;
use value_locations::ValueLocations;
use value_sources::ValueSources;

/// Omits compiler-generated functions, unless they contain inlined user code.
pub fn describe_functions(
    codegen: &CodegenContext,
    functions: &[CompiledFunction],
) -> Vec<FunctionDescription> {
    let mut variables = FxHashMap::<ScopeId, Vec<VariableId>>::default();
    for (id, variable) in &codegen.program.variables {
        variables.entry(variable.scope).or_default().push(id);
    }
    let is_described = |(_, compiled): &(usize, &CompiledFunction)| {
        let function = &codegen.program.functions[compiled.function];
        function.trace_name.is_some() || function.body().insts.values().any(|inst| inst.op == Op::Statement)
    };
    let described: Vec<_> = functions.iter().enumerate().filter(is_described).collect();
    // At the other levels, each variable has a home slot.
    let call_graph = (codegen.target.options.level == OptLevel::Full)
        .then(|| CallGraph::compute(codegen.program, &codegen.functions));
    map_in_parallel(described.into_iter(), |_: &mut (), (index, compiled)| {
        describe_function(codegen, index, compiled, &variables, call_graph.as_ref())
    })
}

fn describe_function(
    codegen: &CodegenContext,
    index: usize,
    compiled: &CompiledFunction,
    variables: &FxHashMap<ScopeId, Vec<VariableId>>,
    call_graph: Option<&CallGraph>,
) -> FunctionDescription {
    let body = codegen.program.functions[compiled.function].body();
    let machine_insts = codegen.target.architecture.decode_instructions(&compiled.code);
    let points = points::compute_points(body, &compiled.metadata.markers, &machine_insts);
    let declared = &codegen.program.functions[compiled.function];
    let callees = body.inlined.values().map(|call| &codegen.program.functions[call.callee]);
    let user_defined = [declared].into_iter().chain(callees).find(|function| function.trace_name.is_some());
    let entry_location =
        DebugLocation { span: user_defined.unwrap_or(declared).span, scope: declared.scope, inlined: None };
    let function = AnalyzedFunction {
        program: codegen.program,
        id: compiled.function,
        body,
        points: &points,
        entry_location,
    };
    let value_locations = match codegen.target.options.level {
        OptLevel::None => ValueLocations::default(),
        _ => {
            let arguments = call_sites::locate_arguments(codegen, compiled.function);
            ValueLocations::compute(body, compiled, codegen.target, &machine_insts, arguments)
        }
    };
    let parameter_registers = (call_graph.filter(|graph| graph.call_count(compiled.function) > 0))
        .map(|_| call_sites::assign_parameter_registers(codegen, compiled.function))
        .unwrap_or_default();
    let sources = ValueSources { codegen, body, value_locations, parameter_registers };
    let locator = VariableLocator::new(&sources, compiled, &points);
    FunctionDescription {
        index,
        function: compiled.function,
        size: compiled.code.buffer.total_size(),
        rows: lines::build_line_table(&function, codegen.sources),
        regions: regions::build_regions(&function, variables, &locator),
        call_sites: call_graph
            .map(|graph| call_sites::describe_call_sites(&sources, compiled, graph))
            .unwrap_or_default(),
    }
}
