"""Probes are a crawl of front pages, so they are as polite as one and can be resumed."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from rorqual.api.collection import Collection
from rorqual.api.crawling import crawl
from rorqual.engine.worker.hosts.dns import MAY_PASS
from rorqual.jobs.crawl.results import Progress, Result
from rorqual.model.machine import cores
from rorqual.model.records import Reading
from rorqual.model.vocabulary import LinkKind, Role
from rorqual.policy.addresses import literal_address
from rorqual.policy.retries import PASSING_STATUSES
from rorqual.policy.urls import host_of, name_of, resolve, target_of
from rorqual.read.document import Document
from rorqual.read.response import read_body
from rorqual.views.pages.page import Page

_MAX_REDIRECTS = 10
# Nobody vouches for the names in a zone, so the address guard treats them as it does links.
_SETTINGS: dict[str, Any] = {
    "scope": "page",
    "trust_seeds": False,
    "assets": False,
    "soft_404s": False,
    "max_redirects": _MAX_REDIRECTS,
    "max_response_size": 5_000_000,
    "max_decoded_size": 20_000_000,
}


class Probe(NamedTuple):
    """Where a probe ended, after any redirects."""

    seed: str  # What to crawl it by.
    url: str
    page: Page | None

    @property
    def has_page(self) -> bool:
        return self.page is not None and 200 <= (self.page.status or 0) < 300

    @property
    def is_closed(self) -> bool:
        """There is a site, but it does not show us its front page."""
        return self.page is not None and (self.page.outcome == "disallowed" or self.page.status in (401, 403))

    @property
    def is_absent(self) -> bool:
        """The DNS or the server says that there is nothing. Any other failure may pass."""
        if self.page is None or self.is_closed:
            return False
        if status := self.page.status:
            return 400 <= status < 500 and status not in PASSING_STATUSES
        return self.page.outcome == "dns-error" and not (self.page.detail or "").endswith(MAY_PASS)

    @property
    def fate(self) -> str:
        if self.page is None:
            return "excluded"
        if self.page.location:
            return "redirect-loop"
        if (self.page.detail or "").endswith(MAY_PASS):
            return "dns-unavailable"
        return f"status {self.page.status}" if self.page.status else self.page.outcome


def urls_for(name: str, ports: Mapping[str, int]) -> list[str]:
    scheme, _, host = name.rpartition("://")
    bare = name_of(host)
    hosts = [host] if bare.startswith("www.") or literal_address(bare) else [host, f"www.{host}"]
    has_port = ":" in host.rpartition("]")[2]
    urls = (
        resolve(f"{each_scheme}://{each}{'' if has_port else f':{ports[each_scheme]}'}/")
        for each_scheme in ([scheme] if scheme else ports)
        for each in hosts
    )
    return list(filter(None, urls))


def send(
    urls: Sequence[str], directory: Path, options: Mapping[str, Any], on_progress: Callable[[Progress], object] | None
) -> Result:
    chosen = _SETTINGS | dict(options)
    chosen["workers"] = chosen["workers"] or min(cores(), 1 + len(urls) // 1000)
    return crawl(urls, directory, on_progress=on_progress, readers=[without_links], **chosen)


def without_links(document: Document) -> Reading:
    """Each link would get a row in the catalog, only to be refused."""
    reading = read_body(document)
    return reading._replace(links=tuple(link for link in reading.links if link.kind == LinkKind.REDIRECT))


@contextmanager
def answers(urls: Sequence[str], directory: Path) -> Iterator[dict[str, Probe]]:
    """Pages can be read until the block ends."""
    with Collection(directory) as collection:
        pages = {page.url: page for page in collection.pages(role=Role.PAGE)}
        yield {url: _answer(url, pages) for url in urls}


def missed(names: Sequence[str], ports: Mapping[str, int], answers: Mapping[str, Probe]) -> dict[str, list[str]]:
    """The names that led to no site, each under what became of the probe that got furthest."""
    by_fate: dict[str, list[str]] = {}
    for name in names:
        own = [answers[url] for url in urls_for(name, ports)]
        if own and not any(answer.has_page or answer.is_closed for answer in own):
            fates = (answer.fate for answer in own)
            fate = min(fates, key=lambda fate: (fate == "dns-error", fate == "connect-error", "status" not in fate))
            by_fate.setdefault(fate, []).append(name)
    return dict(sorted(by_fate.items(), key=lambda item: -len(item[1])))


def _answer(url: str, pages: Mapping[str, Page]) -> Probe:
    chain = [url]
    while (page := pages.get(chain[-1])) and (target := _target(page, pages)) and target not in chain:
        if len(chain) > _MAX_REDIRECTS:
            break
        chain.append(target)
    # `/` that redirects to `/en/home` is still the seed for the whole site.
    fronts = [each for each in chain if host_of(each) == host_of(chain[-1]) and target_of(each) == "/"]
    seed = chain[-1].removesuffix(target_of(chain[-1])) + "/" if fronts else chain[-1]
    return Probe(seed, chain[-1], page)


def _target(page: Page, pages: Mapping[str, Page]) -> str | None:
    """A page that refreshes is a page itself, unless its target is one."""
    if page.location or not page.has_content:
        return page.location
    targets = (pages.get(link.target) for link in page.links if link.kind == LinkKind.REDIRECT)
    return next((target.url for target in targets if target and 0 < (target.status or 0) < 400), None)
