"""Telling a table of data from one that lays out a page, and writing the first as Markdown."""

from collections.abc import Callable
from itertools import islice

from selectolax.lexbor import LexborNode

from rorqual.read.text.survey import CODE_BLOCKS, HEADINGS

Rows = list[list[LexborNode]]

_PAGE_PARTS = HEADINGS | CODE_BLOCKS | {"ul", "ol", "blockquote", "form", "hr"}
_PROSE_LENGTH = 600


def data_rows(table: LexborNode) -> Rows | None:
    """The cells of each row. None if the table is better read as one block after another."""
    inner_tags = set()
    for node in islice(table.traverse(), 1, None):
        if (tag := node.tag) == "table":
            return None
        inner_tags.add(tag)
    groups = [group for name in ("thead", "tbody", "tfoot") for group in table.iter() if group.tag == name]
    rows = [[cell for cell in row.iter() if cell.tag in ("td", "th")] for group in groups for row in group.iter()]
    rows = [row for row in rows if row]
    if table.attrs.get("role") in ("presentation", "none") or max(map(len, rows), default=0) < 2:
        return None
    if "th" in inner_tags or "thead" in inner_tags:
        return rows
    holds_prose = len(rows) < 5 and any(len(cell.text()) > _PROSE_LENGTH for row in rows for cell in row)
    return None if len(rows) < 2 or inner_tags & _PAGE_PARTS or holds_prose else rows


def pipe_table(table: LexborNode, rows: Rows, text_of: Callable[[LexborNode], str]) -> str:
    """Markdown has no spans, so a cell's text goes in the first of its places. Nor has it tables without a header."""
    room = 1000 + 10 * sum(map(len, rows))  # Spans and padding must not blow a small page up.
    has_spans = table.css_first("[colspan], [rowspan]") is not None
    places = (has_spans and _places(rows, room)) or rows
    grid = [[text_of(cell).replace("|", "\\|") if cell else "" for cell in row] for row in places]
    if not any(map(any, grid)):
        return ""
    first = rows[0]
    group = first[0].parent and first[0].parent.parent
    has_header = (group and group.tag == "thead") or all(cell.tag == "th" or not cell.text().strip() for cell in first)
    width = max(map(len, grid))
    header = grid.pop(0) if has_header else []
    padded_to = width if width * len(grid) <= room else 0
    lines = [_padded(header, width), ["---"] * width, *(_padded(row, padded_to) for row in grid)]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def _places(rows: Rows, room: int) -> list[list[LexborNode | None]]:
    """Each row with None where another cell reaches in. Empty if that takes more than `room` places."""
    taken: set[tuple[int, int]] = set()
    grid: list[list[LexborNode | None]] = []
    for y, row in enumerate(rows):
        line: list[LexborNode | None] = []
        for cell in row:
            while (y, len(line)) in taken:
                line.append(None)
            get = cell.attributes.get
            across = _span(get("colspan")) or 1
            down = min(_span(get("rowspan")) or len(rows), len(rows) - y)
            room -= across * down
            if room < 0:
                return []
            if down > 1:
                taken.update((y + dy, len(line) + dx) for dy in range(1, down) for dx in range(across))
            line += [cell, *[None] * (across - 1)]
        grid.append(line)
    return grid


def _span(written: str | None) -> int:
    value = (written or "").strip()
    return int(value) if value.isdecimal() and len(value) < 6 else 1


def _padded(row: list[str], width: int) -> list[str]:
    return row + [""] * (width - len(row))
