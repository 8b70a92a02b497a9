"""Dropping from a page's main content the lines that most pages of its site have too."""

from collections.abc import Container, Iterable, Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from selectolax.lexbor import LexborNode

from rorqual.read.text.survey import BREAK, Inside, outermost, remove

_PROSE = 60  # Bytes. A shorter line may be a label or a value, such as `In stock`, which is true of this page too.
_ALWAYS_SMALL = 1500  # Bytes. More may be an article that is shown again above each page of its comments.
_BETWEEN_LINKS = " \t\n|·•,"
_HEADINGS = "h1, h2, h3, h4, h5, h6"
_DATA = "pre, dl, ol, table:has(th), table:not(:has(p, div, br))"


class _PageLine(NamedTuple):
    nodes: list[LexborNode]
    size: int
    is_repeated: bool
    is_heading: bool
    is_link: bool  # This is known only of a line that the site repeats.

    @property
    def is_prose(self) -> bool:
        return self.size >= _PROSE and not self.is_heading


def is_long(line: str) -> bool:
    return len(line.encode(errors="replace")) >= _PROSE


def may_lose_a_line(text: str, repeats: Container[str]) -> bool:
    """Only prose and links of several words go, and their headings with them. Many pages repeat only labels."""
    lines = [line if line.isascii() else " ".join(line.split()) for line in text.split("\n")]
    return any(" " in line or is_long(line) for line in filter(repeats.__contains__, lines))


def drop_repeated(top: LexborNode, repeats: Container[str], *, is_article: bool) -> None:
    """A page keeps everything unless it has prose of its own: it may be the one that the others quote."""
    lines = list(_lines(top, repeats))
    own = [place for place, line in enumerate(lines) if line.is_prose and not line.is_repeated]
    if not own:
        return
    first_heading = next((place for place, line in enumerate(lines) if line.is_heading), 0)
    dropped: list[_PageLine] = []
    for is_repeated, group in groupby(range(len(lines)), lambda place: lines[place].is_repeated):
        places = list(group)
        run = [lines[place] for place in places]
        if is_repeated and (is_article or not own[0] < places[0] < own[-1]):
            following = lines[places[-1] + 1 : places[-1] + 2]
            opens_section = places[0] > first_heading + 1 and lines[places[0] - 1].is_heading
            gone = _furniture(run, is_closed=all(line.is_heading for line in following))
            dropped += _without_openings(gone, run, opens_section=opens_section)
        elif is_repeated and all(line.is_prose for line in run) and lines[places[0] - 1].is_prose:
            dropped += run  # It interrupts the text. Under a heading, it would be what that section has to say.
    if sum(line.size for line in dropped) <= max(_ALWAYS_SMALL, sum(lines[place].size for place in own)):
        for line in dropped:
            for node in line.nodes:
                remove(node)


def _furniture(run: Sequence[_PageLine], *, is_closed: bool) -> Iterator[_PageLine]:
    """Its prose and links, and each heading that only those are under. Unless `is_closed`, its last section goes on."""
    keeps_nothing = is_closed
    drops_something = False
    for line in reversed(run):
        if line.is_heading:
            if keeps_nothing and drops_something:
                yield line
            keeps_nothing = True
            drops_something = False
        elif line.is_prose or line.is_link:
            drops_something = True
            yield line
        else:
            keeps_nothing = False


def _without_openings(gone: Iterable[_PageLine], run: Sequence[_PageLine], *, opens_section: bool) -> list[_PageLine]:
    """What a heading that stays has right under it is what that section has to say, such as a recipe's first step."""
    going = {id(line) for line in gone}
    is_under_heading = [opens_section, *(line.is_heading and id(line) not in going for line in run)]
    return [line for line, is_first in zip(run, is_under_heading, strict=False) if id(line) in going and not is_first]


def _lines(top: LexborNode, repeats: Container[str]) -> Iterator[_PageLine]:
    in_headings = {node for heading in outermost(top.css(_HEADINGS)) for node in heading.traverse(include_text=True)}
    is_data = Inside(top.css(_DATA))
    is_item = Inside(top.css("ul"))
    is_link = Inside(top.css("a[href]"))
    for nodes, pieces in _between_breaks(top):
        if not (text := " ".join("".join(pieces).split())):
            continue
        is_repeated = is_appeal = False
        if text in repeats:
            words = [node for node, piece in zip(nodes, pieces, strict=True) if piece.strip(_BETWEEN_LINKS)] or nodes
            # A single word, such as `Download`, is the same on each page but leads elsewhere.
            is_appeal = " " in text and all(map(is_link, words))
            is_repeated = not is_data(words[0]) and (is_appeal or not is_item(words[0]))
        yield _PageLine(nodes, len(text.encode()), is_repeated, nodes[0] in in_headings, is_appeal)


def _between_breaks(top: LexborNode) -> Iterator[tuple[list[LexborNode], list[str]]]:
    """The text nodes of each line, and their texts."""
    nodes: list[LexborNode] = []
    pieces: list[str] = []
    for node in top.traverse(include_text=True):
        if not (piece := node.text_content):
            continue
        if piece != BREAK:
            nodes.append(node)
            pieces.append(piece)
        elif nodes:
            yield nodes, pieces
            nodes = []
            pieces = []
    yield nodes, pieces
