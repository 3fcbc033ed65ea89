//! Fun transcripts, from a grammar of templates.
//!
//! The variables' names say what they hold: `n` a number or string, `l` a list, `d` a dictionary, `c` a function of one
//! parameter, and `v` anything.

use fastrand::Rng;

use super::{OPTIMIZED_INPUT_PREFIX, ROUND_COUNT, expand_template};
use crate::generate::random::RandomChoice;

/// `$f` is an earlier function.
const BODIES: &[&str] =
    &["a", "$k", "[a, $k]", "{x: a}", "a + \"!\"", "fun (b) [ return a ]", "$f(a)", "[$f($k), a]"];
const PRELUDE: [&str; 10] = [
    "fun constant(a) [ return fun (b) [ return a ] ]",
    "proc store(xs, a) [ for x in xs [ xs[count(xs) - 1] = a ] ]",
    "n0 = 0",
    "v0 = $k",
    "v1 = [$k]",
    "l0 = [$k]",
    "l1 = [1, 2]",
    "d0 = {x: $k, y: 1}",
    "d1 = {y: $k}",
    "c0 = constant($k)",
];
const STATEMENTS: &[&str] = &[
    "$V = $v",
    "n0 = n0 + $i",
    "n0 = $N",
    "size = push($l, $v)",
    "$l[0] = $v",
    "$l = [$v, $v]",
    "$l = map($c, $l)",
    "$d[\"x\"] = $v",
    "$d[$N] = $v",
    "$d = {x: $v, y: $v}",
    "$d = {y: $v}",
    "c0 = $c",
    "print($v)",
    "print($v == $v)",
    "store($l, $v)",
    "for x in $l [ store($l, x) ]",
];

struct Generator<'a> {
    random: &'a mut Rng,
    /// The number of functions `f0`, `f1`, ... that are defined.
    function_count: usize,
    is_in_loop: bool,
    depth: usize,
}

pub fn generate_inputs(random: &mut Rng) -> Vec<String> {
    let mut generator = Generator { random, function_count: 1, is_in_loop: false, depth: 0 };
    let mut inputs = vec!["fun f0(a) [ return a ]".to_owned(), generator.generate_function(1)];
    generator.function_count = 2;
    inputs.extend(PRELUDE.map(|template| generator.expand(template)));
    for _ in 0..ROUND_COUNT {
        for _ in 0..generator.random.usize(..3) {
            let index = generator.random.usize(..4);
            inputs.push(if index < 2 {
                generator.generate_function(index)
            } else {
                generator.expand_one_of(STATEMENTS)
            });
        }
        generator.is_in_loop = true;
        let statements: Vec<String> = (0..generator.random.usize(2..6))
            .map(|_| {
                format!("if i < {} [ {} ]", generator.random.usize(2..4), generator.expand_one_of(STATEMENTS))
            })
            .collect();
        generator.is_in_loop = false;
        inputs.push(format!("{OPTIMIZED_INPUT_PREFIX}for i in range(3) [ {} ]", statements.join("\n")));
        inputs.push("print(n0, v0, v1, l0, l1, d0, d1[\"x\"], d1[\"y\"], c0(1))".to_owned());
    }
    inputs
}

impl Generator<'_> {
    fn generate_function(&mut self, index: usize) -> String {
        // In its own body, a function's name means the new definition.
        let body = self.random.choose_from(BODIES).replace("$f", &format!("f{}", 1 - index));
        format!("fun f{index}(a) [ return {} ]", self.expand(&body))
    }

    fn expand(&mut self, template: &str) -> String {
        expand_template(template, |placeholder| self.expand_placeholder(placeholder))
    }

    fn expand_one_of(&mut self, templates: &[&str]) -> String {
        let template = self.random.choose_from(templates);
        self.expand(template)
    }

    fn expand_placeholder(&mut self, placeholder: char) -> String {
        match placeholder {
            'k' => self.expand_one_of(&["$N", "$N", "true", "false"]),
            'N' => self.expand_one_of(&["1", "2", "0.5", "\"s\"", "\"t\""]),
            'i' => if self.is_in_loop { "i" } else { "1" }.to_owned(),
            'l' | 'd' => format!("{placeholder}{}", self.random.usize(..2)),
            'V' => self.expand_one_of(&["v0", "v1"]),
            'f' => format!("f{}", self.random.usize(..self.function_count)),
            'c' => self.expand_one_of(&["$f", "c0", "constant($v)"]),
            _ => {
                // A collection never holds itself, as printing it would not end.
                let values = [
                    "$k",
                    "$i",
                    "n0",
                    "$V",
                    "$l[0]",
                    "$l[5]",
                    "$d[\"x\"]",
                    "$d[\"y\"]",
                    "count($l)",
                    "[$v]",
                    "$f($v)",
                    "c0($v)",
                    "constant($v)",
                ];
                self.depth += 1;
                let value = self.expand_one_of(&values[..if self.depth > 2 { 9 } else { values.len() }]);
                self.depth -= 1;
                value
            }
        }
    }
}
