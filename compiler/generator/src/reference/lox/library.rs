//! The library's functions, and the objects `math` and `bit`.

use std::collections::HashMap;
use std::f64::consts::PI;

use super::collections::{MAX_LIST_LENGTH, convert_character};
use super::{ClassObject, Instance, Interpreter, Value, check_arity};
use crate::reference::numbers::parse_number;
use crate::reference::{EvalResult, Termination, raise_error};

/// The name of a function or method, and a letter for each parameter: `n` for a number, `s` for a string, `f` for a
/// callable, and `v` for any value.
pub(super) type Signature = (&'static str, &'static str);

#[rustfmt::skip]
const FUNCTIONS: &[Signature] = &[
    ("len", "v"), ("str", "v"), ("num", "s"), ("type", "v"), ("ord", "v"), ("chr", "v"), ("List", "vv"),
    ("error", "s"), ("write", "v"),
];
#[rustfmt::skip]
const MATH: &[Signature] = &[
    ("floor", "n"), ("ceil", "n"), ("round", "n"), ("abs", "n"), ("sqrt", "n"), ("sin", "n"), ("cos", "n"),
    ("tan", "n"), ("exp", "n"), ("log", "n"), ("pow", "nn"), ("min", "nn"), ("max", "nn"), ("atan2", "nn"),
];
#[rustfmt::skip]
const BIT: &[Signature] = &[
    ("band", "nn"), ("bor", "nn"), ("bxor", "nn"), ("bnot", "n"), ("lshift", "nn"), ("rshift", "nn"),
    ("arshift", "nn"),
];

pub(super) fn check_arguments((name, parameters): Signature, arguments: &[Value]) -> EvalResult<()> {
    use Value::*;
    check_arity(parameters.len(), arguments)?;
    for (index, (parameter, argument)) in parameters.chars().zip(arguments).enumerate() {
        let expected = match (parameter, argument) {
            ('v', _)
            | ('n', Number(_))
            | ('s', String(_))
            | ('f', Closure(_) | Class(_) | Native(_) | BuiltinMethod(_)) => continue,
            ('n', _) => "a number",
            ('s', _) => "a string",
            _ => "a function",
        };
        let position = if arguments.len() == 1 { "".to_owned() } else { format!(" {}", index + 1) };
        return raise_error(format!("Argument{position} to {name}() must be {expected}."));
    }
    Ok(())
}

impl Interpreter<'_> {
    pub(super) fn define_library(&mut self) {
        let create_entry = |&(name, _): &Signature| (name, Value::Native(name));
        self.globals.extend(FUNCTIONS.iter().map(create_entry));
        let constants = [("pi", Value::Number(PI)), ("inf", Value::Number(f64::INFINITY))];
        for (name, functions, constants) in [("math", MATH, &constants[..]), ("bit", BIT, &[])] {
            self.globals.insert(name, Value::Instance(self.instances.len()));
            let fields = functions.iter().map(create_entry).chain(constants.iter().cloned()).collect();
            self.instances.push(Instance { class: self.classes.len(), fields });
            self.classes.push(ClassObject { name, methods: HashMap::new() });
        }
        self.library.clone_from(&self.globals);
    }

    pub(super) fn call_native(&mut self, name: &str, arguments: &[Value]) -> EvalResult<Value> {
        use Value::{Number, String};
        let mut signatures = FUNCTIONS.iter().chain(MATH).chain(BIT);
        check_arguments(
            *signatures.find(|signature| signature.0 == name).expect("a native has a signature"),
            arguments,
        )?;
        let is_whole = |number: f64, max: u32| number.fract() == 0.0 && (0.0..=max.into()).contains(&number);
        Ok(match (name, arguments) {
            ("len", [value]) => match self.get_length(value) {
                Some(length) => Number(length as f64),
                None => return raise_error("Argument to len() must be a list, a map or a string."),
            },
            ("str", [value]) => Value::new_string(self.format_value(value)?)?,
            ("num", [String(text)]) => parse_number(text).map_or(Value::Nil, Number),
            ("type", [value]) => Value::new_string(self.get_type_name(value))?,
            ("ord", [String(text)]) if text.chars().count() == 1 => {
                Number(text.chars().map(u32::from).sum::<u32>().into())
            }
            ("ord", _) => return raise_error("Argument to ord() must be a string of length 1."),
            ("chr", &[Number(number)])
                if is_whole(number, u32::MAX) && char::from_u32(number as u32).is_some() =>
            {
                // Test files cannot hold every control character.
                let character = char::from_u32(number as u32).filter(|character| !character.is_control());
                convert_character(character.ok_or(Termination::Aborted)?)
            }
            ("chr", _) => return raise_error("Argument to chr() must be a Unicode code point."),
            ("List", &[Number(length), ref value]) if is_whole(length, i32::MAX as u32) => {
                self.new_list(vec![value.clone(); (length as usize).min(MAX_LIST_LENGTH + 1)])?
            }
            ("List", _) => {
                return raise_error(format!(
                    "Argument 1 to List() must be a whole number from 0 to {}.",
                    i32::MAX
                ));
            }
            ("error", [String(message)]) => return raise_error(&**message),
            ("write", [value]) => {
                let text = self.format_value(value)?;
                self.state.output.extend(text.bytes());
                Value::Nil
            }
            (_, &[Number(operand)]) => Number(apply_unary_function(name, operand)),
            (_, &[Number(left), Number(right)]) => Number(apply_binary_function(name, left, right)),
            _ => unreachable!("the arguments match the signature of '{name}'"),
        })
    }

    fn get_type_name(&self, value: &Value) -> &str {
        match *value {
            Value::Nil => "nil",
            Value::Bool(_) => "bool",
            Value::Number(_) => "number",
            Value::String(_) => "string",
            Value::List(_) => "list",
            Value::Map(_) => "map",
            Value::Closure(_) | Value::Native(_) | Value::BuiltinMethod(_) => "function",
            Value::Class(_) => "class",
            Value::Instance(index) => self.classes[self.instances[index].class].name,
        }
    }
}

fn apply_unary_function(name: &str, operand: f64) -> f64 {
    match name {
        "floor" => operand.floor(),
        "ceil" => operand.ceil(),
        "round" => operand.round(),
        "abs" => operand.abs(),
        "sqrt" => operand.sqrt(),
        "sin" => operand.sin(),
        "cos" => operand.cos(),
        "tan" => operand.tan(),
        "exp" => operand.exp(),
        "log" => operand.ln(),
        "bnot" => (!convert_to_int32(operand)).into(),
        _ => unreachable!("'{name}' does not take one number"),
    }
}

fn apply_binary_function(name: &str, left: f64, right: f64) -> f64 {
    let (left_bits, right_bits) = (convert_to_int32(left), convert_to_int32(right));
    let shift = right_bits & 31;
    match name {
        "pow" => left.powf(right),
        "atan2" => left.atan2(right),
        "min" if right < left || left.is_nan() => right,
        "max" if right > left || left.is_nan() => right,
        "min" | "max" => left,
        "band" => (left_bits & right_bits).into(),
        "bor" => (left_bits | right_bits).into(),
        "bxor" => (left_bits ^ right_bits).into(),
        "lshift" => (left_bits << shift).into(),
        "rshift" => (left_bits as u32 >> shift).into(),
        "arshift" => (left_bits >> shift).into(),
        _ => unreachable!("'{name}' does not take two numbers"),
    }
}

/// ECMAScript's `ToInt32`. The remainder of an infinity is NaN, which casts to 0.
fn convert_to_int32(number: f64) -> i32 {
    number.trunc().rem_euclid(2f64.powi(32)) as u32 as i32
}
