"""What a fetched document's links are offered as."""

import hashlib

from rorqual.model.http import HTML_TYPES
from rorqual.model.records import DOCUMENTS, UNLINKED, Capture, Entry, Lead, Link, Offer, Verdict
from rorqual.model.request_key import url_of
from rorqual.model.settings import Settings
from rorqual.policy.scope import OUTSIDE, WHEREVER_HOSTED, is_wanted_language
from rorqual.policy.urls import host_of, site_of

MAX_STORED_URL = 60_001  # One more than --max-url-length can be.
RENDER = "render"  # The reason of an offer that a tab waits for.
HARVESTS = ("sparql", "ckan")  # The reasons of pages of which each yields the next.

_ROLES = {"probe": 0, "asset": 1, "sitemap": 2, "page": 3, "data": 3}


def precedence(claim: Offer | Entry) -> tuple[int, int, bool, int]:
    """Of two ways to one URL the higher counts, so the result does not depend on which came first."""
    return _ROLES[claim.role], -claim.depth, claim.reason == "seed", -claim.hops


def is_awaited(offer: Offer) -> bool:
    """Whether a page cannot be finished without it."""
    return offer.reason == RENDER


def reason_not_to_follow(entry: Entry, capture: Capture, settings: Settings) -> Verdict | None:
    """What about a page keeps its links from being followed. Its assets are fetched all the same."""
    if capture.robots and "nofollow" in capture.robots and not settings.ignore_robots:
        return Verdict("nofollow")
    if settings.language and entry.reason != "seed" and not is_wanted_language(capture.language, settings.language):
        return Verdict("language", f"the linking page is in {capture.language}")
    return None


def offer_for(link: Link, source: Entry, capture: Capture, settings: Settings) -> Offer | None:
    """The offer that a link makes, before the scope has judged it; None if it is only recorded."""
    url = link.target[:MAX_STORED_URL]
    kind = link.kind
    depth = source.depth
    hops = source.hops + 1
    via = url_of(source.url)
    if source.role == "probe":
        return None
    if kind == "redirect" and (source.role in DOCUMENTS or not link.rel):
        if source.reason == "sparql" and "query=" in url:
            return Offer(url, source.role, "sparql", depth, hops, via)  # The harvest goes on there.
        is_description = capture.status == 303 and source.role == "data" and source.reason != "seed"
        return Offer(
            url, source.role, "see-other" if is_description else _reason_for_redirect(link, source), depth, hops, via
        )
    if source.reason == OUTSIDE:
        return None
    is_html = capture.content_type in HTML_TYPES and not (source.role == "sitemap" and kind in ("sitemap", "data"))
    if source.role not in DOCUMENTS and is_html:
        return None  # An error page in place of an image or a sitemap.
    if kind == "asset":
        return Offer(url, "asset", kind, depth, hops if source.role == "asset" else 0, via)
    if source.role == "asset":
        return None
    if kind == "data":
        # An IRI is one step further. What a source announces of itself adds no depth.
        offer = Offer(url, "data", link.rel or kind, depth + (not link.rel), hops if link.rel == "dump" else 0, via)
        return offer if settings.data else None
    if kind == "sitemap" and link.rel:
        return Offer(url, "sitemap", kind, UNLINKED if is_html else depth, hops, via)
    if link.rel == "prev" and via.startswith("nntp:"):
        return Offer(url, "page", kind, depth, 0, via)  # The rest of a group's index.
    refusal = None
    if link.language and not is_wanted_language(link.language, settings.language):
        refusal = Verdict("language", f"the link says it is in {link.language}")
    return Offer(url, "page", kind, depth + 1, 0, via, refusal, capture.stale)


def with_lead(offer: Offer, lead: Lead, settings: Settings) -> Offer:
    """An offer that the scope accepts, with what its link tells the order."""
    if (lead.tunnel or 0) > settings.tunnel and not offer.refusal:
        return offer._replace(refusal=Verdict("off-topic", f"--tunnel is {settings.tunnel}"))
    return offer._replace(lead=lead)


def _reason_for_redirect(link: Link, source: Entry) -> str:
    """A seed's redirect is a seed too. A page that refreshes to another site is more often an advert."""
    is_moved = not link.rel or site_of(host_of(link.target)) == site_of(host_of(source.url))
    is_inherited = source.reason in ("seed", "follow", "void", OUTSIDE, *WHEREVER_HOSTED)
    return source.reason if is_inherited and is_moved else "redirect"


def seed_offers(url: str, settings: Settings) -> list[Offer]:
    roles = ("data", "page") if settings.for_host(host_of(url)).data else ("page",)
    return [Offer(url, role, "seed", 0) for role in roles]


def sitemap_offer(url: str, via: str) -> Offer:
    return Offer(url, "sitemap", "sitemap", UNLINKED, 0, via)


def leads_on_harvest(link: Link) -> bool:
    return link.kind == "data" and link.rel in HARVESTS


def probe_offer(folder: str, via: str) -> Offer:
    """A URL that cannot exist: how the host answers it shows what its missing pages look like."""
    name = hashlib.sha256(folder.encode()).hexdigest()[:12]
    return Offer(f"{folder}rorqual-no-such-page-{name}", "probe", "probe", 2, 0, via)
