//! The built-in methods of lists, maps and strings.

use std::ops::Range;

use super::collections::{MAX_LIST_LENGTH, convert_character};
use super::library::{Signature, check_arguments};
use super::{Interpreter, Value};
use crate::reference::{EvalResult, Termination, raise_error};

#[rustfmt::skip]
const LIST_METHODS: &[Signature] = &[
    ("append", "v"), ("pop", ""), ("insert", "nv"), ("removeAt", "n"), ("indexOf", "v"), ("slice", "nn"),
    ("join", "s"), ("map", "f"), ("filter", "f"), ("reverse", ""), ("sort", "f"),
];
const MAP_METHODS: &[Signature] = &[("has", "v"), ("remove", "v"), ("keys", ""), ("values", "")];
#[rustfmt::skip]
const STRING_METHODS: &[Signature] = &[
    ("indexOf", "s"), ("slice", "nn"), ("split", "s"), ("lines", ""), ("trim", ""), ("startsWith", "s"),
    ("endsWith", "s"), ("replace", "ss"), ("upper", ""), ("lower", ""),
];

fn find_method(receiver: &Value, name: &str) -> Option<Signature> {
    let methods = match receiver {
        Value::List(_) => LIST_METHODS,
        Value::Map(_) => MAP_METHODS,
        Value::String(_) => STRING_METHODS,
        _ => return None,
    };
    methods.iter().copied().find(|signature| signature.0 == name)
}

impl Interpreter<'_> {
    pub(super) fn bind_builtin_method(&mut self, receiver: Value, name: &str) -> Option<Value> {
        let (name, _) = find_method(&receiver, name)?;
        self.builtin_methods.push((receiver, name));
        Some(Value::BuiltinMethod(self.builtin_methods.len() - 1))
    }

    pub(super) fn call_builtin_method(
        &mut self,
        receiver: &Value,
        name: &str,
        arguments: &[Value],
    ) -> EvalResult<Value> {
        if name != "sort" || !arguments.is_empty() {
            check_arguments(find_method(receiver, name).expect("the method was bound"), arguments)?;
        }
        match *receiver {
            Value::List(list) => self.call_list_method(list, name, arguments),
            Value::Map(map) => self.call_map_method(map, name, arguments),
            Value::String(ref text) => self.call_string_method(text, name, arguments),
            _ => unreachable!("no other value has built-in methods"),
        }
    }

    fn call_list_method(&mut self, list: usize, name: &str, arguments: &[Value]) -> EvalResult<Value> {
        let receiver = Value::List(list);
        match (name, arguments) {
            ("append" | "insert", _) if self.lists[list].len() == MAX_LIST_LENGTH => {
                return Err(Termination::Aborted);
            }
            ("append", [value]) => self.lists[list].push(value.clone()),
            ("insert", [index, value]) => {
                let index = self.convert_index(&receiver, index, 1)?;
                self.lists[list].insert(index, value.clone());
            }
            ("reverse", []) => self.lists[list].reverse(),
            ("sort", []) => self.sort_naturally(list)?,
            ("sort", [is_less]) => self.sort_with_comparator(list, is_less)?,
            _ => return self.compute_list_method(list, name, arguments),
        }
        Ok(Value::Nil)
    }

    /// Calls a list method that has a result.
    fn compute_list_method(&mut self, list: usize, name: &str, arguments: &[Value]) -> EvalResult<Value> {
        let (receiver, elements) = (Value::List(list), &self.lists[list]);
        match (name, arguments) {
            ("pop", []) => {
                self.lists[list].pop().map_or_else(|| raise_error("Can't pop from an empty list."), Ok)
            }
            ("removeAt", [index]) => {
                let index = self.convert_index(&receiver, index, 0)?;
                Ok(self.lists[list].remove(index))
            }
            ("indexOf", [value]) => {
                Ok(convert_found_index(elements.iter().position(|element| element == value)))
            }
            ("slice", &[Value::Number(start), Value::Number(end)]) => {
                self.new_list(elements[clamp_range(start, end, elements.len())?].to_vec())
            }
            ("join", [Value::String(separator)]) => {
                let texts: EvalResult<Vec<String>> =
                    elements.iter().map(|element| self.format_value(element)).collect();
                Value::new_string(texts?.join(separator))
            }
            ("map" | "filter", [function]) => {
                let (mut cursor, mut results) = (self.create_cursor(receiver)?, Vec::new());
                while let Some(element) = self.advance_cursor(&mut cursor)? {
                    let result = self.call_function(function.clone(), vec![element.clone()])?;
                    results.extend(if name == "map" {
                        Some(result)
                    } else {
                        result.is_truthy().then_some(element)
                    });
                }
                self.new_list(results)
            }
            _ => unreachable!("the arguments match the signature of '{name}'"),
        }
    }

    fn call_map_method(&mut self, map: usize, name: &str, arguments: &[Value]) -> EvalResult<Value> {
        let map = &mut self.maps[map];
        let (keys, values) = match (name, arguments) {
            ("has", [key]) => return Ok(Value::Bool(map.find_index(key).is_some())),
            ("remove", [key]) => {
                let Some(index) = map.find_index(key) else { return Ok(Value::Nil) };
                map.change_count += 1;
                return Ok(map.entries.remove(index).1);
            }
            _ => map.entries.iter().cloned().unzip(),
        };
        self.new_list(if name == "keys" { keys } else { values })
    }

    fn call_string_method(&mut self, text: &str, name: &str, arguments: &[Value]) -> EvalResult<Value> {
        use Value::{Bool, Number, String};
        match (name, arguments) {
            ("indexOf", [String(part)]) => {
                Ok(convert_found_index(text.split_once(&**part).map(|(before, _)| before.chars().count())))
            }
            ("slice", &[Number(start), Number(end)]) => {
                let characters: Vec<char> = text.chars().collect();
                Value::new_string(std::string::String::from_iter(
                    &characters[clamp_range(start, end, characters.len())?],
                ))
            }
            ("split", [String(separator)]) if separator.is_empty() => {
                self.new_list(text.chars().map(convert_character).collect())
            }
            ("split", [String(separator)]) => {
                self.new_list(text.split(&**separator).map(|part| String(part.into())).collect())
            }
            ("lines", []) => self.new_list(text.lines().map(|line| String(line.into())).collect()),
            ("trim", []) => Value::new_string(text.trim()),
            ("startsWith", [String(prefix)]) => Ok(Bool(text.starts_with(&**prefix))),
            ("endsWith", [String(suffix)]) => Ok(Bool(text.ends_with(&**suffix))),
            ("replace", [String(old), String(new)]) => Value::new_string(text.replace(&**old, new)),
            ("upper", []) => Value::new_string(text.to_uppercase()),
            ("lower", []) => Value::new_string(text.to_lowercase()),
            _ => unreachable!("the arguments match the signature of '{name}'"),
        }
    }
}

fn convert_found_index(index: Option<usize>) -> Value {
    Value::Number(index.map_or(-1.0, |index| index as f64))
}

/// Returns the part of `0..length` that the arguments of `slice` select.
fn clamp_range(start: f64, end: f64, length: usize) -> EvalResult<Range<usize>> {
    if start.trunc() != start || end.trunc() != end {
        return raise_error("Arguments to slice() must be whole numbers.");
    }
    // The cast saturates at 0 and at `usize::MAX`.
    let [start, end] = [start, end].map(|bound| (bound as usize).min(length));
    Ok(start..end.max(start))
}
