"""What a crawl tells its user in words: its scope, and why it got less than was hoped for."""

import itertools
import shlex
from collections.abc import Mapping, Sequence

from rorqual.engine.job import LOST_LOGIN
from rorqual.engine.stored_crawl import StoredCrawl
from rorqual.model.outcomes import LOGIN_REQUIRED, MAINTENANCE, MAYBE_SENT, MEANINGS
from rorqual.model.records import Entry, Verdict
from rorqual.model.request_key import address_of
from rorqual.model.text import plural, printable
from rorqual.model.vocabulary import DOCUMENTS, LinkKind
from rorqual.policy.actions import ENDS_LOGIN
from rorqual.policy.following import reason_not_to_follow
from rorqual.policy.scope import Scope
from rorqual.policy.urls import host_of, site_of
from rorqual.store.catalog import Catalog
from rorqual.store.catalog.queries.reports import failed_follows_after, page_outcomes_on

_SHOWN = 3


def scope_in_words(scope: Scope) -> str:
    settings = scope.settings
    folders = scope.roots.folders
    places = {
        "page": ["the seeds only"],
        "prefix": [host + folder for host, each in folders.items() for folder in each]
        + [branch for each in scope.roots.branches.values() for branch, seeds in each.items() if seeds],
        "host": list(folders),
        "domain": _domains(scope) if settings.scope == "domain" else [],
        "any": ["wherever links lead"],
    }[settings.scope]
    places = places or ["only what was imported, until `rorqual crawl URL` adds a seed"]
    more = f" and {len(places) - _SHOWN:,} more" if len(places) > _SHOWN else ""
    parts = [f"{settings.scope}: {', '.join(places[:_SHOWN])}{more}"]
    for name in ("include", "allow", "exclude"):
        if patterns := getattr(settings, name):
            parts.append(f"{name} {' '.join(patterns)}")
    if settings.depth is not None:
        parts.append(f"depth {settings.depth}")
    return "; ".join([*parts, "with assets" if settings.wants_assets else "no assets"])


def _domains(scope: Scope) -> list[str]:
    suffixes = dict.fromkeys([*scope.settings.suffix, *scope.roots.suffixes()])
    sites = dict.fromkeys(map(site_of, scope.roots.folders))
    others = [site for site in sites if site not in suffixes and not scope.suffix_over(site)]
    return [f"every site under {suffix}" for suffix in suffixes] + [f"{site} and its subdomains" for site in others]


def about_seeds(crawl: StoredCrawl, seeds: Sequence[str]) -> list[str]:
    """If no seed led to a page, what became of the first few."""
    ends: list[tuple[Entry, Entry]] = []
    for seed in crawl.entries(seeds):
        end = crawl.end_of_redirects(seed)
        logged = crawl.catalog.captures.one(end.capture)
        # An error can have links too: a SPARQL endpoint answers its bare URL with 400, and leads on to its results.
        leads_on = logged and logged.capture.link_set and not logged.capture.location
        if end.outcome == "queued" or leads_on or 200 <= (end.status or 0) < 300:
            return []
        if len(ends) < _SHOWN:
            ends.append((seed, end))
    return [
        f"No page came from {seed.url}{f', which leads to {end.url}' if end is not seed else ''}: {fate(end)}."
        for seed, end in ends
    ]


def about_nofollow(crawl: StoredCrawl, seeds: Sequence[str], refused: Mapping[str, int]) -> list[str]:
    """If links were refused as nofollow, the first few seeds that say so."""
    if not refused.get("nofollow"):
        return []
    ends = map(crawl.end_of_redirects, crawl.entries(seeds))
    closed = (end.url for end in ends if _keeps_its_links(crawl, end))
    return [
        f"{url} says nofollow, so its links were not followed; --ignore-nofollow follows them."
        for url in itertools.islice(closed, _SHOWN)
    ]


def about_postponed(catalog: Catalog, failed: Mapping[str, int]) -> list[str]:
    """The first few hosts that were left for a later call, and why."""
    causes: dict[str, str | None] = {}
    for entry in catalog.urls.with_outcomes(["host-unreachable"]) if failed.get("host-unreachable") else ():
        causes.setdefault(host_of(entry.url), entry.detail)
        if len(causes) == _SHOWN:
            break
    return [f"{host} was postponed: {cause or MEANINGS['host-unreachable']}." for host, cause in causes.items()]


def about_lockouts(catalog: Catalog, failed: Mapping[str, int]) -> list[str]:
    notes = []
    if count := failed.get(LOGIN_REQUIRED):
        notes.append(
            f"The site asks for a login at {plural(count, 'URL')}{_example_of(catalog, LOGIN_REQUIRED)}. "
            "The last good copies are kept; give --auth and --login, or --cookies, with --retry-failed."
        )
    if count := failed.get(MAINTENANCE):
        notes.append(
            f"At the last visit the site was down at {plural(count, 'URL')}{_example_of(catalog, MAINTENANCE)}. "
            "The last good copies are kept; try again with --retry-failed."
        )
    return notes


def _example_of(catalog: Catalog, outcome: str) -> str:
    for entry in catalog.urls.with_outcomes([outcome]):
        if entry.role in DOCUMENTS:
            return f", such as {entry.url}, which {'redirects' if (entry.status or 0) >= 300 else 'has'} {entry.detail}"
    return ""


def about_posts_in_doubt(failed: Mapping[str, int]) -> list[str]:
    if not (count := failed.get(MAYBE_SENT)):
        return []
    return [
        f"{plural(count, 'POST')} got no answer but may have arrived; "
        f"`rorqual export pages --outcome {MAYBE_SENT}` lists such requests, and --retry-failed sends them again."
    ]


def about_server_errors(errors: int, pages: int) -> str:
    return f"{errors:,} of {plural(pages, 'URL')} came with status 5xx or 429; --retry-failed tries them again."


def about_scope(catalog: Catalog, scope: Scope, seeds: Sequence[str]) -> list[str]:
    if scope.settings.scope != "prefix" or len(seeds) > 100:
        return []
    for host in itertools.islice(scope.roots.folders, _SHOWN):
        folders = scope.roots.folders[host]
        outcomes = page_outcomes_on(catalog, host) if folders and "/" not in folders else {}
        refused = outcomes.get("out-of-scope", 0)
        if 2 * refused > sum(outcomes.values()) - 1 and refused:
            outside = f"Most links on {host} ({plural(refused, 'URL')}) lie outside the seed's folder"
            return [f"{outside}; --scope host takes them too."]
    return []


def about_cookies(files: Mapping[str, Mapping[str, Sequence[str]]], now: float) -> list[str]:
    """`files` have each site's cookies as lines in Netscape format, where an expiry of 0 is a session's."""
    return [
        f"Every cookie in {path} has expired, so none is sent; log in again and export them anew."
        for path, sites in files.items()
        if all(0 < int(line.split("\t")[4]) < now for lines in sites.values() for line in lines)
    ]


def about_lost_login(catalog: Catalog) -> str:
    return str(catalog.facts.get(LOST_LOGIN)[1])


def about_logouts(catalog: Catalog) -> list[str]:
    return [
        f"{entry.url} ends the login, so it is no longer followed."
        for entry in catalog.urls.with_outcomes([ENDS_LOGIN.outcome], ())
        if entry.detail == ENDS_LOGIN.detail
    ]


def about_strangers_view(crawl: StoredCrawl, seeds: Sequence[str]) -> list[str]:
    """Cookies that were dead from the start leave a public site looking whole, so this is no more than a hint."""
    from rorqual.policy.login_signs import is_login_url, is_logout_url  # noqa: PLC0415

    for seed in map(crawl.end_of_redirects, crawl.entries(seeds[:1])):
        logged = crawl.catalog.captures.one(seed.capture)
        links = crawl.catalog.captures.links(logged.capture.link_set) if logged else ()
        targets = [link.target for link in links if link.kind == LinkKind.LINK]
        has_cookies = crawl.settings.for_host(host_of(seed.url)).cookies
        if has_cookies and any(map(is_login_url, targets)) and not any(map(is_logout_url, targets)):
            return [
                f"{seed.url} offers a login and no logout, so the cookies may not log in; "
                "`rorqual recrawl --all` with new ones fetches its pages again."
            ]
    return []


def about_callbacks(catalog: Catalog, last_capture: int, *, is_idle: bool) -> list[str]:
    """`last_capture` is the one before this call."""
    notes = []
    if failed := failed_follows_after(catalog, last_capture):
        example = f"{address_of(failed[0].url)}: {fate(failed[0])}"
        notes.append(f"{plural(len(failed), 'request')} of callbacks got no page, such as {printable(example)}.")
    if is_idle and any(each.capture.role in DOCUMENTS for each in catalog.captures.answers_after(0)):
        notes.append(
            "The callback was given no page, as this crawl has finished and its pages were handed over before; "
            "Collection.scrape(on_page) runs it again over the archive, and a crawl after that makes its new requests."
        )
    if failures := catalog.items.count_failures():
        notes.append(
            f"A callback failed on {plural(failures, 'page')}; Collection.failures() has the tracebacks, and "
            "Collection.scrape(on_page) or retry_failed=True runs it again."
        )
    return notes


def about_joining(catalog: str) -> str:
    return f"Any machine can join with: rorqual worker --catalog {shlex.quote(catalog)}"


def _keeps_its_links(crawl: StoredCrawl, entry: Entry) -> bool:
    logged = crawl.catalog.captures.last_answer(entry.capture)
    if logged is None or not logged.capture.link_set:
        return False
    settings = crawl.settings.for_host(host_of(entry.url))
    return reason_not_to_follow(entry, logged.capture, settings) == Verdict("nofollow")


def fate(entry: Entry) -> str:
    if entry.outcome == "fetched":
        return f"the server answered with status {entry.status}"
    return f"{entry.outcome}, {MEANINGS[entry.outcome]}" + (f" ({entry.detail})" if entry.detail else "")
