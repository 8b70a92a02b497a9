"""A summary from elsewhere is a stranger's input. This makes it fit for the catalog, or refuses it."""

from functools import lru_cache

from rorqual.model.records import Capture, Link
from rorqual.model.summary import MAX_TEXT, Summary, moment_of
from rorqual.model.vocabulary import LINK_KIND_NAMED, Role
from rorqual.policy.following import MAX_STORED_URL
from rorqual.policy.history import is_conclusive
from rorqual.policy.routes import resolve_address
from rorqual.policy.schemes import is_web
from rorqual.policy.urls import LONGEST_HOST, host_of
from rorqual.store.catalog import link_sets

_FACTS = (
    *("status", "location", "content_type", "encoding", "size"),
    *("title", "description", "keywords", "language", "canonical", "robots", "gatherer"),
)
_CLOCK_SLACK = 300.0
_LONGEST_CACHED = 500


def admitted(summary: Summary, source: str, now: float) -> Summary | None:
    url = _url(summary.url)
    time = summary.time.timestamp()
    if url is None or time < 0:
        return None
    if not summary.deleted and not is_conclusive(Capture(url, Role.PAGE, 0, "fetched", None, summary.status)):
        return None
    image = _url(summary.image) if summary.image else None
    tidy = {
        "url": url,
        # A capture from the future would beat every other for ever.
        "time": moment_of(now if time > now + _CLOCK_SLACK else time),
        "gatherer": summary.gatherer or source,
        "location": _url(summary.location) if summary.location else None,
        "image": image if image and is_web(image) else None,
        "text": summary.text and summary.text[:MAX_TEXT],
        "links": [
            (target, kind, " ".join(rel.split()))
            for written, kind, rel in summary.links
            if kind in LINK_KIND_NAMED and (target := _url(written))
        ],
        "anchors": [(target, text) for written, text in summary.anchors if (target := _url(written))],
    }
    return summary.model_copy(update=tidy)


def capture_of(summary: Summary, source: str, packed_links: dict[bytes, bytes]) -> Capture:
    return Capture(
        summary.url,
        Role.PAGE,
        summary.time.timestamp(),
        "fetched",
        digest=bytes.fromhex(summary.digest.partition(":")[2]) if summary.digest else None,
        link_set=link_sets.add([Link(*link) for link in summary.links], packed_links),
        source=source,
        **{name: getattr(summary, name) for name in _FACTS},
    )


def _url(text: str) -> str | None:
    return _resolved(text) if len(text) < _LONGEST_CACHED else _resolved.__wrapped__(text)


@lru_cache(maxsize=20_000)
def _resolved(text: str) -> str | None:
    url = resolve_address(text)
    return url if url and len(url) < MAX_STORED_URL and len(host_of(url)) <= LONGEST_HOST else None
