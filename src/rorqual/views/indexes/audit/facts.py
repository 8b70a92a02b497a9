"""What the audit keeps of one URL, read from its last capture."""

import json
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from typing import NamedTuple

from rorqual.model.http import HTML_TYPES
from rorqual.model.outcomes import WHOLE
from rorqual.model.records import Entry, Link, Offer
from rorqual.model.request_key import is_route, url_of
from rorqual.model.settings import Settings
from rorqual.model.vocabulary import LinkKind, Reason, Role
from rorqual.policy.addresses import is_loopback_name
from rorqual.policy.error_pages import names_the_error
from rorqual.policy.schemes import is_web
from rorqual.policy.scope import Scope
from rorqual.policy.urls import host_of, name_of, resolve, without_fragment
from rorqual.read import javascript
from rorqual.read.files.kinds import is_office, is_pdf
from rorqual.read.files.reader import read_file
from rorqual.read.html import tokenizer
from rorqual.read.html.elements import PREVIEWS
from rorqual.store.archive.reader import DamagedRecord
from rorqual.views.indexes.audit import libraries
from rorqual.views.indexes.audit.lapses import Lapse
from rorqual.views.indexes.audit.looks import (
    Looks,
    claims_to_be_a_view,
    is_alias_of_folder,
    looks_of,
    tagged_description,
)
from rorqual.views.indexes.audit.tables import Way, compact_json, key_of, short_hash
from rorqual.views.pages.markup import Inspection, fragment_of, spellings
from rorqual.views.pages.page import Page
from rorqual.views.pages.parameters import Cleaner
from rorqual.views.pages.redirects import Redirect, redirect_of
from rorqual.views.pages.text import beginning_of

_SPECIAL_KINDS = (LinkKind.ASSET, LinkKind.SITEMAP, LinkKind.DATA)
_ENDPOINTS = {"pingback", "webmention", "edituri", "hub", "authorization_endpoint", "token_endpoint", "micropub"}
_MODULE_ENDINGS = (".js", ".mjs", ".json", ".css", ".wasm")


class AuditFacts(NamedTuple):
    outcome: str
    detail: str | None
    status: int | None
    elapsed: float | None
    is_outside: bool
    is_seed: bool
    location: str | None
    leads_to: str | None  # That, or where it refreshes to.
    sets_fragment: bool  # Its redirect names an anchor, which replaces the link's.
    loses_fragment: bool
    is_soft_404: bool
    says_missing: bool
    has_title: bool
    is_html_page: bool
    is_indexable: bool  # It asks to be found under this URL.
    faults: dict[str, str]  # By rule.
    groups: list[tuple[int, int, str, str]]  # Key, variant, rule and detail: a group with two variants is a fault.
    lapse: Lapse | None = None  # If set, all the rest is of the last answer before it.

    def packed(self) -> str:
        return compact_json(self)


def unpacked(text: str | None) -> AuditFacts | None:
    if not text:
        return None
    facts = AuditFacts(*json.loads(text))
    return facts._replace(lapse=Lapse(*facts.lapse)) if facts.lapse else facts


def is_outside_of(scope: Scope, url: str, role: str) -> bool:
    return role != Role.PAGE and host_of(url) not in scope.roots.folders


@dataclass
class Contents:
    links: dict[str, int] = field(default_factory=lambda: defaultdict(int))  # The ways to each target.
    places: set[tuple[str, str]] = field(default_factory=set)  # Targets and fragments.
    anchors: bytes | None = None  # Their short hashes, or None if they are not known.
    # As in the table of nodes.
    original: int | None = None
    prose: int | None = None
    is_view: bool = False


def read_page(page: Page, entry: Entry, scope: Scope, cleaned: Cleaner) -> tuple[AuditFacts, Contents]:
    is_outside = is_outside_of(scope, page.url, page.role)
    is_sound = page.has_content and page.outcome in WHOLE and not (page.soft_404 or page.view_of)
    is_html = page.content_type in HTML_TYPES and (page.encoding is not None or not page.warc)  # It may be a PDF.
    has_links = is_sound and entry.reason != Reason.OUTSIDE and (page.role == Role.PAGE or not is_html)
    is_html_page = is_sound and is_html and page.role == Role.PAGE and is_web(page.url)
    redirect = Redirect(page.location, None, keeps_fragment=True) if page.location else None
    looks = Looks(key_of(page.digest or page.url))
    with suppress(DamagedRecord):
        if has_links or page.location:
            redirect = redirect_of(page)
        if is_html_page and page.warc and not redirect:
            looks = looks_of(page)
    if redirect and redirect.target in scope.forgotten:
        redirect = None
    if looks.says_missing and not names_the_error(page.url):
        has_links = False
        is_html_page = False
    is_passage = page.role == Role.PAGE and page.has_content and not has_links
    is_stub = is_html_page and redirect is not None
    is_html_page = is_html_page and not is_stub
    is_indexable = is_html_page and not page.noindex and page.canonical in (None, page.url)
    contents = Contents()
    if is_html_page:
        contents.original = looks.original
        contents.prose = looks.prose
        contents.is_view = looks.prose is not None and claims_to_be_a_view(page)
    faults = {}
    for link in page.stored_links if has_links else ():
        way = _way_of(link, page)
        if way and not (way == Way.SITEMAP and scope.refusal(Offer(link.target, Role.PAGE, Reason.SITEMAP, 0))):
            contents.links[cleaned(link.target)] |= way
            if is_route(link.target) and url_of(link.target) != url_of(page.url):  # The route may be no page.
                contents.links[cleaned(url_of(link.target))] |= way
    if is_passage:
        for link in page.stored_links:
            if link.kind == LinkKind.LINK:
                contents.links[cleaned(link.target)] |= Way.PASSAGE.value
    if redirect:
        contents.links[redirect.target] |= (Way.REDIRECT if page.location else Way.REFRESH).value
        if fragment := fragment_of(f"#{redirect.fragment or ''}"):
            contents.places.add((redirect.target, fragment))
    with suppress(DamagedRecord):
        if page.warc and is_html_page:
            faults = _inspect(page, contents, cleaned)
        elif page.warc and is_stub:
            contents.anchors = b"".join(map(short_hash, Inspection(page.text).anchors))
        elif page.warc and is_sound and libraries.is_script(page.url, page.content_type):
            script = beginning_of(page, libraries.MAX_SCRIPT_SIZE)
            faults = {"outdated-library": libraries.outdated(page.url, script) or ""}
        elif page.warc and has_links and contents.links and not page.encoding and _is_file(page):
            contents.places = _places_in_file(page, scope.settings.for_host(host_of(page.url)), cleaned)
    if is_indexable:
        faults["missing-title"] = "" if page.title else "no title, or an empty one"
        faults["missing-description"] = (
            "" if page.source or tagged_description(page) else "no description, or an empty one"
        )
    contents.links = {url: way for url, way in contents.links.items() if url not in scope.forgotten}
    contents.places = {place for place in contents.places if place[0] not in scope.forgotten}
    facts = AuditFacts(
        outcome=page.outcome,
        detail=page.detail,
        status=page.status,
        elapsed=page.elapsed,
        is_outside=is_outside,
        is_seed=entry.reason == Reason.SEED and not entry.hops,
        location=redirect.target if redirect and page.location else None,
        leads_to=redirect.target if redirect else None,
        sets_fragment=redirect is not None and redirect.fragment is not None,
        loses_fragment=redirect is not None and not redirect.keeps_fragment,
        is_soft_404=bool(page.soft_404) and not is_alias_of_folder(page),
        says_missing=looks.says_missing,
        has_title=is_html and bool(page.title),
        is_html_page=is_html_page,
        is_indexable=is_indexable,
        faults={rule: detail for rule, detail in faults.items() if detail},
        groups=_groups(page, looks.original, is_view=contents.is_view) if is_indexable else [],
    )
    return facts, contents


def _way_of(link: Link, page: Page) -> int:
    relations = link.rel.split()
    if not _ENDPOINTS.isdisjoint(relations):
        return 0
    if link.kind not in _SPECIAL_KINDS:
        return (Way.HINT if "canonical" in relations or link.target == page.url else Way.LINK).value
    if not PREVIEWS.isdisjoint(relations):  # No browser loads it, so it is no mixed content.
        return (Way.ASSET | Way.FILE).value
    if javascript.IMPORT in relations:
        return (Way.IMPORT | Way.FILE).value | _insecurity(page, link.target) if _is_sure_import(link, page) else 0
    if link.kind == LinkKind.ASSET:
        return Way.ASSET.value | _insecurity(page, link.target)
    if link.kind == LinkKind.SITEMAP:
        return (Way.SITEMAP if page.role == Role.SITEMAP and not link.rel else Way.HINT).value
    return 0


def _is_sure_import(link: Link, page: Page) -> bool:
    """A script that is only linked to, or that leaves out endings, may be source for a bundler which no page runs."""
    is_run = page.role == Role.ASSET or page.content_type in HTML_TYPES
    return is_run and link.target.partition("?")[0].endswith(_MODULE_ENDINGS)


def _insecurity(page: Page, target: str) -> int:
    """Browsers trust loopback as they do https."""
    is_mixed = page.url.startswith("https:") and target.startswith("http:")
    return Way.INSECURE.value if is_mixed and not is_loopback_name(name_of(host_of(target))) else 0


def _inspect(page: Page, contents: Contents, cleaned: Cleaner) -> dict[str, str]:
    found = Inspection(page.text, is_xml=page.content_type != "text/html")
    base = (found.base and resolve(found.base, page.url)) or page.url
    targets: dict[str, str | None] = {}

    def target_of(reference: str) -> str | None:
        if (address := without_fragment(reference)) not in targets:
            url = resolve(address, base, page.encoding or "utf-8")
            targets[address] = url if url in (None, page.url) else cleaned(url or "")
        return targets[address]

    for reference in found.places:
        fragment = fragment_of(reference)
        target = target_of(reference)
        if target == url_of(page.url) and reference.lstrip().startswith("#"):
            target = page.url  # With its route.
        if fragment and target and (target != page.url or found.anchors.isdisjoint(spellings(fragment))):
            contents.places.add((target, fragment))
    for target in filter(None, map(target_of, found.loads)):
        contents.links[target] |= (Way.LOAD if target == page.url else Way.LOAD | Way.FILE).value
    for target in filter(None, map(target_of, _remapped(page))):
        contents.links[target] |= Way.REMAPPED.value
    for target in filter(None, map(target_of, found.frames)):
        contents.links[target] |= Way.LINK.value | _insecurity(page, target)
    if page.outcome == "too-large-to-read":
        return {}  # Only its beginning was seen.
    contents.anchors = b"".join(map(short_hash, found.anchors))
    return {"invalid-markup": "; ".join(found.markup_faults), "invalid-structured-data": "; ".join(found.data_faults)}


def _remapped(page: Page) -> Iterator[str]:
    if "importmap" in page.text:
        for attributes, content in tokenizer.elements(page.text.encode(errors="replace"), "script"):
            if attributes.get("type") == "importmap":
                yield from filter(javascript.is_url, dict(javascript.import_map(content)))


def _is_file(page: Page) -> bool:
    return is_pdf(page.document) or is_office(page.document)


def _places_in_file(page: Page, settings: Settings, cleaned: Cleaner) -> set[tuple[str, str]]:
    """Stored links have no fragments, so the file is read again."""
    places = set()
    for reference in read_file(page.document, "links", settings.max_links).parts:
        if (fragment := fragment_of(reference)) and (url := resolve(reference, page.url)):
            places.add((cleaned(url), fragment))
    return places


def _groups(page: Page, original: int, *, is_view: bool) -> list[tuple[int, int, str, str]]:
    """Copies of one page share their title too, which is no second fault. Nor is a folder a copy of its index."""
    texts = {"duplicate-title": page.title, "duplicate-description": tagged_description(page)}
    groups = [
        (key_of(f"{rule} {host_of(page.url)} {page.language} {text}"), original, rule, text[:200])
        for rule, text in texts.items()
        if text and not is_view
    ]
    address = page.url.removesuffix("index.html").removesuffix("index.htm")
    return [*groups, (original, key_of(address), "duplicate-page", "the same content")]
