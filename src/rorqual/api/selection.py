"""Which pages, and as of when: checking the filters that a collection's methods share."""

import math
from collections.abc import Container
from datetime import date
from typing import Any, TypedDict

from rorqual.model.errors import UsageError
from rorqual.model.outcomes import MEANINGS, QUEUED, REFUSALS
from rorqual.model.units import parse_moment
from rorqual.policy.history import CHANGES
from rorqual.policy.urls import host_of, typed_url
from rorqual.views.pages.selection import Selection

Moment = str | date


class Select(TypedDict, total=False):
    """The filters of `export pages`."""

    ok: bool
    outcome: str | None
    status: int | None
    role: str | None
    run: int | None
    site: str | None
    shard: tuple[int, int] | None
    since: int | None
    at: Moment | None
    change: str | None
    among: Container[str] | None  # Only these URLs.


def selection_of(select: Select) -> Selection:
    if (outcome := select.get("outcome")) and outcome not in MEANINGS:
        raise UsageError(f"{outcome!r} is not an outcome; these are: {', '.join(MEANINGS)}.")
    if site := select.get("site"):
        select = {**select, "site": host_of(typed_url(site)[0])}
    if select.get("change") not in (None, *CHANGES):
        raise UsageError(f"{select['change']!r} is not a change; these are: {', '.join(CHANGES)}.")
    at = select.get("at")
    if at is not None and (select.get("since") is not None or outcome == QUEUED or outcome in REFUSALS):
        raise UsageError("--at cannot go with --since, nor with an outcome of URLs that were never tried.")
    checked: dict[str, Any] = {**select, "at": None if at is None else moment(at)}
    return Selection(**checked)


def instant(at: Moment | None) -> float:
    return math.inf if at is None else moment(at)


def moment(value: Moment) -> float:
    try:
        return parse_moment(value)
    except ValueError as error:
        raise UsageError(f"{str(value)[:100]!r} {error}.") from None
