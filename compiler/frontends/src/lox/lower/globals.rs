//! The global variables, which persist between REPL inputs.

use brolga_mir::{
    Builder, CompilationMode, Constant, DebugType, Global, GlobalId, Op, Program, StringId, Type,
};
use rustc_hash::{FxHashMap, FxHashSet};

use super::hints::HintState;
use super::inputs::InputState;
use super::library::{LibraryItem, LibraryValues, NATIVE_TEXT};
use crate::Standard;
use crate::frontend::LAST_RESULT_NAME;
use crate::library::KeyTables;
use crate::lox::resolver::Resolution;
use crate::natives::define_native;
use brolga_syntax::Span;

#[derive(Default)]
pub struct Globals {
    pub standard: Standard,
    ids: FxHashMap<String, GlobalId>,
    /// The names that some script has declared.
    declared: Vec<String>,
    /// True if later scripts may declare or assign any global.
    pub(super) is_interactive: bool,
    /// The globals that the current script defines before the code that is being lowered can run.
    pub(super) defined: FxHashSet<GlobalId>,
    pub(super) library: LibraryValues,
    pub inputs: InputState,
    pub(super) hints: HintState,
    pub(super) key_tables: KeyTables,
    /// The properties that the instances of each class are likely to have.
    pub(super) properties: FxHashMap<ClassName, Vec<StringId>>,
}

/// The variable that a class was declared as.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum ClassName {
    Global(GlobalId),
    /// By the span of its declaration.
    Local(Span),
}

impl Globals {
    pub fn new(standard: Standard) -> Globals {
        Globals { standard, ..Globals::default() }
    }

    pub fn declared_names(&self) -> impl Iterator<Item = &str> {
        self.declared
            .iter()
            .map(String::as_str)
            .chain(LibraryItem::list_all(self.standard).map(|item| -> &str { item.name() }))
    }

    /// Returns the globals that the scripts have declared, and then the one that holds the last result.
    pub fn list_declared(&self) -> impl Iterator<Item = (&str, GlobalId)> {
        let declared = self.declared.iter().map(|name| (name.as_str(), self.get_id(name)));
        declared.chain(self.inputs.last_result.map(|global| (LAST_RESULT_NAME, global)))
    }

    pub(super) fn get_id(&self, name: &str) -> GlobalId {
        self.ids[name]
    }

    /// Creates the globals that `resolution` references for the first time, and emits into `script` the definitions of
    /// those that are linked natives.
    pub(super) fn declare_all(
        &mut self,
        resolution: &Resolution,
        mode: CompilationMode,
        program: &mut Program,
        script: &mut Builder,
    ) {
        self.is_interactive = mode == CompilationMode::Interactive;
        self.defined.clear();
        for (&name, &declaration) in &resolution.globals {
            let id = *self.ids.entry(name.to_owned()).or_insert_with(|| create_global(name, program, script));
            let global = &mut program.globals[id];
            if let Some(span) = declaration
                && global.debug_type.is_none()
            {
                global.span = span;
                global.debug_type = Some(DebugType::Dynamic);
                self.declared.push(name.to_owned());
            }
        }
    }
}

fn create_global(name: &str, program: &mut Program, script: &mut Builder) -> GlobalId {
    let span = script.location.span;
    let id = program.globals.push(Global {
        name: name.to_owned(),
        span,
        ty: Type::ANY_OR_ABSENT,
        debug_type: None,
    });
    if let Some(linked) = program.natives.iter().find(|native| native.name == name).cloned() {
        let native = define_native(program, &linked, NATIVE_TEXT, span);
        let closure = script.constant(Constant::Closure(native));
        script.emit(Op::DefineGlobal(id), &[closure]);
    }
    id
}
