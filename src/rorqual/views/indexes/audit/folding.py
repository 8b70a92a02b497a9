"""Reporting a fault once, however many copies of a page show it."""

import re
from collections.abc import Iterable
from typing import NamedTuple

_LINE = re.compile(r"line \d+: ")  # A print view has the same fault on another line.


class Row(NamedTuple):
    """A finding, as in its table. `copies` counts the URLs that show it too, but only repeat one of its `holders`."""

    rule: str
    value: float
    url: str
    fragment: str
    owner: int
    detail: str
    way: int
    holders: int
    copies: int


def folded(kept: list[Row], own: Iterable[Row]) -> list[Row]:
    """Add to `kept` the faults that a page and its copies have of their own, but for those that say nothing new."""
    rows = list(kept)
    reported = {(row.rule, row.fragment): at for at, row in enumerate(rows) if row.fragment}
    for row in sorted(own, key=_gravity):
        faults = [(row.rule, fault) for fault in _faults_in(row)]
        if all(fault in reported for fault in faults):
            at = reported[faults[0]]
            rows[at] = rows[at]._replace(copies=rows[at].copies + 1 + row.copies)
        else:
            for fault in faults:
                reported.setdefault(fault, len(rows))
            rows.append(row)
    return rows


def _gravity(row: Row) -> float:
    """A page is as slow or heavy as its worst copy, but only as deep as its nearest."""
    return row.value if row.rule == "deep-page" else -row.value


def _faults_in(row: Row) -> list[str]:
    if row.fragment or row.value:
        return [row.fragment]
    return [fault.removesuffix("; ") for fault in _LINE.split(row.detail) if fault]
