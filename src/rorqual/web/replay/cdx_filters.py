"""The CDX API's little languages: field names, `filter` and `collapse`."""

import re
from collections.abc import Callable, Iterable, Iterator
from itertools import groupby

from pydantic_core import SchemaError, SchemaValidator, core_schema

from rorqual.model.errors import UsageError
from rorqual.views.reports.cdx import CdxRow

_ALIASES = {"original": "url", "mimetype": "mime", "statuscode": "status"}
_FILTER = re.compile(r"(!?)([=~]?)(?:(\w+):)?(.*)", re.DOTALL)


def column_of(name: str) -> int:
    if (field := _ALIASES.get(name, name)) not in CdxRow._fields:
        raise UsageError(f"{name[:40]!r} is not a field; these are: {', '.join([*CdxRow._fields, *_ALIASES])}.")
    return CdxRow._fields.index(field)


def collapsed(rows: Iterable[CdxRow], text: str) -> Iterator[CdxRow]:
    if not (parts := re.fullmatch(r"(\w+)(?::([0-9]{1,6}))?", text)):
        raise UsageError(f"{text[:40]!r} cannot collapse; write a field, or one like timestamp:8.")
    column = column_of(parts[1])
    length = int(parts[2]) if parts[2] else None
    return (next(group) for _, group in groupby(rows, lambda row: row[column][:length]))


def row_filter(text: str, patterns: bool) -> Callable[[CdxRow], bool]:
    """With no sign, pywb looks for the text, and the Internet Archive matches a pattern. `~` is the other of those."""
    parts = _FILTER.fullmatch(text)
    assert parts is not None
    negated, sign, name, wanted = parts.groups()
    column = column_of(name) if name else None
    is_pattern = sign != "=" and patterns != (sign == "~")
    matches = _matcher(f"^(?:{wanted})" + ("$" if patterns else "")) if is_pattern else None

    def test(row: CdxRow) -> bool:
        value = " ".join(row) if column is None else row[column]
        if matches:
            is_match = matches(value)
        elif sign == "=":
            is_match = value == wanted
        else:
            is_match = wanted in value
        return is_match != bool(negated)

    return test


def _matcher(pattern: str) -> Callable[[str], bool]:
    """Pydantic's engine takes linear time. With Python's, one pattern could stop the whole server."""
    try:
        return SchemaValidator(core_schema.str_schema(pattern=pattern, regex_engine="rust-regex")).isinstance_python
    except SchemaError:
        raise UsageError("A filter is no regular expression, or it looks around or refers back; rewrite it.") from None
