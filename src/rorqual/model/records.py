"""The records of a crawl, from a link found to a capture kept."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from rorqual.model.outcomes import QUEUED
from rorqual.model.vocabulary import Action, LinkKind, Reason, Role

# The depth of what only a sitemap leads to starts here, so that any path of links is shorter.
UNLINKED = 1 << 24
UNREACHED = 2 * UNLINKED  # The depth of a crawled URL in a rebuilt catalog, until a path to it is found.

# A browser shows the body of any success as the page, such as a proxy's 203. But 204 and 205 have none, and 206 a part.
CONTENT_STATUSES = frozenset(range(200, 300)) - {204, 205, 206}


class Link(NamedTuple):
    """A reference from a document. Users make links and are given them, so `kind` may be a plain string."""

    target: str
    kind: str = LinkKind.LINK.value
    rel: str = ""
    language: str = ""


class Reading(NamedTuple):
    """What a reader found in a document. `problem` is an outcome, where a limit cut the reading short."""

    links: tuple[Link, ...] = ()
    title: str | None = None
    description: str | None = None
    keywords: str | None = None
    language: str | None = None
    canonical: str | None = None
    encoding: str | None = None
    robots: str = ""
    problem: str | None = None
    dates: tuple[tuple[str, str], ...] = ()  # URLs, and when a sitemap or a feed says that they changed.
    proper_type: str | None = None  # What it really is, if its label would make it count as a page.


class Verdict(NamedTuple):
    """An outcome, and what exactly led to it."""

    outcome: str
    detail: str | None = None


Anchors = tuple[tuple[str, str], ...]  # The targets and texts of links.


@dataclass(frozen=True)
class Content:
    """What a document says: all that a search index needs, and what a summary carries to a broker."""

    text: str  # The main text, a block to a line.
    title: str | None = None
    headings: tuple[str, ...] = ()
    # Most readers of a text never ask for its anchors, whose targets are slow to resolve.
    find_anchors: Callable[[], Anchors] = field(default=tuple, compare=False, repr=False)
    links_to_routes: bool = field(default=False, compare=False, repr=False)

    @cached_property
    def anchors(self) -> Anchors:
        return self.find_anchors()


class Lead(NamedTuple):
    """What a link tells the crawl's order about its target. `Entry` explains the fields."""

    score: float
    tunnel: int | None = None
    clues: str | None = None


class Offer(NamedTuple):
    """A URL proposed to the owner of its host. Here and in `Entry`, `url` is the text of a `RequestKey`.

    `hops` counts the steps that added no depth, such as redirects.
    """

    url: str
    role: Role
    reason: Reason | str
    depth: int
    hops: int = 0
    via: str | None = None
    refusal: Verdict | None = None
    from_stale: bool = False  # The linking page said nothing new: see policy.evidence.traps.
    action: Action | None = None
    since: float = 0.0
    lead: Lead | None = None


class RefusedLinks(NamedTuple):
    """URLs of one origin that are offered alike and refused alike. The offer is that of the first."""

    offer: Offer
    urls: list[str]


@dataclass(slots=True)
class Entry:
    """A URL's row in the catalog. Only the owner of its host changes it."""

    url: str
    role: Role
    reason: Reason | str
    depth: int
    hops: int
    via: str | None
    outcome: str = QUEUED
    detail: str | None = None
    rank: float = 0.0
    sequence: int = 0
    attempts: int = 0
    due: float = 0.0
    status: int | None = None
    capture: int | None = None
    score: float | None = None  # What the order has gathered for it, such as a count of links.
    tunnel: int | None = None  # In a focused crawl: the fewest irrelevant pages in a row that lead to it,
    clues: str | None = None  # and what was noticed about its most promising link.

    @property
    def is_outside(self) -> bool:
        """Whether it is wanted only to check a link that leaves the scope, and so is no part of the site."""
        return self.reason == Reason.OUTSIDE

    @property
    def shown_role(self) -> Role:
        """An outside link is fetched as an asset is, but no view takes it for one."""
        return Role.OUTSIDE if self.is_outside else self.role

    def as_offer(self, action: Action | None = None) -> Offer:
        return Offer(self.url, self.role, self.reason, self.depth, self.hops, self.via, action=action)


class Place(NamedTuple):
    """Where a WARC record starts."""

    warc: str
    offset: int


class Original(NamedTuple):
    """The record that holds a payload, for later identical ones to refer to."""

    url: str
    time: float
    record_id: str
    place: Place


class Capture(NamedTuple):
    """One attempt at a URL. Without a response there are no bytes, and `warc` is None."""

    url: str
    role: Role
    time: float
    outcome: str
    detail: str | None = None
    status: int | None = None
    location: str | None = None
    content_type: str | None = None
    elapsed: float | None = None
    size: int | None = None
    digest: bytes | None = None  # SHA-256 of the decoded body, or of the final DOM if it was rendered.
    payload_digest: bytes | None = None  # SHA-1 of the body as sent, as in the WARC record.
    record_id: str | None = None
    warc: str | None = None
    start: int | None = None
    length: int | None = None  # Of the response record and those after it: the request, and any rendering.
    body_warc: str | None = None  # Where the payload is, if this record is a revisit.
    body_start: int | None = None
    encoding: str | None = None
    title: str | None = None
    description: str | None = None
    keywords: str | None = None
    language: str | None = None
    canonical: str | None = None
    robots: str | None = None
    link_set: bytes | None = None
    stale: bool = False
    varies: bool = False  # By the Accept header.
    awaits: bool = False  # A JSON-LD context, without which its links are not all known.
    etag: str | None = None
    last_modified: str | None = None
    head_check: int | None = None  # Of the headers that bear on how the body is read.
    previous: int | None = None  # The URL's capture before this one, in time.
    stands_for: int | None = None  # After a 304: the capture that has the response, whose facts this one repeats.
    relevance: float | None = None  # To the crawl's topic, from 0 to 1.
    source: str | None = None  # Where it was pulled from, if it is a summary of another collection's capture,
    gatherer: str | None = None  # and where the first broker on its way pulled it from.
    dom_back: int | None = None  # How far before the end of `length` the final DOM's record starts,
    screenshot_back: int | None = None  # and the screenshot's. A purge may change what comes before them.

    @property
    def has_content(self) -> bool:
        return self.status in CONTENT_STATUSES

    @property
    def noindex(self) -> bool:
        return not {"noindex", "none"}.isdisjoint((self.robots or "").split())

    @property
    def payload_place(self) -> Place:
        """Its own record, or the one that it revisits. After a 304, ask the capture that it stands for."""
        if self.body_warc:
            return Place(self.body_warc, self.body_start or 0)
        return Place(self.warc or "", self.start or 0)


class Logged(NamedTuple):
    """A capture with its place in the log."""

    id: int
    run: int
    capture: Capture


class RobotsFile(NamedTuple):
    """The last answer for a robots.txt URL: its rules (empty if there are none), a redirect, or a failure."""

    url: str
    time: float
    body: bytes | None = None
    location: str | None = None
    failure: Verdict | None = None
    attempts: int = 0


class Seed(NamedTuple):
    """A root of the scope: a URL that the user gave, or one that such a URL redirects to."""

    url: str
    via: str | None = None


@dataclass(slots=True)
class HostState:
    """A host's row in the catalog: what its next owner needs to know."""

    id: int
    name: str
    network: str | None = None  # Where its name led when it was first resolved.
    address: str | None = None  # Unless loopback. Hosts that share an address share an owner.
    not_before: float = 0.0
    delay: float = 0.0
    due: float | None = None  # When it next has something to fetch; None with an empty queue.
    waiting: str | None = None
    queued: int = 0
    urgent: bool = False  # Has work that --max-pages does not count.
    pages: int = 0
    bytes: int = 0
    sequence: int = 0
    best: float | None = None  # Its rank, under an order that compares hosts.
    notes: str | None = None  # What the trap watch has learnt.


@dataclass(slots=True)
class Tally:
    """What a worker has done in this call. `spent` counts the pages charged to --max-pages."""

    spent: int = 0
    pages: int = 0
    assets: int = 0
    bytes: int = 0
    errors: int = 0
    relevant: int = 0
