"""The steps of the loop at which a suspect is refused, put back, or compared with other pages."""

from rorqual.engine.capture.reading import Captured
from rorqual.engine.worker.evidence.machinery import Sampler
from rorqual.engine.worker.evidence.samples import Samples
from rorqual.engine.worker.evidence.session_trials import SessionTrials
from rorqual.engine.worker.frontier import Frontier
from rorqual.engine.worker.hosts.host import Host
from rorqual.engine.worker.pending import Pending
from rorqual.engine.worker.suspects import Turn
from rorqual.model.http import HTML_TYPES
from rorqual.model.passages import Passages
from rorqual.model.records import Entry, Verdict
from rorqual.policy.evidence import suspicions
from rorqual.store.storage import Storage


class Evidence:
    def __init__(self, storage: Storage, pending: Pending, frontier: Frontier) -> None:
        self._samples = Samples(pending, storage.archive)
        self._sampler = Sampler(storage.catalog, pending, frontier, self._samples)
        self._session_trials = SessionTrials(pending, frontier, self._samples)

    def refusal(self, host: Host, entry: Entry, now: float) -> Verdict | None:
        """For a URL at the front of the queue."""
        if host.session_ids.renewed:
            self._session_trials.reconsider(host, entry)
        may_be_a_trap = suspicions.is_trap(entry.detail) and host.settings.avoid_traps
        return (
            self._session_trials.refusal(host, entry)
            or (host.traps.spent(entry.url, now, host.session_ids.meaningful) if may_be_a_trap else None)
            or self._sampler.refusal(host, entry)
        )

    def take_turn(self, host: Host, entry: Entry) -> Turn:
        """For a suspect that is about to be requested."""
        judge = self._session_trials if suspicions.parameter_in(entry.detail) else self._sampler
        return judge.take_turn(host, entry)

    def is_stale(self, host: Host, entry: Entry, captured: Captured) -> bool:
        """For a page that the trap watch `watches`. A file is new if its bytes are."""
        capture = captured.capture
        if capture.has_content and not (captured.links or capture.content_type in HTML_TYPES):
            shown = Passages([], [str(capture.digest)], [])
        else:
            sample = self._samples.fresh(entry, captured)
            shown = sample.passages if sample else Passages([], [], [])
        return host.traps.is_stale(entry, shown, capture.time, host.session_ids.meaningful)

    def weigh(self, host: Host, entry: Entry, suspicion: str | None, captured: Captured) -> None:
        """For a page that has its outcome. `suspicion` is the detail that it had while it was queued."""
        self._session_trials.weigh(host, entry, suspicion, captured)
        self._sampler.weigh(host, entry, suspicion, captured)
