//! Evaluates users' expressions in a paused program, without changing it.

use std::cmp::Ordering;

use brolga_abi::layout::ObjectKind;
use brolga_driver::quote_string;
use brolga_mir::DebugType;
use brolga_runtime::observe::ValueRef;

use super::describe::Describer;
use super::view::{ProgramView, StackFrame, TypedValue};
use crate::error::reject_request;
use crate::expression::{Expression, Node, Operator};
use crate::protocol::StorageLocation;
use crate::{Result, Value, ValueKind};

const MAX_TEXT_BYTES: usize = 4096;
/// The maximum length of a string operand. A flattened rope could exceed available memory.
const MAX_STRING_BYTES: usize = 64 << 20;

/// An intermediate value. Computed strings are not allocated in the debuggee's heap.
enum Operand<'a> {
    TypedValue(TypedValue<'a>),
    String(String),
}

impl<'a> From<ValueRef<'a>> for Operand<'a> {
    fn from(value: ValueRef<'a>) -> Operand<'a> {
        Operand::TypedValue(value.into())
    }
}

pub struct Evaluator<'e, 'a> {
    describer: &'e Describer<'e, 'a>,
    view: &'e ProgramView<'a>,
    /// None when no function is active.
    frame: Option<StackFrame>,
    nodes: &'e [Node],
}

impl<'e, 'a> Evaluator<'e, 'a> {
    /// `frame` is an index, where 0 is the innermost.
    pub fn new(describer: &'e Describer<'e, 'a>, expression: &'e Expression, frame: usize) -> Self {
        let view = describer.view;
        Evaluator { describer, view, frame: view.frames().nth(frame), nodes: &expression.nodes }
    }

    pub fn evaluate_value(&self) -> Result<Value> {
        Ok(self.describe_operand(&self.evaluate_defined(self.nodes.len() - 1)?))
    }

    pub fn evaluate_condition(&self) -> Result<bool> {
        self.evaluate_truthiness(self.nodes.len() - 1)
    }

    /// Returns the location that the expression denotes, which may be uninitialised.
    pub fn evaluate_location(&self) -> Result<StorageLocation> {
        match self.evaluate_node(self.nodes.len() - 1)? {
            Operand::TypedValue(TypedValue { location: Some(location), .. }) => Ok(location),
            _ => reject_request("that is not a variable, a field or an element"),
        }
    }

    fn describe_operand(&self, operand: &Operand<'a>) -> Value {
        match operand {
            Operand::TypedValue(typed_value) => self.describer.describe_value(typed_value, MAX_TEXT_BYTES),
            Operand::String(text) => Value {
                kind: ValueKind::String,
                text: quote_string(text.bytes(), MAX_TEXT_BYTES),
                object: None,
            },
        }
    }

    fn evaluate_defined(&self, node: usize) -> Result<Operand<'a>> {
        let operand = self.evaluate_node(node)?;
        match (&operand, &self.nodes[node]) {
            (Operand::TypedValue(typed_value), Node::Name(name) | Node::Field(_, name))
                if typed_value.value.is_absent() =>
            {
                reject_request(format!("'{name}' has no value at this step"))
            }
            (Operand::TypedValue(typed_value), &Node::Index(list, index))
                if typed_value.value.is_absent() =>
            {
                self.reject_index(&self.evaluate_node(list)?, &self.evaluate_node(index)?)
            }
            _ => Ok(operand),
        }
    }

    fn evaluate_node(&self, node: usize) -> Result<Operand<'a>> {
        Ok(match &self.nodes[node] {
            Node::Number(bits) => ValueRef::from_number(f64::from_bits(*bits)).into(),
            Node::String(text) => Operand::String(text.clone()),
            Node::Name(name) => Operand::TypedValue(self.resolve_name(name)?),
            Node::Object(id) => self.describer.find_object(*id)?.into(),
            Node::Field(object, name) => self.get_field(&self.evaluate_defined(*object)?, name)?,
            Node::Index(collection, index) => {
                self.get_element(&self.evaluate_defined(*collection)?, &self.evaluate_defined(*index)?)?
            }
            Node::Count(operand) => {
                ValueRef::from_number(self.count_items(&self.evaluate_defined(*operand)?)? as f64).into()
            }
            Node::Negate(operand) => {
                ValueRef::from_number(-self.expect_number(&self.evaluate_defined(*operand)?)?).into()
            }
            Node::Not(operand) => ValueRef::from_bool(!self.evaluate_truthiness(*operand)?).into(),
            &Node::Binary(Operator::And, left, right) => {
                ValueRef::from_bool(self.evaluate_truthiness(left)? && self.evaluate_truthiness(right)?)
                    .into()
            }
            &Node::Binary(Operator::Or, left, right) => {
                ValueRef::from_bool(self.evaluate_truthiness(left)? || self.evaluate_truthiness(right)?)
                    .into()
            }
            &Node::Binary(operator, left, right) => {
                self.evaluate_binary(operator, &self.evaluate_defined(left)?, &self.evaluate_defined(right)?)?
            }
        })
    }

    fn evaluate_truthiness(&self, node: usize) -> Result<bool> {
        let Operand::TypedValue(TypedValue { value, .. }) = self.evaluate_defined(node)? else {
            return Ok(true);
        };
        Ok(value != ValueRef::NIL && value.as_bool() != Some(false) && value.as_number() != Some(0.0))
    }

    fn resolve_name(&self, name: &str) -> Result<TypedValue<'a>> {
        let debuggee = self.view.debuggee;
        let global = || debuggee.globals.get(name).map(|&global| self.view.read_global(global));
        let constant = || match name {
            "true" | "false" => Some(ValueRef::from_bool(name == "true").into()),
            "Infinity" => Some(ValueRef::from_number(f64::INFINITY).into()),
            _ if name == "nil" || name == debuggee.program.dialect.nil_text => Some(ValueRef::NIL.into()),
            _ => debuggee.program.enumerations.iter().find_map(|(id, enumeration)| {
                let index = enumeration.literals.iter().position(|literal| literal == name)?;
                Some(TypedValue {
                    debug_type: DebugType::Enumeration(id),
                    ..ValueRef::from_number(index as f64).into()
                })
            }),
        };
        let found = match self.frame.filter(|frame| self.view.is_declared(frame, name)) {
            Some(frame) => self.view.find_variable(&frame, name),
            None => global().or_else(constant),
        };
        found.map_or_else(|| reject_request(format!("there is no variable '{name}' here")), Ok)
    }

    fn get_field(&self, operand: &Operand<'a>, name: &str) -> Result<Operand<'a>> {
        let found = match *operand {
            Operand::TypedValue(TypedValue { value, .. }) => match value.kind() {
                Some(ObjectKind::Dict) if self.view.debuggee.program.dialect.has_string_keys() => {
                    return self.get_element(operand, &Operand::String(name.to_owned()));
                }
                Some(ObjectKind::Instance) => self.view.debuggee.texts.get(name).map(|name| TypedValue {
                    location: self
                        .view
                        .get_identity(value)
                        .map(|id| StorageLocation::Property(id, name.as_u32())),
                    ..self.view.paused.get_property(value, name.as_u32()).unwrap_or(ValueRef::ABSENT).into()
                }),
                _ => self
                    .view
                    .list_captures(value)
                    .into_iter()
                    .find_map(|(field_name, typed_value)| (field_name == name).then_some(typed_value)),
            },
            Operand::String(_) => None,
        };
        found
            .map(Operand::TypedValue)
            .map_or_else(|| self.reject_operand(operand, &format!("has no field '{name}'")), Ok)
    }

    /// Returns an absent value for a list index that is out of range in Lox, because it is still a location.
    fn get_element(&self, collection: &Operand<'a>, index: &Operand<'a>) -> Result<Operand<'a>> {
        let position = || match self.expect_number(index)? {
            number if number >= 0.0 && number.fract() == 0.0 => Ok(number as usize),
            _ => self.reject_operand(index, "is not a valid index"),
        };
        let has_checked_indices = self.view.debuggee.has_checked_indices;
        if let Some(text) = self.read_string(collection)? {
            return match text.chars().nth(position()?) {
                Some(character) => Ok(Operand::String(character.into())),
                None if has_checked_indices => self.reject_index(collection, index),
                None => Ok(ValueRef::NIL.into()),
            };
        }
        match *collection {
            Operand::TypedValue(TypedValue { value: list, .. }) if list.kind() == Some(ObjectKind::List) => {
                let (position, missing) =
                    (position()?, if has_checked_indices { ValueRef::ABSENT } else { ValueRef::NIL });
                Ok(Operand::TypedValue(TypedValue {
                    location: self.view.get_identity(list).map(|id| StorageLocation::Element(id, position)),
                    ..self.view.paused.get_element(list, position).unwrap_or(missing).into()
                }))
            }
            Operand::TypedValue(TypedValue { value, .. }) if value.kind() == Some(ObjectKind::Dict) => {
                self.get_entry(value, index)
            }
            _ => self.reject_operand(collection, "has no elements"),
        }
    }

    fn get_entry(&self, dictionary: ValueRef<'a>, operand: &Operand<'a>) -> Result<Operand<'a>> {
        let view = self.view;
        let key = match (self.read_string(operand)?, operand) {
            (Some(text), _) => view.convert_string_key(text),
            (_, Operand::TypedValue(TypedValue { value, .. }))
                if value.as_number().is_some() || !view.debuggee.program.dialect.has_string_keys() =>
            {
                view.convert_key(*value)
            }
            _ => return self.reject_operand(operand, "is not a key"),
        };
        let found = match operand {
            Operand::TypedValue(TypedValue { value, .. })
                if value.kind().is_some_and(|kind| kind != ObjectKind::String) =>
            {
                view.paused.find_entry(dictionary, *value)
            }
            _ => view.find_entry(dictionary, &key),
        };
        let location = view.get_identity(dictionary).map(|id| StorageLocation::Entry(id, key));
        Ok(Operand::TypedValue(TypedValue { location, ..found.unwrap_or(ValueRef::NIL).into() }))
    }

    fn reject_index<T>(&self, sequence: &Operand<'a>, index: &Operand<'a>) -> Result<T> {
        self.reject_operand(
            index,
            &format!("is not a valid index: the length is {}", self.count_items(sequence)?),
        )
    }

    fn count_items(&self, operand: &Operand<'a>) -> Result<usize> {
        match (self.read_string(operand)?, operand) {
            (Some(text), _) => Ok(text.chars().count()),
            (_, Operand::TypedValue(typed_value)) if self.view.get_identity(typed_value.value).is_some() => {
                Ok(self.view.count_children(typed_value.value))
            }
            _ => self.reject_operand(operand, "is not a string or a collection"),
        }
    }

    fn evaluate_binary(
        &self,
        operator: Operator,
        left: &Operand<'a>,
        right: &Operand<'a>,
    ) -> Result<Operand<'a>> {
        let texts = self.read_string(left)?.zip(self.read_string(right)?);
        let numbers = || Ok::<_, crate::Error>((self.expect_number(left)?, self.expect_number(right)?));
        let order = || match &texts {
            Some((left, right)) => Ok(Some(left.cmp(right))),
            None => numbers().map(|(left, right)| left.partial_cmp(&right)),
        };
        let is_equal = || match (order(), left, right) {
            (Ok(order), ..) => order == Some(Ordering::Equal),
            (_, Operand::TypedValue(left), Operand::TypedValue(right)) => left.value == right.value,
            _ => false,
        };
        let compare =
            |predicate: fn(Ordering) -> bool| Ok(ValueRef::from_bool(order()?.is_some_and(predicate)).into());
        let calculate = |result: fn(f64, f64) -> f64| {
            numbers().map(|(left, right)| ValueRef::from_number(result(left, right)).into())
        };
        match operator {
            Operator::Equal | Operator::NotEqual => {
                Ok(ValueRef::from_bool(is_equal() == (operator == Operator::Equal)).into())
            }
            Operator::Less => compare(Ordering::is_lt),
            Operator::LessOrEqual => compare(Ordering::is_le),
            Operator::Greater => compare(Ordering::is_gt),
            Operator::GreaterOrEqual => compare(Ordering::is_ge),
            Operator::Add if let Some((left, right)) = &texts => {
                Ok(Operand::String(format!("{left}{right}")))
            }
            Operator::Add => calculate(|left, right| left + right),
            Operator::Subtract => calculate(|left, right| left - right),
            Operator::Multiply => calculate(|left, right| left * right),
            Operator::Divide if is_integer(left) && numbers()?.1.fract() == 0.0 => {
                calculate(|left, right| (left / right).trunc())
            }
            Operator::Divide => calculate(|left, right| left / right),
            Operator::Remainder => calculate(|left, right| left % right),
            Operator::And | Operator::Or => unreachable!("these do not evaluate both operands"),
        }
    }

    fn expect_number(&self, operand: &Operand<'a>) -> Result<f64> {
        match operand {
            Operand::TypedValue(typed_value) if let Some(number) = typed_value.value.as_number() => {
                Ok(number)
            }
            _ => self.reject_operand(operand, "is not a number"),
        }
    }

    /// Returns the text of a string or character operand, or `None` for another type.
    fn read_string(&self, operand: &Operand<'a>) -> Result<Option<String>> {
        let typed_value = match operand {
            Operand::String(text) => return Ok(Some(text.clone())),
            Operand::TypedValue(typed_value) => typed_value,
        };
        if typed_value.debug_type == DebugType::Character {
            return Ok(typed_value.value.as_number().map(|code| char::from(code as u8).into()));
        }
        let Some(bytes) = self.view.paused.string_bytes(typed_value.value) else { return Ok(None) };
        let bytes: Vec<u8> = bytes.take(MAX_STRING_BYTES + 1).collect();
        if bytes.len() > MAX_STRING_BYTES {
            return reject_request(format!(
                "an expression cannot use a string of more than {} MiB",
                MAX_STRING_BYTES >> 20
            ));
        }
        Ok(Some(String::from_utf8_lossy(&bytes).into_owned()))
    }

    fn reject_operand<T>(&self, operand: &Operand<'a>, reason: &str) -> Result<T> {
        reject_request(format!("{} {reason}", self.describe_operand(operand).text))
    }
}

/// Returns true if `operand` is a variable of an integer type, for which division truncates.
fn is_integer(operand: &Operand) -> bool {
    matches!(operand, Operand::TypedValue(TypedValue { debug_type: DebugType::Integer, .. }))
}
