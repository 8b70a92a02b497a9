"""A login form in a page's place, or a redirect to one."""

from functools import lru_cache

from rorqual.engine.lockouts.visits import ARTICLE, LARGEST, Visits
from rorqual.model.records import Capture
from rorqual.policy.login_redirects import is_login_address, leads_to_login
from rorqual.policy.outage_redirects import page_of
from rorqual.read.document import Document
from rorqual.read.html.glances import password_fields
from rorqual.read.html.visible import has_text
from rorqual.store.archive.reader import DamagedRecord


def is_login_page(page: Document) -> bool:
    """By itself, with no earlier copy to compare."""
    return _may_be_one(page) and _is_login_wall(page, None)


class Logins:
    def __init__(self, visits: Visits) -> None:
        self._visits = visits
        self._target_page = lru_cache(8)(visits.sound_page)  # Many pages lead to one login page.

    def shows_one(self, capture: Capture, previous: int, page: Document) -> bool:
        copy = self._visits.replaced_copy(capture, previous) if _may_be_one(page) else None
        return copy is not None and self._stands_in_for(copy, page)

    def is_redirect_to_one(self, capture: Capture, previous: int, run: int) -> bool:
        copy = self.copy_behind_redirect(capture, previous)
        if copy is None:
            return False
        is_told_by_address = leads_to_login(capture)
        if not is_told_by_address and page_of(copy.location) == page_of(capture.location):
            return False
        end = self._visits.end_of(capture, run)
        page = self._target_page(end.capture) if end else None
        if is_told_by_address:
            return not (end and end.capture.has_content and page and _is_article(page))
        return page is not None and _may_be_one(page) and self._stands_in_for(copy, page)

    def copy_behind_redirect(self, capture: Capture, previous: int) -> Capture | None:
        """None if no form at its target could make it a redirect to a login."""
        return self._visits.copy_at_stake(previous) if leads_to_login(capture, shows_form=True) else None

    def _stands_in_for(self, copy: Capture, page: Document) -> bool:
        if copy.source or is_login_address(copy.url):
            return False
        try:
            before = self._visits.page(copy)
        except DamagedRecord:  # There is no good copy to keep.
            return False
        # A site with a login box on every page gets no further than this, so its pages are not parsed.
        if before and password_fields(before.body) >= password_fields(page.body):
            return False
        return _is_login_wall(page, before)


def _may_be_one(page: Document) -> bool:
    return len(page.body) < LARGEST and password_fields(page.body) > 0


def _is_article(page: Document) -> bool:
    """A manual's chapter may be called `login`. A login page that a script draws has little text."""
    return has_text(page.body, ARTICLE) and not password_fields(page.body)


def _is_login_wall(page: Document, before: Document | None) -> bool:
    from rorqual.read.html.login_wall import is_login_wall  # noqa: PLC0415

    return is_login_wall(page, before)
