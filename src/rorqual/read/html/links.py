"""The links and facts of an HTML page, in one pass."""

import re
from collections.abc import Iterable
from functools import lru_cache, partial
from typing import Any, NamedTuple

from rorqual.model.records import Reading
from rorqual.model.request_key import is_route
from rorqual.model.vocabulary import LinkKind
from rorqual.policy.robots import page_directives, product_token
from rorqual.policy.urls import resolve, without_fragment
from rorqual.read import encoding, kernel, referrers
from rorqual.read.document import Document
from rorqual.read.html import tokenizer
from rorqual.read.html.commands import with_commands_marked
from rorqual.read.html.elements import element_references
from rorqual.read.html.nesting import is_too_nested
from rorqual.read.html.noscript import fallback_targets
from rorqual.read.references import Reference, kind_of_relation, label, one_line, refresh

_MAX_INLINE_FRAMES = 3  # Levels of `srcdoc`.
_CACHED_LENGTH = 400
_CACHED_CODE_LENGTH = 100_000
_TOP = 2048
_RAW_TEXT_TAG = re.compile(f"<(?:script|plaintext|{'|'.join(tokenizer.RAW_TEXT)})".encode(), re.IGNORECASE)
_BRACKET = ord("<")
_KERNEL_RULES = LinkKind.LINK, LinkKind.ASSET, lru_cache(maxsize=256)(label), lru_cache(maxsize=256)(kind_of_relation)


class _Tag(NamedTuple):
    references: dict[Reference, None]
    facts: tuple[tuple[str, str], ...]


class _Findings:
    """A page's references in order, and every value that it gives for each fact."""

    def __init__(self, page: bytes, limit: int) -> None:
        self.references: dict[Any, None] = {}  # Each as a Reference, or a plain anchor or picture as scanned.
        self.facts: dict[str, list[str]] = {}
        self._limit = 2 * limit  # Several references can lead to one link.
        self._collect(page, self.facts, 0)
        self.overflowed = len(self.references) > self._limit

    def first(self, name: str) -> str | None:
        return self.facts[name][0] if name in self.facts else None

    def _collect(self, page: bytes, facts: dict[str, list[str]], level: int) -> None:
        references = self.references
        limit = self._limit
        add_tag = partial(self._add_tag, facts, level)
        if kernel.is_in_use:
            kernel.native.scan_html(page, references, limit, facts, add_tag, _KERNEL_RULES)
            return
        for source in filter(None, tokenizer.scan(page)):
            if source[0] == _BRACKET:
                add_tag(source)
            else:
                references[source] = None
            if len(references) > limit:
                return

    def _add_tag(self, facts: dict[str, list[str]], level: int, source: bytes) -> None:
        references, stated = _remembered_tag(source) if len(source) < _CACHED_LENGTH else _long_tag(source)
        self.references |= references
        for name, value in stated:
            if name == "srcdoc":
                if level < _MAX_INLINE_FRAMES:
                    self._collect(value.encode(errors="replace"), {}, level + 1)  # Its facts are not the page's.
            elif not (name == "title" and "svg" in facts):
                facts.setdefault(name, []).append(value)


def read_html(document: Document) -> Reading:
    page, name, found = _scan(document)
    first = found.first
    facts = found.facts
    base = resolve(facts["base"][0], document.url, name) if first("base") else None
    linker = document.linker(name, base)
    fallbacks = fallback_targets(page) if "refresh" in facts else None
    linker.add_all([_as_link(each, fallbacks) for each in found.references] if fallbacks else found.references)
    token = _token(document.settings.user_agent)
    directives = facts.get("meta robots", []) + facts.get(f"meta {token}", [])
    canonical = first("canonical")
    title = first("title")
    is_withheld = "meta referrer" in facts and referrers.withholds(facts["meta referrer"][-1])
    problem = "too-many-links" if found.overflowed or linker.overflowed else None
    links = with_commands_marked(linker.links, page, linker, is_logged_in=document.settings.has_login)
    return Reading(
        links=referrers.withheld(links, document.url) if is_withheld else links,
        title=title and one_line(tokenizer.unescape(title[:20_000])),
        description=next(filter(None, map(one_line, facts.get("meta description", ()))), None),
        keywords=one_line(first("meta keywords")),
        language=one_line(first("language") or first("content-language"), 50),
        canonical=canonical and resolve(canonical, base or document.url, name),
        encoding=name,
        robots=" ".join(sorted(page_directives(directives, token))) if directives else "",
        problem=problem or ("too-nested" if is_too_nested(page) else None),
    )


def _as_link(reference: Reference | bytes, fallbacks: set[str]) -> Reference | bytes:
    if isinstance(reference, Reference) and reference.kind == LinkKind.REDIRECT and reference.text in fallbacks:
        return Reference(reference.text, LinkKind.LINK, "noscript")
    return reference


def html_text(document: Document) -> tuple[str, str]:
    """A page's text, and the name of its encoding."""
    name = encoding.certain_encoding(document.body, document.charset)
    if name is None and document.media_type != "application/xhtml+xml":
        name = _declared_at_top(document.body)
    name = name or _scan(document)[1]
    return encoding.decode(document.body, name), name


def _declared_at_top(body: bytes) -> str | None:
    """The first declaration decides, and is nearly always at the top: that saves reading the rest."""
    word = body.find(b"charset", 0, _TOP)
    end = body.find(b">", word, _TOP) if word >= 0 else -1
    return _declared_in(body[: end + 1]) if end >= 0 else None


@lru_cache(maxsize=256)
def _declared_in(top: bytes) -> str | None:
    return _Findings(top, 1000).first("encoding")


def _scan(document: Document) -> tuple[bytes, str, _Findings]:
    """As a browser does: start in the likeliest encoding, and start over if the page names another.

    Returns the page in UTF-8, its own encoding, and what is in it.
    """
    body = document.body
    limit = document.settings.max_links
    certain = encoding.certain_encoding(body, document.charset)
    in_prolog = None if certain else encoding.xml_encoding(body)
    if document.media_type == "application/xhtml+xml":
        certain = certain or in_prolog or encoding.UTF8
    name = certain or in_prolog or _declared_at_top(body) or encoding.detect(body)[1]
    page = encoding.as_utf8(body, name)
    found = _Findings(page, limit)
    declared = None if certain or name.startswith("UTF-16") else found.first("encoding") or _prescan(page)
    if declared is None or declared == name:
        return page, name, found
    again = encoding.as_utf8(body, declared)
    return again, declared, found if again == page else _Findings(again, limit)


def _prescan(page: bytes) -> str | None:
    """A browser's first look at a page knows no raw text, so it finds a declaration even in a script."""
    start = page[:1024]
    return _declared_in(_RAW_TEXT_TAG.sub(b"<x", start)) if b"charset" in start.lower() else None


def _read_tag(source: bytes) -> _Tag:
    name, attributes, content = tokenizer.parse_tag(source.decode(errors="replace"))
    found = element_references(name, attributes, content)
    if "referrerpolicy" in attributes and referrers.withholds(attributes["referrerpolicy"]):
        found = (
            each._replace(rel=referrers.marked(each.rel)) if each.kind == LinkKind.ASSET else each for each in found
        )
    return _Tag(dict.fromkeys(map(_without_place, found)), tuple(_facts(name, attributes, content)))


def _without_place(reference: Reference) -> Reference:
    """The references to the places in one page are then one."""
    has_place = "#" in reference.text and not is_route(reference.text)
    return reference._replace(text=without_fragment(reference.text)) if has_place else reference


_remembered_tag = lru_cache(maxsize=8192)(_read_tag)
_remembered_long_tag = lru_cache(maxsize=64)(_read_tag)
_token = lru_cache(maxsize=16)(product_token)


def _long_tag(source: bytes) -> _Tag:
    """A site's pages mostly have the same style sheets and scripts inline."""
    is_likely_shared = source.startswith((b"<style", b"<script")) and len(source) < _CACHED_CODE_LENGTH
    return _remembered_long_tag(source) if is_likely_shared else _read_tag(source)


def _facts(name: str, attributes: dict[str, str], content: str) -> Iterable[tuple[str, str]]:
    get = attributes.get
    if name == "meta":
        if declared := encoding.meta_encoding(attributes):
            yield "encoding", declared
        pragma = get("http-equiv", "").strip().lower()
        if pragma == "content-language":
            yield pragma, get("content", "").partition(",")[0]
        elif pragma == "refresh" and refresh(get("content", "")):
            yield pragma, ""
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
