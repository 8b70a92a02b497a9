"""Grouping lines into paragraphs. A line goes on in the next if that is set alike, follows closely, and had no room."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import pairwise

from rorqual.model.regex import lazy_regex
from rorqual.read.text.pdf.lines import BodyType, PrintedLine

_DOTS = "•◦▪▫■□●○‣∙\uf0a7\uf0b7"  # The last two are Word's, in its fonts of symbols.
BULLET = re.compile(rf"(?:[{_DOTS}] ?|[-*\u2013] )(?=.)")
NUMBERED = re.compile(r"\d{1,3}[.)] ")

_OTHER_MARKER = re.compile(r"(?:\(?[a-z]\)|\(\d{1,3}\)|\[\d{1,3}\]) ")
_MARKER = lazy_regex("|".join(marker.pattern for marker in (BULLET, NUMBERED, _OTHER_MARKER)))
_STOP = lazy_regex(r"[.!?:。\uff01\uff1f][\"')”\u2019]?$")
_LEADERS = re.compile(r"(?:\. ?){4}\w{1,5}$")
_WIDE_LETTERS = "\u2e80"  # From here on letters are square, and words have no spaces between them.
_NARROWEST_COLUMN = 12  # Lengths without a unit are in ems.

Paragraph = list[PrintedLine]


def paragraphs_of(lines: list[PrintedLine], body: BodyType) -> list[Paragraph]:
    paragraphs: list[Paragraph] = []
    for run in _runs(_mended(lines), body):
        margin = max(line.right for line in run)
        is_title = body.is_outsized_by(run[0]) and len(run) <= 3 and not any(map(_starts_item, run[1:]))
        is_display = is_title or body.special_face(run[0]) == "mono"
        if paragraphs and _is_continued(paragraphs[-1][-1], run[0]) and not is_display:
            paragraphs[-1].append(run[0])
        else:
            paragraphs.append([run[0]])
        for line, following in pairwise(run):
            if is_display or _wraps(line, following, margin, paragraphs[-1][0]):
                paragraphs[-1].append(following)
            else:
                paragraphs.append([following])
    return paragraphs


def is_unspaced(letter: str) -> bool:
    return letter >= _WIDE_LETTERS and not "\uac00" <= letter <= "\ud7af"  # Korean has spaces.


def _mended(pieces: list[PrintedLine]) -> list[PrintedLine]:
    """PDFium breaks a line at a raised or lowered letter. The longest piece tells how the whole is set."""
    rows: list[list[PrintedLine]] = []
    for piece in pieces:
        if rows and _is_beside(rows[-1][-1], piece):
            rows[-1].append(piece)
        else:
            rows.append([piece])
    return [row[0] if len(row) == 1 else _one_line(row) for row in rows]


def _one_line(row: list[PrintedLine]) -> PrintedLine:
    longest = max(row, key=lambda piece: len(piece.text))
    text = " ".join(piece.text for piece in row)
    return longest._replace(text=text, left=row[0].left, right=row[-1].right, is_hyphenated=row[-1].is_hyphenated)


def _runs(lines: list[PrintedLine], body: BodyType) -> Iterator[list[PrintedLine]]:
    """Lines of one size, each right below the one before."""
    widest_step = 1.15 * _line_spacing(lines)
    run: list[PrintedLine] = []
    for line in lines:
        if run and not _is_next(run, line, body, widest_step):
            yield run
            run = []
        run.append(line)
    if run:
        yield run


def _is_next(run: list[PrintedLine], line: PrintedLine, body: BodyType, widest_step: float) -> bool:
    last = run[-1]
    if last.page != line.page:
        return False
    step = (last.y - line.y) / last.size
    face = body.special_face(run[0])
    if body.is_outsized_by(run[0]):
        return _is_same_size(last, line) and 0 < step <= 1.6
    if face == "mono":
        return line.face == face and 0 < step <= 2.5 * widest_step  # Code has empty lines.
    # A whole line of a paragraph can be a bold phrase or a URL.
    is_set_alike = face == body.special_face(line) or (not face and not _STOP.search(last.text[-2:]) and _is_long(last))
    return is_set_alike and _is_same_size(last, line) and 0 < step <= widest_step


def _line_spacing(lines: list[PrintedLine]) -> float:
    """The usual step between two lines of one sentence."""
    steps = Counter(
        round((line.y - following.y) / line.size, 1)
        for line, following in pairwise(lines)
        if _is_continued(line, following)
    )
    return next((max(step, 1.2) for step, _ in steps.most_common() if 0.8 < step < 2.6), 1.3)


def _is_continued(line: PrintedLine, following: PrintedLine) -> bool:
    """By the words alone, as at the end of a column or a page."""
    if line.is_hyphenated:
        return _is_same_size(line, following)
    start = following.text[0]
    is_mid_sentence = (start.islower() or is_unspaced(start)) and not _STOP.search(line.text[-2:])
    is_prose = is_mid_sentence and _is_long(line) and line.face == following.face and _is_same_size(line, following)
    return is_prose and not _starts_item(following) and not is_row(line)


def _wraps(line: PrintedLine, following: PrintedLine, margin: float, first: PrintedLine) -> bool:
    if line.is_hyphenated:
        return True
    if is_row(line) or not _is_long(line):
        return False
    has_stopped = _STOP.search(line.text[-2:])
    if _starts_item(following):  # But a sentence may wrap just before a dash or a number.
        is_aside = not (has_stopped or _starts_item(first) or line is first) and abs(following.left - line.left) <= 1
        if not is_aside or following.text[0] in _DOTS:
            return False
    is_indented = following.left - line.left > 0.8 * line.size
    if has_stopped and is_indented and not (line is first and _starts_item(line)):
        return False
    word = 1 if is_unspaced(following.text[0]) else len(following.text.partition(" ")[0])
    room = (margin - line.right) / line.size
    is_mid_sentence = not has_stopped and following.text[0].islower()
    return room < 0.6 * word + (8 if is_mid_sentence else 1.5)


def _starts_item(line: PrintedLine) -> bool:
    return bool(_MARKER.match(line.text))


def is_row(line: PrintedLine) -> bool:
    """Of a table, whose letters are too few for its width, or of a table of contents."""
    text = line.text
    letter = (line.right - line.left) / line.size / len(text)
    if letter > (0.9 if line.face == "bold" else 0.7):
        return letter > 1.3 or not any(map(is_unspaced, text))
    return bool(_LEADERS.search(text[-14:]))


def _is_beside(line: PrintedLine, following: PrintedLine) -> bool:
    is_level = abs(line.y - following.y) < 0.6 * max(line.size, following.size)
    return is_level and line.page == following.page and following.right > line.right and not line.is_hyphenated


def _is_long(line: PrintedLine) -> bool:
    return line.right - line.left >= _NARROWEST_COLUMN * line.size


def _is_same_size(line: PrintedLine, other: PrintedLine) -> bool:
    return abs(line.size - other.size) <= 0.12 * line.size
