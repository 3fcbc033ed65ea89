//! The transfer function of each operation: its result type, and the types that it stores.

use brolga_abi::layout::ObjectKind;
use smallvec::SmallVec;

use super::analyzer::FunctionAnalyzer;
use super::global_types::AbstractLocation;
use super::recovery::RecoveryPolicy;
use super::solver::Solver;
use crate::ir::*;

type Types = SmallVec<[Type; 6]>;

impl FunctionAnalyzer<'_> {
    pub fn get_types(&self, values: &[Value]) -> Types {
        values.iter().map(|&value| self.types[value].clone()).collect()
    }
}

impl<Policy: RecoveryPolicy> Solver<'_, Policy> {
    /// Returns the result type of `inst`, which is unspecified if it has no result.
    pub fn transfer(&mut self, inst: &Inst, analyzer: &mut FunctionAnalyzer) -> Type {
        let arg = |index: usize| &analyzer.types[inst.args[index]];
        match &inst.op {
            Op::Const(constant) => self.program.get_constant_type(*constant),
            Op::Copy | Op::AddBias | Op::RemoveBias => arg(0).clone(),
            Op::LoadLocal(local) => match (&analyzer.body.locals[*local], &mut self.global_types) {
                (data, Some(global_types)) if data.has_inferred_type() => {
                    global_types.read(AbstractLocation::Local(analyzer.function, *local), analyzer.dependent)
                }
                (data, _) => data.ty.clone(),
            },
            Op::StoreLocal(local) if analyzer.body.locals[*local].has_inferred_type() => {
                self.store_global(AbstractLocation::Local(analyzer.function, *local), arg(0))
            }
            Op::LoadGlobal(global) => self.load_global(*global, analyzer),
            Op::StoreGlobal(global) => self.store_global(AbstractLocation::Global(*global), arg(0)),
            Op::DefineGlobal(global) => {
                self.write_location(AbstractLocation::Global(*global), arg(0));
                analyzer.definitions += 1;
                Type::NEVER
            }

            Op::Number(_) | Op::IntToNumber | Op::CallForeign(_) => Type::NUMBER,
            Op::Int(_) | Op::NumberToInt | Op::NumberToWrappedInt | Op::TruncateInt | Op::BoolToInt => {
                Type::INT
            }
            Op::Int64(_) | Op::ExtendInt | Op::RoundToInt64 => Type::INT64,
            Op::Splat | Op::Vector(_) | Op::LoadVector(_) => Type::VECTOR,
            Op::CompareNumbers(_)
            | Op::CompareInts(_)
            | Op::InBounds
            | Op::FitsBits(_)
            | Op::And
            | Op::Or
            | Op::EqualStrings => Type::BOOL,
            Op::Not => get_bool_type(arg(0).overlaps(&Type::FALSE), arg(0).overlaps(&Type::TRUE)),
            Op::Select => arg(1) | arg(2),
            Op::TableLookup(constants) => self.program.get_constant_type(constants[0]),
            Op::Is(test) => get_bool_type(
                arg(0).overlaps(&test.passes),
                !(arg(0) & &test.fails).is_subtype_of(&test.passes),
            ),
            Op::Identical | Op::Equal => {
                let must_be_equal = arg(0) == arg(1) && Constant::from_singleton_type(arg(0)).is_some();
                get_bool_type(arg(0).overlaps(arg(1)), !must_be_equal)
            }
            Op::Concat => Type::STRING,
            Op::Add(joining, _) => {
                let sum = &(arg(0) & arg(1)) & &Type::NUMBER;
                if joining.may_concatenate(arg(0), arg(1)) { &sum | &Type::STRING } else { sum }
            }

            Op::New(shape) => {
                for ((field, _), &value) in self.program.shape(*shape).fields.iter().zip(&inst.args) {
                    self.write_location(AbstractLocation::Field(*shape, *field), &analyzer.types[value]);
                }
                Type::from_shape(*shape)
            }
            Op::NewArray(shape) => Type::from_shape(*shape),
            Op::CopyArray => arg(0) & &Type::from_kind(ObjectKind::Array),
            Op::Load(access) => self.load_field(&(arg(0) & &access.objects), access.field, analyzer),
            Op::Store(access) => self.store_field(&(arg(0) & &access.objects), access.field, arg(1)),
            Op::LoadElement => {
                self.load_field(&(arg(0) & &Type::from_kind(ObjectKind::Array)), Field::Element, analyzer)
            }
            Op::StoreElement => {
                self.store_field(&(arg(0) & &Type::from_kind(ObjectKind::Array)), Field::Element, arg(2))
            }
            Op::AddKey => {
                let table = arg(0) & &Type::from_kind(ObjectKind::Array);
                self.store_field(&table, Field::Element, arg(2));
                table
            }

            Op::GetProperty(_)
            | Op::SetProperty(_)
            | Op::Lookup(_)
            | Op::Invoke(_)
            | Op::LookupInClass(_)
            | Op::BindMethod
            | Op::Call => self.transfer_generic(inst, analyzer),
            Op::CallDirect(callee) => self.analyze_call(*callee, &analyzer.get_types(&inst.args), analyzer),
            Op::CallNative(_) => self.call_native(&analyzer.get_types(&inst.args), analyzer),
            Op::Runtime(runtime_function) => {
                runtime_function.signature().result.map_or(Type::NEVER, Type::from_operand)
            }

            Op::Param
            | Op::Statement
            | Op::Unlikely
            | Op::Note(_)
            | Op::DebugValue(_)
            | Op::DebugExpression(..)
            | Op::StoreLocal(_)
            | Op::ClearElement
            | Op::StoreVector(_)
            | Op::CheckStack
            | Op::Check(..) => Type::NEVER,
            Op::Jump(_) | Op::Branch(_) | Op::Switch(_) | Op::Return | Op::Fail(_) | Op::Unreachable => {
                Type::NEVER
            }
        }
    }

    fn store_global(&mut self, location: AbstractLocation, ty: &Type) -> Type {
        self.write_location(location, ty);
        Type::NEVER
    }

    fn load_global(&mut self, global: GlobalId, analyzer: &FunctionAnalyzer) -> Type {
        let declared = &self.program.globals[global].ty;
        let Some(global_types) = &mut self.global_types else { return declared.clone() };
        if declared.overlaps(&Type::ABSENT) {
            if self.defined_after.get(&global).is_none_or(|&count| analyzer.definitions <= count) {
                global_types.read_before_definition.insert(global);
                return &global_types.read(AbstractLocation::Global(global), analyzer.dependent)
                    | &Type::ABSENT;
            }
        } else if [Type::NUMBER, Type::INT, Type::BOOL].contains(declared) {
            return declared.clone();
        }
        global_types.read(AbstractLocation::Global(global), analyzer.dependent)
    }

    pub fn load_field(&mut self, objects: &Type, field: Field, analyzer: &FunctionAnalyzer) -> Type {
        match &mut self.global_types {
            Some(global_types) if objects.is_finite() && field != Field::Capacity => {
                global_types.read_field(objects, field, analyzer.dependent)
            }
            _ => self.program.get_field_type(&Access { objects: objects.clone(), field }),
        }
    }

    pub fn store_field(&mut self, objects: &Type, field: Field, value: &Type) -> Type {
        if self.global_types.is_some() {
            if !objects.is_finite() {
                for shape in self.guess_shapes(objects) {
                    self.consume_fuel(1);
                    self.write_location(AbstractLocation::Field(shape, field), value);
                }
            }
            self.consume_fuel(objects.shapes().len());
            for &shape in objects.shapes() {
                self.write_location(AbstractLocation::Field(shape, field), value);
            }
        }
        Type::NEVER
    }
}

fn get_bool_type(may_hold: bool, may_fail: bool) -> Type {
    match (may_hold, may_fail) {
        (true, true) => Type::BOOL,
        (false, false) => Type::NEVER,
        (holds, _) => Type::from_bool(holds),
    }
}
