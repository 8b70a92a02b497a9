"""What the audit keeps of one URL, read from its last capture."""

import json
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass, field
from typing import NamedTuple

from rorqual.model.http import HTML_TYPES
from rorqual.model.outcomes import WHOLE
from rorqual.model.records import Entry, Link, Offer
from rorqual.model.settings import Settings
from rorqual.model.vocabulary import LinkKind, Reason, Role
from rorqual.policy.addresses import is_loopback_name
from rorqual.policy.parameters import drop_parameters
from rorqual.policy.schemes import is_web
from rorqual.policy.scope import Scope
from rorqual.policy.urls import host_of, name_of, resolve, without_fragment
from rorqual.store.archive.reader import DamagedRecord
from rorqual.views.indexes.audit import libraries
from rorqual.views.indexes.audit.tables import Way, compact_json, key_of, short_hash
from rorqual.views.pages.markup import Inspection, fragment_of, spellings
from rorqual.views.pages.page import Page
from rorqual.views.pages.text import beginning_of

_SPECIAL_KINDS = (LinkKind.ASSET, LinkKind.SITEMAP, LinkKind.DATA)
_ENDPOINTS = {"pingback", "webmention", "edituri", "hub", "authorization_endpoint", "token_endpoint", "micropub"}


class AuditFacts(NamedTuple):
    outcome: str
    detail: str | None
    status: int | None
    elapsed: float | None
    is_outside: bool
    is_seed: bool
    location: str | None
    sets_fragment: bool  # Its redirect names an anchor, which replaces the link's.
    is_soft_404: bool
    is_html_page: bool
    is_indexable: bool  # It asks to be found under this URL.
    faults: dict[str, str]  # By rule.
    groups: list[tuple[int, int, str, str]]  # Key, variant, rule and detail: a group with two variants is a fault.

    def packed(self) -> str:
        return compact_json(self)


def unpacked(text: str | None) -> AuditFacts | None:
    return AuditFacts(*json.loads(text)) if text else None


@dataclass
class Contents:
    links: dict[str, int] = field(default_factory=lambda: defaultdict(int))  # The ways to each target.
    places: set[tuple[str, str]] = field(default_factory=set)  # Targets and fragments.
    anchors: bytes | None = None  # Their short hashes, or None if they are not known.


def read_page(page: Page, entry: Entry, scope: Scope) -> tuple[AuditFacts, Contents]:
    is_outside = page.role != Role.PAGE and host_of(page.url) not in scope.roots.folders
    is_sound = page.has_content and page.outcome in WHOLE and not page.soft_404
    is_html = page.content_type in HTML_TYPES
    has_links = is_sound and entry.reason != Reason.OUTSIDE and (page.role == Role.PAGE or not is_html)
    links = page.links if has_links else ()
    redirect = LinkKind.REDIRECT
    is_stub = any(link.kind == redirect and link.target != page.url for link in links)
    is_html_page = is_sound and is_html and page.role == Role.PAGE and is_web(page.url) and not is_stub
    is_indexable = is_html_page and not page.noindex and page.canonical in (None, page.url)
    contents = Contents()
    faults = {}
    sets_fragment = False
    for link in links:
        way = _way_of(link, page)
        if way and not (way == Way.SITEMAP and scope.refusal(Offer(link.target, Role.PAGE, Reason.SITEMAP, 0))):
            contents.links[link.target] |= way
    location = page.location if page.location and page.location not in scope.forgotten else None
    if location:
        contents.links[location] = Way.REDIRECT.value
    with suppress(DamagedRecord):
        if page.warc and location:
            sets_fragment = "#" in page.headers.get("location", "")
        elif page.warc and is_html_page:
            faults = _inspect(page, contents, scope.settings.for_host(host_of(page.url)))
        elif page.warc and is_sound and libraries.is_script(page.url, page.content_type):
            script = beginning_of(page, libraries.MAX_SCRIPT_SIZE)
            faults = {"outdated-library": libraries.outdated(page.url, script) or ""}
    if is_indexable:
        faults["missing-title"] = "" if page.title else "no title, or an empty one"
        faults["missing-description"] = "" if page.description or page.source else "no description, or an empty one"
    contents.links = {url: way for url, way in contents.links.items() if url not in scope.forgotten}
    contents.places = {place for place in contents.places if place[0] not in scope.forgotten}
    facts = AuditFacts(
        outcome=page.outcome,
        detail=page.detail,
        status=page.status,
        elapsed=page.elapsed,
        is_outside=is_outside,
        is_seed=entry.reason == Reason.SEED and not entry.hops,
        location=location,
        sets_fragment=sets_fragment,
        is_soft_404=bool(page.soft_404),
        is_html_page=is_html_page,
        is_indexable=is_indexable,
        faults={rule: detail for rule, detail in faults.items() if detail},
        groups=_groups(page) if is_indexable else [],
    )
    return facts, contents


def _way_of(link: Link, page: Page) -> int:
    relations = link.rel.split()
    if not _ENDPOINTS.isdisjoint(relations):
        return 0
    if link.kind not in _SPECIAL_KINDS:
        return (Way.HINT if "canonical" in relations or link.target == page.url else Way.LINK).value
    if link.kind == LinkKind.ASSET:
        return Way.ASSET.value | _insecurity(page, link.target)
    if link.kind == LinkKind.SITEMAP:
        return (Way.SITEMAP if page.role == Role.SITEMAP and not link.rel else Way.HINT).value
    return 0


def _insecurity(page: Page, target: str) -> int:
    """Browsers trust loopback as they do https."""
    is_mixed = page.url.startswith("https:") and target.startswith("http:")
    return Way.INSECURE.value if is_mixed and not is_loopback_name(name_of(host_of(target))) else 0


def _inspect(page: Page, contents: Contents, settings: Settings) -> dict[str, str]:
    found = Inspection(page.text, is_xml=page.content_type != "text/html")
    base = (found.base and resolve(found.base, page.url)) or page.url
    targets: dict[str, str | None] = {}

    def target_of(reference: str) -> str | None:
        if (address := without_fragment(reference)) not in targets:
            url = resolve(address, base, page.encoding or "utf-8")
            targets[address] = url if url in (None, page.url) else drop_parameters(url or "", settings.drop_params)
        return targets[address]

    for reference in found.places:
        fragment = fragment_of(reference)
        target = target_of(reference)
        if fragment and target and (target != page.url or found.anchors.isdisjoint(spellings(fragment))):
            contents.places.add((target, fragment))
    for target in filter(None, map(target_of, found.loads)):
        contents.links[target] |= Way.LOAD.value
    for target in filter(None, map(target_of, found.frames)):
        contents.links[target] |= Way.LINK.value | _insecurity(page, target)
    if page.outcome == "too-large-to-read":
        return {}  # Only its beginning was seen.
    contents.anchors = b"".join(map(short_hash, found.anchors))
    return {"invalid-markup": "; ".join(found.markup_faults), "invalid-structured-data": "; ".join(found.data_faults)}


def _groups(page: Page) -> list[tuple[int, int, str, str]]:
    """Copies of one page share their title too, which is no second fault. Nor is a folder a copy of its index."""
    body = key_of(page.digest or page.url)
    texts = {"duplicate-title": page.title, "duplicate-description": page.description}
    groups = [
        (key_of(f"{rule} {host_of(page.url)} {page.language} {text}"), body, rule, text[:200])
        for rule, text in texts.items()
        if text
    ]
    address = page.url.removesuffix("index.html").removesuffix("index.htm")
    return [*groups, (body, key_of(address), "duplicate-page", "the same bytes")]
