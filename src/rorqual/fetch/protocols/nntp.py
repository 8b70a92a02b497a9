"""NNTP (RFC 3977, 4643), as a reader. Python dropped nntplib in 3.13."""

import re

from rorqual.fetch.protocols.download import Download, ServerRefusal, not_understood
from rorqual.fetch.protocols.wire import Failure, Wire
from rorqual.model.media import ARTICLE, NEWS_GROUPS, NEWS_OVERVIEW
from rorqual.policy.robots import asks_no_archive
from rorqual.policy.schemes import NEWS_PAGE, NewsKind, escaped, news_target
from rorqual.policy.urls import origin_of

_REPLY = re.compile(rb"[1-5]\d\d(?: |$)")
_GROUP = re.compile(rb"211 +(\d{1,19}) +(\d{1,19}) +(\d{1,19})")
_FOUND = re.compile(rb"223 +(\d{1,19}) +<(\S+)>")
_STATUSES = {400: 503, 403: 503, 411: 404, 420: 404, 423: 404, 430: 404, 480: 401, 483: 403, 502: 403}
_UNCHANGING = '"article"'  # An article never changes, so a revisit asks only whether it is still there.


class Nntp:
    quit_command = b"QUIT"

    def __init__(self, wire: Wire) -> None:
        self._wire = wire
        self._over = b"OVER"

    def greet(self, download: Download) -> None:
        code, reply = self._reply()
        if code not in (200, 201):
            raise _refusal(code, reply) if code >= 400 else not_understood("NNTP", reply)
        code, reply = self._ask(b"MODE READER")
        if code in (400, 502):
            raise _refusal(code, reply)
        if login := download.request.route.login:
            user, _, password = login.encode().partition(b":")
            code = self._ask(b"AUTHINFO USER " + user)[0]
            if code == 381:
                code = self._ask(b"AUTHINFO PASS " + password)[0]
            if code != 281:  # The reply may repeat the login, so it is not kept.
                raise ServerRefusal(401, b"%d The login was refused." % code)

    def fetch(self, download: Download) -> None:
        kind, text, number = news_target(download.url)
        name = text.encode(errors="surrogateescape")
        if re.search(rb"[\0- ]", name) or len(name) > 490:
            raise Failure("bad-url", "no group or message id has a space in it, or is that long")
        if kind == NewsKind.GROUPS:
            self._expect(215, b"LIST ACTIVE " + name if name else b"LIST")
            download.begin(NEWS_GROUPS)
            download.take(self._wire.until_dot())
        elif kind == NewsKind.GROUP:
            self._overview(download, name, number)
        elif kind == NewsKind.NUMBER:
            self._expect(211, b"GROUP " + name)
            reply = self._expect(223, b"STAT %d" % number)
            if not (found := _FOUND.match(reply)):
                raise not_understood("NNTP", reply)
            download.redirect(f"{origin_of(download.url)}/{escaped(found[2], '')}")
        else:
            self._article(download, name)

    def _article(self, download: Download, message_id: bytes) -> None:
        if download.request.conditions:
            self._expect(223, b"STAT " + message_id)
            if download.has_copy(_UNCHANGING):
                return
        self._expect(220, b"ARTICLE " + message_id)
        download.begin(ARTICLE, {"ETag": _UNCHANGING})
        try:
            download.take(self._wire.until_dot())
        finally:  # Not even a part of it may be kept.
            if not download.request.route.settings.ignore_robots and asks_no_archive(next(iter(download.body), b"")):
                download.head = None
                raise Failure("no-archive", "X-No-Archive: yes")

    def _overview(self, download: Download, group: bytes, page: int) -> None:
        """Each page names the one before it. Pages are cut at round numbers, so new articles move none."""
        reply = self._expect(211, b"GROUP " + group)
        if not (numbers := _GROUP.match(reply)):
            raise not_understood("NNTP", reply)
        count, low, high = map(int, numbers.groups())
        last = page * NEWS_PAGE or high
        first = max(last - NEWS_PAGE + 1, low, 1)
        if page and (not count or first > min(last, high)):
            raise ServerRefusal(404, reply)
        code = 423
        if count and first <= last:
            code, reply = self._ask(b"%b %d-%d" % (self._over, first, last))
        if code == 500 and self._over == b"OVER":
            self._over = b"XOVER"
            code, reply = self._ask(b"XOVER %d-%d" % (first, last))
        if code not in (224, 420, 423):
            raise _refusal(code, reply)
        download.begin(NEWS_OVERVIEW)
        if code == 224:
            download.take(self._wire.until_dot())
        earlier = self._number_before(download, first) if count and first > low else 0
        if earlier >= max(low, 1):
            link = f"<{download.url.partition('?')[0]}?page={(earlier - 1) // NEWS_PAGE + 1}>; rel=prev"
            download.begin(NEWS_OVERVIEW, {"Link": link})

    def _number_before(self, download: Download, first: int) -> int:
        """Asking for it skips the gaps that expiry leaves, which may be millions wide."""
        oldest = re.match(rb"\d{1,19}(?=\t)", next(iter(download.body), b""))
        if oldest and self._ask(b"STAT " + oldest[0])[0] == 223:
            code, reply = self._ask(b"LAST")
            if code == 422:
                return 0
            if found := _FOUND.match(reply):
                return min(int(found[1]), first - 1)
        return first - 1

    def _expect(self, wanted: int, command: bytes) -> bytes:
        code, reply = self._ask(command)
        if code != wanted:
            raise _refusal(code, reply) if code >= 400 else not_understood("NNTP", reply)
        return reply

    def _ask(self, command: bytes) -> tuple[int, bytes]:
        self._wire.send(command)
        return self._reply()

    def _reply(self) -> tuple[int, bytes]:
        line = self._wire.line()
        if not _REPLY.match(line):
            raise not_understood("NNTP", line)
        return int(line[:3]), line


def _refusal(code: int, reply: bytes) -> ServerRefusal:
    return ServerRefusal(_STATUSES.get(code, 501), reply)
