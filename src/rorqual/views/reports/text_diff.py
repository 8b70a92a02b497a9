"""The difference between two versions of a page's text."""

import difflib
from collections.abc import Iterator

from rorqual.model.http import HTML_TYPES
from rorqual.views.indexes.changes import without_noise
from rorqual.views.pages.page import Page

_CONTEXT = 2
_MOST_LINES = 5000  # Matching is quadratic at worst. A longer stretch of changes is shown as replaced.


def text_diff(old: Page | None, new: Page | None, names: tuple[str, str], *, exact: bool) -> Iterator[str]:
    before = _lines(old, exact)
    after = _lines(new, exact)
    left, right = (lines if exact else [*map(without_noise, lines)] for lines in (before, after))
    if left == right:
        return
    start = max(0, _shared(left, right) - _CONTEXT)
    tail = max(0, _shared(left[start:][::-1], right[start:][::-1]) - 2 * _CONTEXT)
    left = left[start : len(left) - tail]
    right = right[start : len(right) - tail]
    is_long = len(left) * len(right) > _MOST_LINES**2
    whole = [[("replace", 0, len(left), 0, len(right))]]
    yield from (f"--- {names[0]}", f"+++ {names[1]}")
    for hunk in whole if is_long else difflib.SequenceMatcher(None, left, right).get_grouped_opcodes(_CONTEXT):
        yield f"@@ -{_range(start, hunk[0][1], hunk[-1][2])} +{_range(start, hunk[0][3], hunk[-1][4])} @@"
        for action, old_start, old_end, new_start, new_end in hunk:
            if action != "equal":
                yield from (f"-{line}" for line in before[start + old_start : start + old_end])
            sign = " " if action == "equal" else "+"
            yield from (sign + line for line in after[start + new_start : start + new_end])


def _shared(left: list[str], right: list[str]) -> int:
    unequal = (index for index, (one, other) in enumerate(zip(left, right, strict=False)) if one != other)
    return next(unequal, min(len(left), len(right)))


def _range(offset: int, start: int, end: int) -> str:
    return f"{offset + start + (end > start)},{end - start}"


def _lines(page: Page | None, exact: bool) -> list[str]:
    from rorqual.read.html.tree import readable_lines

    if page is None:
        return []
    if page.location:
        return [f"(a redirect, with status {page.status})"]
    if page.source:
        return [f"(pulled from {page.source}, {page.digest})"]
    kind = page.content_type or ""
    if not (
        page.encoding or kind in HTML_TYPES or kind.startswith("text/") or kind.endswith(("xml", "json", "script"))
    ):
        return [f"({kind or 'not text'}, {page.size} bytes, {page.digest})"]
    root = page.tree.root.root if kind in HTML_TYPES and not exact and page.tree else None
    return readable_lines(root) if root else page.text.splitlines()
