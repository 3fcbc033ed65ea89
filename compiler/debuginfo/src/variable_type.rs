//! The type that a debugger sees for a variable: its declared type, or a more precise one that inference has found.

use brolga_abi::layout::{ObjectKind, Rep, Shape};
use brolga_codegen::CodegenContext;
use brolga_mir::{CompilationMode, DebugType, Field, GlobalId, OptLevel, Program, StringId, Type};

pub const VALUE_TYPE_NAME: &str = "brolga_dynamic";

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum VariableType {
    Declared(DebugType),
    /// An untagged reference: nil, absent, or an object of this shape. `Shape::STRING` stands for every string.
    Pointer(Shape),
    /// An instance of this shape that is not in memory, with these fields.
    Pieces(Shape, Vec<StringId>),
}

impl VariableType {
    /// Returns the type of a variable that is declared as `debug_type`, and holds only values of `ty`.
    pub fn refine(codegen: &CodegenContext, debug_type: DebugType, ty: &Type) -> VariableType {
        (VariableType::find_pointer(codegen, ty).filter(|_| debug_type == DebugType::Dynamic))
            .unwrap_or(VariableType::Declared(debug_type))
    }

    pub fn for_global(codegen: &CodegenContext, id: GlobalId) -> VariableType {
        let global = &codegen.program.globals[id];
        VariableType::refine(codegen, global.debug_type.unwrap_or(DebugType::Dynamic), &global.ty)
    }

    /// Returns a pointer type if the objects of `ty` are all strings, or instances of one shape that has properties.
    pub fn find_pointer(codegen: &CodegenContext, ty: &Type) -> Option<VariableType> {
        // At `-O0` a debugger may assign any value, and a REPL's later inputs may too.
        if codegen.target.options.level == OptLevel::None
            || codegen.unit.mode == CompilationMode::Interactive
            || codegen.program.live_state.is_some()
        {
            return None;
        }
        let objects = ty - &(&Type::NIL | &Type::ABSENT);
        if objects == Type::STRING {
            return Some(VariableType::Pointer(Shape::STRING));
        }
        let shape = objects.single_shape().filter(|shape| shape.kind() == ObjectKind::Instance)?;
        let mut fields = codegen.program.shape(shape).fields.iter();
        fields.any(|(field, _)| matches!(field, Field::Property(_))).then_some(VariableType::Pointer(shape))
    }

    /// Returns the name of the type, or of the structure that describes its object.
    pub fn get_name<'a>(&self, program: &'a Program) -> &'a str {
        match *self {
            VariableType::Declared(DebugType::Dynamic) => VALUE_TYPE_NAME,
            VariableType::Declared(DebugType::Number) => "double",
            VariableType::Declared(DebugType::Integer) => "integer",
            VariableType::Declared(DebugType::Character) => "char",
            VariableType::Declared(DebugType::Boolean) => "boolean",
            VariableType::Declared(DebugType::Enumeration(id)) => &program.enumerations[id].name,
            VariableType::Pointer(Shape::STRING) => "string",
            VariableType::Pointer(shape) | VariableType::Pieces(shape, _) => {
                program.text(program.shape(program.get_instance_class(shape)).text)
            }
        }
    }

    /// Returns the representation in which a debugger expects the value, or each piece.
    pub fn get_rep(&self) -> Rep {
        match self {
            VariableType::Declared(DebugType::Dynamic) | VariableType::Pieces(..) => Rep::Boxed,
            VariableType::Declared(DebugType::Number) => Rep::Number,
            VariableType::Declared(DebugType::Boolean) => Rep::Bool,
            VariableType::Declared(DebugType::Integer | DebugType::Character | DebugType::Enumeration(_)) => {
                Rep::Int
            }
            VariableType::Pointer(_) => Rep::Ref,
        }
    }
}
