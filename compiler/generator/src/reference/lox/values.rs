//! Values, and the text that `print` shows for them.

use std::rc::Rc;

use super::Interpreter;
use crate::reference::{EvalResult, check_string_length};

/// The derived equality is Lox's own: numbers and strings by value, the rest by identity.
#[derive(Clone, PartialEq)]
pub(super) enum Value {
    Nil,
    Bool(bool),
    Number(f64),
    String(Rc<str>),
    Closure(usize),
    Class(usize),
    Instance(usize),
    List(usize),
    Map(usize),
    /// A library function, by name.
    Native(&'static str),
    BuiltinMethod(usize),
}

impl Value {
    pub(super) fn new_string(text: impl Into<String>) -> EvalResult<Value> {
        Ok(Value::String(check_string_length(text.into())?.into()))
    }

    pub(super) fn is_truthy(&self) -> bool {
        !matches!(self, Value::Nil | Value::Bool(false))
    }
}

impl Interpreter<'_> {
    pub(super) fn format_value(&self, value: &Value) -> EvalResult<String> {
        if let Value::String(text) = value {
            Ok(text.to_string())
        } else {
            self.format_nested_value(value, &[])
        }
    }

    /// `ancestors` holds the collections that contain `value`, to detect cycles.
    fn format_nested_value(&self, value: &Value, ancestors: &[&Value]) -> EvalResult<String> {
        let format_member = |member| self.format_nested_value(member, &[ancestors, &[value]].concat());
        check_string_length(match *value {
            Value::Nil => "nil".to_owned(),
            Value::Bool(boolean) => boolean.to_string(),
            Value::Number(number) if number == 0.0 && number.is_sign_negative() => "-0".to_owned(),
            Value::Number(number) => ryu_js::Buffer::new().format(number).to_owned(),
            // Generated strings have no control character that JSON would write as `\u`.
            Value::String(ref text) => serde_json::Value::from(&**text).to_string(),
            Value::Closure(index) if self.closures[index].function.is_anonymous => "<fn>".to_owned(),
            Value::Closure(index) => format!("<fn {}>", self.closures[index].function.name.text),
            Value::Native(_) | Value::BuiltinMethod(_) => "<native fn>".to_owned(),
            Value::Class(index) => self.classes[index].name.to_owned(),
            Value::Instance(index) => format!("{} instance", self.classes[self.instances[index].class].name),
            Value::List(_) if ancestors.contains(&value) => "[...]".to_owned(),
            Value::Map(_) if ancestors.contains(&value) => "{...}".to_owned(),
            Value::List(list) => {
                let elements: EvalResult<Vec<String>> = self.lists[list].iter().map(format_member).collect();
                format!("[{}]", elements?.join(", "))
            }
            Value::Map(map) => {
                let entries = self.maps[map]
                    .entries
                    .iter()
                    .map(|(key, value)| Ok(format!("{}: {}", format_member(key)?, format_member(value)?)));
                format!("{{{}}}", entries.collect::<EvalResult<Vec<String>>>()?.join(", "))
            }
        })
    }
}
