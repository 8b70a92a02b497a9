"""A document's main content, cut at its headings."""

import re
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import NamedTuple
from urllib.parse import quote, unquote

from selectolax.lexbor import LexborNode

from rorqual.model.request_key import is_route, url_of
from rorqual.policy.routes import route_in
from rorqual.read.text.fences import FENCE, up_to_closing
from rorqual.read.text.inline import without_controls
from rorqual.read.text.markdown import blocks_of_html
from rorqual.read.text.page import MainContent
from rorqual.read.text.survey import BREAK, HEADINGS

_FENCE = re.compile(rf" {{0,3}}({FENCE})")
_MAX_LABEL = 500  # Characters of a heading or an anchor.
_MAX_STEPS = 24  # Nodes looked at in and before a heading.
_WHOLE_PAGE = ("body", "html", "main")
_CALLOUTS = frozenset({"admonition", "alert", "callout", "caution", "important", "note", "tip", "warning"})
_IN_FRAGMENT = "!$&'()*+,;=:@/?"
_PLAIN_ANCHOR = re.compile(r"[\w.-]+", re.ASCII)
_HEADING = re.compile(r" {0,3}(#{1,6})[ \t]+(\S.*)")
_UNDERLINED = re.compile(r"(\w.*)\n(?:(=+)|--+) *")
_INLINE_SYNTAX = re.compile(r"\\([^\w\s]|_)|`+([^`]*)`+|\]\((?:\\.|[^\\()\s])*\)|!?\[|\*+|~~")


class Section(NamedTuple):
    """`headings` is the path to it, with its own last. Its first block is that heading, unless it comes before any."""

    headings: tuple[str, ...]
    anchor: str | None
    url: str
    blocks: list[str]  # Markdown.


class _Heading(NamedTuple):
    level: int
    text: str
    anchor: str | None
    url: str


def sections_of_html(main: MainContent, address: str) -> list[Section]:
    """`address` is the page's URL, with its hash route if it has one."""
    blocks, nodes = blocks_of_html(main.tree, main.parts)
    headings = {index: _html_heading(node, address) for index, node in nodes.items() if not is_callout_title(node)}
    return _sections(((block, headings.get(index)) for index, block in enumerate(blocks)), address)


def sections_of_markdown(markdown: str, address: str) -> list[Section]:
    """For all but HTML. Such a document has no anchors."""
    return _sections(((block, _markdown_heading(block, address)) for block in _blocks(markdown)), address)


def anchor_of(heading: LexborNode) -> str | None:
    """The name of the nearest place that a browser can scroll to: at the heading, or at the start of what it opens."""
    for node in islice(heading.traverse(), _MAX_STEPS):
        if name := _name_of(node):
            return name
    node = heading
    for _ in range(_MAX_STEPS):
        before = node.prev or node.parent
        if before is None or before.tag in _WHOLE_PAGE or (node.prev and not _is_blank(before)):
            return None
        if name := _name_of(before):
            return name
        node = before
    return None


def is_callout_title(heading: LexborNode) -> bool:
    """The section around a note goes on after it. A box with an anchor may be a real section with such a class."""
    parent = heading.parent
    classes = (parent and parent.attributes.get("class")) or ""
    return not _CALLOUTS.isdisjoint(classes.split()) and not anchor_of(heading)


def url_with_anchor(address: str, anchor: str | None) -> str:
    """A hash route stays as it is, since a router may take anything more for another route."""
    if not anchor or is_route(address):
        return address
    if _PLAIN_ANCHOR.fullmatch(anchor):
        return f"{address}#{anchor}"
    return f"{address}#{quote(anchor[0], safe='')}{quote(anchor[1:], safe=_IN_FRAGMENT)}"  # `#/` would begin a route.


def _sections(blocks: Iterable[tuple[str, _Heading | None]], address: str) -> list[Section]:
    sections = [Section((), None, address, [])]
    path: list[_Heading] = []
    for block, heading in blocks:
        if heading and heading.text:
            path = [*(each for each in path if each.level < heading.level), heading]
            sections.append(Section(tuple(each.text for each in path), heading.anchor, heading.url, []))
        sections[-1].blocks.append(block)
    return [section for section in sections if section.blocks]


def _html_heading(node: LexborNode, address: str) -> _Heading:
    text = " ".join(without_controls(node.text()[:4000].replace(BREAK, " ")).split())
    anchor = anchor_of(node)
    url = _place_in_route(node, address, anchor) or url_with_anchor(address, anchor)
    return _Heading(int((node.tag or "")[1]), text[:_MAX_LABEL], anchor, url)


def _place_in_route(heading: LexborNode, address: str, anchor: str | None) -> str | None:
    """Each router has its own way to name a place, which a heading's link to itself shows."""
    link = heading.css_first("a[href^='#/'], a[href^='#!']")
    href = (link and link.attrs.get("href")) or ""
    route = route_in(address) or "#/"
    is_own = anchor and href.startswith((f"{route}?", f"{route}#")) and unquote(href).endswith(anchor)
    return url_of(address) + quote(href, safe=f"{_IN_FRAGMENT}#%") if is_own else None


def _name_of(node: LexborNode) -> str | None:
    if not node.is_element_node:
        return None
    name = node.id or (node.attributes.get("name") if node.tag == "a" else None)
    return name if name and len(name) <= _MAX_LABEL else None


def _is_blank(node: LexborNode) -> bool:
    if not node.is_element_node:
        return not (node.text_content or "").replace(BREAK, "").strip()
    is_small = next(islice(node.traverse(), _MAX_STEPS, None), None) is None
    return node.tag not in HEADINGS and is_small and not node.text().replace(BREAK, "").strip()


def _markdown_heading(block: str, address: str) -> _Heading | None:
    if match := _HEADING.fullmatch(block):
        level = len(match[1])
        text = re.sub(r" #+ *$", "", match[2][:_MAX_LABEL])
    elif match := _UNDERLINED.fullmatch(block):
        level = 1 if match[2] else 2
        text = match[1][:_MAX_LABEL]
    else:
        return None
    return _Heading(level, _INLINE_SYNTAX.sub(r"\1\2", text).strip(), None, address)


def _blocks(markdown: str) -> Iterator[str]:
    """What stands between empty lines. A heading is a block of its own, and so is fenced code."""
    lines = iter(markdown.split("\n"))
    paragraph: list[str] = []
    for line in lines:
        fence = _FENCE.match(line)
        if line.strip() and not fence and not _HEADING.match(line):
            paragraph.append(line)
            continue
        if paragraph:
            yield "\n".join(paragraph)
            paragraph = []
        if fence:
            yield "\n".join([line, *up_to_closing(fence[1], lines)])
        elif line.strip():
            yield line
    if paragraph:
        yield "\n".join(paragraph)
