"""Taking the secrets out of an exchange of a logged-in crawl, before anything reads or stores it."""

import itertools
import re
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import suppress

from rorqual.engine.session import Session
from rorqual.model.http import Exchange, Head, Spool
from rorqual.model.records import Verdict
from rorqual.policy import redaction
from rorqual.policy.redaction import SPELLINGS, Secret
from rorqual.policy.schemes import is_web
from rorqual.read import body
from rorqual.read.streams import peek
from rorqual.store.archive.records import RedactedHead

_FRAMING = ("content-length", "content-encoding", "transfer-encoding", "trailer")
_DIGESTS = ("content-md5", "digest", "content-digest", "repr-digest")  # They would confirm a guess at the secret.
_LAST_CHUNK = re.compile(rb"(?:^|\n)0+(?:;[^\n]*)?\r?\n")
_TRAILER_ROOM = 400_000  # libcurl takes no more fields than fit in this.
_MOST_INFLATION = 100


class Redactor:
    def __init__(self, session: Session, scratch: str) -> None:
        self.session = session
        self._scratch = scratch

    def redact(self, exchange: Exchange, max_decoded_size: int) -> Exchange:
        """The exchange itself, if there is nothing to take out or that has been done."""
        session = self.session
        head = exchange.head
        if isinstance(head, RedactedHead):
            return exchange
        fields = head.raw.decode("latin-1") if head else ""
        trailers = _trailers(head, exchange.body) if head else ""
        handed_out = list(redaction.secrets_in(fields + trailers, session.credential_fields))
        secrets = session.secrets_for(exchange.url, handed_out)
        if failure := exchange.failure:
            exchange = exchange._replace(failure=_without_secrets(failure, secrets))
        # Beyond the Web, only a refusal answers the login. The rest is files, and names that must be sent back.
        if head is None or not (is_web(exchange.url) or head.status >= 400):
            return exchange
        marker = _Marker(session, secrets)
        fields, names = redaction.blanked(fields, session.credential_fields, secrets)
        if marker.finds([fields.encode("latin-1")]):
            names += [name for name, value in head.as_dict().items() if marker.finds([value.encode("latin-1")])]
            names = names or ["status"]
            fields = b"".join(marker.replace([fields.encode("latin-1")])).decode("latin-1")
        limit = max(max_decoded_size, _MOST_INFLATION * exchange.body.size)
        has_trailers = bool(redaction.blanked(trailers, session.credential_fields, secrets)[1])
        is_text, has_token = _search(_content(head, exchange.body, limit), marker)
        if has_trailers or has_token:
            names += ["trailers"] * has_trailers + ["body"] * has_token
            exchange, fields = self._rewritten(exchange, head, fields, marker if is_text else None, limit)
        return exchange._replace(head=RedactedHead(fields.encode("latin-1"), names)) if names else exchange

    def _rewritten(
        self, exchange: Exchange, head: Head, fields: str, marker: "_Marker | None", limit: int
    ) -> tuple[Exchange, str]:
        """The body is stored decoded, under a head that says so."""
        flaw = body.measure(body.decode(head, exchange.body), keep=0, limit=limit).failure
        content = _content(head, exchange.body, limit)
        rewritten = Spool(self._scratch)
        for block in marker.replace(content) if marker else content:
            rewritten.write(block)
        fields = redaction.without_fields(fields, _FRAMING + _DIGESTS).rstrip("\r\n")
        failure = exchange.failure or flaw
        length = "" if failure else f"Content-Length: {rewritten.size}\r\n"
        return exchange._replace(body=rewritten, failure=failure), f"{fields}\r\n{length}\r\n"


class _Marker:
    """Finds tokens in a stream, in any of their spellings, and puts marks in their place."""

    def __init__(self, session: Session, secrets: Iterable[Secret]) -> None:
        self._session = session
        self._tokens: dict[bytes, tuple[Secret, int]] = {}
        for secret in {secret.value: secret for secret in secrets if secret.is_token}.values():
            for number, spell in reversed(list(enumerate(SPELLINGS))):
                spelt = spell(secret.value).encode("latin-1")
                in_json = spelt.replace(b"/", b"\\/")
                in_html = spelt.replace(b"&", b"&amp;")
                self._tokens |= dict.fromkeys([spelt, in_json, in_html], (secret, number))
        self._longest = max(map(len, self._tokens), default=0)

    def finds(self, blocks: Iterable[bytes]) -> bool:
        tail = b""
        for block in blocks if self._tokens else ():
            data = tail + block
            if any(token in data for token in self._tokens):
                return True
            tail = data[-self._longest :]
        return False

    def replace(self, blocks: Iterable[bytes]) -> Iterator[bytes]:
        pending = b""
        for block in itertools.chain(filter(None, blocks), [b""]):
            data = pending + block
            # A token that starts past this point may go on in the next block.
            settled = max(0, len(data) - self._longest) if block else len(data)
            present = sorted((token for token in self._tokens if token in data), key=len, reverse=True)
            position = 0
            for found in re.finditer(b"|".join(map(re.escape, present)), data) if present else ():
                if found.start() >= settled:
                    break
                yield data[position : found.start()] + self._session.mark(*self._tokens[found[0]]).encode()
                position = found.end()
            yield data[position:settled]
            pending = data[max(position, settled) :]


def _search(content: Iterator[bytes], marker: _Marker) -> tuple[bool, bool]:
    """Whether it is text, and holds a token. A change would break any other file."""
    start, content = peek(content, 1024)
    is_text = b"\0" not in start[:1024] and not start.startswith(b"%PDF-")
    return is_text, is_text and marker.finds(content)


def _content(head: Head, payload: Spool, limit: int) -> Iterator[bytes]:
    """As much as can be decoded, and no more than a block past the limit."""
    with suppress(body.DecodeError):
        for block in body.decode(head, payload):
            yield block
            limit -= len(block)
            if limit < 0:
                return


def _trailers(head: Head, payload: Spool) -> str:
    """A chunked body is kept as it was sent, with the fields that follow its last chunk."""
    if "chunked" not in head.tokens("transfer-encoding"):
        return ""
    *before, after = _LAST_CHUNK.split(b"".join(deque(payload, maxlen=2))[-_TRAILER_ROOM:])
    return after.decode("latin-1") if before else ""


def _without_secrets(failure: Verdict, secrets: Iterable[Secret]) -> Verdict:
    """Its detail may quote the server."""
    detail = failure.detail
    for value in sorted({secret.value for secret in secrets}, key=len, reverse=True):
        detail = detail and detail.replace(value, "(redacted)")
    return failure._replace(detail=detail)
