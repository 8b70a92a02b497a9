"""Judging a capture: the URL gets its outcome or another try, and its links become offers."""

from dataclasses import replace
from itertools import islice

from rorqual.engine.capture.reading import Captured
from rorqual.engine.lockouts import Lockouts, ends_detour
from rorqual.engine.worker.hooks import Judgement
from rorqual.engine.worker.hosts.host import Host, Task
from rorqual.engine.worker.parts import WorkerParts
from rorqual.fetch.transfer import RESEND_STOPPED
from rorqual.model.http import HTML_TYPES
from rorqual.model.outcomes import FETCHED, LOGIN_REQUIRED, MAYBE_SENT, QUEUED, SHUT_OUT
from rorqual.model.records import Capture, Entry, Offer, Verdict
from rorqual.model.request_key import is_custom, is_follow_up, is_route, is_unsafe, key_after_redirect, url_of
from rorqual.model.request_spec import RequestSpec
from rorqual.model.units import parse_stated_date
from rorqual.model.vocabulary import DOCUMENTS, Action, Reason, Role
from rorqual.policy import retries, routes
from rorqual.policy.backoff import is_server_error
from rorqual.policy.following import LLMS_TXT, MAX_STORED_URL, PROBE_NAME, is_llms_probe, probe_offer, sitemap_offer
from rorqual.policy.login_redirects import leads_to_login
from rorqual.policy.order import AT_ONCE
from rorqual.policy.outage_redirects import page_of
from rorqual.policy.progress import ENDLESS
from rorqual.policy.redirects import spec_after_redirect
from rorqual.policy.schemes import is_web, may_be_endless
from rorqual.policy.urls import host_of, origin_of, resolve

_PROBED = "probe"
_GATES_LOOKED_AT = 20


class Outcomes:
    def __init__(self, parts: WorkerParts) -> None:
        self._run_started = parts.job.run_started
        self._pending = parts.pending
        self._frontier = parts.frontier
        self._budgets = parts.budgets
        self._robots = parts.robots
        self._cookies = parts.cookies
        self._hooks = parts.hooks
        self._lockouts = Lockouts(parts.storage)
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
            is_on_the_way = entry.reason == Reason.SEED and self._leads_to_seed(host, entry, capture)
            self._budgets.finish(host, counts=not is_on_the_way)
        tests_cookies = False
        if capture.location and self._closes_loop(host, entry, capture):
            tests_cookies = self._may_test_cookies(host, entry, capture)
            if not tests_cookies:
                capture = capture._replace(outcome="redirect-loop", detail=f"back to {capture.location}")
        links = captured.links
        if entry.capture and captured.document:
            capture = self._lockouts.judged(capture, entry.capture, self._parts.job.run, captured.document)
            may_be_gate = capture.outcome == LOGIN_REQUIRED and self._is_worth_following(captured.capture)
            if capture.outcome in SHUT_OUT and not may_be_gate:
                links = ()  # Or each page would add a copy of the login page, and a seed would take the scope there.
        is_detour = entry.reason == Reason.SEED and self._lockouts.is_detour(captured.capture, entry.capture or 0)
        page = captured.document  # One that is as it was has none, and its verdict stands.
        is_arrival = entry.reason == Reason.DETOUR and capture.has_content
        if is_arrival and page and ends_detour(entry.via or "", capture, page, links):
            self._frontier.end_detour(entry)
        status = capture.status
        if entry.url in host.rate_limited:
            host.rate_limited.remove(entry.url)
            status = 429
        is_retried = _deserves_retry(host, entry, capture, status)
        if spec := task.request.spec:
            self._pass_on(host, entry, spec, capture)
            if spec.is_unsafe and self._has_left(host, entry, capture):
                is_retried = False
        judgement = Judgement(capture, links, captured.document, is_retried)
        for hooks in self._hooks:
            judgement = hooks.on_capture(host, entry, judgement)
        suspicion = entry.detail
        self._conclude(host, entry, judgement, status, now)
        may_be_evidence = (suspicion or host.machinery.has_leads) and entry.outcome not in (QUEUED, *SHUT_OUT)
        if may_be_evidence and not is_custom(entry.url):
            self._parts.evidence.weigh(host, entry, suspicion, captured)
        is_first = entry.outcome != QUEUED and not task.known
        source = replace(entry, reason=Reason.DETOUR) if is_detour else entry  # The scope waits for its target.
        self._frontier.follow(host, source, judgement.capture, judgement.links, again=tests_cookies, is_first=is_first)
        if capture.dom_back or capture.location or capture.outcome == "render-error":
            self._after_rendering_or_redirect(host, entry, capture)
        if self._run_started:
            self._revisit_changed(entry, captured.dates, self._run_started)
        if entry.role in DOCUMENTS and capture.has_content and is_web(entry.url):
            origin = origin_of(entry.url)
            if origin not in host.done_once and entry.reason != Reason.DETOUR:
                self._look_for_sitemaps(host, entry, origin)
        if entry.role in DOCUMENTS and _PROBED not in host.done_once and _may_be_soft_404(entry, capture):
            self._probe_for_soft_404s(host, entry)
        for hooks in self._hooks:
            hooks.after_outcome(host, entry, judgement)

    def _is_worth_following(self, capture: Capture) -> bool:
        """Some login pages only set a guest's cookie and redirect back. One that is known by its form may lose that."""
        if not (capture.location and leads_to_login(capture)):
            return bool(capture.location)
        gate = page_of(capture.location)
        host = self._parts.storage.catalog.hosts.get(host_of(gate))
        earlier = self._parts.storage.catalog.urls.starting_at(host.id, gate) if host else ()
        return any((entry.status or 0) // 100 == 3 for entry in islice(earlier, _GATES_LOOKED_AT))

    def _leads_to_seed(self, host: Host, seed: Entry, capture: Capture) -> bool:
        """`--max-pages 1` should give the page that was asked for, not a redirect to it or the app of its route."""
        waiting = self._frontier.routes.waiting_for(host, seed.url) if capture.dom_back else ()
        return bool(capture.location) or any(route.reason == Reason.SEED for route in waiting)

    def _after_rendering_or_redirect(self, host: Host, entry: Entry, capture: Capture) -> None:
        rows = self._frontier.routes
        if entry.role == Role.PROBE and capture.canonical and routes.is_redirect(entry.url, capture.canonical):
            rows.take_up(host, rows.sent_to(host, capture.canonical))  # They turn out to be routes that the app lacks.
        if entry.role != Role.PAGE or entry.outcome == QUEUED or is_custom(entry.url):
            return
        rows.take_up(host, rows.waiting_for(host, entry.url))
        if is_route(entry.url) and capture.dom_back and entry.depth and host.settings.soft_404s:
            root = routes.root_of(entry.url)
            if root not in host.done_once:  # Each app has its own way to draw a route that it lacks.
                host.done_once.add(root)
                self._frontier.propose(probe_offer(root, entry.url))

    def _pass_on(self, host: Host, entry: Entry, spec: RequestSpec, capture: Capture) -> None:
        """Give a redirect's target what it needs of the body and the headers."""
        if not (capture.location and is_web(capture.location)):
            return
        key = _target_of(entry, capture)
        following = spec_after_redirect(spec, key)
        if following and is_follow_up(key) and host.settings.login:
            following = following._replace(depends_on=capture.time)
        if following is None or following.is_plain:
            return
        if known := self._pending.spec_of(key):
            following = following._replace(headers=tuple((dict(known.headers) | dict(following.headers)).items()))
        self._pending.specs[key] = following
        host.has_gets_with_headers |= not is_custom(key)

    def _has_left(self, host: Host, entry: Entry, capture: Capture) -> bool:
        """Of an unsafe request. One that has not may be sent again."""
        if capture.location:
            host.answers_directly = ""
        elif capture.has_content and host.answers_directly != "":
            host.answers_directly = url_of(entry.url)
        has_left = capture.status is not None or capture.outcome == MAYBE_SENT
        if not has_left:
            self._pending.sent[entry.url] = False
        return has_left

    def _marked_if_stale(self, task: Task, entry: Entry, captured: Captured) -> Capture:
        """A stale page says nothing that its host has not said before, which is a sign of a trap."""
        capture = captured.capture
        if task.known:  # All that it says has been seen before, and for a good reason.
            return capture._replace(stale=task.known.capture.stale)
        host = task.host
        is_readable = entry.role == Role.PAGE and capture.status and (captured.links or entry.detail)
        if not (is_readable and host.traps.watches(entry) and host.settings.avoid_traps and may_be_endless(entry.url)):
            return capture
        is_stale = not is_custom(entry.url) and self._parts.evidence.is_stale(host, entry, captured)
        return capture._replace(stale=True) if is_stale else capture

    def _closes_loop(self, host: Host, entry: Entry, capture: Capture) -> bool:
        url: str | None = _target_of(entry, capture)
        if capture.outcome != FETCHED:
            return False
        for _ in range(host.settings.max_redirects + 1):
            if url is None or url == entry.url:
                break
            known = self._frontier.entry(url)
            earlier = self._pending.capture_of(known) if known and (known.status or 0) // 100 == 3 else None
            url = _target_of(known, earlier) if known and earlier and earlier.location else None
        return url == entry.url

    def _may_test_cookies(self, host: Host, entry: Entry, capture: Capture) -> bool:
        """A site may set a cookie and redirect back, to see whether the cookie is sent."""
        key = _target_of(entry, capture)
        if is_unsafe(key):
            return False
        target = entry if key == entry.url else self._frontier.entry(key)
        return bool(target and target.attempts < 2 and self._cookies.jar(host).lines())

    def _conclude(self, host: Host, entry: Entry, judgement: Judgement, status: int | None, now: float) -> None:
        capture = judgement.capture
        if judgement.is_retried:
            if _is_servers_fault(host, status):
                entry.attempts = max(1, entry.attempts - 1)
            self._pending.log(entry, capture)
            due = now + retries.back_off(entry.attempts)
            if entry.rank == AT_ONCE:  # The whole host waits, or the next POST would replace the answer.
                host.clock.hold_until(due)
                due = 0.0
            self._frontier.enqueue(host, entry, due)
            return
        verdict = Verdict(capture.outcome, capture.detail)
        if verdict.outcome in ("connect-error", "proxy-error") and host.is_outage(verdict):
            verdict = verdict._replace(outcome="host-unreachable")
            capture = capture._replace(outcome=verdict.outcome)
        if status and status >= 400 and entry.reason == Reason.RENDER and PROBE_NAME in entry.url:
            entry.role = Role.PROBE  # The probe's tab has asked for its content, and the lack of that is no error.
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
            self._frontier.propose(sitemap_offer(f"{origin}/sitemap.xml", url_of(entry.url)))
        self._frontier.propose(sitemap_offer(origin + LLMS_TXT, url_of(entry.url)))

    def _probe_for_soft_404s(self, host: Host, entry: Entry) -> None:
        host.done_once.add(_PROBED)
        if host.settings.soft_404s:
            folders = self._frontier.scope.roots.folders.get(host.name) if host.settings.scope == "prefix" else None
            self._frontier.propose(probe_offer(origin_of(entry.url) + min(folders or "/"), entry.url))


def _target_of(entry: Entry, capture: Capture) -> str:
    """The key at which a redirect goes on."""
    assert capture.location is not None
    return key_after_redirect(entry.url, capture.status or 0, capture.location[:MAX_STORED_URL])


def _is_servers_fault(host: Host, status: int | None) -> bool:
    """Such an answer uses up none of the URL's tries. It gets another, or is postponed with its host."""
    return is_server_error(status or 0) and host.clock.server.backoff.is_down


def _may_be_soft_404(entry: Entry, capture: Capture) -> bool:
    """A page that a link led to, or a redirect back to the linking page, as to the home page."""
    if not entry.depth or not is_web(entry.url) or is_custom(entry.url) or is_route(entry.url):
        return False
    if capture.location:
        return capture.location == entry.via
    return capture.has_content and capture.content_type in HTML_TYPES


def _deserves_retry(host: Host, entry: Entry, capture: Capture, status: int | None) -> bool:
    if (status or 0) >= 500 and is_llms_probe(entry):
        return False
    if _is_servers_fault(host, status):
        return True
    if not retries.is_passing(capture.outcome, status):
        return False
    verdict = Verdict(capture.outcome, capture.detail)
    # A kept-alive connection that had just been closed is nobody's fault, so it always gets another try.
    most = max(host.settings.retries, verdict == RESEND_STOPPED)
    return entry.attempts <= most and verdict != ENDLESS
