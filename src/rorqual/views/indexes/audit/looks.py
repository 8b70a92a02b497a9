"""What a page's main content tells the audit: which pages are copies of it, and whether it says that it is missing."""

import re
from typing import NamedTuple

from selectolax.lexbor import LexborNode

from rorqual.policy.urls import target_of
from rorqual.read.html.lazy import lazy_source
from rorqual.read.html.links import read_html
from rorqual.read.text.page import MainContent
from rorqual.read.text.survey import remove
from rorqual.views.indexes.audit.excuses import says_missing
from rorqual.views.indexes.audit.tables import key_of
from rorqual.views.pages.page import Page

_ENOUGH_TEXT = 100  # Characters. Less may well be shared by different pages.
_LONGEST_EXCUSE = 600  # With more text, apart from links that it suggests, a page is about the error.
_SHORTEST_PARAGRAPH = 50
_MEDIA = "img, video, audio, source, iframe, embed, object"
_PRINT = re.compile(r"(?<![a-z])print(?:able|view|er)?(?![a-z])", re.IGNORECASE)
_LONGEST_CONTROL = 40
_END_OF_SENTENCE = re.compile(r"[.!?](?:\s|\Z)|\u3002")
_BACKGROUND = re.compile(r"url\([^()]*+\)")
_ALIAS = re.compile(r"(?<=/)(?:index|default|home)(?:\.\w+|/)?\Z", re.IGNORECASE)


class Looks(NamedTuple):
    original: int  # A key that the page shares with its copies.
    says_missing: bool = False
    prose: int | None = None  # A looser key, by its paragraphs alone. None unless they are most of its text.


def looks_of(page: Page) -> Looks:
    main = page.main
    # The link to a print view is not in that view. It is taken out of a tree of our own, as other indexes share this.
    if main is None or _print_links(main):
        main = MainContent(page.document)
        for link in _print_links(main):
            remove(link)
        content = main.content()
    else:
        content = page.own_content or main.content()
    (part,) = main.parts
    media = [_source_of(element) for element in part.css(_MEDIA)]
    # Films are no longer in the part. Only their names count, as a copy may be in another folder.
    media += [url.rpartition("/")[2] for url in main.pictures()]
    media += [url for element in part.css("[style]") for url in _BACKGROUND.findall(element.attrs.get("style") or "")]
    headline = next((" ".join(each.text().split()) for each in part.css("h1")), "")
    text = content.text
    # A print view often has a title of its own, and no description.
    names = [headline or page.title]
    if len(text) < _ENOUGH_TEXT:
        targets = [(link.attrs.get("href") or "").partition("?")[0] for link in part.css("a[href]")]
        names = [page.title, tagged_description(page), *targets]
    linked = sum(len(link.text().strip()) for link in part.css("a[href]:not(a a)"))
    is_missing = len(text) - linked <= _LONGEST_EXCUSE and says_missing(page.title or "", headline, content)
    paragraphs = "\n".join(line for line in text.split("\n") if len(line) >= _SHORTEST_PARAGRAPH and _is_prose(line))
    has_prose = len(paragraphs) >= max(_ENOUGH_TEXT, len(text) / 2)
    prose = key_of(repr((paragraphs, media, headline))) if has_prose else None
    return Looks(key_of(repr((text, media, names))), is_missing, prose)


def tagged_description(page: Page) -> str | None:
    """That of its meta tag, which Open Graph does not make up for."""
    stored = page.capture.description if page.capture else None
    # An earlier release stored none if the first of several tags was empty.
    return read_html(page.document).description if page.description and not stored else stored


def claims_to_be_a_view(page: Page) -> bool:
    """Of another page. If their prose bears that out, it may lack a table of contents or a footer and be a copy."""
    return page.canonical not in (None, page.url) or _PRINT.search(target_of(page.url)) is not None


def is_alias_of_folder(page: Page) -> bool:
    """`/index.php` rightly redirects to `/`, even on a site whose missing pages do the same."""
    return _ALIAS.sub("", page.url) == page.location


def _print_links(main: MainContent) -> list[LexborNode]:
    """An inner one comes before the one around it."""
    links = reversed(main.parts[0].css("a[href*=print i]"))
    return [
        each for each in links if _PRINT.search(each.attrs.get("href") or "") and len(each.text()) <= _LONGEST_CONTROL
    ]


def _source_of(element: LexborNode) -> str:
    found = element.attributes
    return (lazy_source(found) or found.get("src") or found.get("srcset") or found.get("data") or "").lstrip("./")


def _is_prose(line: str) -> bool:
    """A line such as `Last modified: 2026/11/10 by keeper` ends no sentence."""
    return line.endswith(".") or _END_OF_SENTENCE.search(line) is not None
