//! Kaleidoscope transcripts. It has one type, so only its definitions change.

use fastrand::Rng;

use super::{OPTIMIZED_INPUT_PREFIX, ROUND_COUNT, expand_template};
use crate::generate::random::RandomChoice;

const FUNCTION_COUNT: usize = 3;
/// `$f` is another function, and `$s` the one being defined.
const BODIES: &[&str] = &[
    "a * $k + $k",
    "if a < $k then $k else a - $k",
    "$f(a) + $f($k)",
    "if a < 1 then $f(a) else if 6 < a then $k else $s(a - 1) + $k",
    "var t = $k in (for j = 0, j < 2 in t = t * 0.5 + $f(j + a)) + t",
];

pub fn generate_inputs(random: &mut Rng) -> Vec<String> {
    let mut inputs: Vec<String> =
        (0..FUNCTION_COUNT).map(|index| format!("def f{index}(a) a + {index};")).collect();
    let expand = |random: &mut Rng, template: &str, own_index: usize| {
        expand_template(template, |placeholder| match placeholder {
            'k' => random.choose_from(&["1", "2", "3", "0.25", "7"]).to_owned(),
            's' => format!("f{own_index}"),
            _ => format!("f{}", (own_index + random.usize(1..FUNCTION_COUNT)) % FUNCTION_COUNT),
        })
    };
    for _ in 0..ROUND_COUNT {
        for _ in 0..random.usize(1..3) {
            let (index, body) = (random.usize(..FUNCTION_COUNT), random.choose_from(BODIES));
            inputs.push(expand(random, &format!("def $s(a) {body};"), index));
        }
        let index = random.usize(..FUNCTION_COUNT);
        let code = expand(random, "var t = 0 in (for i = 0, i < 3 in t = t + $f(i) * $s($k)) + t;", index);
        inputs.push(format!("{OPTIMIZED_INPUT_PREFIX}{code}"));
    }
    inputs
}
