"""What the same two fetches did to a sample of a host's pages."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import NamedTuple

from rorqual.views.pages.noise.edits import Edit, shape_of
from rorqual.views.pages.noise.lines import Kind, Line
from rorqual.views.pages.noise.signs import Noise, is_like_a_trail, is_meaningless, is_statistic, may_rotate, may_vary

LEAST_PAGES = 3  # Fewer may agree by chance.

# What reads a page's lines before, and its edits that nothing explains yet.
Sampled = tuple[Callable[[], Sequence[Line]], Sequence[Edit]]


class Spot(NamedTuple):
    """A part of a template: a place among its elements, or the slot for one term in lines of some shape."""

    where: str
    position: int | None = None


class SiteEvidence:
    """It knows the edits that most pages have in common, and the spots where most have edits of their own."""

    def __init__(self, pages: Sequence[Sampled] = ()) -> None:
        counts = Counter(key for _, edits in pages for key in set(map(_identity, edits)))
        self._common = {key for key, count in counts.items() if count >= LEAST_PAGES and 2 * count > len(pages)}
        ways = defaultdict[Spot, list[frozenset[Hashable]]](list)  # How a spot changed, on each page where it did.
        for _, edits in pages:
            for spot, way in _ways(edit for edit in edits if _identity(edit) not in self._common).items():
                ways[spot].append(frozenset(way))
        varied = {spot: len(each) for spot, each in ways.items() if len(set(each)) >= LEAST_PAGES}
        trails = {_place(edit.line) for _, edits in pages for edit in edits if is_like_a_trail(edit.line)}
        self._restless = _restless_among(varied, trails, pages)
        # By the majority, as a short token now and then looks like a number.
        votes = Counter((slot_of(edit), is_meaningless(edit)) for _, edits in pages for edit in edits if edit.was)
        self._meaningless = {slot for slot in self._restless if votes[slot, True] > votes[slot, False]}

    def explain(self, edit: Edit) -> tuple[Noise, Hashable] | None:
        """With a key that is the same for this change on the other pages."""
        line = edit.line
        if _identity(edit) in self._common:
            return Noise.SITE_WIDE, _identity(edit)
        if not self._restless:
            return None
        if may_vary(edit) and slot_of(edit) in self._restless:
            # Two fetches do not show that it differs at every one, so what may mean something is still reported.
            return Noise.EVERY_FETCH if slot_of(edit) in self._meaningless else Noise.SITE_WIDE, slot_of(edit)
        if _place(line) in self._restless and may_rotate(edit):
            return Noise.SITE_WIDE, _place(line)
        if edit.is_swap and line.kind != Kind.RESOURCE and _row(line) in self._restless:
            return Noise.SITE_WIDE, _row(line)
        return None


def _restless_among(varied: dict[Spot, int], trails: set[Spot], pages: Sequence[Sampled]) -> set[Spot]:
    """The spots that changed on most of the pages that have them. Pages are read only until that is decided."""
    having = Counter[str]()

    def is_restless(spot: Spot) -> bool:
        total = having[spot.where]
        is_templates = spot.position is not None or 2 * total > len(pages)
        return is_templates and (spot in trails or 2 * varied[spot] > total)

    def is_decided(spot: Spot) -> bool:
        return is_restless(spot) if spot in trails else having[spot.where] >= 2 * varied[spot]

    for read, _ in pages:
        undecided = [spot for spot in varied if not is_decided(spot)]
        if not undecided:
            break
        lines = read()
        found = {_place(line).where for line in lines} | {_row(line).where for line in lines if line.teaser}
        if any(spot.position is not None for spot in undecided):
            found.update(map(shape_of, lines))
        having.update(found)
    return set(filter(is_restless, varied))


def slot_of(edit: Edit) -> Spot:
    """A server's statistics share one, as some of them differ on few pages."""
    return Spot(edit.shape, 0 if is_statistic(edit) else edit.position)


def _place(line: Line) -> Spot:
    return Spot(f"{'main' if line.is_main else 'frame'} {line.place}")


def _row(line: Line) -> Spot:
    return Spot(f"teasers {line.is_main} {line.teaser and line.teaser.place}")


def _identity(edit: Edit) -> Hashable:
    return (edit.shape, edit.position, edit.was, edit.now) if edit.was else (edit.new is None, edit.line.text)


def _ways(edits: Iterable[Edit]) -> dict[Spot, set[Hashable]]:
    ways = defaultdict[Spot, set[Hashable]](set)
    for edit in edits:
        if may_vary(edit):
            ways[slot_of(edit)].add(_identity(edit))
        # In the main text, links that lead elsewhere under the same names are no trail.
        if may_rotate(edit) and (edit.line.kind == Kind.TEXT or not edit.line.is_main):
            ways[_place(edit.line)].add(_identity(edit))
        if edit.is_swap and edit.line.is_text:
            ways[_row(edit.line)].add(_identity(edit))
    return ways
