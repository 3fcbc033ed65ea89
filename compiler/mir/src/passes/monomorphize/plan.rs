//! Chooses the variants and clones: contexts that would compile to the same code share one, within a budget.

use brolga_abi::layout::{ObjectKind, Shape};
use cranelift_entity::SecondaryMap;
use indexmap::{IndexMap, IndexSet};
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::constraints::{Operand, Summaries, is_polymorphic};
use super::contexts::{Context, ContextAnalysis, ContextId};
use super::graph::{Node, compute_hash, get_primitives, is_structural};
use crate::ir::*;

/// The total size of the clones, in addition to a quarter of the program's size. It bounds compile time.
const BASE_GROWTH_BUDGET: usize = 6000;
/// Each attempt that exceeds the budget is followed by one that distinguishes less.
const MAX_ATTEMPTS: usize = 8;
/// Bounds the recursion over callees.
const MAX_SIGNATURE_DEPTH: usize = 64;

/// The variants or clones of one shape or function, by signature. The first is the original.
type Versions = IndexSet<u64, FxBuildHasher>;

pub struct Plan {
    /// The shapes to split, with the number of variants that each will have.
    pub variant_counts: Vec<(Shape, usize)>,
    /// For each function, its original and then its clones.
    pub functions: IndexMap<FuncId, Vec<FunctionVersion>, FxBuildHasher>,
}

/// The changes to one copy of a function. A version is an index, where 0 is the original.
pub struct FunctionVersion {
    /// Allocating instructions, with the version of their shape.
    pub allocations: Vec<(Value, usize)>,
    /// Calls, with a target and its version.
    pub calls: Vec<(Value, FuncId, usize)>,
}

struct Planner<'a> {
    program: &'a Program,
    summaries: &'a Summaries,
    analysis: &'a ContextAnalysis,
    structures: SecondaryMap<Node, u64>,
    split_shapes: IndexMap<Shape, Versions, FxBuildHasher>,
    /// Whether a function is cloned for the types of its arguments, as well as for variants and callbacks.
    clones_by_type: bool,
}

/// The contexts, grouped by the code that they need.
struct Partition {
    signatures: SecondaryMap<ContextId, u64>,
    /// For each function, the first context with each signature.
    functions: IndexMap<FuncId, IndexMap<u64, ContextId, FxBuildHasher>, FxBuildHasher>,
}

#[derive(Default)]
struct SignatureCache {
    contexts: SecondaryMap<ContextId, Option<u64>>,
    arguments: FxHashMap<(Node, Type, bool), u64>,
}

impl Plan {
    /// Returns None if nothing is worth splitting or cloning.
    pub fn choose(program: &Program, summaries: &Summaries, mut analysis: ContextAnalysis) -> Option<Plan> {
        let budget = BASE_GROWTH_BUDGET + summaries.total_size() / 4;
        for attempt in 0..MAX_ATTEMPTS {
            analysis.graph.compress_paths();
            let mut planner = Planner {
                program,
                summaries,
                analysis: &analysis,
                structures: analysis.graph.hash_structures(),
                split_shapes: IndexMap::default(),
                clones_by_type: attempt == 0,
            };
            planner.find_split_shapes();
            let partition = planner.partition_contexts();
            let growth: usize = partition.list_clones().map(|it| planner.get_size(it)).sum();
            if growth <= budget {
                return (growth > 0 || !planner.split_shapes.is_empty())
                    .then(|| planner.build_plan(&partition));
            } else if attempt > 0 {
                planner
                    .choose_merges()
                    .into_iter()
                    .for_each(|(first, other)| analysis.graph.unify(first, other));
            }
        }
        None
    }
}

impl Partition {
    fn list_clones(&self) -> impl Iterator<Item = ContextId> + '_ {
        self.functions.values().flat_map(|versions| versions.values().skip(1).copied())
    }
}

impl Planner<'_> {
    fn get_size(&self, context: ContextId) -> usize {
        self.summaries[self.analysis.contexts[context].function].size
    }

    fn list_allocations(&self, context: &Context) -> impl Iterator<Item = (Value, Shape, Node)> {
        let allocations = self.summaries[context.function].allocations.iter();
        allocations.map(|&(inst, shape, node)| (inst, shape, context.get_node(node)))
    }

    /// Returns a hash of what the objects of `shape` in `node` hold.
    fn hash_contents(&self, node: Node, shape: Shape) -> u64 {
        let fields = self.program.shape(shape).fields.iter();
        let contents = fields.map(|&(field, _)| self.analysis.graph.get_field(node, field));
        contents.fold(0, |hash, it| compute_hash((hash, it.map_or(0, |node| self.structures[node]))))
    }

    fn find_split_shapes(&mut self) {
        let mut shapes = IndexMap::<Shape, Versions, FxBuildHasher>::default();
        for context in self.analysis.contexts.values() {
            for (_, shape, node) in self.list_allocations(context) {
                shapes.entry(shape).or_default().insert(self.hash_contents(node, shape));
            }
        }
        // An instance's shape names the shape of its class. So each variant of a class has its own instance shape, which
        // only a generic call can select.
        let mut fixed_classes = FxHashSet::default();
        for inst in self.program.bodies().flat_map(|(_, body)| body.insts.values()) {
            if let Op::New(shape) = inst.op
                && shape.kind() == ObjectKind::Instance
            {
                fixed_classes.insert(self.program.get_instance_class(shape));
            }
        }
        shapes.retain(|&shape, variants| {
            variants.len() > 1
                && match shape.kind() {
                    ObjectKind::Class => !fixed_classes.contains(&shape),
                    ObjectKind::Instance => {
                        !self.analysis.called_classes.contains(&self.program.get_instance_class(shape))
                    }
                    _ => true,
                }
        });
        self.split_shapes = shapes;
    }

    fn is_split(&self, shape: Shape) -> bool {
        self.split_shapes.contains_key(&shape)
            || matches!(self.program.shape(shape).role, Role::Instance { class, .. } if self.is_split(class))
    }

    /// Returns a hash of what distinguishes the argument `node` from others of type `declared`, or zero if nothing does.
    fn hash_argument(&self, node: Node, declared: &Type, is_hot: bool) -> u64 {
        let ty = self.analysis.graph.get_type(node) & declared;
        let is_narrowed = is_hot && is_polymorphic(declared);
        let by_type = is_narrowed && self.clones_by_type;
        let mut hash = if by_type { compute_hash(get_primitives(&ty)) } else { 0 };
        // Collections that differ only in their allocation site need the same code.
        let mut kinds: Vec<ObjectKind> = Vec::new();
        for &shape in ty.shapes() {
            if is_structural(shape.kind()) {
                if (by_type || self.is_split(shape)) && !kinds.contains(&shape.kind()) {
                    kinds.push(shape.kind());
                    hash = compute_hash((hash, self.hash_contents(node, shape)));
                }
            } else if self.is_split(shape) {
                hash = compute_hash((hash, shape, self.hash_contents(node, shape)));
            } else if by_type || is_narrowed && shape.kind() == ObjectKind::Closure {
                hash = compute_hash((hash, shape));
            }
        }
        hash
    }

    /// Returns a hash of what distinguishes context `id` from others of its function, or zero if nothing does.
    fn compute_signature(&self, id: ContextId, cache: &mut SignatureCache, depth: usize) -> u64 {
        if let Some(signature) = cache.contexts[id] {
            return signature;
        }
        // A recursive call distinguishes nothing.
        cache.contexts[id] = Some(0);
        let (context, mut signature) = (&self.analysis.contexts[id], 0_u64);
        // The sum does not depend on the order in which calls became reachable.
        let mut add = |value: Value, feature: u64| {
            if feature != 0 {
                signature = signature.wrapping_add(compute_hash((value, feature)));
            }
        };
        let (summary, function) =
            (&self.summaries[context.function], &self.program.functions[context.function]);
        for ((operand, declared), &param) in
            summary.parameters.iter().zip(&function.parameters).zip(function.body().params())
        {
            if let &Operand::Node(node) = operand {
                let node = self.analysis.graph.find(context.get_node(node));
                let hash = cache.arguments.entry((node, declared.clone(), summary.is_hot));
                add(param, *hash.or_insert_with(|| self.hash_argument(node, declared, summary.is_hot)));
            }
        }
        for (inst, shape, node) in self.list_allocations(context).filter(|it| self.is_split(it.1)) {
            add(inst, self.hash_contents(node, shape));
        }
        for &(inst, callee) in &context.callees {
            if self.analysis.contexts[callee].caller.is_some() && depth < MAX_SIGNATURE_DEPTH {
                add(inst, self.compute_signature(callee, cache, depth + 1));
            }
        }
        *cache.contexts[id].insert(signature)
    }

    fn partition_contexts(&self) -> Partition {
        let (contexts, mut cache) = (&self.analysis.contexts, SignatureCache::default());
        let mut partition = Partition { signatures: SecondaryMap::new(), functions: IndexMap::default() };
        // Generic calls reach the original function, so the shared context comes first.
        let (shared, others): (Vec<_>, Vec<_>) =
            contexts.keys().partition(|&id| contexts[id].caller.is_none());
        for id in shared.into_iter().chain(others) {
            partition.signatures[id] = self.compute_signature(id, &mut cache, 0);
            let versions = partition.functions.entry(contexts[id].function).or_default();
            versions.entry(partition.signatures[id]).or_insert(id);
        }
        partition
    }

    /// Returns the nodes to unify so that half of the split shapes have one variant each. The shapes with the most
    /// variants are the most generic, so they remain, as do the closures and cells that let callbacks inline.
    fn choose_merges(&self) -> Vec<(Node, Node)> {
        let is_environment = |shape: Shape| {
            matches!(shape.kind(), ObjectKind::Closure | ObjectKind::BoundMethod | ObjectKind::Cell)
        };
        let mut shapes: Vec<_> =
            self.split_shapes.iter().map(|(&it, all)| (is_environment(it), all.len(), it)).collect();
        shapes.sort_unstable();
        let data_count = shapes.partition_point(|&(is_environment, ..)| !is_environment);
        shapes.truncate(if data_count > 0 { data_count.div_ceil(2) } else { shapes.len() });
        let mut first_nodes: FxHashMap<Shape, Option<Node>> = shapes.iter().map(|it| (it.2, None)).collect();
        let allocations = self.analysis.contexts.values().flat_map(|it| self.list_allocations(it));
        allocations
            .filter_map(|(_, shape, node)| Some((*first_nodes.get_mut(&shape)?.get_or_insert(node), node)))
            .collect()
    }

    fn build_plan(&self, partition: &Partition) -> Plan {
        let contexts = &self.analysis.contexts;
        let build_version = |&id: &ContextId| {
            let allocations = self.list_allocations(&contexts[id]).filter_map(|(inst, shape, node)| {
                Some((inst, self.split_shapes.get(&shape)?.get_index_of(&self.hash_contents(node, shape))?))
            });
            let calls = contexts[id].callees.iter().filter_map(|&(inst, callee)| {
                let function = contexts[callee].function;
                Some((
                    inst,
                    function,
                    partition.functions[&function].get_index_of(&partition.signatures[callee])?,
                ))
            });
            FunctionVersion {
                allocations: allocations.filter(|&(_, version)| version > 0).collect(),
                calls: calls.filter(|&(.., version)| version > 0).collect(),
            }
        };
        let functions = partition.functions.iter();
        Plan {
            variant_counts: self.split_shapes.iter().map(|(&shape, it)| (shape, it.len())).collect(),
            functions: functions.map(|(&id, it)| (id, it.values().map(build_version).collect())).collect(),
        }
    }
}
