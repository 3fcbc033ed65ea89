//! A program as a tree of source lines, from which whole statements can be removed in any language.

use std::mem;

/// The top-level statements.
#[derive(Clone, Default)]
pub struct ProgramTree {
    pub nodes: Vec<Node>,
}

/// One statement or declaration. An `if` with an `else` has three sections: the last is its closing line.
#[derive(Clone)]
pub struct Node {
    pub sections: Vec<Section>,
    /// A line that cannot fail. It replaces a removed declaration that later code depends on.
    pub fallback: Option<String>,
    /// Whether the program is invalid without either this node or its fallback.
    pub is_required: bool,
}

#[derive(Clone)]
pub struct Section {
    pub line: String,
    pub body: ProgramTree,
}

impl Node {
    pub fn new(line: impl Into<String>) -> Node {
        Node::with_body(line, ProgramTree::default())
    }

    pub fn with_body(line: impl Into<String>, body: ProgramTree) -> Node {
        Node { sections: vec![Section { line: line.into(), body }], fallback: None, is_required: false }
    }

    pub fn add_section(mut self, line: impl Into<String>, body: ProgramTree) -> Node {
        self.sections.push(Section { line: line.into(), body });
        self
    }

    pub fn close_with(self, line: impl Into<String>) -> Node {
        self.add_section(line, ProgramTree::default())
    }

    pub fn with_fallback(self, fallback: String) -> Node {
        Node { fallback: Some(fallback), ..self }
    }

    pub fn mark_required(self) -> Node {
        Node { is_required: true, ..self }
    }

    pub fn line_count(&self) -> usize {
        self.sections.iter().map(|section| 1 + section.body.line_count()).sum()
    }
}

impl FromIterator<Node> for ProgramTree {
    fn from_iter<I: IntoIterator<Item = Node>>(nodes: I) -> ProgramTree {
        ProgramTree { nodes: nodes.into_iter().collect() }
    }
}

impl From<Node> for ProgramTree {
    fn from(node: Node) -> ProgramTree {
        ProgramTree { nodes: vec![node] }
    }
}

impl ProgramTree {
    pub fn from_required_lines(lines: &[&str]) -> ProgramTree {
        lines.iter().map(|&line| Node::new(line).mark_required()).collect()
    }

    pub fn push(&mut self, node: Node) {
        self.nodes.push(node);
    }

    pub fn line_count(&self) -> usize {
        self.nodes.iter().map(Node::line_count).sum()
    }

    pub fn to_source(&self) -> String {
        let mut text = String::new();
        self.write_source(0, &mut text);
        text
    }

    fn write_source(&self, depth: usize, text: &mut String) {
        for section in self.nodes.iter().flat_map(|node| &node.sections) {
            text.extend([&"  ".repeat(depth), &section.line, "\n"]);
            section.body.write_source(depth + 1, text);
        }
    }

    /// Replaces the node that contains `line`, counted from 1, by the result of `change`. `change` also receives the
    /// index of the section that starts at `line`.
    pub fn replace_node(&mut self, mut line: usize, change: impl FnOnce(Node, usize) -> Vec<Node>) {
        for index in 0..self.nodes.len() {
            for (section_index, section) in self.nodes[index].sections.iter_mut().enumerate() {
                let length = 1 + section.body.line_count();
                if line > length {
                    line -= length;
                } else if line > 1 {
                    return section.body.replace_node(line - 1, change);
                } else {
                    let node = mem::replace(&mut self.nodes[index], Node::new(""));
                    self.nodes.splice(index..=index, change(node, section_index));
                    return;
                }
            }
        }
    }

    /// Removes the statement at `line`, or replaces it by its fallback. Returns false if it is required and has no
    /// fallback.
    pub fn remove_statement(&mut self, line: usize) -> bool {
        let mut is_removed = false;
        self.replace_node(line, |node, _| {
            is_removed = node.fallback.is_some() || !node.is_required;
            match node.fallback {
                Some(fallback) => vec![Node { is_required: node.is_required, ..Node::new(fallback) }],
                None if is_removed => Vec::new(),
                None => vec![node],
            }
        });
        is_removed
    }

    /// Returns the top-level statements that start on or before `line`.
    pub fn take_through_line(&self, line: usize) -> ProgramTree {
        let mut next_line = 1;
        let has_started = |node: &&Node| {
            let start = next_line;
            next_line += node.line_count();
            start <= line
        };
        self.nodes.iter().take_while(has_started).cloned().collect()
    }
}
