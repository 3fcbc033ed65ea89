//! Writes the results of a closed-world analysis into the program's declarations, for passes and the back end.

use brolga_abi::layout::{ObjectKind, Shape};
use rustc_hash::{FxHashMap, FxHashSet};

use super::global_types::{AbstractLocation, GlobalTypes};
use crate::ir::*;

impl GlobalTypes {
    /// Declares for each instance exactly the properties that are stored to it, and resolves its methods if they are
    /// constant. Runs once, before any `New` of an instance is emitted.
    pub fn declare_instance_layouts(&self, program: &mut Program) {
        let mut properties = FxHashMap::<Shape, Vec<(Field, Type)>>::default();
        for (shape, field, ty) in self.fields() {
            if matches!(field, Field::Property(_)) && *ty != Type::ABSENT {
                properties.entry(shape).or_default().push((field, ty | &Type::ABSENT));
            } else if field == Field::Overflow && ty.may_be_object() {
                // The instance escapes to C, which may set properties that the program never mentions.
                properties.entry(shape).or_default().push((field, ty.clone()));
            }
        }
        let instances = program
            .shapes()
            .iter()
            .map(|data| data.shape)
            .filter(|shape| shape.kind() == ObjectKind::Instance);
        for instance in instances.collect::<Vec<_>>() {
            let class = program.get_instance_class(instance);
            // In a REPL's snapshot, an earlier input may have resolved them.
            let methods = program
                .resolved_methods(instance)
                .map(<[_]>::to_vec)
                .or_else(|| self.resolve_methods(program, class));
            let mut fields = properties.remove(&instance).unwrap_or_default();
            if methods.is_none() {
                fields.push((Field::Class, Type::from_shape(class)));
            }
            fields.sort_by_key(|(field, _)| *field);
            let data = program.shape_mut(instance);
            data.fields = fields;
            data.role = Role::Instance { class, methods };
        }
        self.declare_fields(program, |shape| shape.kind() != ObjectKind::Instance);
    }

    fn resolve_methods(&self, program: &Program, mut class: Shape) -> Option<Vec<(StringId, FuncId)>> {
        let mut methods = Vec::new();
        let mut names = FxHashSet::default();
        let mut seen = FxHashSet::default();
        while seen.insert(class) {
            methods.extend(program.class(class).methods.iter().filter(|(name, _)| names.insert(*name)));
            let above = self.get(AbstractLocation::Field(class, Field::Superclass));
            if above.is_subtype_of(&Type::NIL) {
                return methods.iter().all(|&(_, method)| program.has_no_captures(method)).then_some(methods);
            }
            class = above.single_shape()?;
        }
        None
    }

    /// Narrows the field types of the shapes for which `is_selected` returns true.
    pub fn declare_fields(&self, program: &mut Program, is_selected: impl Fn(Shape) -> bool) {
        let shapes: Vec<Shape> =
            program.shapes().iter().map(|data| data.shape).filter(|&shape| is_selected(shape)).collect();
        for shape in shapes {
            // The first field of a bound method identifies its function, even if it is never allocated.
            let fields =
                program.shape_mut(shape).fields.iter_mut().filter(|(field, _)| *field != Field::BoundClosure);
            for (field, ty) in fields {
                *ty = &*ty & &self.get(AbstractLocation::Field(shape, *field));
            }
        }
    }

    pub fn declare_globals(&self, program: &mut Program) {
        for (id, global) in &mut program.globals {
            if ![Type::NUMBER, Type::INT, Type::BOOL].contains(&global.ty) {
                let early =
                    if self.read_before_definition.contains(&id) { Type::ABSENT } else { Type::NEVER };
                global.ty = &global.ty & &(&self.get(AbstractLocation::Global(id)) | &early);
            }
        }
    }

    pub fn declare_locals(&self, program: &mut Program, function: FuncId) {
        let locals = program.functions[function].body_mut().locals.iter_mut();
        for (local, data) in locals.filter(|(_, data)| data.has_inferred_type()) {
            data.ty = self.get(AbstractLocation::Local(function, local));
        }
    }

    /// Narrows the signature of a function that has no external callers.
    pub fn declare_signature(&self, program: &mut Program, id: FuncId) {
        let function = &mut program.functions[id];
        for (ty, index) in function.parameters.iter_mut().zip(0..) {
            *ty = self.get(AbstractLocation::Parameter(id, index));
        }
        function.result = &function.result & &self.get(AbstractLocation::Result(id));
        function.linkage = if self.is_called_dynamically[id] { Linkage::Dynamic } else { Linkage::Internal };
    }
}
