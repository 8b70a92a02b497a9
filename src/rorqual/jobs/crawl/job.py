"""One call of a crawl, from its checked arguments to its result."""

import logging
import os
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from typing import TYPE_CHECKING, Any

from rorqual.engine.job import Job
from rorqual.engine.supervisor.housekeeping import Housekeeping
from rorqual.engine.supervisor.local_pool import LocalPool, pickled
from rorqual.engine.supervisor.loop import Supervisor, WorkerPool
from rorqual.engine.supervisor.preparation import Preparation
from rorqual.engine.supervisor.recovery import crash
from rorqual.jobs.crawl import advice, extending, ordering, suffixes
from rorqual.jobs.crawl.configure import Configuration, Unsaved, configure
from rorqual.jobs.crawl.observer import Caller
from rorqual.jobs.crawl.results import Interrupted, Plan, Progress, Result
from rorqual.model import places
from rorqual.model.errors import UnavailableError, UsageError
from rorqual.model.options import read_options
from rorqual.model.secrets import PLACES, without_secrets
from rorqual.model.settings import CALL_BOUNDS, SETTINGS, Bounds, Settings
from rorqual.model.units import format_moment
from rorqual.policy.addresses import literal_address
from rorqual.policy.schemes import admit_schemes
from rorqual.policy.scope import Rule
from rorqual.policy.urls import host_of, name_of, origin_of, site_of, typed_url
from rorqual.read.document import Reader
from rorqual.store import logins, privacy, settings_file
from rorqual.store.catalog import Catalog, calls
from rorqual.store.catalog.runs import Run
from rorqual.store.database.migrations import NoCollection
from rorqual.store.folder import DEFAULT, Folder, storage_errors
from rorqual.store.storage import Location, Storage, files_at
from rorqual.views.reports.status import changes_in, counts_of

if TYPE_CHECKING:
    from rorqual.fetch.protocols.own import Fetcher
    from rorqual.jobs.crawl.callback import CallbackRunner, OnPage
    from rorqual.jobs.crawl.revisits import Revisits

log = logging.getLogger("rorqual")


@dataclass
class Hooks:
    on_page: "OnPage | None" = None
    stop: Callable[[Progress], object] | None = None
    on_start: Callable[[Plan], object] | None = None
    on_progress: Callable[[Progress], object] | None = None
    rules: Sequence[Rule] = ()
    readers: Sequence[Reader] = ()
    fetchers: "Mapping[str, Fetcher] | None" = None
    is_cancelled: Callable[[], bool] = field(default=lambda: False)


class CrawlJob:
    def __init__(
        self,
        seeds: str | Iterable[str],
        directory: str | os.PathLike[str] | None,
        options: Mapping[str, Any],
        hooks: Hooks,
        revisits: "Revisits | None" = None,
        unsaved: Unsaved | None = None,
    ) -> None:
        self._unsaved = unsaved
        self._revisits = revisits
        options = dict(options)
        self._hooks = hooks
        self._is_default_folder = directory is None
        self._folder = Folder(DEFAULT if directory is None else directory)
        self._retry_failed = bool(options.pop("retry_failed", False))
        self._without_code = bool(options.pop("without_code", False))
        self._ray_address = options.pop("ray", None)
        self._sites = settings_file.read_sites(options.pop("sites", {}))
        self._own = extending.own_code(hooks.rules, hooks.readers, hooks.fetchers, options)
        self._given = read_options(SETTINGS | CALL_BOUNDS, options)
        self._bounds = Bounds(**{name: self._given.pop(name) for name in CALL_BOUNDS if name in self._given})
        words = [seeds] if isinstance(seeds, str) else list(map(str, seeds))
        saved = self._saved()
        words, self._suffixes = suffixes.split(words, self._given, saved)
        admit_schemes([*(saved | self._given).get("fetcher", ()), *self._own.fetchers])
        ordering.tidy_examples(self._given)
        typed = dict(map(typed_url, words))
        self._seeds = list(typed)
        self._take_credentials({url: login for url, login in typed.items() if login})

    def run(self) -> Result:
        with self._open() as storage, storage.writing() as lock:
            self._started = time.monotonic()
            with storage_errors(self._folder):
                job, preparation, plan = self._prepare(storage)
            self._scope_in_words = plan.scope
            if self._hooks.on_start:
                self._hooks.on_start(plan)
            return self._crawl(storage, job, preparation, lock)

    def _saved(self) -> dict[str, Any]:
        return settings_file.load(self._folder.settings)[0]

    def _open(self) -> Storage:
        """A mistake should leave no folder and no schema behind."""
        folder = self._folder
        saved = Location.of(self._folder)
        location = saved._replace(**{name: self._given[name] for name in PLACES if name in self._given})
        if folder.catalog.exists() if location.catalog else saved.catalog:
            raise UsageError(f"{folder.name} has its catalog elsewhere; move a collection with `rorqual copy`.")
        if not location.catalog and (self._ray_address or self._given.get("workers") == 0):
            raise UsageError("Workers on other machines (--ray, --workers 0) need --catalog postgresql://...")
        if self._ray_address:
            from rorqual.engine.supervisor import ray_pool

            self._ray = ray_pool.connect(self._ray_address)
        try:
            return Storage(location)
        except NoCollection:
            name = location.without_passwords().catalog
            if saved.catalog and saved.without_passwords().catalog != name:
                raise UsageError(f"{folder.name} has its catalog elsewhere; move it with `rorqual copy`.") from None
            self._seeds = self._seeds or list(self._given.get("like", ()))
            self._seeds = self._seeds or suffixes.starting_points([*self._suffixes, *self._given.get("suffix", ())])
            if not self._seeds:
                raise UsageError(
                    f"There is no crawl to resume in {name or folder.name}; give a URL to start from."
                ) from None
        configuration = configure(folder, self._given, self._sites, self._seeds, self._unsaved)
        self._check_settings(configuration.settings)
        if location.archive and places.is_bucket(location.archive):
            files_at(location.archive, folder).check()
        if configuration.logs_in:
            with storage_errors(folder):
                privacy.make_private(folder.path)
        return Storage(location, create=True)

    def _prepare(self, storage: Storage) -> tuple[Job, Preparation, Plan]:
        folder = self._folder
        catalog = storage.catalog
        hooks = self._hooks
        known = catalog.seeds.given()
        if not known and not self._seeds and not (self._revisits and catalog.runs.last()):
            raise UsageError(f"The crawl in {folder.name} has no seeds yet; give a URL to start from.")
        self._check_site(catalog)
        if catalog.server and not folder.settings.exists():
            storage.fetch_settings()
        self._given |= suffixes.settings_for(self._suffixes, self._given, self._saved())
        self._given |= extending.settings_for(self._own, self._given, self._saved())
        configuration = configure(folder, self._given, self._sites, self._seeds or known, self._unsaved)
        if configuration.settings.workers == 0 and not catalog.server:
            raise UsageError(f"{folder.settings}: workers = 0 needs a catalog that others can join.")
        self._check_settings(configuration.settings)
        self._lacking = [] if self._without_code else extending.left_behind(catalog, self._own, configuration.settings)
        if self._lacking and not self._is_idle(catalog, configuration):
            raise extending.cannot_go_on(self._lacking)
        for warning in advice.about_cookies(configuration.cookies, time.time()):
            log.warning("%s", warning, extra={"event": "cookies-expired"})
        storage.prepare_archive()
        is_logged_in = logins.secure(folder, catalog, storage.files.path, logs_in=configuration.logs_in)
        if is_logged_in:
            configuration.open_session(folder)
        notes = crash.after_crash(storage, takes_over=True)
        configuration.save(folder)
        storage.publish()
        with catalog.transaction():
            earlier = catalog.runs.last()
            run = earlier if earlier and self._resumes(catalog, earlier) else self._begin_run(catalog)
            job = Job(
                storage.location._replace(directory=str(folder.path)),
                run.id,
                catalog.calls.next_id(),
                configuration.settings,
                self._bounds,
                configuration.cookies,
                self._own,
                is_paced=bool(hooks.on_page or hooks.stop),
                run_started=run.recrawl_started,
                is_logged_in=is_logged_in,
            )
            pickled(job)
            preparation = Preparation(job, storage)
            if not self._lacking:
                extending.remember(catalog, self._own, job.settings)
                preparation.prepare(self._seeds, retry_failed=self._retry_failed)
            if self._revisits and (run is not earlier or self._revisits.all):
                offers = self._revisits.offers(storage, job.settings, run.started)
                preparation.revisit(offers, is_new_run=run is not earlier)
                notes += [self._revisits.in_words(run.started)] if run is not earlier else []
        self._seeds = self._seeds or known
        scope = advice.scope_in_words(preparation.crawl.scope())
        inherited = without_secrets(configuration.inherited)
        return job, preparation, Plan(job.run, run is earlier, len({*known, *self._seeds}), scope, inherited, notes)

    def _is_idle(self, catalog: Catalog, configuration: Configuration) -> bool:
        """Whether the crawl has finished and this call asks for no more, so that no link will be judged."""
        run = catalog.runs.last()
        if run is None or not run.finished or not self._resumes(catalog, run) or self._revisits:
            return False
        has_changes = configuration.changes.keys() - {"workers"} or configuration.site_changes or any(self._own)
        has_new_seeds = not set(self._seeds) <= set(catalog.seeds.given())
        asks_for_more = has_changes or has_new_seeds or self._retry_failed or self._hooks.on_page
        return not (asks_for_more or catalog.hosts.has_work(urgent_only=False) or catalog.urls.postponed_pages())

    def _check_settings(self, settings: Settings) -> None:
        extending.check_installed(settings, self._own)
        ordering.check(settings, self._bounds, is_order_given=bool(self._own.order or "order" in self._given))

    def _resumes(self, catalog: Catalog, run: Run) -> bool:
        """A recrawl that has made its revisits is over, even if a bound left new links for later."""
        if not self._revisits:
            return run.kind in ("crawl", "recrawl")
        has_revisits = catalog.urls.has_queued_revisits() or catalog.inbox.has_mail()
        return run.kind == "recrawl" and not run.finished and has_revisits

    def _begin_run(self, catalog: Catalog) -> Run:
        return catalog.runs.begin(catalog.database.now(), "recrawl" if self._revisits else "crawl")

    def _crawl(self, storage: Storage, job: Job, preparation: Preparation, lock: int) -> Result:
        catalog = storage.catalog
        hooks = self._hooks
        run = storage.catalog.runs.last()
        follower = _follower(storage, preparation, hooks.on_page) if hooks.on_page else None
        caller = Caller(catalog, follower, hooks.stop, hooks.on_progress, hooks.is_cancelled)
        has_work = preparation.reconsider() or catalog.hosts.has_work(urgent_only=False)
        if run and run.finished and not has_work and not (follower and follower.has_backlog()):
            return self._result(catalog, preparation, "already-finished", caller)
        if self._lacking:  # Recovery or a ping has brought work since.
            raise extending.cannot_go_on(self._lacking)
        catalog.runs.mark(job.run, None)
        has_own_code = job.has_own_code
        call = calls.Call(job.call, job.run, asdict(job.bounds), catalog.database.now(), job.is_paced, has_own_code)
        catalog.calls.open(call)
        if catalog.server and not has_own_code:
            log.info("%s", advice.about_joining(storage.name), extra={"event": "open"})
        housekeeping = Housekeeping(storage)
        pool = self._ray_pool(job) if self._ray_address else LocalPool(job, storage, housekeeping, lock)
        try:
            reason = Supervisor(job, call, storage, housekeeping, pool, caller, leads=True).run()
        except KeyboardInterrupt:
            with suppress(UnavailableError):
                catalog.runs.mark(job.run, "interrupted")
                raise Interrupted(self._result(catalog, preparation, "interrupted", caller)) from None
            raise
        return self._result(catalog, preparation, reason, caller)

    def _ray_pool(self, job: Job) -> WorkerPool:
        from rorqual.engine.supervisor.ray_pool import RayPool
        from rorqual.jobs.crawl.joining import work_on_ray

        return RayPool(self._ray, job, work_on_ray)

    def _result(self, catalog: Catalog, preparation: Preparation, reason: str, caller: Caller) -> Result:
        tally = catalog.workers.total()
        counts = counts_of(catalog)
        run = catalog.runs.last()
        assert run is not None
        scope = preparation.crawl.scope()
        notes = advice.about_seeds(preparation.crawl, self._seeds) or advice.about_scope(catalog, scope, self._seeds)
        if notes and scope.settings.suffix and scope.settings.scope == "domain":
            notes.insert(0, suffixes.needs_seed(scope.settings.suffix[0]))
        if (in_words := advice.scope_in_words(scope)) != self._scope_in_words:
            notes.append(f"A seed redirected or was added, so the scope became {in_words}.")
        notes += preparation.advice(self._seeds, counts.pages)
        notes += extending.notes(catalog, counts.failed | counts.refused)
        seeds = preparation.crawl.entries(self._seeds)
        got_any = bool(tally.pages or tally.assets or not tally.errors)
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
            got_seeds=got_any if self._revisits else any(entry.status for entry in seeds),
            notes=notes,
            changes=changes_in(catalog, run.id) if run.kind == "recrawl" else {},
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


def _follower(storage: Storage, preparation: Preparation, on_page: "OnPage") -> "CallbackRunner":
    from rorqual.jobs.crawl.callback import CallbackRunner

    return CallbackRunner(storage, preparation.crawl.scope(), on_page)


def _site(url: str) -> str:
    host = host_of(url)
    return host if literal_address(name_of(host)) else site_of(host)
