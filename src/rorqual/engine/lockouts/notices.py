"""A notice that the site is down, in a page's own place."""

from dataclasses import dataclass, field
from functools import lru_cache
from typing import TYPE_CHECKING

from rorqual.engine.lockouts.visits import ARTICLE, LARGEST, Visits
from rorqual.model.records import Capture
from rorqual.policy.outage_redirects import MANY, is_about_outages
from rorqual.read.document import Document
from rorqual.read.html.visible import has_text
from rorqual.store.archive.reader import DamagedRecord

if TYPE_CHECKING:
    from rorqual.read.html.outage_notice import PossibleNotice

_WORDINGS_REMEMBERED = 1000


def parsed(page: Document) -> "PossibleNotice":
    """The parser is loaded only now, as most crawls never need it."""
    from rorqual.read.html.outage_notice import PossibleNotice  # noqa: PLC0415

    return PossibleNotice(page)


@dataclass
class _Witnesses:
    """The URLs at which a run has met one wording."""

    urls: set[str] = field(default_factory=set)
    are_enough: bool = False


class Notices:
    def __init__(self, visits: Visits) -> None:
        self._visits = visits
        self._witnesses = lru_cache(_WORDINGS_REMEMBERED)(lambda run, wording: _Witnesses())

    def shows_one(self, capture: Capture, previous: int, run: int, page: Document) -> bool | None:
        """None if it may be the page's own news. That is settled once other URLs of the run have the same words."""
        is_short = len(page.body) < LARGEST and not has_text(page.body, ARTICLE)
        copy = self._visits.replaced_copy(capture, previous) if is_short else None
        if copy is None:
            return False
        notice = parsed(page)
        if not notice.announces_outage(is_short=True):
            return False
        try:
            stored = self._visits.page(copy)
        except DamagedRecord:  # There is no good copy to keep.
            return False
        before = parsed(stored) if stored else None
        wording = notice.wording()
        if before and before.wording() == wording:
            return False
        witnesses = self._witnesses(run, wording)
        if not witnesses.are_enough:
            witnesses.urls.add(capture.url)
            stands_in = not is_about_outages(capture.url) and (before is None or notice.stands_in_for(before))
            witnesses.are_enough = stands_in or len(witnesses.urls) >= MANY
        return witnesses.are_enough or None

    def note_known(self, run: int, notice: Document) -> None:
        self._witnesses(run, parsed(notice).wording()).are_enough = True
