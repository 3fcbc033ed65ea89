//! Finds how a debugger can obtain a MIR value at a machine instruction: read it, compute it from other values, take
//! it from the caller, or infer it from its type.

use std::ops::Range;

use brolga_abi::layout::{ABSENT, NIL, ObjectKind, Rep, Shape, array};
use brolga_codegen::CodegenContext;
use brolga_mir::{Body, Constant, DebugExpression, Field, IntOp, Op, Program, Type, Value};

use super::call_sites::ParameterRegisters;
use super::value_locations::ValueLocations;
use crate::description::{ValueSource, VariableLocation};

/// The limit on the nesting of recomputed values.
const MAX_EXPRESSION_DEPTH: usize = 3;

pub struct ValueSources<'a> {
    pub codegen: &'a CodegenContext<'a>,
    pub body: &'a Body,
    pub value_locations: ValueLocations,
    /// Empty unless a call site may describe the function's arguments.
    pub parameter_registers: ParameterRegisters,
}

impl ValueSources<'_> {
    /// Returns the location of `value` at the code offset `offset`. It is never an elided object.
    pub fn locate_value(&self, value: Value, offset: u32) -> Option<VariableLocation> {
        self.locate_to_depth(value, offset, MAX_EXPRESSION_DEPTH)
    }

    /// As `locate_value`, but `value` may also be an object that is not in memory or whose address is unknown.
    pub fn describe_value(&self, value: Value, offset: u32) -> Option<VariableLocation> {
        let Some((shape, fields)) = self.get_sunk_object(value) else {
            return self.choose_description(self.locate_value(value, offset), &self.get_value_type(value));
        };
        let describe_field = |(field, &operand): (&Field, &Value)| match *field {
            Field::Property(name) => Some((name, self.describe_value(operand, offset)?)),
            _ => None,
        };
        let pieces: Vec<_> =
            fields.iter().zip(&self.body[value].args).map(describe_field).collect::<Option<_>>()?;
        let source =
            if pieces.is_empty() { ValueSource::Elided(shape) } else { ValueSource::Pieces(shape, pieces) };
        Some(VariableLocation { source, rep: Rep::Boxed })
    }

    /// As `describe_value`, for the contents of `cell`, which has the layout of `shape`.
    pub fn describe_contents(&self, cell: Value, shape: Shape, offset: u32) -> Option<VariableLocation> {
        if self.get_sunk_object(cell).is_some() {
            return self.describe_value(*self.body[cell].args.first()?, offset);
        }
        let placement = self.codegen.data.layouts.get_field_placement(shape, Field::Contents);
        let location = self.locate_value(cell, offset).map(|cell| cell.select_field(placement));
        self.choose_description(location, &self.get_contents_type(cell))
    }

    /// Returns true if `value` is obtained in the same way throughout `code`.
    pub fn is_unchanged(&self, value: Value, code: &Range<u32>) -> bool {
        self.is_unchanged_to_depth(value, code, MAX_EXPRESSION_DEPTH + 1)
    }

    /// Returns the type of the value that `value` has or describes, or `NEVER` for a sunk object.
    pub fn get_value_type(&self, value: Value) -> Type {
        let inst = &self.body[value];
        let Op::DebugExpression(_, expression) = &inst.op else { return inst.ty.clone() };
        match **expression {
            DebugExpression::Object(..) => Type::NEVER,
            DebugExpression::Capture(index) => {
                get_field_type(self.codegen.program, &self.body[inst.args[0]].ty, Field::Capture(index))
            }
            DebugExpression::Int(_) | DebugExpression::RemoveBias => Type::NUMBER,
        }
    }

    pub fn get_contents_type(&self, cell: Value) -> Type {
        match (self.get_sunk_object(cell), &self.body[cell].args[..]) {
            (Some(_), &[contents]) => self.body[contents].ty.clone(),
            _ => get_field_type(self.codegen.program, &self.get_value_type(cell), Field::Contents),
        }
    }

    fn get_sunk_object(&self, value: Value) -> Option<(Shape, &[Field])> {
        match &self.body[value].op {
            Op::DebugExpression(_, expression)
                if let DebugExpression::Object(shape, fields) = &**expression =>
            {
                Some((*shape, fields))
            }
            _ => None,
        }
    }

    /// An elided object is always readable, so it is preferred to an entry value.
    fn choose_description(&self, location: Option<VariableLocation>, ty: &Type) -> Option<VariableLocation> {
        if location.as_ref().is_some_and(|location| !location.needs_caller()) {
            return location;
        }
        find_determining_shape(self.codegen.program, ty).map(VariableLocation::for_elided_object).or(location)
    }

    fn locate_to_depth(&self, value: Value, offset: u32, depth: usize) -> Option<VariableLocation> {
        let inst = &self.body[value];
        if let Some(constant) = self.body.constant(value).or_else(|| Constant::from_singleton_type(&inst.ty))
        {
            return self.locate_constant(constant);
        }
        if let Some(location) = self.value_locations.get_location(value, offset) {
            return Some(VariableLocation { source: ValueSource::Stored(location), rep: inst.ty.rep() });
        }
        // A canonical body numbers its parameters first.
        if let Some(&Some((register, rep))) = self.parameter_registers.get(value.as_u32() as usize) {
            return Some(VariableLocation { source: ValueSource::EntryValue(register), rep });
        }
        let locate_operand =
            |index| self.locate_to_depth(*inst.args.get(index)?, offset, depth.checked_sub(1)?);
        let combine = |op, rep, operands| VariableLocation {
            source: ValueSource::Computed(op, Box::new(operands)),
            rep,
        };
        match DebugExpression::from_inst(inst)? {
            DebugExpression::Object(..) => None,
            DebugExpression::Capture(index) => {
                let (shape, field) = (self.body[inst.args[0]].ty.single_shape()?, Field::Capture(index));
                self.codegen.program.shape(shape).field(field)?;
                Some(
                    locate_operand(0)?
                        .select_field(self.codegen.data.layouts.get_field_placement(shape, field)),
                )
            }
            DebugExpression::Int(op) => {
                Some(combine(op, self.body[inst.args[0]].ty.rep(), [locate_operand(0)?, locate_operand(1)?]))
            }
            DebugExpression::RemoveBias => {
                let sources = [locate_operand(0)?.source, ValueSource::Constant(array::BIAS.to_bits())];
                Some(combine(
                    IntOp::Subtract,
                    Rep::Int64,
                    sources.map(|source| VariableLocation { source, rep: Rep::Int64 }),
                ))
            }
        }
    }

    fn is_unchanged_to_depth(&self, value: Value, code: &Range<u32>, depth: usize) -> bool {
        let inst = &self.body[value];
        self.value_locations.is_unchanged(value, code)
            && (depth == 0
                || DebugExpression::from_inst(inst).is_none()
                || inst.args.iter().all(|&operand| self.is_unchanged_to_depth(operand, code, depth - 1)))
    }

    fn locate_constant(&self, constant: Constant) -> Option<VariableLocation> {
        let statics = &self.codegen.data.statics;
        let (source, rep) = match constant {
            Constant::Nil => (ValueSource::Constant(NIL), Rep::Ref),
            Constant::Absent => (ValueSource::Constant(ABSENT), Rep::Ref),
            Constant::Bool(boolean) => (ValueSource::Constant(boolean.into()), Rep::Bool),
            Constant::Number(bits) => (ValueSource::Constant(bits), Rep::Number),
            Constant::Int(n) => (ValueSource::Constant((n as u32).into()), Rep::Int),
            Constant::Int64(n) => (ValueSource::Constant(n as u64), Rep::Int64),
            Constant::String(text) => (ValueSource::StaticObject(*statics.literals.get(&text)?), Rep::Ref),
            Constant::Closure(function) => {
                (ValueSource::StaticObject(*statics.closures.get(&function)?), Rep::Ref)
            }
        };
        Some(VariableLocation { source, rep })
    }
}

/// Returns the union of the types of `field` in the shapes of `objects`.
fn get_field_type(program: &Program, objects: &Type, field: Field) -> Type {
    let unlisted = if objects.is_finite() { Type::NEVER } else { Type::ANY };
    let listed = objects.shapes().iter().filter_map(|&shape| program.shape(shape).field(field));
    listed.fold(unlisted, |union, ty| &union | ty)
}

/// Returns a shape whose text is all that a debugger shows of each value of `ty`: a function, a class, or an instance
/// without fields.
fn find_determining_shape(program: &Program, ty: &Type) -> Option<Shape> {
    let &first = ty.shapes().first()?;
    let is_determined = |&shape: &Shape| {
        let data = program.shape(shape);
        let is_empty_instance = shape.kind() == ObjectKind::Instance
            && data.fields.iter().all(|(field, _)| *field == Field::Class);
        (shape.kind(), data.text) == (first.kind(), program.shape(first).text)
            && (shape.kind().is_callable() || is_empty_instance)
    };
    (ty.is_finite() && ty.is_subtype_of(&Type::OBJECT) && ty.shapes().iter().all(is_determined))
        .then_some(first)
}
