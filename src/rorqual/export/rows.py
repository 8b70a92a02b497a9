"""Rows as JSON Lines, JSON or CSV. Crawled text stays text, in a terminal and in a spreadsheet."""

import json
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, TextIO

from rorqual.model.regex import lazy_regex
from rorqual.model.text import printable

Row = Mapping[str, Any]

_encode = json.JSONEncoder(ensure_ascii=False).encode
_UNSAFE_IN_JSON = lazy_regex("[\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_FORMULA = lazy_regex(r"[\s\ufeff]*[=+\-@\uff1d\uff0b\uff0d\uff20]")
_NUMBER = lazy_regex(r"[+-](?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][+-]?[0-9]+)?")
# Spreadsheets may split at semicolons too, and would run the end of `a;=1+1`. The csv module cannot quote for that.
_NEEDS_QUOTES = re.compile('[",;\n]')


def to_json(value: object) -> str:
    text = _encode(value)
    if text.isascii() and "\x7f" not in text:
        return text
    return _UNSAFE_IN_JSON.sub(lambda match: f"\\u{ord(match[0]):04x}", text)


def write_jsonl(rows: Iterable[Row], out: TextIO) -> int:
    """Like the other writers, it returns the number of rows."""
    count = 0
    for row in rows:
        out.write(to_json(row) + "\n")
        count += 1
    return count


def write_json(rows: Iterable[Row], out: TextIO) -> int:
    count = 0
    out.write("[")
    for row in rows:
        out.write((",\n" if count else "\n") + to_json(row))
        count += 1
    out.write("\n]\n" if count else "]\n")
    return count


def write_csv(rows: Iterable[Row], columns: Sequence[str], out: TextIO) -> int:
    count = 0
    if columns:
        out.write(_line(distinct([_cell(name) for name in columns])))
    for row in rows:
        out.write(_line(_cell(row.get(name)) for name in columns))
        count += 1
    return count


def distinct(names: Sequence[str]) -> list[str]:
    """Two keys may be spelt alike once they are made harmless, and a reader would keep only one of the columns."""
    taken: dict[str, None] = {}
    for name in names:
        while name in taken:
            name += "_"
        taken[name] = None
    return list(taken)


def _cell(value: object) -> str:
    if not isinstance(value, str):
        return "" if value is None else to_json(value)
    text = "\n".join(map(printable, value.split("\n")))
    return f"'{text}" if _FORMULA.match(text) and not _NUMBER.fullmatch(text) else text


def _line(cells: Iterable[str]) -> str:
    line = ",".join('"' + cell.replace('"', '""') + '"' if _NEEDS_QUOTES.search(cell) else cell for cell in cells)
    return (line or '""') + "\r\n"  # Readers skip a blank line.
