"""Tables as rows of dictionaries (HTML, "Forming a table")."""

import contextlib
import itertools
import re
from collections import Counter
from dataclasses import dataclass

from selectolax.lexbor import LexborNode

from rorqual.read.html.tree import spaced_text

MAX_ADDED_CELLS = 1_000_000  # By spans and short rows, in all the tables of a page together.
_MAX_COLSPAN = 1000  # As in the standard.
_MAX_HEADING = 200
_MARKUP_A_CELL = 20  # A table in a cell is read once more for that cell's text, and counts by its size.
_SPAN = re.compile(r"\s*\+?0*([0-9]{1,6})")


@dataclass(eq=False, slots=True)
class _Cell:
    text: str
    is_heading: bool
    column: int


_Row = dict[int, _Cell]  # By column.
_NO_CELL = _Cell("", False, 0)


class _TooLargeError(Exception):
    pass


def tables_in(root: LexborNode) -> list[list[dict[str, str]]]:
    """A table past the limit has no rows, so that the others keep their places."""
    reader = _Reader()
    tables: list[list[dict[str, str]]] = []
    for table in root.css("table"):
        tables.append([])
        with contextlib.suppress(_TooLargeError):
            tables[-1] = reader.records(table)
    return tables


class _Reader:
    def __init__(self) -> None:
        self._room = MAX_ADDED_CELLS

    def records(self, table: LexborNode) -> list[dict[str, str]]:
        parts: dict[str | None, list[_Row]] = {"thead": [], "tbody": [], "tfoot": []}
        for group in table.iter():
            if group.tag in parts:
                # Only the first `thead` is a header. Later ones head sections of the body.
                parts["tbody" if group.tag == "thead" and parts["thead"] else group.tag] += self._rows(group)
        rows = [*parts["thead"], *parts["tbody"], *parts["tfoot"]]
        # No cell starts in a column that only a span makes, as with colspan="100" for "the whole row".
        columns = sorted({cell.column for row in rows for cell in row.values()})
        self._spend(sum(max(0, len(columns) - len(row)) for row in rows))
        grid = [[row.get(column, _NO_CELL) for column in columns] for row in rows]
        count = _header_rows(grid, len(parts["thead"]))
        keys = _keys(grid[:count], len(columns))
        repeats = {tuple(cell.text for cell in row) for row in grid[:count]}
        texts = ((tuple(cell.text for cell in row), row) for row in grid[count:])
        return [dict(zip(keys, each, strict=True)) for each, row in texts if not (each in repeats and _heads(row))]

    def _rows(self, group: LexborNode) -> list[_Row]:
        lines = [each for each in group.iter() if each.tag == "tr"]
        rows: list[_Row] = [{} for _ in lines]
        for index, line in enumerate(lines):
            column = 0
            for node in line.iter():
                if node.tag not in ("td", "th"):
                    continue
                while column in rows[index]:
                    column += 1
                width = min(_span(node, "colspan") or 1, _MAX_COLSPAN)
                height = min(_span(node, "rowspan") or len(rows), len(rows) - index)
                self._spend(width * height - 1)
                cell = _Cell(self._text(node), node.tag == "th", column)
                for row in rows[index : index + height]:
                    row.update(dict.fromkeys(range(column, column + width), cell))
        return [row for row in rows if row]

    def _text(self, cell: LexborNode) -> str:
        if cell.css_first("table"):
            self._spend(1)
            # Measuring takes time too, so the size is spent even if there is no room for it.
            self._room = max(0, self._room - len(cell.html or "") // _MARKUP_A_CELL)
        return spaced_text(cell)

    def _spend(self, cells: int) -> None:
        if cells > self._room:
            raise _TooLargeError
        self._room -= cells


def _span(cell: LexborNode, name: str) -> int:
    written = cell.attrs.get(name)
    number = _SPAN.match(written) if written else None
    return int(number[1]) if number else 1


def _header_rows(grid: list[list[_Cell]], in_thead: int) -> int:
    """Those of `thead`, or else the first rows that have only headings."""
    if in_thead and (in_thead < len(grid) or all(map(_heads, grid))):
        return in_thead
    count = sum(1 for _ in itertools.takewhile(_heads, grid))
    if count == len(grid):
        return min(1, count)
    while count > 1 and _is_banner(grid[count - 1]):
        count -= 1  # It names the first section of the body.
    return count or min(1, in_thead)  # Some tables have all their rows in `thead`.


def _heads(row: list[_Cell]) -> bool:
    """A column without a heading often has an empty `td`. But one heading before empty cells heads its row."""
    return any(cell.is_heading for cell in row[1:] or row) and all(cell.is_heading or not cell.text for cell in row)


def _is_banner(row: list[_Cell]) -> bool:
    return len(row) > 1 and row[0] is row[-1]


def _keys(header: list[list[_Cell]], width: int) -> list[str]:
    """A column without a heading has its number, and the second with the same heading has a 2 after it."""
    header = [row for row in header if not _is_banner(row)] or header
    names = []
    for column in range(width):
        texts = dict.fromkeys(" ".join(row[column].text[:_MAX_HEADING].split()) for row in header)
        names.append(" / ".join(filter(None, texts))[:_MAX_HEADING] or str(column + 1))
    taken = set(names)
    uses: Counter[str] = Counter()
    keys = []
    for name in names:
        uses[name] += 1
        while uses[name] > 1 and f"{name} {uses[name]}" in taken:
            uses[name] += 1
        keys.append(name if uses[name] == 1 else f"{name} {uses[name]}")
    return keys
