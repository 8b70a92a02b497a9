"""The filters of the table of URLs, in plain words, and the values that its form offers."""

from http.client import responses
from typing import Any, NamedTuple

from rorqual.views.indexes.overview.tallies import Tallies

CHANGE_NAMES = {"new": "New", "changed": "Changed", "unchanged": "Unchanged", "gone": "Gone", "none": "No page"}
COLUMNS = {
    "url": "URL",
    "result": "Result",
    "type": "Type",
    "size": "Size",
    "depth": "Depth",
    "speed": "Response time",
    "time": "Fetched",
}
QUICK: dict[str, dict[str, Any]] = {
    "All": {},
    "Pages": {"kind": "page"},
    "Failures": {"failed": 1},
    "Redirects": {"kind": "redirect"},
    "Assets": {"kind": "asset"},
    "Data": {"kind": "data"},
    "Queued": {"outcome": "queued"},
    "Left out": {"left_out": 1},
}

_KINDS = {
    "page": "Pages",
    "data": "Data files, such as feeds",
    "asset": "Assets",
    "redirect": "Redirects",
    "sitemap": "Sitemaps",
    "outside": "Checked outside links",
}
_MENUS = {"kind": "Kind", "result": "Result", "type": "Type", "depth": "Depth", "run": "Run", "change": "Change"}
_WITHOUT_A_FIELD = {
    "within": "In the folder",
    "role": "Asked for as",
    "status": "Latest answer",
    "outcome": "What became of it",
    "left_out": "Left out",
    "language": "Language",
    "size": "Size",
    "speed": "Response time",
}


class FilterMenu(NamedTuple):
    name: str
    label: str
    options: dict[str, str]
    chosen: str


def menus_of(filters: dict[str, Any], tallies: Tallies | None) -> list[FilterMenu]:
    """Until the collection has been counted, a menu of its values has only the one that is chosen."""
    values = {"kind": [*_KINDS], "change": [*CHANGE_NAMES]}
    if tallies:
        values["result"] = sorted(tallies.facets["result"])
        values["type"] = sorted(tallies.facets["type"])
        values["depth"] = [*tallies.facets["depth"]]
        values["run"] = [str(run.run) for run in reversed(tallies.runs)]
    menus = []
    for name, label in _MENUS.items():
        chosen = str(filters.get(name, ""))
        options = {value: in_words(name, value) for value in (*values.get(name, ()), chosen) if value}
        menus.append(FilterMenu(name, label, options, chosen))
    return menus


def all_filters(filters: dict[str, Any]) -> dict[str, str]:
    """For a page that has no form for them."""
    labels = {"q": "Text in the URL or title", "site": "Host", **_MENUS}
    worded = {name: f"{labels.get(name, name)}: {in_words(name, str(value))}" for name, value in filters.items()}
    return worded | other_filters(filters) | ({"failed": "Only failures"} if "failed" in filters else {})


def other_filters(filters: dict[str, Any]) -> dict[str, str]:
    """Those that a count or a plot has set, and that the form has no field for."""
    return {
        name: label if name == "left_out" else f"{label}: {in_words(name, str(filters[name]))}"
        for name, label in _WITHOUT_A_FIELD.items()
        if name in filters
    }


def in_words(name: str, value: str) -> str:
    if name in ("result", "status", "outcome"):
        phrase = responses.get(int(value), "") if value.isdecimal() and len(value) == 3 else ""
        return f"{value.replace('-', ' ')} {phrase}".strip()
    names = {"kind": _KINDS, "change": CHANGE_NAMES, "depth": {"0": "0, a seed", "unlinked": "Not linked to"}}
    return names.get(name, {}).get(value, value)
