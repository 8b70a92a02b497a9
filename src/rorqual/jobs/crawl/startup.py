"""Making a collection ready for its workers: check, recover, save the settings, then begin or resume a run."""

import logging
import time
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from rorqual.engine.job import Job
from rorqual.engine.supervisor.local_pool import pickled
from rorqual.engine.supervisor.preparation import Preparation
from rorqual.engine.supervisor.recovery import crash
from rorqual.engine.supervisor.reopening import retry_denied
from rorqual.jobs.crawl import advice, suffixes, user_code
from rorqual.jobs.crawl.arguments import CrawlArguments
from rorqual.jobs.crawl.configuration import Configuration
from rorqual.jobs.crawl.owed import queue_owed
from rorqual.jobs.crawl.results import Plan
from rorqual.model.errors import UsageError
from rorqual.model.secrets import without_secrets
from rorqual.model.settings import Settings
from rorqual.model.vocabulary import RunKind
from rorqual.policy.addresses import literal_address
from rorqual.policy.urls import host_of, name_of, site_of
from rorqual.store import dashboard_file, logins, settings_file
from rorqual.store.catalog.runs import Run
from rorqual.store.folder import DEFAULT
from rorqual.store.storage import Storage

if TYPE_CHECKING:
    from rorqual.jobs.crawl.revisits import Revisits

log = logging.getLogger("rorqual")


class Prepared(NamedTuple):
    job: Job
    preparation: Preparation
    plan: Plan
    seeds: list[str]  # Those of this call, or else the collection's.
    missing_code: list[str]  # Earlier calls' rules and readers that this one lacks, and so it must fetch nothing.
    last_capture: int  # Before this call.


class Startup:
    """`revisits` makes it a recrawl."""

    def __init__(self, storage: Storage, arguments: CrawlArguments, revisits: "Revisits | None") -> None:
        self._storage = storage
        self._catalog = storage.catalog
        self._arguments = arguments
        self._folder = arguments.folder
        self._revisits = revisits

    def prepare(self) -> Prepared:
        """All checks come before the first write, so that a refused call changes nothing."""
        known_seeds = self._catalog.seeds.given()
        seeds = self._arguments.seeds or known_seeds
        removed_seeds = self._catalog.seeds.given_and_removed()
        self._check_seeds(seeds)
        configuration = self._configure(seeds)
        missing_code = self._check_code(configuration)
        for warning in advice.about_cookies(configuration.cookies, time.time()):
            log.warning("%s", warning, extra={"event": "cookies-expired"})

        self._storage.prepare_archive()
        archive = self._storage.files.path
        is_logged_in = logins.secure(self._folder, self._catalog, archive, logs_in=configuration.logs_in)
        is_new_session = is_logged_in and configuration.open_session(self._folder)
        notes = crash.after_crash(self._storage, takes_over=True)
        configuration.save(self._folder)
        self._storage.publish()

        with self._catalog.transaction():
            resumed = self._run_to_resume()
            run = resumed or self._begin_run()
            job = self._job(run, configuration, is_logged_in)
            preparation = Preparation(job, self._storage)
            if not missing_code:
                user_code.remember(self._catalog, self._arguments.own_code, job.settings)
                preparation.prepare(self._arguments.seeds, retry_failed=self._arguments.retry_failed)
            if self._arguments.retry_failed:
                notes += queue_owed(preparation.crawl)
            elif is_new_session and configuration.logs_in:
                retry_denied(preparation.crawl)
            notes += self._queue_revisits(preparation, job.settings, run, is_new_run=not resumed)
        if removed_seeds:  # One may have been given again.
            dashboard_file.note_removed_seeds(self._folder, self._catalog.seeds.given_and_removed())
        plan = Plan(
            run=run.id,
            is_resumed=bool(resumed),
            seeds=len({*known_seeds, *seeds}),
            scope=advice.scope_in_words(preparation.crawl.scope()),
            inherited=without_secrets(configuration.inherited),
            notes=notes,
        )
        return Prepared(job, preparation, plan, seeds, missing_code, self._catalog.captures.last_id())

    def _check_seeds(self, seeds: Sequence[str]) -> None:
        if not seeds and not (self._revisits and self._catalog.runs.last()):
            raise UsageError(f"The crawl in {self._folder.name} has no seeds yet; give a URL to start from.")
        if not self._arguments.is_default_folder:
            return
        # Two unrelated crawls started in one working folder should not end up in one collection.
        sites = {_site(seed.url) for seed in self._catalog.seeds.after()}
        if sites and (stranger := next((url for url in self._arguments.seeds if _site(url) not in sites), None)):
            raise UsageError(
                f"./{DEFAULT} already holds a crawl of {min(sites)}; to add {stranger} to it say '-d {DEFAULT}', "
                "or keep it apart with '-d ANOTHER-FOLDER'."
            )

    def _configure(self, seeds: Sequence[str]) -> Configuration:
        arguments = self._arguments
        if self._catalog.server and not self._folder.settings.exists():
            self._storage.fetch_settings()
        saved, _ = settings_file.load(self._folder.settings)
        arguments.given |= suffixes.settings_for(arguments.suffixes, arguments.given, saved)
        arguments.given |= user_code.settings_for(arguments.own_code, arguments.given, saved)
        configuration = arguments.configure(seeds)
        if configuration.settings.workers == 0 and not self._catalog.server:
            raise UsageError(f"{self._folder.settings}: workers = 0 needs a catalog that others can join.")
        arguments.check(configuration.settings)
        return configuration

    def _check_code(self, configuration: Configuration) -> list[str]:
        """Returns what is missing, if the call can do without it."""
        if self._arguments.without_code:
            return []
        missing = user_code.left_behind(self._catalog, self._arguments.own_code, configuration.settings)
        if missing and not self._is_idle(configuration):
            raise user_code.cannot_go_on(missing)
        return missing

    def _is_idle(self, configuration: Configuration) -> bool:
        """Whether the crawl has finished and this call asks for no more, so that no link will be judged."""
        arguments = self._arguments
        catalog = self._catalog
        run = None if self._revisits else self._run_to_resume()
        if run is None or not run.finished:
            return False
        has_new_settings = configuration.changes.keys() - {"workers"} or configuration.site_changes
        has_new_seeds = not set(arguments.seeds) <= set(catalog.seeds.given())
        has_code = any(arguments.own_code) or arguments.callbacks.on_page
        asks_for_more = has_new_settings or has_new_seeds or has_code or arguments.retry_failed
        return not (asks_for_more or catalog.hosts.has_work(urgent_only=False) or catalog.urls.postponed_pages())

    def _run_to_resume(self) -> Run | None:
        """A recrawl that has made its revisits is over, even if a bound left new links for later."""
        run = self._catalog.runs.last()
        if run is None:
            return None
        if not self._revisits:
            return run if run.kind in (RunKind.CRAWL, RunKind.RECRAWL) else None
        has_revisits = self._catalog.urls.has_queued_revisits() or self._catalog.inbox.has_mail()
        return run if run.kind == RunKind.RECRAWL and not run.finished and has_revisits else None

    def _begin_run(self) -> Run:
        kind = RunKind.RECRAWL if self._revisits else RunKind.CRAWL
        return self._catalog.runs.begin(self._catalog.database.now(), kind)

    def _job(self, run: Run, configuration: Configuration, is_logged_in: bool) -> Job:
        arguments = self._arguments
        job = Job(
            self._storage.location._replace(directory=str(self._folder.path)),
            run.id,
            self._catalog.calls.next_id(),
            configuration.settings,
            arguments.bounds,
            configuration.cookies,
            arguments.own_code,
            is_paced=bool(arguments.callbacks.on_page or arguments.callbacks.stop),
            run_started=run.recrawl_started,
            is_logged_in=is_logged_in,
            must_render=configuration.must_render,
            is_for_text=configuration.is_for_text,
        )
        pickled(job)  # Code that cannot be sent to a worker is refused now, before the run is committed.
        return job

    def _queue_revisits(self, preparation: Preparation, settings: Settings, run: Run, *, is_new_run: bool) -> list[str]:
        """Returns the notes for the plan."""
        revisits = self._revisits
        if not revisits or not (is_new_run or revisits.all):
            return []
        preparation.revisit(revisits.offers(self._storage, settings, run.started), is_new_run=is_new_run)
        return [revisits.in_words(run.started)] if is_new_run else []


def _site(url: str) -> str:
    host = host_of(url)
    return host if literal_address(name_of(host)) else site_of(host)
