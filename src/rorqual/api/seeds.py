"""Seed lists as people keep them: one URL a line, or a table with a column of URLs."""

import csv
import io
import re
from collections import Counter

from rorqual.model.errors import UsageError

MAX_LINE = 100_000

_URL = re.compile(r"[a-z][a-z0-9+.-]*://", re.IGNORECASE)
_BARE_HOST = re.compile(
    r"(?:(?:[\w-]+\.)+(?:[^\W\d_]{2,}|xn--[\w-]+)\.?|localhost|\d{1,3}(?:\.\d{1,3}){3}|\[[0-9a-f:]+\]|[a-z][\w-]*(?=:\d))"
    r"(?::\d+)?(?:[/?#]\S*)?",
    re.IGNORECASE,
)
_COLUMN_NAMES = (
    r"(?:seed|start|page|site|web)?\W?(?:urls?|uris?)|seeds?",
    r"(?:web)?\W?(?:address|site|page)s?|links?|href|loc|homepage|domains?|hosts?",
    r".*\b(?:url|uri|link)s?\b.*",
)
_DELIMITERS = "\t,;|"
_INVISIBLE = " \t\u00a0\u200b\ufeff"


def parse_seeds(text: str, name: str) -> list[str]:
    """The URLs in a seed file's text, as typed. A line that is not understood is an error."""
    lines = re.split(r"\r\n?|\n", text)
    if max(map(len, lines)) > MAX_LINE:
        raise UsageError(f"{name} has a line of more than {MAX_LINE:,} characters, so it is not a list of URLs.")
    lines = ["" if line.lstrip(_INVISIBLE).startswith("# ") or _is_commented_out(line) else line for line in lines]
    delimiter = _delimiter([line for line in lines if line.strip()][:200])
    rows = _table(lines, delimiter, name) if delimiter else [(n, [_entry(line)]) for n, line in enumerate(lines, 1)]
    rows = [(number, cells) for number, cells in rows if any(cells)]
    first = next((index for index, (_, cells) in enumerate(rows) if any(map(_is_url, cells))), None)
    if first is None:
        raise UsageError(f"{name} holds no URL; list one on each line, or in a column named url.")
    column = _column(rows[first - 1][1] if first else [], [cells for _, cells in rows[first:]], name)
    header = rows[first - 1][1] if first else None
    # In a plain list, a line above the first URL that looks like a try at one is no title.
    above = [] if delimiter else [row for row in rows[:first] if re.fullmatch(r"\S*[/.]\S+", row[1][0])]
    seeds = []
    for number, cells in above + rows[first:]:
        cell = cells[column] if column < len(cells) else ""
        if _is_url(cell):
            seeds.append(cell)
        elif cell and cells != header:
            shown = re.sub(r"[^/]*@", "", cell)[:100]
            raise UsageError(f"{name}, line {number}: {shown!r} is not a URL; correct it, or start the line with '# '.")
    return seeds


def _is_commented_out(line: str) -> bool:
    line = line.strip(_INVISIBLE)
    return line.startswith("#") and not re.match(rf"#\s*[{_DELIMITERS}]", line)  # `#,url` is a header.


def _is_url(cell: str) -> bool:
    return bool(_URL.match(cell) or _BARE_HOST.fullmatch(cell))


def _entry(line: str) -> str:
    """A line of a plain list, without a bullet, quotes or a comment."""
    line = re.sub(r"^(?:[-*\u2022]|\d+[.)])\s+|\s+#\s.*", "", line.strip(_INVISIBLE))
    return line[1:-1].strip() if line[:1] + line[-1:] in ('""', "''", "<>") else line


def _delimiter(lines: list[str]) -> str | None:
    """A comma or semicolon may be part of a URL, so only other signs make a file a table."""
    if hint := next((line[4] for line in lines[:1] if re.fullmatch("sep=.", line.strip("\r"))), None):
        return hint
    scores: Counter[str] = Counter()
    for delimiter in _DELIMITERS:
        rows = [[cell.strip(_INVISIBLE + '"') for cell in line.split(delimiter)] for line in lines]
        rows = [cells for cells in rows if len(cells) > 1]
        has_header = any(_rank(cell) is not None for cells in rows if not any(map(_is_url, cells)) for cell in cells)
        with_urls = [cells for cells in rows if any(map(_is_url, cells))]
        is_plain = [_entry(line) for line in lines if _is_url(_entry(line))]
        everywhere = len(with_urls) >= len(is_plain) and all(map(_looks_split, with_urls))
        if with_urls and (has_header or everywhere or any(not _is_url(cells[0]) for cells in with_urls)):
            scores[delimiter] = len(with_urls) + len(lines) * has_header
    return max(scores, key=scores.__getitem__, default=None)


def _looks_split(cells: list[str]) -> bool:
    """Whether a URL is followed by other columns, and does not merely go on (`/map?at=52.5,13.4`)."""
    return (
        not _is_url(cells[0]) or "?" not in cells[0] or not cells[1] or " " in "".join(cells[1:]) or _is_url(cells[1])
    )


def _table(lines: list[str], delimiter: str, name: str) -> list[tuple[int, list[str]]]:
    reader = csv.reader(io.StringIO("\n".join(lines)), delimiter=delimiter, skipinitialspace=True, strict=False)
    try:
        rows = [(reader.line_num, [cell.strip(_INVISIBLE + "\n") for cell in cells]) for cells in reader]
    except csv.Error as error:
        raise UsageError(f"{name}, line {reader.line_num}: {error}; is a quote left open?") from None
    if swallowed := next((number for number, cells in rows if any("\n" in c and _is_url(c) for c in cells)), None):
        raise UsageError(f"{name}, line {swallowed}: a URL runs over several lines; is a quote left open?")
    return rows


def _column(header: list[str], rows: list[list[str]], name: str) -> int:
    with_scheme = Counter(index for cells in rows for index, cell in enumerate(cells) if _URL.match(cell))
    candidates = {index for cells in rows for index, cell in enumerate(cells) if _is_url(cell)}
    ranks = {
        index: rank for index, title in enumerate(header) if index in candidates and (rank := _rank(title)) is not None
    }
    best = [index for index, rank in ranks.items() if rank == min(ranks.values())] or sorted(with_scheme or candidates)
    if len(best) > 1:
        titles = " and ".join(
            repr(header[index]) if index < len(header) else f"column {index + 1}" for index in best[:2]
        )
        raise UsageError(f"{name} has URLs in both {titles}; name the column with the seeds 'url'.")
    return best[0]


def _rank(title: str) -> int | None:
    title = title.strip().lower().replace("_", " ")
    return next((rank for rank, names in enumerate(_COLUMN_NAMES) if re.fullmatch(names, title)), None)
