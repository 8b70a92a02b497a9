"""Where the links and pictures in a page's Markdown lead."""

import re

from rorqual.policy.schemes import WEB
from rorqual.policy.urls import folder_of, parse, resolve, resolve_plain
from rorqual.read.html.tree import Tree
from rorqual.read.text.inline import as_target

_OTHER_SCHEMES = ("mailto:", "tel:", "ftp:", "gopher:", "news:", "nntp:")
_PLAIN_FRAGMENT = re.compile(r"[\w.:-]*", re.ASCII)


class LinkTargets:
    """One long URL can be on every line of a small page, so there is only so much room for URLs."""

    def __init__(self, tree: Tree) -> None:
        self._tree = tree
        self._folder = folder_of(tree.base) if tree.base.startswith(WEB) else ""
        self._room = 100_000 + 20 * tree.size
        self._targets = [""]  # By their numbers. Zero is no link.
        self._by_url: dict[str | None, int] = {None: 0}
        self._by_start: dict[str, str | None] = {}

    def number(self, reference: str) -> int:
        """References to the same URL have the same one."""
        url = self.absolute(reference)
        if url and url not in self._by_url:
            self._by_url[url] = len(self._targets)
            self._targets.append(as_target(url))
        return self._by_url[url]

    def target(self, number: int) -> str | None:
        """Each use takes room."""
        target = self._targets[number]
        self._room -= len(target)
        return target if self._room >= 0 else None

    def absolute(self, reference: str) -> str | None:
        """None for scripts and inline data."""
        self._room -= len(self._tree.base)
        if self._room < 0 or not reference.strip():
            return None
        address, mark, fragment = reference.partition("#")
        if not _PLAIN_FRAGMENT.fullmatch(fragment):
            return self._resolved(reference)
        start = address + mark  # A manual links to many places in a few pages.
        if start not in self._by_start:
            self._by_start[start] = self._resolved(start)
        url = self._by_start[start]
        return url + fragment if url else None

    def _resolved(self, reference: str) -> str | None:
        base = self._tree.base
        address, mark, fragment = reference.partition("#")
        if not fragment and (url := resolve_plain(address, self._folder)):
            return url + mark
        whole = parse(reference, base) or ""
        if whole.startswith(WEB) and "@" not in whole and reference.isascii():
            return whole  # It has no credentials to drop, and no query in the page's encoding.
        if url := resolve(reference, base, self._tree.encoding):
            return url + "".join(whole.partition("#")[1:])
        return whole if whole.startswith(_OTHER_SCHEMES) else None
