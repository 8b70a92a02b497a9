"""A notice that the site is down for a while, told from a page that has such news."""

import re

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


def announces_outage(page: Document, *, is_short: bool) -> bool:
    tree = Tree(page)
    text = readable_text(tree.root.body) if is_short and tree.root.body else ""
    return _is_headed_as_outage(tree) or bool(_OUTAGE_IN_TEXT.search(text.lower()))


def wording_of(notice: Document) -> str:
    """Without figures, such as the minutes that are left."""
    body = Tree(notice).root.body
    return _FIGURES.sub("#", readable_text(body)) if body else ""


def is_other_page(notice: Document, before: Document) -> bool:
    """Whether it stands in for the page. One that keeps its title or its menus only has news, say of a closed pool."""
    now = Tree(notice)
    then = Tree(before)
    return not (_is_headed_as_outage(then) or _titles(then) & _titles(now) or _share_menus(now, then))


def has_menus_of(page: Document, other: Document) -> bool:
    return _share_menus(Tree(page), Tree(other))


def _share_menus(now: Tree, then: Tree) -> bool:
    had = _targets(then)
    kept = len(had & _targets(now))
    return kept >= _SMALLEST_MENU or 2 * kept > len(had)


def _is_headed_as_outage(tree: Tree) -> bool:
    headings = tree.root.css("title, h1, h2")[:_HEADINGS_LOOKED_AT]
    return any(_OUTAGE.search(readable_text(each).lower()) for each in headings)


def _titles(tree: Tree) -> set[str]:
    return {readable_text(each) for each in tree.root.css("head title")} - {""}


def _targets(tree: Tree) -> set[str | None]:
    """Without the home page, which a notice's logo leads to as well."""
    return {each.attrs.get("href") for each in tree.root.css("a[href]")} - {"/"}
