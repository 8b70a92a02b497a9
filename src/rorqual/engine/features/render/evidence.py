"""Which kinds of a host's pages need a browser: those of which a rendered sample had more text or links.

Pages are of one kind if they lie at the same depth under one top folder, and have the same scripts and the same signs.
"""

import hashlib
import json
from collections import Counter
from dataclasses import astuple, dataclass

from rorqual.engine.features.render.signs import APP_SIGNS, MOUNT, SHELL_SIGNS, is_noindex, signs_in
from rorqual.policy.urls import target_of
from rorqual.read.html.glances import template_of

_SAMPLES = 3  # In a row that add nothing, before a kind is given up. Each that added something earns as many again.
_SAMPLES_OF_HOST = 12  # The same for all its kinds together.
_EXCUSES = 9  # For samples that asked for data of their own and showed none, like a post without comments.
_FIRST_RETRIAL = 32  # Pages with signs that are passed over, after which one more is tried. The interval then doubles.
_MOST_KINDS = 200
_MOST_REMEMBERED = 20_000

# Looking for signs costs about what reading a page does.
_FIRST_BYTES = 500_000  # Of a host's pages, which are all looked at.
_LOOKS_AT_GROUP = 2
_LOOK_INTERVAL = 64


@dataclass(slots=True)
class PageGroup:
    """The pages at one depth under one top folder that have the same scripts."""

    pages: int = 0
    smallest: int = 0  # Of those that were looked at.
    is_promising: bool = False  # Then each of its pages is looked at.
    has_gained: bool = False


@dataclass(slots=True)
class SampleCounts:
    gains: int = 0
    misses: int = 0  # Since the last gain.
    passed: int = 0
    excused: int = 0


@dataclass(frozen=True)
class PageKind:
    name: str
    signs: frozenset[str]
    group: PageGroup
    is_retrial: bool = False  # Of a kind that has been given up.

    @property
    def is_shell(self) -> bool:
        return bool(self.signs & SHELL_SIGNS)


class RenderEvidence:
    def __init__(self, notes: str) -> None:
        saved = json.loads(notes or "{}")
        self._counts = {name: SampleCounts(*counts) for name, counts in saved.items()}
        self._groups: dict[tuple[str, int, int], PageGroup] = {}
        self._bytes = 0
        self._has_unmarked_page = False
        self.in_tabs: Counter[str] = Counter()  # By kind. Its other pages wait for what these will show.
        self._added: set[int] = set()  # The hashes of all that scripts have added to its pages.
        self.changed = False

    def notes(self) -> str:
        self.changed = False
        return json.dumps({name: astuple(counts) for name, counts in self._counts.items()}, separators=(",", ":"))

    def kind_to_try(self, url: str, html: bytes, *, only_apps: bool = False) -> PageKind | None:
        """None if it has no sign of needing a browser, or its kind has been given up."""
        template = template_of(html)
        if not template:
            return None
        top, *rest = target_of(url).partition("?")[0][1:].split("/")
        folder = top if rest and not top.isdecimal() else ""
        if len(self._groups) > _MOST_REMEMBERED:
            self._groups.clear()
        group = self._groups.setdefault((folder, len(rest), hash(template)), PageGroup())
        if not self._is_worth_a_look(group, len(html)):
            return None
        # The site says that it is no content, like a history or a login form. That means nothing if all pages say so.
        if not only_apps:
            is_marked = is_noindex(html)
            self._has_unmarked_page |= not is_marked
            only_apps = is_marked and self._has_unmarked_page
        signs = signs_in(url, html, only_shells=only_apps)
        if not signs or (only_apps and signs.isdisjoint(APP_SIGNS)):
            return None
        name = _digest(folder, len(rest), template, sorted(signs))
        if name not in self._counts and len(self._counts) >= _MOST_KINDS:
            name = _digest(sorted(signs & SHELL_SIGNS))
        kind = PageKind(name, signs, group)
        if self.wants(kind) or self.in_tabs[name]:
            group.is_promising = True
            return kind
        return PageKind(name, signs, group, is_retrial=True) if self._is_time_for_retrial(kind) else None

    def is_certain(self, kind: PageKind) -> bool:
        """A shell that scripts have filled once is empty without them, whatever they draw in it now."""
        return MOUNT in kind.signs or (kind.is_shell and self._counts_of(kind.name).gains > 0)

    def is_likely(self, kind: PageKind) -> bool:
        return kind.is_shell or self._counts_of(kind.name).gains > 0

    def wants(self, kind: PageKind) -> bool:
        counts = self._counts_of(kind.name)
        is_spared = self.is_likely(kind) or self._counts_of("").misses < _SAMPLES_OF_HOST
        return self.is_certain(kind) or bool(is_spared and counts.misses < _SAMPLES * (1 + counts.gains))

    def learn(self, kind: PageKind, added: set[str], data: set[str]) -> None:
        """What scripts add to every page, such as a menu or a notice about cookies, is a gain only once."""
        hashes = set(map(hash, added))
        is_gain = bool(hashes if kind.is_shell else hashes - self._added)
        asked = set(map(hash, data))
        of_host = self._counts_of("")
        is_excused = not is_gain and bool(asked - self._added) and of_host.excused < _EXCUSES
        of_host.excused = 0 if is_gain else of_host.excused + is_excused
        if len(self._added) < _MOST_REMEMBERED:
            self._added |= hashes | asked
        for counts in (self._counts_of(kind.name), of_host):
            counts.gains += is_gain
            counts.misses = 0 if is_gain else counts.misses + (not is_excused)
        kind.group.has_gained |= is_gain
        self.changed = True

    def _is_time_for_retrial(self, kind: PageKind) -> bool:
        own = self._counts_of(kind.name)
        kind.group.is_promising &= kind.group.has_gained
        counts = own if own.misses >= _SAMPLES else self._counts_of("")
        counts.passed += 1
        return counts.passed >= _FIRST_RETRIAL and counts.passed.bit_count() == 1

    def _counts_of(self, name: str) -> SampleCounts:
        """The name "" has that of the whole host."""
        return self._counts.setdefault(name, SampleCounts())

    def _is_worth_a_look(self, group: PageGroup, size: int) -> bool:
        self._bytes += size
        group.pages += 1
        is_early = self._bytes <= _FIRST_BYTES or group.pages <= _LOOKS_AT_GROUP
        if is_early or group.is_promising or 2 * size < group.smallest or group.pages % _LOOK_INTERVAL == 0:
            group.smallest = min(size, group.smallest or size)
            return True
        return False


def _digest(*parts: object) -> str:
    return hashlib.sha256(ascii(parts).encode()).hexdigest()[:8]
