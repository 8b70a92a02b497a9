"""A page's words, for comparing it with other pages."""

from collections.abc import Iterator

from rorqual.model.regex import lazy_regex
from rorqual.views.pages.page import Page

_WORD = lazy_regex(r"[\u3040-\u9fff]|[^\W\u3040-\u9fff]+")  # Chinese and Japanese have no spaces.


def words_of(text: str) -> list[str]:
    return _WORD.findall(text.lower())


def shingles_of(words: list[str]) -> Iterator[str]:
    return map(" ".join, zip(words, words[1:], words[2:], strict=False))


def own_words(page: Page) -> list[str]:
    """Without those of its menus and footers."""
    words = words_of(page.tree.own_text()) if page.tree else []
    del page.tree  # `own_text` has pruned it, so whoever needs it next must parse the page again.
    vars(page).pop("_dom", None)
    return words
