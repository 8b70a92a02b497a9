"""Traps that look just like real series, and so are judged by what they yield.

A page is *stale* if it brings nothing new (see `novelty`). A URL is *suspect* if it is one date reached from another, a
mere recombination of known filters, or has a long id and is linked from a stale page. Suspects of one kind are fetched
until too many of them have turned out stale, so a real series is never cut.
"""

import json
import re
import time
import zlib
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import TYPE_CHECKING

from rorqual.model.records import UNLINKED, Entry, Offer, Verdict
from rorqual.model.vocabulary import Reason, Role
from rorqual.policy.evidence import suspicions
from rorqual.policy.evidence.shapes import MONTHS, TOKEN
from rorqual.policy.url_words import PAGE_CURSORS, PAGE_NUMBERS
from rorqual.policy.urls import target_of

if TYPE_CHECKING:
    from rorqual.model.passages import Passages
    from rorqual.policy.evidence.novelty import Novelty

YEARS_AHEAD = 10
EARLIEST_YEAR = 1900
EARLIEST_RECORDS = 1600
STALE_SERIES_DEPTH = 5000
DISTANT_FIGURES = 2000
STALE_DEEP_PAGES = 50
STALE_PATHS = 300
MAX_SITEMAPS = 5000
_NEWS_IS_WORTH = 20  # Stale suspects that one page with news makes up for.
_MEMORY = 4000  # Entries in each of a host's tables.

_PAGE = Role.PAGE  # Looked up once, as every new URL needs them.
_SITEMAP = Role.SITEMAP
_TRUSTED = (Reason.SEED, Reason.FOLLOW, Reason.SITEMAP, Reason.FORM)

# For each kind of suspect, its rule and how many may be stale. 400 is more than a year of empty days.
_KINDS = {
    "dates": ("trap-calendar", 400),
    "distant dates": ("trap-calendar", 30),
    "pairs of filters": ("trap-facets", 700),
    "filters": ("trap-facets", 200),
    "ids": ("trap-session", 200),
    "session ids": ("trap-session", 3),
}

_NAMED_DATE = re.compile(
    r"(?<![0-9a-z])(\d{4})-(?:0[1-9]|1[0-2])-[0-3]\d(?!\d)"
    r"|[?&;][\w%-]*?(?:year|date|month|day|week|jahr)(?:%5d)?=(\d{4})(?:[01]\d(?:[0-3]\d)?)?(?!\d)"
)
_LIKELY_DATE = re.compile(
    rf"[/=_-](\d{{4}})(?:(?:[/_.-]|%2f)(?:0?[1-9]|1[0-2]|w\d\d?|{MONTHS})|[01]\d[0-3]\d)(?!\d)"
    rf"|[/=_-](?:(?:{MONTHS})[a-z]{{0,6}}|[0-3]?\d(?:[/_.-]|%2f)[0-3]?\d|0[1-9]|1[0-2])(?:[/_.+-]|%2[f0])(\d{{4}})(?!\d)"
    r"|[?&;]y(?:r|m)?=(\d{1,4})(?:[01]\d)?(?!\d)"
)
_CALENDAR = re.compile("[ck]alend|agenda")
_CALENDAR_WORD = re.compile(r"[ck]alend|agenda|/cal\b|[?&;](?:year|month|week|day|date)\w*=")
_SESSION_NAME = re.compile(r"[?&;/](\w*(?:sess|token|sid|visit|nonce|csrf)\w*|s)[=/]\*", re.IGNORECASE)
_PAGING = re.compile(f"(?:{PAGE_NUMBERS}|{PAGE_CURSORS}|from|before)=", re.IGNORECASE)
_NUMBERS = re.compile(rf"-?\d+|(?:{MONTHS})[a-z]{{0,6}}")


class TrapWatch:
    """What one host's URLs and pages have shown so far. It is saved with the host."""

    def __init__(self, notes: str | None = None) -> None:
        saved = json.loads(notes) if notes else {}
        self._saved_texts: str | None = saved.get("texts")
        self._novelty: Novelty | None = None  # Most hosts never need it.
        self._parts: dict[int, None] = dict.fromkeys(saved.get("parts", ()))
        self._counts: dict[int, int] = dict(saved.get("counts", ()))
        self.changed = False

    def notes(self) -> str:
        self.changed = False
        texts = self._novelty.saved() if self._novelty else self._saved_texts
        tables = {"texts": texts, "parts": list(self._parts), "counts": list(self._counts.items())}
        return json.dumps(tables, separators=(",", ":"))

    def judge(self, offer: Offer, now: float, meaningful: Sequence[str]) -> tuple[Verdict | None, bool]:
        """For a URL that is new to this host: the refusal, if any, and whether it is suspect."""
        if offer.role == _SITEMAP and self._count("sitemaps") > MAX_SITEMAPS:
            return Verdict("trap-endless", f"more than {MAX_SITEMAPS:,} sitemaps on one host"), False
        if offer.role != _PAGE or offer.via is None or offer.reason in _TRUSTED:
            return None, False
        target = target_of(offer.url)
        source = target_of(offer.via)
        steps_through_dates = _is_dated(source) and _is_dated(target)
        if not (steps_through_dates or offer.from_stale or "?" in target or "&" in source):
            return self._path_combinations(target, from_stale=False), False
        is_suspect = steps_through_dates or self._recombines_filters(target, source)
        refusal = (
            (self.spent(offer.url, now, meaningful) if is_suspect else None)
            or self._deep_series(offer)
            or self._path_combinations(target, offer.from_stale)
        )
        # An index may say nothing new and still lead somewhere: to finer dates, or from filters to pages.
        if steps_through_dates:
            is_progress = len(_NUMBERS.findall(target.lower())) > len(_NUMBERS.findall(source.lower()))
        else:
            is_progress = "&" in source and not is_suspect and not _PAGING.search(target.partition("?")[2])
        if is_progress and refusal is None:
            kind = "".join(_kind(source, now))
            if self._counts.get(_key(kind)):
                self._count(kind, -1)
        return refusal, is_suspect or (offer.from_stale and TOKEN.search(target) is not None)

    def spent(self, url: str, now: float, meaningful: Sequence[str]) -> Verdict | None:
        """The refusal of a suspect whose kind has stopped yielding anything."""
        name, shape = _kind(target_of(url), now, meaningful)
        rule, allowance = _KINDS[name]
        if self._counts.get(_key(name + shape), 0) < allowance:
            return None
        return Verdict(rule, f"{allowance} {name} at {shape[:200]} brought nothing new")

    def watches(self, entry: Entry) -> bool:
        """Comparing takes time, so it is only for pages whose URL could be a trap's."""
        target = target_of(entry.url)
        return bool(
            (entry.detail and suspicions.is_trap(entry.detail))
            or _is_deep(entry.depth + 2 * STALE_DEEP_PAGES)
            or (target.count("/") > 3 and self._counts.get(_key("paths"), 0) > STALE_PATHS)
            or TOKEN.search(target)
        )

    def is_stale(self, entry: Entry, shown: "Passages", now: float, meaningful: Sequence[str]) -> bool:
        """Take note of a fetched page that it `watches`."""
        from rorqual.policy.evidence.novelty import Novelty  # noqa: PLC0415

        self._novelty = self._novelty or Novelty(self._saved_texts)
        target = target_of(entry.url)
        name, shape = _kind(target, now, meaningful)
        may_be_a_list = "filters" in name and not _is_deep(entry.depth + 2 * STALE_DEEP_PAGES)
        news = self._novelty.take(entry.url, shown, now, may_be_a_list=may_be_a_list)
        self.changed = True
        has_figures = news.figures and not (news.only_counts_on and _is_deep(entry.depth + 2 * STALE_DEEP_PAGES))
        is_stale = not (news.words or news.files or has_figures)
        if name == "distant dates":
            # A calendar repeats its events for ever, and figures can be worked out for any year.
            is_overlong = not (news.words or news.files) and self._count(f"figures {shape}") > DISTANT_FIGURES
            is_stale = is_stale or is_overlong or _is_a_calendar(target.lower(), shape)
        if suspicions.is_trap(entry.detail):
            self._weigh(name + shape, is_stale)
        if _is_deep(entry.depth + 2 * STALE_DEEP_PAGES):
            self._weigh("deep pages", is_stale)
        return is_stale

    def _weigh(self, kind: str, is_stale: bool) -> None:
        self._count(kind, 1 if is_stale else -min(_NEWS_IS_WORTH, self._counts.get(_key(kind), 0)))

    def _deep_series(self, offer: Offer) -> Verdict | None:
        if offer.from_stale and _is_deep(offer.depth) and self._counts.get(_key("deep pages"), 0) >= STALE_DEEP_PAGES:
            return Verdict("trap-endless", f"more than {STALE_SERIES_DEPTH:,} links from a seed")
        return None

    def _recombines_filters(self, target: str, source: str) -> bool:
        """A filter only recombines known values, where a real `?id=N` brings a new one."""
        path, _, query = target.partition("?")
        source_path, _, source_query = source.partition("?")
        filters = _filters_in(query) if query else []
        if len(filters) < 2 or (path == source_path and filters == _filters_in(source_query)):
            return False  # The latter is the next page of a list that was accepted.
        return not self._has_new_part(path + part for part in filters)

    def _path_combinations(self, target: str, from_stale: bool) -> Verdict | None:
        if target.count("/") <= 3 or "?" in target:
            return None
        segments = [segment for segment in target.split("/") if segment]
        if self._has_new_part(segments):
            return None
        self._count("paths")
        if from_stale and not all(map(str.isdigit, segments[-2:])) and self._count("stale paths") > STALE_PATHS:
            return Verdict("trap-facets", "known path segments in a new order, from pages that say nothing new")
        return None

    def _has_new_part(self, parts: Iterable[str]) -> bool:
        """The oldest parts make room for new ones, which errs towards accepting."""
        new = [key for key in map(_key, parts) if key not in self._parts]
        self._parts.update(dict.fromkeys(new))
        while len(self._parts) > _MEMORY:
            del self._parts[next(iter(self._parts))]
        self.changed |= bool(new)
        return bool(new)

    def _count(self, name: str, step: int = 1) -> int:
        key = _key(name)
        count = self._counts.pop(key, 0) + step
        self._counts[key] = count  # At the end, so that the oldest goes first.
        if len(self._counts) > _MEMORY:
            del self._counts[next(iter(self._counts))]
        self.changed = True
        return count


def _is_deep(depth: int) -> bool:
    return depth % UNLINKED > STALE_SERIES_DEPTH


def _kind(target: str, now: float, meaningful: Sequence[str] = ()) -> tuple[str, str]:
    """The name and the shape of a suspect's kind. The `meaningful` parameters are known to be no session ids."""
    path, _, query = target.lower().partition("?")
    filters = _filters_in(query)
    masked = TOKEN.sub("*", target)
    session = _SESSION_NAME.search(masked)
    if session and session[1].lower() not in meaningful and not _is_dated(target):
        return "session ids", masked
    if _is_dated(target) and len(filters) <= 4:
        names = "&".join(sorted({each.partition("=")[0] for each in filters}))
        shape = _NUMBERS.sub("N", TOKEN.sub("*", path)) + (f"?{names}" if names else "")
        side = _distance(target.lower(), now)
        return ("distant dates", f"{shape}, {side},") if side else ("dates", shape)
    if masked != target and len(filters) < 2:
        return "ids", masked
    return "pairs of filters" if len(filters) == 2 else "filters", path


def _is_a_calendar(target: str, shape: str) -> bool:
    """Long ago, an event is history."""
    may_be_one = _CALENDAR_WORD.search(target) or "event" in target
    return bool(_CALENDAR.search(target) or (may_be_one and shape.endswith("ahead,")))


def _distance(target: str, now: float) -> str | None:
    """Whether a date lies where few sites have anything to say. Years further out may be those of another era."""
    date = _NAMED_DATE.search(target) or _LIKELY_DATE.search(target)
    year = int(date[date.lastindex or 0]) if date else 0
    if time.gmtime(now).tm_year + YEARS_AHEAD < year < 2400:
        return f"more than {YEARS_AHEAD} years ahead"
    earliest = EARLIEST_YEAR if _CALENDAR.search(target) else EARLIEST_RECORDS
    return f"before {earliest}" if 1500 < year < earliest else None


@lru_cache(maxsize=64)  # It is asked of a page for each of its links.
def _is_dated(target: str) -> bool:
    target = target.lower()
    return bool(_LIKELY_DATE.search(target) or _NAMED_DATE.search(target) or _CALENDAR_WORD.search(target))


def _filters_in(query: str) -> list[str]:
    """Each `name=value` but for paging; `colour=red,blue` is two."""
    filters = []
    for pair in query.split("&"):
        if pair and not _PAGING.match(pair):
            name, _, values = pair.partition("=")
            filters += [f"{name}={value}" for value in re.split(r",|\||%2[cC]|%7[cC]", values)]
    return filters


def _key(text: str) -> int:
    return zlib.crc32(text.encode())
