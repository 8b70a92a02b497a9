"""Which answers are one site. An address or a CNAME in common is never enough: virtual hosts share both."""

import copy
import re
from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor

from rorqual.discovery.probes import Probe
from rorqual.discovery.records import Site
from rorqual.fetch.resolver import known_answer, look_up
from rorqual.fetch.route import proxy_for
from rorqual.model.errors import RorqualError
from rorqual.model.settings import Settings
from rorqual.policy.urls import host_of, name_of, origin_of, target_of
from rorqual.views.pages.page import Page

_ALIKE = 0.8  # Of two pages' words, the share that both must have.
_MOST_COMPARED = 20  # A provider may have thousands of different pages with one title.


class _Groups:
    """Union-find over URLs."""

    def __init__(self) -> None:
        self._parents: dict[str, str] = {}
        self._first_with: dict[Hashable, str] = {}

    def of(self, url: str) -> str:
        while (parent := self._parents.get(url, url)) != url:
            self._parents[url] = self._parents.get(parent, parent)
            url = parent
        return url

    def join(self, one: str, other: str) -> None:
        self._parents[self.of(one)] = self.of(other)

    def join_by(self, key: Hashable, url: str) -> None:
        self.join(url, self._first_with.setdefault(key, url))


def sites_of(answers: Mapping[str, Probe], aliases: Mapping[str, str], settings: Settings) -> list[Site]:
    with_page = {_family(answer.seed) for answer in answers.values() if answer.has_page}
    live = {
        probe: answer
        for probe, answer in answers.items()
        if answer.has_page or (answer.is_closed and _family(answer.seed) not in with_page)
    }
    groups = _Groups()
    pages = {}
    for answer in live.values():
        groups.join(answer.url, answer.seed)
        if answer.has_page and answer.page:
            pages[answer.url] = answer.page
        else:
            groups.join_by(("closed", _family(answer.seed)), answer.url)
    for url, page in pages.items():
        if page.digest and (page.title or _words(page)):  # Blank pages are all alike.
            groups.join_by(page.digest, url)
    canonical = _join_changing_pages(groups, pages, aliases, settings)
    members: dict[str, dict[str, Probe]] = defaultdict(dict)
    for probe, answer in live.items():
        members[groups.of(answer.url)][probe] = answer
    return [_site(each, canonical) for each in members.values()]


def _join_changing_pages(
    groups: _Groups, pages: Mapping[str, Page], aliases: Mapping[str, str], settings: Settings
) -> dict[str, str]:
    """A front page with a clock is never the same twice, so under related names nearly the same is enough."""
    by_title: dict[str | None, list[str]] = defaultdict(list)
    for url, page in pages.items():
        by_title[page.title].append(url)
    namesakes = [urls for urls in by_title.values() if len(urls) > 1]
    canonical = _canonical_names(
        (url for urls in namesakes if len(set(map(_family, urls))) > 1 for url in urls), aliases, settings
    )
    for urls in (urls for urls in namesakes if len(set(map(groups.of, urls))) > 1):
        kin: dict[str, list[str]] = defaultdict(list)
        for url in urls:
            name = _name(url)
            for key in {each.removeprefix("www.") for each in (name, canonical.get(name, name))}:
                kin[key].append(url)
        for related in kin.values():
            if len(set(map(groups.of, related))) > 1:
                _join_alike(groups, [pages[url] for url in related])
    return canonical


def _join_alike(groups: _Groups, pages: Sequence[Page]) -> None:
    distinct: dict[str, set[str]] = {}
    for page in pages:
        words = _words(page)
        alike = (url for url, other in distinct.items() if len(words & other) >= _ALIKE * len(words | other))
        twins = (url for url in alike if words or _family(url) == _family(page.url))
        if twin := next(twins, None):
            groups.join(page.url, twin)
        elif len(distinct) < _MOST_COMPARED:
            distinct[page.url] = words


def _words(page: Page) -> set[str]:
    """Without the host's own name, and without numbers and tokens, which change with each request."""
    page = copy.copy(page)  # A copy, so that its body and tree are not kept.
    try:
        body = page.css_first("body")
        text = body.text if body else page.text
    except (RorqualError, ValueError):
        return set()
    text = text[:200_000].lower().replace(_name(page.url), " ")
    return {word for word in re.findall(r"\w+", text) if word.isalpha()}


def _canonical_names(urls: Iterable[str], aliases: Mapping[str, str], settings: Settings) -> dict[str, str]:
    def canonical(name: str, origin: str) -> str:
        is_asked_here = not proxy_for(origin, settings).startswith(("socks5h:", "socks4a:"))
        if is_asked_here and not known_answer(name, settings.resolve, settings.dns_server):
            return look_up(name, settings.dns_server).canonical or name
        for _ in range(8):
            name = aliases.get(name, name)
        return name

    origins = {_name(url): origin_of(url) for url in urls}
    threads = ThreadPoolExecutor(32)
    try:
        return dict(zip(origins, threads.map(canonical, origins, origins.values()), strict=True))
    finally:
        threads.shutdown(cancel_futures=True)


def _site(members: Mapping[str, Probe], canonical: Mapping[str, str]) -> Site:
    redirected_to = {answer.seed for probe, answer in members.items() if probe != answer.seed}
    preferred = {answer.page.canonical for answer in members.values() if answer.page}
    targets = {canonical.get(name) for name in map(_name, members) if canonical.get(name) != name}
    best = min(
        members.values(),
        key=lambda answer: (
            answer.seed not in preferred,
            not answer.seed.startswith("https:"),
            answer.seed not in redirected_to,
            canonical.get(_name(answer.seed)) not in (None, _name(answer.seed)),
            _name(answer.seed) not in targets,
        ),
    )
    assert best.page is not None
    title = best.page.title if best.has_page else None
    return Site(best.seed, title, best.page.status, list(dict.fromkeys(map(_name, members))), list(members))


def _name(url: str) -> str:
    return name_of(host_of(url))


def _family(url: str) -> str:
    """The same for a name and its `www.`, over either scheme."""
    return _name(url).removeprefix("www.") + target_of(url)
