//! Queries over the results of type inference.

mod classes;
mod describe;
mod flows;
mod lowering;
mod roots;
mod trace;

use std::cell::OnceCell;

use brolga_abi::layout::{ObjectKind, Shape};
use brolga_frontends::Typing;
use brolga_mir::infer::{
    AbstractLocation, Assumptions, CheckerAnalysis, FunctionTypes, GlobalTypes, Inference,
};
use brolga_mir::*;
use brolga_syntax::{Sources, Span, SpellChecker};
pub use classes::Classes;
pub use describe::MAX_DESCRIPTION_DEPTH;
pub use flows::{Flow, Operand};
pub use lowering::{CALLABLE_KINDS, split_into_atoms};
pub use roots::find_outermost_functions;
use rustc_hash::FxHashMap;

/// A program that `prepare_program` has transformed.
#[derive(Clone, Copy)]
pub struct CheckerInput<'a> {
    pub program: &'a Program,
    pub entry: FuncId,
    pub typing: &'static Typing,
    pub sources: &'a Sources,
}

/// The inference assumptions derived from a signature file.
#[derive(Default)]
pub struct SignatureAssumptions {
    pub assumptions: Assumptions,
    /// The span of each seed's declaration.
    pub seed_spans: Vec<Span>,
}

pub struct Model<'a> {
    pub program: &'a Program,
    pub entry: FuncId,
    pub typing: &'static Typing,
    pub sources: &'a Sources,
    pub classes: Classes<'a>,
    pub spell_checker: SpellChecker,
    signature_assumptions: &'a SignatureAssumptions,
    /// The inference before error recovery, if the program has certain failures.
    until_failure: Option<Inference>,
    /// The inference after error recovery.
    reachable: Inference,
    /// The inference with uncalled functions added as roots. Only those functions are checked against it.
    with_uncalled: Option<Inference>,
    flows: OnceCell<flows::FlowGraph>,
    block_arguments: OnceCell<FxHashMap<(FuncId, Value), Vec<Operand>>>,
}

/// The inferred types of one function at one stage of the analysis.
#[derive(Clone, Copy)]
pub struct FunctionView<'m> {
    pub id: FuncId,
    pub body: &'m Body,
    pub function_types: &'m FunctionTypes,
    /// None if interprocedural inference was abandoned.
    pub global_types: Option<&'m GlobalTypes>,
    pub is_uncalled: bool,
}

/// The function that is invoked by calling an object of `shape`.
#[derive(Clone, Copy)]
pub struct CallTarget {
    pub shape: Shape,
    /// None for a class that has no initializer.
    pub function: Option<FuncId>,
    pub arity: usize,
}

impl<'a> Model<'a> {
    pub fn infer(
        CheckerInput { program, entry, typing, sources }: CheckerInput<'a>,
        signature_assumptions: &'a SignatureAssumptions,
    ) -> Model<'a> {
        let functions: Vec<FuncId> = program.bodies().map(|(id, _)| id).collect();
        let analyze_separately = || Inference::analyze_open_world(program, &functions);
        let mut analysis =
            CheckerAnalysis::start(program, &functions, entry, &signature_assumptions.assumptions);
        let first_snapshot = analysis.snapshot();
        let (until_failure, reachable) = if analysis.recover_from_failures() {
            (first_snapshot, analysis.snapshot())
        } else {
            (None, first_snapshot)
        };
        let has_uncalled = reachable.is_some()
            && roots::add_uncalled_roots(program, entry, &signature_assumptions.assumptions, &mut analysis);
        let with_uncalled = has_uncalled.then(|| analysis.snapshot().unwrap_or_else(analyze_separately));
        let reachable = reachable.unwrap_or_else(analyze_separately);
        let global_types =
            with_uncalled.iter().chain([&reachable]).find_map(|stage| stage.global_types.as_ref());
        let classes = Classes::new(program, global_types);
        let (spell_checker, flows, block_arguments) = Default::default();
        Model {
            program,
            entry,
            typing,
            sources,
            classes,
            spell_checker,
            signature_assumptions,
            until_failure,
            reachable,
            with_uncalled,
            flows,
            block_arguments,
        }
    }

    /// Returns true if every stage completed interprocedural inference.
    pub fn is_interprocedural(&self) -> bool {
        self.with_uncalled.iter().chain([&self.reachable]).all(|stage| stage.global_types.is_some())
    }

    fn get_view_in<'m>(
        &'m self,
        stage: &'m Inference,
        id: FuncId,
        is_uncalled: bool,
    ) -> Option<FunctionView<'m>> {
        let index = stage.functions.binary_search_by_key(&id, |(function, _)| *function).ok()?;
        let (body, function_types) = (self.program.functions[id].body(), &stage.functions[index].1);
        Some(FunctionView {
            id,
            body,
            function_types,
            global_types: stage.global_types.as_ref(),
            is_uncalled,
        })
    }

    pub fn get_view(&self, id: FuncId) -> Option<FunctionView<'_>> {
        self.get_view_in(&self.reachable, id, false)
            .or_else(|| self.get_view_in(self.with_uncalled.as_ref()?, id, true))
    }

    /// Returns true if `inst` is reachable from the entry and none of its operand types is unknown.
    pub fn is_reachable_with_known_operands(&self, function: FuncId, inst: Value) -> bool {
        let operands =
            self.get_view_in(&self.reachable, function, false).and_then(|view| view.get_operand_types(inst));
        operands.is_some_and(|operands| !operands.iter().any(Type::is_unknown))
    }

    pub fn iter_views(&self) -> impl Iterator<Item = FunctionView<'_>> {
        self.program.functions.keys().filter_map(|id| self.get_view(id))
    }

    /// Returns the view of function `id` at the same analysis stage as `caller`.
    pub fn get_callee_view(&self, caller: FunctionView, id: FuncId) -> Option<FunctionView<'_>> {
        let stage = if caller.is_uncalled { self.with_uncalled.as_ref()? } else { &self.reachable };
        self.get_view_in(stage, id, caller.is_uncalled)
    }

    pub fn iter_views_until_failure(&self) -> impl Iterator<Item = FunctionView<'_>> {
        self.program
            .functions
            .keys()
            .filter_map(|id| self.get_view_in(self.until_failure.as_ref()?, id, false))
    }

    /// Returns true if `function` is defined in the source, and false for a built-in.
    pub fn is_user_defined(&self, function: FuncId) -> bool {
        self.program.functions[function].trace_name.is_some()
    }

    pub fn resolve_call_targets(&self, callees: &Type) -> Vec<CallTarget> {
        let mut targets = Vec::new();
        for &shape in callees.shapes() {
            let create_target = |id| CallTarget { shape, function: Some(id), arity: self.program.arity(id) };
            match shape.kind() {
                ObjectKind::Closure | ObjectKind::BoundMethod => {
                    targets.push(create_target(self.program.get_closure_function(shape)))
                }
                ObjectKind::Class => {
                    let methods = self.classes.resolve_methods(shape, self.program.class(shape).initializer);
                    targets.extend(methods.found.iter().map(|method| create_target(method.function)));
                    targets.extend(methods.may_miss.then_some(CallTarget {
                        shape,
                        function: None,
                        arity: 0,
                    }));
                }
                _ => {}
            }
        }
        targets
    }

    /// Returns the locations of the explicit parameters of function `id`.
    pub fn get_parameter_locations(
        &self,
        id: FuncId,
    ) -> impl ExactSizeIterator<Item = AbstractLocation> + use<> {
        let function = &self.program.functions[id];
        let implicit_count = if function.shape.is_some() { IMPLICIT_PARAMETERS } else { 0 };
        (implicit_count as u32..function.parameters.len() as u32)
            .map(move |index| AbstractLocation::Parameter(id, index))
    }

    pub fn find_parameter_name(&self, parameter: AbstractLocation) -> Option<&'a str> {
        let AbstractLocation::Parameter(id, index) = parameter else { return None };
        let body = self.program.functions[id].body();
        let bound_variables =
            body.blocks.values().next()?.insts.iter().filter_map(|&inst| match body[inst].op {
                Op::DebugValue(variable) => Some(&self.program.variables[variable]),
                _ => None,
            });
        // A method also binds its receiver, so parameters are indexed from the end.
        let index_from_end = body.params().len() - 1 - index as usize;
        bound_variables
            .filter(|variable| variable.is_parameter)
            .nth_back(index_from_end)
            .map(|variable| variable.name.as_str())
    }

    /// Returns the location of the elements of the array that is `field` of a list or dictionary shape.
    pub fn get_element_location(&self, collection: Shape, field: Field) -> Option<AbstractLocation> {
        let array = self.program.shape(collection).field(field)?.single_shape()?;
        Some(AbstractLocation::Field(array, Field::Element))
    }

    /// Returns the span at which to report `inst`. A call's span may be only its closing parenthesis, so it is extended
    /// to the callee if that is on the same line.
    pub fn get_error_span(&self, inst: &Inst) -> Span {
        let span = inst.location.span;
        match &inst.op {
            Op::Note(note) if note.name == Note::CALL => note
                .operands
                .first()
                .filter(|&&callee| self.is_same_line(callee, span))
                .map_or(span, |callee| callee.to(span)),
            _ => span,
        }
    }

    /// Returns the span of `function` up to its first closing parenthesis or newline.
    pub fn get_header_span(&self, function: FuncId) -> Span {
        let span = self.program.functions[function].span;
        let text = self.sources.slice(span);
        let length =
            text.find([')', '\n']).map_or(text.len(), |end| end + usize::from(text[end..].starts_with(')')));
        Span::new(span.start, span.start + length as u32)
    }

    /// Returns the span of each class's declaration.
    pub fn collect_class_spans(&self) -> FxHashMap<Shape, Span> {
        let default_span = self.program.functions[self.entry].span;
        let classes = self.classes.by_name.values().flatten();
        let mut spans: FxHashMap<Shape, Span> = classes.map(|&class| (class, default_span)).collect();
        for inst in self.program.bodies().flat_map(|(_, body)| body.insts.values()) {
            if let Op::New(shape) = inst.op {
                spans.entry(shape).and_modify(|span| *span = inst.location.span);
            }
        }
        spans
    }

    /// Returns the copies of `function`, one per overload.
    pub fn get_overload_copies(&self, function: FuncId) -> &[FuncId] {
        self.signature_assumptions.assumptions.copies.get(&function).map_or(&[], Vec::as_slice)
    }

    fn is_same_line(&self, first: Span, second: Span) -> bool {
        let get_line =
            |span: Span| (self.sources.find_file(span).start, self.sources.position(span.start).line);
        get_line(first) == get_line(second)
    }
}

impl<'m> FunctionView<'m> {
    /// Returns the instructions of the reachable blocks. Those after a certain failure have `NEVER` operands.
    pub fn insts(self) -> impl Iterator<Item = (Value, &'m Inst)> {
        let reached = self.body.blocks.iter().filter(move |(block, _)| self.function_types.reached[*block]);
        reached.flat_map(move |(_, block)| block.insts.iter().map(move |&value| (value, &self.body[value])))
    }

    /// Returns the operand types of `inst`, or None if any is `NEVER`.
    pub fn get_operand_types(self, inst: Value) -> Option<Vec<Type>> {
        let types = (0..self.body[inst].args.len()).map(|index| self.function_types.operand(inst, index));
        types.map(|ty| (!ty.is_never()).then(|| ty.clone())).collect()
    }
}
