//! Disassembles a compiled function's x86-64 code.

use std::collections::btree_map::{BTreeMap, Entry};
use std::ops::Range;

use cranelift_codegen::CompiledCode;
use iced_x86::{Decoder, DecoderOptions, FlowControl, Formatter, Instruction, IntelFormatter};
use smallvec::{SmallVec, smallvec};

use crate::isa::machine::find_source_range;

const JUMP_TABLE_ENTRY_SIZE: usize = 4;

/// Returns the reachable instructions in address order. Recursive traversal avoids decoding constants and jump tables.
pub fn disassemble(code: &CompiledCode) -> Vec<Instruction> {
    let mut instructions = BTreeMap::new();
    let mut pending = vec![0];
    while let Some(offset) = pending.pop() {
        if let Entry::Vacant(entry) = instructions.entry(offset) {
            let bytes = &code.code_buffer()[offset as usize..];
            let instruction = Decoder::with_ip(64, bytes, offset.into(), DecoderOptions::NONE).decode();
            pending.extend(find_successors(code, &instruction));
            entry.insert(instruction);
        }
    }
    instructions.into_values().collect()
}

/// Returns the code offsets of the successors of `instruction`.
pub fn find_successors(code: &CompiledCode, instruction: &Instruction) -> SmallVec<[u32; 2]> {
    let (next, target) = (instruction.next_ip32(), instruction.near_branch_target() as u32);
    match instruction.flow_control() {
        FlowControl::Return | FlowControl::Exception => smallvec![],
        FlowControl::UnconditionalBranch => smallvec![target],
        FlowControl::ConditionalBranch => smallvec![target, next],
        // Cranelift emits the jump table directly after the jump, with the same source location.
        FlowControl::IndirectBranch => {
            let end = find_source_range(code, instruction.ip32()).map_or(next, |range| range.end);
            let (entries, _) =
                code.code_buffer()[next as usize..end as usize].as_chunks::<JUMP_TABLE_ENTRY_SIZE>();
            entries.iter().map(|&entry| next.wrapping_add(u32::from_le_bytes(entry))).collect()
        }
        _ => smallvec![next],
    }
}

/// Returns the code range of each return instruction.
pub fn find_returns(code: &CompiledCode) -> Vec<Range<u32>> {
    let returns = disassemble(code).into_iter().filter(|inst| inst.flow_control() == FlowControl::Return);
    returns.map(|inst| inst.ip32()..inst.next_ip32()).collect()
}

/// Returns the code range and the Intel syntax of each reachable instruction.
pub fn format_instructions(code: &CompiledCode) -> Vec<(Range<u32>, String)> {
    let mut formatter = IntelFormatter::new();
    let style = formatter.options_mut();
    style.set_hex_prefix("0x");
    style.set_hex_suffix("");
    style.set_uppercase_hex(false);
    style.set_space_after_operand_separator(true);
    style.set_branch_leading_zeros(false);
    style.set_show_branch_size(false);

    let format_instruction = |instruction: Instruction| {
        let mut text = String::new();
        formatter.format(&instruction, &mut text);
        (instruction.ip32()..instruction.next_ip32(), text)
    };
    disassemble(code).into_iter().map(format_instruction).collect()
}
