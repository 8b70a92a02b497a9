"""What a fetched document's links are offered as."""

import hashlib

from rorqual.model.http import HTML_TYPES
from rorqual.model.records import UNLINKED, UNREACHED, Capture, Entry, Lead, Link, Offer, Verdict
from rorqual.model.request_key import address_of, is_custom, is_route, key_after_redirect, url_of
from rorqual.model.settings import Settings
from rorqual.model.vocabulary import DOCUMENTS, LinkKind, Reason, Role
from rorqual.policy.actions import sign_in_rel
from rorqual.policy.patterns import first_exact_match
from rorqual.policy.scope import WHEREVER_HOSTED, is_wanted_language
from rorqual.policy.urls import host_of, site_of

MAX_STORED_URL = 60_001  # One more than --max-url-length can be.
PROBE_NAME = "rorqual-no-such-page"
LLMS_TXT = "/llms.txt"
HARVESTS = (Reason.SPARQL, Reason.CKAN)  # The reasons of pages of which each yields the next.

_LISTED = (LinkKind.SITEMAP, LinkKind.DATA)  # What a sitemap yields, even if it is served as HTML.
_STANDING = {Role.PROBE: 0, Role.OUTSIDE: 1, Role.ASSET: 2, Role.SITEMAP: 3, Role.PAGE: 4, Role.DATA: 4}

# Looked up once, as every new link needs them.
_LINK = LinkKind.LINK
_PAGE = Role.PAGE
_SEED = Reason.SEED
_RENDER = Reason.RENDER
_OUTSIDE = Reason.OUTSIDE


def precedence(claim: Offer | Entry) -> tuple[int, int, bool, int]:
    """Of two ways to one URL the higher counts, so the result does not depend on which came first."""
    is_unneeded = claim.reason == _OUTSIDE or (claim.depth >= UNREACHED and claim.role == Role.ASSET)
    role = Role.OUTSIDE if is_unneeded else claim.role
    return _STANDING[role], -claim.depth, claim.reason == _SEED, -claim.hops


def adopt(entry: Entry, offer: Offer) -> None:
    """Give a row the way to it that an offer tells of."""
    entry.role, entry.reason, entry.depth, entry.hops, entry.via = offer[1:6]


def is_news(refusal: Verdict, offer: Offer, entry: Entry) -> bool:
    """A refused URL's row tells of the best way to it, and of the last reason on that way."""
    if entry.status and (offer.role != entry.role or entry.is_outside) and entry.role not in DOCUMENTS:
        return False  # What is stored was fetched as something else, and a link that is refused cannot make it a page.
    offered = precedence(offer)
    known = precedence(entry)
    return refusal != (entry.outcome, entry.detail) if offered == known else offered > known


def is_recovered_check(offer: Offer, entry: Entry) -> bool:
    """The archive calls a checked outside link an asset. A rebuild knows an `UNREACHED` one by a mere link to it."""
    is_linked = offer.reason == _OUTSIDE or (offer.role == _PAGE and offer.reason != Reason.SITEMAP)
    is_out_of_scope = offer.refusal is not None and offer.refusal.outcome == "out-of-scope"
    return is_linked and is_out_of_scope and entry.shown_role == Role.ASSET


def is_awaited(offer: Offer) -> bool:
    """Whether a page cannot be finished without it."""
    return offer.reason == _RENDER


def reason_not_to_follow(entry: Entry, capture: Capture, settings: Settings) -> Verdict | None:
    """What about a page keeps its links from being followed. Its assets are fetched all the same."""
    if capture.robots and "nofollow" in capture.robots and not (settings.ignore_robots or settings.ignore_nofollow):
        return Verdict("nofollow")
    if not is_wanted_language(capture.language, settings.language) and entry.reason != Reason.SEED:
        return Verdict("language", f"the linking page is in {capture.language}")
    return None


def offer_for(link: Link, source: Entry, capture: Capture, settings: Settings) -> Offer | None:
    """The offer that a link makes, before the scope has judged it; None if it is only recorded."""
    if link.kind == _LINK and source.role == _PAGE and source.reason != _OUTSIDE:  # Nearly all of them.
        return _page_offer(link, source, capture, settings)
    url = link.target[:MAX_STORED_URL]
    kind = link.kind
    depth = source.depth
    hops = source.hops + 1
    via = address_of(source.url)
    if source.role == Role.PROBE:
        return None
    if kind == LinkKind.REDIRECT and is_llms_probe(source) and not url.endswith(LLMS_TXT):
        return None  # To the home page or a login page, in place of a 404.
    if kind == LinkKind.REDIRECT and (source.role in DOCUMENTS or not link.rel):
        if is_custom(source.url) and not link.rel:
            key = key_after_redirect(source.url, capture.status or 0, url)
            return Offer(key, source.role, _reason_for_redirect(link, source), depth, hops, source.url)
        if source.reason == Reason.SPARQL and "query=" in url:
            return Offer(url, source.role, Reason.SPARQL, depth, hops, via)  # The harvest goes on there.
        is_description = capture.status == 303 and source.role == Role.DATA and source.reason != Reason.SEED
        reason = Reason.SEE_OTHER if is_description else _reason_for_redirect(link, source)
        return Offer(url, source.role, reason, depth, hops, via)
    if source.reason == _OUTSIDE:
        return None
    is_html = capture.content_type in HTML_TYPES and not (kind in _LISTED and source.role == Role.SITEMAP)
    if source.role not in DOCUMENTS and is_html:
        return None  # An error page in place of an image or a sitemap.
    if kind == LinkKind.ASSET:
        asked_as = Reason.NO_REFERRER if Reason.NO_REFERRER in link.rel else kind
        return Offer(url, Role.ASSET, asked_as, depth, hops if source.role == Role.ASSET else 0, via)
    if source.role == Role.ASSET and capture.content_type != "application/pdf":  # A visitor can click in that.
        return None
    if kind == LinkKind.DATA:
        # An IRI is one step further. What a source announces of itself adds no depth.
        hops = hops if link.rel == Reason.DUMP else 0
        offer = Offer(url, Role.DATA, link.rel or kind, depth + (not link.rel), hops, via)
        return offer if settings.data else None
    if kind == LinkKind.SITEMAP and link.rel:
        return Offer(url, Role.SITEMAP, kind, UNLINKED if is_html else depth, hops, via)
    return _page_offer(link, source, capture, settings)


def _page_offer(link: Link, source: Entry, capture: Capture, settings: Settings) -> Offer:
    url = link.target[:MAX_STORED_URL]
    via = address_of(source.url)
    if link.rel == "prev" and via.startswith("nntp:"):
        return Offer(url, _PAGE, link.kind, source.depth, 0, via)  # The rest of a group's index.
    refusal = None
    if link.language and not is_wanted_language(link.language, settings.language):
        refusal = Verdict("language", f"the link says it is in {link.language}")
    elif link.rel and (sign := sign_in_rel(link.rel)) and not first_exact_match(settings.allow, url):
        refusal = Verdict("action", sign)
    return Offer(url, _PAGE, link.kind, source.depth + 1, 0, via, refusal, capture.stale)


def with_lead(offer: Offer, lead: Lead, settings: Settings) -> Offer:
    """An offer that the scope accepts, with what its link tells the order."""
    if (lead.tunnel or 0) > settings.tunnel and not offer.refusal:
        return offer._replace(refusal=Verdict("off-topic", f"--tunnel is {settings.tunnel}"))
    return offer._replace(lead=lead)


def _reason_for_redirect(link: Link, source: Entry) -> Reason | str:
    """A seed's redirect is a seed too. A page that refreshes to another site is more often an advert."""
    is_moved = not link.rel or site_of(host_of(link.target)) == site_of(host_of(source.url))
    is_inherited = source.reason in (Reason.SEED, Reason.FOLLOW, Reason.VOID, Reason.OUTSIDE, *WHEREVER_HOSTED)
    return source.reason if is_inherited and is_moved else Reason.REDIRECT


def seed_offers(url: str, settings: Settings) -> list[Offer]:
    roles = (Role.DATA, Role.PAGE) if settings.for_host(host_of(url)).data else (Role.PAGE,)
    offers = [Offer(url_of(url), role, Reason.SEED, 0) for role in roles]
    return [*offers, Offer(url, Role.PAGE, Reason.SEED, 0)] if is_route(url) else offers


def sitemap_offer(url: str, via: str) -> Offer:
    return Offer(url, Role.SITEMAP, Reason.SITEMAP, UNLINKED, 0, via)


def is_llms_probe(entry: Entry) -> bool:
    """Few sites have the file, so no answer but the file itself is worth another request."""
    return entry.role == Role.SITEMAP and entry.url.endswith(LLMS_TXT)


def leads_on_harvest(link: Link) -> bool:
    return link.kind == LinkKind.DATA and link.rel in HARVESTS


def probe_offer(folder: str, via: str) -> Offer:
    """A URL that cannot exist: how the host answers it shows what its missing pages look like."""
    name = hashlib.sha256(folder.encode()).hexdigest()[:12]
    return Offer(f"{folder}{PROBE_NAME}-{name}", Role.PROBE, Reason.PROBE, 2, 0, via)
