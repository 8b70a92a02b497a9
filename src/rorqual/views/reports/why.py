"""Why a URL was or was not fetched."""

from collections import Counter
from dataclasses import dataclass, field
from typing import NamedTuple

from rorqual.model.outcomes import FAILURES, MEANINGS, PULLED, WHOLE
from rorqual.model.records import UNLINKED, Entry, Offer
from rorqual.model.request_key import address_of, is_follow_up, is_route, key_after_redirect, method_of, url_of
from rorqual.model.units import format_moment
from rorqual.model.vocabulary import Reason, Role
from rorqual.policy.following import MAX_STORED_URL
from rorqual.policy.robots import Robots, robots_url
from rorqual.policy.scope import Scope
from rorqual.policy.urls import host_of, origin_of
from rorqual.store.catalog import Catalog
from rorqual.views.pages.page import Page
from rorqual.views.pages.parameters import cleaned
from rorqual.views.pages.route_links import is_rendered, page_behind


class Step(NamedTuple):
    """`reason` is how this URL was reached: seed, link, asset, redirect, sitemap, form, render, follow or probe."""

    url: str
    reason: str


@dataclass
class Explanation:
    """`outcome` is `unknown` for a URL that the crawl has not come across."""

    url: str
    outcome: str
    meaning: str
    detail: str | None = None
    status: int | None = None
    time: str | None = None
    depth: int | None = None
    path: list[Step] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def stored_form(catalog: Catalog, scope: Scope, url: str) -> str:
    """The URL under which the crawl knows this one."""
    known_as = (url if catalog.urls.get(url) else cleaned(catalog, scope.settings, url))[:MAX_STORED_URL]
    app = url_of(known_as)
    is_mere_fragment = app != known_as and not catalog.urls.get(known_as) and catalog.urls.get(app)
    return app if is_mere_fragment and not is_rendered(catalog, app) else known_as


def stored_page(catalog: Catalog, scope: Scope, address: str) -> str:
    """As `stored_form`, but a route that is no page gives way to the page that it comes to."""
    known_as = stored_form(catalog, scope, address)
    return page_behind(catalog, known_as) if is_route(known_as) and catalog.urls.get(known_as) else known_as


def explain(catalog: Catalog, scope: Scope, url: str, known_as: str, page: Page | None) -> Explanation:
    entry = catalog.urls.get(known_as)
    if page and page.capture and page.is_custom:
        entry = catalog.urls.get(page.capture.url)
    elif not (entry or page):
        entry = max(catalog.urls.custom_at(known_as), key=lambda each: each.outcome in FAILURES, default=None)
    if known_as in scope.forgotten:
        return Explanation(url, "forgotten", MEANINGS["forgotten"])
    refusal = scope.refusal(Offer(known_as, Role.PAGE, Reason.LINK, 0)) if scope.delegated else None
    if refusal and refusal.outcome == "delegated" and (entry is None or entry.outcome not in WHOLE):
        explanation = Explanation(
            url, "delegated", MEANINGS["delegated"], refusal.detail, page.status if page else None
        )
    elif entry and entry.outcome == "delegated" and not (page and page.source):
        explanation = Explanation(url, "unknown", "it was delegated, and the next crawl judges it anew")
    elif entry and entry.outcome in (PULLED, "delegated"):
        explanation = Explanation(url, PULLED, MEANINGS[PULLED], status=entry.status)
    elif entry:
        explanation = Explanation(url, entry.outcome, MEANINGS[entry.outcome], entry.detail, entry.status)
        explanation.depth = entry.depth % UNLINKED
        explanation.path = _path(catalog, entry)
        if not page and (last := catalog.captures.one(entry.capture)):
            explanation.time = format_moment(last.capture.time)
    elif page:
        explanation = Explanation(url, page.outcome, MEANINGS[page.outcome], page.detail, page.status)
    else:
        explanation = Explanation(url, "unknown", "no page fetched so far links to it")
        explanation.notes += _prospects(catalog, scope, known_as)
    if entry and entry.reason == Reason.FORM and len(explanation.path) > 1:
        explanation.notes.append(f"form: the one on {explanation.path[-2].url} that submits to {url.partition('?')[0]}")
    custom = Counter(map(_about_custom, catalog.urls.custom_at(known_as)))
    explanation.notes += [note if count == 1 else f"{note}, {count:,} times" for note, count in custom.items()]
    if suffix := scope.suffix_over(host_of(known_as)):
        explanation.notes.append(f"suffix: the scope takes every site under {suffix}")
    elif explanation.outcome == "out-of-scope" and scope.settings.suffix and scope.settings.scope == "domain":
        explanation.notes.append(f"suffix: it is not under {' or '.join(scope.settings.suffix)}")
    if known_as not in (url[:MAX_STORED_URL], url_of(url)):
        explanation.notes.append(f"dropped-parameter: without its tracking or session parameters it is {known_as}")
    if page:
        explanation.time = page.time
        if page.source:
            way = "" if page.gatherer == page.source else f", gathered by {page.gatherer}"
            explanation.notes.append(f"its summary was pulled from {page.source}{way}")
        if entry and entry.capture != page.cursor:
            last = catalog.captures.one(entry.capture)
            explanation.time = format_moment(last.capture.time) if last else None
            explanation.notes.append(f"exports show its last answer, with status {page.status}, from {page.time}")
        elif page.change == "gone":
            explanation.notes.append("gone: there was a page at the visit before")
        explanation.notes += _marks(page) + _redirects(catalog, page)
    return explanation


def _about_custom(entry: Entry) -> str:
    request = "a GET after a POST's redirect" if is_follow_up(entry.url) else f"a {method_of(entry.url)} to it"
    return f"{request}: {entry.outcome}" + (f" with status {entry.status}" if entry.status else "")


def _path(catalog: Catalog, entry: Entry) -> list[Step]:
    steps = {entry.url: _shown_reason(entry)}
    while entry.via and entry.via not in steps:
        via = entry.via
        parent = catalog.urls.get(via) or next(catalog.urls.custom_at(via), None)
        if parent is None or parent.outcome == "forgotten":
            steps["(a forgotten page)" if parent else via] = Reason.LINK if parent else Reason.ROBOTS
            break
        entry = parent
        steps[via] = _shown_reason(entry)
    return [Step(address_of(url), str(reason)) for url, reason in reversed(steps.items())]


def _shown_reason(entry: Entry) -> Reason | str:
    """What a seed redirects to is a seed too, but the user did not give it."""
    if entry.reason == Reason.NO_REFERRER:
        return Reason.ASSET
    return Reason.REDIRECT if entry.reason == Reason.SEED and entry.via else entry.reason


def _prospects(catalog: Catalog, scope: Scope, url: str) -> list[str]:
    """What would happen if a page did link to it."""
    if refusal := scope.refusal(Offer(url, Role.PAGE, Reason.LINK, 0)):
        detail = f" ({refusal.detail})" if refusal.detail else ""
        return [f"a link to it would be refused as {refusal.outcome}: {MEANINGS[refusal.outcome]}{detail}"]
    settings = scope.settings.for_host(host_of(url))
    file = catalog.robots.get(robots_url(origin_of(url)))
    rule = file and file.body and Robots(file.body, settings.user_agent, url).rule_against(url)
    return [f"it would be disallowed by robots.txt ({rule})"] if rule and not settings.ignore_robots else []


def _marks(page: Page) -> list[str]:
    marks = {
        f"duplicate: the same body as {page.duplicate_of}": page.duplicate_of,
        f"near-duplicate: nearly the same text as {page.near_duplicate_of}": page.near_duplicate_of,
        "soft-404: the host answers the same for a URL that cannot exist": page.soft_404,
        f"the page tells robots: {page.robots}": page.robots,
    }
    return [note for note, applies in marks.items() if applies]


def _redirects(catalog: Catalog, page: Page) -> list[str]:
    asked = page.capture.url if page.capture else page.url
    chain = {asked}
    location = page.location and key_after_redirect(asked, page.status or 0, page.location)
    last = None
    while location and location not in chain:
        chain.add(location)
        last = catalog.urls.get(location)
        logged = catalog.captures.one(last.capture) if last else None
        capture = logged.capture if logged else None
        location = (
            key_after_redirect(location, capture.status or 0, capture.location)
            if capture and capture.location
            else None
        )
    if location:
        return [f"redirect-loop: it redirects to {page.location}, and that leads back to {address_of(location)}"]
    if last and address_of(last.url) != page.location:
        return [f"it redirects to {page.location}, and in the end to {address_of(last.url)} ({last.outcome})"]
    return [f"it redirects to {page.location} ({last.outcome if last else 'not followed'})"] if page.location else []
