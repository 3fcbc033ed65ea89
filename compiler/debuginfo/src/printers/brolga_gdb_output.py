"""Formats values for gdb's commands, and replaces `output` and `printf` with ones that accept Lox and Fun."""

from __future__ import annotations

import re
from contextlib import ExitStack

import brolga_layout as layout
import gdb
from brolga_evaluator import FALSE, TRUE
from brolga_gdb import create_heap_reader, get_boxed_bits
from brolga_gdb_host import evaluate_expression, to_value
from brolga_values import decode_number

# The options, the format and the expression of `print -pretty -- /x EXPRESSION`.
PRINT_ARGUMENTS = re.compile(r"(?:(-[a-z].*?\s|)--(?:\s+|$))?(/\w*)?\s*(.*)", re.DOTALL)
PRINTF_ARGUMENTS = re.compile(r'"((?:[^"\\]|\\.)*)"\s*(?:,(.*))?', re.DOTALL)
CONVERSION = re.compile(r"%[-+ #0-9.hlLz]*(.)")
# A literal, or one other character.
TOKEN = re.compile(r""""(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|.""", re.DOTALL)
WRITE_COMMAND = "_brolga_write"


def split_print_arguments(argument: str) -> tuple[str, ...]:
    match = PRINT_ARGUMENTS.fullmatch(argument)
    return match.groups("") if match else ("", "", argument)


def format_value(value: gdb.Value, print_format: str, options: str = "") -> str:
    """Returns the text of `value` as gdb's own `print` shows it."""
    letter, is_raw = re.sub("[/r]", "", print_format), "r" in print_format
    if letter and value.type.name == layout.VALUE_TYPE and not value.is_optimized_out:
        number = decode_number(get_boxed_bits(value) or 0)
        if number is not None:
            value = gdb.Value(int(number) if number.is_integer() and abs(number) < 2**63 else number)
    if len(letter) > 1:
        raise gdb.GdbError(f"The format /{letter} is not one letter.")
    with ExitStack() as settings:
        for option in re.split(r"(?:^|\s)-", options)[1:]:
            name, _, setting = option.strip().partition(" ")
            settings.enter_context(gdb.with_parameter(f"print {name}", setting))
        text = value.format_string(raw=is_raw, deref_refs=True, **({"format": letter} if letter else {}))
    return f"({value.type}) {text}" if not letter and has_type_prefix(value, is_raw) else str(text)


def has_type_prefix(value: gdb.Value, is_raw: bool) -> bool:
    """gdb shows the type of a pointer, unless it is a C string or has a pretty-printer."""
    if value.type.strip_typedefs().code not in (gdb.TYPE_CODE_PTR, gdb.TYPE_CODE_REF):
        return False
    is_string = value.type.code == gdb.TYPE_CODE_PTR and value.type.target().name == "char"
    return not (value.is_optimized_out or is_string or not is_raw and gdb.default_visualizer(value))


def output_expression(argument: str) -> None:
    """Like "print", but without the value history and the newline.
    Usage: output [/FMT] EXPRESSION"""
    _, print_format, source = split_print_arguments(argument)
    gdb.write(format_value(evaluate_expression(source), print_format))


def split_at_commas(text: str) -> list[str]:
    parts, depth = [""], 0
    for token in TOKEN.findall(text):
        depth += (token in "([{") - (token in ")]}")
        if token == "," and depth == 0:
            parts.append("")
        else:
            parts[-1] += token
    return parts


def convert_printf_argument(value: gdb.Value, conversion: str) -> gdb.Value:
    """`%s` takes any dynamic value. The other conversions take numbers, and booleans as 0 and 1."""
    bits, heap = get_boxed_bits(value), create_heap_reader()
    if bits is None:
        return value
    if conversion == "s":
        is_string = heap.read_kind(bits) == layout.STRING_KIND
        return to_value(heap.read_string(bits, None)[0] if is_string else heap.format_value(bits))
    number = float(bits == TRUE) if bits in (TRUE, FALSE) else decode_number(bits)
    if number is None:
        raise gdb.GdbError(f"%{conversion} needs a number, not {heap.format_summary(bits)}. Use %s.")
    return gdb.Value(number)


def print_formatted(argument: str) -> None:
    """Print values with a format string, as C's printf does.
    Usage: printf "FORMAT", EXPRESSION...
    %s shows any value of Lox or Fun."""
    match = PRINTF_ARGUMENTS.fullmatch(argument)
    if match is None:
        raise gdb.GdbError('Usage: printf "FORMAT", EXPRESSION...')
    conversions = [letter for letter in CONVERSION.findall(match[1]) if letter != "%"]
    sources = split_at_commas(match[2]) if match[2] else []
    if len(sources) != len(conversions):
        raise gdb.GdbError("Wrong number of arguments for specified format-string")
    variables = ""
    for index, (source, conversion) in enumerate(zip(sources, conversions, strict=True)):
        value = convert_printf_argument(evaluate_expression(source.strip()), conversion)
        gdb.set_convenience_variable(f"_brolga_argument_{index}", value)
        variables += f", $_brolga_argument_{index}"
    # This command has replaced gdb's `printf`, but `eval` formats in the same way. The brackets protect whitespace.
    gdb.execute(f'eval "{WRITE_COMMAND} <{match[1]}>"{variables}')


def write_text(argument: str) -> None:
    """Write the text between angle brackets. This is part of "printf"."""
    gdb.write(argument[1:-1])
