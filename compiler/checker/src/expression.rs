//! Infers the type of the last input of a REPL session.

use brolga_abi::layout::{ObjectKind, Shape};
use brolga_frontends::Typing;
use brolga_mir::*;
use brolga_syntax::{Diagnostic, Sources};
use indexmap::IndexMap;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::failures::{find_failures, into_diagnostics};
use crate::model::{CheckerInput, Model, SignatureAssumptions};
use crate::prepare::prepare_program;

/// An earlier input of the session.
pub struct ReplInput {
    pub entry: FuncId,
    pub has_finished: bool,
}

/// Returns the type of the value that `last_entry` displays, or None if it displays none. `program` contains
/// `earlier_inputs` and then `last_entry`, lowered for the checker. Returns the diagnostics of `last_entry` if it
/// always fails.
pub fn infer_last_input_type(
    mut program: Program,
    earlier_inputs: &[ReplInput],
    last_entry: FuncId,
    typing: &'static Typing,
    sources: &Sources,
) -> Result<Option<String>, Vec<Diagnostic>> {
    let is_show_note = |inst: &Inst| matches!(&inst.op, Op::Note(note) if note.name == Note::SHOW);
    if !program.functions[last_entry].body().insts.values().any(is_show_note) {
        return Ok(None);
    }
    let mut entries: IndexMap<FuncId, bool> =
        earlier_inputs.iter().map(|input| (input.entry, input.has_finished)).collect();
    entries.insert(last_entry, true);
    prepare_program(&mut program, |function| entries.contains_key(&function));
    version_globals(&mut program, &entries);
    let entry = build_session_entry(&mut program, earlier_inputs, last_entry);

    let signature_assumptions = SignatureAssumptions::default();
    let model =
        Model::infer(CheckerInput { program: &program, entry, typing, sources }, &signature_assumptions);
    let mut errors = into_diagnostics(find_failures(&model, false));
    errors.retain(|error| error.span.start >= sources.last().start);
    if !errors.is_empty() {
        return Err(errors);
    }
    let result_type = model.get_view(last_entry).and_then(|view| {
        let (value, _) = view.insts().filter(|(_, inst)| is_show_note(inst)).last()?;
        Some(view.function_types.operand(value, 0) - &Type::ABSENT)
    });
    let result_type = result_type.unwrap_or_default();
    let present_type = Some(&result_type - &Type::MISSING).filter(|present_type| !present_type.is_never());
    let result_type = present_type.unwrap_or(result_type);

    let is_user_function = |&shape: &Shape| {
        matches!(shape.kind(), ObjectKind::Closure | ObjectKind::BoundMethod)
            && program.functions[program.get_closure_function(shape)].trace_name.is_some()
    };
    let functions = Type::from_shapes(result_type.shapes().iter().copied().filter(is_user_function));
    if functions.is_never() {
        return Ok(Some(model.describe_type(&result_type).to_string()));
    }
    // A later input may pass any arguments to a function, whatever the earlier ones passed.
    let mut program = program.clone();
    let copies =
        Type::from_shapes(functions.shapes().iter().map(|&shape| declare_uncalled_copy(&mut program, shape)));
    let model =
        Model::infer(CheckerInput { program: &program, entry, typing, sources }, &signature_assumptions);
    Ok(Some(model.describe_type(&(&(&result_type - &functions) | &copies)).to_string()))
}

/// Returns the closure shape of a new copy of the function of `shape`. Nothing calls the copy, so it is analysed with
/// unknown arguments.
fn declare_uncalled_copy(program: &mut Program, shape: Shape) -> Shape {
    let original = program.get_closure_function(shape);
    let function = program.functions.push(program.functions[original].clone());
    let is_owner = |data: &&ShapeData| matches!(&data.role, Role::Class(class) if class.methods.iter().any(|it| it.1 == original));
    let (owner, name) = (
        program.shapes().iter().find(is_owner).map(|data| data.shape),
        program.intern(&format!("copy {function}")),
    );
    if let Some(owner) = owner
        && let Role::Class(class) = &mut program.shape_mut(owner).role
    {
        class.methods.push((name, function));
    }
    let copy = program.declare_shape(ObjectKind::Closure, "", Vec::new());
    program.shape_mut(copy).role =
        Role::Closure { function, arity: program.arity(original) as u32, bound: None };
    copy
}

/// Builds an entry function that calls each input in order. An earlier input may have failed without ending the
/// session, so its call is conditional.
fn build_session_entry(program: &mut Program, earlier_inputs: &[ReplInput], last_entry: FuncId) -> FuncId {
    let entry =
        program.declare_function("session", None, program.functions[last_entry].span, Vec::new(), Type::NIL);
    let mut builder = Builder::new(program, entry);
    let zero = builder.number(0.0);
    let unknown_condition = builder.emit(Op::CompareNumbers(Comparison::Equal), &[zero, zero]);
    for input in earlier_inputs {
        builder.if_else(
            unknown_condition,
            |builder| builder.emit(Op::CallDirect(input.entry), &[]),
            |_| zero,
        );
    }
    builder.emit(Op::CallDirect(last_entry), &[]);
    builder.emit(Op::Unreachable, &[]);
    builder.finish(program, entry);
    canonicalize(program.functions[entry].body_mut());
    entry
}

/// Splits globals into versions, because inference unions every value stored in a global. If only `entries` store to a
/// global, each unconditional store starts a new version, which later inputs load. Functions still load the original,
/// which receives every store.
fn version_globals(program: &mut Program, entries: &IndexMap<FuncId, bool>) {
    let get_stored_global = |op: &Op| match op {
        &Op::StoreGlobal(global) | &Op::DefineGlobal(global) => Some(global),
        _ => None,
    };
    let functions = program.bodies().filter(|(id, _)| !entries.contains_key(id));
    let insts = functions.flat_map(|(_, body)| body.insts.values());
    let stored_by_functions: FxHashSet<GlobalId> =
        insts.filter_map(|inst| get_stored_global(&inst.op)).collect();
    let mut latest_versions = FxHashMap::default();
    for (&entry, &has_finished) in entries {
        let body = program.functions[entry].body_mut();
        for block in body.blocks.keys() {
            for value in std::mem::take(&mut body[block].insts) {
                body[block].insts.push(value);
                if let Op::LoadGlobal(global) = &mut body[value].op {
                    *global = latest_versions.get(global).copied().unwrap_or(*global);
                } else if let Some(global) =
                    get_stored_global(&body[value].op).filter(|global| !stored_by_functions.contains(global))
                {
                    let is_declared = matches!(body[value].op, Op::DefineGlobal(_))
                        || latest_versions.contains_key(&global);
                    if has_finished
                        && block == body.entry()
                        && (is_declared || program.globals[global].ty == Type::ANY)
                    {
                        let version = Global { ty: Type::ANY, ..program.globals[global].clone() };
                        latest_versions.insert(global, program.globals.push(version));
                    }
                    if let Some(&version) = latest_versions.get(&global) {
                        let Inst { args, location, .. } = body[value].clone();
                        body.append(block, Op::StoreGlobal(version), &args, location);
                    }
                }
            }
        }
    }
}
