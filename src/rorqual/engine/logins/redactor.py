"""Taking the secrets out of an exchange of a logged-in crawl, before anything reads or stores it."""

import codecs
import itertools
import re
from collections import deque
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress

from rorqual.engine.job import Job
from rorqual.engine.logins.session import Session
from rorqual.model.http import BLOCK, HTML_TYPES, Exchange, Head, Spool
from rorqual.model.records import Verdict
from rorqual.policy import redaction
from rorqual.policy.redaction import SPELLINGS, Secret
from rorqual.policy.schemes import is_web
from rorqual.policy.withholding import WITHHELD
from rorqual.read import body
from rorqual.read.html.tokenizer import parse_tag
from rorqual.read.streams import peek
from rorqual.store.archive.records import RedactedHead
from rorqual.store.folder import Folder

_FRAMING = ("content-length", "content-encoding", "transfer-encoding", "trailer")
_DIGESTS = ("content-md5", "digest", "content-digest", "repr-digest")  # They would confirm a guess at the secret.
_LAST_CHUNK = re.compile(rb"(?:^|\n)0+(?:;[^\n]*)?\r?\n")
_TRAILER_ROOM = 400_000  # libcurl takes no more fields than fit in this.
_MOST_INFLATION = 100
_SEARCHED_FOR_FIELDS = 4 * 2**20
_MOST_FIELDS = 20
_INPUT = re.compile(r"<input\s[^<>]{1,2000}>", re.IGNORECASE)
_LONGEST_ESCAPE = 10  # Bytes that stand for one character.
_SIGNS = re.compile("[^A-Za-z0-9]")
# By byte-order mark or by label.
_UTF_16 = dict.fromkeys([b"\xff\xfe", b"utf-16", b"utf-16le"], "utf-16-le") | dict.fromkeys(
    [b"\xfe\xff", b"utf-16be"], "utf-16-be"
)


def redactor_for(job: Job, folder: Folder) -> "Redactor":
    return Redactor(Session(folder.cookies, job.settings, job.cookies), str(folder.scratch))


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
        if head and (head.media_type()[0] or "").endswith("json"):
            start = body.beginning(head, exchange.body, BLOCK).decode("latin-1")
            handed_out += redaction.tokens_in_json(start, answers_password=WITHHELD.encode() in exchange.request)
        secrets = session.secrets_for(exchange.url, handed_out)
        if head and head.media_type()[0] in HTML_TYPES and (token_fields := session.token_fields(exchange.url)):
            secrets += _tokens_in(body.beginning(head, exchange.body, _SEARCHED_FOR_FIELDS), token_fields)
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
        codec, has_token = _search(head, _content(head, exchange.body, limit), marker)
        if has_trailers or has_token:
            names += ["trailers"] * has_trailers + ["body"] * has_token
            exchange, fields = self._rewritten(exchange, head, fields, marker, codec, limit)
        return exchange._replace(head=RedactedHead(fields.encode("latin-1"), names)) if names else exchange

    def _rewritten(
        self, exchange: Exchange, head: Head, fields: str, marker: "_Marker", codec: str | None, limit: int
    ) -> tuple[Exchange, str]:
        """The body is stored decoded, under a head that says so."""
        flaw = body.measure(body.decode(head, exchange.body), keep=0, limit=limit).failure
        content = _content(head, exchange.body, limit)
        rewritten = Spool(self._scratch)
        if codec:
            content = _recoded(marker.replace(_recoded(content, codec, "utf-8")), "utf-8", codec)
        for block in content:
            rewritten.write(block)
        fields = redaction.without_fields(fields, _FRAMING + _DIGESTS).rstrip("\r\n")
        failure = exchange.failure or flaw
        length = "" if failure else f"Content-Length: {rewritten.size}\r\n"
        return exchange._replace(body=rewritten, failure=failure), f"{fields}\r\n{length}\r\n"


class _Marker:
    """Finds tokens in a stream, in any of their spellings, and puts marks in their place."""

    def __init__(self, session: Session, secrets: Iterable[Secret]) -> None:
        self._session = session
        self._tokens: dict[str, tuple[Secret, int]] = {}
        for secret in {secret.value: secret for secret in secrets if secret.is_token}.values():
            for number, spell in reversed(list(enumerate(SPELLINGS))):
                self._tokens[spell(secret.value)] = secret, number
        self._longest = _LONGEST_ESCAPE * max(map(len, self._tokens), default=0)

    def finds(self, blocks: Iterable[bytes]) -> bool:
        tail = b""
        for block in blocks if self._tokens else ():
            data = tail + block
            if self._present_in(data):
                return True
            tail = data[-self._longest :]
        return False

    def replace(self, blocks: Iterable[bytes]) -> Iterator[bytes]:
        pending = b""
        for block in itertools.chain(filter(None, blocks), [b""]):
            data = pending + block
            # A token that starts past this point may go on in the next block.
            settled = max(0, len(data) - self._longest) if block else len(data)
            present = sorted(self._present_in(data), key=len, reverse=True)
            any_of = b"|".join(b"(%b)" % redaction.pattern_of(token).pattern for token in present)
            position = 0
            for found in re.finditer(any_of, data) if present else ():
                if found.start() >= settled:
                    break
                mark = self._session.mark(*self._tokens[present[(found.lastindex or 1) - 1]])
                yield data[position : found.start()] + mark.encode()
                position = found.end()
            yield data[position:settled]
            pending = data[max(position, settled) :]

    def _present_in(self, data: bytes) -> list[str]:
        """No escape touches a run of letters and digits, and looking for one is much quicker than for the pattern."""
        likely = (token for token in self._tokens if max(_SIGNS.split(token), key=len).encode() in data)
        return [token for token in likely if redaction.pattern_of(token).search(data)]


def _tokens_in(page: bytes, names: Collection[str]) -> list[Secret]:
    """Many sites write a new token into each form, and any of them goes with the session."""
    fields = (parse_tag(tag[0])[1] for tag in _INPUT.finditer(page.decode("latin-1")))
    tokens = (redaction.token_of(each["name"], each.get("value", "")) for each in fields if each.get("name") in names)
    return list(dict.fromkeys(filter(None, tokens)))[:_MOST_FIELDS]


def _search(head: Head, content: Iterator[bytes], marker: _Marker) -> tuple[str | None, bool]:
    """A codec to search it in, if it is text, and whether it holds a token. A change would break other files."""
    start, content = peek(content, 1024)
    charset = (head.media_type()[1] or "").lower().encode()
    if b"\0" in start and (codec := _UTF_16.get(start[:2]) or _UTF_16.get(charset)):
        return codec, marker.finds(_recoded(content, codec, "utf-8"))
    if b"\0" in start or start.startswith(b"%PDF-"):
        return None, False
    return "utf-8", marker.finds(content)


def _recoded(blocks: Iterable[bytes], old: str, new: str) -> Iterator[bytes]:
    if old == new:
        return iter(blocks)
    return codecs.iterencode(codecs.iterdecode(blocks, old, "replace"), new)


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
    detail = failure.detail and redaction.without_values(failure.detail, (secret.value for secret in secrets))
    return failure._replace(detail=detail)
