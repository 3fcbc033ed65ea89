//! Decodes x86-64 instructions into their effects on registers and stack slots.

use brolga_abi::layout::WORD;
use cranelift_codegen::CompiledCode;
use iced_x86::{
    FlowControl, Instruction, InstructionInfo, InstructionInfoFactory, Mnemonic, OpAccess, OpKind, Register,
};
use smallvec::SmallVec;

use super::disassemble::{disassemble, find_successors};
use super::registers::{FRAME_POINTER_CFA_OFFSET, STACK_POINTER, get_register_location};
use crate::isa::machine::{MachineEffect, MachineInst, MachineLocation, find_source_range};

/// Returns the instructions in address order. The first is the entry.
pub fn decode_instructions(code: &CompiledCode) -> Vec<MachineInst> {
    let frame = code.buffer.frame_layout().expect("compiled code has a frame");
    let decoder = EffectDecoder { stack_pointer: FRAME_POINTER_CFA_OFFSET - frame.frame_to_fp_offset as i32 };
    let instructions = disassemble(code);
    let find_index = |offset| instructions.partition_point(|instruction| instruction.ip32() < offset);
    let mut factory = InstructionInfoFactory::new();
    let decode_instruction = |instruction: &Instruction| {
        let location = find_source_range(code, instruction.ip32()).map(|range| range.loc);
        MachineInst {
            code: instruction.ip32()..instruction.next_ip32(),
            marker: location
                .filter(|location| !location.is_default())
                .map(|location| location.bits() as usize),
            effect: decoder.decode_effect(instruction, factory.info(instruction)),
            successors: find_successors(code, instruction).into_iter().map(find_index).collect(),
            predecessors: SmallVec::new(),
        }
    };
    let mut machine_insts: Vec<MachineInst> = instructions.iter().map(decode_instruction).collect();
    for from in 0..machine_insts.len() {
        for to in machine_insts[from].successors.clone() {
            if machine_insts[to].predecessors.last() != Some(&from) {
                machine_insts[to].predecessors.push(from);
            }
        }
    }
    machine_insts
}

struct EffectDecoder {
    /// The offset of the stack pointer from the CFA. It is constant between the prologue and the epilogue.
    stack_pointer: i32,
}

impl EffectDecoder {
    fn decode_effect(&self, instruction: &Instruction, info: &InstructionInfo) -> MachineEffect {
        match instruction.flow_control() {
            FlowControl::Call | FlowControl::IndirectCall => return MachineEffect::Call,
            FlowControl::Return => return MachineEffect::Return,
            _ => {}
        }
        let registers = info.used_registers().iter().filter(|used| is_write_access(used.access()));
        let mut written: SmallVec<_> =
            registers.filter_map(|used| get_register_location(used.register())).collect();
        if written.contains(&MachineLocation::Register(STACK_POINTER)) {
            return MachineEffect::MoveStackPointer;
        }
        if let Some(copy) = self.decode_copy(instruction) {
            return copy;
        }
        for used in info.used_memory().iter().filter(|used| is_write_access(used.access())) {
            let words = (0..used.memory_size().size() as u64).step_by(WORD as usize);
            written.extend(words.filter_map(|offset| {
                self.get_frame_slot(used.base(), used.displacement().wrapping_add(offset))
            }));
        }
        MachineEffect::Overwrite(written)
    }

    fn decode_copy(&self, instruction: &Instruction) -> Option<MachineEffect> {
        use Mnemonic::*;
        let is_move = matches!(instruction.mnemonic(), Mov | Movzx | Movd | Movq | Vmovd | Vmovq)
            || matches!(instruction.mnemonic(), Movaps | Movapd | Movups | Movupd | Movdqa | Movdqu | Movsd)
            || matches!(
                instruction.mnemonic(),
                Vmovaps | Vmovapd | Vmovups | Vmovupd | Vmovdqa | Vmovdqu | Vmovsd
            );
        if !is_move || instruction.op_count() != 2 {
            return None;
        }
        let [(to, destination_bytes), (from, bytes)] =
            [self.decode_operand(instruction, 0)?, self.decode_operand(instruction, 1)?];
        Some(MachineEffect::Copy { from, to, bytes: destination_bytes.min(bytes) as u32 })
    }

    /// Returns the location of operand `index` and its size in bytes.
    fn decode_operand(&self, instruction: &Instruction, index: u32) -> Option<(MachineLocation, usize)> {
        match instruction.op_kind(index) {
            OpKind::Register => {
                let register_operand = instruction.op_register(index);
                Some((get_register_location(register_operand)?, register_operand.size()))
            }
            OpKind::Memory if instruction.memory_index() == Register::None => {
                let slot =
                    self.get_frame_slot(instruction.memory_base(), instruction.memory_displacement64())?;
                Some((slot, instruction.memory_size().size()))
            }
            _ => None,
        }
    }

    /// Compiled code addresses its frame only through `rsp` and `rbp`.
    fn get_frame_slot(&self, base: Register, displacement: u64) -> Option<MachineLocation> {
        let base = match base {
            Register::RSP => self.stack_pointer,
            Register::RBP => FRAME_POINTER_CFA_OFFSET,
            _ => return None,
        };
        Some(MachineLocation::Frame(base + displacement as i32))
    }
}

fn is_write_access(access: OpAccess) -> bool {
    matches!(access, OpAccess::Write | OpAccess::CondWrite | OpAccess::ReadWrite | OpAccess::ReadCondWrite)
}
