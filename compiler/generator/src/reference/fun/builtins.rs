//! Fun's built-in functions.

use super::Interpreter;
use super::values::{MAX_LIST_LENGTH, Value, split_characters};
use crate::reference::numbers::parse_number;
use crate::reference::{EvalResult, Termination, check_string_length, raise_error};

impl Interpreter<'_> {
    pub(super) fn call_builtin(&mut self, name: &str, arguments: &[Value]) -> EvalResult<Value> {
        use Value::{Dictionary, Function, List, Number, String};
        let report_argument_error = |ordinal, expected| {
            raise_error(format!("The {ordinal} argument of '{name}' must be {expected}."))
        };
        Ok(match (name, arguments) {
            ("print", _) => {
                let line = self.join_values(arguments, " ")?;
                self.state.print_line(&line);
                Value::Undefined
            }
            ("push", [List(list), value]) => {
                self.heap.lists[*list].push(value.clone());
                Number(self.heap.lists[*list].len() as f64)
            }
            ("pop", [List(list)]) => self.heap.lists[*list].pop().unwrap_or(Value::Undefined),
            ("count", [List(list)]) => Number(self.heap.lists[*list].len() as f64),
            ("count", [Dictionary(dictionary)]) => Number(self.heap.dictionaries[*dictionary].len() as f64),
            ("count", [String(text)]) => Number(text.chars().count() as f64),
            ("range", [Number(end)]) => self.create_range(0.0, *end)?,
            ("range", [Number(start), Number(end)]) => self.create_range(*start, *end)?,
            ("concat", &[List(first), List(second)]) => {
                self.heap.new_list([&self.heap.lists[first][..], &self.heap.lists[second]].concat())?
            }
            ("split", [String(text), String(separator)]) if separator.is_empty() => {
                self.heap.new_list(split_characters(text))?
            }
            ("split", [String(text), String(separator)]) => {
                self.heap.new_list(text.split(&**separator).map(|node| String(node.into())).collect())?
            }
            ("join", [List(list), String(separator)]) => {
                String(self.join_values(&self.heap.lists[*list], separator)?.into())
            }
            ("map" | "filter", [function @ Function(_), List(list)]) => {
                let mut results = Vec::new();
                for element in self.heap.lists[*list].clone() {
                    let result = self.call_function(function, vec![element.clone()])?;
                    results.extend(if name == "map" {
                        Some(result)
                    } else {
                        result.is_truthy().then_some(element)
                    });
                }
                self.heap.new_list(results)?
            }
            ("reduce", [function @ Function(_), start, List(list)]) => {
                let mut elements = self.heap.lists[*list].clone().into_iter();
                elements.try_fold(start.clone(), |total, element| {
                    self.call_function(function, vec![total, element])
                })?
            }
            ("keys", [Dictionary(dictionary)]) => self.heap.new_list(
                self.heap.dictionaries[*dictionary].keys().map(|key| String(key.as_str().into())).collect(),
            )?,
            ("parse_number", [String(text)]) => parse_number(text).map_or(Value::Undefined, Number),
            ("sqrt", [Number(number)]) => Number(number.sqrt()),
            ("sqr", [Number(number)]) => Number(number * number),
            ("floor", [Number(number)]) => Number(number.floor()),

            ("range", _) => return raise_error("The arguments of 'range' must be numbers."),
            ("concat", [List(_), _]) | ("map" | "filter", [Function(_), _]) => {
                return report_argument_error("second", "a list");
            }
            ("split", [String(_), _]) | ("join", [List(_), _]) => {
                return report_argument_error("second", "a string");
            }
            ("reduce", [Function(_), _, _]) => return report_argument_error("third", "a list"),
            ("push" | "pop" | "concat" | "join", _) => return report_argument_error("first", "a list"),
            ("count", _) => return report_argument_error("first", "a list, a string or a dictionary"),
            ("keys", _) => return report_argument_error("first", "a dictionary"),
            ("split" | "parse_number", _) => return report_argument_error("first", "a string"),
            ("map" | "filter" | "reduce", _) => return report_argument_error("first", "a function"),
            ("sqrt" | "sqr" | "floor", _) => return report_argument_error("first", "a number"),
            _ => return Err(Termination::Aborted),
        })
    }

    fn create_range(&mut self, start: f64, end: f64) -> EvalResult<Value> {
        let numbers = std::iter::successors(Some(start), |number| Some(number + 1.0))
            .take_while(|&number| number < end);
        self.heap.new_list(numbers.take(MAX_LIST_LENGTH + 1).map(Value::Number).collect())
    }

    fn join_values(&self, values: &[Value], separator: &str) -> EvalResult<String> {
        let texts: EvalResult<Vec<String>> =
            values.iter().map(|value| self.heap.format_value(value)).collect();
        check_string_length(texts?.join(separator))
    }
}
