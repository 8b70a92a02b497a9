"""A redirect to a notice that the site is down."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, lru_cache

from rorqual.engine.lockouts.notices import parsed
from rorqual.engine.lockouts.visits import ARTICLE, Visits
from rorqual.model.http import HTML_TYPES
from rorqual.model.outcomes import MAINTENANCE
from rorqual.model.records import Capture, Logged
from rorqual.model.vocabulary import Reason, Role
from rorqual.policy.outage_redirects import ENOUGH_SIGNS, MANY, Target, is_temporary, page_of, signs
from rorqual.policy.urls import host_of
from rorqual.read.document import Document
from rorqual.read.html.visible import has_text
from rorqual.store.catalog import Catalog
from rorqual.store.catalog.queries.maintenance import pages_that_answered

_TARGETS_REMEMBERED = 1000


def is_notice(source: str, capture: Capture, page: Document) -> bool:
    """Where a seed has led. No other page has been visited yet, so the host is taken to give none."""
    return signs(source, _as_target(capture, page), sources=1) + 1 >= ENOUGH_SIGNS


class Outages:
    def __init__(self, catalog: Catalog, visits: Visits) -> None:
        self._catalog = catalog
        self._visits = visits
        self._target = lru_cache(8)(self._read_target)
        self._first_redirects = lru_cache(_TARGETS_REMEMBERED)(lambda run, page: dict[str, Capture]())

    def is_redirect_to_notice(self, capture: Capture, previous: int, run: int) -> bool:
        """By what the run has seen so far, so that the pages of a site that is down do not drain away meanwhile."""
        if not self._is_new_redirect(capture, previous):
            return False
        first = self._first_redirects(run, page_of(capture.location))
        if len(first) < MANY:
            first[capture.url] = capture._replace(previous=previous)
        target = self._fetched_target(first.values(), run)
        return target is not None and signs(capture.url, target, len(first)) >= ENOUGH_SIGNS

    def redirects_to_notices(self, run: int, redirects: Sequence[int]) -> Iterator[Logged]:
        """Among these captures of the run, by all that it has seen."""
        by_target: dict[str, list[int]] = defaultdict(list)
        sources: set[str] = set()
        for logged in self._logged(redirects):
            is_retry = logged.capture.url in sources
            if is_retry or self._is_new_redirect(logged.capture, logged.capture.previous or 0):
                sources.add(logged.capture.url)
                by_target[page_of(logged.capture.location)].append(logged.id)
        targets = {
            page: self._fetched_target((each.capture for each in self._logged(numbers)), run) or Target(page)
            for page, numbers in by_target.items()
        }

        @cache
        def working_hosts() -> set[str]:
            ends = {page_of(target.url) for target in targets.values()}
            # Those that were tried again when the site was back say nothing of the time before.
            answered = (url for url in pages_that_answered(self._catalog, run) if url not in sources)
            return {host_of(url) for url in answered if page_of(url) not in ends}

        for page, numbers in by_target.items():
            for logged in self._logged(numbers):
                url = logged.capture.url
                lacking = ENOUGH_SIGNS - signs(url, targets[page], len(numbers))
                is_known = lacking <= 0 or logged.capture.outcome == MAINTENANCE
                if is_known or (lacking == 1 and host_of(url) not in working_hosts()):
                    yield logged

    def set_notice_aside(self, redirect: Logged) -> None:
        """What only the outage has led to is no page of the site, and no seed. A link to it would make it a page."""
        catalog = self._catalog
        for step in self._visits.chain(redirect.capture, redirect.run):
            entry = catalog.urls.get(step.capture.url)
            if entry is None or entry.role == Role.PROBE or not self._is_new_in(step, redirect.run):
                continue
            entry.role = Role.PROBE
            entry.reason = Reason.NOTICE
            with catalog.transaction():
                catalog.captures.replace([step._replace(capture=step.capture._replace(role=Role.PROBE))])
                catalog.log.mark_rewritten()
                catalog.urls.put(entry)
                catalog.seeds.remove_redirect(entry.url)

    def _is_new_in(self, logged: Logged, run: int) -> bool:
        history = self._catalog.captures.histories([logged.id], lambda so_far: so_far[-1].run < run)[logged.id]
        return logged.run == run and (history[-1].run == run or history[-1].capture.role == Role.PROBE)

    def _is_new_redirect(self, capture: Capture, previous: int) -> bool:
        copy = self._visits.copy_at_stake(previous) if is_temporary(capture) else None
        return copy is not None and page_of(copy.location) != page_of(capture.location)

    def _fetched_target(self, redirects: Iterable[Capture], run: int) -> Target | None:
        """They lead to one page, each perhaps with its own query."""
        for redirect in redirects:
            end = self._visits.end_of(redirect, run)
            if end and end.run == run:
                return self._target(end.capture, redirect.previous or 0)
        return None

    def _read_target(self, end: Capture, previous: int) -> Target:
        """`previous` is the visit before a redirect to it."""
        page = self._visits.sound_page(end)
        target = _as_target(end, page)
        copy = self._visits.copy_at_stake(previous)
        before = self._visits.sound_page(copy) if page and copy and not target.is_article else None
        return target._replace(has_menus=parsed(page).has_menus_of(parsed(before))) if page and before else target

    def _logged(self, numbers: Iterable[int]) -> Iterator[Logged]:
        return filter(None, map(self._catalog.captures.one, numbers))


def _as_target(capture: Capture, page: Document | None) -> Target:
    if page is None or capture.content_type not in HTML_TYPES:
        return Target(capture.url, capture.status, is_article=capture.has_content)
    is_article = has_text(page.body, ARTICLE)
    return Target(capture.url, capture.status, is_article, parsed(page).announces_outage(is_short=not is_article))
