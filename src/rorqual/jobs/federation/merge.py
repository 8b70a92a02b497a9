"""From a source's summaries to the log. Each batch commits whole, with the source's cursor."""

import itertools
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping

from rorqual.jobs.federation.admission import admitted, capture_of
from rorqual.jobs.federation.revision import Revision
from rorqual.model.outcomes import PULLED
from rorqual.model.records import UNLINKED, Entry, Logged
from rorqual.model.summary import Summary
from rorqual.model.vocabulary import Reason, Role, RunKind
from rorqual.policy.claims import best_source
from rorqual.policy.scope import Forgotten
from rorqual.policy.sites import site_among
from rorqual.policy.urls import host_of
from rorqual.store.catalog.sources import Claim, Upstream
from rorqual.store.storage import Storage


class Merge:
    """For the only writer of a collection. `counts` tells what has become of the summaries."""

    def __init__(self, storage: Storage) -> None:
        self._catalog = storage.catalog
        self._identity = storage.identity()
        self._forgotten = Forgotten(storage.catalog.tombstones.names())
        self.run: int | None = None
        self.counts = Counter[str]()

    def take(self, upstream: Upstream, summaries: Iterable[Summary]) -> None:
        now = self._catalog.database.now()
        sites = set(upstream.sites)
        by_url = dict[str, Summary | None]()
        for sent in summaries:
            if (summary := admitted(sent, upstream.name, now)) is None:
                self.counts["invalid"] += 1
            elif summary.url in self._forgotten or (sites and not site_among(host_of(summary.url), sites)):
                self.counts["refused"] += 1
            else:
                # A summary that the source has from us would go round for ever. It counts as a withdrawal.
                by_url[summary.url] = None if self._identity in summary.path else summary
        self._record(upstream, by_url)

    def sweep(self, upstream: Upstream) -> None:
        """Withdraw what the source's present round has not brought."""
        for urls in self._catalog.claims.left_over(upstream):
            self._record(upstream, dict.fromkeys(urls))
        upstream.is_swept = True

    def finish(self) -> None:
        """Also the run of a pull that was cut off."""
        if run := self._unfinished_run():
            self._catalog.runs.mark(run, "finished", self._catalog.database.now())

    def _record(self, upstream: Upstream, by_url: Mapping[str, Summary | None]) -> None:
        catalog = self._catalog
        with catalog.transaction():
            catalog.sources.save(upstream)
            names = {each.id: each.name for each in catalog.sources.all()}
            known = defaultdict[str, dict[str, bytes]](dict)
            for claim in sorted(catalog.claims.about(list(by_url))):
                known[claim.url][names[claim.source]] = claim.line
            hosts = catalog.hosts.identify({host_of(url) for url in by_url})
            kept = []
            changed = {}
            for url, summary in by_url.items():
                line = summary and summary.line()
                if summary and line:
                    host = None if summary.deleted else hosts[host_of(url)]
                    kept.append((Claim(url, upstream.id, upstream.round, line), host))
                if known[url].pop(upstream.name, None) != line:
                    others = {name: Summary.model_validate_json(each) for name, each in known[url].items()}
                    changed[url] = others | ({upstream.name: summary} if summary else {})
            catalog.claims.put(kept)
            catalog.claims.remove(upstream.id, [url for url, summary in by_url.items() if summary is None])
            self._settle(upstream.name, changed, hosts)

    def _settle(self, sender: str, changed: Mapping[str, Mapping[str, Summary]], hosts: Mapping[str, int]) -> None:
        """Let the best claim stand for each URL, unless this collection has a newer capture of its own."""
        catalog = self._catalog
        packed_links = dict[bytes, bytes]()
        now = self._catalog.database.now()
        entries = {
            entry.url: entry
            for host, urls in itertools.groupby(sorted(changed, key=host_of), host_of)
            for entry in catalog.urls.find(hosts[host], host, list(urls))
        }
        histories = catalog.captures.histories([each.capture for each in entries.values() if each.capture])
        revisions = []
        for url, claims in changed.items():
            entry = entries.get(url) or Entry(url, Role.PAGE, Reason.PULL, UNLINKED, 0, None, PULLED)
            source = best_source(claims)
            best = capture_of(claims[source], source, packed_links) if source else None
            revision = Revision(entry, histories.get(entry.capture or 0, []), best, sender, now)
            if revision.logged:
                revisions.append((revision, revision.logged))
                self.counts[revision.kind] += 1
        if not revisions:
            return
        run = self._run()
        captures = [capture for _, capture in revisions]
        used = {each.link_set: packed_links[each.link_set] for each in captures if each.link_set}
        for (revision, capture), number in zip(revisions, catalog.captures.append(run, captures, used), strict=True):
            for later, earlier in revision.link(Logged(number, run, capture)):
                catalog.captures.set_previous(later, earlier)
        catalog.captures.delete(each.id for revision, _ in revisions for each in revision.void)
        rows = [(hosts[host_of(revision.entry.url)], revision.entry) for revision, _ in revisions]
        catalog.urls.save(rows)
        catalog.urls.delete((host, entry) for host, entry in rows if entry.outcome == PULLED and not entry.capture)

    def _run(self) -> int:
        """A pull that changes nothing is no run."""
        if self.run is None:
            self.run = self._unfinished_run() or self._catalog.runs.begin(self._catalog.database.now(), RunKind.PULL).id
        return self.run

    def _unfinished_run(self) -> int | None:
        last = self._catalog.runs.last()
        return last.id if last and last.kind == RunKind.PULL and not last.finished else None
