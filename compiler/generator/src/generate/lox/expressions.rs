//! Expressions. Each operation is parenthesised, so any result can be an operand.

use super::{Generator, SIGNATURE_COUNT, ValueType};
use crate::Feature;
use crate::generate::RandomChoice;

const SMALL_NUMBERS: &[&str] = &["0", "1", "1", "2", "2", "3", "5", "10", "0.5", "(-1)"];
const EDGE_CASE_NUMBERS: &[&str] = &[
    "(-0)",
    "(0 / 0)",
    "(-(0 / 0))",
    "(1 / 0)",
    "0.1",
    "2147483647",
    "4294967296",
    "6755399441055744",
    "9007199254740992",
    "1000000000000000000000",
];
const STRINGS: &[&str] = &[
    "\"\"",
    "\"a\"",
    "\"b\"",
    "\"ab\"",
    "\"é\"",
    "\"seven b\"",
    "\"a string of more than a few words' length\"",
];
/// Strings on which the string methods and `num` have edge cases.
const LIBRARY_STRINGS: &[&str] = &[
    "\",\"",
    "\"a,b,,é\"",
    "\" -12.5e1 \"",
    "\"7\"",
    "\"Straße 鶴 🐦 ΟΔΟΣ\"",
    "\"\u{ff21}\"",
    "\"🐦\"",
    "\"a\\b\"",
    r#"`\t\"a\"\u{a0}`"#,
];

impl ValueType {
    pub(super) fn accepts(self, other: ValueType) -> bool {
        self == other
            || self == ValueType::Any
            || (self, other) == (ValueType::ObjectOrNil, ValueType::Object)
    }
}

impl Generator<'_> {
    pub(super) fn generate_expression(&mut self, ty: ValueType) -> String {
        let depth = self.random.choose_from(&[0, 1, 1, 2, 2, 3]);
        self.generate_operand(ty, depth)
    }

    pub(super) fn generate_operand(&mut self, mut ty: ValueType, depth: usize) -> String {
        if self.random.u32(..1000) < self.type_error_rate
            || (ty == ValueType::Any && self.random.flip_percent(60))
        {
            ty = self.choose_type();
        }
        let Some(depth) = depth.checked_sub(1) else { return self.generate_leaf(ty) };
        let is_collection = matches!(ty, ValueType::List(_) | ValueType::Map(..));
        if self.is_extended() && self.random.flip_percent(if is_collection { 60 } else { 35 }) {
            return self.generate_extended_operation(ty, depth);
        }
        let found = match self.random.u32(..20) {
            0..=2 if self.has_feature(Feature::Fields) => self.generate_field_load(ty, depth),
            3..=5 => self.generate_function_call(ty, depth),
            6..=8 if self.has_feature(Feature::Methods) => self.generate_method_call(ty, depth),
            9 => self.generate_side_effect(ty, depth),
            10 if self.has_feature(Feature::ControlFlow) => {
                let condition = self.generate_operand(ValueType::Bool, depth);
                Some(format!(
                    "({condition} and {} or {})",
                    self.generate_operand(ty, depth),
                    self.generate_operand(ty, depth)
                ))
            }
            11 if ty == ValueType::Number => self.generate_kernel_call(depth),
            _ => None,
        };
        found.unwrap_or_else(|| self.generate_operation(ty, depth))
    }

    pub(super) fn generate_leaf(&mut self, ty: ValueType) -> String {
        if self.context.has_this && ty.accepts(ValueType::Object) && self.random.flip_percent(50) {
            return "this".to_owned();
        }
        match self.find_variable(|variable| ty.accepts(variable.ty)) {
            Some(variable) if self.random.flip_percent(75) => variable.name,
            _ => self.generate_trivial_value(ty),
        }
    }

    /// Returns a literal, a variable or a simple construction of type `ty`.
    pub(super) fn generate_trivial_value(&mut self, ty: ValueType) -> String {
        let variable = self.find_variable(|variable| variable.ty == ty).map(|variable| variable.name);
        match ty {
            ValueType::Number if self.random.flip_percent(8) => {
                self.random.choose_from(EDGE_CASE_NUMBERS).to_owned()
            }
            ValueType::Number => self.random.choose_from(SMALL_NUMBERS).to_owned(),
            ValueType::String if self.is_extended() && self.random.bool() => {
                self.random.choose_from(LIBRARY_STRINGS).to_owned()
            }
            ValueType::List(_) | ValueType::Map(..) => {
                self.generate_collection_literal(ty, Self::generate_trivial_value)
            }
            ValueType::String => self.random.choose_from(STRINGS).to_owned(),
            ValueType::Bool => self.random.bool().to_string(),
            ValueType::ObjectOrNil | ValueType::Any => "nil".to_owned(),
            ValueType::Function(_) | ValueType::Class => variable.unwrap_or_else(|| "Blank".to_owned()),
            ValueType::Object => variable.unwrap_or_else(|| self.generate_construction(0)),
        }
    }

    fn generate_construction(&mut self, depth: usize) -> String {
        if self.variables.iter().all(|variable| variable.ty != ValueType::Class) {
            return "Blank()".to_owned();
        }
        let class = self.generate_operand(ValueType::Class, depth);
        self.generate_call(&class, &self.initializer.clone(), depth)
    }

    fn generate_operation(&mut self, ty: ValueType, depth: usize) -> String {
        let (operators, operands): (&[&str], [ValueType; 2]) = match (ty, self.random.u32(..10)) {
            (ValueType::Number, 0) => return format!("(-{})", self.generate_operand(ty, depth)),
            // A constant operand exposes a rewrite that rounds differently.
            (ValueType::Number, 1 | 2) => {
                let operation = self
                    .random
                    .choose_from(&["/ 3", "/ 10", "/ 49", "/ 4", "* 0.1", "+ 0.1", "+ 0", "* 0", "* 1"]);
                return format!("({} {operation})", self.generate_operand(ty, depth));
            }
            (ValueType::Number, _) => (&["+", "+", "-", "-", "*", "/"], [ty; 2]),
            (ValueType::String, _) => (&["+"], [ty; 2]),
            (ValueType::Bool, 0) => return format!("(!{})", self.generate_operand(ValueType::Any, depth)),
            (ValueType::Bool, 1..=4) => (&["<", "<=", ">", ">="], [ValueType::Number; 2]),
            (ValueType::Bool, 5..=6) => (&["==", "!="], [self.choose_type(); 2]),
            (ValueType::Bool, 7) => (&["==", "!="], [ValueType::Any; 2]),
            (ValueType::Bool, _) | (ValueType::Any, 0..=4) => (&["and", "or"], [ty; 2]),
            (ValueType::Any, 5) => {
                let operand = self.generate_leaf(ty);
                return format!("({operand} + {operand})");
            }
            (ValueType::Object, 0) => (&["or"], [ValueType::ObjectOrNil, ty]),
            (ValueType::Object | ValueType::ObjectOrNil, 1..=6) => return self.generate_construction(depth),
            (ValueType::Function(signature), 0..=4) => {
                return self
                    .generate_method_access(|candidate| candidate == signature, depth)
                    .map_or_else(|| self.generate_leaf(ty), |(method, _)| method);
            }
            _ => return self.generate_leaf(ty),
        };
        let [left, right] = operands.map(|ty| self.generate_operand(ty, depth));
        format!("({left} {} {right})", self.random.choose_from(operators))
    }

    pub(super) fn choose_field(&mut self, ty: ValueType) -> Option<usize> {
        let candidates: Vec<usize> =
            (0..self.fields.len()).filter(|&index| ty.accepts(self.fields[index])).collect();
        self.random.choice(candidates)
    }

    fn generate_field_load(&mut self, ty: ValueType, depth: usize) -> Option<String> {
        let index = self.choose_field(ty)?;
        Some(format!("{}.x{index}", self.generate_receiver(depth)))
    }

    pub(super) fn generate_receiver(&mut self, depth: usize) -> String {
        let ty = if self.random.flip_percent(8) { ValueType::ObjectOrNil } else { ValueType::Object };
        self.generate_operand(ty, depth)
    }

    pub(super) fn generate_field_store(&mut self, index: usize, depth: usize) -> String {
        format!(
            "{}.x{index} = {}",
            self.generate_receiver(depth.min(1)),
            self.generate_operand(self.fields[index], depth)
        )
    }

    /// Returns an assignment expression, which exposes the order of evaluation.
    fn generate_side_effect(&mut self, ty: ValueType, depth: usize) -> Option<String> {
        if self.has_feature(Feature::Fields) && self.random.flip_percent(30) {
            let index = self.choose_field(ty)?;
            return Some(format!("({})", self.generate_field_store(index, depth)));
        }
        let variable = self.find_variable(|variable| variable.is_assignable && ty.accepts(variable.ty))?;
        Some(format!("({} = {})", variable.name, self.generate_operand(variable.ty, depth)))
    }

    fn find_signatures_returning(&self, ty: ValueType) -> Vec<usize> {
        (0..SIGNATURE_COUNT).filter(|&index| ty.accepts(self.signatures[index].result)).collect()
    }

    fn generate_function_call(&mut self, ty: ValueType, depth: usize) -> Option<String> {
        let signature = self.random.choice(self.find_signatures_returning(ty))?;
        self.find_variable(|variable| variable.ty == ValueType::Function(signature))?;
        let callee = self.generate_operand(ValueType::Function(signature), depth);
        Some(self.generate_call(&callee, &self.signatures[signature].parameters.clone(), depth))
    }

    fn generate_kernel_call(&mut self, depth: usize) -> Option<String> {
        let name = self.random.choice(&self.kernel_names)?.clone();
        Some(self.generate_call(&name, &[ValueType::Number; 2], depth))
    }

    fn generate_method_call(&mut self, ty: ValueType, depth: usize) -> Option<String> {
        let candidates = self.find_signatures_returning(ty);
        let (callee, signature) =
            self.generate_method_access(|signature| candidates.contains(&signature), depth)?;
        Some(self.generate_call(&callee, &self.signatures[signature].parameters.clone(), depth))
    }

    /// Returns a method access and the index of its signature.
    fn generate_method_access(
        &mut self,
        is_candidate: impl Fn(usize) -> bool,
        depth: usize,
    ) -> Option<(String, usize)> {
        let is_super = self.context.has_super && self.random.flip_percent(40);
        let end = match self.context.method {
            Some(current) if self.random.flip_percent(95) => current + usize::from(is_super),
            _ => self.methods.len(),
        };
        let index = self
            .random
            .choice((0..end).filter(|&index| is_candidate(self.methods[index])).collect::<Vec<_>>())?;
        let receiver = if is_super { "super".to_owned() } else { self.generate_receiver(depth) };
        Some((format!("{receiver}.m{index}"), self.methods[index]))
    }

    pub(super) fn generate_call(&mut self, callee: &str, parameters: &[ValueType], depth: usize) -> String {
        let mut arguments: Vec<String> =
            parameters.iter().map(|&ty| self.generate_operand(ty, depth)).collect();
        if self.random.u32(..5000) < self.type_error_rate && arguments.pop().is_none() {
            arguments.push("nil".to_owned());
        }
        format!("{callee}({})", arguments.join(", "))
    }
}
