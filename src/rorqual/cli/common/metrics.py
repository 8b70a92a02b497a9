"""Prometheus metrics. Counters are this command's own, so that a sum over machines counts nothing twice."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rorqual.jobs.crawl.results import Progress
from rorqual.model.errors import RorqualError, UsageError
from rorqual.model.extras import extra
from rorqual.store.catalog.workers import WorkerState
from rorqual.views.reports.status import WorkerStatus

with extra("cluster", "--metrics"):
    from prometheus_client import CollectorRegistry, start_http_server
    from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
    from prometheus_client.registry import Collector

_COUNTERS = {
    "pages": "Answers to requests for pages, redirects and errors among them, for this command's workers",
    "assets": "Answers to requests for assets, for this command's workers",
    "bytes": "Bytes received by this command's workers",
    "errors": "URLs that failed, or gave an error status, for this command's workers",
}


class _Metrics(Collector):
    def __init__(self) -> None:
        self._progress: Progress | None = None
        self._own: dict[int, WorkerStatus] = {}

    def update(self, progress: Progress) -> None:
        self._own = self._own | {each.id: each for each in progress.workers if each.id in progress.own_workers}
        self._progress = progress

    def collect(self) -> Iterator[Metric]:
        own = self._own.values()
        now = self._progress
        for name, meaning in _COUNTERS.items():
            yield CounterMetricFamily(f"rorqual_{name}", meaning, sum(getattr(worker, name) for worker in own))
        yield CounterMetricFamily("rorqual_worker_starts", "Workers that this command has started", len(own))
        if now is None:
            return
        working = sum(worker.state == WorkerState.WORKING for worker in now.workers)
        gauges = {
            "hosts": ("Hosts that this command's workers own", sum(worker.hosts for worker in own)),
            "storage_up": ("Whether the catalog and the archive answer this command", now.outage is None),
            "crawl_pages": ("Answers to requests for pages, for all workers in this call", now.pages),
            "crawl_queued_urls": ("URLs in all queues", now.queued),
            "crawl_queued_hosts": ("Hosts with a queue", now.hosts),
            "crawl_workers": ("Workers on all machines", working),
        }
        for name, (meaning, value) in gauges.items():
            yield GaugeMetricFamily(f"rorqual_{name}", meaning, value)


@contextmanager
def serving(address: str) -> Iterator[Callable[[Progress], None]]:
    match = re.fullmatch(r"(?:\[?(.*?)\]?:)?(\d{1,5})", address.strip())
    if not match or not 0 < int(match[2]) < 65536:
        raise UsageError(f"--metrics: {address!r} is not a port such as 9100, or HOST:PORT such as 0.0.0.0:9100.")
    registry = CollectorRegistry()
    metrics = _Metrics()
    registry.register(metrics)
    try:
        server, _ = start_http_server(int(match[2]), match[1] or "127.0.0.1", registry)
    except OSError as error:
        raise RorqualError(f"--metrics: cannot listen on {address}: {error.strerror}.") from None
    try:
        yield metrics.update
    finally:
        server.shutdown()
        server.server_close()
