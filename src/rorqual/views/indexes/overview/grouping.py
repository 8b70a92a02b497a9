"""How the graph is grouped in space and in time.

A group is a host (`example.org/`) or a folder (`example.org/docs/`); the empty name holds all hosts. A link counts
once: between the two members of the narrowest group that holds both of its ends.
"""

import json
import math
from collections import Counter
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

from rorqual.model.request_key import url_of
from rorqual.policy.urls import folder_of
from rorqual.store.catalog import link_sets
from rorqual.views.pages.page_links import EDGE_KINDS
from rorqual.views.pages.periods import Packed, Periods

MAX_LEVELS = 12  # Deeper folders are not told apart.

_FINEST_MS = 16
_STOPS_PER_DOUBLING = 8


class GraphVersion(NamedTuple):
    """What a page was in the graph from one stop on."""

    stop: int
    kind: str  # `page` or `redirect`; empty while it was not there.
    link_set: str  # In hex; empty without links.


def read_versions(text: str | None) -> list[GraphVersion]:
    return [GraphVersion(*each) for each in json.loads(text)] if text else []


def groups_of(url: str) -> tuple[str, ...]:
    """Those that hold it, its host first."""
    return _groups(folder_of(url_of(url)))


def group_named(text: str) -> str:
    host, _, path = text.strip().split("://", 1)[-1].partition("/")
    return f"{host.lower()}/{path}".removesuffix("/") + "/" if host else ""


def stop_of(time: float, anchor: float) -> int:
    """Where the step that holds `time` begins, in ms. Steps grow with the distance from a run's anchor.

    So a run of a second and a run of a year both have few enough of them to add up for each request.
    """
    offset = math.floor((time - anchor) * 1000)
    step = max(_FINEST_MS, (1 << abs(offset).bit_length()) // (2 * _STOPS_PER_DOUBLING))
    return math.floor(anchor * 1000) + offset // step * step


def targets_of(version: GraphVersion, packed: Packed, periods: Periods) -> set[str]:
    found = packed.get(bytes.fromhex(version.link_set))
    targets = {link.target for link in link_sets.unpack(found) if link.kind in EDGE_KINDS} if found else set()
    targets.update([url_of(target) for target in targets if "#" in target])  # A route may be no page.
    return {target for target in targets if target not in periods.forgotten} if periods.hides_some else targets


def grouped_edges(url: str, targets: Iterable[str]) -> Counter[tuple[str, str]]:
    """The links that leave one of the page's groups. Those within its own folder, which are most, need no row."""
    ours = groups_of(url)
    found = Counter[tuple[str, str]]()
    for target in targets:
        if (theirs := groups_of(target)) is not ours:
            for level, group in enumerate(ours):
                if group != (other := theirs[level] if level < len(theirs) else target):
                    found[group, other] += 1
                    break
    return found


@lru_cache(maxsize=8192)
def _groups(folder: str) -> tuple[str, ...]:
    parts = folder.partition("://")[2].split("/", MAX_LEVELS)[:-1]
    return tuple("/".join(parts[:level]) + "/" for level in range(1, len(parts) + 1))
