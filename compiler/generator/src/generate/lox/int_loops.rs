//! Short loops of additions, on numbers near the limits of the integer representation.

use super::{Generator, ValueType};
use crate::generate::RandomChoice;
use crate::program_tree::{Node, ProgramTree};

const ORDINARY_NUMBERS: [&str; 6] = ["0", "1", "1", "2", "7", "1000"];
const BOUNDARY_NUMBERS: [&str; 10] = [
    "-0",
    "-1",
    "0.5",
    "(0 / 0)",
    "33554432",
    "268435455",
    "536870911",
    "1073741823",
    "2147483647",
    "4294967296",
];

impl Generator<'_> {
    pub(super) fn generate_int_loop(&mut self, block: &mut ProgramTree) -> Node {
        let (counter, names) = (self.create_name("i"), ["a", "b", "step"].map(|name| self.create_name(name)));
        let mut scope = ProgramTree::default();
        for name in &names {
            let (start, is_opaque) = (self.choose_number(), self.random.bool());
            // `fuel` is a mutable global, so the optimiser cannot fold this expression.
            let start = if is_opaque { format!("{start} * (fuel - fuel + 1)") } else { start };
            scope.push(Node::new(format!("var {name} = {start};")));
        }
        let terms = [&names[..], std::slice::from_ref(&counter)].concat();
        let mut body = ProgramTree::default();
        for _ in 0..self.random.usize(1..3) {
            let target = self.random.choose_from(&names[..2]);
            let assignment = Node::new(format!("{target} = {};", self.generate_sum(&terms)));
            body.push(if self.random.flip_percent(30) {
                let header = format!("if ({}) {{", self.generate_comparison(&terms));
                Node::with_body(header, ProgramTree::from_iter([assignment])).close_with("}")
            } else {
                assignment
            });
        }
        let mut test = format!("{counter} < {}", self.random.choose_from(&["0", "1", "6", "40", "6.5"]));
        if self.random.flip_percent(30) {
            test += &format!(" and {}", self.generate_comparison(&terms));
        }
        let header = format!("for (var {counter} = 0; {test}; {counter} = {counter} + 1) {{");
        scope.push(Node::with_body(header, body).close_with("}"));
        scope.nodes.extend(names[..2].iter().map(|name| Node::new(format!("print {name};"))));
        let result = self.create_name("v");
        block.push(Node::new(format!("var {result} = 0;")));
        scope.push(Node::new(format!("{result} = {};", names[0])));
        self.declare_variable(&result, ValueType::Number, true);
        Node::with_body("{", scope).close_with("}")
    }

    fn choose_number(&mut self) -> String {
        if self.random.flip_percent(30) {
            self.random.choose_from(&BOUNDARY_NUMBERS)
        } else {
            self.random.choose_from(&ORDINARY_NUMBERS)
        }
        .to_owned()
    }

    fn generate_term(&mut self, names: &[String]) -> String {
        if self.random.flip_percent(25) { self.choose_number() } else { self.random.choose_from(names) }
    }

    fn generate_sum(&mut self, names: &[String]) -> String {
        let mut sum = self.random.choose_from(names);
        for _ in 0..self.random.choose_from(&[1, 1, 2, 4]) {
            sum += &format!(" {} {}", self.random.choose_from(&["+", "+", "-"]), self.generate_term(names));
        }
        sum
    }

    fn generate_comparison(&mut self, names: &[String]) -> String {
        let left =
            if self.random.flip_percent(30) { self.generate_sum(names) } else { self.generate_term(names) };
        format!(
            "{left} {} {}",
            self.random.choose_from(&["<", "<=", ">", ">=", "==", "!="]),
            self.generate_term(names)
        )
    }
}
