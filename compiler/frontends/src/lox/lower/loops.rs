//! Loops, `break` and `continue`.

use brolga_abi::runtime_function::RuntimeFunction;
use brolga_mir::{Block, Comparison, Local, Op, Type, Value};
use brolga_syntax::Span;

use super::{Frequency, Lowering};
use crate::library::*;
use crate::lox::ast::{Expr, JumpKind, Name, Stmt};

/// The blocks that `break` and `continue` jump to.
pub struct LoopTargets {
    exit: Block,
    /// Created by the first `continue`.
    latch: Option<Block>,
}

impl Lowering<'_> {
    pub(super) fn lower_loop(
        &mut self,
        span: Span,
        condition: Option<&Expr>,
        body: &Stmt,
        increment: Option<&Expr>,
    ) {
        let [header, body_block, exit] = [(); 3].map(|()| self.builder.new_block());
        let header_span = condition.map_or(span, |condition| condition.span);
        self.builder.at(header_span).jump(header, &[]);
        self.builder.switch_to(header);
        self.builder.statement(header_span);
        match condition {
            Some(condition) => self.with_frequency(Frequency::Repeatedly, |this| {
                this.lower_condition(condition, body_block, exit)
            }),
            None => self.builder.jump(body_block, &[]),
        }
        self.builder.switch_to(body_block);
        self.lower_loop_body(body, exit);
        if let Some(increment) = increment {
            self.builder.statement(increment.span);
            self.with_frequency(Frequency::Repeatedly, |this| _ = this.lower_expression(increment));
        }
        self.builder.at(header_span).jump(header, &[]);
        self.builder.switch_to(exit);
    }

    /// Debuggers stop at the loop before it starts, and after each iteration.
    pub(super) fn lower_for_in(&mut self, span: Span, name: Name, collection: &Expr, body: &Stmt) {
        let value = self.lower_expression(collection);
        self.builder.at(collection.span).note("for", &[value], [collection.span]);
        self.check_type(value, get_sized_type(), "Can only loop over lists, maps and strings.");
        let (version, zero) = (self.load_map_version(value), self.builder.int(0));
        let cursor = self.create_temporary(Type::INT, zero);
        let [header, exit] = [(); 2].map(|()| self.builder.new_block());
        self.builder.jump(header, &[]);
        self.builder.switch_to(header);
        let element = self.load_next_element(value, cursor, version, exit);
        self.with_frequency(Frequency::Repeatedly, |this| {
            this.with_scope(body.span, |this| {
                this.lower_declaration(name, body.span.start, |_| element);
                this.lower_loop_body(body, exit);
            });
        });
        self.builder.statement(span);
        self.builder.jump(header, &[]);
        self.builder.switch_to(exit);
    }

    /// Returns the [version](EmitDictionaries::load_version) of a map, and arbitrary values for another collection.
    fn load_map_version(&mut self, collection: Value) -> [Value; 2] {
        let (merge_block, table) = self.builder.new_merge_block();
        let count = self.builder.body.add_param(merge_block, Type::INT, self.builder.location);
        let is_map = self.builder.is(collection, DICTIONARY);
        let otherwise = self.builder.branch(is_map);
        let version = self.load_version(collection);
        self.builder.jump(merge_block, &version);
        self.builder.switch_to(otherwise);
        let unused = [self.builder.nil(), self.builder.int(0)];
        self.builder.jump(merge_block, &unused);
        self.builder.switch_to(merge_block);
        [table, count]
    }

    /// Returns the element, key or character at `cursor`, and advances it. Jumps to `exit` if there is none.
    fn load_next_element(
        &mut self,
        collection: Value,
        cursor: Local,
        version: [Value; 2],
        exit: Block,
    ) -> Value {
        let advance_cursor = |this: &mut Self, index: Value, length: Value| {
            let has_element = this.emit(Op::CompareInts(Comparison::Less), &[index, length]);
            this.builder.branch_if_false(has_element, exit);
            let next = this.add_to_int(index, 1);
            this.store_local(cursor, next);
        };
        let (merge_point, index) = (self.create_merge_point(), self.load_local(cursor));
        self.exit_if_type(collection, LIST, merge_point, |this| {
            let length = this.load_length(collection);
            advance_cursor(this, index, length);
            this.load_item(collection, index)
        });
        self.exit_if_type(collection, DICTIONARY, merge_point, |this| {
            let is_unchanged = this.compare_version(collection, version);
            this.check_type(
                is_unchanged,
                Type::TRUE,
                "Can't add or remove a key during a loop over the map.",
            );
            let (index, length) = (this.find_live_entry(collection, index), this.load_length(collection));
            advance_cursor(this, index, length);
            this.load_key(collection, index)
        });
        let length = self.call_runtime(RuntimeFunction::CountCharacters, &[collection]);
        advance_cursor(self, index, length);
        let character = self.call_runtime(RuntimeFunction::CharacterAt, &[collection, index]);
        self.finish_merge(merge_point, character)
    }

    /// Lowers `body`, in which `break` jumps to `exit`. Ends in the block that `continue` jumps to.
    fn lower_loop_body(&mut self, body: &Stmt, exit: Block) {
        self.loops.push(LoopTargets { exit, latch: None });
        self.with_frequency(Frequency::Repeatedly, |this| this.lower_statement(body));
        if let Some(latch) = self.loops.pop().and_then(|targets| targets.latch) {
            self.builder.jump(latch, &[]);
            self.builder.switch_to(latch);
        }
    }

    pub(super) fn lower_jump(&mut self, kind: JumpKind) {
        let targets = self.loops.last_mut().expect("the parser accepts a jump only inside a loop");
        let target = match kind {
            JumpKind::Break => targets.exit,
            JumpKind::Continue => *targets.latch.get_or_insert_with(|| self.builder.new_block()),
        };
        self.builder.jump(target, &[]);
    }
}
