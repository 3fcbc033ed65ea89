//! Lox's variables, as the debugging oracle compares them.

use std::collections::BTreeMap;
use std::iter;

use fastrand::Rng;

use super::{Interpreter, Value};
use crate::reference::InterpreterState;
use crate::reference::inspection::Inspect;
use crate::reference::stops::{Query, Variables, format_exact_number, format_string_key};

const MAX_INCREMENTED: f64 = 1000.0;
const MAX_PATH_LENGTH: usize = 4;
/// The number of random paths among which an assignment finds its target and its source.
const PATH_ATTEMPTS: usize = 16;

impl Inspect for Interpreter<'_> {
    fn state_mut(&mut self) -> &mut InterpreterState {
        &mut self.state
    }

    fn collect_variables(&self, frame: usize) -> [Variables; 2] {
        let activation = self.activations[frame];
        let [mut own, mut enclosing] = [Variables::new(), Variables::new()];
        let mut is_local = true;
        for index in iter::successors(activation.scope.newest, |&index| self.locals[index].previous) {
            is_local &= Some(index) != activation.newest_enclosing;
            let local = &self.locals[index];
            if !own.contains_key(local.name) {
                let variables = if is_local { &mut own } else { &mut enclosing };
                variables
                    .entry(local.name.to_owned())
                    .or_insert_with(|| self.format_with_members(&local.value));
            }
        }
        [own, enclosing]
    }

    /// Debuggers show only the globals that the program declares, and not the library values that those replace.
    fn collect_globals(&self) -> Variables {
        self.globals
            .iter()
            .filter(|&(name, value)| {
                self.declared_globals.contains(name) && self.library.get(name) != Some(value)
            })
            .map(|(&name, value)| (name.to_owned(), self.format_with_members(value)))
            .collect()
    }

    fn increment_variable(&mut self, frame: usize, name: &str) -> Option<i32> {
        match self.resolve_variable(name, self.activations[frame].scope) {
            Ok(Value::Number(number)) if number.fract() == 0.0 && number.abs() < MAX_INCREMENTED => {
                *number += 1.0;
                Some(*number as i32)
            }
            _ => None,
        }
    }

    fn generate_query(&mut self, frame: usize, names: &[&String], rng: &mut Rng) -> Option<Query> {
        let (left, left_value) = self.choose_path(frame, names, rng)?;
        let (right, right_value) = self.choose_path(frame, names, rng)?;
        let (source, value) = match rng.u8(..8) {
            0 => (format!("{left} == {right}"), Value::Bool(left_value == right_value)),
            1 => (format!("{left} != {left}"), Value::Bool(left_value != left_value.clone())),
            2 => (format!("{left} == nil"), Value::Bool(left_value == Value::Nil)),
            3 => {
                (format!("{left} and {right}"), if left_value.is_truthy() { right_value } else { left_value })
            }
            4 => (
                format!("!{left} or {right}"),
                if left_value.is_truthy() { right_value } else { Value::Bool(true) },
            ),
            _ => (left, left_value),
        };
        Some(Query { source, expected: self.format_summary(&value) })
    }

    /// A string replaces a string, and an instance one of its class, so that most programs go on without an error.
    fn assign_reference(
        &mut self,
        frame: usize,
        names: &[&String],
        is_performed: bool,
        rng: &mut Rng,
    ) -> Option<String> {
        let mut paths = iter::repeat_with(|| self.choose_path_with_location(frame, names, rng))
            .take(PATH_ATTEMPTS)
            .flatten()
            .collect::<Vec<_>>();
        paths.retain(|(source, _, value)| {
            source != "this" && matches!(value, Value::String(_) | Value::Instance(_))
        });
        let (target, location, old_value) = paths.pop()?;
        let (source, value) = match old_value {
            Value::Instance(old) => paths.into_iter().find_map(|(source, _, value)| match value {
                Value::Instance(new) if self.instances[new].class == self.instances[old].class => {
                    Some((source, value))
                }
                _ => None,
            })?,
            _ => {
                let text = format!("assigned {}", rng.u16(..));
                (format!("\"{text}\""), Value::String(text.into()))
            }
        };
        let slot = match location {
            Location::Variable => self.resolve_variable(&target, self.activations[frame].scope).ok()?,
            Location::Field(instance, name) => self.instances[instance].fields.get_mut(name.as_str())?,
            Location::Element(list, index) => &mut self.lists[list][index],
            Location::Entry(map, index) => &mut self.maps[map].entries[index].1,
        };
        if is_performed {
            *slot = value;
        }
        Some(format!("{target} = {source}"))
    }
}

/// Where the value at the end of a path is stored.
enum Location {
    Variable,
    Field(usize, String),
    Element(usize, usize),
    Entry(usize, usize),
}

impl Interpreter<'_> {
    fn choose_path(&mut self, frame: usize, names: &[&String], rng: &mut Rng) -> Option<(String, Value)> {
        self.choose_path_with_location(frame, names, rng).map(|(source, _, value)| (source, value))
    }

    /// Returns the source, the location and the value of a random path, such as `a.b[0]`.
    fn choose_path_with_location(
        &mut self,
        frame: usize,
        names: &[&String],
        rng: &mut Rng,
    ) -> Option<(String, Location, Value)> {
        let mut source = rng.choice(names)?.to_string();
        let mut value = self.resolve_variable(&source, self.activations[frame].scope).ok()?.clone();
        let mut location = Location::Variable;
        for _ in 0..rng.usize(..=MAX_PATH_LENGTH) {
            let Some(member) = self.choose_member(&value, rng) else { break };
            source += &member.0;
            (_, location, value) = member;
        }
        Some((source, location, value))
    }

    /// Returns the selector, the location and the value of a random member of `value`.
    fn choose_member(&self, value: &Value, rng: &mut Rng) -> Option<(String, Location, Value)> {
        match *value {
            Value::Instance(instance) => {
                let fields: BTreeMap<_, _> = self.instances[instance].fields.iter().collect();
                let (name, field) = rng.choice(fields)?;
                Some((format!(".{name}"), Location::Field(instance, name.to_string()), field.clone()))
            }
            Value::List(list) => {
                let (index, element) = rng.choice(self.lists[list].iter().enumerate())?;
                Some((format!("[{index}]"), Location::Element(list, index), element.clone()))
            }
            Value::Map(map) => {
                let (index, (key, entry)) = rng.choice(self.maps[map].entries.iter().enumerate())?;
                let literal = match key {
                    Value::String(text)
                        if text.chars().all(|character| character.is_alphanumeric() || character == ' ') =>
                    {
                        format!("\"{text}\"")
                    }
                    Value::Number(number) if number.is_finite() => self.format_value(key).ok()?,
                    Value::Nil | Value::Bool(_) => self.format_value(key).ok()?,
                    _ => return None,
                };
                Some((format!("[{literal}]"), Location::Entry(map, index), entry.clone()))
            }
            _ => None,
        }
    }

    /// Formats `value` and its fields, elements or entries, which are in stable order of their names.
    fn format_with_members(&self, value: &Value) -> String {
        let mut members: Vec<(String, &Value)> = match *value {
            Value::Instance(index) => {
                self.instances[index].fields.iter().map(|(&name, value)| (name.to_owned(), value)).collect()
            }
            Value::List(list) => (0..).map(|index: usize| index.to_string()).zip(&self.lists[list]).collect(),
            Value::Map(map) => {
                self.maps[map].entries.iter().map(|(key, value)| (self.format_key(key), value)).collect()
            }
            _ => Vec::new(),
        };
        members.sort_by(|left, right| left.0.cmp(&right.0));
        members.into_iter().fold(self.format_summary(value), |text, (name, member)| {
            format!("{text} {name}={}", self.format_summary(member))
        })
    }

    fn format_key(&self, key: &Value) -> String {
        match key {
            Value::String(text) => format_string_key(text),
            Value::Number(_) => self.format_value(key).expect("a number's text is short"),
            _ => self.format_summary(key),
        }
    }

    fn format_summary(&self, value: &Value) -> String {
        match value {
            Value::Number(number) => format_exact_number(*number),
            Value::String(text) => format!("'{text}'"),
            Value::List(_) => "list".to_owned(),
            Value::Map(_) => "dictionary".to_owned(),
            _ => self.format_value(value).expect("the text of a value without elements is short"),
        }
    }
}
