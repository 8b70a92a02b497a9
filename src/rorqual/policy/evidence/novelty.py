"""Whether a page says anything that its host has not said before."""

import base64
import re
import zlib
from urllib.parse import unquote_plus

MONTHS = "jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec"

_BITS = 1 << 17
_MOST_BITS_SET = _BITS // 5  # Past this too much would seem known, so the memory starts afresh.
_READ = 200_000
_MARKUP = re.compile(r"<(?:script|style)\b(?>[^<]++|<(?!/s[ct]))*+|<[^<>]*+>?")
_WORD = re.compile(r"\w+")
_DECIMAL = re.compile(r"(?<![\d.,])\d++[.,]\d++(?![.,]\d)")
_CALENDAR_WORD = re.compile(rf"(?:{MONTHS}|mon|tue|wed|thu|fri|sat|sun)[a-z]{{0,6}}")
_FIGURES_FOR_NEWS = 3  # One new figure may be the time that the page took to make.


class Novelty:
    """Remembers each run of text between two tags as one bit."""

    def __init__(self, saved: str | None = None) -> None:
        self._bits = bytearray(zlib.decompress(base64.b85decode(saved))) if saved else bytearray()

    def saved(self) -> str | None:
        return base64.b85encode(zlib.compress(self._bits, 1)).decode() if self._bits else None

    def is_new(self, url: str, body: bytes) -> bool:
        """Numbers, names of months and days, and the words of the page's own URL are no news."""
        if not self._bits or int.from_bytes(self._bits).bit_count() > _MOST_BITS_SET:
            self._bits = bytearray(_BITS // 8)
        echoes = set(_WORD.findall(unquote_plus(url).lower())) | set(_WORD.findall(url.lower()))
        runs = set(_MARKUP.split(body[:_READ].decode(errors="replace").lower()))
        texts = 0
        figures = 0
        for run in runs:
            words = [word for word in _WORD.findall(run) if word.isalpha() and word not in echoes]
            texts += self._add(" ".join(word for word in words if not _CALENDAR_WORD.fullmatch(word)))
            figures += sum(map(self._add, _DECIMAL.findall(run)))
        return texts > 0 or figures >= _FIGURES_FOR_NEWS

    def _add(self, text: str) -> bool:
        byte, bit = divmod(zlib.crc32(text.encode()) % _BITS, 8)
        is_new = not self._bits[byte] >> bit & 1
        self._bits[byte] |= 1 << bit
        return is_new and bool(text)
