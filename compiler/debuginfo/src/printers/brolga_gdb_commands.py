"""Replaces gdb's commands that take an expression with ones that accept Lox and Fun."""

from __future__ import annotations

import itertools
import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

import gdb
from brolga_gdb import USES_MI, install_printers
from brolga_gdb_breakpoints import create_watchpoint, install_breakpoints, replace_condition
from brolga_gdb_host import evaluate_expression, find_scope_frame, find_symbol, install_host, report_errors
from brolga_gdb_mi import install_mi
from brolga_gdb_output import (
    WRITE_COMMAND,
    format_value,
    output_expression,
    print_formatted,
    split_print_arguments,
    write_text,
)
from brolga_gdb_set import GUARD_COMMAND, guard_variables, install_set_hooks


class Command(gdb.Command):
    def __init__(self, name: str, category: int, action: Callable[[str], None]) -> None:
        self.__doc__, self.action = action.__doc__, action
        super().__init__(name, category, gdb.COMPLETE_EXPRESSION)

    def invoke(self, argument: str, _from_tty: bool) -> None:
        with report_errors():
            self.action(argument)


def print_expression(argument: str, is_void_shown: bool = True) -> None:
    """Print the value of an expression, and add it to the value history.
    Usage: print [[OPTION]... --] [/FMT] [EXPRESSION]
    An expression about values of Lox or Fun is in that language, and any other is in the language of the frame.
    Each OPTION is a setting of "set print", as in -pretty or -elements 10."""
    options, print_format, source = split_print_arguments(argument)
    value = evaluate_expression(source) if source else gdb.history(0)
    if is_void_shown or value.type.code != gdb.TYPE_CODE_VOID:
        text = format_value(value, print_format, options)
        gdb.write(f"${gdb.add_history(value)} = {text}\n")


def call_function(argument: str) -> None:
    """Call a function in the program, and print its result unless that is void.
    Usage: call EXPRESSION"""
    print_expression(argument, is_void_shown=False)


def set_variable(argument: str) -> None:
    """Evaluate an assignment to a variable, a field or an element, without printing its value.
    Usage: set variable TARGET = EXPRESSION"""
    evaluate_expression(argument)


def watch_expression(argument: str) -> None:
    """Stop when the value of an expression changes.
    Usage: watch [-location] EXPRESSION [if CONDITION]
    For a field, an element or a captured variable of Lox or Fun, it follows the object that holds that now.
    With -location, it watches the memory that EXPRESSION refers to."""
    source = re.sub(r"^-(l|location)\s+", "", argument)
    create_watchpoint(source, source != argument)


def set_breakpoint_condition(argument: str) -> None:
    """Make a breakpoint stop only if an expression is true, or remove its condition.
    Usage: condition [-force] NUMBER [EXPRESSION]"""
    number, _, source = re.sub(r"^-f\w*\s+", "", argument).partition(" ")
    if not number:
        raise gdb.GdbError("Argument required (breakpoint number).")
    point = next(
        (point for point in gdb.breakpoints() if point.number == int(gdb.parse_and_eval(number))), None
    )
    if point is None:
        raise gdb.GdbError(f"No breakpoint number {number}.")
    replace_condition(point, source.strip())
    if not source.strip():
        gdb.write(f"Breakpoint {point.number} now unconditional.\n")


@dataclass
class Display:
    print_format: str
    source: str
    # The function whose variables the expression uses, if any.
    function: str | None
    is_enabled: bool = True

    def show_value(self, number: int) -> None:
        frame = find_scope_frame()
        if not self.is_enabled or self.function not in (None, frame and frame.name()):
            return
        if re.search(r"[is\d]", self.print_format):
            gdb.write(f"{number}: x{self.print_format} {self.source}\n")
            with suppress(gdb.error):
                gdb.execute(f"x{self.print_format} {self.source}")
            return
        prefix = f"{number}: {self.print_format} {self.source} = ".replace(":  ", ": ", 1)
        try:
            gdb.write(f"{prefix}{format_value(evaluate_expression(self.source), self.print_format)}\n")
        except (gdb.error, gdb.GdbError) as error:
            gdb.write(f"{prefix}<error: {error}>\n")


DISPLAY_NUMBERS = itertools.count(1)
DISPLAYS: dict[int, Display] = {}


def show_displays(_event: gdb.StopEvent | None = None) -> None:
    for number, display in DISPLAYS.items():
        display.show_value(number)


def add_display(argument: str) -> None:
    """Print the value of an expression each time that the program stops, or print all such values now.
    Usage: display[/FMT] [EXPRESSION]"""
    _, print_format, source = split_print_arguments(argument)
    if not source:
        show_displays()
        return
    frame, symbols = find_scope_frame(), map(find_symbol, re.findall(r"(?<![$.\w])[A-Za-z_]\w*", source))
    uses_locals = any(symbol and symbol.needs_frame for symbol in symbols)
    number = next(DISPLAY_NUMBERS)
    DISPLAYS[number] = Display(print_format, source, frame.name() if frame and uses_locals else None)
    DISPLAYS[number].show_value(number)


def select_displays(argument: str) -> list[int]:
    numbers: list[int] = []
    for word in argument.split():
        match = re.fullmatch(r"(\d+)(?:-(\d+))?", word)
        if match is None or int(match[1]) not in DISPLAYS:
            raise gdb.GdbError(f"No display number {word}.")
        numbers += [number for number in DISPLAYS if int(match[1]) <= number <= int(match[2] or match[1])]
    return sorted(set(numbers or DISPLAYS))


def delete_displays(argument: str) -> None:
    """Cancel the displays with the given numbers, or all of them."""
    for number in select_displays(argument):
        del DISPLAYS[number]


def enable_displays(argument: str, is_enabled: bool = True) -> None:
    """Enable the displays with the given numbers, or all of them."""
    for number in select_displays(argument):
        DISPLAYS[number].is_enabled = is_enabled


def disable_displays(argument: str) -> None:
    """Disable the displays with the given numbers, or all of them."""
    enable_displays(argument, is_enabled=False)


def list_displays(_argument: str) -> None:
    """List the expressions that are displayed when the program stops."""
    if not DISPLAYS:
        gdb.write("There are no auto-display expressions now.\n")
        return
    gdb.write("Auto-display expressions now in effect:\nNum Enb Expression\n")
    for number, display in DISPLAYS.items():
        expression = f"{display.print_format} {display.source}".strip()
        gdb.write(f"{number}:   {'y' if display.is_enabled else 'n'}  {expression}\n")


def install() -> None:
    install_printers()
    install_host()
    install_breakpoints()
    if USES_MI:
        install_mi()
    data_commands: dict[str, Callable[[str], None]] = {
        "print": print_expression,
        "call": call_function,
        "output": output_expression,
        "printf": print_formatted,
        "set variable": set_variable,
        "display": add_display,
        "undisplay": delete_displays,
        "delete display": delete_displays,
        "enable display": enable_displays,
        "disable display": disable_displays,
        "info display": list_displays,
    }
    for name, action in data_commands.items():
        Command(name, gdb.COMMAND_DATA, action)
    Command("watch", gdb.COMMAND_BREAKPOINTS, watch_expression)
    Command("condition", gdb.COMMAND_BREAKPOINTS, set_breakpoint_condition)
    Command(WRITE_COMMAND, gdb.COMMAND_OBSCURE, write_text)
    Command(GUARD_COMMAND, gdb.COMMAND_OBSCURE, guard_variables)
    install_set_hooks()
    gdb.events.stop.connect(show_displays)
