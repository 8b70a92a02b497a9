"""What the steps of a worker's loop share, and what a feature's hooks are given."""

from functools import cached_property
from typing import TYPE_CHECKING

from rorqual.engine.capture.guard import ReadGuard
from rorqual.engine.job import Job
from rorqual.engine.worker.budgets import Budgets
from rorqual.engine.worker.frontier import Frontier
from rorqual.engine.worker.held_headers import HeldHeaders
from rorqual.engine.worker.hooks import Hooks
from rorqual.engine.worker.hosts.cookies import SiteCookies
from rorqual.engine.worker.hosts.dns import Dns
from rorqual.engine.worker.lease import Lease
from rorqual.engine.worker.pending import Pending
from rorqual.engine.worker.robots import RobotsCache
from rorqual.fetch.wakeup import Wakeup
from rorqual.model.request_spec import RequestSpec
from rorqual.policy.scope import Forgotten, Roots, Scope
from rorqual.policy.withholding import has_marks, is_withheld
from rorqual.process.watchdog import STRIKES_OUT, Watchdog, note_path
from rorqual.store.archive.writer import WarcWriter, describe
from rorqual.store.folder import Folder
from rorqual.store.storage import Storage

if TYPE_CHECKING:
    from rorqual.engine.logins.redactor import Redactor
    from rorqual.engine.worker.evidence.gatherer import Evidence


class WorkerParts:
    def __init__(self, job: Job, storage: Storage, lease: Lease) -> None:
        catalog = storage.catalog
        settings = job.settings
        job.install_fetchers()
        if catalog.file:
            catalog.file.tune_for_a_worker()
        self.job = job
        self.storage = storage
        self.lease = lease
        self.hooks: list[Hooks] = []  # Added by the features, once the parts that they need exist.
        self.wakeup = Wakeup()
        self.pending = Pending(catalog, storage.archive)
        scope = Scope(settings, Roots(), Forgotten(catalog.tombstones.names()), job.rules, catalog.sources.delegated())
        self.frontier = Frontier(
            catalog,
            self.pending,
            scope,
            job.order,
            lease.now,
            self.hooks,
            bool(job.rules),
            groups_refusals=bool(catalog.file),
        )
        self.budgets = Budgets(job, catalog)
        self.dns = Dns(job, catalog)
        self.robots = RobotsCache(self.pending)
        self.redactor = _redactor(job, storage.folder) if job.is_logged_in else None
        self.held_headers = HeldHeaders(storage.folder.scratch)
        self.cookies = SiteCookies(job, catalog, self.redactor.session if self.redactor else None)
        self.writer = WarcWriter(
            storage.files, lambda: catalog.warcs.claim(job.worker), settings.warc_size, describe(settings)
        )
        self.watchdog = Watchdog(note_path(storage.folder.scratch, job.worker))
        self.guard = ReadGuard(self.watchdog, catalog.workers.struck_out(STRIKES_OUT))

    def notice_login(self) -> None:
        """A callback that gives a password or a credential makes the crawl a logged-in one half way."""
        if self.redactor is None and self.job.is_paced and self.storage.folder.cookies.exists():
            self.redactor = _redactor(self.job, self.storage.folder)
            self.cookies.move_to(self.redactor.session)

    def revealed(self, spec: RequestSpec) -> RequestSpec | None:
        """The request with its secrets, or None if they are not here."""
        whole = self.held_headers.revealed(spec)
        if whole is None or not (is_withheld(whole) or has_marks(whole)):
            return whole
        self.notice_login()
        return self.redactor.session.revealed(whole) if self.redactor else None

    @cached_property
    def evidence(self) -> "Evidence":
        """Loaded at the first suspect, which a static site never has."""
        from rorqual.engine.worker.evidence.gatherer import Evidence  # noqa: PLC0415

        return Evidence(self.storage, self.pending, self.frontier)


def _redactor(job: Job, folder: Folder) -> "Redactor":
    from rorqual.engine.logins.redactor import redactor_for  # noqa: PLC0415

    return redactor_for(job, folder)
