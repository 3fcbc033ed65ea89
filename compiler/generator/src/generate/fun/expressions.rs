//! Expressions. Each operation is parenthesised, so any result can be an operand.

use super::{Definition, Generator, ValueType};
use crate::generate::RandomChoice;

const NUMBERS: &[&str] = &["0", "1", "1", "2", "2", "3", "5", "0.5", "(0 - 1)"];
const EDGE_CASE_NUMBERS: &[&str] =
    &["(0 * (0 - 1))", "(0 / 0)", "(1 / 0)", "0.1", "4294967296", "9007199254740992"];
const STRINGS: &[&str] = &[
    r#""""#,
    r#""a""#,
    r#""b""#,
    r#""1""#,
    r#"" -2.5e1 ""#,
    r#"",""#,
    r#""a,é,鶴""#,
    r#""a \"long\"\tone, of many words""#,
];

impl Generator<'_> {
    pub(super) fn choose_variable(&mut self, ty: ValueType) -> Option<String> {
        let candidates: Vec<_> = self.variables.iter().filter(|(_, candidate)| *candidate == ty).collect();
        self.random.choice(candidates).map(|(name, _)| name.clone())
    }

    /// Returns a constant expression of type `ty`, which cannot fail.
    pub(super) fn generate_trivial_value(&mut self, ty: ValueType) -> String {
        let choices = match ty {
            ValueType::Number if self.random.flip_percent(6) => EDGE_CASE_NUMBERS,
            ValueType::Number | ValueType::Any => NUMBERS,
            ValueType::String => STRINGS,
            ValueType::Bool => &["true", "false"],
            ValueType::NumberList => &["[]", "[3, 1, 2]", "[0.5, 4]", "range(4)"],
            ValueType::List => &["[]", "[true, \"a\", [1]]"],
            ValueType::Dictionary => &["{}", "{a: 1, b: \"b\"}"],
            ValueType::Function => &["(fun (x) [ return x + 1 ])"],
        };
        self.random.choose_from(choices).to_owned()
    }

    pub(super) fn generate_expression(&mut self, mut ty: ValueType, max_depth: usize) -> String {
        if self.random.u32(..1000) < self.type_error_rate || (ty == ValueType::Any && self.random.bool()) {
            ty = self.choose_type();
        }
        if max_depth == 0 || self.random.flip_percent(25) {
            return self
                .choose_variable(ty)
                .filter(|_| self.random.flip_percent(80))
                .unwrap_or_else(|| self.generate_trivial_value(ty));
        }
        let depth = max_depth - 1;
        let is_callable =
            |candidate: &&Definition| candidate.result == ty && (candidate.is_pure || !self.is_pure);
        let callable: Vec<Definition> = self.definitions.iter().filter(is_callable).cloned().collect();
        if let Some(definition) = self.random.choice(callable).filter(|_| self.random.flip_percent(25)) {
            return self.generate_call(&definition, depth);
        }
        let template = self.choose_template(ty);
        self.expand_template(template, depth)
    }

    /// In a template, each capital letter is a placeholder for a subexpression: see [`Generator::expand_template`].
    fn choose_template(&mut self, ty: ValueType) -> &'static str {
        let templates: &[&str] = match ty {
            ValueType::Number => &[
                "(N + N)",
                "(N + N)",
                "(N - N)",
                "(N * N)",
                "(N / N)",
                "(N % N)",
                "(B and N or N)",
                "count(S)",
                "count(L)",
                "count(T)",
                "count(D)",
                "floor(N)",
                "sqrt(N)",
                "sqr(N)",
                "(parse_number(T) or N)",
                "S[P]",
                "(S[P] or N)",
                "C(N)",
                "C(N)",
                "reduce(R, N, S)",
                "push(S, N)",
                "(pop(S) or 0)",
            ],
            ValueType::String => {
                &["(T + T)", "(T + A)", "(A + T)", "join(S, T)", "join(L, T)", "(T[P] or T)"]
            }
            ValueType::Bool => &[
                "(N < N)",
                "(N <= N)",
                "(N > N)",
                "(N >= N)",
                "(N == N)",
                "(T < T)",
                "(T >= T)",
                "(T == T)",
                "(A == A)",
                "(B and B)",
                "(B or B)",
                "(A and true)",
            ],
            ValueType::NumberList => {
                &["[N]", "[N, N, N]", "range(P)", "range(N, P)", "concat(S, S)", "map(F, S)", "filter(F, S)"]
            }
            ValueType::List => {
                &["[A]", "[A, A]", "concat(L, S)", "split(T, T)", "keys(D)", "map(G, L)", "filter(G, L)"]
            }
            ValueType::Dictionary => &["{a: A}", "{b: A, a: N, b: A}"],
            ValueType::Function => &["H"],
            ValueType::Any => &[
                "L[P]",
                "D[K]",
                "D[K]",
                "(A or A)",
                "(A and A)",
                "parse_number(T)",
                "parse_number((T + N))",
                "pop(L)",
            ],
        };
        let is_allowed =
            |template: &&str| !self.is_pure || !(template.contains("push") || template.contains("pop"));
        self.random.choose_from(&templates.iter().copied().filter(is_allowed).collect::<Vec<_>>())
    }

    fn expand_template(&mut self, template: &str, depth: usize) -> String {
        let expand = |letter: char| match letter {
            'N' => self.generate_expression(ValueType::Number, depth),
            'T' => self.generate_expression(ValueType::String, depth),
            'B' => self.generate_expression(ValueType::Bool, depth),
            'S' => self.generate_expression(ValueType::NumberList, depth),
            'L' => self.generate_expression(ValueType::List, depth),
            'D' => self.generate_expression(ValueType::Dictionary, depth),
            'F' => self.generate_expression(ValueType::Function, depth + 1),
            'A' => self.generate_expression(ValueType::Any, depth),
            'C' => self.choose_variable(ValueType::Function).unwrap_or_else(|| "floor".to_owned()),
            'P' => self.generate_index(),
            'K' => self.generate_key(),
            'G' => self.generate_lambda(&[ValueType::Any], ValueType::Any, depth),
            'H' => self.generate_lambda(&[ValueType::Number], ValueType::Number, depth),
            'R' => self.generate_lambda(&[ValueType::Number; 2], ValueType::Number, depth),
            other => other.to_string(),
        };
        template.chars().map(expand).collect()
    }

    pub(super) fn generate_index(&mut self) -> String {
        if self.random.bool() {
            self.random.u32(..3).to_string()
        } else {
            self.generate_expression(ValueType::Number, 0)
        }
    }

    pub(super) fn generate_key(&mut self) -> String {
        let ty = self.random.choose_from(&[ValueType::String, ValueType::String, ValueType::Number]);
        self.generate_expression(ty, 1)
    }

    fn generate_lambda(&mut self, parameters: &[ValueType], result: ValueType, depth: usize) -> String {
        let outer = self.variables.len();
        let names: Vec<String> = parameters.iter().map(|&ty| self.declare_variable(ty)).collect();
        let body = if !self.is_pure && self.random.flip_percent(10) {
            self.generate_mutation()
        } else {
            format!("return {}", self.generate_expression(result, depth))
        };
        self.variables.truncate(outer);
        format!("(fun ({}) [ {body} ])", names.join(", "))
    }

    pub(super) fn generate_call(&mut self, definition: &Definition, depth: usize) -> String {
        let arguments: Vec<String> =
            definition.parameters.iter().map(|&ty| self.generate_expression(ty, depth.min(1))).collect();
        format!("{}({})", definition.name, arguments.join(", "))
    }
}
