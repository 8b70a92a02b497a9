"""The columns of a table, and the narrowest type that holds all of a column's values exactly."""

from collections.abc import Mapping
from datetime import datetime
from enum import Enum, auto
from types import UnionType
from typing import Any, TypeAlias, get_args, get_origin, get_type_hints

from rorqual.export.rows import Row
from rorqual.model.errors import UsageError

MAX_COLUMNS = 16_384  # As in a spreadsheet. More mean that the keys are data, and the table would be quadratic.

_MAX_FIELDS = 200
_MAX_DEPTH = 8


class Scalar(Enum):
    BOOLEAN = auto()
    SMALL_INTEGER = auto()  # One that a double holds too.
    INTEGER = auto()
    DECIMAL = auto()
    DOUBLE = auto()
    TEXT = auto()
    TIME = auto()  # Its values are ISO 8601 text.
    JSON = auto()  # Whatever no other type holds.


# A list has the type of its elements, and a struct those of its fields. None is for a column of nothing but nulls.
ColumnType: TypeAlias = "Scalar | list[ColumnType] | dict[str, ColumnType] | None"
Columns: TypeAlias = Mapping[str, ColumnType]

_OF_CLASS = {bool: Scalar.BOOLEAN, int: Scalar.INTEGER, float: Scalar.DOUBLE, str: Scalar.TEXT, datetime: Scalar.TIME}
_WIDER = {
    frozenset({Scalar.SMALL_INTEGER, Scalar.DOUBLE}): Scalar.DOUBLE,
    frozenset({Scalar.SMALL_INTEGER, Scalar.INTEGER}): Scalar.INTEGER,
    frozenset({Scalar.SMALL_INTEGER, Scalar.DECIMAL}): Scalar.DECIMAL,
    frozenset({Scalar.INTEGER, Scalar.DECIMAL}): Scalar.DECIMAL,
}


def columns_of(record: type, **overrides: type) -> dict[str, ColumnType]:
    """From a class's annotations, so that a column has its type even in an export where it is always null."""
    hints = get_type_hints(record) | overrides
    return {name: _annotated(hint) for name, hint in hints.items()}


def widen(columns: dict[str, ColumnType], row: Row) -> None:
    """Make room for one more row."""
    for name, value in row.items():
        columns[name] = _holding(columns.get(name), value, 0)
    if len(columns) > MAX_COLUMNS:
        raise UsageError(f"The rows have over {MAX_COLUMNS:,} different keys, too many for a table; export to .jsonl.")


def _annotated(hint: Any) -> ColumnType:
    inner = get_args(hint)
    if get_origin(hint) is list:
        return [_annotated(inner[0])]
    return _annotated(inner[0]) if get_origin(hint) is UnionType else _OF_CLASS.get(hint, Scalar.JSON)


def _holding(known: ColumnType, value: Any, depth: int) -> ColumnType:
    """If any part of a nested value needs JSON, the whole column does."""
    if value is None or known is Scalar.JSON:
        return known
    if depth > _MAX_DEPTH:
        return Scalar.JSON
    if isinstance(value, list) and isinstance(known, list | None):
        element = known[0] if known else None
        for each in value:
            element = _holding(element, each, depth + 1)
        return Scalar.JSON if element is Scalar.JSON else [element]
    if isinstance(value, dict) and isinstance(known, dict | None):
        fields = known or {}
        for name, each in value.items():
            fields[name] = _holding(fields.get(name), each, depth + 1)
            if fields[name] is Scalar.JSON or len(fields) > _MAX_FIELDS:
                return Scalar.JSON
        return fields
    if isinstance(known, list | dict):
        return Scalar.JSON
    scalar = _scalar(value)
    if known is None or known is scalar:
        return scalar
    return _WIDER.get(frozenset({known, scalar}), Scalar.JSON)


def _scalar(value: object) -> Scalar:
    if type(value) is not int:
        return _OF_CLASS.get(type(value), Scalar.JSON)
    if abs(value) <= 2**53:
        return Scalar.SMALL_INTEGER
    if -(2**63) <= value < 2**63:
        return Scalar.INTEGER
    return Scalar.DECIMAL if abs(value) < 10**38 else Scalar.JSON
