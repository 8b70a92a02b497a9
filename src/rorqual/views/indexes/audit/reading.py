"""The audit's reading of one URL, which needs none of its tables."""

from functools import partial
from typing import NamedTuple

from rorqual.model.records import Entry, Logged
from rorqual.model.vocabulary import Role
from rorqual.policy.evidence.session_ids import may_have_one
from rorqual.policy.kinds import kind_of_answer
from rorqual.store import settings_file
from rorqual.views.indexes.audit import depths, lapses
from rorqual.views.indexes.audit.facts import AuditFacts, Contents, is_outside_of, read_page
from rorqual.views.indexes.audit.tables import NO_PATH
from rorqual.views.indexes.follow.examining import Examiner
from rorqual.views.indexes.follow.page_reader import PageReader, Variants
from rorqual.views.pages import parameters
from rorqual.views.pages.history import is_tried
from rorqual.views.pages.page import Page
from rorqual.views.pages.soft_404 import Soft404s


class AuditedUrl(NamedTuple):
    contents: Contents
    facts: AuditFacts | None = None
    start: int = NO_PATH
    size: int = 0
    is_page: bool = False
    may_link_with_session: bool = False  # The crawl may yet learn to drop a parameter of its links.


class AuditReader(Examiner[None, AuditedUrl]):
    def __init__(self, reader: PageReader) -> None:
        super().__init__(reader)
        self._catalog = reader.storage.catalog
        self._scope = self._catalog.scope(settings_file.settings(reader.storage.folder.settings))
        self._cleaned = partial(parameters.cleaned, self._catalog, self._scope.settings)
        self._soft_404s = Soft404s(reader.source)

    def examine(self, url: str, variants: Variants, known: None) -> AuditedUrl:
        """Of another site the last attempt counts, even one that failed: a visitor would not get the good copy."""
        entry = self._catalog.urls.get(url)
        current = variants.get(url)
        logged = self._last_attempt(entry, current) if entry and is_tried(entry) else None
        if not (entry and logged) or url in self._scope.forgotten:
            return AuditedUrl(Contents())
        lapse = None
        if not is_outside_of(self._scope, url, entry.role):
            logged, lapse = lapses.last_answer(self._catalog, entry, logged)
        # Another index may have parsed the current page already.
        page = current if current and current.cursor == logged.id else self.reader.source.page(entry, logged)
        self._soft_404s.mark(page)
        facts, contents = read_page(page, entry, self._scope, self._cleaned)
        return AuditedUrl(
            contents,
            facts._replace(lapse=lapse),
            start=depths.start_of(entry),
            size=(page.size or 0) if page.has_content else 0,
            is_page=kind_of_answer(Role(page.role), logged.capture) == "page",
            may_link_with_session=any("=" in target and may_have_one(target) for target in contents.links),
        )

    def _last_attempt(self, entry: Entry, current: Page | None) -> Logged | None:
        if current and current.capture and current.cursor and current.cursor == entry.capture:
            return Logged(current.cursor, current.run or 0, current.capture)
        return self._catalog.captures.one(entry.capture)
