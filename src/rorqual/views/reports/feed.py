"""The feed: the log since a cursor, as summaries for other collections to pull."""

import itertools
from collections.abc import Iterator

from rorqual.model.records import Capture, Logged
from rorqual.model.request_key import is_custom
from rorqual.model.summary import FEED_VERSION, MAX_TEXT, METADATA, FeedHead, Summary, moment_of
from rorqual.model.vocabulary import DOCUMENTS
from rorqual.policy.history import is_conclusive, is_same
from rorqual.policy.scope import Forgotten
from rorqual.store.archive.checker import RecordChecker
from rorqual.store.archive.reader import DamagedRecord
from rorqual.views.pages.page import Page, Source
from rorqual.views.pages.selection import page_at

PART_BYTES = 8 * 10**6
PART_CAPTURES = 50_000

_FACTS = (
    *("url", "status", "location", "content_type", "encoding", "size", "digest"),
    *("description", "keywords", "language", "canonical", "robots"),
)


def feed_part(source: Source, identity: str, since: int, limit: int, check: str | None) -> bytes:
    """JSON Lines: a head, and then each URL that has changed, as it now is."""
    log = source.catalog.log
    last = source.catalog.captures.last_id()
    lines = list[bytes]()
    size = 0
    if check and not log.continues(since, check):
        head = FeedHead(feed=FEED_VERSION, collection=identity, cursor=0, last=last, diverged=True)
        return head.model_dump_json(exclude_defaults=True).encode() + b"\n"
    cursor = since
    forgotten = Forgotten(source.catalog.tombstones.names())
    for seen, (logged, is_news) in enumerate(_log(source, since, last), 1):
        if is_news and (summary := _summary_at(source, logged)):
            summary.path = [*summary.path, identity]
            summary.links = [each for each in summary.links if each[0] not in forgotten]
            summary.anchors = [each for each in summary.anchors if each[0] not in forgotten]
            lines.append(summary.line())
            size += len(lines[-1])
        cursor = logged.id
        if len(lines) >= limit or size >= PART_BYTES or seen >= PART_CAPTURES:
            break
    else:
        cursor = last
    head = FeedHead(feed=FEED_VERSION, collection=identity, cursor=cursor, last=last, check=log.check_of(cursor))
    return b"\n".join([head.model_dump_json(exclude_defaults=True).encode(), *lines, b""])


def summary_of(page: Page) -> Summary | None:
    """Of a page with an answer. The text of one that says noindex is left out."""
    if page.source or page.capture is None:
        return page.summary
    try:
        content = page.content if page.has_content and not page.noindex else None
    except DamagedRecord:
        content = None  # For `verify` to report.
    return Summary(
        time=moment_of(page.capture.time),
        title=page.title or (content.title if content else None),
        text=content.text[:MAX_TEXT] if content else None,
        headings=list(content.headings) if content else [],
        links=list(dict.fromkeys(link[:3] for link in page.links)),
        anchors=list(dict.fromkeys(content.anchors)) if content else [],
        **{name: getattr(page, name) for name in (*METADATA, *_FACTS)},
    )


def _log(source: Source, since: int, last: int) -> Iterator[tuple[Logged, bool]]:
    """Each capture, and whether it says more than the one before. Most of a recrawl's do not."""
    captures = source.catalog.captures
    rows = captures.after(since, until=last)
    while some := list(itertools.islice(rows, 500)):
        earlier = captures.get([each.capture.previous for each in some if each.capture.previous])
        for logged in some:
            capture = logged.capture
            if is_custom(capture.url):
                yield logged, False
                continue
            before = earlier.get(logged.capture.previous or 0)
            if before and not is_conclusive(before.capture):
                before = captures.last_answer(before.id)
            if capture.outcome == "forgotten":
                yield logged, bool(capture.detail)
            else:
                is_known = before and before.id < logged.id and not capture.source and _repeats(capture, before.capture)
                if is_known and before and _replaces_lost_body(source, capture, before.capture):
                    is_known = False  # The page may have been sent without its text.
                yield logged, is_conclusive(capture) and not is_known


def _summary_at(source: Source, logged: Logged) -> Summary | None:
    """Nothing, if a later row of the log will tell of the URL."""
    capture = logged.capture
    page = page_at(source, logged.capture.url)
    now = page.capture if page and page.role in DOCUMENTS else None
    if page and now and is_conclusive(now):
        is_due = capture.outcome == "forgotten" or page.cursor == logged.id or _repeats(now, capture)
        return summary_of(page) if is_due else None
    if capture.outcome != "forgotten" or capture.role not in DOCUMENTS:
        return None
    claims = (Summary.model_validate_json(each.line) for each in source.catalog.claims.about([capture.url]))
    own = Summary(url=capture.url, time=moment_of(capture.time), deleted=True)
    return max((each for each in claims if each.deleted), key=lambda each: each.time, default=own)


def _replaces_lost_body(source: Source, capture: Capture, earlier: Capture) -> bool:
    if capture.stands_for or capture.role not in DOCUMENTS or not capture.has_content:
        return False
    whole = source.catalog.captures.response_of(earlier)
    if not whole.warc or whole.payload_place == capture.payload_place:
        return False
    return not RecordChecker(source.archive).has_response(whole)


def _repeats(capture: Capture, earlier: Capture) -> bool:
    return not (capture.source or earlier.source) and is_same(capture, earlier)
