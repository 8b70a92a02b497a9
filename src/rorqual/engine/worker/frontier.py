"""From links to queued URLs: judging offers, passing them to their owners, and merging them into rows."""

from collections.abc import Callable, Iterable, Mapping, Sequence

from rorqual.engine.extensions import RULINGS
from rorqual.engine.worker.hooks import Hooks
from rorqual.engine.worker.hosts.host import Host
from rorqual.engine.worker.pending import Pending
from rorqual.engine.worker.route_rows import RouteRows
from rorqual.engine.worker.suspects import is_merely_linked, suspicion
from rorqual.model.outcomes import MACHINERY, MAYBE_SENT, NOT_ADMITTED, POSTPONED, QUEUED, REFUSALS
from rorqual.model.records import UNREACHED, Capture, Entry, Lead, Link, Offer, RefusedLinks, Seed, Verdict
from rorqual.model.request_key import captured_as, is_custom, is_follow_up, is_route, is_unsafe, url_of
from rorqual.model.vocabulary import DOCUMENTS, Action, LinkKind, Reason, Role
from rorqual.policy import variants
from rorqual.policy.actions import ACTS, ENDS_LOGIN
from rorqual.policy.evidence import suspicions
from rorqual.policy.following import (
    MAX_STORED_URL,
    adopt,
    is_awaited,
    is_news,
    is_recovered_check,
    offer_for,
    precedence,
    reason_not_to_follow,
    with_lead,
)
from rorqual.policy.history import is_conclusive
from rorqual.policy.order import DEFERRED, URGENT, DepthFirst, Order, rank, shares
from rorqual.policy.patterns import first_exact_match
from rorqual.policy.schemes import is_web, may_be_endless
from rorqual.policy.scope import Scope
from rorqual.policy.urls import host_of
from rorqual.store.catalog import Catalog, code_names
from rorqual.store.catalog.code_names import CodeNames
from rorqual.store.catalog.inbox import opens_host

_REMEMBERED_LINKS = 70_000
_FOR_ADMITTED_URLS = (Action.REPLAY, Action.REVISIT, Action.SCORE)


class Frontier:
    def __init__(
        self,
        catalog: Catalog,
        pending: Pending,
        scope: Scope,
        order: Order,
        now: Callable[[], float],
        hooks: Sequence[Hooks] = (),
        has_own_rules: bool = False,
        *,
        groups_refusals: bool = False,
    ) -> None:
        """With `groups_refusals`, the caller's commit must store `pending.refused`."""
        self._groups_refusals = groups_refusals
        self._now = now
        self._run = catalog.runs.last()
        self._dropped_rules = (code_names.remembered(catalog.facts) or CodeNames()).dropped_rules
        self._catalog = catalog
        self._pending = pending
        self.scope = scope
        self.order = order
        self.routes = RouteRows(self, catalog, pending)
        self._hooks = hooks
        self._has_own_rules = has_own_rules
        # The least depth of a page that has offered each link. Most links are a site's menus.
        self._offered: dict[Link | str, int] = {}
        self._offered_before: dict[Link | str, int] = {}  # What is not met again before the next turnover is forgotten.
        self.hosts: dict[str, Host] = {}
        self.hosts_to_check: dict[Host, None] = {}  # Hosts that may have something new to fetch.

    def add_seeds(self, seeds: Sequence[Seed]) -> None:
        for seed in seeds:
            self.scope.roots.add(seed)
        self._offered.clear()
        self._offered_before.clear()

    def check(self, hosts: Iterable[Host]) -> None:
        self.hosts_to_check.update(dict.fromkeys(hosts))

    def check_first(self, hosts: dict[Host, None]) -> None:
        self.hosts_to_check = hosts | self.hosts_to_check

    def take_hosts_to_check(self) -> Iterable[Host]:
        hosts = self.hosts_to_check
        self.hosts_to_check = {}
        return hosts

    def follow(
        self,
        host: Host,
        source: Entry,
        capture: Capture,
        links: tuple[Link, ...],
        *,
        again: bool = False,
        is_first: bool = False,
    ) -> None:
        """Offer a document's links. `is_first` unless they have been offered before, or will be again.

        With `again`, a redirect's target is asked for once more even if it has been tried.
        """
        is_scored = self.order.scores_links
        leads = self._leads(source, capture, links, is_first=is_first) if is_scored else None
        blocked = reason_not_to_follow(source, capture, host.settings)
        is_plain = source.role in DOCUMENTS and not blocked and not capture.stale
        if len(self._offered) > _REMEMBERED_LINKS:
            self._offered_before = self._offered
            self._offered = {}
        offered = self._offered if is_plain else {}
        before = self._offered_before if is_plain else {}
        depth = source.depth
        deeper = depth + 1
        credited: set[tuple[str, str]] = set()
        ignores_rel = is_web(source.url)  # A news index has a `rel` that adds no depth.
        ordinary = LinkKind.LINK
        redirect = LinkKind.REDIRECT
        grouped = (ordinary, LinkKind.ASSET) if self._groups_refusals and ignores_rel else ()
        groups: dict[tuple[str, ...], list[str] | None] = {}
        for link in links:
            target = link.target
            is_usual = ignores_rel and link.kind == ordinary and not link.language and ACTS not in link.rel
            key = target if is_usual else link
            if offered.get(key, deeper) <= depth:
                continue
            if key in before:
                offered[key] = before.pop(key)
                if offered[key] <= depth:
                    continue
            if link.kind in grouped and "#" not in target and len(target) < MAX_STORED_URL:
                scheme, _, name, _ = target.split("/", 3)
                way = scheme, name, link.kind, "" if is_usual else link.rel
                if way not in groups:
                    groups[way] = self._open_group(offer_for(link, source, capture, host.settings))
                if (refused := groups[way]) is not None:
                    refused.append(target)
                    offered[key] = depth
                    continue
            offer = offer_for(link, source, capture, host.settings)
            if offer is None:
                continue
            offer, refusal = self.scope.placed(offer)
            refusal = refusal or offer.refusal
            if link.kind != redirect:
                if blocked and not refusal and offer.role != Role.ASSET:
                    refusal = blocked
                # A user's rule may look at where a link is from, and a score at every link.
                if not (self._has_own_rules if refusal else is_scored):
                    offered[key] = depth
            elif not refusal:
                offer = self._redirected(offer, again=again)
            if leads and not refusal and offer.role in DOCUMENTS and (lead := leads.get(link.target)):
                if (offer.url, offer.role) in credited:  # Under another `rel`.
                    continue
                credited.add((offer.url, offer.role))
                offer = with_lead(offer, lead, host.settings)
            if "#" in target:
                self.routes.offer(offer, refusal, blocked)
            else:
                self.deliver(offer._replace(refusal=refusal) if refusal else offer)

    def _open_group(self, offer: Offer | None) -> list[str] | None:
        """The list for the URLs that are offered like this one, if the scope refuses them all."""
        if offer is None or (refusal := self.scope.refusal_of_host(offer)) is None:
            return None
        group = RefusedLinks(Offer(*offer[:6], refusal), [])
        self._pending.refused.append(group)
        return group.urls

    def _leads(self, source: Entry, capture: Capture, links: tuple[Link, ...], *, is_first: bool) -> Mapping[str, Lead]:
        for hooks in self._hooks:
            if (leads := hooks.leads(source, capture, links)) is not None:
                return leads
        if not (is_first and source.role in DOCUMENTS):
            return {}  # A page's links may be offered many times, but must count only once.
        return {url: Lead(share) for url, share in shares(self.order, capture.url, source.score, links).items()}

    def _redirected(self, offer: Offer, *, again: bool) -> Offer:
        if offer.reason == Reason.SEED:  # The scope follows a seed that has moved.
            self._widen_scope([Seed(offer.url, offer.via)])
        return offer._replace(action=Action.AGAIN) if again else offer

    def end_detour(self, entry: Entry) -> None:
        """It has led to a page, so the seed has moved after all."""
        seeds: list[Seed] = []
        step: Entry | None = entry
        while step and step.reason == Reason.DETOUR and len(seeds) <= entry.hops:
            seeds.insert(0, Seed(step.url, step.via))
            step = self.entry(step.via) if step.via else None
        if step and step.status and step.status // 100 != 3:  # The seed answers by itself again.
            return
        self._widen_scope(seeds)
        entry.reason = Reason.SEED

    def _widen_scope(self, seeds: Sequence[Seed]) -> None:
        self._pending.seeds += seeds
        self.add_seeds(seeds)

    def entry(self, url: str) -> Entry | None:
        """The URL's row as this worker has it, or else as it was committed."""
        host = self.hosts.get(host_of(url))
        return (host and host.in_memory(url)) or self._catalog.urls.get(url)

    def propose(self, offer: Offer) -> None:
        """Deliver an offer that the scope has yet to judge."""
        self.deliver(offer._replace(refusal=self.scope.refusal(offer)))

    def deliver(self, offer: Offer) -> None:
        host = self.hosts.get(host_of(offer.url))
        if host is None or (not host.is_admitted and opens_host(offer)):
            self._pending.outbox.append(offer)
        else:
            host.offers.append(offer)
            self.hosts_to_check[host] = None

    def admit_all(self) -> None:
        while unmerged := [host for host in self.hosts.values() if host.offers]:
            for host in unmerged:
                self.admit(host)

    def admit(self, host: Host) -> None:
        """Merge the host's offers into its rows. A shorter path makes more offers, until none is left."""
        while host.offers:
            offers = host.offers
            host.offers = []
            unknown = host.not_in_memory({offer.url for offer in offers})
            stored = {entry.url: entry for entry in self._catalog.urls.find(host.state.id, host.name, unknown)}
            changed: dict[str, Entry] = {}
            robots = Role.ROBOTS
            for offer in offers:
                if offer.role == robots:
                    host.robots.want_for_others(offer.url)
                elif entry := self._merge(host, offer, host.in_memory(offer.url) or stored.get(offer.url)):
                    changed[entry.url] = entry
            for entry in changed.values():
                capture = self._pending.capture_of(entry)
                if capture and not is_conclusive(capture) and (copy := self._pending.good_copy(entry)):
                    capture = copy.capture
                if capture:
                    self.follow(host, entry, capture, self._pending.links_of(capture))

    def settle(self, host: Host, entry: Entry, verdict: Verdict, capture: Capture | None = None) -> None:
        """Give a URL its outcome. Whatever was wanted goes into the log, even if nothing was fetched."""
        if entry.outcome == QUEUED:
            host.state.queued -= 1
            host.queue.remove(entry)
        entry.outcome, entry.detail = verdict
        entry.due = 0.0
        if verdict.outcome not in REFUSALS:
            self._pending.log(entry, capture or Capture(captured_as(entry.url), entry.role, self._now(), *verdict))
        self._pending.touch(host, entry)

    def enqueue(
        self, host: Host, entry: Entry, due: float = 0.0, detail: str | None = None, *, keeps_place: bool = False
    ) -> None:
        """`detail` is what a URL that was not queued until now is suspected of."""
        if entry.outcome != QUEUED:
            host.state.queued += 1
            host.state.sequence += 1
            entry.outcome = QUEUED
            entry.detail = detail
            entry.sequence = (keeps_place and entry.sequence) or host.state.sequence
            entry.rank = 0
        if entry.rank < DEFERRED:
            entry.rank = rank(entry, self.order)
        entry.due = due
        if entry.url not in host.active:
            host.queue.put(entry)
        self._pending.touch(host, entry)

    def _merge(self, host: Host, offer: Offer, entry: Entry | None) -> Entry | None:
        """Returns the entry if its stored links must be offered anew."""
        if entry is None or (entry.outcome in NOT_ADMITTED and entry.outcome != variants.SAME_VARIANT):
            if offer.action not in _FOR_ADMITTED_URLS:
                self._decide(host, offer, entry)
            return None
        if entry.detail and offer.role == Role.PAGE and not (offer.action or offer.refusal or is_merely_linked(offer)):
            self._vouch_for(host, entry, offer)
        is_nearer = offer.lead is not None and not offer.refusal and self._credit(host, entry, offer.lead, offer.action)
        if offer.action:
            if offer.action == Action.REPLAY:
                return entry
            if offer.action == Action.SCORE:
                return None
            if entry.outcome != QUEUED and self._asks_again(offer, entry) and self._may_repeat(entry):
                self._try_anew(host, entry, offer.action)
        elif offer.refusal is None and {offer.role, entry.role} == set(DOCUMENTS) and not is_custom(entry.url):
            host.offers += [variants.twin_of(offer), offer._replace(role=entry.role, lead=None)]
        elif is_awaited(offer) and entry.outcome == QUEUED and entry.role != Role.ASSET:
            if (
                entry.url not in host.active and entry.rank > URGENT
            ):  # Whatever waits for it cannot wait for its turn as a page.
                entry.rank = URGENT
                host.queue.put(entry)
                self._pending.touch(host, entry)
        elif offer.refusal is None and precedence(offer) > precedence(entry):
            # What was a notice that the site is down may say anything by now.
            if entry.reason == Reason.NOTICE or (offer.role == Role.PAGE and self._needs_another_visit(host, entry)):
                entry.attempts = 0
                self.enqueue(host, entry)
            adopt(entry, offer)
            if entry.outcome == QUEUED:
                self.enqueue(host, entry, entry.due)
            self._pending.touch(host, entry)
            return entry if entry.status else None
        elif entry.depth >= UNREACHED and is_recovered_check(offer, entry):
            adopt(entry, offer._replace(role=Role.ASSET, reason=Reason.OUTSIDE))
            self._pending.touch(host, entry)
            return entry if entry.status else None
        return entry if is_nearer else None

    def _needs_another_visit(self, host: Host, entry: Entry) -> bool:
        """Now that it is a page. The indexes have passed over an outside link, and learn only from the log."""
        was_checked = entry.is_outside and entry.outcome != QUEUED and entry.capture is not None
        return was_checked or any(hooks.wants_again(host, entry) for hooks in self._hooks)

    def _vouch_for(self, host: Host, entry: Entry, offer: Offer) -> None:
        """What the user asks for, or a sitemap lists, is a page, whatever it looked like."""
        is_view = suspicions.subject_in(entry.detail) or suspicions.view_of(entry.detail)
        if is_view and offer.reason != Reason.REDIRECT:
            entry.detail = None
            self._pending.touch(host, entry)
            if entry.outcome == QUEUED:
                self.enqueue(host, entry, entry.due)

    def _asks_again(self, offer: Offer, entry: Entry) -> bool:
        if offer.action == Action.REVISIT:
            return self._is_due(entry, offer.since)
        return offer.action == Action.RETRY or 300 <= (entry.status or 0) < 400

    def _may_repeat(self, entry: Entry) -> bool:
        """An unsafe request whose answer was lost passes, for the scheduler to give it its outcome."""
        if is_unsafe(entry.url):
            return not ((entry.status or entry.outcome == MAYBE_SENT) and self._pending.is_sent(entry.url))
        if is_follow_up(entry.url) and entry.outcome not in POSTPONED:
            # Where several POSTs have led to one URL, it now has the answer to the last.
            return all(each.url == entry.url for each in self._catalog.urls.follow_ups_at(url_of(entry.url)))
        return True

    def _is_due(self, entry: Entry, since: float) -> bool:
        """The log tells what this run has tried. A date is only asked of a capture whose own can be true."""
        last = self._pending.capture_of(entry)
        if last is None or self._run is None:
            return False
        is_of_this_run = self._pending.is_tried_in(self._run.id, entry)
        if since == self._run.started:
            return not is_of_this_run
        return last.time < since or (not is_of_this_run and last.time > self._run.started)

    def _credit(self, host: Host, entry: Entry, lead: Lead, action: Action | None) -> bool:
        """Returns whether a stored page has come nearer to a relevant one, so that its links may lead further."""
        is_nearer = lead.tunnel is not None and entry.tunnel is not None and lead.tunnel < entry.tunnel
        if is_nearer:
            entry.tunnel = lead.tunnel
            self._pending.touch(host, entry)
        if entry.outcome == QUEUED:
            score = lead.score if action == Action.SCORE else self.order.gather(entry.score, lead.score)
            if score != entry.score:
                entry.score = score
                entry.clues = lead.clues or (entry.clues if action else None)
                entry.tunnel = lead.tunnel if entry.tunnel is None else entry.tunnel
                self.enqueue(host, entry, entry.due)
                host.queue.shed_stale()
        return is_nearer and bool(entry.status)

    def _decide(self, host: Host, offer: Offer, entry: Entry | None) -> None:
        """Judge an offer for a URL that is new, or was refused until now."""
        if entry and self._dropped_rules and offer.reason != Reason.SEED and self._is_refused_for_good(entry):
            return
        if entry and entry.outcome == MACHINERY and host.settings.avoid_traps and is_merely_linked(offer):
            return
        if entry and entry.detail == ENDS_LOGIN.detail and not _is_insisted_on(host, offer):
            return
        if (
            "#" in offer.url
            and is_route(offer.url)
            and offer.role == Role.PAGE
            and self.routes.holds(host, offer, entry)
        ):
            return
        is_plain = " " not in offer.url  # As `is_custom`, without the cost of a call.
        refusal = offer.refusal or (host.limit_reached(offer.role) if is_plain else None)
        is_suspect = False
        if refusal is None and is_plain and host.settings.avoid_traps and may_be_endless(offer.url):
            refusal, is_suspect = host.traps.judge(offer, self._now(), host.session_ids.meaningful)
        if entry is None:
            entry = Entry(*offer[:6], outcome="")
        elif refusal and not is_news(refusal, offer, entry):
            return
        adopt(entry, offer)
        if refusal:
            self.settle(host, entry, refusal)
        else:
            if offer.lead:
                entry.score = self.order.gather(entry.score, offer.lead.score)
                entry.tunnel, entry.clues = offer.lead[1:]
            detail = suspicion(self._catalog, host, entry, trap=is_suspect)
            self.enqueue(host, entry, detail=detail)

    def _is_refused_for_good(self, entry: Entry) -> bool:
        """By a rule that cannot be asked again."""
        return entry.outcome in RULINGS and code_names.rule_behind(entry.detail) in self._dropped_rules

    def _try_anew(self, host: Host, entry: Entry, action: Action) -> None:
        if action != Action.AGAIN:
            if entry.role in DOCUMENTS and entry.attempts and host.state.pages:
                host.state.pages -= 1  # It will be counted again.
            entry.attempts = 0
        if refusal := self.scope.refusal(entry.as_offer()):
            self.settle(host, entry, refusal)
        else:
            # In its old place, a revisit comes before what a bound has left in the queue.
            keeps_place = action == Action.REVISIT and not isinstance(self.order, DepthFirst)
            detail = suspicion(self._catalog, host, entry, trap=False)
            self.enqueue(host, entry, detail=detail, keeps_place=keeps_place)


def _is_insisted_on(host: Host, offer: Offer) -> bool:
    return offer.reason == Reason.SEED or bool(first_exact_match(host.settings.allow, offer.url))
