"""Traps: parts of a site that make up URLs without end.

Some show in a URL's spelling. The rest look just like real series (`?id=N`, a list of 2,000 pages),
so they are judged by what they yield: a page is *stale* if its words, numbers aside, have been seen
on this host before, and only links from stale pages or to mere recombinations are ever refused.
"""

import json
import re
import time
import zlib
from collections import Counter
from collections.abc import Iterable

from rorqual.model.records import UNLINKED, Offer, Verdict
from rorqual.policy.urls import host_of, target_of

MAX_REPEATS = 3  # Of a run of path segments, or of one label in a host name.
MAX_SEGMENTS = 40
MAX_LABELS = 12
YEARS_AHEAD = 10
EARLIEST_YEAR = 1990  # For empty calendar pages only.
STALE_DATES = 400  # More than a year of empty days.
STALE_SESSIONS = 3
STALE_IDS = 200
STALE_SERIES_DEPTH = 5000
FREE_COMBINATIONS = 300
MAX_SITEMAPS = 5000
_MEMORY = 4000  # Entries in each of a host's tables.

_REPEATED_RUN = re.compile(rf"((?:/[^/]*+){{1,6}}?)\1{{{MAX_REPEATS}}}(?=/|$)")
_MONTHS = "jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec"
_NAMED_DATE = re.compile(
    r"(?<![0-9a-z])(\d{4})-(?:0[1-9]|1[0-2])-[0-3]\d(?!\d)"
    r"|[?&;][\w%-]*?(?:year|date|month|day|week|jahr)(?:%5d)?=(\d{4})(?:[01]\d(?:[0-3]\d)?)?(?!\d)"
)
_LIKELY_DATE = re.compile(
    rf"[/=_-](\d{{4}})(?:(?:[/_.-]|%2f)(?:0?[1-9]|1[0-2]|w\d\d?|{_MONTHS})|[01]\d[0-3]\d)(?!\d)"
    rf"|[/=_-](?:(?:{_MONTHS})[a-z]{{0,6}}|[0-3]?\d(?:[/_.-]|%2f)[0-3]?\d|0[1-9]|1[0-2])(?:[/_.+-]|%2[f0])(\d{{4}})(?!\d)"
    r"|[?&;]y(?:r|m)?=(\d{1,4})(?:[01]\d)?(?!\d)"
)
_CALENDAR_WORD = re.compile(r"[ck]alend|agenda|/cal\b|[?&;](?:year|month|week|day|date)\w*=")
_TOKEN = re.compile(r"(?<![0-9A-Za-z])(?=[A-Za-z]*+\d)[0-9A-Za-z]{12,}|[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")
_SESSION_NAME = re.compile(r"[?&;/](?:\w*(?:sess|token|sid|visit|nonce|csrf)\w*|s)[=/]\*", re.IGNORECASE)
_PAGING = re.compile(r"(?:\w*page\w*|p|pg|start|offset|skip|from|cursor|after|before)=", re.IGNORECASE)
_NUMBERS = re.compile(rf"-?\d+|{_MONTHS}")
_DIGITS_AND_SPACES = bytes(
    48 if chr(byte).isdigit() and byte < 128 else byte if chr(byte).isalpha() or byte > 127 else 32
    for byte in range(256)
)
_CALENDAR_WORDS = re.compile(rf"(?:{_MONTHS}|mon|tue|wed|thu|fri|sat|sun)[a-z]{{0,6}}".encode(), re.IGNORECASE)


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
    if url.count(".") > MAX_REPEATS + 1:
        labels = host_of(url).split(".")
        if len(labels) > MAX_LABELS or _most_repeats([word for word in labels if not word.isdigit()]) > MAX_REPEATS:
            return Verdict("trap-subdomains", f"{len(labels)} labels")
    return None


def _most_repeats(words: list[str]) -> int:
    return max(Counter(words).values(), default=0)


class TrapWatch:
    """What one host's URLs and pages have shown so far. It is saved with the host."""

    def __init__(self, notes: str | None = None) -> None:
        saved = json.loads(notes) if notes else {}
        self._texts: dict[int, None] = dict.fromkeys(saved.get("texts", ()))
        self._parts: dict[int, None] = dict.fromkeys(saved.get("parts", ()))
        self._counts: dict[int, int] = dict(saved.get("counts", ()))
        self.changed = False

    def notes(self) -> str:
        self.changed = False
        tables = {"texts": list(self._texts), "parts": list(self._parts), "counts": list(self._counts.items())}
        return json.dumps(tables, separators=(",", ":"))

    def is_stale(self, url: str, depth: int, body: bytes) -> bool:
        """Whether a page repeats an earlier one. Only pages whose URL could be a trap's are compared."""
        target = target_of(url)
        is_suspect = (
            depth % UNLINKED >= STALE_SERIES_DEPTH - 100
            or (target.count("/") > 3 and self._counts.get(_key("paths"), 0) > FREE_COMBINATIONS)
            or _is_dated(target.lower())
            or _TOKEN.search(target)
        )
        if not is_suspect:
            return False
        words = set(body[:200_000].translate(_DIGITS_AND_SPACES).split())
        kept = sorted(word for word in words if b"0" not in word and not _CALENDAR_WORDS.fullmatch(word))
        return not self._remember(self._texts, zlib.crc32(b" ".join(kept)))

    def refusal(self, offer: Offer, now: float) -> Verdict | None:
        """Judge a URL that is new to this host. Accepting it uses up some of its kind's allowance."""
        if offer.role == "sitemap" and self._count("sitemaps") > MAX_SITEMAPS:
            return Verdict("trap-endless", f"more than {MAX_SITEMAPS:,} sitemaps on one host")
        if offer.role != "page" or offer.via is None or offer.reason in ("seed", "follow", "sitemap"):
            return None
        target, source = target_of(offer.url), target_of(offer.via)
        return (
            self._calendar(target.lower(), source.lower(), offer.from_stale, now)
            or (self._series(target, offer.depth % UNLINKED) if offer.from_stale else None)
            or self._filters(target, source)
            or self._path_combinations(target, offer.from_stale)
        )

    def _calendar(self, target: str, source: str, from_stale: bool, now: float) -> Verdict | None:
        if not _is_dated(source) or not _is_dated(target):
            return None
        named = _NAMED_DATE.search(target)
        date = named or _LIKELY_DATE.search(target)
        year = int(date[date.lastindex or 0]) if date else None
        last_year = time.gmtime(now).tm_year + YEARS_AHEAD
        # 2400 and later may be Buddhist or Hebrew years, or no years at all.
        is_certain = year is not None and year < 2400 and (named or _CALENDAR_WORD.search(target))
        if year is not None and year > last_year and is_certain:
            return Verdict("trap-calendar", f"the year {year} is more than {YEARS_AHEAD} years ahead")
        if not from_stale:
            return None
        count = self._count("date" + _NUMBERS.sub("0", target))
        if year is not None and not EARLIEST_YEAR <= year <= last_year and count > 12:
            return Verdict("trap-calendar", f"the year {year}, reached through pages that say nothing new")
        if count > STALE_DATES:
            return Verdict("trap-calendar", f"more than {STALE_DATES} such dates that say nothing new")
        return None

    def _series(self, target: str, depth: int) -> Verdict | None:
        if depth > STALE_SERIES_DEPTH:
            return Verdict("trap-endless", f"more than {STALE_SERIES_DEPTH:,} links from a seed")
        masked = _TOKEN.sub("*", target)
        if masked != target:
            allowance = STALE_SESSIONS if _SESSION_NAME.search(masked) else STALE_IDS
            if self._count("token" + masked) > allowance:
                return Verdict("trap-session", f"{masked[:200]} keeps giving the same page")
        return None

    def _filters(self, target: str, source: str) -> Verdict | None:
        """A filter only recombines known values, where a real `?id=N` brings a new one."""
        path, _, query = target.partition("?")
        source_path, _, source_query = source.partition("?")
        filters = _filters_in(query)
        if len(filters) > 1:
            if path == source_path and filters == _filters_in(source_query):
                return None  # The next page of a list that was accepted.
            if not self._has_new_part(path + part for part in filters):
                if self._counts.get(_key("filters" + path), 0) >= FREE_COMBINATIONS:
                    return Verdict("trap-facets", f"combinations of filters on {path[:200]} stopped finding pages")
                self._count("filters" + path)
                return None
        if source_query and _key("filters" + source_path) in self._counts and not _PAGING.search(query):
            self._count("filters" + source_path, -2)  # Combinations that find real pages earn more.
        return None

    def _path_combinations(self, target: str, from_stale: bool) -> Verdict | None:
        if target.count("/") <= 3 or "?" in target:
            return None
        segments = [segment for segment in target.split("/") if segment]
        if self._has_new_part(segments):
            return None
        self._count("paths")
        if from_stale and not all(map(str.isdigit, segments[-2:])) and self._count("stale paths") > FREE_COMBINATIONS:
            return Verdict("trap-facets", "known path segments in a new order, from pages that say nothing new")
        return None

    def _has_new_part(self, parts: Iterable[str]) -> bool:
        return sum(self._remember(self._parts, _key(part)) for part in parts) > 0

    def _remember(self, table: dict[int, None], key: int) -> bool:
        """Whether the key is new. The oldest keys make room, which errs towards accepting."""
        if key in table:
            return False
        table[key] = None
        if len(table) > _MEMORY:
            del table[next(iter(table))]
        self.changed = True
        return True

    def _count(self, name: str, step: int = 1) -> int:
        key = _key(name)
        count = self._counts[key] = self._counts.pop(key, 0) + step
        if len(self._counts) > _MEMORY:
            del self._counts[next(iter(self._counts))]
        self.changed = True
        return count


def _is_dated(target: str) -> bool:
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
