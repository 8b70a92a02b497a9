"""Traps that show in the spelling of a single URL."""

import re
from collections import Counter

from rorqual.model.records import Verdict
from rorqual.policy.urls import host_of, target_of

MAX_REPEATS = 3  # Of a run of path segments, of a query in a query, or of one label in a host name.
MAX_SEGMENTS = 40
MAX_LABELS = 12

_REPEATED_RUN = re.compile(rf"((?:/[^/]*+){{1,6}}?)\1{{{MAX_REPEATS}}}(?=/|$)")
_QUERY_MARK = re.compile(r"(?:\?|%(?:25)*+3[fF])\w++(?:=|%(?:25)*+3[dD])")


def endless_spelling(url: str) -> Verdict | None:
    """The verdict on a URL whose spelling alone gives it away."""
    if url.count("/") > MAX_REPEATS + 2:
        path = target_of(url).partition("?")[0]
        segments = [segment for segment in path.split("/") if segment and not segment.isdigit()]
        if path.count("/") > MAX_SEGMENTS:
            return Verdict("trap-segments", f"more than {MAX_SEGMENTS} segments")
        if (run := _REPEATED_RUN.search(path)) and not run[1].replace("/", "").isdigit():
            return Verdict("trap-segments", f"{run[1][:80]} more than {MAX_REPEATS} times in a row")
        if _most_repeats(segments) > MAX_REPEATS + 1:
            return Verdict("trap-segments", f"one segment more than {MAX_REPEATS + 1} times")
    if "?" in url and len(_QUERY_MARK.findall(url)) > MAX_REPEATS:
        return Verdict("trap-segments", f"more than {MAX_REPEATS} queries, one inside the other")
    if url.count(".") > MAX_REPEATS + 1:
        labels = host_of(url).split(".")
        if len(labels) > MAX_LABELS or _most_repeats([word for word in labels if not word.isdigit()]) > MAX_REPEATS:
            return Verdict("trap-subdomains", f"{len(labels)} labels")
    return None


def _most_repeats(words: list[str]) -> int:
    return max(Counter(words).values(), default=0)
