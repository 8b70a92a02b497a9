"""Lists as PostgreSQL's array literals. The driver writes them value by value, which takes ten times as long."""

import json
from collections.abc import Sequence
from types import NoneType
from typing import Any


def array_literal(values: Sequence[Any]) -> str:
    """The server takes the type from the statement. As everywhere, a truth value is an integer, and NUL is replaced."""
    kinds = set(map(type, values))
    if kinds <= {int, float, NoneType}:
        return f"{{{json.dumps(list(values))[1:-1]}}}"  # Both spell numbers, null, Infinity and NaN alike.
    if kinds == {str} and _is_plain("".join(values)):
        return '{"' + '","'.join(values) + '"}'
    return f"{{{','.join(['NULL' if value is None else _element(value) for value in values])}}}"


def _is_plain(text: str) -> bool:
    return not ('"' in text or "\\" in text or "\0" in text)


def _element(value: Any) -> str:
    if isinstance(value, str):
        escaped = value.replace("\\", "\\\\").replace('"', '\\"').replace("\0", "\ufffd")
        return f'"{escaped}"'
    if isinstance(value, bytes | bytearray | memoryview):
        return f"\\\\x{value.hex()}"
    return str(int(value) if isinstance(value, int) else float(value))
