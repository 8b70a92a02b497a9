"""The difference between two versions of a page's text."""

import difflib
from collections.abc import Iterable, Iterator, Sequence

from rorqual.views.pages.noise import without_noise
from rorqual.views.pages.page import Page
from rorqual.views.pages.text import lines_of

_CONTEXT = 2
_MOST_LINES = 5000  # Matching is quadratic at worst. A longer stretch of changes is shown as replaced.


def text_diff(old: Page | None, new: Page | None, names: tuple[str, str], *, exact: bool) -> Iterator[str]:
    before = lines_of(old, exact=exact) if old else []
    after = lines_of(new, exact=exact) if new else []
    left = before if exact else list(map(without_noise, before))
    right = after if exact else list(map(without_noise, after))
    if left == right:
        return
    start = max(0, _shared(left, right) - _CONTEXT)
    tail = max(0, _shared(left[start:][::-1], right[start:][::-1]) - 2 * _CONTEXT)
    left = left[start : len(left) - tail]
    right = right[start : len(right) - tail]
    yield from (f"--- {names[0]}", f"+++ {names[1]}")
    for hunk in _hunks(left, right):
        yield f"@@ -{_range(start, hunk[0][1], hunk[-1][2])} +{_range(start, hunk[0][3], hunk[-1][4])} @@"
        for action, old_start, old_end, new_start, new_end in hunk:
            if action != "equal":
                yield from (f"-{line}" for line in before[start + old_start : start + old_end])
            sign = " " if action == "equal" else "+"
            yield from (sign + line for line in after[start + new_start : start + new_end])


def _hunks(left: list[str], right: list[str]) -> Iterable[Sequence[tuple[str, int, int, int, int]]]:
    if len(left) * len(right) > _MOST_LINES**2:
        return [[("replace", 0, len(left), 0, len(right))]]
    return difflib.SequenceMatcher(None, left, right).get_grouped_opcodes(_CONTEXT)


def _shared(left: list[str], right: list[str]) -> int:
    unequal = (index for index, (one, other) in enumerate(zip(left, right, strict=False)) if one != other)
    return next(unequal, min(len(left), len(right)))


def _range(offset: int, start: int, end: int) -> str:
    return f"{offset + start + (end > start)},{end - start}"
