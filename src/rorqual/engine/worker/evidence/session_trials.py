"""Finding out whether a parameter is a session id, by fetching a few URLs without it too."""

from rorqual.engine.capture.reading import Captured
from rorqual.engine.worker.evidence.samples import Samples, awaits_commit
from rorqual.engine.worker.frontier import Frontier
from rorqual.engine.worker.hosts.host import Host
from rorqual.engine.worker.pending import Pending
from rorqual.engine.worker.suspects import Turn, is_merely_linked
from rorqual.model.http import HTML_TYPES
from rorqual.model.outcomes import FETCHED, QUEUED
from rorqual.model.records import Capture, Entry, Verdict
from rorqual.policy.evidence import suspicions
from rorqual.policy.evidence.likeness import Sample, is_same_page
from rorqual.policy.evidence.session_ids import without
from rorqual.policy.order import URGENT
from rorqual.policy.parameters import drop_parameters


class SessionTrials:
    def __init__(self, pending: Pending, frontier: Frontier, samples: Samples) -> None:
        self._pending = pending
        self._frontier = frontier
        self._samples = samples

    def reconsider(self, host: Host, entry: Entry) -> None:
        """For a URL that may have been queued before its parameter became suspect."""
        if is_merely_linked(entry) and (name := host.session_ids.suspect_in(entry.url)):
            entry.detail = suspicions.written(trap=suspicions.is_trap(entry.detail), parameter=name)

    def refusal(self, host: Host, entry: Entry) -> Verdict | None:
        """A URL with what has turned out to be a session id makes way for the one without."""
        name = suspicions.parameter_in(entry.detail)
        bare = drop_parameters(entry.url, host.session_ids.dropped)
        if not name or bare == entry.url or entry.capture:
            return None
        self._frontier.propose(entry.as_offer()._replace(url=bare))
        return Verdict("trap-session", f"pages are the same without {name}, so it stands for {bare}")

    def take_turn(self, host: Host, entry: Entry) -> Turn:
        """The URL without the parameter goes first, so that there is something to compare with."""
        name = suspicions.parameter_in(entry.detail) or ""
        if not host.session_ids.is_open(name) or entry.capture:
            return Turn.FETCH
        url = without(entry.url, name)
        if self._frontier.entry(url) is None:
            self._frontier.propose(entry.as_offer()._replace(url=url))
            self._frontier.admit(host)
        bare = self._frontier.entry(url)
        if bare and bare.outcome == QUEUED and not bare.attempts and bare.rank > URGENT and url not in host.active:
            bare.rank = URGENT
            host.queue.put(bare)
            self._pending.touch(host, bare)
            return Turn.MOVED
        return Turn.AFTER_COMMIT if url in host.active or awaits_commit(bare) else Turn.FETCH

    def weigh(self, host: Host, entry: Entry, suspicion: str | None, captured: Captured) -> None:
        name = suspicions.parameter_in(suspicion)
        if not (name and host.session_ids.is_open(name) and entry.outcome == FETCHED and captured.capture.has_content):
            return
        url = without(entry.url, name)
        bare = self._frontier.entry(url)
        capture = self._pending.capture_of(bare) if bare and bare.outcome == FETCHED else None
        if capture is None:
            return
        stored = self._samples.stored(bare)
        sample = self._samples.fresh(entry, captured)
        # A server that insists on a session hands one out.
        gets_an_id = capture.location is not None and without(capture.location, name) == url
        if gets_an_id or (stored and sample and _is_same(captured, capture, sample, stored[1])):
            host.session_ids.count_same(entry.url, name)
            host.settings = host.session_ids.applied_to(host.settings)
            if not gets_an_id:
                entry.detail = suspicions.as_view_of(url, f"?{name}=*")
        else:
            host.session_ids.clear(name)


def _is_same(captured: Captured, bare: Capture, sample: Sample, of_bare: Sample) -> bool:
    if bare.content_type not in HTML_TYPES:
        return bare.digest == captured.capture.digest
    return is_same_page(sample, of_bare)
