"""Cutting Markdown into pieces of at most so many characters, at the largest boundary that will do."""

import re
from collections.abc import Iterator, Sequence

from rorqual.read.text.fences import FENCE, closes, up_to_closing

_PARAGRAPH = "\n\n"
_FENCE = re.compile(rf"((?:[ >]|[-+*] |\d{{1,9}}[.)] )*+)({FENCE})")  # In a list or a quote too.
_TABLE_HEAD = re.compile(r"\|.*\n\|[-:| ]+(?=\n)")
_HEADING = re.compile(r"#{1,6} ")
# Each keeps the space before what follows. Sentences come first, then words.
_BOUNDARIES = (re.compile(r"(?<=[.!?])(?= )|(?<=[\u3002\uff01\uff1f])"), re.compile(r"(?<=\S)(?= )"))


def cut(blocks: Sequence[str], limit: int) -> list[str]:
    """Code and tables that need several pieces have their fence or their header in each."""
    pieces = _Pieces(limit)
    follows_heading = False
    for block in blocks:
        is_divisible = follows_heading and not _FENCE.match(block)  # Or the heading would be a piece by itself.
        if pieces.fits(_PARAGRAPH + block) or (len(block) <= limit and not is_divisible):
            pieces.add(_PARAGRAPH, block)
        elif head := _TABLE_HEAD.match(block):
            rows = block[head.end() + 1 :].split("\n")
            if head.end() + 1 + len(rows[0]) > limit:  # Or the header might be in no piece at all.
                pieces.add_lines(head[0])
            pieces.add_framed(f"{head[0]}\n", rows, "")
        else:
            pieces.add_lines(block)
        follows_heading = bool(_HEADING.match(block))
    return pieces.texts()


class _Pieces:
    def __init__(self, limit: int) -> None:
        self._limit = limit
        self._pieces: list[list[str]] = []
        self._room = 0  # In the last piece.

    def texts(self) -> list[str]:
        return [text for parts in self._pieces if (text := "".join(parts).rstrip().lstrip("\n"))]

    def fits(self, text: str) -> bool:
        return len(text) <= self._room

    def add(self, gap: str, text: str) -> None:
        if self.fits(gap + text):
            self._pieces[-1].append(gap + text)
            self._room -= len(gap + text)
        else:
            self._pieces.append([text])
            self._room = self._limit - len(text)

    def add_lines(self, block: str) -> None:
        gap = _PARAGRAPH
        for lines in _lines_and_code(block):
            text = "\n".join(lines)
            fence = _FENCE.match(lines[0])
            is_whole = fence or text.lstrip(" >").startswith("|") or gap != _PARAGRAPH
            if is_whole and len(text) <= self._limit:
                self.add(gap, text)
            elif fence and len(lines) > 2 and closes(fence[2], lines[-1]):
                self._add_code(lines)
            else:
                self._add_prose(gap, text)
            gap = "\n"

    def add_framed(self, head: str, lines: Sequence[str], tail: str) -> None:
        """A line that fits only without the frame goes without it."""
        is_open = False
        for line in lines:
            if is_open and self.fits(f"\n{line}"):
                self._pieces[-1].insert(-1, f"\n{line}")
                self._room -= len(line) + 1
            elif is_open := len(head + line + tail) <= self._limit:
                self.add(_PARAGRAPH, head + line + tail)
                parts = self._pieces[-1]
                parts[-1:] = [parts[-1].removesuffix(tail), tail]
            elif len(line) <= self._limit:
                self.add("\n", line)
            else:
                self._add_prose("\n", line)

    def _add_code(self, lines: list[str]) -> None:
        head = f"{lines[0]}\n"
        tail = f"\n{lines[-1]}"
        width = max(self._limit - len(head + tail), self._limit // 2, 1)
        self.add_framed(head, [part for line in lines[1:-1] for part in _slices(line, width) or [""]], tail)

    def _add_prose(self, gap: str, text: str, level: int = 0) -> None:
        is_last = level == len(_BOUNDARIES)
        for part in _slices(text, self._limit) if is_last else _BOUNDARIES[level].split(text):
            if self.fits(gap + part):
                self.add(gap, part)
            elif len(part.lstrip(" ")) <= self._limit:
                self._room = 0
                self.add(gap, part.lstrip(" "))
            else:
                self._add_prose(gap, part, level + 1)
            gap = ""


def _lines_and_code(block: str) -> Iterator[list[str]]:
    """Each line alone, but those of fenced code together."""
    lines = iter(block.split("\n"))
    for first in lines:
        fence = _FENCE.match(first)
        yield [first, *up_to_closing(fence[2], lines)] if fence else [first]


def _slices(text: str, width: int) -> list[str]:
    return [text[start : start + width] for start in range(0, len(text), width)]
