"""Rewrites the expressions in the MI commands that an editor sends. A script cannot replace those commands."""

from __future__ import annotations

import codecs
import os
import re
import signal
import threading

import gdb
from brolga_evaluator import Evaluator, parse_if_dynamic
from brolga_gdb_breakpoints import C_KEYWORDS, create_watchpoint, list_variable_names
from brolga_gdb_host import GdbProgram, quote_c_string, report_errors, to_value
from brolga_parser import ExpressionError, parse_expression
from brolga_values import decode_number

STANDARD_INPUT = 0
# The number of arguments that precede the expression.
ARGUMENT_COUNTS = {b"-data-evaluate-expression": 0, b"-break-watch": 0, b"-var-assign": 1, b"-var-create": 2}
WORD = re.compile(rb'"(?:[^"\\]|\\.)*"|\S+')


def decode_argument(word: bytes) -> str:
    return (codecs.escape_decode(word[1:-1])[0] if word.startswith(b'"') else word).decode()


def rewrite_command(line: bytes) -> bytes:
    words = WORD.findall(line)
    name = words[0].lstrip(b"0123456789") if words else b""
    # Each option, such as `--frame 0`, has a value.
    option_count = sum(word in (b"--thread", b"--frame", b"--language", b"--thread-group") for word in words)
    if name not in ARGUMENT_COUNTS or len(words) != 2 + 2 * option_count + ARGUMENT_COUNTS[name]:
        return line
    try:
        source = decode_argument(words[-1])
        tree = parse_expression(source)
    except (ExpressionError, ValueError, RecursionError):
        return line
    if name == b"-break-watch":
        words[0] = words[0].replace(name, b"-brolga-watch")
    elif name == b"-var-assign":
        words[-1] = quote_c_string(f"$_brolga_storable({quote_c_string(source)})").encode()
    elif tree.kind != "name" or tree.text in C_KEYWORDS:
        variables = list_variable_names(tree) if name == b"-var-create" else []
        words[-1] = quote_c_string(f"$eval({', '.join([quote_c_string(source), *variables])})").encode()
    return b" ".join(words) + b"\n"


class StorableFunction(gdb.Function):
    """$_brolga_storable("EXPRESSION"): as $eval, but a string is allocated in the program's heap."""

    def invoke(self, quoted_source: gdb.Value) -> gdb.Value:
        program, source = GdbProgram(), quoted_source.string("utf-8")
        with report_errors():
            tree = parse_if_dynamic(source, program)
            if tree is None:
                return gdb.parse_and_eval(source)
            bits = program.allocate_operand(Evaluator(program).evaluate_node(tree))
            if decode_number(bits) is None:
                program.check_editable()
            return to_value(bits)


class WatchCommand(gdb.MICommand):
    def invoke(self, arguments: list[str]) -> None:
        # gdb adds the `wpt` field to the result.
        create_watchpoint(arguments[0], is_location=False)


def forward_commands(source: int, destination: int) -> None:
    with open(source, "rb") as commands, open(destination, "wb") as pipe:
        for line in commands:
            pipe.write(rewrite_command(line))
            pipe.flush()


def install_mi() -> None:
    """Replaces gdb's standard input with a pipe, which a thread fills with the rewritten commands."""
    StorableFunction("_brolga_storable")
    WatchCommand("-brolga-watch")
    # A terminal belongs to the program while that runs, so a thread cannot keep reading it.
    if os.isatty(STANDARD_INPUT):
        return
    source, (read_end, write_end) = os.dup(STANDARD_INPUT), os.pipe()
    os.dup2(read_end, STANDARD_INPUT)
    os.close(read_end)
    # gdb's main thread must receive every signal.
    previous_mask = signal.pthread_sigmask(signal.SIG_BLOCK, signal.valid_signals())
    threading.Thread(target=forward_commands, args=(source, write_end), daemon=True).start()
    signal.pthread_sigmask(signal.SIG_SETMASK, previous_mask)
