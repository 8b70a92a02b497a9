"""The first half of a capture: undo the response's codings, take its digests, and compare it with the known copy."""

from typing import NamedTuple

from rorqual.model.http import BLOCK, Exchange, Head, sha1
from rorqual.model.outcomes import FETCHED
from rorqual.model.records import Capture, Logged, Verdict
from rorqual.model.rendering import Rendering
from rorqual.model.request_key import method_of
from rorqual.model.request_spec import RequestSpec
from rorqual.model.settings import Settings
from rorqual.model.vocabulary import Role
from rorqual.policy import ranges, robots, validators
from rorqual.read import body
from rorqual.read.document import Document


class Fetched(NamedTuple):
    """An exchange, and what it was wanted for."""

    exchange: Exchange
    role: Role
    settings: Settings  # Those of its host.
    rendering: Rendering | None = None  # What it came to in a browser.
    spec: RequestSpec | None = None  # Unless it was a plain GET.
    key: str | None = None  # Of a custom request or a route.
    is_asked_for: bool = False  # By a callback.


class Decoded(NamedTuple):
    fetched: Fetched
    capture: Capture  # All that can be told without reading it. It has no place in the archive yet.
    payload_digest: bytes | None = None  # None if it brought no body to archive.
    is_unchanged: bool = False
    document: Document | None = None  # None if there is nothing new to read.


def decode(fetched: Fetched, known: Logged | None, *, keep: int, limit: int) -> Decoded:
    """Of the decoded body, `keep` bytes are held for reading, and more than `limit` count as too large."""
    exchange = fetched.exchange
    head = exchange.head
    failure = exchange.failure
    if head is None or (failure and failure.outcome == "media-type"):
        return _without_body(fetched)
    if known and head.status == 304 and not failure:
        return _not_modified(fetched, head, known)
    if fetched.role == Role.ROBOTS:
        limit = 2 * robots.MAX_SIZE
        keep = limit
    is_bodiless = fetched.key and method_of(fetched.key) == "HEAD"  # Its head describes a body that was not sent.
    # What was not compressed has only the limit on responses to keep.
    content = body.measure(
        () if is_bodiless else body.decode(head, exchange.body), keep=keep, limit=max(limit, exchange.body.size)
    )
    if content.failure and content.failure.outcome == "too-large":
        content = content._replace(start=content.start[:BLOCK])  # Most likely a bomb, so little of it is read.
    if content.ends_early and not failure and head.length() is None and "transfer-encoding" not in head:
        # Only the compression shows that a body which ends with its connection was cut off.
        failure = Verdict("truncated", content.failure and content.failure.detail)
        fetched = fetched._replace(exchange=exchange._replace(failure=failure))
    return _with_body(fetched, head, content, failure or content.failure, known)


def _with_body(
    fetched: Fetched, head: Head, content: body.DecodedBody, failure: Verdict | None, known: Logged | None
) -> Decoded:
    exchange = fetched.exchange
    media_type, charset = head.media_type()
    payload_digest = sha1(exchange.body)
    may_be_shared = not failure and content.size and head.status // 100 != 3 and fetched.role != Role.ROBOTS
    if fetched.key and method_of(fetched.key) != "GET":  # pywb looks for a revisit's original among the GETs.
        may_be_shared = False
    is_whole_range = head.status == 206 and not failure and not ranges.is_partial(head)
    capture = Capture(
        url=fetched.key or exchange.url,
        role=fetched.role,
        time=exchange.started,
        outcome=failure.outcome if failure else FETCHED,
        detail=failure.detail if failure else None,
        status=200 if is_whole_range else head.status,
        content_type=media_type,
        elapsed=exchange.elapsed,
        size=content.size,
        digest=content.digest,
        payload_digest=payload_digest if may_be_shared else None,
        varies="vary" in head and "accept" in head.tokens("vary"),
        etag=validators.validator(head, "etag"),
        last_modified=validators.validator(head, "last-modified"),
        head_check=validators.head_check(head),
    )
    is_unchanged = known is not None and not failure and _sameness(capture) == _sameness(known.capture)
    if known and is_unchanged and not fetched.rendering:
        return Decoded(fetched, _as_before(capture, known.capture), payload_digest, is_unchanged)
    document = Document(exchange.url, content.start, media_type, charset, fetched.role, fetched.settings)
    return Decoded(fetched, capture, payload_digest, is_unchanged, document)


def _without_body(fetched: Fetched) -> Decoded:
    """No response came, or one of a type that the user does not want."""
    exchange = fetched.exchange
    head = exchange.head
    assert exchange.failure is not None
    capture = Capture(
        url=fetched.key or exchange.url,
        role=fetched.role,
        time=exchange.started,
        outcome=exchange.failure.outcome,
        detail=exchange.failure.detail,
        status=head.status if head else None,
        content_type=head.media_type()[0] if head else None,
        elapsed=exchange.elapsed,
    )
    return Decoded(fetched, capture)


def _not_modified(fetched: Fetched, head: Head, known: Logged) -> Decoded:
    old = known.capture
    capture = old._replace(
        time=fetched.exchange.started,
        elapsed=fetched.exchange.elapsed,
        payload_digest=None,
        body_warc=None,
        body_start=None,
        etag=validators.validator(head, "etag") or old.etag,
        last_modified=validators.validator(head, "last-modified") or old.last_modified,
        previous=None,
        stands_for=old.stands_for or known.id,
    )
    return Decoded(fetched, capture, is_unchanged=True)


def _as_before(new: Capture, old: Capture) -> Capture:
    """Reading the same body again would give the same facts, so they are copied."""
    return old._replace(
        time=new.time,
        elapsed=new.elapsed,
        payload_digest=new.payload_digest,
        body_warc=None,
        body_start=None,
        etag=new.etag,
        last_modified=new.last_modified,
        previous=None,
        stands_for=None,
        dom_back=None,
        screenshot_back=None,
    )


def _sameness(capture: Capture) -> tuple[object, ...]:
    return capture.status, capture.digest, capture.head_check
