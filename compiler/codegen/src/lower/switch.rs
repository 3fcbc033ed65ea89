//! Switch lowering: a multiway branch on an unsigned key, by binary search or a jump table.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{self, InstBuilder, JumpTableData, types};

use super::state::Lowering;

const MIN_JUMP_TABLE_RANGES: usize = 5;
const MAX_TABLE_ENTRIES_PER_RANGE: u64 = 48;

/// Keys in `low..=high` branch to `target`. A key outside every range cannot occur.
#[derive(Clone, Copy, Debug)]
pub struct KeyRange {
    pub low: u64,
    pub high: u64,
    pub target: ir::Block,
}

impl KeyRange {
    pub fn for_key(key: u64, target: ir::Block) -> KeyRange {
        KeyRange { low: key, high: key, target }
    }
}

/// Adds ranges that map all remaining 32-bit keys to `target`.
pub fn fill_gaps(ranges: &mut Vec<KeyRange>, target: ir::Block) {
    ranges.sort_by_key(|range| range.low);
    let starts = [0].into_iter().chain(ranges.iter().map(|range| range.high + 1));
    let ends = ranges.iter().map(|range| range.low).chain([1 << 32]);
    let gaps = starts.zip(ends).filter(|(start, end)| start < end);
    let gaps: Vec<KeyRange> = gaps.map(|(low, end)| KeyRange { low, high: end - 1, target }).collect();
    ranges.extend(gaps);
}

/// Sorts `ranges`, and merges adjacent ones that have the same target.
pub fn merge_adjacent_ranges(mut ranges: Vec<KeyRange>) -> Vec<KeyRange> {
    ranges.sort_by_key(|range| range.low);
    ranges.dedup_by(|next, previous| {
        let is_merged = next.target == previous.target;
        if is_merged {
            previous.high = next.high;
        }
        is_merged
    });
    ranges
}

impl Lowering<'_> {
    /// Terminates the current block. Keys with different targets must differ above their lowest `ignored_bits` bits.
    pub(super) fn branch_on_ranges(&mut self, key: ir::Value, ranges: &[KeyRange], ignored_bits: u32) {
        if let Some((condition, [if_true, if_false])) = self.try_single_comparison(key, ranges) {
            return self.emit_branch(condition, if_true, if_false);
        }
        match ranges {
            [] => self.emit_trap(),
            [only] => self.emit_jump(only.target),
            [first, .., last] if self.should_use_jump_table(key, ranges, ignored_bits) => {
                let (low, high) =
                    ((first.high >> ignored_bits).max((ranges[1].low >> ignored_bits) - 1), last.low);
                self.emit_jump_table(key, ranges, low..=high >> ignored_bits, ignored_bits);
            }
            _ => {
                let halves: [&[KeyRange]; 2] = ranges.split_at(ranges.len() / 2).into();
                let blocks =
                    halves.map(|half| if let [only] = half { only.target } else { self.clif.create_block() });
                let is_in_lower_half =
                    self.compare_with_constant(IntCC::UnsignedLessThan, key, halves[1][0].low);
                self.emit_branch(is_in_lower_half, blocks[0], blocks[1]);
                for (half, block) in halves.into_iter().zip(blocks).filter(|(half, _)| half.len() > 1) {
                    self.enter_block(block);
                    self.branch_on_ranges(key, half, ignored_bits);
                }
            }
        }
    }

    /// Returns a condition and its true and false targets, if one comparison distinguishes all `ranges`.
    pub(super) fn try_single_comparison(
        &mut self,
        key: ir::Value,
        ranges: &[KeyRange],
    ) -> Option<(ir::Value, [ir::Block; 2])> {
        let (inner, outer) = match *ranges {
            [first, second] if first.low == first.high => (first, second),
            [first, second] if second.low == second.high => (second, first),
            [first, second] => {
                return Some((
                    self.compare_with_constant(IntCC::UnsignedLessThan, key, second.low),
                    [first.target, second.target],
                ));
            }
            [first, middle, last] if first.target == last.target => (middle, first),
            _ => return None,
        };
        let condition = if inner.low == inner.high {
            self.compare_with_constant(IntCC::Equal, key, inner.low)
        } else {
            let relative_key = self.subtract_constant(key, inner.low);
            self.compare_with_constant(IntCC::UnsignedLessThanOrEqual, relative_key, inner.high - inner.low)
        };
        Some((condition, [inner.target, outer.target]))
    }

    fn should_use_jump_table(&self, key: ir::Value, ranges: &[KeyRange], ignored_bits: u32) -> bool {
        ranges.len() >= MIN_JUMP_TABLE_RANGES
            && self.clif.func.dfg.value_type(key) == types::I32
            && (ranges[ranges.len() - 1].low - ranges[1].low) >> ignored_bits
                <= MAX_TABLE_ENTRIES_PER_RANGE * ranges.len() as u64
    }

    fn emit_jump_table(
        &mut self,
        key: ir::Value,
        ranges: &[KeyRange],
        indices: std::ops::RangeInclusive<u64>,
        shift: u32,
    ) {
        let (first, last) = (ranges[0], ranges[ranges.len() - 1]);
        let shifted = if shift == 0 { key } else { self.clif.ins().ushr_imm_u(key, i64::from(shift)) };
        // All keys outside the table take its default target, so keys below it may need a separate test.
        if first.target != last.target && first.low >> shift < *indices.start() {
            let is_below = self.compare_with_constant(IntCC::UnsignedLessThan, shifted, *indices.start());
            let rest = self.clif.create_block();
            self.emit_branch(is_below, first.target, rest);
            self.enter_block(rest);
        }
        let index = self.subtract_constant(shifted, *indices.start());
        let dfg = &mut self.clif.func.dfg;
        let find_target = |index| ranges[ranges.partition_point(|range| range.high >> shift < index)].target;
        let entries: Vec<_> = indices.map(|index| dfg.block_call(find_target(index), &[])).collect();
        let default = dfg.block_call(last.target, &[]);
        let table = self.clif.create_jump_table(JumpTableData::new(default, &entries));
        self.clif.ins().br_table(index, table);
    }

    fn emit_constant_of_same_type(&mut self, key: ir::Value, bits: u64) -> ir::Value {
        let ty = self.clif.func.dfg.value_type(key);
        self.clif.ins().iconst(ty, bits as i64)
    }

    pub(super) fn compare_with_constant(&mut self, condition: IntCC, key: ir::Value, bits: u64) -> ir::Value {
        let constant = self.emit_constant_of_same_type(key, bits);
        self.clif.ins().icmp(condition, key, constant)
    }

    pub(super) fn subtract_constant(&mut self, key: ir::Value, bits: u64) -> ir::Value {
        if bits == 0 {
            return key;
        }
        let constant = self.emit_constant_of_same_type(key, bits);
        self.clif.ins().isub(key, constant)
    }
}
