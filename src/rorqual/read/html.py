"""The links and facts of an HTML page, in one pass."""

import re
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

from rorqual.model.records import Reading
from rorqual.policy.robots import page_directives, product_token
from rorqual.policy.urls import resolve
from rorqual.read import encoding, markup
from rorqual.read.document import Document
from rorqual.read.elements import element_references
from rorqual.read.nesting import is_too_nested
from rorqual.read.references import Reference, one_line

_MAX_INLINE_FRAMES = 3  # Levels of `srcdoc`.
_CACHED_LENGTH = 400
_UP_TO_CHARSET = re.compile(rb"(?>.*?charset)[^>]*+>", re.DOTALL)
_RAW_TEXT_TAG = re.compile(f"<(?:script|plaintext|{'|'.join(markup.RAW_TEXT)})", re.IGNORECASE)


class _Tag(NamedTuple):
    references: dict[Reference | str, None]
    facts: tuple[tuple[str, str], ...]


class _Findings:
    """A page's references in order, and every value that it gives for each fact."""

    def __init__(self, text: str, limit: int) -> None:
        self.references: dict[Reference | str, None] = {}
        self.facts: dict[str, list[str]] = {}
        self.overflowed = False
        self._limit = 2 * limit  # Several references can lead to one link.
        self._collect(markup.scan(text), 0)

    def first(self, name: str) -> str | None:
        values = self.facts.get(name)
        return values[0] if values else None

    def _collect(self, tags: Iterable[tuple[str, str]], level: int) -> None:
        references = self.references
        for anchor, source in tags:
            if anchor:
                references[anchor[1:]] = None
            elif source:
                tag = _remembered_tag(source) if len(source) < _CACHED_LENGTH else _read_tag(source)
                references.update(tag.references)
                for name, value in tag.facts:
                    if name == "srcdoc":
                        if level < _MAX_INLINE_FRAMES:
                            self._collect(markup.scan(value), level + 1)
                    elif not level and not (name == "title" and "svg" in self.facts):
                        self.facts.setdefault(name, []).append(value)
            if len(references) > self._limit:
                self.overflowed = True
                return


def read_html(document: Document) -> Reading:
    text, name, found = _decode(document)
    declared_base = found.first("base")
    base = resolve(declared_base, document.url, name) if declared_base else None
    linker = document.linker(name, base)
    for reference in found.references:
        linker.add(reference)
    token = _token(document.settings.user_agent)
    directives = found.facts.get("meta robots", []) + found.facts.get(f"meta {token}", [])
    canonical = found.first("canonical")
    title = found.first("title")
    problem = "too-many-links" if found.overflowed or linker.overflowed else None
    return Reading(
        links=linker.links,
        title=title and one_line(markup.unescape(title[:20_000])),
        description=one_line(found.first("meta description")),
        keywords=one_line(found.first("meta keywords")),
        language=one_line(found.first("language") or found.first("content-language"), 50),
        canonical=canonical and resolve(canonical, base or document.url, name),
        encoding=name,
        robots=" ".join(sorted(page_directives(directives, token))) if directives else "",
        problem=problem or ("too-nested" if is_too_nested(text) else None),
    )


def html_text(document: Document) -> tuple[str, str]:
    """A page's text, and the name of its encoding."""
    name = encoding.certain_encoding(document.body, document.charset)
    if name is None and document.media_type != "application/xhtml+xml":
        # The first declaration decides, and is nearly always at the top: that saves scanning the rest.
        top = _UP_TO_CHARSET.match(document.body, 0, 2048)
        name = _declared_in(top[0]) if top else None
    return (encoding.decode(document.body, name), name) if name else _decode(document)[:2]


@lru_cache(maxsize=256)
def _declared_in(top: bytes) -> str | None:
    return _Findings(top.decode("latin-1"), 1000).first("encoding")


def _decode(document: Document) -> tuple[str, str, _Findings]:
    """As a browser does: start in the likeliest encoding, and start over if the page names another."""
    body, limit = document.body, document.settings.max_links
    certain = encoding.certain_encoding(body, document.charset)
    in_prolog = None if certain else encoding.xml_encoding(body)
    if document.media_type == "application/xhtml+xml":
        certain = certain or in_prolog or encoding.UTF8
    name = certain or in_prolog
    text, name = (encoding.decode(body, name), name) if name else encoding.guess(body)
    found = _Findings(text, limit)
    declared = None if certain or name.startswith("UTF-16") else found.first("encoding") or _prescan(text)
    if declared is None or declared == name:
        return text, name, found
    redecoded = encoding.decode(body, declared)
    return redecoded, declared, found if redecoded == text else _Findings(redecoded, limit)


def _prescan(text: str) -> str | None:
    """A browser's first look at a page knows no raw text, so it finds a declaration even in a script."""
    start = text[:1024]
    return _Findings(_RAW_TEXT_TAG.sub("<x", start), 1000).first("encoding") if "charset" in start.lower() else None


def _read_tag(source: str) -> _Tag:
    name, attributes, content = markup.parse_tag(source)
    found = element_references(name, attributes, content)
    references = (each._replace(text=each.text.partition("#")[0]) if "#" in each.text else each for each in found)
    return _Tag(dict.fromkeys(references), tuple(_facts(name, attributes, content)))


_remembered_tag = lru_cache(maxsize=8192)(_read_tag)
_token = lru_cache(maxsize=16)(product_token)


def _facts(name: str, attributes: dict[str, str], content: str) -> Iterable[tuple[str, str]]:
    get = attributes.get
    if name == "meta":
        if declared := encoding.meta_encoding(attributes):
            yield "encoding", declared
        if get("http-equiv", "").lower() == "content-language":
            yield "content-language", get("content", "").partition(",")[0]
        if "name" in attributes and "content" in attributes:
            yield "meta " + attributes["name"].strip().lower(), attributes["content"]
    elif name == "link":
        if "canonical" in get("rel", "").lower().split() and get("href"):
            yield "canonical", attributes["href"]
    elif name in ("title", "svg"):
        yield name, content
    elif name == "html":
        if language := get("lang") or get("xml:lang"):
            yield "language", language
    elif name == "base" and "href" in attributes:
        yield "base", attributes["href"]
    elif name == "iframe" and "srcdoc" in attributes:
        yield "srcdoc", attributes["srcdoc"]
