//! Finds the code that may replace an element of a list.
//!
//! A loop iterates over the elements that its list had at the start. It needs a copy of them only if its body may store
//! to an index, pop an element that a later push would replace, or call a native, which may do either.

use brolga_syntax::Span;
use rustc_hash::{FxHashMap, FxHashSet};

use super::ast::*;
use super::builtin::Builtin;
use super::environment::Environment;
use super::resolver::{Resolved, Symbol};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum CallGraphNode<'a> {
    Overwrite,
    /// The target of any indirect call.
    AnyFunctionValue,
    /// The statements of a REPL's input.
    Script,
    Definition(&'a str),
    /// The body of the `for` statement with this span.
    Loop(Span),
}

/// Returns the nodes from which [`CallGraphNode::Overwrite`] is reachable, and records the definitions among them in
/// `environment`.
pub fn find_overwriting_nodes<'a>(
    module: &Module<'a>,
    resolved: &Resolved,
    environment: &mut Environment,
) -> FxHashSet<CallGraphNode<'a>> {
    let defined_names = || module.definitions.iter().map(|definition| definition.name.text);
    defined_names().for_each(|name| _ = environment.overwriting_definitions.remove(name));
    let mut graph = CallGraph { resolved, callers: FxHashMap::default() };
    for Definition { name, function, .. } in &module.definitions {
        graph.visit_statements(&function.body, CallGraphNode::Definition(name.text));
    }
    graph.visit_statements(&module.statements, CallGraphNode::Script);
    let is_known = |node: &CallGraphNode| matches!(node, CallGraphNode::Definition(name) if environment.overwriting_definitions.contains(*name));
    let mut pending: Vec<_> =
        graph.callers.keys().copied().filter(is_known).chain([CallGraphNode::Overwrite]).collect();
    // A function value may come from a later input.
    pending.extend(environment.is_interactive.then_some(CallGraphNode::AnyFunctionValue));
    let mut reaching = FxHashSet::default();
    while let Some(node) = pending.pop() {
        reaching.insert(node);
        pending.extend(graph.callers.remove(&node).into_iter().flatten());
    }
    let overwriting_names =
        defined_names().filter(|name| reaching.contains(&CallGraphNode::Definition(name)));
    environment.overwriting_definitions.extend(overwriting_names.map(str::to_owned));
    reaching
}

struct CallGraph<'r, 'a> {
    resolved: &'r Resolved<'r>,
    callers: FxHashMap<CallGraphNode<'a>, Vec<CallGraphNode<'a>>>,
}

impl<'a> CallGraph<'_, 'a> {
    fn add_edge(&mut self, caller: CallGraphNode<'a>, callee: CallGraphNode<'a>) {
        self.callers.entry(callee).or_default().push(caller);
    }

    fn visit_statements(&mut self, statements: &[Statement<'a>], caller: CallGraphNode<'a>) {
        for statement in statements {
            statement
                .expressions()
                .into_iter()
                .for_each(|expression| self.visit_expression(expression, caller));
            let mut inner = caller;
            match &statement.kind {
                // A string is never an index of a list.
                StatementKind::AssignIndex(parts) if matches!(parts[1].kind, ExpressionKind::String(_)) => {}
                StatementKind::AssignIndex(_) => self.add_edge(caller, CallGraphNode::Overwrite),
                StatementKind::For(..) => {
                    inner = CallGraphNode::Loop(statement.span);
                    self.add_edge(caller, inner);
                }
                _ => {}
            }
            statement.blocks().into_iter().for_each(|block| self.visit_statements(block, inner));
        }
    }

    fn visit_expression(&mut self, expression: &Expression<'a>, caller: CallGraphNode<'a>) {
        match &expression.kind {
            ExpressionKind::Name(name) => self.visit_call(name, CallGraphNode::AnyFunctionValue),
            ExpressionKind::Call(name, _) => self.visit_call(name, caller),
            ExpressionKind::Lambda(lambda) => {
                self.visit_statements(&lambda.body, CallGraphNode::AnyFunctionValue)
            }
            _ => {}
        }
        expression.operands().into_iter().for_each(|operand| self.visit_expression(operand, caller));
    }

    fn visit_call(&mut self, name: &Word<'a>, caller: CallGraphNode<'a>) {
        match self.resolved.symbols[&name.span] {
            Symbol::Definition(signature) if !signature.is_native => {
                self.add_edge(caller, CallGraphNode::Definition(name.text))
            }
            Symbol::Definition(_) | Symbol::Builtin(Builtin::Pop) => {
                self.add_edge(caller, CallGraphNode::Overwrite)
            }
            Symbol::Builtin(builtin) if !builtin.takes_callback() => {}
            _ => self.add_edge(caller, CallGraphNode::AnyFunctionValue),
        }
    }
}
