"""Keeps gdb's bare `set` from storing the result of a C expression in a variable of Lox or Fun.

A script can neither replace that command nor see its argument. So hooks record the variables before it, and restore
any that it changed.
"""

from __future__ import annotations

from contextlib import suppress

import gdb
from brolga_gdb import get_boxed_bits, is_compiled
from brolga_gdb_host import assign_through_c
from brolga_values import is_dynamic_type

GUARD_COMMAND = "_brolga_guard"
# A variable's name, the program counter, and the variable's address. If `set` assigns to a register and so changes one
# of the latter, it has not assigned to the variable.
VariableKey = tuple[str, int, str]
RECORDED: dict[VariableKey, gdb.Value] = {}


def read_visible_variables() -> dict[VariableKey, gdb.Value]:
    """Returns the value of each readable dynamic variable of the selected frame."""
    values: dict[str, gdb.Value] = {}
    with suppress(gdb.error):
        frame = gdb.selected_frame()
        block = frame.block() if is_compiled(frame) else None
        while block is not None:
            for symbol in block:
                if (symbol.is_variable or symbol.is_argument) and is_dynamic_type(symbol.type.name):
                    values.setdefault(symbol.name, symbol.value(frame))
            block = block.static_block if block.function else block.superblock
        readable = {name: value for name, value in values.items() if not value.is_optimized_out}
        for value in readable.values():
            value.fetch_lazy()
        return {(name, frame.pc(), str(value.address)): value for name, value in readable.items()}
    return {}


def guard_variables(argument: str) -> None:
    """Record the variables of Lox or Fun before a bare "set", or restore them after it."""
    current = read_visible_variables()
    if argument == "record":
        RECORDED.clear()
        RECORDED.update(current)
    visible = RECORDED.keys() & current.keys()
    changed = sorted(key for key in visible if get_boxed_bits(RECORDED[key]) != get_boxed_bits(current[key]))
    for key in changed:
        assign_through_c(key[0], RECORDED[key])
    if changed:
        raise gdb.GdbError(f'\'{changed[0][0]}\' is unchanged, because "set" evaluates C. Use "set var".')


def install_set_hooks() -> None:
    for hook, argument in (("hook-set", "record"), ("hookpost-set", "restore")):
        gdb.execute(f"define {hook}\n{GUARD_COMMAND} {argument}\nend", to_string=True)
