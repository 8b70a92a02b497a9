"""What a host's pages look like with the login, from this call and from the archive."""

from collections import Counter, deque
from collections.abc import Collection, Iterable

from rorqual.engine.worker.hosts.host import CHECKED_SIZE, Host
from rorqual.engine.worker.parts import WorkerParts
from rorqual.model.http import HTML_TYPES, Head
from rorqual.model.records import Logged, Offer
from rorqual.model.vocabulary import Reason, Role
from rorqual.policy import actions
from rorqual.policy.login_inquiry import Witness, choose
from rorqual.policy.login_signs import LoginSigns, Look, is_login_url, look_at, wording_of
from rorqual.policy.politeness import meant_status
from rorqual.policy.urls import host_of, origin_of, resolve
from rorqual.read import body, headers
from rorqual.store.archive.reader import DamagedRecord

_REMEMBERED = 64
_NOTICE_TYPES = ("text/plain", "application/json")
_NOTICE_SIZE = 4096


class Witnesses:
    """Those of one host. They outlast its lease."""

    def __init__(self, parts: WorkerParts, host: Host, first_url: str) -> None:
        self._parts = parts
        self._recent: deque[Witness] = deque(maxlen=_REMEMBERED)
        self._signs: Counter[LoginSigns] = Counter()
        for witness in self._stored_near(host, first_url):
            self.add(witness)

    def __len__(self) -> int:
        return len(self._recent)

    @property
    def usual(self) -> LoginSigns:
        return max(self._signs, key=self._signs.__getitem__, default=LoginSigns())

    def add(self, witness: Witness) -> None:
        if witness.look.signs:
            self._signs[witness.look.signs] += 1
        if may_testify(witness):
            self._recent.append(witness)

    def repeated_by(self, look: Look) -> list[str]:
        """The URLs of those that gave the same answer."""
        return [each.look.url for each in self._recent if each.look.wording == look.wording and look.repeats(each.look)]

    def latest(self, host: Host) -> list[Witness]:
        return [each for each in list(self._recent)[-1:] if self.may_ask(host, each.look.url)]

    def chosen_for(self, host: Host, url: str, suspects: Collection[str]) -> list[Witness]:
        places = dict.fromkeys([url, min(suspects), max(suspects)])  # Its own neighbours may all be suspects too.
        stored = [each for place in places for each in self._stored_near(host, place) if may_testify(each)]
        by_url = {each.look.url: each for each in (*stored, *self._recent) if each.look.url not in suspects}
        return choose([each for each in by_url.values() if self.may_ask(host, each.look.url)], url)

    def may_ask(self, host: Host, url: str) -> bool:
        """The rules may have changed since it was fetched."""
        return may_visit(host, url) and not self._parts.frontier.scope.refusal(Offer(url, Role.PAGE, Reason.SEED, 0))

    def stored(self, logged: Logged | None) -> Witness | None:
        if logged is None:
            return None
        archive = self._parts.storage.archive
        capture = logged.capture
        try:
            look = look_of(capture.url, archive.head(capture), archive.payload(capture))
        except DamagedRecord:
            return None
        return Witness(look, is_fresh=logged.run == self._parts.job.run)

    def _stored_near(self, host: Host, url: str) -> list[Witness]:
        entries = self._parts.storage.catalog.urls.pages_near(host.state.id, url)
        return [witness for entry in entries if (witness := self.stored(self._parts.pending.good_copy(entry)))]


def may_visit(host: Host, url: str) -> bool:
    """Whether it is this host's, and its robots.txt is known to allow it."""
    if host_of(url) != host.name:
        return False
    rules = host.robots.known(origin_of(url))
    return host.settings.ignore_robots or (rules is not None and not rules.rule_against(url))


def look_of(url: str, head: Head, payload: Iterable[bytes]) -> Look:
    redirect = headers.location(head)
    media_type = head.media_type()[0]
    html = body.beginning(head, payload, CHECKED_SIZE) if media_type in HTML_TYPES else None
    look = look_at(url, meant_status(head), resolve(redirect.text, url) if redirect else None, html)
    if media_type in _NOTICE_TYPES:
        return look._replace(wording=wording_of(url, body.beginning(head, payload, _NOTICE_SIZE).decode("latin-1")))
    return look


def may_testify(witness: Witness) -> bool:
    """A URL that acts may have been a seed, or allowed, but it is not asked for twice."""
    url = witness.look.url
    return not (witness.look.is_refusal or is_login_url(url) or actions.sign_in_url(url, is_logged_in=True))
