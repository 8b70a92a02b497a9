"""A notice that the site is down for a while, told from a page that has such news."""

import re
from functools import cached_property
from typing import Self

from rorqual.read.document import Document
from rorqual.read.html.tree import Tree, readable_text

_OUTAGE = re.compile(
    r"\b(?:under(?:going)?|for|scheduled|planned|site|en|in) maintenance\b|maintenance (?:mode|in progress)"
    r"|temporarily (?:unavailable|down|offline)|service unavailable|\bbe (?:right back|back (?:soon|shortly))"
    r"|\bup(?:dat|grad)ing (?:our|the) (?:web ?)?site\b"
    r"|wartungs(?:arbeiten|modus)|en mantenimiento|em manutenção|in manutenzione|in onderhoud|przerwa techniczna"
    r"|технические работы|维护中|メンテナンス中|점검 ?중"
)
# Outside a heading, a garage or a manual would say some of those too.
_OUTAGE_IN_TEXT = re.compile(
    r"\b(?:down for|offline for|unavailable due to|under|undergoing|performing) (?:\w+ ){0,2}maintenance\b"
    r"|site is (?:currently|temporarily) (?:unavailable|down|offline)|\bbe (?:right back|back (?:soon|shortly|online))"
)
_HEADINGS_LOOKED_AT = 4
_SMALLEST_MENU = 3  # Links.
_FIGURES = re.compile(r"\d+")


class PossibleNotice:
    """A page, or the earlier copy that it is compared with. It is parsed once for all questions."""

    def __init__(self, page: Document) -> None:
        self._root = Tree(page).root

    def announces_outage(self, *, is_short: bool) -> bool:
        return self._is_headed_as_outage() or (is_short and bool(_OUTAGE_IN_TEXT.search(self._text.lower())))

    def wording(self) -> str:
        """Without figures, such as the minutes that are left."""
        return _FIGURES.sub("#", self._text)

    def stands_in_for(self, before: Self) -> bool:
        """One that keeps the page's title or its menus only has news, say of a closed pool."""
        return not (before._is_headed_as_outage() or before._titles() & self._titles() or self.has_menus_of(before))

    def has_menus_of(self, other: Self) -> bool:
        had = other._targets()
        kept = len(had & self._targets())
        return kept >= _SMALLEST_MENU or 2 * kept > len(had)

    @cached_property
    def _text(self) -> str:
        return readable_text(self._root.body) if self._root.body else ""

    def _is_headed_as_outage(self) -> bool:
        headings = self._root.css("title, h1, h2")[:_HEADINGS_LOOKED_AT]
        return any(_OUTAGE.search(readable_text(each).lower()) for each in headings)

    def _titles(self) -> set[str]:
        return {readable_text(each) for each in self._root.css("head title")} - {""}

    def _targets(self) -> set[str | None]:
        """Without the home page, which a notice's logo leads to as well."""
        return {each.attrs.get("href") for each in self._root.css("a[href]")} - {"/"}
