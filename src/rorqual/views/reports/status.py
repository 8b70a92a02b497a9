"""Where a crawl stands."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

from rorqual.model.records import HostState
from rorqual.model.units import format_duration, format_moment
from rorqual.model.vocabulary import DOCUMENTS, Role, RunKind
from rorqual.policy.history import CHANGES, is_answer
from rorqual.policy.kinds import kind_of
from rorqual.store.catalog import FORMAT_VERSION, Catalog
from rorqual.store.catalog.queries.reports import UrlCount, earlier_answers, other_than_html, url_counts
from rorqual.store.catalog.workers import WorkerState
from rorqual.store.storage import Storage
from rorqual.views.pages.denials import Denials
from rorqual.views.pages.history import Viewpoint, histories
from rorqual.views.pages.latest_visits import latest_visits

HOSTS_SHOWN = 10


@dataclass(frozen=True)
class Counts:
    """What a collection holds. The four kinds go by the last answer, and errors by the latest visit."""

    pages: int
    data: int
    assets: int
    redirects: int
    errors: int
    statuses: dict[int, int]
    failed: dict[str, int]
    refused: dict[str, int]
    remaining: int


@dataclass(frozen=True)
class WorkerStatus:
    """`state` is working, left, or expired (it fell silent). `silent_for` is in seconds."""

    id: int
    state: str
    machine: str
    pid: int | None
    hosts: int
    pages: int
    assets: int
    bytes: int
    errors: int
    silent_for: float


@dataclass(frozen=True)
class SourceStatus:
    """`pages` counts the URLs that it has an answer for. `pulled` is when it was last read to its end."""

    name: str
    pages: int
    pulled: str | None
    sites: list[str]
    delegated: bool


@dataclass(frozen=True)
class Status:
    """`state` is running, paused, finished, stopped (see `stop_reason`) or interrupted."""

    directory: str
    format_version: int
    run: int | None
    state: str
    stop_reason: str | None
    started: str | None
    finished: str | None
    seeds: int
    pages: int
    data: int
    assets: int
    redirects: int
    errors: int
    items: int
    statuses: dict[int, int]
    failed: dict[str, int]
    refused: dict[str, int]
    remaining: int
    waiting: list[str]
    archive_files: int
    archive_bytes: int
    catalog: str
    archive: str
    workers: list[WorkerStatus]
    sources: list[SourceStatus]
    kind: str  # Of the run: crawl, recrawl, import or pull.
    host_pages: dict[str, int]  # Of the hosts whose queues will take longest.


def counts_of(catalog: Catalog) -> Counts:
    counts = url_counts(catalog)
    kinds = _kinds(catalog, counts)
    remaining = catalog.hosts.queue_size()[0] + catalog.inbox.unread_urls() + catalog.urls.postponed_pages()
    visits = latest_visits(catalog, counts)
    return Counts(kinds["page"], kinds["data"], kinds["asset"], kinds["redirect"], *visits, remaining)


def _kinds(catalog: Catalog, counts: list[UrlCount], host: int | None = None) -> Counter[str | None]:
    others = other_than_html(catalog, host)
    not_html_after_all = [UrlCount(each.role, each.outcome, each.status, -each.urls) for each in others]
    answers = counts + not_html_after_all + others + earlier_answers(catalog, host)
    kinds = Counter[str | None]()
    for role, outcome, status, count, content_type, key in answers:
        if status and is_answer(outcome, status):
            kinds[kind_of(role, status, content_type, key or "")] += count
    return kinds


def _pages_on(catalog: Catalog, host: int) -> int:
    return _kinds(catalog, url_counts(catalog, host), host)["page"]


def changes_in(catalog: Catalog, run: int) -> dict[str, int]:
    """What a run found of the pages and assets that it visited."""
    viewpoint = Viewpoint(run=run)
    denials = Denials(catalog)
    found = Counter[str | None]()
    for entry, history in histories(catalog, lambda so_far: so_far[0].run != run or viewpoint.is_enough(so_far)):
        if entry.shown_role in (*DOCUMENTS, Role.ASSET) and (version := viewpoint.version(history)):
            found["changed" if denials.has_turned(history, run) else version.change] += 1
    return {change: found[change] for change in CHANGES}


def workers_of(catalog: Catalog, now: float) -> list[WorkerStatus]:
    """Those of the last call."""
    found = []
    for each in catalog.workers.all():
        is_overdue = each.state == WorkerState.WORKING and catalog.server and each.expires < now
        state = WorkerState.EXPIRED if is_overdue else each.state
        counts = each.tally.pages, each.tally.assets, each.tally.bytes, each.tally.errors
        found.append(
            WorkerStatus(each.id, state.value, each.machine, each.pid, each.hosts, *counts, round(now - each.seen, 1))
        )
    return found


def sources_of(catalog: Catalog) -> list[SourceStatus]:
    counts = catalog.claims.counts()
    found = []
    for each in catalog.sources.all():
        pulled = format_moment(each.pulled, "seconds") if each.pulled else None
        found.append(SourceStatus(each.name, counts.get(each.id, 0), pulled, [*each.sites], bool(each.delegates)))
    return found


def state_of(storage: Storage, workers: Sequence[WorkerStatus]) -> str:
    catalog = storage.catalog
    if storage.is_being_written() or (catalog.server and any(each.state == WorkerState.WORKING for each in workers)):
        call = catalog.calls.last()
        return "paused" if call and call.is_paused and not call.stop_reason else "running"
    run = catalog.runs.last()
    if run and run.is_complete:
        return "finished"
    return "stopped" if run and run.stop_reason not in (None, "interrupted") else "interrupted"


def status_of(storage: Storage) -> Status:
    folder = storage.folder
    catalog = storage.catalog
    run = catalog.runs.last()
    counts = counts_of(catalog)
    files = catalog.warcs.all()
    now = catalog.database.now()
    workers = workers_of(catalog, now)
    state = state_of(storage, workers)
    if state not in ("running", "paused") and not catalog.server:
        workers = [replace(each, state=WorkerState.LEFT.value, hosts=0) for each in workers]
    return Status(
        directory=folder.name,
        format_version=FORMAT_VERSION,
        run=run.id if run else None,
        state=state,
        stop_reason=run.stop_reason if run else None,
        started=format_moment(run.started, "seconds") if run else None,
        finished=format_moment(run.finished, "seconds") if run and run.finished else None,
        seeds=len(catalog.seeds.given()),
        items=catalog.items.count(),
        waiting=[waiting_for(host, now) for host in catalog.hosts.slowest(5)] if state == "running" else [],
        archive_files=len(files),
        archive_bytes=sum(file.length for file in files),
        catalog=storage.name if catalog.server else str(folder.catalog),
        archive=catalog.facts.get("archive", {}).get("place") or str(folder.archive),
        workers=workers,
        kind=(run.kind if run else RunKind.CRAWL).value,
        sources=sources_of(catalog),
        host_pages={host.name: _pages_on(catalog, host.id) for host in catalog.hosts.slowest(HOSTS_SHOWN)},
        **vars(counts),
    )


def waiting_for(host: HostState, now: float) -> str:
    """What a host's queue waits for, in words."""
    pause = format_duration(max(0.0, (host.due or now) - now))
    left = f"about {format_duration(host.queued * host.delay)} left"
    delay = format_duration(host.delay)
    return {
        "retry-after": f"{host.name} asked for a pause: {pause} more",
        "errors": f"{host.name} answers with errors: slowing down",
        "connection": f"{host.name} cannot be reached: trying again",
        "robots": f"{host.name}: waiting for robots.txt",
        "retries": f"{host.name}: trying {host.queued:,} again in {pause}",
        "crawl-delay": f"{host.name} asks for {delay} between requests: {left}",
        "delay": f"{host.name} gets a request every {delay}: {left}",
    }.get(host.waiting or "", f"{host.name}: {host.queued:,} queued, waiting for responses")
