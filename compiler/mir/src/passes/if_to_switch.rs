//! Converts a chain of `if`s that compare one number with integer constants into a lookup table or a switch.

use std::mem;

use super::canonicalize::canonicalize;
use crate::builder::Builder;
use crate::ir::*;

const MIN_CASES_FOR_LOOKUP: usize = 4;
/// An indirect jump has more latency than a comparison, so only a long chain gains from it.
const MIN_CASES_FOR_SWITCH: usize = 8;

struct Chain {
    scrutinee: Value,
    /// The blocks that contain the comparisons, in order.
    links: Vec<Block>,
    /// Each constant, with the successor for a match.
    cases: Vec<(i32, Block)>,
    otherwise: Block,
}

/// Requires and preserves canonical form. Returns true if `body` changed.
pub fn convert_ifs_to_switches(body: &mut Body) -> bool {
    let mut has_changed = false;
    let mut is_consumed = vec![false; body.blocks.len()];
    for head in body.blocks.keys() {
        let Some(chain) =
            (!is_consumed[head.as_u32() as usize]).then(|| Chain::match_from(body, head)).flatten()
        else {
            continue;
        };
        chain.links.iter().for_each(|link| is_consumed[link.as_u32() as usize] = true);
        let table = chain.build_table(body);
        if table.is_some() || chain.cases.len() >= MIN_CASES_FOR_SWITCH {
            chain.emit_replacement(body, table);
            has_changed = true;
        }
    }
    if has_changed {
        canonicalize(body);
    }
    has_changed
}

/// Returns the number and the constant that the branch of `block` compares, and its targets.
fn match_equality_test(body: &Body, block: Block) -> Option<(Value, i32, [Block; 2])> {
    let last = &body[body.terminator(block)];
    let Op::Branch(targets) = last.op else { return None };
    let Inst { op: Op::CompareNumbers(Comparison::Equal), args, .. } = &body[last.args[0]] else {
        return None;
    };
    let Constant::Number(bits) = body.constant(args[1])? else { return None };
    let integer = f64::from_bits(bits) as i16;
    (f64::from(integer) == f64::from_bits(bits)).then_some((args[0], integer.into(), targets))
}

/// Returns the constant that `block` passes to its terminator, and that terminator, if `block` does nothing else.
fn match_constant_exit(body: &Body, block: Block) -> Option<(Constant, &Op)> {
    let (&last, rest) = body[block].insts.split_last()?;
    let does_nothing = rest.iter().all(|&inst| matches!(body[inst].op, Op::Const(_) | Op::Statement));
    match &body[last] {
        Inst { op: op @ (Op::Jump(_) | Op::Return), args, .. } if does_nothing && args.len() == 1 => {
            Some((body.constant(args[0])?, op))
                .filter(|(constant, _)| matches!(constant, Constant::String(_) | Constant::Number(_)))
        }
        _ => None,
    }
}

struct Table {
    lowest: i32,
    /// One for each case in order, followed by the default if that is a constant too.
    entries: Vec<Constant>,
    exit: Op,
}

impl Chain {
    fn match_from(body: &Body, head: Block) -> Option<Chain> {
        let (scrutinee, constant, [matched, otherwise]) = match_equality_test(body, head)?;
        let mut chain = Chain { scrutinee, links: vec![head], cases: vec![(constant, matched)], otherwise };
        let only_tests = |block: Block| {
            let is_speculatable =
                |op: &Op| matches!(op, Op::Const(_) | Op::Statement | Op::CompareNumbers(_) | Op::Branch(_));
            body[block].insts.iter().all(|&inst| is_speculatable(&body[inst].op))
        };
        while let Some((tested, constant, [matched, otherwise])) = match_equality_test(body, chain.otherwise)
            && tested == scrutinee
            && only_tests(chain.otherwise)
        {
            chain.cases.push((constant, matched));
            chain.links.push(mem::replace(&mut chain.otherwise, otherwise));
        }
        // Of two cases with the same constant, the first takes precedence.
        chain.cases.sort_by_key(|case| case.0);
        chain.cases.dedup_by_key(|case| case.0);
        Some(chain)
    }

    fn build_table(&self, body: &Body) -> Option<Table> {
        let (lowest, count) = (self.cases[0].0, self.cases.len());
        if count < MIN_CASES_FOR_LOOKUP || self.cases[count - 1].0 - lowest >= count as i32 {
            return None;
        }
        let (first, exit) = match_constant_exit(body, self.cases[0].1)?;
        let is_alike = |(constant, op): &(Constant, &Op)| {
            mem::discriminant(constant) == mem::discriminant(&first) && *op == exit
        };
        let entry = |block| match_constant_exit(body, block).filter(is_alike).map(|(constant, _)| constant);
        let mut entries: Vec<Constant> =
            self.cases.iter().map(|case| entry(case.1)).collect::<Option<_>>()?;
        entries.extend(entry(self.otherwise));
        Some(Table { lowest, entries, exit: exit.clone() })
    }

    fn emit_replacement(&self, body: &mut Body, table: Option<Table>) {
        let head = self.links[0];
        let location = body[body.terminator(head)].location;
        // Later code may use values that the links define.
        for &link in &self.links {
            let mut insts = mem::take(&mut body[link].insts);
            insts.pop();
            insts.retain(|&inst| link == head || !body[inst].op.is_debug_marker());
            body[head].insts.append(&mut insts);
            if link != head {
                body.append(link, Op::Unreachable, &[], location);
            }
        }
        let mut builder = Builder::resume(mem::take(body), head, location);
        let (integer, is_integer) = builder.convert_to_int(self.scrutinee);
        let mut misses = vec![builder.branch(is_integer)];
        if let Some(Table { lowest, entries, exit }) = table {
            let [lowest, count] = [lowest, self.cases.len() as i32].map(|int| builder.int(int));
            let mut index = builder.emit(Op::Int(IntOp::Subtract), &[integer, lowest]);
            let has_case = builder.emit(Op::InBounds, &[index, count]);
            if entries.len() > self.cases.len() {
                index = builder.emit(Op::Select, &[has_case, index, count]);
            } else {
                misses.push(builder.branch(has_case));
            }
            let found = builder.emit(Op::TableLookup(entries.into()), &[index]);
            builder.emit(exit, &[found]);
        } else {
            let cases = self.cases.iter().map(|&(constant, _)| vec![(constant, constant)]);
            let mut blocks = builder.switch(integer, Cases::Ints(cases.collect()));
            misses.extend(blocks.pop());
            for (block, &(_, matched)) in blocks.into_iter().zip(&self.cases) {
                builder.switch_to(block);
                builder.jump(matched, &[]);
            }
        }
        for miss in misses {
            builder.switch_to(miss);
            builder.jump(self.otherwise, &[]);
        }
        *body = builder.body;
    }
}
