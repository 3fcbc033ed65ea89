"""Connects the evaluator to lldb's frames, values and function calls."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import ClassVar

import brolga_layout as layout
import lldb
from brolga_lldb import create_heap_reader, get_boxed_bits, is_compiled, run_commands
from brolga_parser import ExpressionError
from brolga_program import CInteger, Operand, Program, Variable
from brolga_values import MAX_RUNTIME_FRAMES, encode_number, is_dynamic_type, is_pieces_type

# The description of a stop reason is truncated to this many bytes.
MAX_DESCRIPTION_BYTES = 32


class LldbProgram(Program):
    # The stack pointer and program counter at which a call is known to be safe. A call replaces the stop reason.
    safe_stop: ClassVar[tuple[int, int] | None] = None

    def __init__(self, frame: lldb.SBFrame) -> None:
        self.frame = frame
        self.can_call = True
        self.thread = frame.GetThread()
        self.target = self.thread.GetProcess().GetTarget()
        super().__init__(create_heap_reader(self.target))

    def find_value(self, name: str) -> lldb.SBValue | None:
        # The innermost declaration is first.
        value = self.frame.FindVariable(name)
        if not value.IsValid():
            candidates = self.target.FindGlobalVariables(name, MAX_RUNTIME_FRAMES)
            value = next((found for found in candidates if is_dynamic_type(found.GetTypeName())), None)
        return value

    def find_variable(self, name: str) -> Variable | None:
        value = self.find_value(name)
        if value is None:
            return None
        type_name = value.GetTypeName()
        if not is_dynamic_type(type_name):
            return Variable(is_dynamic=False)
        # The load address of a value that the debug information computes is in lldb's own memory.
        if value.GetLocation() != f"{(address := value.GetLoadAddress()):#018x}" or is_pieces_type(type_name):
            return Variable(True, get_boxed_bits(value))
        if type_name != layout.VALUE_TYPE:
            return Variable(
                True, self.heap.read_integer(address) | layout.BOX_TAG, address, tag=layout.BOX_TAG
            )
        return Variable(True, self.heap.read_integer(address), address, partial(self.write_word, address))

    def is_dynamic_frame(self) -> bool:
        return is_compiled(self.frame) and self.frame.GetModule().FindFirstType(layout.VALUE_TYPE).IsValid()

    def evaluate_c(self, source: str) -> lldb.SBValue:
        options = lldb.SBExpressionOptions()
        options.SetLanguage(lldb.eLanguageTypeC_plus_plus)
        options.SetIgnoreBreakpoints(True)
        options.SetSuppressPersistentResult(True)
        options.SetTimeoutInMicroSeconds(0)
        options.SetTryAllThreads(False)
        # Unwinding would leave the runtime partway through a request.
        options.SetUnwindOnError(False)
        value = self.frame.EvaluateExpression(source, options)
        if value.GetError().Fail():
            raise ExpressionError(value.GetError().GetCString().removeprefix("error: ").strip())
        return value

    def is_dynamic_native(self, text: str) -> bool:
        return "(" not in text and is_dynamic_type(self.frame.EvaluateExpression(text).GetTypeName())

    def evaluate_native(self, text: str) -> Operand:
        value = self.evaluate_c(text)
        if is_dynamic_type(value.GetTypeName()) and (bits := get_boxed_bits(value)) is not None:
            return bits
        if value.GetType().GetTypeFlags() & lldb.eTypeIsInteger:
            return CInteger(encode_number(float(value.GetValueAsSigned())))
        raise ExpressionError(f"{text} is not an integer or a dynamic value.")

    def assign_native(self, name: str, value: Operand) -> None:
        raise ExpressionError(f"Cannot assign a dynamic value to {name}.")

    def write_memory(self, address: int, data: bytes) -> None:
        error = lldb.SBError()
        self.target.GetProcess().WriteMemory(address, data, error)
        if error.Fail():
            raise ExpressionError(f"Cannot write the program's memory: {error.GetCString()}")

    def is_at_safe_stop(self) -> bool:
        frame = self.thread.GetFrameAtIndex(0)
        stop = (frame.GetSP(), frame.GetPC())
        if not is_compiled(frame):
            is_safe = layout.ERROR_FUNCTION in self.list_runtime_functions()
        else:
            is_safe = (
                frame.GetLineEntry().GetStartAddress().GetLoadAddress(self.target) == frame.GetPC()
                or self.thread.GetStopReason() == lldb.eStopReasonWatchpoint
                or self.thread.GetStopDescription(MAX_DESCRIPTION_BYTES).startswith("step out")
            )
        if is_safe:
            LldbProgram.safe_stop = stop
        return LldbProgram.safe_stop == stop

    def list_runtime_functions(self) -> str:
        frames = map(self.thread.GetFrameAtIndex, range(MAX_RUNTIME_FRAMES))
        return " ".join(frame.GetFunctionName() or "" for frame in frames)

    def call_address(self, address: int, arguments: Sequence[int]) -> int:
        if not self.can_call:
            raise ExpressionError("lldb cannot call functions or assign objects in a condition.")
        signature = f"unsigned long (*)({', '.join('unsigned long' for _ in arguments)})"
        call = f"(({signature}) {address:#x})({', '.join(map(hex, arguments))})"
        # With this setting on, nothing compiles in a frame that has a variable named after a keyword, such as `long`.
        setting, debugger = "target.experimental.inject-local-vars", self.target.GetDebugger()
        run_commands(f"settings set {setting} false", debugger=debugger)
        try:
            return int(self.evaluate_c(call).GetValueAsUnsigned())
        finally:
            run_commands(f"settings clear {setting}", debugger=debugger)
