"""Steering a crawl while it runs, in whatever process or on whatever machines."""

from collections.abc import Callable, Iterable
from typing import Any

from rorqual.model.errors import UsageError
from rorqual.model.options import read_options
from rorqual.model.records import Seed
from rorqual.model.settings import SETTINGS, Settings
from rorqual.policy.following import seed_offers
from rorqual.policy.routes import typed_address
from rorqual.policy.urls import typed_url
from rorqual.store import settings_file
from rorqual.store.catalog.calls import Call
from rorqual.store.storage import Storage
from rorqual.views.reports.status import state_of, workers_of


class Steering:
    """Each method raises UsageError unless a crawl is running. Workers obey within about a second."""

    def __init__(self, storage: Storage) -> None:
        self._storage = storage
        self._catalog = storage.catalog

    @property
    def is_running(self) -> bool:
        """Paused or not."""
        catalog = self._catalog
        call = catalog.calls.last()
        if call is None or call.stop_reason:  # If something holds the lock now, it is an import or the like.
            return False
        return state_of(self._storage, workers_of(catalog, catalog.database.now())) in ("running", "paused")

    def pause(self) -> None:
        """Start no more requests. The crawl's processes stay, and --max-time runs on."""
        self._amend(lambda call: call._replace(is_paused=True))

    def resume(self) -> None:
        self._amend(lambda call: call._replace(is_paused=False))

    def stop(self) -> None:
        """Have it save and end, with the `stop_reason` stopped."""
        self._amend(lambda call: call._replace(stop_reason="stopped"))

    def add(self, seeds: Iterable[str] = (), *, exclude: Iterable[str] = ()) -> None:
        """More seeds and exclusions, which the collection keeps."""
        urls = urls_without_logins(seeds)
        patterns = read_options(SETTINGS, {"exclude": list(exclude)})["exclude"]
        self._amend(lambda call: call._replace(exclude=[*dict.fromkeys([*call.exclude, *patterns])]))
        if patterns:
            path = self._storage.folder.settings
            settings_file.save(path, {"exclude": (*dict.fromkeys([*self._settings().exclude, *patterns]),)}, {})
            self._storage.publish()
        with self._catalog.transaction():
            added = self._catalog.seeds.add([Seed(url) for url in urls])
            scope = self._catalog.scope(self._settings())
            offers = [offer for seed in added for offer in seed_offers(seed.url, scope.settings)]
            self._catalog.inbox.post([each._replace(refusal=scope.refusal(each)) for each in offers], scope.settings)

    def resume_options(self) -> dict[str, Any]:
        """The options for a `BackgroundCrawl` that goes on as the last crawl did. This needs none to be running."""
        call = self._catalog.calls.last()
        if call and (call.has_own_code or call.is_paced):
            raise UsageError("This crawl ran with rules, readers or callbacks of a program; go on with that program.")
        return {**(call.bounds if call else {}), "exclude": self._settings().exclude}

    def _settings(self) -> Settings:
        return settings_file.settings(self._storage.folder.settings)

    def _amend(self, change: Callable[[Call], Call]) -> None:
        if not (self.is_running and self._catalog.calls.amend(change)):
            raise UsageError(f"No crawl is running in {self._storage.name}.")


def urls_without_logins(seeds: Iterable[str]) -> list[str]:
    typed = {typed_address(seed): typed_url(seed)[1] for seed in seeds}
    if any(typed.values()):
        raise UsageError("A seed with a login needs `rorqual crawl`, which keeps the login out of the collection.")
    return list(typed)
