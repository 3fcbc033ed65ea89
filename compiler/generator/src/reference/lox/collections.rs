//! Creating, indexing and iterating over lists, maps and strings.

use super::{Interpreter, Value};
use crate::reference::{EvalResult, Termination, raise_error};

/// The interpreter aborts beyond this length.
pub(super) const MAX_LIST_LENGTH: usize = 500;

#[derive(Default)]
pub(super) struct Map {
    /// In order of insertion.
    pub entries: Vec<(Value, Value)>,
    /// The number of times that a key was added or removed.
    pub change_count: usize,
}

impl Map {
    pub(super) fn find_index(&self, key: &Value) -> Option<usize> {
        self.entries.iter().position(|(candidate, _)| candidate == key)
    }
}

/// The state of a `for`-`in` loop.
pub(super) struct Cursor {
    collection: Value,
    next_index: usize,
    initial_change_count: usize,
}

pub(super) fn convert_character(character: char) -> Value {
    Value::String(character.to_string().into())
}

impl Interpreter<'_> {
    pub(super) fn new_list(&mut self, elements: Vec<Value>) -> EvalResult<Value> {
        if elements.len() > MAX_LIST_LENGTH {
            return Err(Termination::Aborted);
        }
        self.lists.push(elements);
        Ok(Value::List(self.lists.len() - 1))
    }

    pub(super) fn new_map(&mut self) -> Value {
        self.maps.push(Map::default());
        Value::Map(self.maps.len() - 1)
    }

    /// Returns `None` if `value` is not a list, a map or a string.
    pub(super) fn get_length(&self, value: &Value) -> Option<usize> {
        match *value {
            Value::List(list) => Some(self.lists[list].len()),
            Value::Map(map) => Some(self.maps[map].entries.len()),
            Value::String(ref text) => Some(text.chars().count()),
            _ => None,
        }
    }

    /// Converts `index`, which must be a whole number below the length of `sequence` plus `extra_count`.
    pub(super) fn convert_index(
        &self,
        sequence: &Value,
        index: &Value,
        extra_count: usize,
    ) -> EvalResult<usize> {
        let length = self.get_length(sequence).expect("the caller passes a list or a string");
        let cause = match *index {
            Value::Number(number)
                if number.fract() == 0.0 && (0.0..(length + extra_count) as f64).contains(&number) =>
            {
                return Ok(number as usize);
            }
            Value::Number(_) => "",
            _ => ": it is not a number",
        };
        let noun = if matches!(sequence, Value::List(_)) { "list" } else { "string" };
        raise_error(format!(
            "Invalid index {} for a {noun} of length {length}{cause}.",
            self.format_value(index)?
        ))
    }

    pub(super) fn load_element(&self, collection: &Value, index: &Value) -> EvalResult<Value> {
        Ok(match *collection {
            Value::List(list) => self.lists[list][self.convert_index(collection, index, 0)?].clone(),
            Value::String(ref text) => convert_character(
                text.chars().nth(self.convert_index(collection, index, 0)?).expect("the index is in range"),
            ),
            Value::Map(map) => {
                let map = &self.maps[map];
                map.find_index(index).map_or(Value::Nil, |found| map.entries[found].1.clone())
            }
            _ => return raise_error("Only lists, maps and strings can be indexed."),
        })
    }

    pub(super) fn store_element(&mut self, collection: &Value, index: Value, value: Value) -> EvalResult<()> {
        match *collection {
            Value::List(list) => {
                let index = self.convert_index(collection, &index, 0)?;
                self.lists[list][index] = value;
            }
            Value::Map(map) => {
                let key = match index {
                    Value::Number(number) if number.is_nan() => {
                        return raise_error("Can't use NaN as a key.");
                    }
                    // Adding zero turns -0 into 0.
                    Value::Number(number) => Value::Number(number + 0.0),
                    other => other,
                };
                let map = &mut self.maps[map];
                if let Some(found) = map.find_index(&key) {
                    map.entries[found].1 = value;
                } else {
                    map.entries.push((key, value));
                    map.change_count += 1;
                }
            }
            _ => return raise_error("Only the elements of lists and maps can be assigned."),
        }
        Ok(())
    }

    pub(super) fn create_cursor(&self, collection: Value) -> EvalResult<Cursor> {
        let initial_change_count = match collection {
            Value::Map(map) => self.maps[map].change_count,
            Value::List(_) | Value::String(_) => 0,
            _ => return raise_error("Can only loop over lists, maps and strings."),
        };
        Ok(Cursor { collection, next_index: 0, initial_change_count })
    }

    /// Returns the next element, character or key, or `None` at the end.
    pub(super) fn advance_cursor(&self, cursor: &mut Cursor) -> EvalResult<Option<Value>> {
        let index = cursor.next_index;
        cursor.next_index += 1;
        Ok(match cursor.collection {
            Value::Map(map) if self.maps[map].change_count != cursor.initial_change_count => {
                return raise_error("Can't add or remove a key during a loop over the map.");
            }
            Value::Map(map) => self.maps[map].entries.get(index).map(|(key, _)| key.clone()),
            Value::List(list) => self.lists[list].get(index).cloned(),
            Value::String(ref text) => text.chars().nth(index).map(convert_character),
            _ => unreachable!("`create_cursor` accepts no other value"),
        })
    }
}
