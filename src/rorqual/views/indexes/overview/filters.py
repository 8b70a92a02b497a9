"""What a list of URLs may be filtered and sorted by."""

from typing import NamedTuple, TypedDict

from rorqual.model.errors import UsageError
from rorqual.model.outcomes import MEANINGS
from rorqual.policy.history import CHANGES
from rorqual.views.indexes.overview.facts import NO_PAGE, SIZES, SPEEDS

MAX_LIMIT = 1000
SORTS = ("url", "result", "type", "size", "depth", "speed", "time")
CHOICES = {
    "role": ("page", "asset", "data", "sitemap", "robots", "outside"),
    "kind": ("page", "data", "asset", "redirect", "sitemap", "robots", "outside"),
    "outcome": tuple(MEANINGS),
    "change": (*CHANGES, NO_PAGE),
    "size": SIZES,
    "speed": SPEEDS,
}

_LARGEST = 2**31 - 1
_LONGEST_TEXT = 2000


class UrlFilter(TypedDict, total=False):
    """docs/reference/server.md gives the meaning of each."""

    q: str
    role: str
    status: int
    outcome: str
    failed: bool
    left_out: bool
    site: str
    within: str
    result: str
    kind: str
    type: str
    depth: str
    size: str
    language: str
    speed: str
    run: int
    change: str


class Sort(NamedTuple):
    column: str | None = None
    is_descending: bool = False

    @classmethod
    def parse(cls, text: str | None) -> "Sort":
        if text is None:
            return cls()
        if text.removeprefix("-") not in SORTS:
            raise UsageError(f"`sort` cannot be {text[:100]!r}; use one of: {', '.join(SORTS)}, with - to descend.")
        return cls(text.removeprefix("-"), text.startswith("-"))


def check_range(offset: int, limit: int) -> None:
    if offset < 0 or offset > _LARGEST or not 1 <= limit <= MAX_LIMIT:
        raise UsageError(f"`offset` must be from 0 to {_LARGEST:,}, and `limit` from 1 to {MAX_LIMIT:,}.")


def check(wanted: UrlFilter) -> None:
    for name, value in wanted.items():
        if name not in UrlFilter.__annotations__:
            raise UsageError(f"{name!r} is not a filter; these are: {', '.join(UrlFilter.__annotations__)}.")
        if name in CHOICES and value not in CHOICES[name]:
            raise UsageError(f"`{name}` cannot be {str(value)[:100]!r}; use one of: {', '.join(CHOICES[name])}.")
        if name in ("status", "run") and not (isinstance(value, int) and 0 <= value <= _LARGEST):
            raise UsageError(f"`{name}` must be a number from 0 to {_LARGEST:,}.")
        if name == "site" and not str(value).isprintable():
            raise UsageError("`site` must be a host, such as example.org or localhost:8000.")
        if name == "within" and not str(value).isprintable():
            raise UsageError("`within` must be a host or a folder, such as example.org/docs/.")
        if name == "q" and len(str(value)) > _LONGEST_TEXT:
            raise UsageError(f"The text to look for has over {_LONGEST_TEXT:,} characters; give a part of it.")
