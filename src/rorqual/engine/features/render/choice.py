"""Which pages go to a tab, and which renderings are kept."""

from rorqual.engine.features.render.evidence import PageKind, RenderEvidence
from rorqual.engine.features.render.signs import looks_empty
from rorqual.engine.worker.hosts.host import Host, Task
from rorqual.engine.worker.parts import WorkerParts
from rorqual.model.records import Verdict
from rorqual.model.rendering import Rendering
from rorqual.model.request_key import is_route
from rorqual.model.vocabulary import Role
from rorqual.policy.evidence import suspicions
from rorqual.read.document import Document
from rorqual.read.html.glances import template_of


class Choice:
    def __init__(self, parts: WorkerParts) -> None:
        self._frontier = parts.frontier
        self._pending = parts.pending
        self._job = parts.job
        self._guard = parts.guard

    def is_forced(self, task: Task, html: bytes) -> bool:
        """Whether it is rendered whatever the evidence on its kind."""
        entry = task.entry
        assert entry is not None
        if task.host.settings.render == "always" or is_route(entry.url):  # Only a script draws a route.
            return True
        if entry.role == Role.PROBE:  # It is compared with the page that led to it.
            page = self._frontier.entry(entry.via) if entry.via else None
            capture = page and self._pending.capture_of(page)
            return bool(capture and capture.dom_back)
        # Or the page would seem to have changed.
        return bool(task.known and task.known.capture.dom_back and template_of(html))

    def kind_of(self, task: Task, html: bytes) -> PageKind | None:
        """None unless it is to be tried in a tab."""
        if task.role != Role.PAGE:
            return None
        # A tab fetches scripts and styles. A crawl that wants none does so only where it would otherwise get nothing.
        only_apps = not (task.host.settings.wants_assets or self._job.must_render or self._job.is_for_text)
        evidence = _evidence_of(task.host)
        kind = evidence.kind_to_try(task.url, html, only_apps=only_apps)
        # What may be only a view of another page is no sample: its scripts add controls, which would pass for content.
        is_suspect = task.entry is not None and suspicions.subject_in(task.entry.detail)
        is_stored = task.known is not None  # As a sample, it would seem to have changed.
        return None if kind and (is_suspect or is_stored) and not evidence.is_likely(kind) else kind

    def takes_turn(self, host: Host, kind: PageKind) -> bool | None:
        """Whether a page that has waited is still to be rendered. None while samples in tabs may change that."""
        evidence = _evidence_of(host)
        is_wanted = kind.is_retrial or evidence.wants(kind)
        # A doubtful kind's samples share one tab, as a new one costs more than they do.
        if evidence.in_tabs[kind.name] and not (is_wanted and evidence.is_likely(kind)):
            return None
        evidence.in_tabs[kind.name] += is_wanted
        return is_wanted

    def is_doubtful(self, host: Host, kind: PageKind | None) -> bool:
        return kind is not None and not _evidence_of(host).is_likely(kind)

    def end_turn(self, host: Host, kind: PageKind) -> None:
        _evidence_of(host).in_tabs[kind.name] -= 1

    def is_shell(self, task: Task, html: bytes) -> bool:
        return task.role == Role.PAGE and looks_empty(html)

    def weigh(self, host: Host, kind: PageKind, sent: Document, rendering: Rendering) -> Rendering | None:
        """A sample that adds nothing is stored like the other pages of its kind. One that failed proves nothing."""
        from rorqual.engine.features.render.gain import gain_of  # noqa: PLC0415

        evidence = _evidence_of(host)
        if evidence.is_certain(kind):
            return rendering
        gain = self._guard.run(sent, lambda: gain_of(sent, rendering)) if rendering.dom is not None else None
        if gain is None or isinstance(gain, Verdict):
            if not kind.is_shell:  # Or a site that hangs its tabs would cost --render-timeout for every page.
                evidence.learn(kind, set(), set())
            return rendering if kind.is_shell or gain else None
        evidence.learn(kind, gain.own, gain.data)
        is_worth_keeping = gain.own or rendering.screenshot or (kind.is_shell and gain.is_any)
        return rendering if is_worth_keeping else None


def _evidence_of(host: Host) -> RenderEvidence:
    evidence = host.note_keepers.get("render")
    if not isinstance(evidence, RenderEvidence):
        evidence = RenderEvidence(host.saved_notes["render"])
        host.note_keepers["render"] = evidence
    return evidence
