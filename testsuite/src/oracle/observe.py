"""Run by gdb: stops a program at each breakpoint in plan.json, and records every variable of every frame."""

from __future__ import annotations

import json
import math
import re
from collections.abc import Iterator
from pathlib import Path

import brolga_gdb
import brolga_layout as layout
import gdb
from brolga_gdb_commands import set_variable
from brolga_gdb_host import evaluate_expression
from brolga_values import UNDEFINED, HeapReader, UnreadableMemoryError, decode_number

Variables = dict[str, str | None]

# Debuggers truncate a long key, so only this many characters are compared. The reference has the same limit.
MAX_KEY_LENGTH = 30


def normalize_summary(summary: str) -> str:
    """Removes the length from the summary of a collection, whose members are compared instead."""
    return re.sub(r"^(list|dictionary) of \d+$", r"\1", summary)


def format_summary(heap: HeapReader, bits: int) -> str:
    number = decode_number(bits)
    if number is not None:
        return "nan" if math.isnan(number) else f"#{bits:x}"
    return (
        f"'{heap.read_string(bits, None)[0]}'"
        if heap.read_kind(bits) == layout.STRING_KIND
        else normalize_summary(heap.format_summary(bits))
    )


def format_variable(heap: HeapReader, symbol: gdb.Symbol, frame: gdb.Frame) -> str | None:
    """Returns None if gdb reports the variable as optimised out."""
    try:
        value = symbol.value(frame)
        if value.is_optimized_out:
            return None
        bits = brolga_gdb.get_boxed_bits(value)
        if bits is None:
            return str(int(value))
        members = [
            (name[:MAX_KEY_LENGTH] if name.startswith('"') else normalize_summary(name), member)
            for name, member in (heap.iterate_members(bits) if bits != UNDEFINED else [])
        ]
        members.sort(key=lambda entry: entry[0])
        return format_summary(heap, bits) + "".join(
            f" {name}={format_summary(heap, member)}" for name, member in members
        )
    except (gdb.error, UnreadableMemoryError) as error:
        return None if "optimized out" in str(error) else f"<{error!r}>"


def read_variables(heap: HeapReader, frame: gdb.Frame, blocks: list[gdb.Block]) -> Variables:
    variables: Variables = {}
    for block in blocks:
        for symbol in block:
            if (symbol.is_variable or symbol.is_argument) and symbol.line and symbol.name not in variables:
                variables[symbol.name] = format_variable(heap, symbol, frame)
    return variables


def list_blocks(frame: gdb.Frame) -> list[gdb.Block]:
    blocks = [frame.block()]
    while blocks[-1].function is None:
        blocks.append(blocks[-1].superblock)
    return blocks


def iterate_source_frames() -> Iterator[gdb.Frame]:
    frame = gdb.newest_frame()
    while frame is not None:
        table = frame.find_sal().symtab
        if table is not None and table.filename.endswith(PLAN["source"]):
            yield frame
        frame = frame.older()


def assign_variable(frames: list[gdb.Frame], assignment: dict[str, int | str]) -> bool:
    """Returns false if gdb refuses. At -O, the assignment may be that of a stop with more frames."""
    frames[min(int(assignment["frame"]), len(frames) - 1)].select()
    try:
        # This implements `set var`. An error in `gdb.execute` would end the run.
        set_variable(str(assignment["source"]))
    except (gdb.error, gdb.GdbError):
        return False
    return True


def evaluate_query(heap: HeapReader, source: str) -> str | None:
    """Returns None if it needs something that is optimised out."""
    try:
        value = evaluate_expression(source)
        if value.is_optimized_out:
            return None
        bits = brolga_gdb.get_boxed_bits(value)
    except (gdb.error, gdb.GdbError) as error:
        return None if "optimized out" in str(error) else f"<{error!r}>"
    return "<not dynamic>" if bits is None else format_summary(heap, bits)


class Recorder(gdb.Breakpoint):
    def __init__(self, location: str, address: int | None) -> None:
        # It is not internal, because gdb hides an inlined call that starts at an internal breakpoint.
        super().__init__(location)
        self.address = address

    def stop(self) -> bool:
        heap, frames = brolga_gdb.create_heap_reader(), list(iterate_source_frames())
        frame_records = [
            {
                "function": frame.name(),
                "line": frame.find_sal().line,
                "variables": read_variables(heap, frame, list_blocks(frame)),
            }
            for frame in frames
        ]
        statics = read_variables(heap, frames[0], [frames[0].block().static_block])
        pending = PENDING_ACTIONS.get(str(self.address))
        actions = pending.pop(0) if pending else {}
        result = actions.get("query") and evaluate_query(heap, actions["query"])
        is_assigned = bool(actions.get("assignment")) and assign_variable(frames, actions["assignment"])
        STOPS.append(
            {
                "address": self.address,
                "frames": frame_records,
                "globals": statics,
                "result": result,
                "is_assigned": is_assigned,
            }
        )
        return len(STOPS) > PLAN["max_stops"]


PLAN = json.loads(Path("plan.json").read_text())
# The addresses of one statement share a list.
PENDING_ACTIONS = {address: PLAN["actions"][index] for address, index in PLAN["action_indices"].items()}
STOPS: list[dict[str, object]] = []

link_address = int(gdb.parse_and_eval("(long) &_start"))
gdb.execute("starti < input > output 2>&1")
base = int(gdb.parse_and_eval("(long) &'_start'")) - link_address
for address in PLAN["addresses"]:
    Recorder(f"*{base + address}", address)
for line in PLAN["lines"]:
    Recorder(f"{PLAN['source']}:{line}", None)
if not PLAN["lines"]:
    Recorder(layout.ERROR_FUNCTION, None)
gdb.execute("continue")
if gdb.selected_inferior().pid and len(STOPS) <= PLAN["max_stops"] and not brolga_gdb.is_error_stop():
    raise RuntimeError(f"gdb stopped the program after {len(STOPS)} stops, before its end")
Path("stops.json").write_text(json.dumps(STOPS))
