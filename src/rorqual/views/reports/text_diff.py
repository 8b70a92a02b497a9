"""The difference between two versions of a page, as a unified diff."""

import itertools
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from rorqual.views.pages.noise.edits import Stretch, stretches
from rorqual.views.pages.noise.judge import Comparison
from rorqual.views.pages.noise.lines import Line
from rorqual.views.pages.noise.signs import Noise

_CONTEXT = 2


def text_diff(old: Sequence[str], new: Sequence[str], part: str = "") -> Iterator[str]:
    """Its hunks. `part` names them."""
    for hunk in _hunks(stretches(old, new)):
        yield f"@@ -{_range(hunk[0][1], hunk[-1][2])} +{_range(hunk[0][3], hunk[-1][4])} @@ {part}".rstrip()
        for action, old_start, old_end, new_start, new_end in hunk:
            if action != "equal":
                yield from (f"-{line}" for line in old[old_start:old_end])
            sign = " " if action == "equal" else "+"
            yield from (sign + line for line in new[new_start:new_end])


class HiddenLines(NamedTuple):
    """The lines in which two versions differ only by noise, by their places."""

    old: Sequence[tuple[int, str | None]] = ()  # Each with what it has become, if it is still there.
    new: Sequence[int] = ()  # Those that have come.


class Sides(NamedTuple):
    """Each line of two versions, with the text that it is compared by."""

    old: list[tuple[Line, str]]
    new: list[tuple[Line, str]]

    @classmethod
    def of(cls, old: Sequence[Line], new: Sequence[Line], hidden: HiddenLines) -> "Sides":
        updated = dict(hidden.old)
        added = set(hidden.new)
        left = [(line, text) for place, line in enumerate(old) if (text := updated.get(place, line.text)) is not None]
        return cls(left, [(line, line.text) for place, line in enumerate(new) if place not in added])

    def part(self, *, is_text: bool) -> "Sides":
        return Sides(*([each for each in side if each[0].is_text == is_text] for side in self))

    def compared(self) -> tuple[list[str], list[str]]:
        return [text for _, text in self.old], [text for _, text in self.new]


def hidden_lines(comparison: Comparison) -> HiddenLines:
    """Those whose edits are all noise. What changed on the whole site is shown."""
    old, new = comparison.lines or ([], [])
    hidden = [edit for why, edit in comparison.noise if why != Noise.SITE_WIDE]
    shown = itertools.chain(comparison.changes, *comparison.site_wide.values())
    kept = {id(line) for edit in shown for line in (edit.old, edit.new)}  # By identity, as a line may come twice.
    updated = {id(edit.old): edit.new and edit.new.text for edit in hidden if edit.old and id(edit.old) not in kept}
    added = {id(edit.new) for edit in hidden if not edit.old}
    return HiddenLines(
        [(place, updated[id(line)]) for place, line in enumerate(old) if id(line) in updated],
        [place for place, line in enumerate(new) if id(line) in added],
    )


def lines_diff(sides: Sides) -> Iterator[str]:
    """The text first, and then the rest."""
    for is_text, part in ((True, ""), (False, "markup")):
        yield from text_diff(*sides.part(is_text=is_text).compared(), part)


def _hunks(found: list[Stretch]) -> Iterator[list[Stretch]]:
    """Stretches that differ, with the context around them."""
    hunk: list[Stretch] = []
    for index, stretch in enumerate(found):
        action, old_start, old_end, new_start, new_end = stretch
        is_last = index == len(found) - 1
        length = old_end - old_start
        if action != "equal" or (index and not is_last and length <= 2 * _CONTEXT):
            hunk.append(stretch)
            continue
        context = min(length, _CONTEXT)
        if index and any(each[0] != "equal" for each in hunk):
            yield [*hunk, (action, old_start, old_start + context, new_start, new_start + context)]
        hunk = [(action, old_end - context, old_end, new_end - context, new_end)]


def _range(start: int, end: int) -> str:
    return f"{start + (end > start)},{end - start}"
