//! Locates arguments: in registers at a function's entry, and at each direct call, so that a debugger can read a
//! parameter that only the caller still holds.

use brolga_abi::layout::Rep;
use brolga_codegen::isa::MachineLocation;
use brolga_codegen::{CodegenContext, CompiledFunction, InstMarker};
use brolga_mir::call_graph::{CallGraph, get_callee};
use brolga_mir::{FuncId, Value};

use super::value_sources::ValueSources;
use crate::description::{CallArgument, CallSite};

/// For each parameter, the register that identifies its entry value, and its representation there.
pub type ParameterRegisters = Vec<Option<(u16, Rep)>>;

/// A parameter that is not passed gets one of the argument registers that the call leaves unused.
pub fn assign_parameter_registers(codegen: &CodegenContext, function: FuncId) -> ParameterRegisters {
    let passed = codegen.conventions.get(codegen.program, function).parameters;
    let declared = &codegen.program.functions[function].parameters;
    let mut unused =
        [false, true].map(|is_float| codegen.target.architecture.list_argument_registers(is_float).iter());
    let mut indices: Vec<usize> = (0..passed.len()).collect();
    indices.sort_by_key(|&index| passed[index].is_none());
    let mut registers = vec![None; passed.len()];
    for index in indices {
        let rep = passed[index].unwrap_or(declared[index].rep());
        registers[index] = unused[usize::from(rep == Rep::Number)].next().map(|&register| (register, rep));
    }
    registers
}

/// Returns the parameters of `function` that arrive in a register in their own representation, with those registers.
pub fn locate_arguments(codegen: &CodegenContext, function: FuncId) -> Vec<(Value, MachineLocation)> {
    let body = codegen.program.functions[function].body();
    let passed = codegen.conventions.get(codegen.program, function).parameters;
    let parameters = body.params().iter().zip(passed).zip(assign_parameter_registers(codegen, function));
    parameters
        .filter(|((param, passed), _)| *passed == Some(body[**param].ty.rep()))
        .filter_map(|((&param, _), assigned)| Some((param, MachineLocation::Register(assigned?.0))))
        .collect()
}

/// Returns the calls that have an argument whose location is valid until the callee returns.
pub fn describe_call_sites(
    sources: &ValueSources,
    compiled: &CompiledFunction,
    graph: &CallGraph,
) -> Vec<CallSite> {
    let describe_call = |(return_offset, marker): (u32, &InstMarker)| {
        let call = &sources.body[marker.inst];
        let callee = get_callee(call)?;
        // A debugger would follow entry values through every frame of a recursion, and gdb 13 misreads them in an
        // inlined frame.
        let can_chain = !graph.is_recursive(compiled.function, callee) && call.location.inlined.is_none();
        let describe_argument = |(&value, parameter): (_, Option<(u16, Rep)>)| {
            let ((register, rep), location) = (parameter?, sources.locate_value(value, return_offset - 1)?);
            (can_chain || !location.needs_caller()).then_some(CallArgument { register, rep, location })
        };
        let parameters = assign_parameter_registers(sources.codegen, callee);
        let arguments: Vec<_> = call.args.iter().zip(parameters).filter_map(describe_argument).collect();
        (!arguments.is_empty()).then_some(CallSite { return_offset, callee, arguments })
    };
    compiled.iter_calls().filter_map(describe_call).collect()
}
