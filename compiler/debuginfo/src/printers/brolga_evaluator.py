"""Evaluates expressions in a stopped program, with the semantics of Lox or Fun."""

from __future__ import annotations

import json
import math
import operator
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import brolga_layout as layout
from brolga_parser import ExpressionError, Node, parse_expression
from brolga_program import CInteger, Operand, Program, Variable, encode_words
from brolga_values import (
    UNDEFINED,
    Comparable,
    ElidedObjectError,
    UnreadableMemoryError,
    are_equal,
    decode_address,
    decode_number,
    encode_number,
    format_number,
)

NIL, FALSE, TRUE = (layout.BOX_TAG | bits for bits in (layout.NIL, layout.FALSE, layout.TRUE))
LITERALS = {"nil": NIL, "undefined": NIL, "false": FALSE, "true": TRUE}
LENGTH_FUNCTIONS = ("len", "count")
# The C operators whose result is wrong if an operand is a dynamic value other than a number.
UNSAFE_C_OPERATOR = re.compile(r'[!"?]|&&|\|\||(?<![<>])=')


def divide(dividend: float, divisor: float) -> float:
    return dividend / divisor if divisor else dividend * math.copysign(math.inf, divisor)


def compute_remainder(dividend: float, divisor: float) -> float:
    return math.nan if divisor == 0 or math.isinf(dividend) else math.fmod(dividend, divisor)


ARITHMETIC: dict[str, Callable[[float, float], float]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": divide,
    "%": compute_remainder,
}
COMPARISONS: dict[str, Callable[[Any, Any], bool]] = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}


def encode_boolean(condition: bool) -> int:
    return TRUE if condition else FALSE


@contextmanager
def translate_errors(error_type: type[Exception]) -> Iterator[None]:
    """Raises each failure of an evaluation as `error_type`, with a message for the user."""
    try:
        yield
    except ExpressionError as error:
        raise error_type(str(error)) from None
    except ElidedObjectError:
        raise error_type("The object's address is optimized out.") from None
    except UnreadableMemoryError:
        raise error_type("Cannot read the value from the program's memory.") from None
    except RecursionError:
        raise error_type("The expression is nested too deeply.") from None


def parse_if_dynamic(source: str, program: Program) -> Node | None:
    """Returns None if `source` is about no dynamic value, so that the debugger should evaluate it as C."""
    try:
        tree = parse_expression(source)
    except ExpressionError:
        variables = map(program.find_variable, re.findall(r"(?<![$\w])[A-Za-z_]\w*", source))
        if UNSAFE_C_OPERATOR.search(source) and any(found and found.is_dynamic for found in variables):
            raise
        return None
    names, natives = tree.list_texts("name"), tree.list_texts("native")
    if "sizeof" in names and program.find_variable("sizeof") is None:
        return None
    variables_found = [variable for variable in map(program.find_variable, names) if variable]
    if variables_found:
        return tree if any(variable.is_dynamic for variable in variables_found) else None
    if natives:
        return tree if any(map(program.is_dynamic_native, natives)) else None
    is_constant = all(name in LITERALS or name in LENGTH_FUNCTIONS for name in names)
    return tree if is_constant and program.is_dynamic_frame() else None


class Evaluator:
    def __init__(self, program: Program) -> None:
        self.program = program
        self.heap = program.heap

    def is_fun(self) -> bool:
        return bool(self.heap.load_shape_table().key_quote)

    def evaluate_node(self, node: Node) -> Operand:
        match node.kind:
            case "number":
                return encode_number(
                    float.fromhex(node.text) if "x" in node.text.lower() else float(node.text)
                )
            case "string":
                return self.decode_string(node.text)
            case "name":
                return self.read_variable(node.text)
            case "native":
                return self.program.evaluate_native(node.text)
            case "field" | "index":
                return self.read_member(*self.resolve_member(node))
            case "call":
                return self.evaluate_call(*node.operands)
            case "unary" if node.text == "!":
                return encode_boolean(not self.evaluate_condition(node.operands[0]))
            case "unary":
                return self.apply_operator("*", self.evaluate_node(node.operands[0]), encode_number(-1.0))
            case "conditional":
                return self.evaluate_node(
                    node.operands[1 if self.evaluate_condition(node.operands[0]) else 2]
                )
            case "assignment":
                return self.evaluate_assignment(node)
        left = self.evaluate_node(node.operands[0])
        if node.text in ("and", "or"):
            return (
                left if self.is_truthy(left) == (node.text == "or") else self.evaluate_node(node.operands[1])
            )
        return self.apply_operator(node.text, left, self.evaluate_node(node.operands[1]))

    def evaluate_condition(self, node: Node) -> bool:
        return self.is_truthy(self.evaluate_node(node))

    def decode_string(self, literal: str) -> str:
        if "\\" not in literal or not self.is_fun():
            return literal[1:-1]
        try:
            return str(json.loads(literal, strict=False))
        except ValueError:
            raise ExpressionError(f"The string {literal} has an unknown escape.") from None

    def is_truthy(self, operand: Operand) -> bool:
        if operand in (NIL, FALSE, TRUE):
            return operand == TRUE
        if not isinstance(operand, CInteger) and not self.is_fun():
            return True
        value = self.to_comparable(operand)
        return bool(value) and not (isinstance(value, float) and math.isnan(value))

    def to_comparable(self, operand: Operand) -> Comparable:
        return operand if isinstance(operand, str) else self.heap.read_comparable(operand)

    def get_kind(self, operand: Operand) -> int | None:
        return layout.STRING_KIND if isinstance(operand, str) else self.heap.read_kind(operand)

    def describe_operand(self, operand: Operand) -> str:
        return json.dumps(operand) if isinstance(operand, str) else self.heap.format_summary(operand)

    def find_dynamic_variable(self, name: str) -> Variable:
        variable = self.program.find_variable(name)
        if variable is None:
            raise ExpressionError(f'No symbol "{name}" in current context.')
        if not variable.is_dynamic:
            raise ExpressionError(f"'{name}' is not a variable of Lox or Fun.")
        return variable

    def read_variable(self, name: str) -> int:
        if name in LITERALS and self.program.find_variable(name) is None:
            return LITERALS[name]
        bits = self.find_dynamic_variable(name).bits
        if bits is None:
            raise ExpressionError(f"'{name}' is optimized out.")
        if bits == UNDEFINED:
            raise ExpressionError(f"Undefined variable '{name}'.")
        return bits

    def apply_operator(self, symbol: str, *operands: Operand) -> Operand:
        left, right = map(self.to_comparable, operands)
        if symbol in ("==", "!="):
            if any(isinstance(operand, CInteger) for operand in operands) and {TRUE, FALSE} & {*operands}:
                left, right = map(self.is_truthy, operands)
            return encode_boolean(are_equal(left, right) == (symbol == "=="))
        if symbol in COMPARISONS and type(left) is type(right) and not isinstance(left, int):
            return encode_boolean(COMPARISONS[symbol](left, right))
        if symbol in ARITHMETIC and isinstance(left, float) and isinstance(right, float):
            return encode_number(ARITHMETIC[symbol](left, right))
        can_join = symbol == "+" and (type(left) is type(right) or self.is_fun())
        if can_join and not isinstance(left, int) and not isinstance(right, int):
            return "".join(
                part if isinstance(part, str) else format_number(part + 0.0) for part in (left, right)
            )
        raise ExpressionError(
            f"Cannot apply '{symbol}' to {' and '.join(map(self.describe_operand, operands))}."
        )

    def resolve_member(self, node: Node) -> tuple[Operand, Operand]:
        """Returns the object and the key of a field or index expression."""
        container = self.evaluate_node(node.operands[0])
        kind = self.get_kind(container)
        if node.kind == "field":
            if kind != layout.INSTANCE_KIND and not (kind == layout.DICT_KIND and self.is_fun()):
                raise ExpressionError(f"{self.describe_operand(container)} has no field '{node.text}'.")
            return container, node.text
        if kind not in (layout.LIST_KIND, layout.DICT_KIND, layout.STRING_KIND):
            raise ExpressionError(f"{self.describe_operand(container)} cannot be indexed.")
        key = self.evaluate_node(node.operands[1])
        comparable = self.to_comparable(key)
        if kind != layout.DICT_KIND and not isinstance(comparable, float):
            raise ExpressionError(f"An index must be a number, not {self.describe_operand(key)}.")
        if isinstance(comparable, int) and self.is_fun():
            raise ExpressionError(f"A key must be a string or a number, not {self.describe_operand(key)}.")
        return container, key

    def create_missing_member_error(self, container: Operand, key: Operand) -> ExpressionError:
        kind, subject = self.get_kind(container), self.describe_operand(container)
        if kind == layout.INSTANCE_KIND:
            return ExpressionError(f"{subject} has no field '{key}'.")
        noun = "key" if kind == layout.DICT_KIND else "index"
        return ExpressionError(f"{subject} has no {noun} {self.describe_operand(key)}.")

    def read_member(self, container: Operand, key: Operand) -> Operand:
        target, index = self.to_comparable(container), self.to_comparable(key)
        member: Operand | None = None
        if isinstance(target, int):
            member = self.heap.find_member(target, index)
        elif isinstance(target, str) and isinstance(index, float) and index.is_integer():
            member = target[int(index)] if 0 <= index < len(target) else None
        if member is not None:
            return member
        if self.get_kind(container) == layout.DICT_KIND or self.is_fun():
            return NIL
        raise self.create_missing_member_error(container, key)

    def evaluate_call(self, callee: Node, *arguments: Node) -> Operand:
        if callee.kind == "name" and callee.text in LENGTH_FUNCTIONS and len(arguments) == 1:
            variable = self.program.find_variable(callee.text)
            # In Fun, a built-in hides a variable that is not a function.
            if variable is None or self.is_fun() and self.get_kind(variable.bits or 0) != layout.CLOSURE_KIND:
                return encode_number(self.count_items(self.evaluate_node(arguments[0])))
        if callee.kind == "field" and not self.is_fun():
            receiver = self.evaluate_node(callee.operands[0])
            if self.get_kind(receiver) != layout.INSTANCE_KIND:
                raise ExpressionError(
                    f"Cannot call a method of {self.describe_operand(receiver)}: it is not an instance."
                )
            function: Operand = self.program.send_request("GetProperty", receiver, callee.text)
        else:
            function = self.evaluate_node(callee)
        words = [self.program.allocate_operand(self.evaluate_node(argument)) for argument in arguments]
        return self.program.send_request("Call", function, data=encode_words(words))

    def count_items(self, operand: Operand) -> int:
        value = self.to_comparable(operand)
        if isinstance(value, str):
            return len(value)
        if isinstance(value, int) and self.get_kind(value) in (layout.LIST_KIND, layout.DICT_KIND):
            return self.heap.count_items(value)
        raise ExpressionError(f"{self.describe_operand(operand)} has no length.")

    def evaluate_assignment(self, node: Node) -> Operand:
        target, source = node.operands
        member = self.resolve_member(target) if target.kind in ("field", "index") else None
        if node.text:
            current = self.read_member(*member) if member else self.evaluate_node(target)
            value = self.apply_operator(node.text, current, self.evaluate_node(source))
        else:
            value = self.evaluate_node(source)
        if member:
            self.write_member(*member, value)
        elif target.kind == "native":
            self.program.assign_native(target.text, value)
        else:
            self.write_variable(target.text, value)
        return value

    def write_member(self, container: Operand, key: Operand, value: Operand) -> None:
        kind, index = self.get_kind(container), self.to_comparable(key)
        if isinstance(container, str) or kind == layout.STRING_KIND:
            raise ExpressionError("A string cannot be modified.")
        if kind == layout.LIST_KIND and self.heap.locate_member(container, index) is None:
            raise self.create_missing_member_error(container, key)
        if isinstance(index, float) and math.isnan(index):
            raise ExpressionError("NaN cannot be a key.")
        self.program.send_request("SetMember", container, key, value)

    def write_variable(self, name: str, value: Operand) -> None:
        variable = self.find_dynamic_variable(name)
        old_and_new = (variable.bits, value)
        has_same_type = all(bits in (TRUE, FALSE) for bits in old_and_new) or all(
            isinstance(bits, int) and decode_number(bits) is not None for bits in old_and_new
        )
        if not has_same_type:
            self.program.check_editable()
        write_bits = variable.write_bits
        if write_bits is None or variable.bits is None:
            raise ExpressionError(f"'{name}' has no location that can be assigned here.")
        bits = self.program.allocate_operand(value)
        # A call into the program invalidates the debugger's handles of frames and variables.
        (self.find_dynamic_variable(name).write_bits or write_bits)(bits)
        if variable.address is not None and decode_address(bits) is not None:
            self.program.remember_cell(variable.address)
