"""Changes a stopped program: writes its memory, and sends requests to its runtime."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import brolga_layout as layout
from brolga_parser import ExpressionError
from brolga_values import UNDEFINED, HeapReader

# A boxed value, or a string that is not in the program's heap.
Operand = int | str

UNSAFE_STOP_MESSAGE = (
    "The program is stopped inside a statement or outside its own code. Step to a statement first."
)


class CInteger(int):
    """The boxed number for an integer that the debugger computed, which is false if it is zero."""


@dataclass
class Variable:
    # False for a variable of C, Rust, Kaleidoscope or WinZigC.
    is_dynamic: bool
    # None if it is optimised out.
    bits: int | None = None
    address: int | None = None
    # Stores a boxed value without a write barrier. None if the variable's location is read-only.
    write_bits: Callable[[int], None] | None = None
    # The bits that box the word at `address`.
    tag: int = 0


def encode_words(words: Sequence[int]) -> bytes:
    return b"".join(word.to_bytes(layout.WORD, "little") for word in words)


class Program(ABC):
    """The stopped program, as seen from the selected frame. Each debugger implements the abstract methods."""

    def __init__(self, heap: HeapReader) -> None:
        self.heap = heap

    @abstractmethod
    def find_variable(self, name: str) -> Variable | None: ...

    @abstractmethod
    def is_dynamic_frame(self) -> bool:
        """Returns true if the selected frame's language is Lox or Fun."""

    @abstractmethod
    def is_dynamic_native(self, text: str) -> bool:
        """Returns true if the debugger's `$` variable or function call `text` gives a dynamic value."""

    @abstractmethod
    def evaluate_native(self, text: str) -> Operand: ...

    @abstractmethod
    def assign_native(self, name: str, value: Operand) -> None: ...

    @abstractmethod
    def write_memory(self, address: int, data: bytes) -> None: ...

    @abstractmethod
    def is_at_safe_stop(self) -> bool:
        """Returns true if the program is stopped neither in the runtime nor partway through an allocation."""

    @abstractmethod
    def call_address(self, address: int, arguments: Sequence[int]) -> int: ...

    def get_context_address(self, offset: int = 0) -> int:
        return self.heap.load_shape_table().context_address + offset

    def read_context(self, offset: int) -> int:
        return self.heap.read_integer(self.get_context_address(offset))

    def write_word(self, address: int, word: int) -> None:
        self.write_memory(address, encode_words([word]))

    def is_editable(self) -> bool:
        return self.heap.load_shape_table().is_editable

    def check_editable(self) -> None:
        if not self.get_context_address():
            raise ExpressionError("The program is not running.")
        if not self.is_editable():
            raise ExpressionError("The program is optimised for the types that it has. This needs -O0.")
        if not self.is_at_safe_stop():
            raise ExpressionError(UNSAFE_STOP_MESSAGE)

    def call_runtime(self, request: str, *arguments: int) -> int:
        words = [self.get_context_address(), layout.REQUESTS[request], *arguments, 0, 0, 0]
        return self.call_address(self.read_context(layout.CONTEXT_DEBUGGER_ENTRY), words[:5])

    def send_request(self, request: str, *operands: Operand, data: bytes | None = None) -> int:
        """Sends a `DebuggerRequest`, with `data` in its buffer. No object moves meanwhile."""
        self.check_editable()
        arguments = [self.allocate_operand(operand) for operand in operands]
        if data is not None:
            address = self.call_runtime("ResizeBuffer", len(data))
            if data:
                self.write_memory(address, data)
        result = self.call_runtime(request, *arguments)
        # A request can add fields to the shape table.
        self.heap.is_current = False
        if result == UNDEFINED:
            size = self.call_runtime("GetErrorSize")
            message = self.heap.read_memory(self.call_runtime("ResizeBuffer", size), size) if size else b""
            raise ExpressionError(message.decode(errors="replace") or "The call was interrupted.")
        return result

    def allocate_operand(self, operand: Operand) -> int:
        return (
            self.send_request("CreateString", data=operand.encode()) if isinstance(operand, str) else operand
        )

    def remember_cell(self, address: int) -> None:
        """Runs the write barrier, if the variable at `address` is in a cell."""
        cell = self.heap.find_cell(address)
        if cell is not None:
            cell ^= layout.BOX_TAG
            if self.heap.read_integer(cell + layout.BARRIER_FLAG_OFFSET, 1):
                top = self.read_context(layout.CONTEXT_REMEMBERED_TOP)
                self.write_memory(cell + layout.BARRIER_FLAG_OFFSET, b"\0")
                self.write_word(top, cell)
                self.write_word(self.get_context_address(layout.CONTEXT_REMEMBERED_TOP), top + layout.WORD)
