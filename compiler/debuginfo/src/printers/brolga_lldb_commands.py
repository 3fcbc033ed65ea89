"""Replaces lldb's aliases that take an expression with commands that accept Lox and Fun."""

from __future__ import annotations

import json
from collections.abc import Callable

import lldb
from brolga_evaluator import Evaluator, parse_if_dynamic, translate_errors
from brolga_lldb import install_printers, run_commands
from brolga_lldb_host import LldbProgram
from brolga_lldb_watch import add_watch, refresh_values, remove_deleted_watches
from brolga_parser import ExpressionError
from brolga_values import format_or_placeholder
from brolga_watch import create_watched_member

Session = dict[str, object]
Action = Callable[[lldb.SBExecutionContext, str, lldb.SBCommandReturnObject], None]
Handler = Callable[[lldb.SBDebugger, str, lldb.SBExecutionContext, lldb.SBCommandReturnObject, Session], None]

# By breakpoint ID.
CONDITIONS: dict[int, str] = {}


def define_command(action: Action) -> Handler:
    def handle_command(
        _debugger: lldb.SBDebugger,
        argument: str,
        context: lldb.SBExecutionContext,
        result: lldb.SBCommandReturnObject,
        _session: Session,
    ) -> None:
        try:
            with translate_errors(ExpressionError):
                action(context, argument.strip(), result)
        except ExpressionError as error:
            result.SetError(str(error))

    handle_command.__doc__ = action.__doc__
    return handle_command


def forward_command(
    context: lldb.SBExecutionContext, command: str, result: lldb.SBCommandReturnObject
) -> None:
    debugger = context.GetTarget().GetDebugger()
    if not debugger.IsValid():
        raise ExpressionError("There is no target.")
    debugger.GetCommandInterpreter().HandleCommand(command, context, result)


def format_expression(frame: lldb.SBFrame, source: str) -> str | None:
    """Returns None if `source` is about no dynamic value."""
    program = LldbProgram(frame)
    tree = parse_if_dynamic(source, program) if frame.IsValid() else None
    if tree is None:
        return None
    if tree.kind == "name" and (variable := program.find_variable(tree.text)):
        if variable.bits is None:
            return "<optimized out>"
        return format_or_placeholder(program.heap.format_value, variable.bits)
    value = Evaluator(program).evaluate_node(tree)
    refresh_values(program)
    if isinstance(value, str):
        return json.dumps(value, ensure_ascii=False)
    return format_or_placeholder(program.heap.format_value, value)


@define_command
def print_expression(
    context: lldb.SBExecutionContext, source: str, result: lldb.SBCommandReturnObject
) -> None:
    """Evaluates an expression: in Lox or Fun if it is about their values, and otherwise as `expression` does."""
    text = format_expression(context.GetFrame(), source)
    if text is None:
        forward_command(context, f"expression -- {source}", result)
    else:
        result.AppendMessage(text)


class DisplayHook:
    """A stop hook that shows an expression."""

    def __init__(self, _target: lldb.SBTarget, arguments: lldb.SBStructuredData, _session: Session) -> None:
        encoded = arguments.GetValueForKey("source")
        self.source = bytes.fromhex(encoded.GetStringValue(MAX_DISPLAY_BYTES).removeprefix("x")).decode()

    def handle_stop(self, context: lldb.SBExecutionContext, stream: lldb.SBStream) -> bool:
        frame = context.GetThread().GetSelectedFrame()
        try:
            with translate_errors(ExpressionError):
                text = format_expression(frame, self.source) or str(
                    LldbProgram(frame).evaluate_c(self.source)
                )
        except ExpressionError as error:
            text = f"<error: {error}>"
        stream.Print(f"{self.source} = {text}\n")
        return True


MAX_DISPLAY_BYTES = 1 << 16


@define_command
def add_display(context: lldb.SBExecutionContext, source: str, result: lldb.SBCommandReturnObject) -> None:
    """Shows an expression at every stop. `undisplay NUMBER` cancels that."""
    hook = "--script-class brolga_lldb_commands.DisplayHook --structured-data-key source"
    forward_command(
        context, f"target stop-hook add {hook} --structured-data-value x{source.encode().hex()}", result
    )


def check_condition(frame: lldb.SBFrame, location: lldb.SBBreakpointLocation, _session: Session) -> bool:
    # With `run -g`, a plain name also matches the functions that are inlined in `brolga` itself.
    if (frame.GetLineEntry().GetFileSpec().GetFilename() or "").endswith(".rs"):
        return False
    program, source = LldbProgram(frame), CONDITIONS.get(location.GetBreakpoint().GetID())
    try:
        with translate_errors(ExpressionError):
            if not source:
                return True
            tree = parse_if_dynamic(source, program)
            if tree is None:
                return bool(program.evaluate_c(f"({source}) ? 1 : 0").GetValueAsUnsigned())
            # lldb cannot resume the program from a callback.
            program.can_call = False
            return Evaluator(program).evaluate_condition(tree)
    except ExpressionError as error:
        print(f"Error in the condition {source}: {error}")
        return True


def attach_condition(point: lldb.SBBreakpoint, source: str) -> None:
    CONDITIONS[point.GetID()] = source
    point.SetScriptCallbackFunction("brolga_lldb_commands.check_condition")


@define_command
def set_condition(
    context: lldb.SBExecutionContext, argument: str, result: lldb.SBCommandReturnObject
) -> None:
    """condition NUMBER [EXPRESSION]: sets or removes the condition of a breakpoint, in the program's language."""
    number, _, source = argument.partition(" ")
    point = context.GetTarget().FindBreakpointByID(int(number) if number.isdecimal() else 0)
    if not point.IsValid():
        raise ExpressionError(f"There is no breakpoint '{number}'.")
    attach_condition(point, source.strip())
    result.SetStatus(lldb.eReturnStatusSuccessFinishNoResult)


@define_command
def set_breakpoint(
    context: lldb.SBExecutionContext, argument: str, result: lldb.SBCommandReturnObject
) -> None:
    """b LOCATION [if EXPRESSION]: sets a breakpoint, with a condition in the program's language."""
    location, _, source = argument.partition(" if ")
    # A plain name would also match the last component of a Rust function's.
    is_name = location.strip().isidentifier()
    forward_command(
        context, f"breakpoint set --fullname {location}" if is_name else f"_regexp-break {location}", result
    )
    target = context.GetTarget()
    if (source or is_name) and result.Succeeded():
        attach_condition(target.GetBreakpointAtIndex(target.GetNumBreakpoints() - 1), source.strip())


@define_command
def watch_member(context: lldb.SBExecutionContext, source: str, result: lldb.SBCommandReturnObject) -> None:
    """watch EXPRESSION: stops when a field, an element or a variable changes. Otherwise it is short for `watchpoint`."""
    program = LldbProgram(context.GetFrame())
    tree = (
        parse_if_dynamic(source, program)
        if program.frame.IsValid() and " " not in source.partition("[")[0]
        else None
    )
    if tree is None:
        forward_command(context, f"watchpoint {source}", result)
        return
    remove_deleted_watches(program)
    if member := create_watched_member(program, tree):
        add_watch(program, member, source)
        result.AppendMessage(f"Watching {source}.")
    else:
        forward_command(context, f"watchpoint set variable {source}", result)


def install() -> None:
    install_printers()
    run_commands("script import brolga_lldb_commands, brolga_lldb_watch")
    aliases = {"p": "print_expression", "print": "print_expression", "call": "print_expression"}
    aliases |= {"display": "add_display", "b": "set_breakpoint"}
    run_commands(*(f"command unalias {name}" for name in aliases))
    for name, function in (aliases | {"condition": "set_condition", "watch": "watch_member"}).items():
        run_commands(f"command script add --function brolga_lldb_commands.{function} {name}")
