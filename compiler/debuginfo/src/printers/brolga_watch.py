"""Tracks the address of a watched field, element or captured variable while the collector moves its object."""

from __future__ import annotations

import brolga_layout as layout
from brolga_evaluator import Evaluator
from brolga_parser import ExpressionError, Node
from brolga_program import Program
from brolga_values import Comparable, Slot


class WatchedMember:
    """The object is in one of the runtime's roots, so it stays alive and its address stays current.

    The member's address can change only when the word at `guard_address` or the runtime's move count is written.
    """

    def __init__(self, program: Program, container: int, key: Comparable | None, tag: int = 0) -> None:
        """`key` is None if `container` is a cell, whose contents are boxed by `tag`."""
        first_root = program.get_context_address(layout.CONTEXT_WATCHED_OBJECTS)
        roots = (first_root + index * layout.WORD for index in range(layout.WATCHED_OBJECT_COUNT))
        self.root_address = next((root for root in roots if not program.heap.read_integer(root)), 0)
        if not self.root_address:
            raise ExpressionError(f"At most {layout.WATCHED_OBJECT_COUNT} members can be watched at once.")
        program.write_word(self.root_address, container)
        self.key, self.tag = key, tag
        self.move_count_address = program.get_context_address(layout.CONTEXT_MOVE_COUNT)
        self.move_count = -1
        self.slot = Slot(0)
        self.guard_address = 0
        self.update_addresses(program)

    def update_addresses(self, program: Program) -> None:
        move_count = program.read_context(layout.CONTEXT_MOVE_COUNT)
        # The heap is inconsistent during a collection, until that increments the count.
        if move_count == self.move_count and program.read_context(layout.CONTEXT_IS_COLLECTING):
            return
        self.move_count = move_count
        container = program.heap.read_integer(self.root_address)
        address = container ^ layout.BOX_TAG
        slot = (
            Slot(address + layout.WORD, self.tag)
            if self.key is None
            else program.heap.locate_member(container, self.key)
        )
        if slot is None:
            # An element or entry is gone, and can come back only with a change of the length.
            self.slot = Slot(program.get_context_address(layout.CONTEXT_ABSENT_VALUE))
            self.guard_address = address + layout.COLLECTION_LENGTH
        else:
            self.slot, self.guard_address = slot, slot.array_field or self.move_count_address

    def release_root(self, program: Program) -> None:
        program.write_word(self.root_address, 0)


def create_watched_member(program: Program, tree: Node) -> WatchedMember | None:
    """Returns None unless `tree` is a field, an element or a variable in a cell."""
    evaluator = Evaluator(program)
    if tree.kind == "name":
        variable = evaluator.find_dynamic_variable(tree.text)
        cell = None if variable.address is None else program.heap.find_cell(variable.address)
        return None if cell is None else WatchedMember(program, cell, None, variable.tag)
    if tree.kind not in ("field", "index"):
        return None
    container, key = evaluator.resolve_member(tree)
    comparable = evaluator.to_comparable(key)
    if isinstance(container, str) or evaluator.get_kind(container) == layout.STRING_KIND:
        raise ExpressionError("A string never changes, so it cannot be watched.")
    if isinstance(comparable, int) and evaluator.get_kind(comparable) is not None:
        raise ExpressionError("An entry whose key is an object cannot be watched.")
    if program.heap.locate_member(container, comparable) is None:
        raise evaluator.create_missing_member_error(container, key)
    return WatchedMember(program, container, comparable)
