"""A PDF's paragraphs as headings, list items, code and prose."""

import re
from functools import cached_property
from itertools import compress, pairwise

from rorqual.read.text.inline import escaped, fenced, without_block_syntax
from rorqual.read.text.pdf.lines import BodyType, PrintedLine
from rorqual.read.text.pdf.paragraphs import BULLET, NUMBERED, Paragraph, is_row, is_unspaced

_LONGEST_HEADING = 200
_LONGEST_BOLD_HEADING = 100
_MOST_INDENT = 40
_NO_HEADING = re.compile(r"(?:[,;]|(?:\. ?){4}\w+)$")
_PUNCTUATION = ".,;:!?()[]\"'“”\u2018\u2019"


class PdfWriter:
    """`text` has a block to an entry. Each entry of `markdown` starts with the gap before it."""

    def __init__(self, paragraphs: list[Paragraph], body: BodyType, bookmarks: tuple[str, ...]) -> None:
        self.text: list[str] = []
        self.markdown: list[str] = []
        self.headings: list[str] = []
        self._paragraphs = paragraphs
        self._body = body
        self._bookmarks = set(bookmarks)
        self._is_in_list = False
        texts = list(map(self._joined, paragraphs))
        marks = list(map(self._is_heading, paragraphs, texts))
        sizes = {round(lines[0].size) for lines in compress(paragraphs, marks)}
        self._levels = {size: level for level, size in enumerate(sorted(sizes, reverse=True), 1)}
        for lines, text, is_heading in zip(paragraphs, texts, marks, strict=True):
            self._write(lines, text, is_heading)

    def _write(self, lines: Paragraph, text: str, is_heading: bool) -> None:
        is_item = False
        if is_heading:
            self.headings.append(text)
            level = min(self._levels[round(lines[0].size)], 6)
            written = "#" * level + re.sub(" (#+)$", r" \\\1", f" {escaped(text)}")
        elif all(self._body.special_face(line) == "mono" for line in lines):
            text = "\n".join(line.as_printed for line in lines)
            written = fenced(_code(lines))
        elif marker := BULLET.match(text) or NUMBERED.match(text):
            is_item = True
            sign = "- " if marker.re is BULLET else marker[0]
            written = sign + without_block_syntax(escaped(text[marker.end() :]))
        else:
            written = without_block_syntax(escaped(text))
        self.text.append(text)
        self.markdown.append(("\n" if is_item and self._is_in_list else "\n\n") + written)
        self._is_in_list = is_item

    def _is_heading(self, lines: Paragraph, text: str) -> bool:
        first = lines[0]
        if len(text) > _LONGEST_HEADING or first.size < 0.95 * self._body.size:
            return False
        is_bold = all(self._body.special_face(line) == "bold" for line in lines)
        is_label = is_bold and len(text) <= _LONGEST_BOLD_HEADING and not (text.endswith((".", ":")) or is_row(first))
        stands_out = is_label or self._body.is_outsized_by(first) or text in self._bookmarks
        return stands_out and sum(map(str.isalpha, text)) > 1 and not (_NO_HEADING.search(text) or BULLET.match(text))

    def _joined(self, lines: Paragraph) -> str:
        pieces = [lines[0].text]
        for line, following in pairwise(lines):
            pieces += [self._joint(line, following), following.text]
        return "".join(pieces) + "-" * lines[-1].is_hyphenated

    def _joint(self, line: PrintedLine, following: PrintedLine) -> str:
        if not line.is_hyphenated:
            ends_in_hyphen = line.text.endswith("-") and line.text[-2:-1].isalnum()  # PDFium sees one page at a time.
            return "" if ends_in_hyphen or (is_unspaced(line.text[-1]) and is_unspaced(following.text[0])) else " "
        start = line.text.rpartition(" ")[2].strip(_PUNCTUATION)
        end = following.text.partition(" ")[0].strip(_PUNCTUATION)
        if f"{start}{end}".lower() in self._words:
            return ""
        is_one_word = end[:1].islower() or (start.isupper() and end.isupper())
        return "" if is_one_word and f"{start}-{end}".lower() not in self._words else "-"

    @cached_property
    def _words(self) -> set[str]:
        """How the file spells a word elsewhere tells whether a hyphen belongs to it."""
        words = {word for lines in self._paragraphs for line in lines for word in line.text.split()}
        return {word.strip(_PUNCTUATION).lower() for word in words}


def _code(lines: Paragraph) -> str:
    margin = min(line.left for line in lines)
    indents = (min(round((line.left - margin) / (0.6 * line.size)), _MOST_INDENT) for line in lines)
    return "\n".join(" " * indent + line.as_printed for indent, line in zip(indents, lines, strict=True))
