"""Parses the expressions of Lox and Fun, with a debugger's own `$` variables and functions."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

TOKEN = re.compile(
    r"""\s*(?:
    (?P<number>0[xX][0-9a-fA-F]+|(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)
    |(?P<name>[A-Za-z_]\w*|'[A-Za-z_]\w*')
    |(?P<native>\$\$?\w*)
    |(?P<string>"(?:[^"\\]|\\.)*")
    |(?P<symbol>&&|\|\||\+\+|--|[-+*/%<>=!]=?|[()\[\].,?:])
    )""",
    re.VERBOSE | re.DOTALL,
)
SYNONYMS = {"&&": "and", "||": "or"}
# Loosest first.
BINARY_OPERATORS = [("or",), ("and",), ("==", "!="), ("<", "<=", ">", ">="), ("+", "-"), ("*", "/", "%")]
ASSIGNMENT_OPERATORS = ("=", "+=", "-=", "*=", "/=", "%=")


class ExpressionError(Exception):
    """An expression is invalid, or cannot be evaluated. The argument is the message for the user."""


@dataclass(frozen=True)
class Node:
    # One of number, string, name, native, field, index, call, unary, binary, conditional and assignment.
    kind: str
    # The literal, name or operator. For `native`, the source text that the debugger evaluates.
    text: str
    operands: tuple[Node, ...] = ()

    def iterate_nodes(self) -> Iterator[Node]:
        yield self
        for operand in self.operands:
            yield from operand.iterate_nodes()

    def list_texts(self, kind: str) -> list[str]:
        return [node.text for node in self.iterate_nodes() if node.kind == kind]


def tokenize(source: str) -> Iterator[tuple[str, str, int]]:
    """Yields the kind, the text and the end offset of each token."""
    offset = 0
    while source[offset:].strip():
        match = TOKEN.match(source, offset)
        if match is None or match.lastgroup is None:
            raise ExpressionError(f"Unexpected character {source[offset:].lstrip()[0]!r} in the expression.")
        kind, text, offset = match.lastgroup, match.group(match.lastgroup), match.end()
        yield "symbol" if text in SYNONYMS.values() else kind, SYNONYMS.get(text, text), offset


class Parser:
    def __init__(self, source: str) -> None:
        self.source = source
        self.tokens = [*tokenize(source), ("end", "", len(source))]
        self.index = 0

    def accept_symbol(self, *symbols: str) -> str | None:
        kind, text, _ = self.tokens[self.index]
        if kind != "symbol" or text not in symbols:
            return None
        self.index += 1
        return text

    def expect_symbol(self, symbol: str) -> None:
        if not self.accept_symbol(symbol):
            raise self.create_error(f"'{symbol}'")

    def create_error(self, expected: str) -> ExpressionError:
        text = self.tokens[self.index][1]
        return ExpressionError(f"Expected {expected}, but found {repr(text) if text else 'the end'}.")

    def parse_assignment(self) -> Node:
        node = self.parse_binary(0)
        if self.accept_symbol("?"):
            if_true = self.parse_assignment()
            self.expect_symbol(":")
            return Node("conditional", "?", (node, if_true, self.parse_assignment()))
        if operator := self.accept_symbol(*ASSIGNMENT_OPERATORS):
            if node.kind not in ("name", "native", "field", "index"):
                raise ExpressionError("Only a variable, a field or an element can be assigned.")
            return Node("assignment", operator.removesuffix("="), (node, self.parse_assignment()))
        return node

    def parse_binary(self, level: int) -> Node:
        if level == len(BINARY_OPERATORS):
            return self.parse_unary()
        node = self.parse_binary(level + 1)
        while operator := self.accept_symbol(*BINARY_OPERATORS[level]):
            node = Node("binary", operator, (node, self.parse_binary(level + 1)))
        return node

    def parse_unary(self) -> Node:
        if operator := self.accept_symbol("!", "-"):
            return Node("unary", operator, (self.parse_unary(),))
        node = self.parse_primary()
        while symbol := self.accept_symbol(".", "[", "("):
            if symbol == "(":
                node = Node("call", "", (node, *self.parse_arguments()))
            elif symbol == "[":
                node = Node("index", "", (node, self.parse_assignment()))
                self.expect_symbol("]")
            elif self.tokens[self.index][0] == "name":
                node = Node("field", self.parse_primary().text, (node,))
            else:
                raise self.create_error("a field name")
        return node

    def parse_arguments(self) -> list[Node]:
        arguments: list[Node] = []
        while not self.accept_symbol(")"):
            if arguments:
                self.expect_symbol(",")
            arguments.append(self.parse_assignment())
        return arguments

    def parse_primary(self) -> Node:
        if self.accept_symbol("("):
            node = self.parse_assignment()
            self.expect_symbol(")")
            return node
        kind, text, end = self.tokens[self.index]
        if kind in ("symbol", "end"):
            raise self.create_error("an expression")
        self.index += 1
        if kind == "native" and self.accept_symbol("("):
            self.parse_arguments()
            text = self.source[end - len(text) : self.tokens[self.index - 1][2]]
        return Node(kind, text.strip("'") if kind == "name" else text)


@lru_cache
def parse_expression(source: str) -> Node:
    parser = Parser(source)
    node = parser.parse_assignment()
    if parser.tokens[parser.index][0] != "end":
        raise parser.create_error("the end of the expression")
    return node
