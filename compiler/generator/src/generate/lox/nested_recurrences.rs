//! Nested loops whose inner loop iterates a floating-point formula, for loop interleaving.
//!
//! Most inner loops depend only on the outer loop's counters. The others read something that an earlier iteration of
//! the outer loop has changed, or do not run in every iteration.

use super::Generator;
use crate::generate::random::RandomChoice;
use crate::program_tree::{Node, ProgramTree};

const INPUTS: &[&str] =
    &["i / 7", "0.3 - i * 0.11", "step", "scale * i", "scale", "0", "i / (i - 2)", "-0 * i"];
const UNPREDICTABLE_INPUTS: &[&str] = &["total / 100", "identity(i) / 9", "last"];
const FORMULAS: &[&str] = &[
    "x = x * x + c;",
    "x = 3.7 * x * (1 - x) + c / 64;",
    "x = (x + c / x) / 2;",
    "var t = x * x - y * y + c; y = 2 * x * y + step; x = t;",
    "if (x > c) x = x * x * 0.5 - c; else x = (x + 0.25) * (c + 1) * 0.75;",
    "var t = x; x = y * y * 0.5 + c; y = t * t * 0.25 - c;",
];
const LIMITS: &[&str] = &["0", "1", "6", "6", "13", "i", "9 - i", "scale * 20"];
const EXITS: &[&str] = &["", " and x * x < 4", " and x != y", " and (x < 2 or n < 2)"];
const SUFFIXES: &[&str] = &[
    "print x;",
    "print n;",
    "print 1 / y;",
    "if (n == 3) return x;",
    "if (x > 1) print Blank();",
    "last = x;",
    "if (n > 4) i = i + 1;",
    "step = step + 0.125;",
    "scale = -scale;",
    "if (i == 6) step = nil;",
];

impl Generator<'_> {
    /// Appends a function with such loops to `script`, and calls of it.
    pub(super) fn generate_nested_recurrence(&mut self, script: &mut ProgramTree) {
        let name = self.create_name("iterate");
        let [x, y, c] = [(); 3].map(|()| {
            let is_predictable = self.random.flip_percent(93);
            self.random.choose_from(if is_predictable { INPUTS } else { UNPREDICTABLE_INPUTS })
        });
        let [formula, limit, exit] =
            [FORMULAS, LIMITS, EXITS].map(|choices| self.random.choose_from(choices));
        let guard = if self.random.flip_percent(10) { "if (i != 2) " } else { "" };
        let mut outer: ProgramTree = [
            Node::new(format!("var x = {x}; var y = {y}; var c = {c}; var n = 0;")).mark_required(),
            Node::new(format!("{guard}while (n < {limit}{exit}) {{ {formula} n = n + 1; }}")),
            Node::new("total = total + n + x;"),
        ]
        .into_iter()
        .collect();
        outer.nodes.extend((0..self.random.usize(..3)).map(|_| Node::new(self.random.choose_from(SUFFIXES))));
        let body = [
            Node::new("var total = 0; var step = 0.5; var last = 1;").mark_required(),
            Node::with_body("for (var i = first; i < 7; i = i + 1) {", outer).close_with("}"),
            Node::new("return total;"),
        ];
        let header = format!("fun {name}(first, scale) {{");
        script.push(Node::with_body(header, body.into_iter().collect()).close_with("}"));
        for _ in 0..self.random.usize(1..3) {
            let first = self.random.choose_from(&["0", "0", "-1.5", "5", "6", "7"]);
            script.push(Node::new(format!("print {name}({first}, 0.{});", self.random.u32(..60))));
        }
    }
}
