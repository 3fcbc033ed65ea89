"""Reads dynamic values from a stopped program's memory, without calling the program's code."""

from __future__ import annotations

import json
import math
import struct
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from decimal import Decimal
from functools import partial

import brolga_layout as layout

MAX_DEPTH = 4
# A value longer than this many characters is formatted to a smaller depth, as a backtrace shows every argument.
MAX_WIDTH = 200
MAX_MEMBERS = 200
MAX_STRING_BYTES = 2000
# A larger shape table or rope indicates an invalid pointer.
MAX_SHAPE_TABLE_BYTES = 1 << 28
MAX_ROPE_NODES = 1 << 20
# An upper bound on the number of runtime frames above compiled code at a run-time error.
MAX_RUNTIME_FRAMES = 32

UNDEFINED = layout.BOX_TAG | layout.ABSENT
IMMEDIATE_NAMES = {layout.FALSE: "false", layout.TRUE: "true", layout.ABSENT: "<undefined>"}
# Marks an `ElidedInstance`, whose fields are lost if it is copied as a plain word.
HAS_FIELDS_BIT = layout.ELIDED_BIT >> 1
SHAPE_MASK = (1 << 8 * layout.EXTRA_OFFSET) - 1

# A number, the contents of a string, or the boxed word of any other value.
Comparable = float | str | int


class UnreadableMemoryError(Exception):
    """The memory is unmapped, or does not contain a valid value."""


class ElidedObjectError(UnreadableMemoryError):
    """The debug information describes an object, but not its address."""


class ElidedInstance(int):
    """The boxed word for an instance that is not in memory, with its fields."""

    fields: dict[str, int]


def create_elided_instance(type_name: str, fields: dict[str, int]) -> ElidedInstance:
    shape = int(type_name.removeprefix(layout.PIECES_TYPE_PREFIX))
    instance = ElidedInstance(layout.BOX_TAG | layout.ELIDED_BIT | HAS_FIELDS_BIT | shape)
    instance.fields = fields
    return instance


@dataclass
class Shape:
    text: str
    # The name and offset of each field, and the tag bits that box its contents.
    fields: list[tuple[str, int, int]] = field(default_factory=list)
    overflow_offset: int | None = None
    overflow_names: list[str] = field(default_factory=list)
    # Whether it is an array that stores each number plus `layout.ARRAY_BIAS`.
    is_biased: bool = False


@dataclass
class Slot:
    """The word that holds a field, an element or a captured variable."""

    address: int
    # The bits that box its contents.
    tag: int = 0
    # If it is in an array, the address of the field that refers to that array.
    array_field: int | None = None
    is_biased: bool = False


class ShapeTable:
    """The runtime's debug shape table. It is append-only, so only new entries are parsed."""

    def __init__(self) -> None:
        self.parsed = b""
        self.nil_text = "nil"
        # The text on each side of a key that is a number. If there is any, that key equals its printed form.
        self.key_quote = ""
        self.context_address = 0
        self.is_editable = False
        self.shapes: dict[int, Shape] = {}

    def update(self, text: bytes) -> None:
        if not text.startswith(self.parsed):
            self.parsed, self.shapes, self.is_editable, self.context_address = b"", {}, False, 0
        for line in text[len(self.parsed) :].decode().splitlines():
            self.add_entry(*line.split("\t"))
        self.parsed = text

    def add_entry(self, entry: str, *items: str) -> None:
        if entry == "nil":
            self.nil_text = items[0]
        elif entry == "key_quote":
            self.key_quote = items[0]
        elif entry == "context":
            self.context_address = int(items[0])
        elif entry == "editable":
            self.is_editable = True
        elif entry == "shape":
            self.shapes[int(items[0])] = Shape(items[1])
        elif entry == "field":
            tag = layout.BOX_TAG if items[2] == "Ref" else 0
            self.shapes[int(items[0])].fields.append((items[3], int(items[1]), tag))
        elif entry == "overflow":
            self.shapes[int(items[0])].overflow_offset = int(items[1])
        elif entry == "biased":
            self.shapes[int(items[0])].is_biased = True
        elif entry == "unforeseen":
            self.shapes[int(items[0])].overflow_names.append(items[1])


SHAPE_TABLE = ShapeTable()


def decode_number(bits: int) -> float | None:
    return struct.unpack("<d", struct.pack("<Q", bits))[0] if bits < layout.BOX_TAG else None


def encode_number(number: float) -> int:
    return struct.unpack("<Q", struct.pack("<d", number))[0]


def format_number(number: float) -> str:
    if not math.isfinite(number):
        return json.dumps(number)
    if number != 0 and not 1e-6 <= abs(number) < 1e21:
        return repr(number).replace("e-0", "e-")
    return format(Decimal(repr(number)), "f").removesuffix(".0")


def is_reference_type(name: str | None) -> bool:
    """Returns true if the DWARF type `name` is that of an untagged reference."""
    is_pointer = name is not None and name.startswith(layout.POINTER_TYPE_PREFIX) and "*" not in name
    return is_pointer or name in (layout.REFERENCE_TYPE, layout.CONSTANT_TYPE)


def is_pieces_type(name: str | None) -> bool:
    return name is not None and name.removeprefix(layout.PIECES_TYPE_PREFIX).isdecimal()


def is_dynamic_type(name: str | None) -> bool:
    return name in (layout.VALUE_TYPE, layout.BOXED_TYPE) or is_reference_type(name) or is_pieces_type(name)


def is_elided(bits: int) -> bool:
    return bool((decode_address(bits) or 0) & layout.ELIDED_BIT)


def are_equal(left: Comparable, right: Comparable) -> bool:
    objects = [value for value in (left, right) if isinstance(value, int) and decode_address(value)]
    if len(objects) == 2 and any(map(is_elided, objects)):
        raise ElidedObjectError
    return type(left) is type(right) and left == right


def decode_address(bits: int) -> int | None:
    return bits ^ layout.BOX_TAG if bits > layout.BOX_TAG | layout.MAX_IMMEDIATE else None


class HeapReader:
    """Reads the heap while the program is stopped. Values are NaN-boxed words."""

    def __init__(self, read_memory: Callable[[int, int], bytes], find_shape_table: Callable[[], int]) -> None:
        self.read_memory = read_memory
        self.find_shape_table = find_shape_table
        self.is_current = False

    def read_integer(self, address: int, size: int = layout.WORD) -> int:
        return int.from_bytes(self.read_memory(address, size), "little")

    def load_shape_table(self) -> ShapeTable:
        if not self.is_current:
            header = self.find_shape_table()
            start, length = self.read_integer(header), self.read_integer(header + layout.WORD)
            if length > MAX_SHAPE_TABLE_BYTES:
                raise UnreadableMemoryError
            SHAPE_TABLE.update(self.read_memory(start, length) if length else b"")
            self.is_current = True
        return SHAPE_TABLE

    def read_kind(self, bits: int) -> int | None:
        address = decode_address(bits)
        return None if address is None else self.read_header(address) & 0xFF

    def read_header(self, address: int) -> int:
        """Returns the shape in an object's header."""
        is_in_memory = not address & layout.ELIDED_BIT
        return self.read_integer(address, layout.EXTRA_OFFSET) if is_in_memory else address & SHAPE_MASK

    def find_shape(self, address: int) -> Shape | None:
        """Returns None unless the program declares the shape of the object at `address`."""
        return self.load_shape_table().shapes.get(self.read_header(address) >> layout.SHAPE_INDEX_SHIFT)

    def read_shape(self, bits: int) -> Shape:
        shape = self.find_shape(bits ^ layout.BOX_TAG)
        if shape is None:
            raise UnreadableMemoryError
        return shape

    def read_string(self, bits: int, max_bytes: int | None = MAX_STRING_BYTES) -> tuple[str, bool]:
        """Returns up to `max_bytes` of a string, and whether the result is complete."""
        pending = [bits ^ layout.BOX_TAG]
        length = self.read_integer(pending[0] + layout.EXTRA_OFFSET, 4)
        byte_count = length if max_bytes is None else min(length, max_bytes)
        contents = bytearray()
        for _ in range(MAX_ROPE_NODES):
            if not pending or len(contents) >= byte_count:
                break
            node = pending.pop()
            if self.read_integer(node, layout.EXTRA_OFFSET) & layout.ROPE_BIT:
                halves = (
                    self.read_integer(node + offset) for offset in (layout.ROPE_RIGHT, layout.ROPE_LEFT)
                )
                pending.extend(half for half in halves if half > layout.MAX_IMMEDIATE)
            elif size := min(self.read_integer(node + layout.EXTRA_OFFSET, 4), byte_count - len(contents)):
                contents += self.read_memory(node + layout.STRING_BYTES, size)
        return contents.decode(errors="ignore"), len(contents) == length

    def has_members(self, bits: int) -> bool:
        return self.read_kind(bits) in (layout.INSTANCE_KIND, layout.LIST_KIND, layout.DICT_KIND)

    def read_length(self, collection: int) -> int:
        """Returns the length of a list or dictionary, including removed entries."""
        return self.read_integer((collection ^ layout.BOX_TAG) + layout.COLLECTION_LENGTH, 4)

    def iterate_children(self, bits: int) -> Iterator[tuple[str | int, int]]:
        """Yields each field's name, element's index as a string, or entry's boxed key, with its value."""
        kind, address = self.read_kind(bits), bits ^ layout.BOX_TAG
        if kind == layout.INSTANCE_KIND:
            fields = self.iterate_fields(bits)
            yield from ((name, value) for name, value in fields if value != UNDEFINED)
        elif kind in (layout.LIST_KIND, layout.DICT_KIND):
            items = zip(
                range(self.read_length(bits)),
                self.iterate_elements(address + layout.COLLECTION_ITEMS),
                strict=False,
            )
            if kind == layout.LIST_KIND:
                yield from ((str(index), value) for index, value in items)
            else:
                entries = zip(items, self.iterate_elements(address + layout.COLLECTION_KEYS), strict=False)
                yield from ((key, value) for (_, value), key in entries if key != UNDEFINED)

    def iterate_members(self, bits: int) -> Iterator[tuple[str, int]]:
        """As `iterate_children`, with each key formatted without its members."""
        for name, value in self.iterate_children(bits):
            yield name if isinstance(name, str) else self.format_key(name, self.format_summary), value

    def format_key(self, key: int, format_value: Callable[[int], str]) -> str:
        quote = "" if decode_number(key) is None else self.load_shape_table().key_quote
        return quote + format_value(key) + quote

    def read_comparable(self, bits: int) -> Comparable:
        if self.read_kind(bits) == layout.STRING_KIND:
            text, is_complete = self.read_string(bits, None)
            if not is_complete:
                raise UnreadableMemoryError
            return text
        number = decode_number(bits)
        return bits if number is None else number

    def find_member(self, bits: int, key: Comparable) -> int | None:
        if is_elided(bits):
            return next((value for name, value in self.iterate_children(bits) if name == key), None)
        slot = self.locate_member(bits, key)
        value = UNDEFINED if slot is None else self.read_slot(slot)
        return None if value == UNDEFINED else value

    def read_slot(self, slot: Slot) -> int:
        bits = self.read_integer(slot.address) | slot.tag
        number = decode_number(bits)
        return encode_number(number - layout.ARRAY_BIAS) if slot.is_biased and number is not None else bits

    def locate_member(self, bits: int, key: Comparable) -> Slot | None:
        """Returns the slot of a field, element or entry. That of a field may hold `UNDEFINED`."""
        if is_elided(bits):
            raise ElidedObjectError
        kind, address = self.read_kind(bits), bits ^ layout.BOX_TAG
        if kind == layout.INSTANCE_KIND:
            shape = self.read_shape(bits)
            for name, offset, tag in shape.fields:
                if name == key:
                    return Slot(address + offset, tag)
            if shape.overflow_offset is not None and isinstance(key, str) and key in shape.overflow_names:
                return self.locate_element(address + shape.overflow_offset, shape.overflow_names.index(key))
        elif kind == layout.LIST_KIND:
            if isinstance(key, float) and key.is_integer() and 0 <= key < self.read_length(bits):
                return self.locate_element(address + layout.COLLECTION_ITEMS, int(key))
        elif kind == layout.DICT_KIND:
            key = self.normalize_key(key)
            keys = self.iterate_elements(address + layout.COLLECTION_KEYS)
            for index, candidate in zip(range(self.read_length(bits)), keys, strict=False):
                if are_equal(self.normalize_key(self.read_comparable(candidate)), key):
                    return self.locate_element(address + layout.COLLECTION_ITEMS, index)
        return None

    def normalize_key(self, key: Comparable) -> Comparable:
        # Adding zero turns -0 into 0.
        is_text = isinstance(key, float) and self.load_shape_table().key_quote
        return format_number(float(key) + 0.0) if is_text else key

    def locate_element(self, field_address: int, index: int) -> Slot | None:
        """Returns a slot of the array that the word at `field_address` refers to, if it has one at `index`."""
        array = self.read_integer(field_address)
        if array <= layout.MAX_IMMEDIATE or index >= self.read_integer(array + layout.ARRAY_CAPACITY, 4):
            return None
        address, shape = array + layout.ARRAY_ELEMENTS + index * layout.WORD, self.find_shape(array)
        return Slot(address, array_field=field_address, is_biased=shape is not None and shape.is_biased)

    def count_items(self, bits: int) -> int:
        """Returns the number of elements of a list, or of entries of a dictionary."""
        if self.read_kind(bits) == layout.LIST_KIND:
            return self.read_length(bits)
        removed_count = self.read_integer((bits ^ layout.BOX_TAG) + layout.COLLECTION_REMOVED_COUNT, 4)
        return self.read_length(bits) - removed_count

    def find_cell(self, address: int) -> int | None:
        """Returns the cell of a captured variable, if the variable at `address` is in one."""
        cell = (address - layout.WORD) | layout.BOX_TAG
        with suppress(UnreadableMemoryError):
            if self.read_kind(cell) == layout.CELL_KIND and self.read_shape(cell).text == "cell":
                return cell
        return None

    def iterate_fields(self, bits: int) -> Iterator[tuple[str, int]]:
        if is_elided(bits):
            if isinstance(bits, ElidedInstance):
                yield from bits.fields.items()
            elif bits & HAS_FIELDS_BIT:
                raise ElidedObjectError
            return
        address, shape = bits ^ layout.BOX_TAG, self.read_shape(bits)
        for name, offset, tag in shape.fields:
            yield name, self.read_integer(address + offset) | tag
        if shape.overflow_offset is not None:
            yield from zip(
                shape.overflow_names, self.iterate_elements(address + shape.overflow_offset), strict=False
            )

    def iterate_elements(self, field_address: int) -> Iterator[int]:
        """Yields the elements of the array that the word at `field_address` refers to, if any."""
        if first := self.locate_element(field_address, 0):
            for index in range(
                self.read_integer(self.read_integer(field_address) + layout.ARRAY_CAPACITY, 4)
            ):
                yield self.read_slot(replace(first, address=first.address + index * layout.WORD))

    def format_summary(self, bits: int) -> str:
        """Formats a value without its members."""
        number, kind = decode_number(bits), self.read_kind(bits)
        if number is not None:
            return format_number(number)
        if kind is None:
            return IMMEDIATE_NAMES.get(bits ^ layout.BOX_TAG) or self.load_shape_table().nil_text
        if kind == layout.STRING_KIND:
            text, is_complete = self.read_string(bits)
            return json.dumps(text, ensure_ascii=False) + ("" if is_complete else "...")
        if kind in (layout.LIST_KIND, layout.DICT_KIND):
            return f"{'list' if kind == layout.LIST_KIND else 'dictionary'} of {self.count_items(bits)}"
        return self.read_shape(bits).text

    def format_value(self, bits: int) -> str:
        """Formats a value with nested members, to the greatest depth that fits in MAX_WIDTH."""
        text = self.format_to_depth(1, bits)
        for depth in range(2, MAX_DEPTH + 1):
            if len(text) > MAX_WIDTH or len(deeper := self.format_to_depth(depth, bits)) > MAX_WIDTH:
                break
            text = deeper
        return text

    def format_to_depth(self, depth: int, bits: int) -> str:
        """Formats members up to `depth` levels. A cyclic reference is not expanded."""
        budget = MAX_MEMBERS

        def format_nested(bits: int, ancestors: tuple[int, ...]) -> str:
            nonlocal budget
            if not self.has_members(bits):
                return self.format_summary(bits)
            kind, parts = self.read_kind(bits), []
            format_child = partial(format_nested, ancestors=(*ancestors, bits))
            for name, member in self.iterate_children(bits):
                if bits in ancestors or len(ancestors) == depth or budget == 0:
                    parts.append("...")
                    break
                budget -= 1
                if isinstance(name, str):
                    label = "" if kind == layout.LIST_KIND else f"{name} = "
                else:
                    label = f"{self.format_key(name, format_child)}: "
                parts.append(label + format_child(member))
            inside = ", ".join(parts)
            if kind == layout.INSTANCE_KIND:
                return f"{self.format_summary(bits)} {{{inside}}}"
            return f"[{inside}]" if kind == layout.LIST_KIND else f"{{{inside}}}"

        return format_nested(bits, ())


def format_or_placeholder(format_value: Callable[[int], str], bits: int) -> str:
    try:
        return format_value(bits)
    except ElidedObjectError:
        return "<optimized out>"
    except UnreadableMemoryError:
        return f"<unreadable {bits:#x}>"
