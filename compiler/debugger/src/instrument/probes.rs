//! Instrumentation for a debugging session: a site at every step, call and write.

use brolga_abi::layout::ObjectKind;
use brolga_mir::*;
use cranelift_entity::SecondaryMap;

use super::*;

pub fn add_probes(program: &mut Program, unit: &Unit) -> Instrumentation {
    let mut instrumentation = Instrumentation {
        countdown: declare_counter(program, "countdown", Type::INT),
        depth: declare_counter(program, "depth", Type::INT),
        object_ids: ObjectIds::declare(program),
        sites: Vec::new(),
        frames: SecondaryMap::new(),
    };
    let activations = declare_counter(program, "activations", Type::INT);
    let mut parameters = SecondaryMap::<ScopeId, Vec<VariableId>>::new();
    for (id, variable) in program.variables.iter().filter(|(_, variable)| variable.is_parameter) {
        parameters[variable.scope].push(id);
    }
    for function in unit.get_defined_functions(program) {
        let (instrumenter, is_visible) =
            (Instrumenter::detach(program, function), is_visible(program, function));
        let parameters = &parameters[program.functions[function].scope];
        let mut inserter =
            ProbeInserter { program, unit, instrumentation: &mut instrumentation, instrumenter, function };
        for block in inserter.instrumenter.builder.body.blocks.keys() {
            let insts = inserter.instrumenter.reopen_block(block);
            if block == inserter.instrumenter.builder.body.entry() && is_visible {
                inserter.instrument_entry(activations, parameters);
            }
            insts.into_iter().for_each(|inst| inserter.instrument_instruction(inst));
        }
        inserter.instrumenter.finish(program, function);
    }
    instrumentation
}

struct ProbeInserter<'a> {
    program: &'a mut Program,
    unit: &'a Unit,
    instrumentation: &'a mut Instrumentation,
    instrumenter: Instrumenter,
    function: FuncId,
}

impl ProbeInserter<'_> {
    fn instrument_entry(&mut self, activations: GlobalId, parameters: &[VariableId]) {
        let Function { span, scope, .. } = self.program.functions[self.function];
        let instrumenter = &mut self.instrumenter;
        instrumenter.builder.location = DebugLocation { span, scope, inlined: None };
        instrumenter.emit_add_to_global(self.instrumentation.depth, 1);
        let activation = instrumenter.emit_add_to_global(activations, 1);
        let params = instrumenter.builder.body.params().to_vec();
        let mut spill_to_local = |value: Value| {
            let local = instrumenter.builder.new_local(None, instrumenter.builder.body[value].ty.clone());
            instrumenter.builder.emit(Op::StoreLocal(local), &[value]);
            local
        };
        // Any implicit parameters that have no variable come first.
        let named_params = parameters.iter().zip(&params[params.len() - parameters.len()..]);
        let arguments = named_params.map(|(&variable, &value)| (variable, spill_to_local(value))).collect();
        self.instrumentation.frames[self.function] =
            FrameLocals { activation: Some(spill_to_local(activation)), arguments };
        self.emit_guarded_site(SiteKind::Enter, &[]);
    }

    fn instrument_instruction(&mut self, inst: Value) {
        let Inst { op, args, location, .. } = self.instrumenter.builder.body[inst].clone();
        self.instrumenter.builder.location = location;
        self.instrumentation.object_ids.assign_object_id(self.program, &mut self.instrumenter, inst);
        // A note's site replaces it.
        if !op.is_terminator() && !matches!(op, Op::Note(_)) {
            self.instrumenter.append_inst(inst);
        }
        let step = SiteKind::classify_step(self.program, self.unit, self.function, &op);
        let write =
            || self.classify_write(inst).map(|(written, operands)| (SiteKind::Write(written), operands));
        if let Some((kind, operands)) = step.map(|kind| (kind, args.to_vec())).or_else(write) {
            self.emit_guarded_site(kind, &operands);
        }
        if step == Some(SiteKind::Return) {
            self.instrumenter.emit_add_to_global(self.instrumentation.depth, -1);
        }
        if op.is_terminator() {
            self.instrumenter.append_inst(inst);
        }
    }

    /// Returns the watchable target that `inst` writes, and the values to pass to the observer.
    fn classify_write(&self, inst: Value) -> Option<(WriteTarget, Vec<Value>)> {
        let body = &self.instrumenter.builder.body;
        let args = &body[inst].args;
        Some(match body[inst].op {
            Op::StoreLocal(local) => {
                body.locals[local].variable.map(|_| (WriteTarget::Local(local), vec![args[0]]))?
            }
            Op::StoreGlobal(global) | Op::DefineGlobal(global) => {
                (WriteTarget::Global(global), vec![args[0]])
            }
            Op::Store(Access { field: Field::Contents, .. }) => (WriteTarget::Cell, vec![args[1], args[0]]),
            Op::SetProperty(name) | Op::Store(Access { field: Field::Property(name), .. }) => {
                (WriteTarget::Property(name), vec![args[1], args[0]])
            }
            Op::New(shape) if shape.kind() == ObjectKind::Cell => (WriteTarget::Cell, vec![args[0], inst]),
            Op::Note(ref note) => {
                let target = match note.name {
                    Note::WRITTEN_ITEMS => WriteTarget::Items,
                    Note::CREATED_COLLECTION => WriteTarget::Collection,
                    Note::REMOVED_ENTRY => WriteTarget::RemovedEntry,
                    _ => return None,
                };
                (target, args.to_vec())
            }
            _ => return None,
        })
    }

    fn emit_guarded_site(&mut self, kind: SiteKind, operands: &[Value]) {
        let threshold = declare_counter(self.program, "threshold", Type::INT);
        let (site, span) = (self.instrumentation.sites.len(), self.instrumenter.builder.location.span);
        self.instrumentation.sites.push(Site { kind, function: self.function, span, threshold });
        let Instrumentation { countdown, depth, .. } = *self.instrumentation;
        let count_and_test =
            |instrumenter: &mut Instrumenter| instrumenter.emit_countdown(countdown, kind.source_steps());
        let is_unarmed = |instrumenter: &mut Instrumenter| {
            let (depth, threshold) =
                (instrumenter.emit_load_int(depth), instrumenter.emit_load_int(threshold));
            instrumenter.emit_greater_than(depth, threshold)
        };
        match kind {
            SiteKind::End => {
                count_and_test(&mut self.instrumenter);
                self.instrumenter.emit_probe(site, &[]);
            }
            SiteKind::Statement | SiteKind::Return => {
                self.instrumenter.emit_probe_unless(&[&count_and_test, &is_unarmed], site, operands)
            }
            _ => self.instrumenter.emit_probe_unless(&[&is_unarmed], site, operands),
        }
    }
}
