"""The lines of a PDF's page, with their places and type. To ask about every letter would take far longer."""

import ctypes
import math
import re
from bisect import bisect_left
from collections.abc import Iterator
from typing import Any

from pypdfium2 import raw

# PDFium runs a line that ends in a hyphen into the next, and leaves U+FFFE or U+0002 in the hyphen's place.
_LINE = re.compile(r"(?=[^\s\ufffe\x02])([^\r\n\ufffe\x02]++)([\ufffe\x02])?")
_TWO_UNITS = re.compile("[\U00010000-\U0010ffff]")  # PDFium counts in UTF-16.
_BOLD = re.compile(rb"bold|black|heavy|demi|-medi(?:ital)?$|(?:cm|sf|ec)(?:ss)?bx|cmb\d", re.IGNORECASE)
_MONOSPACED = re.compile(
    rb"mono(?!type)|monl|courier|consol|menlo|typewriter|(?:cm|sf|ec|tx)(?:sl|i)?tt", re.IGNORECASE
)


class PageLines:
    def __init__(self, text_page: Any) -> None:
        self._text_page = text_page
        self._handle = text_page.raw
        self._matrix = raw.FS_MATRIX()
        self._x = ctypes.c_double()
        self._y = ctypes.c_double()
        self._name = ctypes.create_string_buffer(128)
        self._faces: dict[bytes, str] = {}

    def up_to(self, max_text: int) -> Iterator[tuple[Any, ...]]:
        """Each has the fields of a `PrintedLine`."""
        text = self._text_page.get_text_range(errors="replace")
        wide = [match.start() for match in _TWO_UNITS.finditer(text)]
        has_gaps = len(text) + len(wide) != self._text_page.count_chars()  # Some letters may not be in the text.
        for match in _LINE.finditer(text, 0, max_text):
            line = match[1].rstrip()
            first = match.start()
            middle = len(line[: len(line) // 2 + 1].rstrip()) - 1  # A space may be PDFium's own, with no font.
            letters = [first, first + middle, first + len(line) - 1]
            if wide:
                letters = [letter + bisect_left(wide, letter) for letter in letters]
            if has_gaps:
                letters = [raw.FPDFText_GetCharIndexFromTextIndex(self._handle, letter) for letter in letters]
            yield line, bool(match[2]), *self._measured(*letters)

    def _measured(self, first: int, middle: int, last: int) -> tuple[float, float, float, float, str]:
        """Places are measured along the writing, so a page that lies on its side reads like any other."""
        matrix = self._matrix
        raw.FPDFText_GetMatrix(self._handle, middle, matrix)
        size = abs(raw.FPDFText_GetFontSize(self._handle, middle)) * math.hypot(matrix.c, matrix.d)
        angle = math.atan2(matrix.b, matrix.a)
        start, baseline = self._origin(first, angle)
        end, last_baseline = self._origin(last, angle)
        face = self._face(first)
        if face and not face == self._face(last) == self._face(middle):
            face = ""
        # The lower baseline is the true one if the line starts or ends with a footnote's mark.
        y = min(baseline, last_baseline)
        if not math.isfinite(start + end + y + size):
            return 0, 0, 0, 1, face
        return (
            int(min(start, end)),
            int(max(start, end) + size / 2),
            int(y * 10) / 10,
            max(round(size * 10) / 10, 1),
            face,
        )

    def _origin(self, letter: int, angle: float) -> tuple[float, float]:
        raw.FPDFText_GetCharOrigin(self._handle, letter, self._x, self._y)
        x = self._x.value
        y = self._y.value
        if not angle:
            return x, y
        return x * math.cos(angle) + y * math.sin(angle), y * math.cos(angle) - x * math.sin(angle)

    def _face(self, letter: int) -> str:
        length = raw.FPDFText_GetFontInfo(self._handle, letter, self._name, len(self._name), None)
        name = self._name.value if 0 < length <= len(self._name) else b""
        if name not in self._faces:
            self._faces[name] = "mono" if _MONOSPACED.search(name) else "bold" if _BOLD.search(name) else ""
        return self._faces[name]
