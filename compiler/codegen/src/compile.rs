//! Compiles a unit's functions to machine code, in parallel if the unit is large.

use std::borrow::Cow;
use std::cmp::Reverse;
use std::mem;

use brolga_abi::image::{FunctionInfo, Image};
use brolga_mir::parallel::map_in_parallel;
use brolga_mir::{CompilationMode, FuncId, Program};
use cranelift_codegen::control::ControlPlane;
use cranelift_codegen::isa::OwnedTargetIsa;
use cranelift_codegen::{Context, ir};
use cranelift_frontend::FunctionBuilderContext;

use crate::call_sites;
use crate::compiled::CompiledFunction;
use crate::context::{CodegenContext, Hotness};
use crate::error::{CodegenError, Result};
use crate::lower::lower_function;

/// Below this many MIR instructions, starting threads costs more than it saves.
const MIN_PARALLEL_INSTRUCTIONS: usize = 600;

/// The single-pass allocator's time grows with the block count times the block parameter count.
const MAX_SINGLE_PASS_BLOCK_PARAMS: usize = 1000;

pub fn should_compile_in_parallel(program: &Program, functions: &[FuncId]) -> bool {
    let sizes = functions.iter().map(|&function| program.functions[function].body().insts.len());
    functions.len() > 1 && sizes.sum::<usize>() >= MIN_PARALLEL_INSTRUCTIONS
}

/// Cranelift's allocations, reused between functions.
pub struct CompileBuffers {
    context: Context,
    builder: FunctionBuilderContext,
}

impl Default for CompileBuffers {
    fn default() -> CompileBuffers {
        CompileBuffers { context: Context::new(), builder: FunctionBuilderContext::new() }
    }
}

impl CodegenContext<'_> {
    /// Returns the compiled functions in the order of `image`, and stores their tables in it.
    pub fn compile_unit(
        &self,
        image: &mut Image,
        buffers: &mut CompileBuffers,
    ) -> Result<Vec<CompiledFunction>> {
        let count_instructions = |function: FuncId| self.program.functions[function].body().insts.len();
        let mut order: Vec<(usize, FuncId)> = self.functions.iter().copied().enumerate().collect();
        let compile_indexed = |buffers: &mut CompileBuffers, (index, function)| {
            Ok((index, self.compile_function(function, buffers)?))
        };
        let mut results: Vec<(usize, (FunctionInfo, CompiledFunction))> =
            if !should_compile_in_parallel(self.program, &self.functions) {
                order.into_iter().map(|task| compile_indexed(buffers, task)).collect::<Result<_>>()?
            } else {
                // Scheduling the largest functions first balances the threads.
                order.sort_by_key(|&(_, function)| Reverse(count_instructions(function)));
                map_in_parallel(order.into_iter(), compile_indexed).into_iter().collect::<Result<_>>()?
            };
        results.sort_by_key(|(index, _)| *index);
        let (tables, compiled) = results.into_iter().map(|(_, result)| result).unzip();
        image.functions = tables;
        Ok(compiled)
    }

    pub fn compile_function(
        &self,
        function: FuncId,
        CompileBuffers { context, builder }: &mut CompileBuffers,
    ) -> Result<(FunctionInfo, CompiledFunction)> {
        let name = || self.program.functions[function].name.clone();
        let mut body = Cow::Borrowed(self.program.functions[function].body());
        if let Some(function_pipeline) = &self.function_pipeline {
            function_pipeline.run(body.to_mut(), function, self.program);
        }
        let hotness = self.compute_hotness(function, &body);
        context.clear();
        let metadata = lower_function(self, function, &body, hotness, &mut context.func, builder);
        let block_param_counts =
            || context.func.layout.blocks().map(|block| context.func.dfg.num_block_params(block));
        let uses_single_pass =
            hotness == Hotness::Cold && block_param_counts().sum::<usize>() <= MAX_SINGLE_PASS_BLOCK_PARAMS;
        let isa = if uses_single_pass { &self.target.single_pass_isa } else { &self.target.backtracking_isa };
        if metadata.uses_context && self.unit.mode == CompilationMode::Library {
            return Err(CodegenError::NeedsRuntime(name()));
        }
        let mut generate_code =
            |isa: &OwnedTargetIsa| match context.compile(&**isa, &mut ControlPlane::default()) {
                Ok(_) => Ok(context.take_compiled_code().expect("the function has just been compiled")),
                Err(error) => {
                    Err(CodegenError::Cranelift { function: name(), cause: format!("{:?}", error.inner) })
                }
            };
        let mut code = generate_code(isa)?;
        if let Some(isa) = self
            .target
            .gdb_safe_isa
            .as_ref()
            .filter(|_| self.target.architecture.breaks_displaced_stepping(&code))
        {
            code = generate_code(isa)?;
        }
        let mut clif = ir::Function::new();
        if !self.keeps_clif {
            // Loading the code needs only the callee names, and the remaining CLIF is large.
            mem::swap(&mut clif.params, &mut context.func.params);
        } else {
            mem::swap(&mut clif, &mut context.func);
        }
        let compiled = CompiledFunction { function, clif, code, metadata };
        Ok((call_sites::build_function_info(self, &body, &compiled), compiled))
    }
}
