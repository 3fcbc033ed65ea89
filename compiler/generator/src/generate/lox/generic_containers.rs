//! Containers, records, class factories and higher-order functions that are each used with several types.
//!
//! Monomorphisation splits their shapes and clones their methods. Some statements then merge two uses, or reach a
//! method through a bound method or a call with many targets, which the pass's own analysis follows only in part.

use super::Generator;
use crate::generate::random::RandomChoice;
use crate::program_tree::{Node, ProgramTree};

const LINKED_STACK: &[&str] = &[
    "class Stack {",
    "init() { this.top = nil; }",
    "push(item) { this.top = Link(item, this.top); return this; }",
    "peek() { return this.top.item; }",
    "each(action) {",
    "for (var link = this.top; link != nil; link = link.next) action(link.item);",
    "}",
];

const LIST_STACK: &[&str] = &[
    "class Stack {",
    "init() { this.items = []; }",
    "push(item) { this.items = this.items.slice(0, len(this.items)); this.items.append(item); return this; }",
    "peek() { return this.items[len(this.items) - 1]; }",
    "each(action) {",
    "for (var item in this.items) action(item);",
    "}",
];

/// The rest of either stack, and the other declarations.
const LIBRARY: &[&str] = &[
    "fold(initial, combine) {",
    "var result = initial;",
    "fun step(item) { result = combine(result, item); }",
    "this.each(step);",
    "return result;",
    "}",
    "collect(transform) {",
    "var results = Stack();",
    "fun step(item) { results.push(transform(item)); }",
    "this.each(step);",
    "return results;",
    "}",
    "}",
    "class Link { init(item, next) { this.item = item; this.next = next; } }",
    "class Holder { init(item) { this.item = item; } get() { return this.item; } }",
    "class Doubler { init(item) { this.half = item; } get() { return this.half + this.half; } }",
    "class Record {}",
    "fun traced(Base) { class Traced < Base { get() { print Base; return super.get(); } } return Traced; }",
    "fun paired(Base) { class Paired < Base { init(item) { super.init(item + item); } } return Paired; }",
    "fun constantly(item) { fun get() { return item; } return get; }",
    "fun keepFirst(first, second) { return first; }",
    "fun keepSecond(first, second) { return second; }",
    "fun addItems(first, second) { return first + second; }",
    "fun twice(item) { return item + item; }",
    "fun hold(item) { return Holder(item); }",
    "fun unwrap(holder) { return holder.get(); }",
    "fun show(item) { print item; }",
];

#[derive(Clone, Copy, PartialEq, Eq)]
enum ItemType {
    Number,
    String,
    /// An instance whose method `get` returns a number or a string.
    Holder,
}

/// Nests the lines between one that ends in `{` and the matching `}`, which it consumes.
fn parse_declarations(lines: &mut impl Iterator<Item = &'static str>) -> ProgramTree {
    let mut tree = ProgramTree::default();
    while let Some(line) = lines.next().filter(|&line| line != "}") {
        tree.push(if line.ends_with('{') {
            Node::with_body(line, parse_declarations(lines)).close_with("}")
        } else {
            Node::new(line)
        });
    }
    tree
}

impl Generator<'_> {
    /// Appends the declarations and their uses. `script` must be the top level.
    pub(super) fn generate_generic_containers(&mut self, script: &mut ProgramTree) {
        let has_lists = !self.collection_types.is_empty() && self.random.bool();
        let mut lines = if has_lists { LIST_STACK } else { LINKED_STACK }.iter().chain(LIBRARY).copied();
        script.nodes.extend(parse_declarations(&mut lines).nodes);
        let (mut body, mut stacks) = (ProgramTree::default(), Vec::new());
        for _ in 0..self.random.usize(2..5) {
            let ty = self.random.choose_from(&[ItemType::Number, ItemType::String, ItemType::Holder]);
            let name = self.create_name("stack");
            body.push(Node::new(format!("var {name} = Stack().push({});", self.generate_item(ty))));
            stacks.push((name, ty));
        }
        for _ in 0..self.random.usize(3..16) {
            body.push(Node::new(self.generate_container_use(&mut stacks)));
        }
        let counter = self.create_name("i");
        script.push(match self.random.u32(..3) {
            0 => Node::with_body("{", body).close_with("}"),
            count => super::kernel_syntax::SYNTAX.create_loop(&counter, count as usize, body),
        });
    }

    fn generate_item(&mut self, ty: ItemType) -> String {
        match ty {
            ItemType::Number => format!("{}.5", self.random.u32(..9)),
            ItemType::String => format!("\"s{}\"", self.random.u32(..9)),
            ItemType::Holder => {
                let classes = [
                    "Holder",
                    "hold",
                    "Doubler",
                    "traced(Holder)",
                    "traced(Doubler)",
                    "paired(Holder)",
                    "paired(Doubler)",
                ];
                let ty = self.random.choose_from(&[ItemType::Number, ItemType::String]);
                format!("{}({})", self.random.choose_from(&classes), self.generate_item(ty))
            }
        }
    }

    fn generate_container_use(&mut self, stacks: &mut Vec<(String, ItemType)>) -> String {
        let [(stack, ty), (other, _)] = [(); 2].map(|()| self.random.choose_from(stacks));
        let (item, name) = (self.generate_item(ty), self.create_name("used"));
        let [field, other_field] = [(); 2].map(|()| self.random.choose_from(&["first", "second", "third"]));
        match self.random.u32(..14) {
            0 | 1 => format!("{stack}.push({item});"),
            2 => format!("{stack}.each(show);"),
            3 if ty == ItemType::Holder => format!("{stack}.collect(unwrap).each(show);"),
            3 => format!("print {stack}.fold({item}, addItems);"),
            4 => format!(
                "print {stack}.fold({item}, {});",
                self.random.choose_from(&["keepFirst", "keepSecond"])
            ),
            5 | 6 => {
                let transforms = [
                    ("identity", ty),
                    ("hold", ItemType::Holder),
                    ("Holder", ItemType::Holder),
                    ("twice", ty),
                ];
                let (transform, result) =
                    self.random.choose_from(&transforms[..if ty == ItemType::Holder { 3 } else { 4 }]);
                stacks.push((name.clone(), result));
                format!("var {name} = {stack}.collect({transform});")
            }
            7 => format!("print constantly({stack})().peek();"),
            8 => format!("print {}.get();", self.generate_item(ItemType::Holder)),
            9 => format!("{{ var {name} = Record(); {name}.{field} = {item}; print {name}.{other_field}; }}"),
            10 => {
                let condition = self.random.choose_from(&["true", "false"]);
                format!(
                    "{{ var {name} = Holder(1); if (identity({condition})) {name}.get = constantly({item}); print {name}.get(); print {name}.get; }}"
                )
            }
            11 => format!("{stack}.each({other}.push);"),
            12 => format!("print (identity(false) and {stack} or {other}).peek();"),
            _ => format!("print {stack}.peek() == {other}.peek();"),
        }
    }
}
