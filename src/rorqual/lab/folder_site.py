"""A folder of HTML files as a web of one host, such as a manual."""

import re
from pathlib import Path
from urllib.parse import quote, unquote, urldefrag, urljoin

from selectolax.lexbor import LexborHTMLParser

from rorqual.lab.known_web import KnownTopic, KnownWeb
from rorqual.lab.messages import NOT_FOUND, Reply

HOME = "index.html"

_UP = 'link[rel="up"][href], a[accesskey="u" i][href]'
_UNESCAPED = "/!$&'()*+,:;=@[]"  # As a browser leaves them in a path.
_NUMBERING = re.compile(r"^(?:Part|Chapter|Appendix)\s+\w+\.\s*")


class FolderSite(KnownWeb):
    def __init__(self, folder: Path, latency: float = 0.0) -> None:
        super().__init__(1, latency)
        self._root = f"{self.origins[0]}/"
        self._files = {
            self._url_of(path.relative_to(folder).as_posix()): path
            for path in folder.rglob("*.htm*")
            if path.suffix in (".html", ".htm") and path.is_file()
        }
        self.seeds = [self._root + HOME]
        self.links = {}
        self._titles: dict[str, str] = {}
        self._parents: dict[str, str] = {}
        pending = list(self.seeds)
        while pending:
            url = pending.pop()
            if url not in self.links:
                self._read_page(url)
                pending += self.links[url]

    def reply(self, url: str) -> Reply:
        return Reply(self._files[url].read_bytes()) if url in self._files else NOT_FOUND

    def parts(self) -> list[KnownTopic]:
        """The top level of the table of contents, largest first."""
        tops = (unquote(url.removeprefix(self._root)) for url, parent in self._parents.items() if parent in self.seeds)
        return sorted(filter(None, map(self.part, tops)), key=lambda part: (-len(part.pages), part.name))

    def part(self, name: str) -> KnownTopic | None:
        """A page, with all those whose "Up" links lead to it. Its words are its title."""
        top = self._url_of(name)
        if top not in self.links:
            return None
        pages = {top}
        while below := {url for url, parent in self._parents.items() if parent in pages} - pages:
            pages |= below
        return KnownTopic(name, _NUMBERING.sub("", self._titles[top]), frozenset(pages))

    def _url_of(self, name: str) -> str:
        return self._root + quote(name, _UNESCAPED, errors="surrogateescape")

    def _read_page(self, url: str) -> None:
        tree = LexborHTMLParser(self._files[url].read_bytes().decode(errors="replace"))
        references = dict.fromkeys((anchor.attrs.get("href") or "").partition("#")[0] for anchor in tree.css("a[href]"))
        targets = dict.fromkeys(_resolved(url, reference) for reference in references)
        self.links[url] = [target for target in targets if target in self._files and target != url]
        title = tree.css_first("title")
        up = tree.css_first(_UP)
        self._titles[url] = " ".join(title.text().split()) if title else ""
        if up:
            self._parents[url] = _resolved(url, up.attrs.get("href") or "")


def _resolved(base: str, reference: str) -> str:
    try:
        return quote(urldefrag(urljoin(base, reference.strip())).url, f"{_UNESCAPED}%?")
    except ValueError:
        return base
