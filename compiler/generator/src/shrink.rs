//! Test case reduction: minimises a program while it still reproduces a failure.

use std::iter;
use std::ops::Range;

use crate::program_tree::ProgramTree;

/// `reproduces_failure` is also called with invalid programs.
pub fn shrink_program(
    mut tree: ProgramTree,
    reproduces_failure: impl Fn(&ProgramTree) -> bool,
) -> ProgramTree {
    loop {
        let size = (tree.line_count(), tree.to_source().len());
        for simplify in [remove_statement, remove_nesting, remove_name, simplify_expressions] {
            // Reverse order removes each use of a name before its declaration.
            for line in (1..=tree.line_count()).rev() {
                while let Some(smaller) = simplify(&tree, line).into_iter().find(&reproduces_failure) {
                    tree = smaller;
                }
            }
        }
        if (tree.line_count(), tree.to_source().len()) == size {
            return tree;
        }
    }
}

/// As [`shrink_program`], but only removes top-level nodes, such as the inputs of a transcript.
pub fn remove_nodes(mut tree: ProgramTree, reproduces_failure: impl Fn(&ProgramTree) -> bool) -> ProgramTree {
    for index in (0..tree.nodes.len()).rev() {
        let node = tree.nodes.remove(index);
        if !reproduces_failure(&tree) {
            tree.nodes.insert(index, node);
        }
    }
    tree
}

fn remove_statement(tree: &ProgramTree, line: usize) -> Vec<ProgramTree> {
    let mut smaller = tree.clone();
    smaller.replace_node(line, |_, _| Vec::new());
    if line <= tree.line_count() { vec![smaller] } else { Vec::new() }
}

fn remove_nesting(tree: &ProgramTree, line: usize) -> Vec<ProgramTree> {
    let (mut smaller, mut had_body) = (tree.clone(), false);
    smaller.replace_node(line, |mut node, section| {
        let body = node.sections.swap_remove(section).body.nodes;
        had_body = !body.is_empty();
        body
    });
    if had_body { vec![smaller] } else { Vec::new() }
}

/// Returns the variants of `tree` without the name that is the second word of `line`, as in `fun f() {` or `class B < A {`.
/// In one, the declaration's body replaces it and the name's uses are removed. In the other, the third word replaces them.
fn remove_name(tree: &ProgramTree, line: usize) -> Vec<ProgramTree> {
    let source = tree.to_source();
    let mut words =
        split_words(source.lines().nth(line - 1).unwrap_or_default()).filter(|word| is_word(word)).skip(1);
    let Some(name) = words.next() else { return Vec::new() };
    let rewrite_uses = |replacement: Option<&str>, mut smaller: ProgramTree| {
        let lines: Vec<String> =
            smaller.to_source().lines().map(|text| text.trim_start().to_owned()).collect();
        for (index, text) in
            lines.iter().enumerate().rev().filter(|(_, text)| split_words(text).any(|word| word == name))
        {
            smaller.replace_node(index + 1, |mut node, section| {
                let Some(replacement) = replacement else { return Vec::new() };
                node.sections[section].line =
                    split_words(text).map(|word| if word == name { replacement } else { word }).collect();
                vec![node]
            });
        }
        smaller
    };
    let unwrapped = remove_nesting(tree, line).pop().map(|smaller| rewrite_uses(None, smaller));
    let renamed = words
        .next()
        .zip(remove_statement(tree, line).pop())
        .map(|(word, smaller)| rewrite_uses(Some(word), smaller));
    unwrapped.into_iter().chain(renamed).collect()
}

fn is_word(text: &str) -> bool {
    text.starts_with(|first: char| first.is_ascii_alphanumeric() || first == '_')
}

/// Splits `text` into words and the text between them.
fn split_words(mut text: &str) -> impl Iterator<Item = &str> {
    iter::from_fn(move || {
        let end = text.char_indices().find(|&(index, _)| is_word(&text[index..]) != is_word(text));
        let piece;
        (piece, text) = text.split_at(end.map_or(text.len(), |(index, _)| index));
        (!piece.is_empty()).then_some(piece)
    })
}

/// Returns the variants of `tree` in which one parenthesised or bracketed expression on `line` is replaced by a literal or a
/// subexpression.
fn simplify_expressions(tree: &ProgramTree, line: usize) -> Vec<ProgramTree> {
    let source = tree.to_source();
    let text = source.lines().nth(line - 1).unwrap_or_default().trim_start();
    let groups = find_parenthesized_ranges(text);
    let mut candidates = Vec::new();
    for outer in &groups {
        let inside = &text[outer.start..outer.end];
        let nested = groups.iter().filter(|inner| outer.start <= inner.start && inner.end <= outer.end);
        let words = inside
            .split([' ', '(', ')', '[', ']', '{', '}', ',', ':', ';'])
            .filter(|word| word.starts_with(char::is_alphanumeric));
        let mut parts: Vec<&str> =
            nested.map(|inner| &text[inner.clone()]).chain(words).chain(["1", "[]"]).collect();
        parts.retain(|part| part.len() < inside.len());
        parts.sort_by_key(|part| (part.len(), *part));
        parts.dedup();
        candidates.extend(parts.iter().map(|part| [&text[..outer.start], part, &text[outer.end..]].concat()));
    }
    let with_line = |text: String| {
        let mut smaller = tree.clone();
        smaller.replace_node(line, |mut node, section| {
            node.sections[section].line = text;
            vec![node]
        });
        smaller
    };
    candidates.into_iter().map(with_line).collect()
}

/// Returns the range of each pair of parentheses or brackets, including any operand before it, longest first.
fn find_parenthesized_ranges(text: &str) -> Vec<Range<usize>> {
    let (mut groups, mut open, mut operand_start) = (Vec::new(), Vec::new(), 0);
    for (index, character) in text.char_indices() {
        match character {
            '(' | '[' => {
                open.push(operand_start);
                operand_start = index + 1;
            }
            ')' | ']' => {
                operand_start = open.pop().unwrap_or(index);
                groups.push(operand_start..index + 1);
            }
            ' ' | '-' | '!' | '{' => operand_start = index + 1,
            _ => {}
        }
    }
    groups.sort_by_key(|group| std::cmp::Reverse(group.len()));
    groups
}
