//! Formats a REPL result for a terminal, with its fields and elements and in a bounded size.

use brolga_abi::layout::ObjectKind;
use brolga_runtime::observe::{PausedProgram, ValueRef};

use crate::quote_string;
use crate::system::value_view::*;

const LINE_WIDTH: usize = 80;
const INDENT: &str = "  ";
const MAX_DEPTH: usize = 6;
/// A result that has more text is shown to a smaller depth.
const MAX_TEXT_BYTES: usize = 2_000;
const MAX_RESULT_STRING_BYTES: usize = 2_000;
const MAX_NESTED_STRING_BYTES: usize = 60;
const MAX_RESULT_CHILDREN: usize = 100;
const MAX_NESTED_CHILDREN: usize = 20;

pub fn format_result<'a>(paused: PausedProgram<'a>, value: ValueRef<'a>) -> String {
    let build_tree = |max_depth| {
        // The children of the result itself are shown whatever their size.
        let remaining_bytes = if max_depth == 1 { usize::MAX } else { MAX_TEXT_BYTES };
        TreeBuilder { paused, max_depth, remaining_bytes, ancestors: Vec::new() }
            .build_node(String::new(), value)
    };
    let tree = match paused.string_bytes(value) {
        Some(bytes) => return quote_string(bytes, MAX_RESULT_STRING_BYTES),
        None => (1..=MAX_DEPTH).rev().find_map(build_tree).expect("depth 1 has no size limit"),
    };
    tree.format_lines("")
}

struct Node {
    /// The whole text of a leaf. Otherwise the text up to and including the opening bracket.
    head: String,
    children: Vec<Node>,
    closing_bracket: &'static str,
}

struct TreeBuilder<'a> {
    paused: PausedProgram<'a>,
    max_depth: usize,
    remaining_bytes: usize,
    ancestors: Vec<ValueRef<'a>>,
}

impl<'a> TreeBuilder<'a> {
    /// Returns the node of `value`, whose text starts with `prefix`, or `None` if it exceeds `remaining_bytes`.
    fn build_node(&mut self, prefix: String, value: ValueRef<'a>) -> Option<Node> {
        if !matches!(value.kind(), Some(ObjectKind::List | ObjectKind::Dict | ObjectKind::Instance)) {
            return self.create_leaf(prefix + &self.format_label(value));
        } else if self.ancestors.contains(&value) {
            return self.create_leaf(prefix + "<cycle>");
        }
        let paused = self.paused;
        let child_count = paused.count_items(value).unwrap_or_else(|| paused.list_fields(value).len());
        if self.ancestors.len() == self.max_depth && child_count > 0 {
            return self.create_leaf(prefix + &self.format_label(value));
        }
        let max_children = if self.ancestors.is_empty() { MAX_RESULT_CHILDREN } else { MAX_NESTED_CHILDREN };
        let mut node = self.create_leaf(prefix + &self.format_opening(value))?;
        node.closing_bracket = get_brackets(value)[1];
        self.ancestors.push(value);
        for (name, child) in list_children(paused, value, 0).take(max_children) {
            let prefix = match name {
                ChildName::Index(_) => String::new(),
                name => format_child_name(paused, name, |key| self.format_label(key)) + ": ",
            };
            node.children.push(self.build_node(prefix, child)?);
        }
        self.ancestors.pop();
        if let Some(text) = format_omitted_children(child_count, max_children) {
            node.children.push(self.create_leaf(text)?);
        }
        Some(node)
    }

    fn create_leaf(&mut self, head: String) -> Option<Node> {
        self.remaining_bytes = self.remaining_bytes.checked_sub(head.len() + ", ".len())?;
        Some(Node { head, children: Vec::new(), closing_bracket: "" })
    }

    /// Returns the class name, if `object` has one, and the opening bracket.
    fn format_opening(&self, object: ValueRef<'a>) -> String {
        let class_name = self.paused.get_class_name(object).map(|name| format!("{name} "));
        class_name.unwrap_or_default() + get_brackets(object)[0]
    }

    /// Formats `value` without its children.
    fn format_label(&self, value: ValueRef<'a>) -> String {
        match (self.paused.string_bytes(value), value.kind()) {
            (Some(bytes), _) => quote_string(bytes, MAX_NESTED_STRING_BYTES),
            (_, Some(ObjectKind::List | ObjectKind::Dict | ObjectKind::Instance)) => {
                format!("{}...{}", self.format_opening(value), get_brackets(value)[1])
            }
            _ => self.paused.format_scalar(value).unwrap_or_else(|| "initializer".to_owned()),
        }
    }
}

impl Node {
    fn format_inline(&self) -> String {
        let children: Vec<String> = self.children.iter().map(Node::format_inline).collect();
        [&self.head, &children.join(", "), self.closing_bracket].concat()
    }

    /// Formats the node on one line if it fits after `indent`. Otherwise each child starts a line, except in a list of
    /// leaves, whose lines are filled.
    fn format_lines(&self, indent: &str) -> String {
        let inline = self.format_inline();
        if self.children.is_empty() || indent.len() + inline.chars().count() < LINE_WIDTH {
            return inline;
        }
        let child_indent = format!("{indent}{INDENT}");
        let should_fill =
            self.closing_bracket == "]" && self.children.iter().all(|child| child.children.is_empty());
        let mut lines: Vec<String> = Vec::new();
        for child in self.children.iter().map(|child| child.format_lines(&child_indent)) {
            let is_fitting =
                |line: &&mut String| line.chars().count() + child.chars().count() + ", ".len() < LINE_WIDTH;
            match lines.last_mut().filter(|_| should_fill).filter(is_fitting) {
                Some(line) => line.extend([", ", &child]),
                None => lines.push(format!("{child_indent}{child}")),
            }
        }
        format!("{}\n{}\n{indent}{}", self.head, lines.join(",\n"), self.closing_bracket)
    }
}
