//! The graph of direct calls, with its strongly connected components (SCCs).

use petgraph::algo::kosaraju_scc;
use petgraph::graph::DiGraph;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::cfg::{Cfg, Loops};
use crate::ir::*;

pub struct CallGraph {
    /// The SCCs, callees first. Within an SCC, functions are sorted by ascending call count.
    pub sccs: Vec<Vec<FuncId>>,
    scc_indices: FxHashMap<FuncId, usize>,
    call_counts: FxHashMap<FuncId, usize>,
    callees: FxHashMap<FuncId, Vec<FuncId>>,
}

impl CallGraph {
    pub fn compute(program: &Program, functions: &[FuncId]) -> CallGraph {
        let mut graph = DiGraph::<FuncId, ()>::new();
        let nodes: FxHashMap<_, _> =
            functions.iter().map(|&function| (function, graph.add_node(function))).collect();
        let mut call_counts = FxHashMap::<FuncId, usize>::default();
        let list_callees = |caller: FuncId| direct_callees(program.functions[caller].body()).collect();
        let callees: FxHashMap<_, Vec<_>> =
            functions.iter().map(|&caller| (caller, list_callees(caller))).collect();
        for caller in functions {
            for &callee in &callees[caller] {
                *call_counts.entry(callee).or_default() += 1;
                if let Some(&node) = nodes.get(&callee) {
                    graph.add_edge(nodes[caller], node, ());
                }
            }
        }
        let components = kosaraju_scc(&graph).into_iter();
        let mut sccs: Vec<Vec<FuncId>> =
            components.map(|nodes| nodes.iter().map(|&node| graph[node]).collect()).collect();
        sccs.iter_mut().for_each(|scc| scc.sort_by_key(|function| call_counts.get(function)));
        let scc_indices =
            sccs.iter().zip(0..).flat_map(|(scc, index)| scc.iter().map(move |&f| (f, index))).collect();
        CallGraph { sccs, scc_indices, call_counts, callees }
    }

    /// Returns the callee of each call that `caller` had when the graph was computed.
    pub fn callees(&self, caller: FuncId) -> impl Iterator<Item = FuncId> {
        self.callees[&caller].iter().copied()
    }

    /// Returns true if `caller` and `callee` are in the same SCC.
    pub fn is_recursive(&self, caller: FuncId, callee: FuncId) -> bool {
        self.scc_indices.get(&caller) == self.scc_indices.get(&callee)
    }

    /// Returns the functions that are reachable from a loop, a recursion or an external caller.
    pub fn find_hot_functions(&self, program: &Program, entry: Option<FuncId>) -> FxHashSet<FuncId> {
        let mut hot_functions = FxHashSet::default();
        for &function in self.sccs.iter().rev().flatten() {
            let (body, linkage) = (program.functions[function].body(), &program.functions[function].linkage);
            let is_recursive = self.callees(function).any(|callee| self.is_recursive(function, callee));
            if is_recursive || *linkage != Linkage::Internal && Some(function) != entry {
                hot_functions.insert(function);
            }
            if hot_functions.contains(&function) {
                hot_functions.extend(self.callees(function));
            } else if body.has_loop() {
                let loops = Loops::compute(body, &Cfg::compute(body));
                let repeated = body.blocks.iter().filter(|&(block, _)| loops.depth(block) > 0);
                hot_functions.extend(
                    repeated.flat_map(|(_, data)| &data.insts).filter_map(|&inst| get_callee(&body[inst])),
                );
            }
        }
        hot_functions
    }

    /// Returns the number of call sites of `function`.
    pub fn call_count(&self, function: FuncId) -> usize {
        self.call_counts.get(&function).copied().unwrap_or(0)
    }
}

pub fn direct_callees(body: &Body) -> impl Iterator<Item = FuncId> + '_ {
    body.attached_insts().filter_map(|inst| get_callee(&body[inst]))
}

pub fn get_callee(inst: &Inst) -> Option<FuncId> {
    if let Op::CallDirect(callee) = inst.op { Some(callee) } else { None }
}
