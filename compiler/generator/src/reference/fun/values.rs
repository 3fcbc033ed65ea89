//! Fun's values, and the operators on them.

use std::cmp::Ordering;
use std::rc::Rc;

use indexmap::IndexMap;

use crate::reference::{EvalResult, Termination, check_string_length, raise_error};

pub const MAX_LIST_LENGTH: usize = 300;

const NON_NUMERIC_INDEX: &str = "The index of a list or string must be a number.";

/// The derived equality is Fun's own: collections and functions compare by identity.
#[derive(Clone, PartialEq)]
pub enum Value {
    Undefined,
    Bool(bool),
    Number(f64),
    String(Rc<str>),
    List(usize),
    Dictionary(usize),
    Function(usize),
}

impl Value {
    pub fn is_truthy(&self) -> bool {
        match self {
            Value::Undefined => false,
            Value::Bool(boolean) => *boolean,
            Value::Number(number) => *number != 0.0 && !number.is_nan(),
            Value::String(text) => !text.is_empty(),
            _ => true,
        }
    }
}

pub fn split_characters(text: &str) -> Vec<Value> {
    text.chars().map(|character| Value::String(character.to_string().into())).collect()
}

#[derive(Default)]
pub struct Heap {
    pub lists: Vec<Vec<Value>>,
    pub dictionaries: Vec<IndexMap<String, Value>>,
}

impl Heap {
    pub fn new_list(&mut self, elements: Vec<Value>) -> EvalResult<Value> {
        if elements.len() > MAX_LIST_LENGTH {
            return Err(Termination::Aborted);
        }
        self.lists.push(elements);
        Ok(Value::List(self.lists.len() - 1))
    }

    pub fn new_dictionary(&mut self) -> Value {
        self.dictionaries.push(IndexMap::new());
        Value::Dictionary(self.dictionaries.len() - 1)
    }

    pub fn load_element(&self, collection: &Value, index: &Value) -> EvalResult<Value> {
        let element = match *collection {
            Value::List(list) => {
                convert_index(index)?.and_then(|offset| self.lists[list].get(offset).cloned())
            }
            Value::String(ref text) => {
                convert_index(index)?.and_then(|offset| split_characters(text).get(offset).cloned())
            }
            Value::Dictionary(dictionary) => {
                self.dictionaries[dictionary].get(&self.convert_key(index)?).cloned()
            }
            _ => return raise_error("Only lists, dictionaries and strings can be indexed."),
        };
        Ok(element.unwrap_or(Value::Undefined))
    }

    pub fn store_element(&mut self, collection: &Value, index: &Value, value: Value) -> EvalResult<()> {
        match *collection {
            Value::List(list) => match (convert_index(index)?, &mut self.lists[list]) {
                (Some(offset), list) if offset < list.len() => list[offset] = value,
                (Some(offset), list) if offset == list.len() => list.push(value),
                _ => {
                    return raise_error(
                        "An index to assign must be a whole number from 0 to the list's length.",
                    );
                }
            },
            Value::Dictionary(dictionary) => {
                let key = self.convert_key(index)?;
                self.dictionaries[dictionary].insert(key, value);
            }
            _ => return raise_error("Only the elements of lists and dictionaries can be assigned."),
        }
        Ok(())
    }

    fn convert_key(&self, index: &Value) -> EvalResult<String> {
        match index {
            Value::String(_) | Value::Number(_) => self.format_value(index),
            _ => raise_error("A dictionary's key must be a string or a number."),
        }
    }

    pub fn apply_binary_operator(&self, symbol: &str, left: &Value, right: &Value) -> EvalResult<Value> {
        use Value::{Bool, Number};
        let ordered = |order: Option<Ordering>| {
            order.is_some_and(|order| symbol.contains(['<', '=', '>'][(order as isize + 1) as usize]))
        };
        Ok(match (symbol, left, right) {
            ("==", ..) => Bool(left == right),
            ("+", Value::String(_), _) | ("+", _, Value::String(_)) => Value::String(
                check_string_length(self.format_value(left)? + &self.format_value(right)?)?.into(),
            ),
            ("+", Number(left), Number(right)) => Number(left + right),
            ("-", Number(left), Number(right)) => Number(left - right),
            ("*", Number(left), Number(right)) => Number(left * right),
            ("/", Number(left), Number(right)) => Number(left / right),
            ("%", Number(left), Number(right)) => Number(left % right),
            ("+", ..) => return raise_error("Operands of '+' must be two numbers, or include a string."),
            ("-" | "*" | "/" | "%", ..) => {
                return raise_error(format!("Operands of '{symbol}' must be numbers."));
            }
            (_, Number(left), Number(right)) => Bool(ordered(left.partial_cmp(right))),
            (_, Value::String(left), Value::String(right)) => Bool(ordered(left.partial_cmp(right))),
            _ => return raise_error(format!("Operands of '{symbol}' must be two numbers or two strings.")),
        })
    }

    pub fn format_value(&self, value: &Value) -> EvalResult<String> {
        if let Value::String(text) = value {
            Ok(text.to_string())
        } else {
            self.format_nested_value(value, &[])
        }
    }

    /// `ancestors` holds the collections that contain `value`, to detect cycles.
    fn format_nested_value(&self, value: &Value, ancestors: &[&Value]) -> EvalResult<String> {
        let inner = |element| self.format_nested_value(element, &[ancestors, &[value]].concat());
        check_string_length(match *value {
            Value::Undefined => "undefined".to_owned(),
            Value::Bool(boolean) => boolean.to_string(),
            Value::Number(number) => ryu_js::Buffer::new().format(number).to_owned(),
            Value::String(ref text) => quote_string(text),
            Value::Function(_) => "<function>".to_owned(),
            Value::List(_) if ancestors.contains(&value) => "[...]".to_owned(),
            Value::Dictionary(_) if ancestors.contains(&value) => "{...}".to_owned(),
            Value::List(list) => {
                format!(
                    "[{}]",
                    self.lists[list].iter().map(inner).collect::<EvalResult<Vec<_>>>()?.join(", ")
                )
            }
            Value::Dictionary(dictionary) => {
                let entries = self.dictionaries[dictionary].iter();
                let entries =
                    entries.map(|(key, value)| Ok(format!("{}: {}", quote_string(key), inner(value)?)));
                format!("{{{}}}", entries.collect::<EvalResult<Vec<_>>>()?.join(", "))
            }
        })
    }
}

/// Generated strings need no other escapes.
fn quote_string(text: &str) -> String {
    format!("\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\"").replace('\t', "\\t"))
}

/// Returns `None` for a negative or fractional `index`.
fn convert_index(index: &Value) -> EvalResult<Option<usize>> {
    let &Value::Number(number) = index else { return raise_error(NON_NUMERIC_INDEX) };
    Ok((number >= 0.0 && number.fract() == 0.0).then_some(number as usize))
}
