"""Breakpoint conditions in the program's language, and watchpoints that follow an object when it moves."""

from __future__ import annotations

import itertools
import re
from contextlib import suppress

import brolga_layout as layout
import gdb
from brolga_evaluator import LENGTH_FUNCTIONS, LITERALS, parse_if_dynamic
from brolga_gdb import WATCHPOINT_TYPES
from brolga_gdb_host import (
    GdbProgram,
    evaluate_condition,
    has_dynamic_type,
    quote_c_string,
    report_errors,
    use_c_language,
)
from brolga_parser import ExpressionError, Node, parse_expression
from brolga_values import UnreadableMemoryError
from brolga_watch import WatchedMember, create_watched_member

# gdb parses a condition as C before a script can replace it. With these, it accepts the languages' operators.
MACROS = ["and &&", "or ||", *(f"{name}(value) (value)" for name in LENGTH_FUNCTIONS)]
CONDITION_PREFIXES = ("$holds(", "$by_program(")
C_KEYWORDS = {
    *[
        "char",
        "class",
        "const",
        "double",
        "enum",
        "float",
        "int",
        "long",
        "restrict",
        "short",
        "signed",
        "sizeof",
        "struct",
        "template",
    ],
    *["typeof", "union", "unsigned", "void", "volatile", "nil", "undefined", "true", "false"],
}

WATCH_IDS = itertools.count(1)
MEMBERS: dict[int, WatchedMember] = {}
# The key in MEMBERS for each watchpoint number.
MEMBER_IDS: dict[int, int] = {}


def list_variable_names(tree: Node) -> list[str]:
    """Returns the variables of `tree` that gdb's C parser can name."""
    return [
        name for name in tree.list_texts("name") if name not in C_KEYWORDS and name not in LENGTH_FUNCTIONS
    ]


class HoldsFunction(gdb.Function):
    """$holds("EXPRESSION"): whether a Lox or Fun expression is true. Breakpoint conditions are wrapped in it."""

    def invoke(self, source: gdb.Value) -> bool:
        return evaluate_condition(source.string("utf-8"))


class ByProgramFunction(gdb.Function):
    """$by_program(): false while the collector or the debugger writes. Watchpoint conditions start with it."""

    def invoke(self) -> bool:
        with suppress(UnreadableMemoryError):
            return not GdbProgram.is_calling and not GdbProgram().read_context(layout.CONTEXT_IS_COLLECTING)
        # There is no heap, so any watched object is gone.
        return not MEMBERS


class WatchAddressFunction(gdb.Function):
    """$_brolga_watch(ID, IS_GUARD): the current address of a watched member, or of its guard word."""

    def invoke(self, watch_id: gdb.Value, is_guard: gdb.Value, *_dependencies: gdb.Value) -> int:
        member = MEMBERS[int(watch_id)]
        with suppress(UnreadableMemoryError):
            member.update_addresses(GdbProgram())
        return member.guard_address if is_guard else member.slot.address


def wrap_condition(point: gdb.Breakpoint) -> None:
    condition, is_watchpoint = point.condition or "", point.type in WATCHPOINT_TYPES
    if point.pending or condition.startswith(CONDITION_PREFIXES) or not (condition or is_watchpoint):
        return
    # A breakpoint cannot have both a condition and a script's own `stop` method.
    if not hasattr(point, "stop") and has_dynamic_type():
        set_condition(point, condition)


def set_condition(point: gdb.Breakpoint, source: str) -> None:
    parts = ["$by_program()"] if point.type in WATCHPOINT_TYPES else []
    parts += [f"$holds({quote_c_string(source)})"] if source else []
    point.condition = " && ".join(parts)


def replace_condition(point: gdb.Breakpoint, source: str) -> None:
    """Sets a condition that gdb's C parser may reject, such as one on a variable named `long`."""
    try:
        point.condition = source or None
    except gdb.error:
        with report_errors():
            names = parse_expression(source).list_texts("name")
        # With `run -g`, the only locations so far may be disabled ones in `brolga` itself.
        is_pending = not any(location.enabled for location in point.locations)
        if not is_pending and not C_KEYWORDS.difference(LITERALS).intersection(names):
            raise
        set_condition(point, source)


def disable_runtime_locations(point: gdb.Breakpoint) -> None:
    """With `run -g`, gdb matches a plain name with the last component of any Rust function in `brolga` itself."""
    name = (point.location or "").removeprefix("-function ")
    if point.type != gdb.BP_BREAKPOINT or not name.isidentifier() or name.startswith("brolga_"):
        return
    for location in point.locations:
        if location.source:
            is_rust = location.source[0].endswith(".rs")
        else:
            is_rust = "::" in gdb.format_address(location.address) and not gdb.solib_name(location.address)
        if is_rust and location.enabled:
            location.enabled = False


class BreakpointAdapter:
    """Adapts each new or modified breakpoint. Doing so raises the same event again."""

    def __init__(self) -> None:
        self.is_active = False

    def __call__(self, point: gdb.Breakpoint) -> None:
        if not self.is_active and point.is_valid():
            self.is_active = True
            try:
                wrap_condition(point)
                if point.hit_count == 0:
                    disable_runtime_locations(point)
            finally:
                self.is_active = False


def build_member_expression(member: WatchedMember, watch_id: int) -> str:
    """gdb watches each word that the expression reads, and evaluates it again when one is written."""
    dependencies = (
        f"*(long *) {member.move_count_address:#x} + 0, *(long *) $_brolga_watch({watch_id}, 1) + 0"
    )
    type_name = f"union {layout.REFERENCE_TYPE}" if member.slot.tag else layout.VALUE_TYPE
    address = f"$_brolga_watch({watch_id}, 0, {dependencies})"
    stored = f"*({type_name} *) {address}"
    if not member.slot.is_biased:
        return stored
    number = f"({type_name}) (*(double *) {address} - {layout.ARRAY_BIAS}.0)"
    return f"(*(unsigned long *) {address} < {layout.BOX_TAG:#x} ? {number} : {stored})"


def create_watchpoint(source: str, is_location: bool) -> gdb.Breakpoint:
    program = GdbProgram()
    expression, *conditions = re.split(r'\s+if\b(?=(?:[^"]*"[^"]*")*[^"]*$)', source, maxsplit=1)
    with report_errors():
        tree = parse_if_dynamic(expression, program)
        member = create_watched_member(program, tree) if tree else None
        if (
            tree
            and not member
            and any(node.kind in ("field", "index", "call") for node in tree.iterate_nodes())
        ):
            raise ExpressionError(
                "Watch the field or element itself, and put the rest in a condition after 'if'."
            )
    watch_id = next(WATCH_IDS)
    if member:
        MEMBERS[watch_id] = member
        gdb.execute(f"macro define watch_{watch_id}(text...) {build_member_expression(member, watch_id)}")
        expression = f"watch_{watch_id}({expression})"
    elif is_location:
        address = gdb.parse_and_eval(expression).address
        if address is None:
            raise gdb.GdbError("Attempt to take address of value not located in memory.")
        expression = f"*({address.type}) {int(address):#x}"
    elif tree and tree.kind != "name" and not tree.list_texts("native"):
        variables = "".join(f", {name} + 0" for name in list_variable_names(tree))
        expression = f"$eval({quote_c_string(expression)}{variables})"
    if tree is None:
        return gdb.Breakpoint(" if".join([expression, *conditions]), gdb.BP_WATCHPOINT)
    try:
        with use_c_language():
            point = gdb.Breakpoint(expression, gdb.BP_WATCHPOINT)
    except gdb.error:
        if member:
            member.release_root(program)
        raise
    if member:
        MEMBER_IDS[point.number] = watch_id
    set_condition(point, "".join(conditions).strip())
    return point


def release_member(point: gdb.Breakpoint) -> None:
    if point.number in MEMBER_IDS:
        # The process may be gone.
        with suppress(gdb.error):
            MEMBERS.pop(MEMBER_IDS.pop(point.number)).release_root(GdbProgram())


def delete_member_watchpoints(_event: gdb.ExitedEvent | None = None) -> None:
    """The watched objects do not exist in the next run."""
    for point in gdb.breakpoints():
        if point.number in MEMBER_IDS:
            point.delete()


def handle_unloaded_code(event: gdb.FreeObjFileEvent) -> None:
    """With `run -g`, the heap ends with the JIT's symbols, and gdb would crash on a watched value of a freed type."""
    if MEMBER_IDS and not event.objfile.is_file:
        delete_member_watchpoints()


def install_breakpoints() -> None:
    for macro in MACROS:
        gdb.execute(f"macro define {macro}")
    HoldsFunction("holds")
    ByProgramFunction("by_program")
    WatchAddressFunction("_brolga_watch")
    adapter = BreakpointAdapter()
    gdb.events.breakpoint_created.connect(adapter)
    gdb.events.breakpoint_modified.connect(adapter)
    gdb.events.breakpoint_deleted.connect(release_member)
    gdb.events.free_objfile.connect(handle_unloaded_code)
    gdb.events.exited.connect(delete_member_watchpoints)
