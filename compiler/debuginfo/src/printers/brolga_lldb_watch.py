"""Watchpoints in lldb that follow an object when it moves. lldb watches fixed addresses, so each move replaces them."""

from __future__ import annotations

from contextlib import suppress

import brolga_layout as layout
import lldb
from brolga_lldb import run_commands
from brolga_lldb_host import LldbProgram
from brolga_parser import ExpressionError
from brolga_values import UnreadableMemoryError, format_or_placeholder
from brolga_watch import WatchedMember


class MemberWatch:
    def __init__(self, program: LldbProgram, member: WatchedMember, source: str) -> None:
        self.member, self.source = member, source
        self.process_id = program.target.GetProcess().GetUniqueID()
        self.bits = self.read_bits(program)

    def read_bits(self, program: LldbProgram) -> int:
        return program.heap.read_slot(self.member.slot)

    def check_value(self, program: LldbProgram) -> bool:
        """Returns true, and reports the change, if the program has changed the member's value."""
        self.member.update_addresses(program)
        old_bits, self.bits = self.bits, self.read_bits(program)
        if old_bits == self.bits or program.read_context(layout.CONTEXT_IS_COLLECTING):
            return False
        old, new = (format_or_placeholder(program.heap.format_value, bits) for bits in (old_bits, self.bits))
        print(f"{self.source} changed from {old} to {new}")
        return True


WATCHES: list[MemberWatch] = []
# The ID of lldb's watchpoint at each address.
WATCHPOINT_IDS: dict[int, int] = {}


def update_watchpoints(target: lldb.SBTarget) -> None:
    members = [watch.member for watch in WATCHES]
    addresses = {
        address
        for member in members
        for address in (member.slot.address, member.guard_address, member.move_count_address)
    }
    for address in WATCHPOINT_IDS.keys() - addresses:
        target.DeleteWatchpoint(WATCHPOINT_IDS.pop(address))
    for address in addresses - WATCHPOINT_IDS.keys():
        error = lldb.SBError()
        point = target.WatchAddress(address, layout.WORD, False, True, error)
        if error.Fail():
            raise ExpressionError(f"Cannot set a hardware watchpoint: {error.GetCString()}")
        WATCHPOINT_IDS[address] = point.GetID()
        # With `--python-function`, lldb 14 ignores the result, which says whether to stop.
        callback = f"return {__name__}.handle_write(frame)"
        command = f"watchpoint command add --script-type python --one-liner '{callback}' {point.GetID()}"
        run_commands(command, debugger=target.GetDebugger())


def remove_watches(program: LldbProgram, watches: list[MemberWatch]) -> None:
    for watch in watches:
        WATCHES.remove(watch)
        if watch.process_id == program.target.GetProcess().GetUniqueID():
            watch.member.release_root(program)
    update_watchpoints(program.target)


def remove_deleted_watches(program: LldbProgram) -> None:
    """Removes each watch of an earlier process, or one of whose watchpoints the user has deleted."""

    def is_deleted(watch: MemberWatch) -> bool:
        member = watch.member
        addresses = (member.slot.address, member.guard_address, member.move_count_address)
        points = (program.target.FindWatchpointByID(WATCHPOINT_IDS.get(address, 0)) for address in addresses)
        is_current = watch.process_id == program.target.GetProcess().GetUniqueID()
        return not (is_current and all(point.IsValid() for point in points))

    remove_watches(program, list(filter(is_deleted, WATCHES)))


def add_watch(program: LldbProgram, member: WatchedMember, source: str) -> None:
    watch = MemberWatch(program, member, source)
    WATCHES.append(watch)
    try:
        update_watchpoints(program.target)
    except ExpressionError:
        remove_watches(program, [watch])
        raise


def refresh_values(program: LldbProgram) -> None:
    """Accepts the changes that the user has made, which trigger no watchpoint."""
    for watch in WATCHES:
        with suppress(UnreadableMemoryError):
            watch.bits = watch.read_bits(program)


def handle_write(frame: lldb.SBFrame) -> bool:
    program = LldbProgram(frame)
    try:
        remove_deleted_watches(program)
        changes = [watch.check_value(program) for watch in WATCHES]
        update_watchpoints(program.target)
    except (ExpressionError, UnreadableMemoryError) as error:
        print(f"Cannot follow the watched object. {error}")
        return True
    return any(changes)
