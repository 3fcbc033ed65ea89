//! The interprocedural steps, in which functions learn from each other.

use rustc_hash::FxHashSet;

use super::executor::Executor;
use super::inlining::InliningRound;
use super::pass::Pass;
use super::schedule::{OptLevel, Step, StepScope, is_closed_world};
use crate::infer::{AbstractLocation, GlobalTypes, Inference};
use crate::ir::*;
use crate::passes::apply_inferred_types::apply_inferred_types;
use crate::passes::bias_elements::bias_elements;
use crate::passes::canonicalize::canonicalize;
use crate::passes::globals::simplify_globals;
use crate::passes::if_to_switch::convert_ifs_to_switches;
use crate::passes::inline_base_cases::inline_base_cases;
use crate::passes::monomorphize::monomorphize;
use crate::passes::remove_absent_fields::remove_absent_fields;
use crate::passes::specialize::{Round, Specializer};
use crate::passes::split_entry::split_entry;
use crate::passes::ssa::promote_locals_within_budget;
use crate::snapshot::keep_class_fields;

pub struct ProgramPipeline<'a> {
    executor: &'a Executor,
    unit: &'a Unit,
    level: OptLevel,
    part_size: Option<usize>,
    /// Whether a closed-world analysis has succeeded, so that the declarations hold its results.
    is_closed: bool,
    /// Whether monomorphisation has changed the program.
    has_variants: bool,
    /// The constructors that the last round of specialisation generated.
    constructors: FxHashSet<FuncId>,
}

impl<'a> ProgramPipeline<'a> {
    pub fn new(executor: &'a Executor, unit: &'a Unit, level: OptLevel, part_size: Option<usize>) -> Self {
        ProgramPipeline {
            executor,
            unit,
            level,
            part_size,
            is_closed: false,
            has_variants: false,
            constructors: FxHashSet::default(),
        }
    }

    pub fn run_step(&mut self, step: &Step, program: &mut Program) {
        let StepScope::Program(occurrence) = step.scope else {
            unreachable!("{} is a function step", step.name)
        };
        let ProgramPipeline { executor, unit, level, .. } = *self;
        match step.pass {
            Pass::Canonicalize => self.run_on_bodies(step.pass, program, |body| {
                canonicalize(body);
                true
            }),
            Pass::PromoteLocals => self.run_on_bodies(step.pass, program, |body| {
                body.keeps_variables = level == OptLevel::Debug;
                promote_locals_within_budget(body)
            }),
            Pass::IfToSwitch => self.run_on_bodies(step.pass, program, convert_ifs_to_switches),
            pass => {
                _ = executor.run_on_program(pass, program, unit, |it| self.transform(pass, occurrence, it))
            }
        }
    }

    fn run_on_bodies(&self, pass: Pass, program: &mut Program, transform: impl Fn(&mut Body) -> bool + Sync) {
        let tasks = self.unit.get_defined_functions(program).into_iter().map(|function| (function, ()));
        self.executor
            .transform_bodies(program, tasks, |context, body, ()| _ = context.run(pass, body, &transform));
    }

    fn transform(&mut self, pass: Pass, occurrence: usize, program: &mut Program) -> bool {
        let (functions, entry) = (&self.unit.get_defined_functions(program), self.unit.entry);
        match pass {
            Pass::Specialize => {
                self.specialize(program, functions, self.select_round(occurrence));
                true
            }
            Pass::Monomorphize => self.is_closed && self.monomorphize(program, functions),
            Pass::SimplifyGlobals => entry.is_some_and(|entry| simplify_globals(program, functions, entry)),
            Pass::Inline => {
                let ProgramPipeline { executor, constructors, .. } = self;
                // Until the next analysis, a clone has the code for every context of its original.
                let budget_factor = if self.has_variants { 2 * occurrence } else { 1 };
                InliningRound {
                    executor,
                    functions,
                    entry,
                    constructors,
                    unrolls: occurrence > 0,
                    budget_factor,
                }
                .run(program)
            }
            Pass::InlineBaseCases => inline_base_cases(program, functions),
            Pass::SplitEntry => {
                entry.zip(self.part_size).is_some_and(|(entry, size)| split_entry(program, entry, size))
            }
            Pass::BiasElements => bias_elements(program, self.unit),
            _ => unreachable!("{pass} is not an interprocedural step"),
        }
    }

    /// Returns true if the program changed.
    fn monomorphize(&mut self, program: &mut Program, functions: &[FuncId]) -> bool {
        let Some(clones) = self.unit.entry.and_then(|entry| monomorphize(program, functions, entry)) else {
            return false;
        };
        for (clone, original) in clones {
            if self.constructors.contains(&original) {
                self.constructors.insert(clone);
            }
        }
        self.has_variants = true;
        true
    }

    fn select_round(&self, occurrence: usize) -> Round {
        match occurrence {
            0 if is_closed_world(self.level, self.unit.mode) => Round::First,
            0 if self.unit.mode != CompilationMode::Interactive => Round::Only,
            1 if self.level == OptLevel::Full => Round::Second,
            _ => Round::Last,
        }
    }

    /// Infers types, and specialises the generic operations for which they are precise enough.
    fn specialize(&mut self, program: &mut Program, functions: &[FuncId], round: Round) {
        let inference = if round == Round::First || self.is_closed {
            let is_exported = |function: &&FuncId| program.functions[**function].linkage == Linkage::Exported;
            let exports: Vec<FuncId> = functions.iter().filter(is_exported).copied().collect();
            Inference::analyze_closed_world(program, functions, self.unit.entry, &exports)
        } else {
            Inference::analyze_open_world(program, functions)
        };
        if let Some(global_types) = &inference.global_types {
            if !self.is_closed {
                global_types.declare_instance_layouts(program);
                self.is_closed = true;
            } else {
                global_types.declare_fields(program, |_| true);
            }
            self.update_declarations(program, functions, global_types, &inference);
            if round == Round::First {
                keep_class_fields(program);
            }
        }
        let tasks = inference.functions.iter().map(|(function, types)| (*function, types));
        self.executor.transform_bodies(program, tasks, |_, body, types| apply_inferred_types(body, types));
        if self.has_variants && inference.global_types.is_some() {
            remove_absent_fields(program, &inference);
        }

        let mut specializer = Specializer::new(program, self.is_closed, round);
        for (function, types) in &inference.functions {
            specializer.specialize_function(*function, types);
        }
        if let Some(global_types) = &inference.global_types {
            specializer.relax_linkage(&global_types.get(AbstractLocation::Escaped));
        }
        self.constructors = specializer.constructors().collect();
        let tasks = self.unit.get_defined_functions(program).into_iter().map(|function| (function, ()));
        self.executor.transform_bodies(program, tasks, |_, body, ()| canonicalize(body));
    }

    /// Narrows the declarations of globals and internal functions, and eliminates unreachable functions.
    fn update_declarations(
        &self,
        program: &mut Program,
        functions: &[FuncId],
        global_types: &GlobalTypes,
        inference: &Inference,
    ) {
        global_types.declare_globals(program);
        let reached: FxHashSet<FuncId> = inference.functions.iter().map(|(function, _)| *function).collect();
        reached.iter().for_each(|&function| global_types.declare_locals(program, function));
        for &function in functions {
            if !reached.contains(&function) {
                program.functions[function].definition = Definition::Eliminated;
            } else if Some(function) != self.unit.entry
                && program.functions[function].linkage != Linkage::Exported
            {
                global_types.declare_signature(program, function);
            }
        }
    }
}
