"""The difference between two versions of a page, as a unified diff."""

from collections.abc import Iterable, Iterator, Sequence

from rorqual.views.pages.noise.edits import Edit, Stretch, stretches
from rorqual.views.pages.noise.lines import Line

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


def without_noise(
    old: Sequence[Line], new: Sequence[Line], hidden: Sequence[Edit], shown: Iterable[Edit]
) -> tuple[list[Line], list[Line]]:
    """A line whose edits are all `hidden` then reads the same on both sides."""
    kept = {id(line) for edit in shown for line in (edit.old, edit.new)}  # By identity, as a line may come twice.
    updated = {id(edit.old): edit.new for edit in hidden if edit.old and id(edit.old) not in kept}
    added = {id(edit.new) for edit in hidden if not edit.old}
    left = list(filter(None, (updated.get(id(line), line) for line in old)))
    return left, [line for line in new if id(line) not in added]


def lines_diff(old: Sequence[Line], new: Sequence[Line]) -> Iterator[str]:
    """The text first, and then the rest."""
    for is_text, part in ((True, ""), (False, "markup")):
        left = [line.text for line in old if line.is_text == is_text]
        right = [line.text for line in new if line.is_text == is_text]
        yield from text_diff(left, right, part)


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
