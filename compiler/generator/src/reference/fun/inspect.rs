//! Fun's variables, as the tests of debuggers compare them.

use std::collections::BTreeMap;
use std::iter;

use super::{Interpreter, Value};
use crate::reference::InterpreterState;
use crate::reference::inspection::Inspect;
use crate::reference::stops::{Variables, format_exact_number, format_string_key};

impl Inspect for Interpreter<'_> {
    fn state_mut(&mut self) -> &mut InterpreterState {
        &mut self.state
    }

    fn collect_variables(&self, frame: usize) -> [Variables; 2] {
        let mut scopes =
            iter::successors(Some(self.active_scopes[frame]), |&scope| self.scopes[scope].closure.outer);
        let format_scope = |scope: usize| {
            let variables = self.scopes[scope].variables.iter();
            variables.map(|(&name, value)| (name.to_owned(), self.format_with_elements(value)))
        };
        let own = scopes.next().into_iter().flat_map(format_scope).collect();
        let outermost_first = scopes.collect::<Vec<_>>().into_iter().rev();
        [own, outermost_first.flat_map(format_scope).collect()]
    }
}

impl Interpreter<'_> {
    fn format_with_elements(&self, value: &Value) -> String {
        let parts: BTreeMap<String, &Value> = match *value {
            Value::List(list) => {
                (0..).map(|index: usize| index.to_string()).zip(&self.heap.lists[list]).collect()
            }
            Value::Dictionary(dictionary) => self.heap.dictionaries[dictionary]
                .iter()
                .map(|(key, value)| (format_string_key(key), value))
                .collect(),
            _ => BTreeMap::new(),
        };
        parts.into_iter().fold(format_summary(value), |text, (name, part)| {
            format!("{text} {name}={}", format_summary(part))
        })
    }
}

fn format_summary(value: &Value) -> String {
    match value {
        Value::Undefined => "undefined".to_owned(),
        Value::Bool(boolean) => boolean.to_string(),
        Value::Number(number) => format_exact_number(*number),
        Value::String(text) => format!("'{text}'"),
        Value::List(_) => "list".to_owned(),
        Value::Dictionary(_) => "dictionary".to_owned(),
        Value::Function(_) => "<function>".to_owned(),
    }
}
