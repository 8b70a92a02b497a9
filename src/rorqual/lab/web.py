"""The synthetic web. Every page follows from the seed number, and is made when it is asked for."""

import dataclasses
import random
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from rorqual.lab import traps
from rorqual.lab.log import Hit
from rorqual.lab.messages import FAULTS, NOT_FOUND, Reply, Request, html_page, redirect
from rorqual.lab.server import Server
from rorqual.lab.words import prose

_CHILDREN = 4
_MAX_PASSING_FAULTS = 2  # In a row for one URL.
_PATH = re.compile(r"/(?:(page|private|moved|broken)/(0|[1-9]\d{0,11}))?")
_ASSETS = {
    "/style.css": Reply("body { background: url(/paper.png) }", content_type="text/css"),
    "/paper.png": Reply(b"\x89PNG\r\n\x1a\n" + bytes(80), content_type="image/png"),
}


@dataclass(frozen=True)
class Spec:
    seed: int = 1
    hosts: int = 8
    pages: int = 50  # On each host.
    links: int = 6  # On each page, beside those that keep the site connected.
    latency: float = 0.0
    crawl_delay: float = 0.0
    faults: float = 0.0  # The share of responses that go wrong. With any, each host has pages that always do.
    fault_kinds: tuple[str, ...] = tuple(FAULTS)
    traps: tuple[str, ...] = ()
    named: bool = False  # Hosts are `hN.localhost` on one port, not one port each.


class Lab(Server):
    """A running synthetic web, and the truth about it."""

    def __init__(
        self,
        spec: Spec | None = None,
        *,
        port: int = 0,
        addresses: Sequence[str] = (),
        on_hit: Callable[[Hit], None] | None = None,
    ) -> None:
        spec = spec or Spec()
        self.spec = spec
        self._listeners = 1 if spec.named else spec.hosts
        super().__init__(
            self._respond, self._listeners + len(spec.traps), first_port=port, addresses=addresses, on_hit=on_hit
        )
        self._added: dict[str, str] = {}

    def origin(self, host: int) -> str:
        if self.spec.named:
            return f"http://h{host}.localhost:{self.ports[0]}"
        return f"http://{self.addresses[host]}:{self.ports[host]}"

    def trap_origin(self, name: str) -> str:
        port = self.ports[self._listeners + self.spec.traps.index(name)]
        return f"http://{'endless.localhost' if name == 'subdomains' else '127.0.0.1'}:{port}"

    @property
    def seeds(self) -> list[str]:
        origins = [*map(self.origin, range(self.spec.hosts)), *map(self.trap_origin, self.spec.traps)]
        return [f"{origin}/" for origin in origins]

    def pages(self) -> Iterator[str]:
        """Every real page that a polite crawler can get with status 200."""
        for host in range(self.spec.hosts):
            yield from (self._url(host, page) for page in range(self.spec.pages))
        for name in self.spec.traps:
            yield from (self.trap_origin(name) + path for path in traps.SITES[name].pages)

    def links(self) -> Iterator[tuple[str, str]]:
        """The source and target of each anchor on the generated pages."""
        for host in range(self.spec.hosts):
            for page in range(self.spec.pages):
                yield from ((self._url(host, page), target) for target in self._targets(host, page))

    def broken(self) -> dict[str, str]:
        """The URLs that always fail, and the true outcome of each."""
        kinds = self.spec.fault_kinds if self.spec.faults else ()
        return {
            f"{self.origin(host)}/broken/{n}": FAULTS[kind]
            for host in range(self.spec.hosts)
            for n, kind in enumerate(kinds)
        }

    def edit(self, url: str, words: str) -> None:
        """From now on this page's text ends with these words."""
        self._added[url] = f" {words}"

    def disallowed_hits(self) -> list[Hit]:
        return [hit for hit in self.log if hit.target.startswith("/private/")]

    def _url(self, host: int, page: int) -> str:
        return self.origin(host) + (f"/page/{page}" if page else "/")

    def _targets(self, host: int, page: int) -> list[str]:
        spec = self.spec
        origin = self.origin(host)
        draw = random.Random(f"{self.spec.seed} {host} {page}")
        children = range(_CHILDREN * page + 1, min(_CHILDREN * (page + 1) + 1, spec.pages))
        targets = [self._url(host, child) for child in children]
        for _ in range(spec.links):
            chance = draw.random()
            other = draw.randrange(spec.pages)
            other_host = draw.randrange(spec.hosts) if chance > 0.8 else host
            if chance < 0.05:
                targets.append(f"{origin}/private/{other}")
            elif chance < 0.07:
                targets.append(f"{origin}/moved/{other}")
            elif chance < 0.08:
                targets.append(f"{origin}/missing/{other}")
            else:
                targets.append(self._url(other_host, other))
        if page == 0:
            targets += [self._url((host + 1) % spec.hosts, 0), f"{origin}/private/0"]
            targets += [f"{origin}/broken/{n}" for n in range(len(spec.fault_kinds) if spec.faults else 0)]
        return list(dict.fromkeys(targets))

    def _respond(self, request: Request) -> Reply:
        if request.listener >= self._listeners:
            reply = traps.SITES[self.spec.traps[request.listener - self._listeners]].respond(request)
        else:
            host = self._host_of(request)
            reply = self._generated(host, request.target) if host < self.spec.hosts else NOT_FOUND
            if self.spec.faults and not reply.fault:
                reply = dataclasses.replace(reply, fault=self._passing_fault(host, request))
        return dataclasses.replace(reply, latency=self.spec.latency) if self.spec.latency else reply

    def _host_of(self, request: Request) -> int:
        """Its number, which is past the last for an unknown name."""
        if not self.spec.named:
            return request.listener
        name = re.match(r"h(\d{1,9})\.", request.host)
        return int(name[1]) if name else self.spec.hosts

    def _passing_fault(self, host: int, request: Request) -> str | None:
        draw = random.Random(f"{self.spec.seed} {host} {request.target} {request.attempt}")
        is_faulty = request.attempt <= _MAX_PASSING_FAULTS and draw.random() < self.spec.faults
        return draw.choice(self.spec.fault_kinds) if is_faulty else None

    def _generated(self, host: int, target: str) -> Reply:
        spec = self.spec
        if target == "/robots.txt":
            delay = f"Crawl-delay: {spec.crawl_delay:g}\n" if spec.crawl_delay else ""
            return Reply(f"User-agent: *\nDisallow: /private/\n{delay}", content_type="text/plain")
        match = _PATH.fullmatch(target)
        if not match:
            return _ASSETS.get(target, NOT_FOUND)
        folder = match[1] or "page"
        page = int(match[2] or 0)
        if folder == "broken" and page < len(spec.fault_kinds):
            return dataclasses.replace(html_page("Broken", prose("broken")), fault=spec.fault_kinds[page])
        if page >= spec.pages or target == "/page/0":
            return NOT_FOUND
        if folder == "moved":
            return redirect(self._url(host, page), 301)
        key = (spec.seed, host, folder, page)
        origin = self.origin(host)
        links = [
            each.removeprefix(origin) if each.startswith(f"{origin}/") else each for each in self._targets(host, page)
        ]
        head = f'<meta name="description" content="{prose((key, 1), 8)}"><link rel="stylesheet" href="/style.css">'
        text = prose(key, 120) + self._added.get(origin + target, "")
        return html_page(prose((key, 2), 3).title(), text, links, head)
