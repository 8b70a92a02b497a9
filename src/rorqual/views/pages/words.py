"""A page's words, for comparing it with other pages."""

from collections.abc import Iterator

from rorqual.model.regex import lazy_regex
from rorqual.views.pages.page import Page

_WORD = lazy_regex(r"[\u3040-\u9fff]|[^\W\u3040-\u9fff]+")  # Chinese and Japanese have no spaces.
_SIGNS_AS_SPACES = bytes(code if code > 127 or chr(code).isalnum() or chr(code) == "_" else 32 for code in range(256))


def words_of(text: str) -> list[str]:
    """Most words are plain ASCII, and splitting finds those in half the time that the pattern takes."""
    pieces = text.lower().encode(errors="replace").translate(_SIGNS_AS_SPACES).decode().split()
    if text.isascii():
        return pieces
    return [word for piece in pieces for word in ((piece,) if piece.isascii() else _WORD.findall(piece))]


def shingles_of(words: list[str]) -> Iterator[str]:
    return map(" ".join, zip(words, words[1:], words[2:], strict=False))


def own_words(page: Page) -> list[str]:
    """Without those of its menus and footers."""
    words = words_of(page.tree.own_text()) if page.tree else []
    del page.tree  # `own_text` has pruned it, so whoever needs it next must parse the page again.
    vars(page).pop("_dom", None)
    return words
