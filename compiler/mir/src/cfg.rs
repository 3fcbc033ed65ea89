//! Predecessors, the dominator tree, natural loops and unlikely blocks of a canonical body, whose blocks are in reverse postorder.

use std::mem;
use std::ops::Range;

use cranelift_entity::{EntityRef, PrimaryMap, SecondaryMap};
use smallvec::SmallVec;

use crate::ir::{Block, Body, Op};

#[derive(Clone)]
pub struct Cfg {
    predecessors: PrimaryMap<Block, SmallVec<[Block; 2]>>,
    dominators: Vec<Block>,
    depth: SecondaryMap<Block, u32>,
    /// The dominator tree in preorder. A block follows all its predecessors except those of back edges.
    pub preorder: Vec<Block>,
    /// For each block, its index in `preorder` and the end index of its subtree.
    extent: SecondaryMap<Block, (u32, u32)>,
}

impl Cfg {
    pub fn compute(body: &Body) -> Cfg {
        let count = body.blocks.len();
        let mut cfg = Cfg {
            predecessors: body.blocks.keys().map(|_| SmallVec::new()).collect(),
            dominators: vec![body.entry(); count],
            depth: SecondaryMap::with_capacity(count),
            preorder: vec![body.entry(); count],
            extent: SecondaryMap::with_capacity(count),
        };
        cfg.depth.resize(count);
        cfg.extent.resize(count);
        for block in body.blocks.keys() {
            for &successor in body.successors(block) {
                cfg.predecessors[successor].push(block);
            }
        }
        // Control flow is reducible, so back edges do not matter and one pass is enough.
        let mut visited_for = vec![body.entry(); count];
        for block in body.blocks.keys().skip(1) {
            // Each path up the tree is walked once for `block`, however many of its predecessors share that path.
            let merge_predecessor = |dominator: Block, mut from: Block| {
                while from > dominator {
                    if mem::replace(&mut visited_for[from.index()], block) == block {
                        return dominator;
                    }
                    from = cfg.dominator(from);
                }
                cfg.common_dominator(dominator, from)
            };
            let forward = cfg.predecessors(block).iter().rev().copied().filter(|&from| from < block);
            let dominator = forward.reduce(merge_predecessor).expect("a canonical block is reachable");
            cfg.dominators[block.index()] = dominator;
            cfg.depth[block] = cfg.depth[dominator] + 1;
        }
        cfg.number_dominator_tree();
        cfg
    }

    fn number_dominator_tree(&mut self) {
        let count = self.dominators.len();
        let mut sizes = vec![1; count];
        for index in (1..count).rev() {
            sizes[self.dominators[index].index()] += sizes[index];
        }
        let mut next_child = vec![1; count];
        self.extent[Block::new(0)] = (0, sizes[0]);
        for index in 1..count {
            let parent = self.dominators[index].index();
            let position = next_child[parent];
            next_child[parent] += sizes[index];
            next_child[index] = position + 1;
            self.extent[Block::new(index)] = (position, position + sizes[index]);
            self.preorder[position as usize] = Block::new(index);
        }
    }

    pub fn predecessors(&self, block: Block) -> &[Block] {
        &self.predecessors[block]
    }

    /// Returns the immediate dominator of `block`. The entry block is its own.
    pub fn dominator(&self, block: Block) -> Block {
        self.dominators[block.index()]
    }

    /// Returns the depth of `block` in the dominator tree.
    pub fn depth(&self, block: Block) -> usize {
        self.depth[block] as usize
    }

    pub fn preorder_index(&self, block: Block) -> usize {
        self.extent[block].0 as usize
    }

    /// Returns the indices in `preorder` of the blocks that `block` dominates, starting with its own.
    pub fn subtree(&self, block: Block) -> Range<usize> {
        let (start, end) = self.extent[block];
        start as usize..end as usize
    }

    pub fn dominates(&self, above: Block, below: Block) -> bool {
        let (start, end) = self.extent[above];
        (start..end).contains(&self.extent[below].0)
    }

    pub fn common_dominator(&self, mut a: Block, mut b: Block) -> Block {
        while a != b {
            if a > b { a = self.dominator(a) } else { b = self.dominator(b) }
        }
        a
    }

    pub fn is_loop_header(&self, block: Block) -> bool {
        self.predecessors(block).iter().any(|&from| from >= block)
    }
}

/// The natural loops, each named by its header.
pub struct Loops {
    nearest: SecondaryMap<Block, Option<Block>>,
    outer: SecondaryMap<Block, Option<Block>>,
}

impl Loops {
    pub fn compute(body: &Body, cfg: &Cfg) -> Loops {
        let mut loops = Loops { nearest: SecondaryMap::new(), outer: SecondaryMap::new() };
        for header in body.blocks.keys().rev().filter(|&block| cfg.is_loop_header(block)) {
            loops.nearest[header] = Some(header);
            let mut pending: Vec<Block> =
                cfg.predecessors(header).iter().copied().filter(|&from| from >= header).collect();
            while let Some(block) = pending.pop() {
                match loops.enclosing_headers(block).last() {
                    None => {
                        loops.nearest[block] = Some(header);
                        pending.extend(cfg.predecessors(block));
                    }
                    Some(inner) if inner != header => {
                        loops.outer[inner] = Some(header);
                        pending.extend(cfg.predecessors(inner));
                    }
                    Some(_) => {}
                }
            }
        }
        loops
    }

    /// Returns the headers of the loops that contain `block`, innermost first.
    pub fn enclosing_headers(&self, block: Block) -> impl Iterator<Item = Block> + '_ {
        std::iter::successors(self.nearest[block], |&header| self.outer[header])
    }

    /// Returns the blocks of each innermost loop, in order, so the header is first.
    pub fn innermost(&self, body: &Body) -> Vec<Vec<Block>> {
        let mut members = SecondaryMap::<Block, Vec<Block>>::new();
        for block in body.blocks.keys() {
            self.nearest[block].into_iter().for_each(|header| members[header].push(block));
        }
        self.outer.values().flatten().for_each(|&outer| members[outer].clear());
        members.values_mut().map(std::mem::take).filter(|blocks| !blocks.is_empty()).collect()
    }

    pub fn contains(&self, header: Block, block: Block) -> bool {
        self.enclosing_headers(block).any(|found| found == header)
    }

    pub fn depth(&self, block: Block) -> usize {
        self.enclosing_headers(block).count()
    }
}

/// Returns the blocks that rarely run: those that fail or start with [`Op::Unlikely`], those that jump to one of these,
/// and those that only such blocks lead to.
pub fn find_unlikely_blocks(body: &Body, cfg: &Cfg) -> SecondaryMap<Block, bool> {
    let mut is_unlikely = SecondaryMap::<Block, bool>::with_capacity(body.blocks.len());
    for (block, data) in body.blocks.iter().skip(1).rev() {
        // A marker that follows a side effect belongs to a branch that has been folded.
        let ops = data.insts.iter().map(|&inst| &body[inst].op);
        is_unlikely[block] =
            ops.take_while(|op| op.is_debug_marker() || op.is_removable()).any(|op| *op == Op::Unlikely)
                || match body[body.terminator(block)].op {
                    Op::Fail(_) | Op::Unreachable => true,
                    Op::Jump(target) => target > block && is_unlikely[target],
                    _ => false,
                };
    }
    for block in body.blocks.keys().skip(1) {
        is_unlikely[block] |= cfg.predecessors(block).iter().all(|&from| from >= block || is_unlikely[from]);
    }
    is_unlikely
}
