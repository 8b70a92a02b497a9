"""What an exclusion would leave out, of the URLs that a collection knows."""

import itertools
from collections.abc import Sequence
from typing import NamedTuple

from rorqual.policy.patterns import matcher
from rorqual.store.catalog import Catalog

_SAMPLE = 10
_MOST_COMPARISONS = 500_000


class Matches(NamedTuple):
    pattern: str
    total: int
    sample: list[str]
    seeds: list[str]


class Preview(NamedTuple):
    known: int
    is_partial: bool  # Only the first `known` URLs were looked at.
    matches: list[Matches]


def preview(catalog: Catalog | None, patterns: Sequence[str]) -> Preview:
    most = _MOST_COMPARISONS // max(1, len(patterns))
    urls = catalog.urls.addresses(most) if catalog else []
    seeds = catalog.seeds.urls() if catalog else []
    matches = []
    for pattern in patterns:
        found = list(filter(matcher(pattern), urls))
        excluded_seeds = itertools.islice(filter(matcher(pattern), seeds[:most]), _SAMPLE)
        matches.append(Matches(pattern, len(found), found[:_SAMPLE], list(excluded_seeds)))
    return Preview(len(urls), len(urls) == most, matches)
