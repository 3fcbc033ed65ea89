//! A stable, bottom-up merge sort.
//!
//! It works on two copies of the elements, so a comparator that changes the list or is inconsistent cannot break it, and an
//! error or interrupt leaves the list as it was.

use brolga_mir::*;

use super::ARRAY;
use super::control::{EmitControl, Emitter};
use super::lists::EmitLists;

impl<T: Emitter> EmitSorting for T {}

pub trait EmitSorting: Emitter {
    /// Sorts `list` in place by `is_less`, which returns a bool. Raises `resize_message` if that changes the length.
    fn emit_sort(
        &mut self,
        list: Value,
        resize_message: &str,
        is_less: impl FnOnce(&mut Self, [Value; 2]) -> Value,
    ) {
        let (items, length) = (self.load_items(list), self.load_length(list));
        let buffers = [(); 2].map(|()| {
            let copy = self.emit(Op::CopyArray, &[items, length, length]);
            self.create_temporary(ARRAY, copy)
        });
        let one = self.builder().int(1);
        let run_length = self.create_temporary(Type::INT, one);
        let has_several_runs = |this: &mut Self| {
            let width = this.load_local(run_length);
            this.emit(Op::InBounds, &[width, length])
        };
        self.emit_while(has_several_runs, |this| {
            let ([source, destination], width) =
                (buffers.map(|it| this.load_local(it)), this.load_local(run_length));
            emit_merge_pass(this, [source, destination], length, width, is_less);
            this.store_local(buffers[0], destination);
            this.store_local(buffers[1], source);
            let doubled = this.emit(Op::Int(IntOp::Add), &[width, width]);
            this.store_local(run_length, doubled);
        });
        let current_length = self.load_length(list);
        let is_same_length = self.emit(Op::CompareInts(Comparison::Equal), &[current_length, length]);
        self.check_type(is_same_length, Type::TRUE, resize_message);
        let sorted = self.load_local(buffers[0]);
        self.store_items(list, sorted);
        let written_range = [list, self.builder().int(0), self.add_to_int(length, -1)];
        self.mark_write(Note::WRITTEN_ITEMS, &written_range);
    }
}

/// Merges each pair of runs of `width` elements from the first of `arrays` into the second.
fn emit_merge_pass<E: Emitter>(
    emitter: &mut E,
    arrays: [Value; 2],
    length: Value,
    width: Value,
    is_less: impl FnOnce(&mut E, [Value; 2]) -> Value,
) {
    let find_run_end = |this: &mut E, start: Value| {
        let remaining = this.emit(Op::Int(IntOp::Subtract), &[length, start]);
        let count = this.select_int(Comparison::Less, [remaining, width]);
        this.emit(Op::Int(IntOp::Add), &[start, count])
    };
    let zero = emitter.builder().int(0);
    let output = emitter.create_temporary(Type::INT, zero);
    let has_more = |this: &mut E| {
        let index = this.load_local(output);
        this.emit(Op::CompareInts(Comparison::Less), &[index, length])
    };
    emitter.emit_while(has_more, |this| {
        let start = this.load_local(output);
        let middle = find_run_end(this, start);
        let end = find_run_end(this, middle);
        emit_merge(this, arrays, [start, middle, end], output, is_less);
    });
}

/// Merges two adjacent runs of `source`, and advances `output` past their elements in `destination`.
fn emit_merge<E: Emitter>(
    emitter: &mut E,
    [source, destination]: [Value; 2],
    [start, middle, end]: [Value; 3],
    output: Local,
    is_less: impl FnOnce(&mut E, [Value; 2]) -> Value,
) {
    let write_element = |this: &mut E, element: Value| {
        let index = this.load_local(output);
        this.emit(Op::StoreElement, &[destination, index, element]);
        let next = this.add_to_int(index, 1);
        this.store_local(output, next);
    };
    let runs = [(start, middle), (middle, end)]
        .map(|(first, limit)| (emitter.create_temporary(Type::INT, first), limit));
    let are_both_nonempty = |this: &mut E| {
        let conditions = runs.map(|(cursor, limit)| {
            let index = this.load_local(cursor);
            this.emit(Op::CompareInts(Comparison::Less), &[index, limit])
        });
        this.emit(Op::And, &conditions)
    };
    emitter.emit_while(are_both_nonempty, |this| {
        let indices = runs.map(|(cursor, _)| this.load_local(cursor));
        let [left, right] = indices.map(|index| this.emit(Op::LoadElement, &[source, index]));
        // A branch on this condition would be mispredicted half of the time.
        let takes_right = is_less(this, [right, left]);
        let element = this.emit(Op::Select, &[takes_right, right, left]);
        write_element(this, element);
        let (right_step, next_left) =
            (this.emit(Op::BoolToInt, &[takes_right]), this.add_to_int(indices[0], 1));
        let next_left = this.emit(Op::Int(IntOp::Subtract), &[next_left, right_step]);
        let next_right = this.emit(Op::Int(IntOp::Add), &[indices[1], right_step]);
        this.store_local(runs[0].0, next_left);
        this.store_local(runs[1].0, next_right);
    });
    for (cursor, limit) in runs {
        let first = emitter.load_local(cursor);
        emitter.emit_counted_loop([first, limit], |this, index| {
            let element = this.emit(Op::LoadElement, &[source, index]);
            write_element(this, element);
        });
    }
}
