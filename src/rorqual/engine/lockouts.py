"""An answer that only asks for a login, or says that the site is down.

It says nothing of what the URL gave before, so it must not hide that.
"""

from contextlib import suppress
from functools import lru_cache

from rorqual.engine.stored_body import read_document
from rorqual.model.http import HTML_TYPES
from rorqual.model.outcomes import FETCHED, LOGIN_REQUIRED, MAINTENANCE
from rorqual.model.records import Capture, Logged
from rorqual.model.request_key import is_custom, url_of
from rorqual.policy.login_redirects import is_login_address, leads_to_login
from rorqual.policy.outage_redirects import (
    Target,
    is_about_outages,
    is_outage_address,
    leads_to_outage,
    may_lead_to_outage,
)
from rorqual.read.document import Document
from rorqual.read.html.glances import password_fields
from rorqual.read.html.visible import has_text
from rorqual.store.archive.reader import DamagedRecord
from rorqual.store.storage import Storage

_LARGEST = 1_000_000  # Bytes. No login page or notice is larger.
_ARTICLE = 1000  # Bytes of text.
_MOST_HOPS = 3


def ends_detour(source: str, capture: Capture, page: Document) -> bool:
    """Whether a redirect from `source` has led to the site itself, and to no login page or notice."""
    return not (_is_login_page(page) or leads_to_outage(source, _as_target(capture, page)))


def _is_login_page(page: Document) -> bool:
    """By itself, with no earlier copy to compare."""
    if len(page.body) >= _LARGEST or not password_fields(page.body):
        return False
    from rorqual.read.html.login_wall import is_login_wall  # noqa: PLC0415

    return is_login_wall(page, None)


def _as_target(capture: Capture, page: Document | None) -> Target:
    if page is None or capture.content_type not in HTML_TYPES:
        return Target(capture.url, capture.status, is_article=capture.has_content)
    from rorqual.read.html.outage_notice import announces_outage  # noqa: PLC0415

    return Target(capture.url, capture.status, has_text(page.body, _ARTICLE), announces_outage(page))


def _page_of(location: str | None) -> str:
    """The query often holds the way back."""
    return (location or "").partition("?")[0]


def _redirected(capture: Capture, outcome: str) -> Capture:
    return capture._replace(outcome=outcome, detail=f"to {_page_of(capture.location)[:300]}")


def _with_password(page: Document | None) -> Document | None:
    return page if page and password_fields(page.body) else None


class Lockouts:
    def __init__(self, storage: Storage) -> None:
        self._catalog = storage.catalog
        self._archive = storage.archive
        self._target_page = lru_cache(8)(self._sound_page)  # Many pages lead to one login page.
        self._target = lru_cache(8)(lambda capture: _as_target(capture, self._target_page(capture)))

    def judged(self, capture: Capture, previous: int, run: int, page: Document | None = None) -> Capture:
        """With its outcome, if it is such an answer. Without its `page`, that is read from the archive."""
        if capture.outcome != FETCHED or is_custom(capture.url):
            return capture
        if capture.location:
            return _redirected(capture, LOGIN_REQUIRED) if self._redirects_to_login(capture, previous, run) else capture
        if not capture.has_content or capture.content_type not in HTML_TYPES:
            return capture
        page = page or self._sound_page(capture)
        if page and self._shows_login(capture, previous, page):
            return capture._replace(outcome=LOGIN_REQUIRED, detail="a login form in its place")
        if page and self._shows_notice(capture, previous, page):
            return capture._replace(outcome=MAINTENANCE, detail="a notice in its place")
        return capture

    def mark(self, logged: Logged) -> None:
        """Judge a capture that is in the log already, now that the run has followed its redirect."""
        catalog = self._catalog
        capture = self.judged(logged.capture, logged.capture.previous or 0, logged.run)
        if self._redirects_to_outage(capture, logged.run):
            capture = _redirected(capture, MAINTENANCE)
        if capture is logged.capture:
            return
        with catalog.transaction():
            catalog.captures.replace([logged._replace(capture=capture)])
            catalog.log.mark_rewritten()
            entry = catalog.urls.of_capture(capture.url, logged.id)
            if entry and entry.outcome == FETCHED:
                entry.outcome = capture.outcome
                entry.detail = capture.detail
                catalog.urls.put(entry)

    def is_detour(self, capture: Capture, previous: int) -> bool:
        """Whether it is a redirect that only its target can tell from one to a login or a notice."""
        if may_lead_to_outage(capture) and is_outage_address(capture.location or ""):
            return True
        copy = self._copy_behind_redirect(capture, previous)
        return copy is not None and copy.location != capture.location

    def _redirects_to_login(self, capture: Capture, previous: int, run: int) -> bool:
        copy = self._copy_behind_redirect(capture, previous)
        if copy is None:
            return False
        if leads_to_login(capture):
            return not self._is_article(self._end_of_redirects(capture, run))
        if _page_of(copy.location) == _page_of(capture.location):
            return False
        target = self._end_of_redirects(capture, run)
        return target is not None and self._stands_in_for(copy, _with_password(self._target_page(target)))

    def _redirects_to_outage(self, capture: Capture, run: int) -> bool:
        copy = self._copy_at_stake(capture.previous or 0) if may_lead_to_outage(capture) else None
        if copy is None or _page_of(copy.location) == _page_of(capture.location):
            return False
        end = self._end_of_redirects(capture, run)
        return leads_to_outage(capture.url, self._target(end) if end else Target(capture.location or ""))

    def _shows_login(self, capture: Capture, previous: int, page: Document) -> bool:
        copy = self._replaced_copy(capture, previous) if password_fields(page.body) else None
        return copy is not None and self._stands_in_for(copy, page)

    def _shows_notice(self, capture: Capture, previous: int, page: Document) -> bool:
        if len(page.body) >= _LARGEST or has_text(page.body, _ARTICLE) or is_about_outages(capture.url):
            return False
        copy = self._replaced_copy(capture, previous)
        if copy is None or copy.source:
            return False
        from rorqual.read.html.outage_notice import announces_outage, is_other_page  # noqa: PLC0415

        if not announces_outage(page):
            return False
        try:
            before = None if copy.location else self._read(copy)
        except DamagedRecord:  # There is no good copy to keep.
            return False
        return before is None or is_other_page(page, before)

    def _replaced_copy(self, capture: Capture, previous: int) -> Capture | None:
        copy = self._copy_at_stake(previous)
        return copy if copy and copy.digest != capture.digest else None

    def _copy_behind_redirect(self, capture: Capture, previous: int) -> Capture | None:
        """None if no form at its target could make it a redirect to a login."""
        return self._copy_at_stake(previous) if leads_to_login(capture, shows_form=True) else None

    def _copy_at_stake(self, previous: int) -> Capture | None:
        """The last answer, unless that led to a login already. A 404 counts, or a lockout would seem to mend it."""
        logged = self._catalog.captures.last_answer(previous)
        return logged.capture if logged and not leads_to_login(logged.capture) else None

    def _end_of_redirects(self, capture: Capture, run: int) -> Capture | None:
        """As far as it was known in that run."""
        for _ in range(_MOST_HOPS):
            entry = self._catalog.urls.get(capture.location or "")
            head = (entry.capture if entry else None) or 0
            history = self._catalog.captures.histories([head], lambda so_far: so_far[-1].run <= run).get(head)
            if not history or history[-1].run > run:
                return None
            capture = history[-1].capture
            if not capture.location:
                return capture
        return None

    def _stands_in_for(self, copy: Capture, page: Document | None) -> bool:
        if page is None or len(page.body) >= _LARGEST or copy.source or is_login_address(copy.url):
            return False
        try:
            before = None if copy.location else self._read(copy)
        except DamagedRecord:  # There is no good copy to keep.
            return False
        # A site with a login box on every page gets no further than this, so its pages are not parsed.
        if before and password_fields(before.body) >= password_fields(page.body):
            return False
        from rorqual.read.html.login_wall import is_login_wall  # noqa: PLC0415

        return is_login_wall(page, before)

    def _is_article(self, capture: Capture | None) -> bool:
        """A manual's chapter may be called `login`. A login page that a script draws has little text."""
        page = self._target_page(capture) if capture and capture.has_content else None
        return page is not None and has_text(page.body, _ARTICLE) and not password_fields(page.body)

    def _sound_page(self, capture: Capture) -> Document | None:
        with suppress(DamagedRecord):
            return self._read(capture) if capture.warc else None
        return None

    def _read(self, capture: Capture) -> Document | None:
        if capture.content_type not in (*HTML_TYPES, None):
            return None
        whole = self._catalog.captures.response_of(capture)
        page = read_document(self._archive, whole._replace(dom_back=capture.dom_back), _LARGEST)
        return page._replace(url=url_of(capture.url), body=page.body[:_LARGEST])
