"""Judging a capture: the URL gets its outcome or another try, and its links become offers."""

from rorqual.engine.capture.reading import Captured
from rorqual.engine.worker.hooks import Judgement
from rorqual.engine.worker.hosts.host import Host, Task
from rorqual.engine.worker.parts import WorkerParts
from rorqual.fetch.transfer import RESEND_STOPPED
from rorqual.model.http import HTML_TYPES
from rorqual.model.outcomes import FETCHED, QUEUED
from rorqual.model.records import Capture, Entry, Offer, Verdict
from rorqual.model.units import parse_stated_date
from rorqual.model.vocabulary import DOCUMENTS, Action, Reason, Role
from rorqual.policy import retries
from rorqual.policy.backoff import is_server_error
from rorqual.policy.following import probe_offer, sitemap_offer
from rorqual.policy.progress import ENDLESS
from rorqual.policy.schemes import is_web, may_be_endless
from rorqual.policy.urls import origin_of, resolve

_PROBED = "probe"


class Outcomes:
    def __init__(self, parts: WorkerParts) -> None:
        self._run_started = parts.job.run_started
        self._pending = parts.pending
        self._frontier = parts.frontier
        self._budgets = parts.budgets
        self._robots = parts.robots
        self._cookies = parts.cookies
        self._hooks = parts.hooks
        self._parts = parts

    def judge(self, task: Task, captured: Captured, now: float) -> None:
        host = task.host
        entry = task.entry
        if entry is None:
            self._robots.take_answer(host, captured.capture, captured.body, now)
            return
        host.end_fetch(entry)
        capture = self._marked_if_stale(task, entry, captured)
        if task.is_paid:
            # `--max-pages 1 example.org` should give a page, not a redirect to one.
            self._budgets.finish(host, counts=not (entry.reason == Reason.SEED and capture.location))
        tests_cookies = False
        if capture.location and self._closes_loop(host, entry, capture):
            tests_cookies = self._may_test_cookies(host, entry, capture)
            if not tests_cookies:
                capture = capture._replace(outcome="redirect-loop", detail=f"back to {capture.location}")
        status = capture.status
        if entry.url in host.rate_limited:
            host.rate_limited.remove(entry.url)
            status = 429
        is_retried = _deserves_retry(host, entry, capture, status)
        judgement = Judgement(capture, captured.links, captured.document, is_retried)
        for hooks in self._hooks:
            judgement = hooks.on_capture(host, entry, judgement)
        suspicion = entry.detail
        self._conclude(host, entry, judgement, status, now)
        if (suspicion or host.machinery.has_leads) and entry.outcome != QUEUED:
            self._parts.evidence.weigh(host, entry, suspicion, captured)
        is_first = entry.outcome != QUEUED and not task.known
        self._frontier.follow(host, entry, judgement.capture, judgement.links, again=tests_cookies, is_first=is_first)
        if self._run_started:
            self._revisit_changed(entry, captured.dates, self._run_started)
        if entry.role in DOCUMENTS and capture.has_content and is_web(entry.url):
            origin = origin_of(entry.url)
            if origin not in host.done_once:
                self._look_for_sitemaps(host, entry, origin)
        if entry.role in DOCUMENTS and _PROBED not in host.done_once and _may_be_soft_404(entry, capture):
            self._probe_for_soft_404s(host, entry)
        for hooks in self._hooks:
            hooks.after_outcome(host, entry, judgement)

    def _marked_if_stale(self, task: Task, entry: Entry, captured: Captured) -> Capture:
        """A stale page says nothing that its host has not said before, which is a sign of a trap."""
        capture = captured.capture
        if task.known:  # All that it says has been seen before, and for a good reason.
            return capture._replace(stale=task.known.capture.stale)
        host = task.host
        is_readable = entry.role == Role.PAGE and capture.status and (captured.links or entry.detail)
        if not (is_readable and host.traps.watches(entry) and host.settings.avoid_traps and may_be_endless(entry.url)):
            return capture
        return capture._replace(stale=True) if self._parts.evidence.is_stale(host, entry, captured) else capture

    def _closes_loop(self, host: Host, entry: Entry, capture: Capture) -> bool:
        url = capture.location
        if capture.outcome != FETCHED:
            return False
        for _ in range(host.settings.max_redirects + 1):
            if url is None or url == entry.url:
                break
            known = self._frontier.entry(url)
            earlier = self._pending.capture_of(known) if known and (known.status or 0) // 100 == 3 else None
            url = earlier.location if earlier else None
        return url == entry.url

    def _may_test_cookies(self, host: Host, entry: Entry, capture: Capture) -> bool:
        """A site may set a cookie and redirect back, to see whether the cookie is sent."""
        assert capture.location is not None
        target = entry if capture.location == entry.url else self._frontier.entry(capture.location)
        return bool(target and target.attempts < 2 and self._cookies.jar(host).lines())

    def _conclude(self, host: Host, entry: Entry, judgement: Judgement, status: int | None, now: float) -> None:
        capture = judgement.capture
        if judgement.is_retried:
            if _is_servers_fault(host, status):
                entry.attempts = max(1, entry.attempts - 1)
            self._pending.log(entry, capture)
            self._frontier.enqueue(host, entry, now + retries.back_off(entry.attempts))
            return
        verdict = Verdict(capture.outcome, capture.detail)
        if verdict.outcome in ("connect-error", "proxy-error") and host.is_outage(verdict):
            verdict = verdict._replace(outcome="host-unreachable")
            capture = capture._replace(outcome=verdict.outcome)
        self._frontier.settle(host, entry, verdict, capture)
        self._budgets.count(entry.role, capture.outcome, capture.status)

    def _revisit_changed(self, source: Entry, dates: tuple[tuple[str, str], ...], run_started: float) -> None:
        """In a recrawl, a sitemap or a feed that dates a page's change brings its visit forward."""
        for url, stated in dates:
            if modified := parse_stated_date(stated):
                since = min(modified, run_started)  # Once in a run, even if it claims to change tomorrow.
                offer = Offer(url, Role.PAGE, Reason.SITEMAP, source.depth, action=Action.REVISIT, since=since)
                self._frontier.deliver(offer)

    def _look_for_sitemaps(self, host: Host, entry: Entry, origin: str) -> None:
        host.done_once.add(origin)
        is_seed_host = host.name in self._frontier.scope.roots.folders
        if host.settings.scope == "any" and not host.settings.sitemaps and not is_seed_host:
            return
        rules = host.robots.known(origin)
        named = [url for text in (rules.sitemaps if rules else ()) if (url := resolve(text, entry.url))]
        for url in named:
            self._frontier.propose(sitemap_offer(url, f"{origin}/robots.txt"))
        if not named:
            self._frontier.propose(sitemap_offer(f"{origin}/sitemap.xml", entry.url))

    def _probe_for_soft_404s(self, host: Host, entry: Entry) -> None:
        host.done_once.add(_PROBED)
        if host.settings.soft_404s:
            folders = self._frontier.scope.roots.folders.get(host.name) if host.settings.scope == "prefix" else None
            self._frontier.propose(probe_offer(origin_of(entry.url) + min(folders or "/"), entry.url))


def _is_servers_fault(host: Host, status: int | None) -> bool:
    """Such an answer uses up none of the URL's tries. It gets another, or is postponed with its host."""
    return is_server_error(status or 0) and host.clock.server.backoff.is_down


def _may_be_soft_404(entry: Entry, capture: Capture) -> bool:
    """A page that a link led to, or a redirect back to the linking page, as to the home page."""
    if not entry.depth or not is_web(entry.url):
        return False
    if capture.location:
        return capture.location == entry.via
    return capture.has_content and capture.content_type in HTML_TYPES


def _deserves_retry(host: Host, entry: Entry, capture: Capture, status: int | None) -> bool:
    if _is_servers_fault(host, status):
        return True
    if not retries.is_passing(capture.outcome, status):
        return False
    verdict = Verdict(capture.outcome, capture.detail)
    # A kept-alive connection that had just been closed is nobody's fault, so it always gets another try.
    most = max(host.settings.retries, verdict == RESEND_STOPPED)
    return entry.attempts <= most and verdict != ENDLESS
