"""A page that has become private, told from a site that shuts the crawler out."""

import functools

from rorqual.model.records import Logged
from rorqual.policy.history import is_conclusive, is_denial, is_present
from rorqual.policy.urls import host_of
from rorqual.store.catalog import Catalog
from rorqual.store.catalog.queries.reports import hosts_with_pages_in
from rorqual.views.pages.history import History


class Denials:
    def __init__(self, catalog: Catalog) -> None:
        self._open_hosts = functools.cache(functools.partial(hosts_with_pages_in, catalog))

    def last_word(self, history: History) -> Logged | None:
        """The last answer, or a later denial from a site that gave other pages in that run."""
        return next((each for each in history if is_conclusive(each.capture) or self._is_private(each)), None)

    def became_private(self, history: History, run: int) -> bool:
        if history[0].run != run or not self._is_private(history[0]):
            return False
        before = self.last_word([each for each in history if each.run < run])
        return before is not None and is_present(before.capture)

    def _is_private(self, logged: Logged) -> bool:
        capture = logged.capture
        return is_denial(capture) and host_of(capture.url) in self._open_hosts(logged.run)
