"""Shows Brolga's values in gdb, and selects the failing frame after a run-time error."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from itertools import takewhile
from pathlib import Path

import brolga_layout as layout
import gdb
from brolga_values import (
    MAX_RUNTIME_FRAMES,
    Comparable,
    HeapReader,
    UnreadableMemoryError,
    are_equal,
    create_elided_instance,
    encode_number,
    format_or_placeholder,
    is_dynamic_type,
    is_pieces_type,
    is_reference_type,
)
from gdb.FrameDecorator import FrameDecorator

PRODUCER = "Brolga"
AUTO_LOAD_SETTING = "auto-load python-scripts"
# The settings to restore once gdb has loaded its files.
STARTUP_SETTINGS: dict[str, object] = {}
# Matches the functions of the runtime and of Rust's library.
RUNTIME_FUNCTION = re.compile(r"^brolga_(runtime|abi|start)|\b(brolga_\w+|std|core|alloc)(::|\.)")
WATCHPOINT_TYPES = (gdb.BP_WATCHPOINT, gdb.BP_HARDWARE_WATCHPOINT)
# gdb's Python API does not name the interpreter, so this matches options such as `--interpreter=mi3` and `-i mi`.
USES_MI = re.search(rb"\0--?i[a-z]*[=\0]mi", Path("/proc/self/cmdline").read_bytes()) is not None


def read_memory(address: int, length: int) -> bytes:
    try:
        return bytes(gdb.selected_inferior().read_memory(address, length))
    except (gdb.error, OverflowError) as error:
        raise UnreadableMemoryError from error


@cache
def find_shape_table() -> int:
    """The lookup takes milliseconds, so the address is cached until the loaded files change."""
    try:
        return int(gdb.parse_and_eval(f"&{layout.SHAPE_TABLE_SYMBOL}"))
    except gdb.error as error:
        raise UnreadableMemoryError from error


def create_heap_reader() -> HeapReader:
    return HeapReader(read_memory, find_shape_table)


def get_boxed_bits(value: gdb.Value) -> int | None:
    """Returns the boxed word of a dynamic value, or None for a value of any other type."""
    if value.type.name == layout.VALUE_TYPE:
        return encode_number(float(value))
    if value.type.name == layout.BOXED_TYPE:
        return int(value["bits"])
    if is_reference_type(value.type.name):
        return int(value["bits"] if value.type.code == gdb.TYPE_CODE_UNION else value) | layout.BOX_TAG
    if is_pieces_type(value.type.name):
        fields = {field.name: encode_number(float(value[field])) for field in value.type.fields()}
        return create_elided_instance(value.type.name, fields)
    return None


def create_dynamic_value(bits: int) -> gdb.Value:
    return gdb.Value(bits.to_bytes(layout.WORD, "little"), gdb.lookup_type(layout.VALUE_TYPE))


class DynamicValuePrinter:
    def __init__(self, bits: int) -> None:
        self.bits = bits

    def to_string(self) -> str:
        return format_or_placeholder(create_heap_reader().format_value, self.bits)


class ExpandablePrinter(DynamicValuePrinter):
    """Lets an MI front end expand an instance, list or dictionary."""

    def to_string(self) -> str:
        return format_or_placeholder(create_heap_reader().format_summary, self.bits)

    def children(self) -> Iterator[tuple[str, gdb.Value]]:
        with suppress(UnreadableMemoryError):
            heap = create_heap_reader()
            is_instance = heap.read_kind(self.bits) == layout.INSTANCE_KIND
            # MI identifies a child by its name, but distinct objects can be keys with the same text.
            name_counts: Counter[str] = Counter()
            for name, member in heap.iterate_members(self.bits):
                name_counts[name] += 1
                suffix = f" ({name_counts[name]})" if name_counts[name] > 1 else ""
                yield name if is_instance else f"[{name}]{suffix}", create_dynamic_value(member)


def choose_printer(value: gdb.Value) -> DynamicValuePrinter | None:
    if not is_dynamic_type(value.type.name):
        return None
    bits = None if value.is_optimized_out else get_boxed_bits(value)
    if bits is None:
        return None
    with suppress(UnreadableMemoryError):
        if USES_MI and create_heap_reader().has_members(bits):
            return ExpandablePrinter(bits)
    return DynamicValuePrinter(bits)


def to_comparable(value: gdb.Value) -> Comparable:
    bits = get_boxed_bits(value)
    if bits is None:
        return value.string() if value.type.code in (gdb.TYPE_CODE_ARRAY, gdb.TYPE_CODE_PTR) else float(value)
    return create_heap_reader().read_comparable(bits)


class SameFunction(gdb.Function):
    """$same(A, B): whether two values are equal in the program's sense, as in $same(name, "Ann") or $same(x, nil)."""

    def invoke(self, left: gdb.Value, right: gdb.Value) -> bool:
        return are_equal(to_comparable(left), to_comparable(right))


class GetFunction(gdb.Function):
    """$get(OBJECT, KEY...): a field, element or entry, as in $get(this, "next", "value") or $get(items, 0)."""

    def invoke(self, value: gdb.Value, *keys: gdb.Value) -> gdb.Value:
        bits = get_boxed_bits(value)
        if bits is None:
            raise gdb.GdbError("The first argument of $get must be a dynamic value.")
        heap = create_heap_reader()
        for key in map(to_comparable, keys):
            member = heap.find_member(bits, key)
            if member is None:
                name = heap.format_summary(key) if isinstance(key, int) else repr(key).removesuffix(".0")
                raise gdb.GdbError(f"{heap.format_summary(bits)} has no member {name}.")
            bits = member
        return create_dynamic_value(bits)


def is_compiled(frame: gdb.Frame) -> bool:
    table = frame.find_sal().symtab
    return table is not None and (table.producer or "").startswith(PRODUCER)


def iterate_frames() -> Iterator[gdb.Frame]:
    frame = gdb.newest_frame() if gdb.selected_thread() else None
    for _ in range(MAX_RUNTIME_FRAMES):
        if frame is None:
            return
        yield frame
        frame = frame.older()


def is_runtime_frame(frame: gdb.Frame) -> bool:
    table = frame.find_sal().symtab
    if table is not None:
        return bool(table.filename.endswith(".rs"))
    return RUNTIME_FUNCTION.search(frame.name() or "") is not None


def is_error_stop() -> bool:
    frames = takewhile(is_runtime_frame, iterate_frames())
    return any(layout.ERROR_FUNCTION in (frame.name() or "") for frame in frames)


def is_watchpoint_stop(event: gdb.StopEvent) -> bool:
    breakpoints = event.breakpoints if isinstance(event, gdb.BreakpointEvent) else []
    return any(point.is_valid() and point.type in WATCHPOINT_TYPES for point in breakpoints)


def select_program_frame() -> None:
    """Selects the innermost compiled frame, if the program is stopped in the runtime."""
    frames = list(takewhile(lambda frame: not is_compiled(frame), iterate_frames()))
    frame = frames[-1].older() if any(map(is_runtime_frame, frames)) else None
    if frame is not None and is_compiled(frame):
        frame.select()
        gdb.execute("frame")


def handle_stop(event: gdb.StopEvent) -> None:
    if is_error_stop() or is_watchpoint_stop(event):
        select_program_frame()


@cache
def select_core_frame(_process_id: int) -> None:
    """The cache makes this run once for each core file."""
    if is_error_stop():
        select_program_frame()


def handle_prompt() -> None:
    """Loading a core file raises no stop event."""
    inferior = gdb.selected_inferior()
    if inferior.connection is not None and inferior.connection.type == "core":
        select_core_frame(inferior.pid)


def begin_startup() -> None:
    """Keeps gdb from warning that it does not trust the executable's copy of this script."""
    STARTUP_SETTINGS[AUTO_LOAD_SETTING] = gdb.parameter(AUTO_LOAD_SETTING)
    gdb.set_parameter(AUTO_LOAD_SETTING, False)


def end_startup() -> None:
    for name, value in STARTUP_SETTINGS.items():
        gdb.set_parameter(name, value)
    # Batch mode has no prompt.
    handle_prompt()


class RuntimeFrameFilter:
    """Hides the runtime's frames in a backtrace, and the start-up frames outside the program's."""

    name, priority, enabled = "brolga", 100, True

    def filter(self, frames: Iterator[FrameDecorator]) -> Iterator[FrameDecorator]:
        pending: list[FrameDecorator] = []
        has_compiled_frame = False
        for frame in frames:
            if is_compiled(frame.inferior_frame()):
                yield from (held for held in pending if not is_runtime_frame(held.inferior_frame()))
                yield frame
                pending, has_compiled_frame = [], True
            else:
                pending.append(frame)
        # Without a runtime, as for a Kaleidoscope object, the outer frames are those of the user's C code.
        if not has_compiled_frame or not any(is_runtime_frame(held.inferior_frame()) for held in pending):
            yield from pending


def show_callers_of_main(event: gdb.NewObjFileEvent) -> None:
    """gdb ends a backtrace at `main`, but a program's own function of that name has callers."""
    main = event.new_objfile.lookup_global_symbol("main")
    if main is not None and (main.symtab.producer or "").startswith(PRODUCER):
        gdb.execute("set backtrace past-main on")


def install_printers() -> None:
    gdb.pretty_printers.append(choose_printer)
    gdb.events.stop.connect(handle_stop)
    gdb.events.before_prompt.connect(handle_prompt)
    gdb.frame_filters[RuntimeFrameFilter.name] = RuntimeFrameFilter()
    gdb.events.new_objfile.connect(show_callers_of_main)
    for event in (gdb.events.new_objfile, gdb.events.clear_objfiles, gdb.events.exited):
        event.connect(lambda _event: find_shape_table.cache_clear())
    SameFunction("same")
    GetFunction("get")
