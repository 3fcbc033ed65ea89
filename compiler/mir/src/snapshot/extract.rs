//! Copies the functions, globals and shapes that an input can reach into a program of their own, so that the cost of
//! optimising it does not depend on the length of the session.

use brolga_abi::census::{GlobalCensus, ShapeCensus, ValueSet};
use brolga_abi::layout::{ObjectKind, Shape};
use cranelift_entity::EntityRef;
use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

use super::key_lookups::copy_with_literal_tests;
use super::{Definitions, LiveHeap, Snapshot};
use crate::call_graph::direct_callees;
use crate::ir::*;

#[derive(Clone, Copy)]
pub struct SnapshotOptions {
    pub entry: FuncId,
    /// The number of globals that earlier inputs declared. The others have no value yet.
    pub earlier_global_count: usize,
    /// Whether to keep the debug markers, which name variables in remarks.
    pub keeps_markers: bool,
}

/// Each set holds the session's ids, and an id's index is its number in the snapshot.
struct Extractor<'a> {
    session: &'a Program,
    functions: IndexSet<FuncId, FxBuildHasher>,
    globals: IndexSet<GlobalId, FxBuildHasher>,
    shapes: IndexSet<Shape, FxBuildHasher>,
    live: LiveState,
}

impl Definitions {
    /// Returns `None` if `heap` exceeds its budget, or if the input may call a native or a function without MIR.
    pub fn create_snapshot(
        &self,
        session: &Program,
        options: SnapshotOptions,
        heap: &mut dyn LiveHeap,
    ) -> Option<Snapshot> {
        let mut program = Program::new(session.dialect.clone());
        program.natives = session.natives.clone();
        program.is_stripped = !options.keeps_markers;
        let (functions, globals, shapes, live) = Default::default();
        let mut extractor = Extractor { session, functions, globals, shapes, live };
        let entry = extractor.map_function(options.entry);
        let mut live_shape_count = 0;
        loop {
            if let Some(&id) = extractor.functions.get_index(program.functions.len()) {
                program.functions.push(extractor.copy_function(id, self.bodies.get(&id), options)?);
            } else if let Some(&id) = extractor.globals.get_index(program.globals.len()) {
                let value = (id.index() < options.earlier_global_count).then(|| heap.visit_global(id));
                heap.is_complete().then_some(())?;
                program.globals.push(extractor.copy_global(id, value));
            } else if let Some(&shape) = extractor.shapes.get_index(program.shapes().len()) {
                program.push_shape(extractor.copy_shape(shape, heap));
            } else if let Some(census) = heap.shapes().get(live_shape_count) {
                live_shape_count += 1;
                extractor.map_shape(census.shape);
            } else {
                break;
            }
        }
        if program
            .bodies()
            .flat_map(|(_, body)| direct_callees(body))
            .any(|it| program.functions[it].is_eliminated())
        {
            return None;
        }
        heap.shapes().iter().for_each(|census| extractor.add_live_shape(census));
        let Extractor { functions, globals, shapes, mut live, .. } = extractor;
        for inst in program.functions[entry].body_mut().insts.values_mut() {
            // Only a global's first store defines it.
            if let Op::DefineGlobal(global) = inst.op
                && live.globals[global].is_some()
            {
                inst.op = Op::StoreGlobal(global);
            }
        }
        live.origins = shapes.into_iter().collect();
        program.live_state = Some(live);
        let mode = CompilationMode::Program;
        Some(Snapshot {
            unit: Unit { functions: program.functions.keys().collect(), entry: Some(entry), mode },
            functions: functions.into_iter().collect(),
            globals: globals.into_iter().collect(),
            copied_shape_count: program.shapes().len(),
            program,
        })
    }
}

impl Extractor<'_> {
    fn map_function(&mut self, id: FuncId) -> FuncId {
        FuncId::new(self.functions.insert_full(id).0)
    }

    fn map_global(&mut self, id: GlobalId) -> GlobalId {
        GlobalId::new(self.globals.insert_full(id).0)
    }

    fn map_shape(&mut self, shape: Shape) -> Shape {
        Shape::new(shape.kind(), Shape::FIRST_DECLARED_INDEX + self.shapes.insert_full(shape).0 as u32)
    }

    fn map_type(&mut self, ty: &mut Type) {
        if !ty.shapes().is_empty() {
            let unlisted = &*ty - &Type::from_shapes(ty.shapes().iter().copied());
            *ty = &unlisted | &Type::from_shapes(ty.shapes().iter().map(|&shape| self.map_shape(shape)));
        }
    }

    fn copy_function(
        &mut self,
        id: FuncId,
        body: Option<&Body>,
        options: SnapshotOptions,
    ) -> Option<Function> {
        let original = &self.session.functions[id];
        let definition = match body {
            Some(body) => Definition::Body(self.copy_body(body, options.keeps_markers)?),
            // The locations of code that has inlined it may still name it.
            None if original.has_body() && original.shape.is_none() => Definition::Eliminated,
            None => return None,
        };
        let mut function = Function {
            name: original.name.clone(),
            shape: original.shape.map(|shape| self.map_shape(shape)),
            result: original.result.clone(),
            parameters: original.parameters.clone(),
            definition,
            ..*original
        };
        function.parameters.iter_mut().chain([&mut function.result]).for_each(|ty| self.map_type(ty));
        Some(function)
    }

    fn copy_body(&mut self, original: &Body, keeps_markers: bool) -> Option<Body> {
        let mut body = copy_with_literal_tests(self.session, original);
        for inst in body.insts.values_mut() {
            self.map_type(&mut inst.ty);
            inst.op.for_each_type_mut(|ty| self.map_type(ty));
            match &mut inst.op {
                Op::Const(Constant::Closure(id)) | Op::CallDirect(id) => *id = self.map_function(*id),
                Op::LoadGlobal(id) | Op::StoreGlobal(id) | Op::DefineGlobal(id) => *id = self.map_global(*id),
                Op::New(shape) | Op::NewArray(shape) => *shape = self.map_shape(*shape),
                // C may hold any object from an earlier input, and keep one with a temporary shape.
                Op::CallNative(_) => return None,
                _ => {}
            }
        }
        body.inlined.values_mut().for_each(|call| call.callee = self.map_function(call.callee));
        body.locals.values_mut().for_each(|local| self.map_type(&mut local.ty));
        if !keeps_markers {
            body.locals.values_mut().for_each(|local| local.variable = None);
            let Body { blocks, insts, .. } = &mut body;
            for block in blocks.values_mut() {
                block.insts.retain(|&inst| {
                    !matches!(insts[inst].op, Op::Statement | Op::DebugValue(_) | Op::DebugExpression(..))
                });
            }
        }
        Some(body)
    }

    fn copy_global(&mut self, id: GlobalId, value: Option<GlobalCensus>) -> Global {
        let mut global = self.session.globals[id].clone();
        self.map_type(&mut global.ty);
        let Some(GlobalCensus { values, number, is_static }) = value else { return global };
        let ty = &self.convert_values(&values) & &(&global.ty - &Type::ABSENT);
        if !ty.is_never() {
            let constant = match values.shapes[..] {
                [shape] if is_static => {
                    Some(Constant::Closure(self.map_function(self.session.get_closure_function(shape))))
                }
                _ => number.map(Constant::number).or(Constant::from_singleton_type(&ty)),
            };
            global.ty = &global.ty - &Type::ABSENT;
            let copy_id = self.map_global(id);
            self.live.globals[copy_id] = Some(LiveGlobal { ty, number_range: values.numbers, constant });
        }
        global
    }

    fn copy_shape(&mut self, shape: Shape, heap: &dyn LiveHeap) -> ShapeData {
        let mut data = ShapeData { shape: self.map_shape(shape), ..self.session.shape(shape).clone() };
        data.fields.iter_mut().for_each(|(_, ty)| self.map_type(ty));
        match &mut data.role {
            Role::Plain | Role::Foreign | Role::Biased => {}
            Role::Closure { function, bound, .. } => {
                *function = self.map_function(*function);
                *bound = bound.map(|shape| self.map_shape(shape));
            }
            Role::CellVariant { original } => *original = self.map_shape(*original),
            Role::Instance { class, methods } => {
                *class = self.map_shape(*class);
                let map_method = |&(name, closure)| {
                    (StringId::from_u32(name), self.map_function(self.session.get_closure_function(closure)))
                };
                *methods = heap.get_known_methods(shape).map(|known| known.iter().map(map_method).collect());
            }
            Role::Class(class) => {
                class.instance = self.map_shape(class.instance);
                class.methods.iter_mut().for_each(|(_, method)| *method = self.map_function(*method));
            }
        }
        data
    }

    fn convert_values(&mut self, values: &ValueSet) -> Type {
        let types = [Type::NIL, Type::FALSE, Type::TRUE, Type::ABSENT, Type::NUMBER, Type::STRING];
        let is_included =
            values.has_immediate.into_iter().chain([values.numbers.is_some(), values.has_string]);
        let objects = Type::from_shapes(values.shapes.iter().map(|&shape| self.map_shape(shape)));
        types.iter().zip(is_included).filter(|it| it.1).fold(objects, |union, (ty, _)| &union | ty)
    }

    fn add_live_shape(&mut self, census: &ShapeCensus) {
        let (shape, declared) = (self.map_shape(census.shape), &self.session.shape(census.shape).fields);
        self.live.shapes.push(shape);
        if shape.kind() == ObjectKind::Array {
            self.add_live_field(shape, Field::Element, &census.elements);
        } else if !census.has_heap_object {
            self.live.static_only_shapes.insert(shape);
        }
        for (index, (name, values)) in census.fields.iter().enumerate() {
            let field = match *name {
                // Only natives know the other names.
                Some(name) if name as usize >= self.session.text_count() => continue,
                Some(name) => Field::Property(StringId::from_u32(name)),
                None if shape.kind() == ObjectKind::Instance => Field::Class,
                None => declared
                    .iter()
                    .map(|it| it.0)
                    .filter(|&it| it != Field::Element)
                    .nth(index)
                    .expect("the runtime lists the declared fields"),
            };
            if declared.contains(&(field, Type::INT)) {
                self.live.fields.insert((shape, field), Type::INT);
            } else {
                self.add_live_field(shape, field, values);
            }
        }
    }

    fn add_live_field(&mut self, shape: Shape, field: Field, values: &ValueSet) {
        let ty = self.convert_values(values);
        self.live.fields.insert((shape, field), ty);
        self.live.number_ranges.extend(values.numbers.map(|range| ((shape, field), range)));
    }
}
