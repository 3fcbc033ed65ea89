//! Undefined globals and properties.

use brolga_abi::layout::{ObjectKind, Shape};
use brolga_mir::infer::AbstractLocation;
use brolga_mir::*;
use brolga_syntax::Label;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{ErrorFinder, Problem};
use crate::model::{FunctionView, Model};

/// The names that the program defines, including in unreachable code.
pub struct DefinedNames<'m> {
    globals: FxHashSet<GlobalId>,
    properties: FxHashSet<StringId>,
    variables: FxHashMap<ScopeId, Vec<&'m Variable>>,
}

impl<'m> DefinedNames<'m> {
    fn collect(program: &'m Program) -> DefinedNames<'m> {
        let (globals, properties, variables) = Default::default();
        let mut names = DefinedNames { globals, properties, variables };
        for inst in program.bodies().flat_map(|(_, body)| body.insts.values()) {
            match inst.op {
                Op::DefineGlobal(global) => _ = names.globals.insert(global),
                Op::SetProperty(name) => _ = names.properties.insert(name),
                _ => {}
            }
        }
        for data in program.shapes() {
            if let Role::Class(class) = &data.role {
                names.properties.extend(class.methods.iter().map(|(name, _)| name));
            }
        }
        for variable in program.variables.values() {
            names.variables.entry(variable.scope).or_default().push(variable);
        }
        names
    }
}

impl<'m> ErrorFinder<'m> {
    fn get_defined_names(&self) -> &DefinedNames<'m> {
        self.names.get_or_init(|| DefinedNames::collect(self.model.program))
    }

    pub(super) fn check_global_defined(
        &self,
        view: FunctionView,
        check: Value,
        is_strict: bool,
    ) -> Option<Problem> {
        let (inst, program) = (&view.body[check], self.model.program);
        let (Op::Check(test, message), &Op::LoadGlobal(global)) = (&inst.op, &view.body[inst.args[0]].op)
        else {
            return None;
        };
        let ty = view.function_types.operand(check, 0);
        if test.passes != Type::ANY || !ty.overlaps(&Type::ABSENT) {
            return None;
        }
        let (message, Global { name, span, .. }) = (program.text(*message), &program.globals[global]);
        if !self.get_defined_names().globals.contains(&global) {
            let message = format!(
                "{message}{}",
                self.model.spell_checker.suggest_name(name, self.list_visible_names(inst.location))
            );
            return Some(Problem::new(true, message, Vec::new()));
        }
        // The entry function defines globals in order, so a possibly undefined global is undefined there.
        let is_certain = *ty == Type::ABSENT || view.id == self.model.entry;
        (view.global_types.is_some() && (is_certain || is_strict)).then(|| {
            let verb = if is_certain { "is" } else { "may be" };
            let message = format!("{message} It {verb} used before its definition has run.");
            let labels = vec![Label { span: *span, text: "it is defined here".to_owned() }];
            Problem { labels, ..Problem::new(is_certain, message, Vec::new()) }
        })
    }

    fn list_visible_names(&self, location: DebugLocation) -> impl Iterator<Item = &str> {
        let (program, names) = (self.model.program, self.get_defined_names());
        let scopes = std::iter::successors(Some(location.scope), |&scope| program.scopes[scope].parent);
        let locals = scopes.filter_map(|scope| names.variables.get(&scope)).flatten();
        let locals = locals
            .filter(move |variable| variable.visible_from <= location.span.start)
            .map(|variable| variable.name.as_str());
        let builtins = self
            .model
            .typing
            .operations
            .iter()
            .filter(|operation| operation.operands.is_empty())
            .map(|operation| operation.name);
        names
            .globals
            .iter()
            .map(|&global| program.globals[global].name.as_str())
            .chain(locals)
            .chain(builtins)
    }

    pub(super) fn check_property_defined(
        &self,
        view: FunctionView,
        inst: &Inst,
        name: StringId,
        receivers: &Type,
        is_strict: bool,
    ) -> Option<Problem> {
        let (model, program, global_types) = (self.model, self.model.program, view.global_types?);
        let kind = if let Op::LookupInClass(_) = inst.op { ObjectKind::Class } else { ObjectKind::Instance };
        let has_property = |shape: Shape, name: StringId| {
            !global_types
                .get(AbstractLocation::Field(shape, Field::Property(name)))
                .is_subtype_of(&Type::ABSENT)
                || !model.classes.resolve_methods(shape, name).found.is_empty()
        };
        let format_prefix =
            || program.dialect.undefined_property.trim_end_matches('.').replace("{}", program.text(name));
        let suggest = |is_candidate: &dyn Fn(StringId) -> bool| {
            let candidates = self.get_defined_names().properties.iter().filter(|&&other| is_candidate(other));
            self.model
                .spell_checker
                .suggest_name(program.text(name), candidates.map(|&other| program.text(other)))
        };
        if receivers.has_whole_kind(kind) {
            return (!self.get_defined_names().properties.contains(&name)).then(|| {
                let message = format!(
                    "{}: no class has it, and nothing sets it.{}",
                    format_prefix(),
                    suggest(&|_| true)
                );
                Problem::new(true, message, Vec::new())
            });
        }

        let shapes = || receivers.shapes().iter().copied().filter(|shape| shape.kind() == kind);
        let lacks_property = |&shape: &Shape| {
            let class = if kind == ObjectKind::Class { shape } else { program.get_instance_class(shape) };
            !has_property(shape, name) && model.classes.are_ancestors_known(class)
        };
        let is_certain = shapes().all(|shape| lacks_property(&shape));
        let lacking_types =
            (is_certain || is_strict).then(|| Type::from_shapes(shapes().filter(lacks_property)));
        let lacking_types = lacking_types.filter(|lacking_types| !lacking_types.is_never())?;
        let classes: indexmap::IndexSet<&str> =
            lacking_types.shapes().iter().map(|&shape| model.classes.get_name(shape)).collect();
        let classes = Vec::from_iter(classes).join(" | ");
        let message = if !is_certain {
            format!("{} of {classes}, which the receiver may be.", format_prefix())
        } else if Model::get_field_locations(&lacking_types, Field::Property(name))
            .any(|location| !model.get_flows(location).is_empty())
        {
            format!("{} of {classes}. It is read before it is set.", format_prefix())
        } else {
            format!(
                "{} of {classes}.{}",
                format_prefix(),
                suggest(&|other| shapes().any(|shape| has_property(shape, other)))
            )
        };
        Some(Problem::new(is_certain, message, vec![(0, lacking_types)]))
    }
}
