"""Looking after a collection: steering its crawl, checking it, removing pages, and copying it."""

import os
from typing import NamedTuple

from rorqual.api.opened import Opened
from rorqual.engine.extensions import RULINGS
from rorqual.engine.supervisor.recovery import crash
from rorqual.jobs.crawl.steering import Steering
from rorqual.jobs.maintenance import forget
from rorqual.jobs.maintenance.copy import Copied, copy
from rorqual.jobs.maintenance.purge import Purge
from rorqual.jobs.maintenance.verify import Verification, verify
from rorqual.model.errors import UsageError
from rorqual.model.options import read_options
from rorqual.model.outcomes import NOT_ADMITTED, QUEUED
from rorqual.model.records import UNLINKED, Offer
from rorqual.model.settings import SETTINGS
from rorqual.policy.scope import AND_ALL_UNDER
from rorqual.policy.urls import typed_url
from rorqual.store.folder import Folder, storage_errors
from rorqual.store.storage import Location
from rorqual.views.reports import why


class Removal(NamedTuple):
    forgotten: int
    purged: int


class Keeping(Opened):
    @property
    def steering(self) -> Steering:
        """Pause, resume, stop or add to the crawl that is running."""
        return Steering(self._storage)

    def verify(self) -> Verification:
        with storage_errors(self._folder):
            return verify(self._storage)

    def forget(self, *urls: str, prefix: bool = False, purge: bool = False) -> Removal:
        """Remove pages from every view and keep them out. `FOLDER/*` is a prefix too."""
        names = self._names(urls, prefix)
        with self._storage.writing(), storage_errors(self._folder):
            crash.after_crash(self._storage)
            crash.finish_files(self._storage, seals_all=True)
            forgotten = forget.forget(self._storage, names) if names else 0
            crash.finish_files(self._storage)
            self._storage.index_folder.drop_all()
            return Removal(forgotten, Purge(self._storage, self._settings()).run() if purge else 0)

    def unforget(self, *urls: str, prefix: bool = False) -> None:
        """Let the next crawl fetch these again."""
        names = self._names(urls, prefix)
        known = self._catalog.tombstones.names()
        if unknown := next((name for name in names if name not in known), None):
            raise UsageError(
                f"{unknown} was not forgotten under that name; these were: {' '.join(known[:10]) or 'none'}."
            )
        with self._storage.writing(), storage_errors(self._folder):
            crash.after_crash(self._storage)
            crash.finish_files(self._storage, seals_all=True)
            forget.remember(self._storage, names)
            crash.finish_files(self._storage)

    def ping(self, *urls: str) -> dict[str, str]:
        """Have these visited soon, by whatever crawl is running or runs next. Gives `queued`, or why not."""
        catalog = self._catalog
        scope = self._scope()
        outcomes = {}
        offers = []
        for url, _ in map(typed_url, urls):
            entry = catalog.urls.get(known_as := why.stored_form(catalog, scope, url))
            if entry and entry.outcome in RULINGS:  # The rule is not at hand here.
                outcomes[url] = entry.outcome
                continue
            if entry and entry.outcome not in NOT_ADMITTED:
                offer = entry.as_offer("retry")
            else:
                offer = entry.as_offer() if entry else Offer(known_as, "page", "ping", UNLINKED + 1)
            refusal = scope.refusal(offer)
            outcomes[url] = refusal.outcome if refusal else QUEUED
            offers += [] if refusal else [offer]
        catalog.inbox.post(offers, scope.settings)
        return outcomes

    def copy(
        self,
        directory: str | os.PathLike[str],
        *,
        catalog: str | None = None,
        archive: str | os.PathLike[str] | None = None,
    ) -> Copied:
        """Make a new collection in `directory`, with its catalog and archive there too unless they are given."""
        places = read_options(SETTINGS, {"catalog": catalog, "archive": archive})
        with storage_errors(Folder(directory)):
            return copy(self._storage, Location(os.fspath(directory), **places))

    def _names(self, urls: tuple[str, ...], prefix: bool) -> list[str]:
        scope = self._scope()
        names = []
        for url, _ in map(typed_url, urls):
            is_glob = url.endswith("/*") and "?" not in url and not self._catalog.urls.get(url)
            if is_glob or prefix:
                names.append((url[:-1] if is_glob else url) + AND_ALL_UNDER)
            else:
                names.append(why.stored_form(self._catalog, scope, url))
        return names
