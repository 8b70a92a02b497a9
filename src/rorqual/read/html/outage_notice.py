"""A heading that says that the site is down for a while."""

import re

from rorqual.read.document import Document
from rorqual.read.html.tree import Tree, readable_text

_OUTAGE = re.compile(
    r"\b(?:under(?:going)?|for|scheduled|planned|site|en|in) maintenance\b|maintenance (?:mode|in progress)"
    r"|temporarily (?:unavailable|down|offline)|service unavailable|\bbe (?:right back|back (?:soon|shortly))"
    r"|wartungs(?:arbeiten|modus)|en mantenimiento|em manutenção|in manutenzione|in onderhoud|przerwa techniczna"
    r"|технические работы|维护中|メンテナンス中|점검 ?중"
)
_HEADINGS_LOOKED_AT = 4


def announces_outage(page: Document) -> bool:
    headings = Tree(page).root.css("title, h1, h2")[:_HEADINGS_LOOKED_AT]
    return any(_OUTAGE.search(readable_text(each).lower()) for each in headings)
