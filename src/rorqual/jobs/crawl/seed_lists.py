"""Seed lists as people keep them: one URL a line, or a table with a column of URLs."""

import csv
import io
import re
from collections import Counter
from collections.abc import Callable

from rorqual.model.errors import UsageError
from rorqual.policy.urls import without_login

MAX_LINE = 100_000

_URL = re.compile(r"[a-z][a-z0-9+.-]*://", re.IGNORECASE)
_MARKS = "\u0300-\u036f\u0900-\u0eff"  # Accents, and the vowel signs of South Asian scripts, which \w leaves out.
_BARE_HOST = re.compile(
    rf"(?:(?:\*?\.|[\w{_MARKS}-]+\.)(?:[\w{_MARKS}-]+\.)*(?:[^\W\d_](?:[^\W\d_]|[{_MARKS}])++|xn--[\w-]+)\.?"
    r"|localhost|\d{1,3}(?:\.\d{1,3}){3}|\[[0-9a-f:]+\]|[a-z][\w-]*(?=:\d))"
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


def parse_seeds(text: str, name: str, on_bad_line: Callable[[int, str], object] | None = None) -> list[str]:
    """The URLs in a seed file's text, as typed. A line that is not understood is an error, or goes to `on_bad_line`."""
    lines = re.split(r"\r\n?|\n", text)
    if max(map(len, lines)) > MAX_LINE:
        raise UsageError(f"{name} has a line of more than {MAX_LINE:,} characters, so it is not a list of URLs.")
    lines = ["" if line.lstrip(_INVISIBLE).startswith("# ") or _is_commented_out(line) else line for line in lines]
    delimiter = _delimiter([_without_remark(line) for line in [line for line in lines if line.strip()][:200]], name)
    rows = _table(lines, delimiter, name) if delimiter else [(n, [_entry(line)]) for n, line in enumerate(lines, 1)]
    rows = [(number, cells) for number, cells in rows if any(cells)]
    first = next((index for index, (_, cells) in enumerate(rows) if any(map(_is_url, cells))), None)
    if first is None:
        raise UsageError(f"{name} holds no URL; list one on each line, or in a column named url.")
    column = _column(rows[first - 1][1] if first else [], [cells for _, cells in rows[first:]], name)
    header = rows[first - 1][1] if first else None
    # A line above the first URL that looks like a try at one is no title.
    above = [row for row in rows[:first] if not delimiter and re.match(r"\w+:/|www\.", row[1][0])]
    seeds = []
    for number, cells in above + rows[first:]:
        cell = cells[column] if column < len(cells) else ""
        if _is_url(cell):
            seeds.append(cell)
        elif cell and (cells != header or above):
            shown = without_login(cell)
            if on_bad_line is None:
                raise UsageError(
                    f"{name}, line {number}: {shown!r} is not a URL; correct it, or start the line with '# '."
                )
            on_bad_line(number, shown)
    return seeds


def _is_commented_out(line: str) -> bool:
    line = line.strip(_INVISIBLE)
    return line.startswith("#") and not re.match(rf"#\s*[{_DELIMITERS}]", line)  # `#,url` is a header.


def _without_remark(line: str) -> str:
    """A comma in the comment after a URL does not make a table."""
    return re.sub(rf"^( *[^\s{_DELIMITERS}]+) +#\s.*", r"\1", line)


def _is_url(cell: str) -> bool:
    return bool((_URL.match(cell) and not re.search(r"\shttps?://", cell)) or _BARE_HOST.fullmatch(cell))


def _entry(line: str) -> str:
    """A line of a plain list, without a bullet, quotes or a comment."""
    line = re.sub(r"^(?:[-*\u2022]|\d+[.)])\s+|(?<!\s)\s+#\s.*", "", line.strip(_INVISIBLE))
    return line[1:-1].strip() if line[:1] + line[-1:] in ('""', "''", "<>") else line


def _delimiter(lines: list[str], name: str) -> str | None:
    """A comma or semicolon may be part of a URL, so it takes other signs to make a file a table."""
    if lines and re.fullmatch(f"sep=[{_DELIMITERS}]", lines[0]):
        return lines[0][4]
    if lines and (header := re.match(rf"url([{_DELIMITERS}])\w+$", lines[0])):
        return header[1]  # Whatever the other cells hold, which may be crawled titles.
    scores: Counter[str] = Counter()
    unclear = None
    for delimiter in _DELIMITERS:
        rows = [line.strip(" ").split(delimiter) for line in lines]
        with_urls = [cells for cells in rows if any(map(_is_url, map(_entry, cells)))]
        split = [cells for cells in with_urls if len(cells) > 1]
        titles = [
            cells for cells in rows if cells not in with_urls and any(_rank(_entry(cell)) is not None for cell in cells)
        ]
        has_header = any(len(cells) > 1 for cells in titles)
        if split and (has_header or delimiter == "\t" or any(map(_is_surely_split, split))):
            scores[delimiter] = len(split) + len(lines) * has_header
        elif (
            split
            and split == with_urls
            and not titles
            and not any(re.search("[?=/]", cells[1]) or "?" in cells[0] for cells in split)
        ):
            unclear = delimiter
    if unclear and not scores:
        raise UsageError(
            f"{name} has a {unclear!r} on every line, which may end a column or belong to the URL; "
            f"add a first line, 'url{unclear}note' for a table or 'url' for a list."
        )
    return max(scores, key=scores.__getitem__, default=None)


def _is_surely_split(cells: list[str]) -> bool:
    first, second = cells[:2]
    has_no_path = "/" not in first.partition("://")[2 if "://" in first else 0].removesuffix("/")
    is_ended = has_no_path or first.endswith(('"', "/", " ")) or not second or second[0] in ' "'
    return is_ended or not _is_url(first) or ("?" not in first and bool(_URL.match(second)))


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
    named = {index for cells in rows for index, cell in enumerate(cells) if _is_url(cell) and cell.strip("0123456789.")}
    if not any(_rank(title) == 0 for title in header):
        candidates = named or candidates  # A column of IP addresses beside the names is a remark on them.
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
