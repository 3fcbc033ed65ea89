//! Exports steps in Fun's history format: JSON in which `&1 {...}` defines a fragment and `*1` references it.

use std::io::Write;
use std::ops::RangeInclusive;

use rustc_hash::FxHashMap;

use crate::error::reject_request;
use crate::{Error, Limits, Object, Result, Session, State, StepKind, Value, ValueKind, Variable};

pub const MAX_EXPORT_STEPS: u64 = 50_000;
/// The format stores the whole stack and heap at every step. `LIMITS` bounds one step, and `MAX_VALUES` the total.
const LIMITS: Limits = Limits { frames: 1000, objects: 10_000, parts: 100_000, text: 1 << 20 };
const MAX_VALUES: usize = 2_000_000;

/// Writes `steps` to `output`, and returns the range written, which is shorter if the run ends first. Restores the
/// session's position.
pub fn export_history(
    session: &mut Session,
    steps: RangeInclusive<u64>,
    output: impl Write,
) -> Result<RangeInclusive<u64>> {
    if steps.is_empty() || *steps.start() == 0 || steps.end() - steps.start() >= MAX_EXPORT_STEPS {
        return reject_request(format!("an export is of 1 to {MAX_EXPORT_STEPS} steps, counting from 1"));
    }
    let original_step = session.position().step;
    let written = write_steps(session, steps, output);
    session.go_to_uninterrupted(original_step)?;
    written
}

fn write_steps(
    session: &mut Session,
    steps: RangeInclusive<u64>,
    mut output: impl Write,
) -> Result<RangeInclusive<u64>> {
    let (mut parts, mut values) = (FragmentEncoder::default(), 0);
    let mut write_text =
        |text: &str| output.write_all(text.as_bytes()).map_err(Error::io("write the history"));
    let first = *steps.start();
    for step in steps {
        if !session.go_to(step)? || session.is_interrupted() {
            return reject_request("interrupted");
        }
        if session.position().step < first {
            return reject_request(format!("the run has only {} steps", session.position().step));
        }
        let state = session.read_state(LIMITS)?;
        values += state.frames.len() + state.heap.iter().map(|object| 1 + object.parts.len()).sum::<usize>();
        if values > MAX_VALUES || !is_state_complete(&state) {
            return reject_request(format!(
                "the stack and heap up to step {step} are too large for this format; export fewer steps"
            ));
        }
        write_text(if step == first { "[\n" } else { ",\n" })?;
        write_text(&parts.encode_step(&state))?;
        if state.position.ending().is_some() {
            break;
        }
    }
    write_text("\n]\n")?;
    output.flush().map_err(Error::io("write the history"))?;
    Ok(first..=session.position().step)
}

fn is_state_complete(state: &State) -> bool {
    let is_object_complete = |object: &Object| {
        object.value.object.as_ref().is_some_and(|summary| summary.size == object.parts.len())
    };
    let variables = state.frames.iter().flat_map(|frame| frame.variables.iter().chain(&frame.arguments));
    let mut all_variables =
        variables.chain(&state.globals).chain(state.heap.iter().flat_map(|object| &object.parts));
    !state.is_heap_cut
        && state.frames.len() >= state.position.depth as usize
        && state.heap.iter().all(is_object_complete)
        && all_variables
            .all(|Variable { value, .. }| value.kind != ValueKind::String || value.text.ends_with('"'))
}

/// An encoded value: `text` is for this occurrence, and `reference_text` for later occurrences.
struct Fragment {
    text: String,
    reference_text: String,
}

/// The ID of each list and object defined so far, keyed by the reference texts of its members.
#[derive(Default)]
struct FragmentEncoder(FxHashMap<String, usize>);

impl FragmentEncoder {
    fn encode_step(&mut self, state: &State) -> String {
        let mut frames = Vec::new();
        for (index, frame) in state.frames.iter().enumerate().rev() {
            // The format has no globals, so the outermost frame holds them.
            let globals = if index + 1 == state.frames.len() { &state.globals[..] } else { &[] };
            let result =
                state.result.as_ref().filter(|_| index == 0 && state.position.kind == StepKind::Leave);
            let variables = encode_variables(globals)
                .chain(encode_variables(&frame.variables))
                .chain(result.map(|item| ("<ret val>".to_owned(), encode_scalar(item))));
            let (parameters, variables) =
                (self.encode_object(encode_variables(&frame.arguments)), self.encode_object(variables));
            let members = [
                ("funName", create_literal(quote_json(&frame.function))),
                ("parameters", parameters),
                ("variables", variables),
            ];
            frames.push(self.encode_object(members.map(|(name, fragment)| (name.to_owned(), fragment))));
        }
        let mut objects: Vec<&Object> =
            state.heap.iter().filter(|object| object.value.kind != ValueKind::Function).collect();
        objects.sort_by_key(|object| object.value.object.as_ref().map(|summary| summary.id));
        let mut contents = Vec::new();
        for Object { value, parts } in objects {
            let is_list = value.kind == ValueKind::List;
            let fragment = if is_list {
                self.encode_collection('[', ']', parts.iter().map(|item| encode_scalar(&item.value)))
            } else {
                self.encode_object(encode_members(parts))
            };
            contents.push((encode_scalar(value).text, fragment));
        }
        let (stack, heap) = (self.encode_collection('[', ']', frames), self.encode_object(contents));
        format!(r#"{{"line": {}, "stack": {}, "heap": {}}}"#, state.position.line, stack.text, heap.text)
    }

    fn encode_object(&mut self, members: impl IntoIterator<Item = (String, Fragment)>) -> Fragment {
        let member = |(name, fragment): (String, Fragment)| {
            let name = quote_json(&name);
            Fragment {
                text: format!("{name}: {}", fragment.text),
                reference_text: format!("{name}: {}", fragment.reference_text),
            }
        };
        self.encode_collection('{', '}', members.into_iter().map(member))
    }

    fn encode_collection(
        &mut self,
        opening: char,
        closing: char,
        items: impl IntoIterator<Item = Fragment>,
    ) -> Fragment {
        let (texts, reference_text): (Vec<String>, Vec<String>) =
            items.into_iter().map(|fragment| (fragment.text, fragment.reference_text)).unzip();
        let next = self.0.len() + 1;
        let number = *self.0.entry(format!("{opening}{}", reference_text.join(","))).or_insert(next);
        let reference_text = format!("*{number}");
        let text = if number == next {
            format!("&{number} {opening}{}{closing}", texts.join(", "))
        } else {
            reference_text.clone()
        };
        Fragment { text, reference_text }
    }
}

fn encode_variables(variables: &[Variable]) -> impl Iterator<Item = (String, Fragment)> {
    variables.iter().map(|variable| (variable.name.clone(), encode_scalar(&variable.value)))
}

/// Encodes `value`. An object is encoded as its heap ID, and a value with no JSON equivalent as a string.
fn encode_scalar(value: &Value) -> Fragment {
    create_literal(match (value.kind, &value.object) {
        (ValueKind::Nil, _) => "null".to_owned(),
        (ValueKind::Boolean | ValueKind::String, _) => value.text.clone(),
        // The format's own parser takes no plus sign in an exponent.
        (ValueKind::Number, _) if value.text.parse().is_ok_and(f64::is_finite) => value.text.replace('+', ""),
        (ValueKind::Instance | ValueKind::List | ValueKind::Dictionary, Some(summary)) => {
            summary.id.to_string()
        }
        _ => quote_json(&value.text),
    })
}

fn create_literal(text: String) -> Fragment {
    Fragment { reference_text: text.clone(), text }
}

fn quote_json(text: &str) -> String {
    serde_json::Value::from(text).to_string()
}

/// Encodes fields or entries. The keys of a dictionary keep their quotes only if some are not strings.
fn encode_members(parts: &[Variable]) -> Vec<(String, Fragment)> {
    let unquote =
        |part: &Variable| Some((serde_json::from_str(&part.name).ok()?, encode_scalar(&part.value)));
    parts.iter().map(unquote).collect::<Option<_>>().unwrap_or_else(|| encode_variables(parts).collect())
}
