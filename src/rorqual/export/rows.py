"""Rows as JSON Lines or CSV. Crawled text stays text, in a terminal and in a spreadsheet."""

import csv
import json
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import TextIO

from rorqual.model.text import printable

FORMATS = ("jsonl", "csv")

_encode = json.JSONEncoder(ensure_ascii=False).encode
_UNSAFE_IN_JSON = re.compile("[\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_FORMULA = re.compile(r"\s*[=+\-@\uff1d\uff0b\uff0d\uff20]")


def to_json(value: object) -> str:
    text = _encode(value)
    if text.isascii() and "\x7f" not in text:
        return text
    return _UNSAFE_IN_JSON.sub(lambda match: f"\\u{ord(match[0]):04x}", text)


def write_rows(rows: Iterable[Mapping[str, object]], fields: Sequence[str], out: TextIO, format: str) -> int:
    """Returns the number of rows. `fields` are the columns of a CSV file."""
    count = 0
    table = csv.writer(out)
    if format == "csv" and fields:
        table.writerow(map(_cell, fields))
    for count, row in enumerate(rows, 1):  # noqa: B007 - it is the result
        if format == "csv":
            table.writerow(_cell(row.get(name)) for name in fields)
        else:
            out.write(to_json(row) + "\n")
    return count


def _cell(value: object) -> str:
    if not isinstance(value, str):
        return "" if value is None else to_json(value)
    text = "\n".join(map(printable, value.split("\n")))
    return f"'{text}" if _FORMULA.match(text) else text
