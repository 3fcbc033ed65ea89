//! The interprocedural solver: reanalyses functions until no global type grows.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::mem;
use std::sync::Arc;

use brolga_abi::layout::Shape;
use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::analyzer::FunctionAnalyzer;
use super::function_types::FunctionTypes;
use super::global_types::{AbstractLocation, Dependent, Dependents, GlobalTypes, Widening};
use super::inference::Inference;
use super::method_cache::MethodCache;
use super::natives::NativeSite;
use super::recovery::RecoveryPolicy;
use super::worklist::BlockWorklist;
use crate::cfg::Cfg;
use crate::ir::*;

/// Analysing a callee during the analysis of its caller saves reanalysing the caller, but uses stack.
const MAX_NESTED_ANALYSES: usize = 48;

/// The instruction visits that a closed-world analysis may make for each instruction, and in addition.
const FUEL_PER_INSTRUCTION: usize = 150;
const MIN_FUEL: usize = 2_000_000;

pub(super) struct Solver<'a, Policy> {
    pub program: &'a Program,
    /// None in an open world.
    pub global_types: Option<GlobalTypes>,
    /// For each global, how many definitions the entry function makes before its first.
    pub defined_after: FxHashMap<GlobalId, u32>,
    /// For each function, the shapes of its closures. There are several only after monomorphisation.
    pub closure_types: SecondaryMap<FuncId, Type>,
    pub policy: Policy,
    pub method_cache: MethodCache,
    entry: Option<FuncId>,
    /// Whether the analysis of the entry function has completed once.
    has_finished_entry: bool,
    /// For each instruction, whether no global type that it read has grown since.
    pub is_up_to_date: Vec<bool>,
    functions: SecondaryMap<FuncId, Option<Box<FunctionState>>>,
    /// The stale functions, cheapest first, so that the updates for costly ones are batched.
    queue: BinaryHeap<Reverse<(usize, FuncId)>>,
    nesting: usize,
    pub native_site: Option<NativeSite>,
    /// Once it is zero, the analysis widens the types that still grow.
    fuel: usize,
    has_given_up: bool,
}

#[derive(Clone)]
struct FunctionState {
    /// None while the function is being analysed. Snapshots share the types that have not changed since.
    saved: Option<(Cfg, Arc<FunctionTypes>, BlockWorklist)>,
    is_stale: bool,
    /// The instructions whose inputs have grown since the last analysis began.
    invalidated: Vec<Value>,
    /// The instructions visited by all its analyses, including the next.
    cost: usize,
    /// Whether `definitions` has decreased since the last analysis began, which invalidates every call.
    is_outdated: bool,
    first_site: u32,
    /// How many globals are certainly defined whenever it is called.
    definitions: u32,
}

impl<'a, Policy: RecoveryPolicy> Solver<'a, Policy> {
    pub fn new_open_world(program: &'a Program, policy: Policy) -> Self {
        Solver {
            program,
            global_types: None,
            defined_after: FxHashMap::default(),
            closure_types: SecondaryMap::new(),
            policy,
            method_cache: MethodCache::default(),
            entry: None,
            has_finished_entry: false,
            is_up_to_date: Vec::new(),
            functions: SecondaryMap::new(),
            queue: BinaryHeap::new(),
            nesting: 0,
            native_site: None,
            fuel: usize::MAX,
            has_given_up: false,
        }
    }

    pub fn new_closed_world(
        program: &'a Program,
        functions: &[FuncId],
        entry: Option<FuncId>,
        policy: Policy,
    ) -> Self {
        let size: usize =
            functions.iter().map(|&function| program.functions[function].body().insts.len()).sum();
        let mut global_types = GlobalTypes::default();
        if !Policy::MAY_FORGET_SHAPES {
            let declared = Type::from_shapes(program.shapes().iter().map(|data| data.shape));
            global_types.widening = Widening::ToDeclaredShapes(declared);
        }
        let (global_types, fuel) = (Some(global_types), MIN_FUEL + size * FUEL_PER_INSTRUCTION);
        let mut solver = Solver { global_types, entry, fuel, ..Solver::new_open_world(program, policy) };
        for data in program.shapes() {
            if let Role::Closure { function, .. } = data.role {
                solver.closure_types[function].union_with(&Type::from_shape(data.shape));
            }
        }
        let insts = entry.iter().flat_map(|&entry| program.functions[entry].body().insts.values());
        let defined =
            insts.filter_map(|inst| if let Op::DefineGlobal(global) = inst.op { Some(global) } else { None });
        for (global, count) in defined.zip(0..) {
            solver.defined_after.entry(global).or_insert(count);
        }
        program.live_state.iter().for_each(|live| solver.seed_live_state(live));
        solver
    }

    fn seed_live_state(&mut self, live: &LiveState) {
        for (id, global) in live.globals.iter() {
            global.iter().for_each(|global| self.seed_location(AbstractLocation::Global(id), &global.ty));
        }
        for (&(shape, field), ty) in &live.fields {
            self.seed_location(AbstractLocation::Field(shape, field), ty);
        }
        for &shape in &live.shapes {
            for &(field, _) in &self.program.shape(shape).fields {
                if matches!(field, Field::Property(_)) && !live.fields.contains_key(&(shape, field)) {
                    self.seed_location(AbstractLocation::Field(shape, field), &Type::ABSENT);
                }
            }
        }
    }

    pub fn solve(&mut self, roots: &[FuncId]) -> Option<Inference> {
        for root in self.entry.into_iter().chain(roots.iter().copied()) {
            self.mark_reachable(root, &self.program.functions[root].parameters, 0);
        }
        while !self.queue.is_empty() && !self.has_given_up {
            self.process_queue();
            for (location, ty) in self.global_types.as_mut()?.take_deferred_writes() {
                let dependents = self.global_types.as_mut()?.write_now(location, &ty);
                dependents.into_iter().for_each(|dependents| self.propagate_write(location, dependents));
            }
            self.revisit_natives();
        }
        if self.has_given_up {
            return None;
        }
        let functions = self.functions.iter_mut();
        let functions = functions.filter_map(|(id, state)| Some((id, state.take()?.saved?.1)));
        Some(Inference { functions: functions.collect(), global_types: self.global_types.take() })
    }

    pub fn analyze_once(&mut self, function: FuncId, body: &Body) -> FunctionTypes {
        let cfg = Cfg::compute(body);
        self.analyze_function(
            function,
            body,
            (&cfg, &mut BlockWorklist::new(body, &cfg)),
            FunctionTypes::default(),
            (0, 0),
        )
    }

    pub fn function_types(&self) -> impl Iterator<Item = (FuncId, &Arc<FunctionTypes>)> {
        self.functions.iter().filter_map(|(id, state)| Some((id, &state.as_ref()?.saved.as_ref()?.1)))
    }

    pub fn is_reached(&self, function: FuncId) -> bool {
        self.functions[function].is_some()
    }

    pub fn has_given_up(&self) -> bool {
        self.has_given_up
    }

    pub fn abandon_analysis(&mut self) {
        self.has_given_up = true;
    }

    /// Returns the shapes that the policy assumes for the whole kinds in `objects`, or abandons the analysis.
    pub fn guess_shapes(&mut self, objects: &Type) -> SmallVec<[Shape; 4]> {
        self.policy.guess_shapes(self.program, objects).unwrap_or_else(|| {
            self.abandon_analysis();
            SmallVec::new()
        })
    }

    #[inline]
    pub fn consume_fuel(&mut self, work: usize) {
        if self.fuel <= work && self.fuel > 0 {
            self.handle_fuel_exhaustion();
        }
        self.fuel = self.fuel.saturating_sub(work);
    }

    #[cold]
    fn handle_fuel_exhaustion(&mut self) {
        if Policy::MAY_FORGET_SHAPES {
            self.abandon_analysis();
        } else if let Some(global_types) = &mut self.global_types {
            global_types.is_out_of_fuel = true;
        }
    }

    pub fn read_location(&mut self, location: AbstractLocation, analyzer: &FunctionAnalyzer) -> Type {
        self.global_types
            .as_mut()
            .map_or(Type::UNKNOWN, |global_types| global_types.read(location, analyzer.dependent))
    }

    /// Adds `ty` to `location` before the analysis starts, whatever the policy would accept.
    pub fn seed_location(&mut self, location: AbstractLocation, ty: &Type) {
        self.global_types.iter_mut().for_each(|global_types| _ = global_types.write(location, ty));
    }

    pub fn write_location(&mut self, location: AbstractLocation, ty: &Type) {
        let restricted = self.policy.restrict_write(location, ty);
        let Some(global_types) = &mut self.global_types else { return };
        if let Some(dependents) = global_types.write(location, restricted.as_ref().unwrap_or(ty)) {
            self.propagate_write(location, dependents);
        }
    }

    fn propagate_write(&mut self, location: AbstractLocation, mut dependents: Dependents) {
        let work = self.global_types.as_mut().map_or(0, |global_types| mem::take(&mut global_types.work));
        self.consume_fuel(work);
        if matches!(location, AbstractLocation::Field(_, Field::Superclass)) && !dependents.is_empty() {
            dependents.extend(self.method_cache.invalidate());
        }
        self.invalidate_dependents(dependents);
    }

    pub fn invalidate_dependents(&mut self, dependents: impl IntoIterator<Item = Dependent>) {
        for dependent in dependents {
            self.is_up_to_date[dependent.site as usize] = false;
            if let Some(state) = &mut self.functions[dependent.function] {
                state.invalidated.push(Value::from_u32(dependent.site - state.first_site));
            }
            self.mark_stale(dependent.function);
        }
    }

    /// Returns the result type of calling `callee` with `args`, which include the implicit arguments.
    pub fn analyze_call(&mut self, callee: FuncId, args: &[Type], analyzer: &FunctionAnalyzer) -> Type {
        let declared = &self.program.functions[callee];
        if self.global_types.is_none() {
            return declared.result.clone();
        }
        // An earlier analysis has proved this call unreachable.
        if !declared.has_body() {
            return Type::NEVER;
        }
        if let Some(targets) = self.policy.redirect_call(callee, args) {
            return targets
                .into_iter()
                .fold(Type::NEVER, |union, it| &union | &self.analyze_call(it, args, analyzer));
        }
        self.mark_reachable(callee, args, analyzer.definitions);
        // Analyse `callee` now only if its result type is still `NEVER`. Otherwise leave it queued, so that type
        // updates are batched. The entry function can be very long, so its second analysis empties the queue at each
        // call.
        let has_result = |this: &Self| {
            this.global_types
                .as_ref()
                .is_some_and(|global_types| !global_types.get(AbstractLocation::Result(callee)).is_never())
        };
        if !has_result(self) && self.nesting < MAX_NESTED_ANALYSES {
            self.reanalyze(callee);
        }
        if Some(analyzer.function) == self.entry && (self.has_finished_entry || !has_result(self)) {
            self.process_queue();
        }
        &self.read_location(AbstractLocation::Result(callee), analyzer) & &declared.result
    }

    pub fn mark_reachable(&mut self, function: FuncId, args: &[Type], definitions: u32) {
        let declared = &self.program.functions[function];
        let site_count = declared.body().insts.len();
        let state = self.functions[function].get_or_insert_with(|| {
            let first_site = self.is_up_to_date.len() as u32;
            self.is_up_to_date.resize(self.is_up_to_date.len() + site_count, false);
            let cfg = Cfg::compute(declared.body());
            let worklist = BlockWorklist::new(declared.body(), &cfg);
            Box::new(FunctionState {
                saved: Some((cfg, Arc::default(), worklist)),
                invalidated: Vec::new(),
                is_stale: false,
                cost: site_count,
                is_outdated: false,
                first_site,
                definitions: u32::MAX,
            })
        });
        if definitions < state.definitions {
            state.is_outdated = true;
            state.definitions = definitions;
            self.mark_stale(function);
        }
        for ((arg, bound), index) in args.iter().zip(&declared.parameters).zip(0..) {
            self.write_location(AbstractLocation::Parameter(function, index), &(arg & bound));
        }
    }

    pub fn mark_stale(&mut self, function: FuncId) {
        if let Some(state) = &mut self.functions[function]
            && !mem::replace(&mut state.is_stale, true)
        {
            self.queue.push(Reverse((state.cost, function)));
        }
    }

    pub fn process_queue(&mut self) {
        while let Some(Reverse((_, function))) = self.queue.pop() {
            self.reanalyze(function);
        }
    }

    /// Analyses `function` if it is stale and is not already being analysed.
    fn reanalyze(&mut self, function: FuncId) {
        if !self.has_given_up
            && let Some(state) = &mut self.functions[function]
            && state.is_stale
            && let Some((cfg, function_types, mut worklist)) = state.saved.take()
        {
            state.is_stale = false;
            let body = self.program.functions[function].body();
            state.cost += body.insts.len();
            let start = (state.first_site, state.definitions);
            state.invalidated.drain(..).for_each(|inst| worklist.add_definition(inst));
            if state.is_outdated || Policy::IS_EXHAUSTIVE {
                worklist.add_all();
            }
            if mem::take(&mut state.is_outdated) {
                self.is_up_to_date[state.first_site as usize..][..body.insts.len()].fill(false);
            }
            let is_entry = Some(function) == self.entry;
            if is_entry && self.has_finished_entry {
                self.process_queue();
            }
            self.nesting += 1;
            let function_types = self.analyze_function(
                function,
                body,
                (&cfg, &mut worklist),
                Arc::unwrap_or_clone(function_types),
                start,
            );
            self.has_finished_entry |= is_entry;
            self.nesting -= 1;
            let state =
                self.functions[function].as_mut().expect("the state of a reached function is never removed");
            state.saved = Some((cfg, Arc::new(function_types), worklist));
            // It may have been dequeued and skipped during its own analysis.
            self.queue.extend(state.is_stale.then_some(Reverse((state.cost, function))));
        }
    }
}
