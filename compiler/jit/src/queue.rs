//! The work queue of lazy compilation, in depth-first order of the call graph.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

use brolga_codegen::CodegenContext;
use brolga_mir::call_graph::direct_callees;
use brolga_mir::{FuncId, Op, Role};
use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

/// The functions, indexed in compilation order.
pub struct CompilationQueue {
    pub functions: IndexSet<FuncId, FxBuildHasher>,
    is_claimed: Vec<AtomicBool>,
    next: AtomicUsize,
}

impl CompilationQueue {
    pub fn new(codegen: &CodegenContext, entry: FuncId) -> CompilationQueue {
        let mut functions = IndexSet::<FuncId, FxBuildHasher>::default();
        let mut pending = vec![entry];
        while let Some(function) = pending.pop() {
            if let Some(body) = codegen.program.functions[function].as_body()
                && functions.insert(function)
            {
                let start = pending.len();
                pending.extend(direct_callees(body));
                pending.extend(body.insts.values().filter_map(|inst| match inst.op {
                    Op::New(shape)
                        if let Role::Closure { function, .. } = codegen.program.shape(shape).role =>
                    {
                        Some(function)
                    }
                    _ => None,
                }));
                pending[start..].reverse();
            }
        }
        functions.extend(&codegen.functions);
        let is_claimed = functions.iter().map(|_| AtomicBool::new(false)).collect();
        CompilationQueue { functions, is_claimed, next: AtomicUsize::new(0) }
    }

    pub fn get_index(&self, function: FuncId) -> usize {
        self.functions.get_index_of(&function).expect("every referenced function is in the queue")
    }

    /// Returns the function at `index` if no thread has claimed it. The caller must then compile it.
    pub fn claim_function(&self, index: usize) -> Option<FuncId> {
        (!self.is_claimed[index].swap(true, Ordering::Relaxed)).then(|| self.functions[index])
    }

    pub fn claim_next_function(&self) -> Option<FuncId> {
        let indices = std::iter::repeat_with(|| self.next.fetch_add(1, Ordering::Relaxed));
        indices.take_while(|&index| index < self.functions.len()).find_map(|index| self.claim_function(index))
    }

    /// Returns the index of the first unclaimed function that no worker has reached.
    pub fn find_unclaimed(&self) -> Option<usize> {
        let mut remaining = self.next.load(Ordering::Relaxed)..self.functions.len();
        remaining.find(|&index| !self.is_claimed[index].load(Ordering::Relaxed))
    }

    /// Makes each worker stop after its current function.
    pub fn cancel_remaining(&self) {
        self.next.store(self.functions.len(), Ordering::Relaxed);
    }
}
