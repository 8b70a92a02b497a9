"""A synthetic web that changes from epoch to epoch, and knows its true graph in each. It honours ETags."""

import dataclasses
import hashlib
import random
from dataclasses import dataclass
from typing import NamedTuple

from rorqual.lab.messages import NOT_FOUND, Reply, Request, html_page, redirect
from rorqual.lab.server import Server
from rorqual.lab.words import prose

_EVENTS = ("edit", "link", "unlink", "add", "remove", "move", "restore")


class Snapshot(NamedTuple):
    pages: frozenset[str]  # Those that answer with a page or a redirect.
    edges: frozenset[tuple[str, str]]

    def differences(self, other: "Snapshot") -> int:
        return len(self.pages ^ other.pages) + len(self.edges ^ other.edges)


@dataclass
class _ChangingPage:
    links: list[str]
    edition: int = 0
    is_gone: bool = False
    moved_to: str | None = None


class ChangingWeb(Server):
    """A new page is linked from a live one, so a crawler that visits all that it knows can find every page."""

    def __init__(self, seed: int = 1, pages: int = 200, hosts: int = 4, links: int = 10, change: float = 0.05) -> None:
        self._draw = random.Random(seed)
        self._links = links
        self._change = change
        super().__init__(self._respond, hosts)
        self.seeds = [f"http://127.0.0.1:{port}/" for port in self.ports]
        self._urls = list(self.seeds)
        self._pages = {url: _ChangingPage([]) for url in self.seeds}
        self._events = 0
        while len(self._urls) < pages:
            self._add(self._pages[self._draw.choice(self._urls)])
        for page in self._pages.values():
            page.links += self._some_urls()

    def truth(self) -> Snapshot:
        there = {url: page for url, page in self._pages.items() if not page.is_gone}
        edges = ((url, target) for url, page in there.items() for target in page.links)
        return Snapshot(frozenset(there), frozenset(edges))

    def advance(self) -> None:
        """Change that share of the pages. The kinds of change take turns, so that even a small web has them all."""
        live = [url for url, page in self._pages.items() if not page.is_gone and not page.moved_to]
        gone = [page for page in self._pages.values() if page.is_gone]
        for url in self._draw.sample(live, min(len(live), max(1, round(self._change * len(live))))):
            page = self._pages[url]
            event = _EVENTS[self._events % len(_EVENTS)]
            self._events += 1
            if event == "link":
                page.links.append(self._draw.choice(self._urls))
            elif event == "unlink" and page.links:
                page.links.remove(self._draw.choice(page.links))
            elif event == "add":
                self._pages[self._add(page)].links += self._some_urls()
            elif event == "remove" and url not in self.seeds:
                page.is_gone = True
            elif event == "move" and url not in self.seeds:
                links = page.links
                page.links = []
                page.moved_to = self._add(page)
                self._pages[page.moved_to].links += links
            elif event == "restore" and len(gone) > 1:
                gone.pop(0).is_gone = False
            else:
                page.edition += 1

    def _add(self, parent: _ChangingPage) -> str:
        url = f"{self._draw.choice(self.seeds)}page/{len(self._urls)}"
        self._urls.append(url)
        self._pages[url] = _ChangingPage([])
        parent.links.append(url)
        return url

    def _some_urls(self) -> list[str]:
        return self._draw.sample(self._urls, min(self._links, len(self._urls)))

    def _respond(self, request: Request) -> Reply:
        url = self.seeds[request.listener] + request.target[1:]
        page = self._pages.get(url)
        if page is None or page.is_gone:
            return NOT_FOUND
        if page.moved_to:
            return redirect(page.moved_to, 301)
        key = request.listener, request.target
        reply = html_page(prose(key, 3).title(), prose((key, page.edition)), page.links)
        headers = {"ETag": f'"{hashlib.sha256(reply.message()).hexdigest()[:16]}"'}
        if request.headers.get("if-none-match") == headers["ETag"]:
            return Reply(status=304, headers=headers, content_type=None)
        return dataclasses.replace(reply, headers=headers)
