"""Connects the evaluator to gdb's frames, values and function calls."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import ClassVar

import brolga_layout as layout
import gdb
from brolga_evaluator import Evaluator, parse_if_dynamic, translate_errors
from brolga_gdb import (
    create_dynamic_value,
    create_heap_reader,
    get_boxed_bits,
    is_compiled,
    is_error_stop,
    is_runtime_frame,
    is_watchpoint_stop,
    iterate_frames,
)
from brolga_parser import ExpressionError
from brolga_program import CInteger, Operand, Program, Variable
from brolga_values import UnreadableMemoryError, decode_number, encode_number, is_dynamic_type

WORD_MASK = (1 << 8 * layout.WORD) - 1


@contextmanager
def use_c_language() -> Iterator[None]:
    """The selected frame may be in Rust, whose syntax differs."""
    previous = gdb.parameter("language")
    should_switch = gdb.current_language() != "c"
    if should_switch:
        gdb.execute("set language c", to_string=True)
    try:
        yield
    finally:
        if should_switch:
            gdb.execute(f"set language {previous}", to_string=True)


@contextmanager
def report_errors() -> Iterator[None]:
    """gdb prints a traceback for every exception but `GdbError`."""
    try:
        with translate_errors(gdb.GdbError):
            yield
    except gdb.error as error:
        raise gdb.GdbError(str(error)) from None


def quote_c_string(text: str) -> str:
    def escape_byte(byte: int) -> str:
        return "\\" + chr(byte) if byte in b'"\\' else chr(byte) if 32 <= byte < 127 else f"\\{byte:03o}"

    return '"' + "".join(map(escape_byte, text.encode())) + '"'


def has_dynamic_type() -> bool:
    """Returns true if gdb has the symbols of a Lox or Fun program."""
    return gdb.lookup_static_symbol(layout.VALUE_TYPE) is not None


def find_scope_frame() -> gdb.Frame | None:
    """Returns the selected frame or, if that is the runtime's or has no source, the innermost compiled one."""
    try:
        frame = gdb.selected_frame()
    except gdb.error:
        return None
    if frame.find_sal().symtab is None or is_runtime_frame(frame):
        return next(filter(is_compiled, iterate_frames()), frame)
    return frame


def find_symbol(name: str) -> gdb.Symbol | None:
    frame, symbol = find_scope_frame(), None
    if frame is not None and frame.find_sal().symtab is not None:
        # Otherwise gdb would find the C type for a name such as `long`, or a Rust function for `next`.
        block = frame.block()
        while block is not None and not block.is_static and symbol is None:
            with suppress(KeyError):
                symbol = block[name]
            # The blocks around an inlined function are its caller's.
            block = None if block.function else block.superblock
        symbol = symbol or gdb.lookup_symbol(name, frame.block())[0]
    if symbol is None or not (symbol.is_variable or symbol.is_argument):
        symbol = gdb.lookup_static_symbol(name)
    return symbol if symbol is not None and (symbol.is_variable or symbol.is_argument) else None


def read_symbol(symbol: gdb.Symbol) -> gdb.Value:
    frame = find_scope_frame()
    return symbol.value(frame) if frame is not None else symbol.value()


def to_value(operand: Operand) -> gdb.Value:
    if isinstance(operand, str):
        data = operand.encode() + b"\0"
        return gdb.Value(data, gdb.lookup_type("char").array(len(data) - 1))
    return create_dynamic_value(operand)


def assign_through_c(target: str, value: gdb.Value) -> None:
    gdb.set_convenience_variable("_brolga_operand", value)
    with use_c_language():
        gdb.parse_and_eval(f"{target} = $_brolga_operand")


class GdbProgram(Program):
    is_calling: ClassVar[bool] = False
    # The program counter at the last stop, if a watchpoint caused that.
    watchpoint_stop_address: ClassVar[int | None] = None

    def __init__(self) -> None:
        super().__init__(create_heap_reader())

    def find_variable(self, name: str) -> Variable | None:
        symbol = find_symbol(name)
        if symbol is None:
            return None
        if not is_dynamic_type(symbol.type.name):
            return Variable(is_dynamic=False)
        value = read_symbol(symbol)
        if value.is_optimized_out:
            return Variable(is_dynamic=True)
        address = None if value.address is None else int(value.address)
        if symbol.type.name != layout.VALUE_TYPE:
            return Variable(True, get_boxed_bits(value), address, tag=layout.BOX_TAG)

        def write_bits(bits: int) -> None:
            if address is None:
                assign_through_c(name, create_dynamic_value(bits))
            else:
                self.write_word(address, bits)

        return Variable(True, get_boxed_bits(value), address, write_bits)

    def is_dynamic_frame(self) -> bool:
        frame = find_scope_frame()
        return frame is not None and is_compiled(frame) and has_dynamic_type()

    def is_dynamic_native(self, text: str) -> bool:
        if "(" in text:
            return re.match(r"\$(get|eval)\b", text) is not None
        return is_dynamic_type(gdb.parse_and_eval(text).type.name)

    def evaluate_native(self, text: str) -> Operand:
        value = gdb.parse_and_eval(text)
        bits, code = get_boxed_bits(value), value.type.strip_typedefs().code
        if bits is not None:
            return bits
        if code == gdb.TYPE_CODE_ARRAY:
            return str(value.string("utf-8"))
        if code in (gdb.TYPE_CODE_INT, gdb.TYPE_CODE_BOOL):
            return CInteger(encode_number(float(int(value))))
        if code == gdb.TYPE_CODE_FLT and decode_number(encode_number(float(value))) is not None:
            return encode_number(float(value))
        raise ExpressionError(f"{text} is not a number, a string or a dynamic value.")

    def assign_native(self, name: str, value: Operand) -> None:
        assign_through_c(name, to_value(value))

    def write_memory(self, address: int, data: bytes) -> None:
        gdb.selected_inferior().write_memory(address, data)

    def is_at_safe_stop(self) -> bool:
        frame = gdb.newest_frame()
        if not is_compiled(frame):
            return is_error_stop()
        row_start, counter = frame.find_sal().pc, frame.pc()
        if counter in (row_start, GdbProgram.watchpoint_stop_address):
            return True
        # After `finish`, the previous instruction is a call.
        return bool(frame.architecture().disassemble(row_start, counter - 1)[-1]["asm"].startswith("call"))

    def call_address(self, address: int, arguments: Sequence[int]) -> int:
        signature = f"unsigned long (*)({', '.join('unsigned long' for _ in arguments)})"
        was_calling, GdbProgram.is_calling = GdbProgram.is_calling, True
        try:
            with use_c_language():
                call = f"(({signature}) {address:#x})({', '.join(map(hex, arguments))})"
                return int(gdb.parse_and_eval(call)) & WORD_MASK
        finally:
            GdbProgram.is_calling = was_calling


def evaluate_expression(source: str) -> gdb.Value:
    """Evaluates `source` in the program's language if it is about dynamic values, and otherwise as gdb would."""
    program = GdbProgram()
    with report_errors():
        tree = parse_if_dynamic(source, program)
        if tree is None:
            return gdb.parse_and_eval(source)
        if tree.kind == "name" and (symbol := find_symbol(tree.text)):
            return read_symbol(symbol)
        return to_value(Evaluator(program).evaluate_node(tree))


def evaluate_condition(source: str) -> bool:
    program = GdbProgram()
    with report_errors():
        tree = parse_if_dynamic(source, program)
        return (
            bool(gdb.parse_and_eval(source)) if tree is None else Evaluator(program).evaluate_condition(tree)
        )


class EvalFunction(gdb.Function):
    """$eval("EXPRESSION"): the value of a Lox or Fun expression, for commands that take C, such as printf.

    Further arguments are ignored. They bind a watchpoint or a variable object to the variables that it uses.
    """

    def invoke(self, source: gdb.Value, *_variables: gdb.Value) -> gdb.Value:
        return evaluate_expression(source.string("utf-8"))


def record_stop(event: gdb.StopEvent) -> None:
    GdbProgram.watchpoint_stop_address = gdb.newest_frame().pc() if is_watchpoint_stop(event) else None


def run_write_barrier(event: gdb.MemoryChangedEvent) -> None:
    """gdb's own assignment to a captured variable must reach the collector too."""
    if event.length == layout.WORD:
        with suppress(UnreadableMemoryError):
            GdbProgram().remember_cell(int(event.address))


def install_host() -> None:
    EvalFunction("eval")
    gdb.events.stop.connect(record_stop)
    gdb.events.memory_changed.connect(run_write_barrier)
