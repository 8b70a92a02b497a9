"""Traps that look just like real series, and so are judged by what they yield.

A page is *stale* if it says nothing new (see `novelty`). A URL is *suspect* if it is one date reached
from another, or a mere recombination of known filters. Suspects of one kind are fetched until too many
of them have turned out stale, so a real series is never cut.
"""

import json
import re
import time
import zlib
from collections.abc import Iterable
from functools import lru_cache

from rorqual.model.records import UNLINKED, Entry, Offer, Verdict
from rorqual.model.vocabulary import Reason, Role
from rorqual.policy.evidence.novelty import MONTHS, Novelty
from rorqual.policy.urls import target_of

YEARS_AHEAD = 10
EARLIEST_YEAR = 1900
STALE_SESSIONS = 3
STALE_IDS = 200
STALE_SERIES_DEPTH = 5000
STALE_PATHS = 300
MAX_SITEMAPS = 5000
_NEWS_IS_WORTH = 20  # Stale suspects that one page with news makes up for.
_MEMORY = 4000  # Entries in each of a host's tables.

SUSPECT = "it may be part of a trap"
_PAGE = Role.PAGE  # Looked up once, as every new URL needs them.
_SITEMAP = Role.SITEMAP
_TRUSTED = (Reason.SEED, Reason.FOLLOW, Reason.SITEMAP, Reason.FORM)

# For each kind of suspect, its rule and how many may be stale. 400 is more than a year of empty days.
_KINDS = {"dates": ("trap-calendar", 400), "pairs of filters": ("trap-facets", 700), "filters": ("trap-facets", 200)}

_NAMED_DATE = re.compile(
    r"(?<![0-9a-z])(\d{4})-(?:0[1-9]|1[0-2])-[0-3]\d(?!\d)"
    r"|[?&;][\w%-]*?(?:year|date|month|day|week|jahr)(?:%5d)?=(\d{4})(?:[01]\d(?:[0-3]\d)?)?(?!\d)"
)
_LIKELY_DATE = re.compile(
    rf"[/=_-](\d{{4}})(?:(?:[/_.-]|%2f)(?:0?[1-9]|1[0-2]|w\d\d?|{MONTHS})|[01]\d[0-3]\d)(?!\d)"
    rf"|[/=_-](?:(?:{MONTHS})[a-z]{{0,6}}|[0-3]?\d(?:[/_.-]|%2f)[0-3]?\d|0[1-9]|1[0-2])(?:[/_.+-]|%2[f0])(\d{{4}})(?!\d)"
    r"|[?&;]y(?:r|m)?=(\d{1,4})(?:[01]\d)?(?!\d)"
)
_CALENDAR_WORD = re.compile(r"[ck]alend|agenda|/cal\b|[?&;](?:year|month|week|day|date)\w*=")
_TOKEN = re.compile(r"(?<![0-9A-Za-z])(?=[A-Za-z]*+\d)[0-9A-Za-z]{12,}|[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")
_SESSION_NAME = re.compile(r"[?&;/](?:\w*(?:sess|token|sid|visit|nonce|csrf)\w*|s)[=/]\*", re.IGNORECASE)
_PAGING = re.compile(r"(?:\w*page\w*|p|pg|start|offset|skip|from|cursor|after|before)=", re.IGNORECASE)
_NUMBERS = re.compile(rf"-?\d+|(?:{MONTHS})[a-z]{{0,6}}")


class TrapWatch:
    """What one host's URLs and pages have shown so far. It is saved with the host."""

    def __init__(self, notes: str | None = None) -> None:
        saved = json.loads(notes) if notes else {}
        self._novelty = Novelty(saved.get("texts"))
        self._parts: dict[int, None] = dict.fromkeys(saved.get("parts", ()))
        self._counts: dict[int, int] = dict(saved.get("counts", ()))
        self.changed = False

    def notes(self) -> str:
        self.changed = False
        tables = {"texts": self._novelty.saved(), "parts": list(self._parts), "counts": list(self._counts.items())}
        return json.dumps(tables, separators=(",", ":"))

    def judge(self, offer: Offer, now: float) -> tuple[Verdict | None, bool]:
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
            (_distant_date(target.lower(), offer.from_stale, now) if steps_through_dates else None)
            or (self.spent(offer.url) if is_suspect else None)
            or (self._series(target, offer.depth % UNLINKED) if offer.from_stale else None)
            or self._path_combinations(target, offer.from_stale)
        )
        # An index may say nothing new and still lead somewhere: to finer dates, or from filters to pages.
        if steps_through_dates:
            is_progress = len(_NUMBERS.findall(target.lower())) > len(_NUMBERS.findall(source.lower()))
        else:
            is_progress = "&" in source and not is_suspect and not _PAGING.search(target.partition("?")[2])
        if is_progress and refusal is None:
            kind = "".join(_kind(source))
            if self._counts.get(_key(kind)):
                self._count(kind, -1)
        return refusal, is_suspect

    def spent(self, url: str) -> Verdict | None:
        """The refusal of a suspect whose kind has stopped yielding anything."""
        name, shape = _kind(target_of(url))
        rule, allowance = _KINDS[name]
        if self._counts.get(_key(name + shape), 0) < allowance:
            return None
        return Verdict(rule, f"{allowance} {name} at {shape[:200]} said nothing new")

    def is_stale(self, entry: Entry, body: bytes) -> bool:
        """Take note of a fetched page. Only one whose URL could be a trap's is compared with others."""
        target = target_of(entry.url)
        is_worth_comparing = (
            entry.detail == SUSPECT
            or entry.depth % UNLINKED >= STALE_SERIES_DEPTH - 100
            or (target.count("/") > 3 and self._counts.get(_key("paths"), 0) > STALE_PATHS)
            or _TOKEN.search(target)
        )
        if not is_worth_comparing:
            return False
        is_stale = not self._novelty.is_new(entry.url, body)
        self.changed = True
        if entry.detail == SUSPECT:
            kind = "".join(_kind(target))
            self._count(kind, 1 if is_stale else -min(_NEWS_IS_WORTH, self._counts.get(_key(kind), 0)))
        return is_stale

    def _series(self, target: str, depth: int) -> Verdict | None:
        if depth > STALE_SERIES_DEPTH:
            return Verdict("trap-endless", f"more than {STALE_SERIES_DEPTH:,} links from a seed")
        masked = _TOKEN.sub("*", target)
        if masked != target:
            allowance = STALE_SESSIONS if _SESSION_NAME.search(masked) else STALE_IDS
            if self._count("token" + masked) > allowance:
                return Verdict("trap-session", f"{masked[:200]} keeps giving the same page")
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


def _kind(target: str) -> tuple[str, str]:
    """The name and the shape of a suspect's kind."""
    path, _, query = target.lower().partition("?")
    filters = _filters_in(query)
    if _is_dated(target) and len(filters) <= 4:
        names = "&".join(sorted({each.partition("=")[0] for each in filters}))
        return "dates", _NUMBERS.sub("N", _TOKEN.sub("*", path)) + (f"?{names}" if names else "")
    return "pairs of filters" if len(filters) == 2 else "filters", path


def _distant_date(target: str, from_stale: bool, now: float) -> Verdict | None:
    """A calendar that has something new on every page still ends, far from the present."""
    date = _NAMED_DATE.search(target) or _LIKELY_DATE.search(target)
    year = int(date[date.lastindex or 0]) if date else 0
    last_year = time.gmtime(now).tm_year + YEARS_AHEAD
    is_calendar = _CALENDAR_WORD.search(target) or "event" in target
    # Years further out may be those of another era, or no years at all.
    if last_year < year < 2400 and (from_stale or is_calendar):
        return Verdict("trap-calendar", f"the year {year} is more than {YEARS_AHEAD} years ahead")
    if 1500 < year < EARLIEST_YEAR and re.search("[ck]alend|agenda|event", target):
        return Verdict("trap-calendar", f"a calendar's page for the year {year}")
    return None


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
