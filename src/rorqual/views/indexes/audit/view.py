"""Reading the findings."""

import itertools
from collections.abc import Callable, Iterator
from typing import Any, Self

from rorqual.model.errors import UsageError
from rorqual.model.text import plural
from rorqual.policy.patterns import first_match
from rorqual.policy.schemes import is_web
from rorqual.policy.scope import Scope
from rorqual.store import settings_file
from rorqual.store.catalog.facts import CHECKS_OUTSIDE
from rorqual.store.catalog.queries.reports import queued_urls
from rorqual.views.indexes.audit.rules import (
    COPIES,
    LISTS,
    RULES,
    SEVERITIES,
    UNANSWERED,
    UNCHECKED,
    AuditSummary,
    Criteria,
    Finding,
    RuleCount,
)
from rorqual.views.indexes.audit.tables import PAGE
from rorqual.views.indexes.follow.build import Build
from rorqual.views.indexes.follow.follower import Follower

_ROWS = "FROM findings WHERE rule = ? AND value > ?"
_COLUMNS = "url, fragment, owner, detail, way, holders, copies"


class Audit:
    """The findings as they stood when it was opened. Close it, or use it in `with`."""

    def __init__(self, build: Build, criteria: Criteria, queued: int, *, checks_outside: bool) -> None:
        self.criteria = criteria
        self._build = build
        self._db = build.db
        self._queued = queued
        self._checks_outside = checks_outside
        # Until the crawl is done, the link to a page may be yet to come.
        self._rules = [name for name in RULES if name not in criteria.ignore and not (queued and name == "orphan-page")]
        self._counts: dict[str, int] = {}
        self._db.execute("BEGIN")
        self._pages = self._db.execute("SELECT COUNT(*) FROM nodes WHERE is_page = 1").fetchone()[0]

    def summary(self) -> AuditSummary:
        rules = self.counts()
        errors, warnings, notices = (sum(each.count for each in rules if each.severity == s) for s in SEVERITIES)
        with self._build.errors():
            damaged = self._build.count_damaged()
            (copies,) = self._db.execute("SELECT TOTAL(holders - 1) FROM findings WHERE rule = ?", (COPIES,)).fetchone()
        outside = 0 if self._checks_outside else self._count_outside()
        advice = f"{plural(outside, 'outside link')} went unchecked; to check them, crawl with --outside-links."
        return AuditSummary(
            pages=self._pages,
            errors=errors,
            warnings=warnings,
            notices=notices,
            unchecked=self._count(UNCHECKED),
            queued=self._queued,
            rules=rules,
            damaged=damaged,
            copies=int(copies),
            unchecked_outside=outside,
            advice=advice if outside else None,
            unanswered=self._count(UNANSWERED),
        )

    def counts(self, rule: str | None = None) -> list[RuleCount]:
        """Of one rule, of those of one severity, or of all."""
        return [RuleCount(name, *LISTS[name], self._count(name)) for name in self._named(rule)]

    def findings(
        self, rule: str | None = None, *, offset: int = 0, limit: int | None = None, pages: int | None = None
    ) -> Iterator[Finding]:
        """Of one rule, of one severity, or all, the gravest first. Each names up to `pages` pages: by default, all."""
        if min(offset, limit or 0, pages or 0) < 0:
            raise UsageError("offset, limit and pages cannot be negative.")
        names = self._named(rule)
        end = None if limit is None else offset + limit
        if self.criteria.ignore_url:
            kept = (found for name in names for found in self._kept(name, pages))
            return itertools.islice(kept, offset, end)
        return itertools.islice(self._from(names, offset, pages), limit)

    def finding(self, rule: str, url: str, *, offset: int = 0, limit: int | None = None) -> Finding | None:
        """One finding, with a part of its pages."""
        self._named(rule)
        address, _, fragment = url.rpartition("#")
        if not address or fragment.startswith(("/", "!")):  # A route is a part of the address.
            address = url
            fragment = ""
        # Only a rule with a threshold orders by value. The others are found by their key.
        where = "owner = (SELECT id FROM nodes WHERE url = ?2)" if rule in self.criteria.thresholds else "value = 0"
        sql = f"SELECT {_COLUMNS} FROM findings WHERE rule = ?1 AND url = ?2 AND fragment = ?3 AND {where}"
        with self._build.errors():
            row = self._db.execute(sql, (rule, address, fragment)).fetchone()
            return self._finding(rule, row, limit, offset) if row else None

    def close(self) -> None:
        self._build.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _named(self, word: str | None) -> list[str]:
        if word is not None and word not in (*LISTS, *SEVERITIES):
            raise UsageError(f"{word[:100]!r} is not a rule or a severity; the rules are: {', '.join(LISTS)}.")
        if word in (UNCHECKED, COPIES, UNANSWERED):
            return [word]
        return [name for name in self._rules if word in (None, name, RULES[name].severity)]

    def _count(self, rule: str) -> int:
        if rule not in self._counts:
            self._counts[rule] = self._count_anew(rule)
        return self._counts[rule]

    def _count_anew(self, rule: str) -> int:
        if self.criteria.ignore_url:
            return sum(1 for _ in self._kept(rule, 0))
        with self._build.errors():
            if rule in self.criteria.thresholds:
                return int(self._db.execute(f"SELECT COUNT(*) {_ROWS}", (rule, self._threshold(rule))).fetchone()[0])
            return int(self._db.execute("SELECT TOTAL(number) FROM counts WHERE rule = ?", (rule,)).fetchone()[0])

    def _count_outside(self) -> int:
        if self.criteria.ignore_url:
            return sum(is_web(each.url) and each.detail.endswith("out-of-scope") for each in self._kept(UNCHECKED, 0))
        sql = "SELECT COUNT(*) FROM findings WHERE rule = ? AND url LIKE 'http%' AND detail LIKE '%out-of-scope'"
        with self._build.errors():
            return int(self._db.execute(sql, (UNCHECKED,)).fetchone()[0])

    def _threshold(self, rule: str) -> float:
        return self.criteria.thresholds.get(rule, -1)

    def _from(self, rules: list[str], offset: int, pages: int | None) -> Iterator[Finding]:
        for rule in rules:
            if offset and offset >= (count := self._count(rule)):
                offset -= count
            else:
                yield from self._of(rule, offset, pages)
                offset = 0

    def _of(self, rule: str, offset: int, pages: int | None) -> Iterator[Finding]:
        sql = f"SELECT {_COLUMNS} {_ROWS} ORDER BY value DESC, url, fragment LIMIT -1 OFFSET ?"
        with self._build.errors():
            for row in self._db.execute(sql, (rule, self._threshold(rule), offset)):
                yield self._finding(rule, row, pages)

    def _kept(self, rule: str, most_pages: int | None) -> Iterator[Finding]:
        patterns = self.criteria.ignore_url
        is_group = rule.startswith("duplicate-")
        for found in self._of(rule, 0, None):
            pages = [page for page in found.pages if not first_match(patterns, page)]
            if is_group:
                url = pages[0] if pages[1:] else None
            else:
                is_ignored = first_match(patterns, found.url) or first_match(patterns, found.url.partition("#")[0])
                url = None if is_ignored or (found.pages and not pages) else found.url
            if url:
                yield Finding(rule, found.severity, url, found.detail, len(pages), pages[:most_pages], found.copies)

    def _finding(self, rule: str, row: tuple[Any, ...], limit: int | None, offset: int = 0) -> Finding:
        url, fragment, owner, detail, way, holders, copies = row
        part = (-1 if limit is None else limit, offset)
        if fragment:
            pages = self._holders("places", "target = ? AND fragment = ?", (owner, fragment), part, copies)
        elif way:
            pages = self._holders("links", "target = ? AND way & ?", (owner, way), part, copies)
        else:
            pages = self._members(rule, owner, part, copies)
        address = f"{url}#{fragment}" if fragment else url
        return Finding(rule, LISTS[rule].severity, address, detail, holders, sorted(pages), copies)

    def _holders(self, table: str, where: str, given: tuple[Any, Any], part: tuple[int, int], copies: int) -> list[str]:
        """Of a page's copies, the one with the shortest URL is named."""
        source = f"{table} CROSS JOIN nodes ON id = source WHERE {where} LIMIT ? OFFSET ?"
        if not copies:
            return [url for (url,) in self._db.execute(f"SELECT url FROM {source}", (*given, *part))]
        # Grouping would read all who hold a link that is on every page, even to name three.
        pages = self._db.execute(f"SELECT DISTINCT {PAGE} FROM {source}", (*given, *part)).fetchall()
        shortest = (
            f"SELECT url FROM nodes CROSS JOIN {table} ON id = source WHERE (original = ? OR id = ?) AND {where} "
            "ORDER BY length(url), id LIMIT 1"
        )
        return [self._db.execute(shortest, (page, page, *given)).fetchone()[0] for (page,) in pages]

    def _members(self, rule: str, owner: int, part: tuple[int, int], copies: int) -> list[str]:
        """The duplicates, the copies, or the one page that a finding is about."""
        if owner < 0 and copies:
            sql = "SELECT url, MIN(length(url)) FROM alike WHERE key = ? GROUP BY variant"
        elif owner < 0:
            sql = "SELECT url FROM alike WHERE key = ?"
        elif rule == COPIES:
            sql = "SELECT url FROM nodes WHERE original = (SELECT original FROM nodes WHERE id = ?)"
        else:
            sql = "SELECT url FROM nodes WHERE id = ?"
        return [row[0] for row in self._db.execute(f"{sql} LIMIT ? OFFSET ?", (owner, *part))]


def open_audit(
    follower: Follower, scope: Callable[[], Scope], criteria: Criteria, on_progress: Callable[[int], object] | None
) -> Audit:
    from rorqual.views.indexes.audit.update import AuditIndex  # noqa: PLC0415

    queued = queued_urls(follower.storage.catalog)
    is_saved = settings_file.settings(follower.storage.folder.settings).outside_links
    checks_outside = not queued and bool(is_saved or follower.storage.catalog.facts.get(CHECKS_OUTSIDE))

    def attempt(builds: list[Build]) -> Audit:
        builds += follower.open(
            AuditIndex(follower.storage, scope), on_progress=lambda step: on_progress and on_progress(step.done)
        )
        return Audit(builds[0], criteria, queued, checks_outside=checks_outside)

    return follower.with_retries(attempt)
