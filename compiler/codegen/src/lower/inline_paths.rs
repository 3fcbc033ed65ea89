//! Chooses the calls of runtime functions that get an inline fast path, and emits their slow paths.

use std::cmp::Reverse;
use std::mem::offset_of;

use brolga_abi::context::{Context, Stub};
use brolga_abi::layout::{Rep, WORD};
use brolga_abi::runtime_function::{Effect, RuntimeFunction};
use brolga_mir::cfg::Loops;
use brolga_mir::{Block, Body, Op, Value};
use cranelift_codegen::ir::{self, InstBuilder};
use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashSet;

use super::calls::CallArguments;
use super::state::Lowering;
use crate::context::Hotness;
use crate::convention::get_clif_type;
use crate::metadata::CallInfo;

/// An inline path has up to ten times the code of a call, so this bounds their compile time in one function.
const MAX_INLINED_CALLS: usize = 200;

/// Returns the calls in hot blocks that have an inline lowering. The most deeply nested in loops take precedence.
/// It includes the unlikely copies of arrays, as those too preserve registers.
pub fn choose_inlined_calls(
    body: &Body,
    loops: &Loops,
    is_unlikely: &SecondaryMap<Block, bool>,
    hotness: Hotness,
) -> FxHashSet<Value> {
    let has_lowering = |inst: &&Value| matches!(body[**inst].op, Op::Runtime(it) if Lowering::get_inline_lowering(it).is_some());
    let mut calls = Vec::new();
    for (block, data) in body.blocks.iter().filter(|&(block, _)| hotness.is_hot_block(loops, block)) {
        calls.extend(data.insts.iter().filter(has_lowering).map(|&call| (Reverse(loops.depth(block)), call)));
    }
    calls.sort_unstable();
    let unlikely_insts =
        body.blocks.iter().filter(|&(block, _)| is_unlikely[block]).flat_map(|it| &it.1.insts);
    let unlikely_copies = unlikely_insts.copied().filter(|&inst| body[inst].op == Op::CopyArray);
    calls.into_iter().take(MAX_INLINED_CALLS).map(|(_, call)| call).chain(unlikely_copies).collect()
}

impl Lowering<'_> {
    /// Returns the method that lowers a call of `function` to an inline fast path, if it has one.
    pub(super) fn get_inline_lowering(function: RuntimeFunction) -> Option<fn(&mut Self)> {
        Some(match function {
            RuntimeFunction::CountCharacters => Self::lower_count_characters,
            RuntimeFunction::CountBytes => Self::lower_count_bytes,
            RuntimeFunction::CharacterAt => Self::lower_character_at,
            RuntimeFunction::FindCharacterOffset => Self::lower_find_character_offset,
            RuntimeFunction::FromCodePoint => Self::lower_from_code_point,
            RuntimeFunction::GetFirstCodePoint => Self::lower_first_code_point,
            RuntimeFunction::CompareStrings => Self::lower_compare_strings,
            RuntimeFunction::FindKey => Self::lower_find_key,
            RuntimeFunction::ParseNumericKey => Self::lower_parse_numeric_key,
            _ => return None,
        })
    }

    /// Lowers the current instruction to `emit_fast_path`. That receives a cold block which calls `function` instead,
    /// and a block whose parameter is the result. It returns the result on the path where it ends.
    pub(super) fn lower_with_cold_call(
        &mut self,
        function: RuntimeFunction,
        args: &[ir::Value],
        emit_fast_path: impl FnOnce(&mut Self, ir::Block, ir::Block) -> ir::Value,
    ) {
        let rep = function.signature().result.expect("the runtime function has a result").rep();
        let emit_call = |this: &mut Self| this.call_preserving_registers(function, args);
        let result = self.emit_with_cold_path(rep, emit_fast_path, emit_call);
        self.define_result(result, rep);
    }

    /// As [`Lowering::lower_with_cold_call`], with any slow path. Both paths have a result of `rep`, which this returns.
    pub(super) fn emit_with_cold_path(
        &mut self,
        rep: Rep,
        emit_fast_path: impl FnOnce(&mut Self, ir::Block, ir::Block) -> ir::Value,
        emit_slow_path: impl FnOnce(&mut Self) -> ir::Value,
    ) -> ir::Value {
        let (slow_path, done) = (self.create_cold_block(), self.clif.create_block());
        let result = self.clif.append_block_param(done, get_clif_type(rep));
        let value = emit_fast_path(self, slow_path, done);
        self.clif.ins().jump(done, &[value.into()]);

        self.enter_block(slow_path);
        let value = emit_slow_path(self);
        self.clif.ins().jump(done, &[value.into()]);
        self.enter_block(done);
        result
    }

    /// Calls `function` for its result through [`Stub::CallPreserving`], so that the code around a cold call spills
    /// nothing.
    pub(super) fn call_preserving_registers(
        &mut self,
        function: RuntimeFunction,
        args: &[ir::Value],
    ) -> ir::Value {
        let emit_call = |this: &mut Self, roots| {
            let offset = offset_of!(Context, bare_runtime_functions) + function as usize * WORD as usize;
            let args: CallArguments =
                [this.load_context_field(offset)].into_iter().chain(args.iter().copied()).collect();
            this.call_stub(Stub::CallPreserving, &args, CallInfo { roots, message: None });
        };
        let signature = function.signature();
        if signature.effect == Effect::Pure {
            emit_call(self, Vec::new());
        } else {
            self.with_saved_references(emit_call);
        }
        let (context, result) =
            (self.emit_context_pointer(), signature.result.expect("the function has a result"));
        self.emit_load(get_clif_type(result.rep()), context, offset_of!(Context, stub_result) as u32)
    }
}
