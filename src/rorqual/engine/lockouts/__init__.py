"""An answer that only asks for a login, or says that the site is down.

It says nothing of what the URL gave before, so it gets an outcome of its own, which does not hide that.
"""

from collections.abc import Iterable

from rorqual.engine.lockouts.logins import Logins, is_login_page
from rorqual.engine.lockouts.notices import Notices
from rorqual.engine.lockouts.outages import Outages, is_notice
from rorqual.engine.lockouts.visits import ARTICLE, Visits
from rorqual.model.http import HTML_TYPES
from rorqual.model.outcomes import FETCHED, LOGIN_REQUIRED, MAINTENANCE
from rorqual.model.records import Capture, Link, Logged
from rorqual.model.request_key import is_custom
from rorqual.model.vocabulary import LinkKind
from rorqual.policy.outage_redirects import is_outage_address, is_temporary, page_of
from rorqual.read.document import Document
from rorqual.read.html.visible import has_text
from rorqual.store.storage import Storage


def ends_detour(source: str, capture: Capture, page: Document, links: Iterable[Link]) -> bool:
    """Whether a redirect from `source` has led to the site itself, and to no login page or notice."""
    is_dead_end = not (has_text(page.body, ARTICLE) or any(link.kind == LinkKind.LINK for link in links))
    return not (is_dead_end or is_login_page(page) or is_notice(source, capture, page))


class Lockouts:
    def __init__(self, storage: Storage) -> None:
        self._visits = Visits(storage)
        self._logins = Logins(self._visits)
        self._notices = Notices(self._visits)
        self._outages = Outages(storage.catalog, self._visits)

    def judged(self, capture: Capture, previous: int, run: int, page: Document) -> Capture:
        """With its outcome, if it is such an answer."""
        return self._verdict(capture, previous, run, page) or capture

    def mark(self, run: int, visits: Iterable[Logged]) -> None:
        """Judge a run's captures that are in the log already, now that all of them are known."""
        redirects = []
        in_doubt = []
        for logged in visits:
            capture = logged.capture
            if capture.outcome == MAINTENANCE and (notice := self._visits.sound_page(capture)):
                self._notices.note_known(run, notice)
            verdict = self._mark_one(logged)
            if verdict is None:
                in_doubt.append(logged)
            elif is_temporary(verdict) and verdict.outcome in (FETCHED, MAINTENANCE):
                redirects.append(logged.id)
        for logged in in_doubt:
            self._mark_one(logged)
        for logged in self._outages.redirects_to_notices(run, redirects):
            if logged.capture.outcome == FETCHED:
                self._visits.rewrite(logged._replace(capture=_redirected(logged.capture, MAINTENANCE)))
            self._outages.set_notice_aside(logged)

    def is_detour(self, capture: Capture, previous: int) -> bool:
        """Whether it is a redirect that only its target can tell from one to a login or a notice."""
        if is_temporary(capture) and is_outage_address(capture.location or ""):
            return True
        copy = self._logins.copy_behind_redirect(capture, previous)
        return copy is not None and copy.location != capture.location

    def _mark_one(self, logged: Logged) -> Capture | None:
        verdict = self._verdict(logged.capture, logged.capture.previous or 0, logged.run, None)
        if verdict and verdict is not logged.capture:
            self._visits.rewrite(logged._replace(capture=verdict))
        return verdict

    def _verdict(self, capture: Capture, previous: int, run: int, page: Document | None) -> Capture | None:
        """None if the rest of the run may yet show it to be a notice. Without its `page`, that is read back."""
        if capture.outcome != FETCHED or is_custom(capture.url):
            return capture
        if capture.location:
            if self._logins.is_redirect_to_one(capture, previous, run):
                return _redirected(capture, LOGIN_REQUIRED)
            is_down = self._outages.is_redirect_to_notice(capture, previous, run)
            return _redirected(capture, MAINTENANCE) if is_down else capture
        is_html = capture.has_content and capture.content_type in HTML_TYPES
        page = (page or self._visits.sound_page(capture)) if is_html else None
        if page is None:
            return capture
        if self._logins.shows_one(capture, previous, page):
            return capture._replace(outcome=LOGIN_REQUIRED, detail="a login form in its place")
        shows_notice = self._notices.shows_one(capture, previous, run, page)
        if shows_notice is None:
            return None
        return capture._replace(outcome=MAINTENANCE, detail="a notice in its place") if shows_notice else capture


def _redirected(capture: Capture, outcome: str) -> Capture:
    return capture._replace(outcome=outcome, detail=f"to {page_of(capture.location)[:300]}")
