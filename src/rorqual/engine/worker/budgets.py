"""Limits on pages that hold across workers. A worker reserves a few pages at each commit."""

from rorqual.engine.job import PAGE_CEILING, Job
from rorqual.engine.worker.hosts.host import Host
from rorqual.model.outcomes import FAILURES, WHOLE
from rorqual.model.records import Tally
from rorqual.model.vocabulary import DOCUMENTS, Role
from rorqual.store.catalog import Catalog

_CALL = "*"
_UNLIMITED = 2**62
_PLENTY = 1000


class Budget:
    """Invariant: pages committed, plus all workers' reservations, never exceed the limit."""

    def __init__(self, limit: int, *, keeps_stock: bool = False) -> None:
        self.limit = limit
        self._keeps_stock = keeps_stock
        self.left = limit  # As of the last commit, less what this worker has taken since.
        self.is_exhausted = False
        self.was_short = False
        self.tickets = 0  # Pages that may be started before the next commit.
        self.in_flight = 0
        self.used = 0  # Tickets taken since the last commit.
        self.denied = 0  # Hosts that have found none since then.
        self.reserved = 0  # As the catalog has it.

    def renew(self, spent: int, others: int, ceiling: int, workers: int) -> int:
        """Size the reservation by demand, so that a worker with a slow host hoards none."""
        self.is_exhausted = spent >= self.limit
        self.left = self.limit - spent - self.in_flight
        free = max(0, min(self.limit, ceiling) - spent - others - self.in_flight)
        # Far from the limit a stock harms nobody, and after a lull it saves the commits in which demand would build up.
        stock = free // (8 * workers) if self._keeps_stock and free > _PLENTY else 0
        self.tickets = min(max(2 * self.used + self.denied, stock), free, max(self.denied, free // workers))
        self.was_short = self.tickets < self.denied
        self.used = 0
        self.denied = 0
        return self.tickets + self.in_flight


class Budgets:
    def __init__(self, job: Job, catalog: Catalog) -> None:
        self._job = job
        self._catalog = catalog
        self._all: dict[str, Budget] = {}
        self.call: Budget | None = None
        if job.bounds.max_pages or job.is_paced:
            self.call = Budget(job.bounds.max_pages or _UNLIMITED, keeps_stock=not job.is_paced)
            self._all[_CALL] = self.call
        self.tally = Tally()
        self._bytes_of_others = 0
        self._relevant_of_others = 0

    @property
    def pages_are_spent(self) -> bool:
        return bool(self.call and self.call.is_exhausted) or self.goal_is_met

    @property
    def goal_is_met(self) -> bool:
        goal = self._job.bounds.goal
        return goal is not None and self._relevant_of_others + self.tally.relevant >= goal

    @property
    def bytes_are_spent(self) -> bool:
        limit = self._job.bounds.max_bytes
        return limit is not None and self._bytes_of_others + self.tally.bytes >= limit

    def of_site(self, host: Host) -> Budget | None:
        limit = host.settings.max_site_pages
        return self._all.setdefault(host.site, Budget(limit)) if limit else None

    def binding(self, host: Host) -> list[Budget]:
        return [budget for budget in (self.call, self.of_site(host)) if budget]

    def has_no_page_for(self, host: Host) -> bool:
        return self.goal_is_met or any(budget.left <= 0 for budget in self.binding(host))

    def take(self, host: Host) -> None:
        host.charged_active += 1
        for budget in self.binding(host):
            budget.tickets -= 1
            budget.left -= 1
            budget.used += 1
            budget.in_flight += 1

    def finish(self, host: Host, *, counts: bool) -> None:
        host.charged_active -= 1
        host.state.pages += counts
        self.tally.spent += counts
        for budget in self.binding(host):
            budget.in_flight -= 1

    def count_bytes(self, host: Host, size: int) -> None:
        host.state.bytes += size
        self.tally.bytes += size

    def count(self, role: Role, outcome: str, status: int | None) -> None:
        """Note a URL's final outcome. A missing sitemap or probe is no error."""
        if role in (*DOCUMENTS, Role.ASSET):
            has_come = status is not None and outcome in WHOLE
            self.tally.pages += has_come and role in DOCUMENTS
            self.tally.assets += has_come and role == Role.ASSET
            self.tally.errors += outcome in FAILURES or (status or 0) >= 400

    def renew(self, workers: int) -> None:
        """Inside a transaction, once this worker's tally and hosts are committed."""
        catalog = self._catalog
        worker = self._job.worker
        if not self._all and not self._job.bounds.max_bytes and not self._job.bounds.goal:
            return
        total = catalog.workers.total()
        self._bytes_of_others = total.bytes - self.tally.bytes
        self._relevant_of_others = total.relevant - self.tally.relevant
        if not self._all or not catalog.database.try_locks(["allowances"]):
            return
        for name, budget in list(self._all.items()):
            is_call = name == _CALL
            if not is_call and not (budget.used or budget.denied or budget.reserved or budget.is_exhausted):
                del self._all[name]
                continue
            # In this order, or a worker that leaves in between would be counted in neither.
            others = catalog.workers.reserved_by_others(name, worker)
            spent = catalog.workers.total().spent if is_call else catalog.hosts.pages_of_site(name)
            ceiling = catalog.facts.get(PAGE_CEILING, 0) if is_call and self._job.is_paced else _UNLIMITED
            reserved = budget.renew(spent, others, ceiling, workers)
            if reserved != budget.reserved:
                budget.reserved = reserved
                catalog.workers.reserve(name, worker, reserved)

    def forget_site(self, site: str) -> None:
        if site in self._all and self._all[site].is_exhausted and not self._all[site].reserved:
            del self._all[site]
