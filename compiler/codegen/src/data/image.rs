//! Builds the image that describes a unit's data to the runtime.

use brolga_abi::image::{self, ClassInfo, ClosureInfo, FieldInfo, Image, InstanceInfo, Methods, ShapeInfo};
use brolga_mir::{Field, FuncId, Linkage, Program, Role, ShapeData};
use rustc_hash::FxHashMap;

use super::layouts::{ObjectLayouts, Placement};
use super::statics::StaticLayout;

/// The layout of a program's data. It persists across units, so each REPL input can access the data of earlier inputs.
#[derive(Default)]
pub struct DataLayout {
    pub layouts: ObjectLayouts,
    pub statics: StaticLayout,
    described_string_count: usize,
    described_hint_count: usize,
}

impl DataLayout {
    /// Lays out the shapes and statics added since the last call. Returns their image, without function tables.
    pub fn extend(&mut self, program: &Program, functions: &[FuncId]) -> Image {
        let new_shapes = &program.shapes()[self.layouts.shape_count()..];
        self.layouts.extend(program, functions);
        let mut image = Image {
            uses_c_stdout: program.uses_c_stdout,
            is_editable: program.is_editable,
            ..Image::default()
        };
        self.statics.extend(program, functions, new_shapes, &mut image);
        image.strings = (self.described_string_count..program.text_count())
            .map(|index| program.text(brolga_mir::StringId::from_u32(index as u32)).to_owned())
            .collect();
        self.described_string_count = program.text_count();
        image.hints = program.hints[self.described_hint_count..].iter().cloned().collect();
        self.described_hint_count = program.hints.len();
        image.shapes = describe_shapes(program, self, new_shapes, functions);
        image
    }
}

fn describe_shapes(
    program: &Program,
    data: &DataLayout,
    shapes: &[ShapeData],
    functions: &[FuncId],
) -> Vec<ShapeInfo> {
    let indexed_functions = functions.iter().copied().zip(0..);
    let dynamic_function_indices = indexed_functions
        .filter(|&(function, _)| program.functions[function].linkage == Linkage::Dynamic)
        .collect();
    let describe = |shape: &ShapeData| ShapeInfo {
        shape: shape.shape,
        text: shape.text.as_u32(),
        size: data.layouts.get_object_size(shape.shape),
        fields: describe_fields(data, shape),
        role: describe_role(program, data, shape, &dynamic_function_indices),
    };
    shapes.iter().map(describe).collect()
}

fn describe_fields(data: &DataLayout, shape: &ShapeData) -> Vec<FieldInfo> {
    let fields = shape.fields.iter().map(|&(field, _)| field).filter(|&field| field != Field::Element);
    let describe = |field| {
        let Placement { offset, rep } = data.layouts.get_field_placement(shape.shape, field);
        let name = if let Field::Property(name) = field { Some(name.as_u32()) } else { None };
        FieldInfo { name, offset, rep }
    };
    fields.map(describe).collect()
}

/// `dynamic_function_indices` has the image index of each function that can be called through a closure.
fn describe_role(
    program: &Program,
    data: &DataLayout,
    shape: &ShapeData,
    dynamic_function_indices: &FxHashMap<FuncId, u32>,
) -> image::Role {
    let get_offset = |field| data.layouts.get_field_placement(shape.shape, field).offset;
    match &shape.role {
        Role::Plain | Role::CellVariant { .. } => image::Role::Plain,
        Role::Foreign => image::Role::Foreign,
        Role::Biased => image::Role::Biased,
        &Role::Closure { function, arity, bound } => image::Role::Closure(ClosureInfo {
            arity,
            bound,
            static_offset: data.statics.closures.get(&function).copied(),
            function: dynamic_function_indices.get(&function).copied(),
        }),
        Role::Class(class) => image::Role::Class(ClassInfo {
            instance: class.instance,
            methods: class.methods.iter().map(|(name, _)| name.as_u32()).collect(),
            initializer: class.initializer.as_u32(),
        }),
        Role::Instance { class, methods } => image::Role::Instance(InstanceInfo {
            methods: match methods {
                Some(known) => Methods::Known(
                    known
                        .iter()
                        .map(|&(name, method)| (name.as_u32(), program.closure_shape(method)))
                        .collect(),
                ),
                None => Methods::ThroughClass {
                    offset: get_offset(Field::Class),
                    runs_once: program.class(*class).runs_once,
                },
            },
            overflow: shape.field(Field::Overflow).map(|_| get_offset(Field::Overflow)),
        }),
    }
}
