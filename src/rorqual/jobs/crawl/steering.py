"""Steering a crawl while it runs, in whatever process or on whatever machines."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from rorqual.engine.job import READMISSIONS
from rorqual.jobs.crawl import exclusions
from rorqual.model.errors import UsageError
from rorqual.model.options import read_options
from rorqual.model.records import Seed
from rorqual.model.settings import SETTINGS, Settings
from rorqual.policy.following import seed_offers
from rorqual.policy.routes import typed_address
from rorqual.policy.urls import typed_url
from rorqual.store import dashboard_file, settings_file
from rorqual.store.catalog.calls import Call
from rorqual.store.storage import Storage
from rorqual.views.reports.status import state_of, workers_of


class Steering:
    """`pause`, `resume`, `stop` and `add` raise UsageError unless a crawl is running. Workers obey in about 1 s."""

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

    @property
    def is_paused(self) -> bool:
        call = self.last_call()
        return call is not None and call.is_paused and self.is_running

    @property
    def is_busy(self) -> bool:
        """Whether any job is writing, as a crawl still is for a moment after it was stopped."""
        return self._storage.is_being_written()

    @property
    def is_resumable(self) -> bool:
        """False if the last crawl needs a program's rules, readers or callbacks."""
        call = self.last_call()
        return not (call and (call.has_own_code or call.is_paced))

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
            self.save_settings({"exclude": (*dict.fromkeys([*self._settings().exclude, *patterns]),)})
            # If one is removed before the next call, its settings alone would not tell it to judge the links anew.
            self._catalog.facts.take_numbers(READMISSIONS)
        self.add_seeds(urls)

    def add_seeds(self, seeds: Iterable[str]) -> bool:
        """For the crawl that is running, or the next. False if none is new."""
        urls = urls_without_logins(seeds)
        with self._catalog.transaction():
            added = self._catalog.seeds.add([Seed(url) for url in urls])
            scope = self._catalog.scope(self._settings())
            offers = [offer for seed in added if not seed.via for offer in seed_offers(seed.url, scope.settings)]
            self._catalog.inbox.post([each._replace(refusal=scope.refusal(each)) for each in offers], scope.settings)
        dashboard_file.note_removed_seeds(self._storage.folder, self._catalog.seeds.given_and_removed())
        return bool(added)

    def remove_seed(self, url: str) -> bool:
        """From the next call on. Its pages stay in the collection. False if it is no seed."""
        was_seed = self._catalog.seeds.remove(url)
        dashboard_file.note_removed_seeds(self._storage.folder, self._catalog.seeds.given_and_removed())
        return was_seed

    def seeds(self) -> list[str]:
        return self._catalog.seeds.given()

    def seeds_with_redirects(self) -> dict[str, list[str]]:
        return {url: [each.url for each in ends] for url, ends in self._catalog.seeds.with_redirects().items()}

    def preview(self, patterns: Sequence[str]) -> exclusions.Preview:
        return exclusions.preview(self._catalog, patterns)

    def saved_settings(self) -> dict[str, Any]:
        return settings_file.load(self._storage.folder.settings)[0]

    def save_settings(self, values: Mapping[str, Any]) -> None:
        """For the next call. None removes a setting."""
        if values:
            settings_file.save(self._storage.folder.settings, values, {})
            self._storage.publish()

    def last_call(self) -> Call | None:
        return self._catalog.calls.last()

    def call_number(self) -> int:
        """0 before the first."""
        return self._catalog.calls.next_id() - 1

    def used_of_bounds(self) -> dict[str, Any]:
        """By the last call, until now."""
        call = self.last_call()
        tally = self._catalog.workers.total()
        seconds = self._catalog.database.now() - call.started if call else 0.0
        return {"max_pages": tally.spent, "max_bytes": tally.bytes, "max_time": seconds, "goal": tally.relevant}

    def _settings(self) -> Settings:
        return settings_file.settings(self._storage.folder.settings)

    def _amend(self, change: Callable[[Call], Call]) -> None:
        if not (self.is_running and self._catalog.calls.amend(change)):
            raise UsageError(f"No crawl is running in {self._storage.name}.")


def urls_without_logins(seeds: Iterable[str]) -> list[str]:
    typed = {typed_address(seed): typed_url(seed)[1] for seed in seeds}
    if any(typed.values()):
        raise UsageError("A seed is saved, so it cannot have a password in it; give the login apart from it.")
    return list(typed)
