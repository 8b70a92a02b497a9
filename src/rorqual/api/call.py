"""One call of a crawl, from its checked arguments to its result."""

import os
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from rorqual.api import advice
from rorqual.api.follower import Follower, OnPage
from rorqual.api.observer import Caller
from rorqual.api.results import Interrupted, Plan, Progress, Result
from rorqual.engine import recovery
from rorqual.engine.configure import configure
from rorqual.engine.crew import pickled
from rorqual.engine.job import Job
from rorqual.engine.prepare import Preparation, seed_entries
from rorqual.engine.supervisor import Supervisor
from rorqual.model.errors import UsageError
from rorqual.model.options import read_options
from rorqual.model.secrets import without_secrets
from rorqual.model.settings import CALL_BOUNDS, SETTINGS, Bounds
from rorqual.model.units import format_moment
from rorqual.policy.addresses import literal_address
from rorqual.policy.scope import Rule
from rorqual.policy.urls import host_of, name_of, origin_of, site_of, typed_url
from rorqual.read.document import Reader
from rorqual.store import settings_file
from rorqual.store.archive.reader import ArchiveReader
from rorqual.store.catalog import Catalog
from rorqual.store.folder import DEFAULT, Folder, storage_errors
from rorqual.views.page import Source
from rorqual.views.status import counts_of


@dataclass
class Hooks:
    on_page: OnPage | None = None
    stop: Callable[[Progress], object] | None = None
    on_start: Callable[[Plan], object] | None = None
    on_progress: Callable[[Progress], object] | None = None
    rules: Sequence[Rule] = ()
    readers: Sequence[Reader] = ()
    is_cancelled: Callable[[], bool] = field(default=lambda: False)


class Call:
    def __init__(
        self,
        seeds: str | Iterable[str],
        directory: str | os.PathLike[str] | None,
        options: Mapping[str, Any],
        hooks: Hooks,
    ) -> None:
        options = dict(options)
        self._hooks, self._is_default_folder = hooks, directory is None
        self._folder = Folder(DEFAULT if directory is None else directory)
        self._retry_failed = bool(options.pop("retry_failed", False))
        self._sites = settings_file.read_sites(options.pop("sites", {}))
        self._given = read_options(SETTINGS | CALL_BOUNDS, options)
        self._bounds = Bounds(**{name: self._given.pop(name) for name in CALL_BOUNDS if name in self._given})
        typed = dict(map(typed_url, [seeds] if isinstance(seeds, str) else map(str, seeds)))
        self._seeds = list(typed)
        self._take_credentials({url: login for url, login in typed.items() if login})

    def run(self) -> Result:
        folder = self._folder
        if not folder.catalog.exists():
            if not self._seeds:
                raise UsageError(f"There is no crawl to resume in {folder.name}; give a URL to start from.")
            configure(folder, self._given, self._sites, self._seeds)  # A mistake should leave no folder behind.
        with folder.writing() as lock, Catalog.open(folder.catalog) as catalog:
            self._started = time.monotonic()
            with storage_errors(folder):
                job, preparation, plan = self._prepare(catalog)
            self._scope_in_words = plan.scope
            if self._hooks.on_start:
                self._hooks.on_start(plan)
            return self._crawl(catalog, job, preparation, lock)

    def _prepare(self, catalog: Catalog) -> tuple[Job, Preparation, Plan]:
        folder, hooks, known = self._folder, self._hooks, catalog.seeds.given()
        if not known and not self._seeds:
            raise UsageError(f"The crawl in {folder.name} has no seeds yet; give a URL to start from.")
        self._check_site(catalog)
        configuration = configure(folder, self._given, self._sites, self._seeds or known)
        earlier = catalog.runs.last()
        job = Job(
            str(folder.path),
            (earlier or catalog.runs.begin(time.time())).id,
            configuration.settings,
            self._bounds,
            configuration.cookies,
            tuple(hooks.rules),
            tuple(hooks.readers),
            is_paced=bool(hooks.on_page or hooks.stop),
        )
        pickled(job)
        notes = recovery.after_crash(folder, catalog)
        configuration.save(folder)
        preparation = Preparation(job, catalog)
        preparation.prepare(self._seeds, retry_failed=self._retry_failed)
        self._seeds = self._seeds or known
        scope, inherited = advice.scope_in_words(preparation.scope()), without_secrets(configuration.inherited)
        return (
            job,
            preparation,
            Plan(job.run, earlier is not None, len({*known, *self._seeds}), scope, inherited, notes),
        )

    def _crawl(self, catalog: Catalog, job: Job, preparation: Preparation, lock: int) -> Result:
        hooks, run = self._hooks, catalog.runs.last()
        source = Source(catalog, ArchiveReader(self._folder.archive))
        follower = Follower(source, preparation.scope(), hooks.on_page) if hooks.on_page else None
        caller = Caller(catalog, follower, hooks.stop, hooks.on_progress, hooks.is_cancelled)
        has_work = preparation.reconsider() or catalog.hosts.has_work(urgent_only=False)
        if run and run.finished and not has_work and not (follower and follower.has_backlog()):
            return self._result(catalog, preparation, "already-finished", caller)
        catalog.runs.mark(job.run, None)
        try:
            reason = Supervisor(job, self._folder, catalog, preparation).run(lock, caller)
        except KeyboardInterrupt:
            catalog.runs.mark(job.run, "interrupted")
            raise Interrupted(self._result(catalog, preparation, "interrupted", caller)) from None
        if reason == "finished" and catalog.urls.postponed_pages():
            reason = "postponed"
        catalog.runs.mark(job.run, reason, time.time() if reason == "finished" else None)
        return self._result(catalog, preparation, reason, caller)

    def _result(self, catalog: Catalog, preparation: Preparation, reason: str, caller: Caller) -> Result:
        tally, counts, run = catalog.workers.total(), counts_of(catalog), catalog.runs.last()
        assert run is not None
        scope = preparation.scope()
        notes = advice.about_seeds(catalog, self._seeds) or advice.about_scope(catalog, scope, self._seeds)
        if (in_words := advice.scope_in_words(scope)) != self._scope_in_words:
            notes.append(f"A seed redirected, so the scope became {in_words}.")
        return Result(
            directory=self._folder.name,
            run=run.id,
            stop_reason=reason,
            elapsed=round(time.monotonic() - self._started, 3),
            pages=tally.pages,
            assets=tally.assets,
            bytes=tally.bytes,
            errors=tally.errors,
            items=caller.items,
            total_pages=counts.pages,
            statuses=counts.statuses,
            failed=counts.failed,
            refused=counts.refused,
            remaining=counts.remaining,
            finished=format_moment(run.finished, "seconds") if run.finished else None,
            got_seeds=any(entry.status for entry in seed_entries(catalog, self._seeds)),
            notes=notes + advice.about_rules(catalog, counts.refused),
        )

    def _take_credentials(self, logins: Mapping[str, str]) -> None:
        """`https://user:password@host/` is another way to write --auth."""
        if len({*logins.values(), *filter(None, [self._given.get("auth")])}) > 1:
            raise UsageError(
                'The seeds carry different logins; give each in its [site."HOST"] section of rorqual.toml.'
            )
        for login in set(logins.values()):
            self._given["auth"] = login if ":" in login else f"{login}:"
            self._given.setdefault("credential_hosts", tuple(dict.fromkeys(map(origin_of, logins))))

    def _check_site(self, catalog: Catalog) -> None:
        """Two unrelated crawls started in one working folder should not end up in one collection."""
        sites = {_site(seed.url) for seed in catalog.seeds.after()} if self._is_default_folder else set()
        if sites and (stranger := next((url for url in self._seeds if _site(url) not in sites), None)):
            raise UsageError(
                f"./{DEFAULT} already holds a crawl of {min(sites)}; to add {stranger} to it say '-d {DEFAULT}', "
                "or keep it apart with '-d ANOTHER-FOLDER'."
            )


def _site(url: str) -> str:
    host = host_of(url)
    return host if literal_address(name_of(host)) else site_of(host)
