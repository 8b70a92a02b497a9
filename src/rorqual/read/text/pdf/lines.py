"""A line as it is printed."""

from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from rorqual.read.text.inline import without_controls

_PROSE_LINE = 60  # Characters.
_LIGATURES = str.maketrans(dict(zip("ﬀﬁﬂﬃﬄ", ("ff", "fi", "fl", "ffi", "ffl"), strict=True)))


class PrintedLine(NamedTuple):
    """Lengths are in points, and `y` grows up the page."""

    page: int
    text: str
    is_hyphenated: bool  # The hyphen is not in the text.
    left: float
    right: float
    y: float
    size: float
    face: str  # "bold" or "mono" if the whole line is, or else empty.

    @property
    def as_printed(self) -> str:
        return self.text + "-" * self.is_hyphenated


class BodyType(NamedTuple):
    """How most of a file's text is set."""

    size: float
    face: str

    def is_outsized_by(self, line: PrintedLine) -> bool:
        return line.size >= 1.15 * self.size

    def special_face(self, line: PrintedLine) -> str:
        return "" if line.face == self.face else line.face


def body_type(lines: Iterable[PrintedLine]) -> BodyType:
    """The commonest, unless there is much prose in a larger one: tables, code and notes can outweigh the text."""
    letters: Counter[tuple[float, str]] = Counter()
    prose: Counter[tuple[float, str]] = Counter()
    for line in lines:
        letters[line.size, line.face] += len(line.text)
        if len(line.text) >= _PROSE_LINE and not line.face:
            prose[line.size, line.face] += len(line.text)
    commonest = max(letters, key=letters.__getitem__, default=(1, ""))
    least = max(300, letters.total() / 10)
    rivals = [kind for kind, count in prose.items() if count >= least]
    return BodyType(*max([commonest, *rivals], key=lambda kind: kind[0]))


def tidy(text: str) -> str:
    if "  " in text or not text.isprintable():
        text = without_controls(" ".join(text.split())).encode(errors="replace").decode()
    text = text.strip()
    return text if text.isascii() else text.translate(_LIGATURES)
