"""Shows Brolga's values in lldb, and selects the failing frame after a run-time error."""

from __future__ import annotations

import brolga_layout as layout
import lldb
from brolga_values import (
    MAX_RUNTIME_FRAMES,
    HeapReader,
    UnreadableMemoryError,
    create_elided_instance,
    format_or_placeholder,
    is_pieces_type,
    is_reference_type,
)

DYNAMIC_TYPE_PATTERNS = (
    *(layout.VALUE_TYPE, layout.BOXED_TYPE, layout.REFERENCE_TYPE, layout.CONSTANT_TYPE),
    *(f"{prefix}[^*]+" for prefix in (layout.POINTER_TYPE_PREFIX, layout.PIECES_TYPE_PREFIX)),
)


def create_heap_reader(target: lldb.SBTarget) -> HeapReader:
    def read_memory(address: int, length: int) -> bytes:
        error = lldb.SBError()
        data = target.GetProcess().ReadMemory(address, length, error)
        if error.Fail():
            raise UnreadableMemoryError
        return data

    def find_shape_table() -> int:
        for context in target.FindSymbols(layout.SHAPE_TABLE_SYMBOL):
            return context.GetSymbol().GetStartAddress().GetLoadAddress(target)
        raise UnreadableMemoryError

    return HeapReader(read_memory, find_shape_table)


def get_boxed_bits(value: lldb.SBValue) -> int | None:
    """Returns None if `value` is optimised out."""
    error, type_name = lldb.SBError(), value.GetTypeName()
    bits = value.GetData().GetUnsignedInt64(error, 0)
    if error.Success() and is_pieces_type(type_name):
        words = value.GetData().uint64s
        return create_elided_instance(
            type_name, dict(zip((field.name for field in value), words, strict=True))
        )
    tag = layout.BOX_TAG if is_reference_type(type_name) else 0
    return None if error.Fail() else bits | tag


def format_value(value: lldb.SBValue, _session: dict[str, object]) -> str:
    bits = get_boxed_bits(value)
    if bits is None:
        return "<optimized out>"
    return format_or_placeholder(create_heap_reader(value.GetTarget()).format_value, bits)


class ProgramFrameSelector:
    """A stop hook that selects the innermost compiled frame after a run-time error, or a watched write in the runtime."""

    def __init__(self, *_arguments: object) -> None:
        pass

    def handle_stop(self, context: lldb.SBExecutionContext, stream: lldb.SBStream) -> bool:
        frame = select_program_frame(context.GetThread())
        if frame is not None:
            stream.Print(str(frame))
        return True


def select_program_frame(thread: lldb.SBThread) -> lldb.SBFrame | None:
    markers = {lldb.eStopReasonSignal: layout.ERROR_FUNCTION, lldb.eStopReasonWatchpoint: "brolga_runtime"}
    marker, should_select = markers.get(thread.GetStopReason()), False
    if marker is not None:
        for frame in map(thread.GetFrameAtIndex, range(MAX_RUNTIME_FRAMES)):
            if is_compiled(frame) and (should_select or marker != layout.ERROR_FUNCTION):
                return thread.SetSelectedFrame(frame.GetFrameID()) if should_select else None
            should_select |= marker in (frame.GetFunctionName() or "")
    return None


def select_core_frame() -> None:
    """Loading a core file runs no stop hook."""
    print(select_program_frame(lldb.debugger.GetSelectedTarget().GetProcess().GetSelectedThread()) or "")


def is_compiled(frame: lldb.SBFrame) -> bool:
    return frame.GetCompileUnit().GetLanguage() == lldb.eLanguageTypeC99 and frame.GetLineEntry().IsValid()


def run_commands(*commands: str, debugger: lldb.SBDebugger | None = None) -> None:
    for command in commands:
        result = lldb.SBCommandReturnObject()
        (debugger or lldb.debugger).GetCommandInterpreter().HandleCommand(command, result)
        if not result.Succeeded():
            print(result.GetError())


def install_printers() -> None:
    run_commands(
        "script import brolga_lldb",
        "type summary add --no-value --python-function brolga_lldb.format_value --regex "
        f"^({'|'.join(DYNAMIC_TYPE_PATTERNS)})$",
        "target stop-hook add --script-class brolga_lldb.ProgramFrameSelector",
    )
