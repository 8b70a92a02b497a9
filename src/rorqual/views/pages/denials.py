"""A page that has become private, told from a site that shuts the crawler out."""

import functools

from rorqual.model.records import Logged
from rorqual.policy.history import is_conclusive, is_denial, is_present
from rorqual.policy.openness import welcomes
from rorqual.policy.urls import host_of
from rorqual.store.catalog import Catalog
from rorqual.store.catalog.queries.reports import page_visits_in
from rorqual.views.pages.history import History


class Denials:
    def __init__(self, catalog: Catalog) -> None:
        self._open_hosts = functools.cache(functools.partial(_hosts_open_to, catalog))

    def last_word(self, history: History) -> Logged | None:
        """The last answer or, if that was a page, a later denial from a site that was open to that run."""
        answer = next((each for each in history if is_conclusive(each.capture)), None)
        if answer is None or not is_present(answer.capture):
            return answer
        return next(each for each in history if each is answer or self._is_private(each))

    def has_turned(self, history: History, run: int) -> bool:
        """Whether that run found the page newly private, or open again."""
        now = self.last_word(history)
        before = self.last_word([each for each in history if each.run < run])
        if not (now and before and now.run == run):
            return False
        return is_present(now.capture) if is_denial(before.capture) else is_denial(now.capture)

    def _is_private(self, logged: Logged) -> bool:
        capture = logged.capture
        return is_denial(capture) and host_of(capture.url) in self._open_hosts(logged.run)


def _hosts_open_to(catalog: Catalog, run: int) -> set[str]:
    found = welcomes(page_visits_in(catalog, run), set(catalog.seeds.urls()))
    return {host for (host, _), welcome in found.items() if welcome.is_open}
