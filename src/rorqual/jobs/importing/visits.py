"""From an archive's records to visits: a response or revisit, with its request."""

import base64
import hashlib
import json
import re
import uuid
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from typing import NamedTuple, Self

from rorqual.jobs.importing import messages
from rorqual.model.http import Exchange, Head, Spool, sha1
from rorqual.model.records import Verdict
from rorqual.model.request_key import RequestKey, is_route
from rorqual.model.request_spec import RequestSpec
from rorqual.policy.following import MAX_STORED_URL
from rorqual.policy.routes import route_in
from rorqual.policy.schemes import is_web
from rorqual.policy.urls import LONGEST_HOST, host_of, resolve
from rorqual.read.archives import ArchiveRecord, Damage
from rorqual.store.archive import records

MOST_PROBLEMS = 20

_CLOCK_ERROR = timedelta(days=1)  # An imported capture from further in the future would stand for its URL until then.
_STATED_KEY = re.compile("(?:(after-[0-9a-f]{32}|read-[0-9a-f]{16}) )?([A-Z][A-Z-]{0,30})(?: ([0-9a-f]{32}))?")
_FAILURES = {reason: outcome for outcome, reason in records.TRUNCATIONS.items()}


@dataclass
class RecordCounts:
    """What was met in files."""

    records: int = 0
    visits: int = 0
    skipped: Counter[str] = field(default_factory=Counter)
    damaged: int = 0
    mended: int = 0  # Captures of the collection whose own records could not be read.
    problems: list[str] = field(default_factory=list)

    def note(self, name: str, damage: Damage) -> None:
        self.add(RecordCounts(damaged=1, problems=[f"{name}, offset {damage.offset}: {damage.problem}"]))

    def add(self, other: "RecordCounts") -> None:
        self.records += other.records
        self.visits += other.visits
        self.skipped += other.skipped
        self.damaged += other.damaged
        self.mended += other.mended
        self.problems = (self.problems + other.problems)[:MOST_PROBLEMS]


class ArchivedVisit(NamedTuple):
    url: str
    time: float
    record_id: str
    fields: dict[str, str]
    head: Head | None  # A revisit may have none.
    payload: Spool
    request: bytes = b""
    file: str | None = None  # If it is in the collection's own archive.
    start: int = 0
    end: int = 0
    conversions: Sequence[int] = ()  # Where its final DOM and screenshot start, in the collection's own archive.

    @property
    def is_not_modified(self) -> bool:
        return self.head.status == 304 if self.head else self.fields.get("warc-profile", "").endswith("not-modified")

    @property
    def needs_original(self) -> bool:
        if self.fields["warc-type"] == "revisit":
            return self.is_not_modified or not self.head or self.stated_digest != sha1(())
        return self.is_not_modified and records.ROLE.lower() not in self.fields

    @property
    def stated_digest(self) -> bytes | None:
        return digest_in(self.fields.get("warc-payload-digest", ""))

    @property
    def key(self) -> str:
        """Our own records state it, as it cannot be told from a redacted body, or from a GET after a POST."""
        note = self.fields.get(records.REQUEST.lower(), "")
        if route := route_in(f"#{note[:MAX_STORED_URL]}"):
            return self.url + route
        if stated := _STATED_KEY.fullmatch(note):
            return str(RequestKey(self.url, *stated.groups("")))
        if self.request.startswith(b"GET ") or not is_web(self.url):
            return self.url
        spec = RequestSpec.parse(self.url, self.request)
        return self.url if spec.method == "GET" else spec.key

    def own_spec(self) -> RequestSpec | None:
        """What a crawl of ours was given for this request, unless the archive lacks some of its body."""
        names = self.fields.get(records.OWN_HEADERS.lower(), "").lower().split(", ")
        if not (names[0] or records.REQUEST.lower() in self.fields) or is_route(self.key):
            return None
        sent = RequestSpec.parse(self.url, self.request)
        headers = tuple(header for header in sent.headers if header[0].lower() in names)
        spec = sent._replace(headers=headers, variant=RequestKey.parse(self.key).variant)
        return spec if spec.key == self.key else None

    def exchange(self) -> Exchange:
        assert self.head is not None
        fields = self.fields
        failure = None
        if "warc-segment-number" in fields or ("warc-truncated" in fields and fields["warc-type"] != "revisit"):
            failure = Verdict(_FAILURES.get(fields.get("warc-truncated", ""), "truncated"), "as it was archived")
        elapsed = re.fullmatch(r"\d{1,9}\.\d+", fields.get(records.ELAPSED.lower(), ""))
        address = re.fullmatch(r"[0-9a-fA-F.:]{3,45}", fields.get("warc-ip-address", ""))
        protocol = re.fullmatch(r"h[\w/.]{1,10}", fields.get("warc-protocol", ""))
        return Exchange(
            self.url,
            self.time,
            float(elapsed[0]) if elapsed else 0.0,
            self.request,
            self.head,
            self.payload,
            failure,
            address[0] if address else None,
            protocol[0] if protocol else "http/1.1",
        )

    def as_text(self) -> str:
        """Of a revisit, which has no payload."""
        head = self.head.raw.decode("latin-1") if self.head else None
        return json.dumps([*self[:4], head, self.request.decode("latin-1"), *self[7:]])

    @classmethod
    def from_text(cls, text: str) -> Self:
        url, time, record_id, fields, head, request, *place = json.loads(text)
        head = Head(head.encode("latin-1")) if head else None
        return cls(url, time, record_id, fields, head, Spool(), request.encode("latin-1"), *place)


def paired(found: Iterable[ArchiveRecord]) -> Iterator[tuple[ArchiveRecord, ArchiveRecord | None]]:
    """Each record but requests, with its request. Some tools write that before the response, and some after."""
    held = None
    request = None
    for record in found:
        if record.fields.get("warc-type", "").lower() == "request":
            if held and _belong_together(held, record):
                yield held, record
                held = None
            else:
                request = record
            continue
        if held:
            yield held, None
        held = record
        if request and _belong_together(record, request):
            yield record, request
            held = None
            request = None
    if held:
        yield held, None


def with_conversions(
    pairs: Iterable[tuple[ArchiveRecord, ArchiveRecord | None]],
) -> Iterator[tuple[ArchiveRecord, ArchiveRecord | None, list[ArchiveRecord]]]:
    """Each pair, with the renderings that follow it."""
    held: tuple[ArchiveRecord, ArchiveRecord | None, list[ArchiveRecord]] | None = None
    for record, request in pairs:
        refers_to = record.fields.get("warc-refers-to") if record.fields.get("warc-type") == "conversion" else None
        if held and refers_to and refers_to == held[0].fields.get("warc-record-id") and len(held[2]) < 2:
            held[2].append(record)
            continue
        if held:
            yield held
        held = record, request, []
    if held:
        yield held


def visit_of(
    record: ArchiveRecord, request: ArchiveRecord | None, url: str, scratch: str, *, is_own: bool
) -> ArchivedVisit | Damage:
    fields = record.fields | {"warc-type": record.fields["warc-type"].lower()}
    time = time_in(fields.get("warc-date", ""))
    if time is None or (not is_own and time > (datetime.now(UTC) + _CLOCK_ERROR).timestamp()):
        return Damage(record.start, "the record has no date, or none that can be true")
    is_bare = not fields.get("content-type", "").startswith("application/http") and (
        fields["warc-type"] == "resource" or not is_web(url)
    )
    stated = None if is_web(url) else records.bare_head(fields)
    head, payload = (None, record.block) if is_bare else messages.split(record.block, scratch)
    if fields["warc-type"] == "revisit":
        head = head or stated
        payload = Spool()
    elif not record.has_checksum and _fails_digests(record, head, payload):
        return Damage(record.start, "the record does not match its digest")
    elif is_bare and not is_web(url):
        head = stated or messages.guessed_head(url, fields.get("content-type", ""), payload)
    elif head is None:
        if not payload.size and not is_bare:
            return Damage(record.start, "the record holds no response")
        head = messages.made_up_head(fields.get("content-type", ""), payload.size)
    elif records.ROLE.lower() not in fields:
        head = messages.truthful(head, payload)
    record_id = record_id_in(fields.get("warc-record-id", ""))
    if record_id is None:  # The same at every import, or the second would add it again.
        digest = sha1(record.block, f"{url} {time}".encode())
        record_id = f"<{uuid.UUID(bytes=digest[:16], version=5).urn}>"
    sent = messages.without_credentials(b"".join(request.block)) if request else b""
    return ArchivedVisit(url, time, record_id, fields, head, payload, sent, None, record.start, (request or record).end)


def url_in(text: str) -> str | None:
    url = resolve(text.strip("<>"))
    return url if url and len(url) < MAX_STORED_URL and len(host_of(url)) <= LONGEST_HOST else None


def record_id_in(text: str) -> str | None:
    match = re.fullmatch(r"<?([!-;=?-~]{1,300})>?", text)
    return f"<{match[1]}>" if match else None


def time_in(text: str) -> float | None:
    """To the millisecond, as our own records have it."""
    try:
        moment = datetime.fromisoformat(re.sub(r"^(\d{8})(\d{6})$", r"\1T\2", text))
    except ValueError:
        return None
    moment = moment.replace(microsecond=moment.microsecond // 1000 * 1000, tzinfo=moment.tzinfo or UTC)
    return moment.timestamp() if moment.year > 1970 else None


def digest_in(text: str) -> bytes | None:
    """Written in base 16 or 32, or else as it stands."""
    value = text.rpartition(":")[2].strip().rstrip("=")
    try:
        if len(value) in (40, 64):
            return bytes.fromhex(value)
        return base64.b32decode(value + "=" * (-len(value) % 8), casefold=True) or None
    except ValueError:
        return value.encode()


def _belong_together(response: ArchiveRecord, request: ArchiveRecord) -> bool:
    answer = response.fields
    question = request.fields
    if answer.get("warc-target-uri") != question.get("warc-target-uri"):
        return False
    if "warc-concurrent-to" in question:
        return question["warc-concurrent-to"] == answer.get("warc-record-id")
    return answer.get("warc-concurrent-to") in (None, question.get("warc-record-id"))


def _fails_digests(record: ArchiveRecord, head: Head | None, payload: Spool) -> bool:
    """One matching digest is enough, as tools often get either that of the block or that of the payload wrong."""

    def matches(name: str, content: Spool) -> bool | None:
        stated = record.fields.get(name, "")
        algorithm = stated.partition(":")[0].lower().replace("-", "")
        if algorithm not in ("md5", "sha1", "sha256"):
            return None
        digest = hashlib.new(algorithm, usedforsecurity=False)
        for data in content:
            digest.update(data)
        spellings = digest.hexdigest(), base64.b64encode(digest.digest()).decode()
        return digest_in(stated) == digest.digest() or stated.partition(":")[2] in spellings

    of_block = matches("warc-block-digest", record.block)
    if of_block is None:  # Tools disagree on the payload of a body that is encoded or cut off.
        is_plain = head and "transfer-encoding" not in head and "content-encoding" not in head
        is_whole = not {"warc-truncated", "warc-segment-number"} & record.fields.keys() and payload.size
        return bool(is_plain and is_whole) and matches("warc-payload-digest", payload) is False
    return not of_block and not matches("warc-payload-digest", payload)
