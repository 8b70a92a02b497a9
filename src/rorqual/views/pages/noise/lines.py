"""What a capture says and does, as lines to compare: its text, and its links, pictures, scripts and controls."""

import json
import re
from collections.abc import Iterator
from decimal import Decimal
from enum import Enum, auto
from functools import cache, lru_cache, partial
from operator import itemgetter
from typing import TYPE_CHECKING, NamedTuple
from urllib.parse import unquote

from rorqual.model.http import HTML_TYPES
from rorqual.policy.urls import host_of, resolve
from rorqual.read.html.lazy import lazy_source, lazy_source_set
from rorqual.views.pages.noise.teasers import teasers_among
from rorqual.views.pages.page import Page
from rorqual.views.pages.text import lines_of

if TYPE_CHECKING:
    from selectolax.lexbor import LexborNode

    from rorqual.read.html.tree import Attributes, Tree


class Kind(Enum):
    TEXT = auto()
    DATA = auto()  # A value of a JSON document.
    LINK = auto()
    PICTURE = auto()
    RESOURCE = auto()  # A script, style sheet, frame or the like.
    FACT = auto()  # A control's state, a form's action, or something said of the whole page.
    HIDDEN = auto()  # A hidden field.
    CODE = auto()  # A statement of a script, or the value of a `<meta>`.


_TEXTS = (Kind.TEXT, Kind.DATA)


class Teaser(NamedTuple):
    place: str
    url: str


class Line(NamedTuple):
    kind: Kind
    text: str
    url: str | None = None
    place: str = ""  # The way to its block from the nearest element with a name, and any label that it starts with.
    is_main: bool = True  # Not in a header, footer, menu or sidebar.
    is_list: bool = False  # Its block mostly names other pages of the site.
    teaser: Teaser | None = None  # The one that it is part of.

    @property
    def is_text(self) -> bool:
        return self.kind in _TEXTS


_FRAME_TAGS = {"nav", "aside", "header", "footer"}
_FRAME_ROLES = {"navigation", "complementary", "banner", "contentinfo"}
_SUBHEADINGS = {"h2", "h3", "h4", "h5", "h6"}
_PICTURES = {"img", "source", "video", "audio", "image"}
_REFERENCES = ("href", "src", "data", "poster", "xlink:href")
_CONTROLS = {"input", "button", "select", "option", "optgroup", "textarea", "fieldset", "progress", "meter"}
_VALUES: dict[str, tuple[str, ...]] = {"form": ("method", "action")}
_VALUES |= dict.fromkeys(_CONTROLS, ("type", "name", "value", "max", "formaction"))
_VALUES |= dict.fromkeys(("script", "link"), ("integrity",))
_STATES = (
    *("checked", "selected", "disabled", "readonly", "required", "hidden", "open"),
    *("aria-checked", "aria-selected", "aria-pressed", "aria-disabled", "aria-valuenow"),
)
_MARKED = {"del", "s", "strike", "ins", "sup", "sub"}  # These change what their text means.
_MARKING = {*_STATES, "style"}
_FACTS = {"robots", "googlebot", "description", "refresh"}
_STATEMENT = re.compile(r"[^\n,;{}]+")
_NOT_DISPLAYED = re.compile(r"display: ?none|visibility: ?hidden")
_TELLING_STYLE = re.compile(r"url\([^()]*+\)|@import[^;@]*+|display: ?none")
# Comments go too, even those in the escaped HTML of a feed.
_XML_BREAK = re.compile(r"\n|(?<=>)(?=<)|<!--[^<>]*+>|&lt;!--[^<>&]*+&gt;")
_FILE = re.compile(r"\.(?!html?$|php$|aspx?$|jsp$|cgi$)\w{2,4}$")
_LABEL = re.compile(r"[^\d:]{3,30}:")
_TRAIL_STEP = re.compile(r" [»\u203a] ")
_TRAIL_LABEL = re.compile(r"[^:]{0,20}(?:viewed|visited|trace|trail)[^:]{0,10}:", re.IGNORECASE)
_LETTER = re.compile(r"[^\W\d]")
_JOINT = re.compile(r"[a-z][\dA-Z]")
_NUMBERED = re.compile(r"\b[a-zA-Z]*+\d[a-zA-Z\d]*+")
_QUANTITY = re.compile(r"-?\d{1,5}(?:[.,]\d{1,2})?")  # A longer number is more often an id or a time.
_LONGEST_PATH = 200


def page_lines(page: Page) -> list[Line]:
    if page.location:
        return [Line(Kind.TEXT, f"(a redirect to {unquote(page.location)}, with status {page.status})")]
    # These two may come from a header.
    facts = {"robots": page.robots, "canonical": page.canonical}
    return [*_body_lines(page), *(Line(Kind.FACT, f"[{name}] {value}") for name, value in facts.items() if value)]


def _body_lines(page: Page) -> list[Line]:
    kind = "" if page.source else page.content_type or ""
    if kind in HTML_TYPES and page.tree:
        return _Walk(page.tree, page.url).lines
    if kind.endswith("json") and (values := _json_lines(page.text)):
        return [Line(Kind.DATA, text) for text in values]
    if kind.endswith("xml"):
        return [Line(Kind.TEXT, text) for part in _XML_BREAK.split(page.text) if (text := part.strip())]
    return [Line(Kind.TEXT, text) for text in lines_of(page, exact=True)]


def _json_lines(text: str) -> list[str] | None:
    """A line for each value, with the keys in order. None if it is no JSON."""
    try:
        # An object becomes a tuple of pairs, which keeps a key that comes twice.
        return list(_leaves("$", json.loads(text, object_pairs_hook=tuple, parse_float=Decimal)))
    except (ValueError, ArithmeticError, RecursionError):
        return None


def _leaves(path: str, value: object) -> Iterator[str]:
    path = path[-_LONGEST_PATH:]
    if isinstance(value, tuple) and value:
        for key, each in sorted(value, key=itemgetter(0)):
            yield from _leaves(f"{path}.{key}", each)
    elif isinstance(value, list) and value:
        for index, each in enumerate(value):
            yield from _leaves(f"{path}[{index}]", each)
    elif isinstance(value, Decimal):
        yield f"{path}: {value}"
    else:
        yield f"{path}: {json.dumps({} if value == () else value, ensure_ascii=False)}"


class _Block(NamedTuple):
    place: str
    is_main: bool
    is_in_article: bool = False
    teaser: Teaser | None = None
    is_subheading: bool = False
    is_preformatted: bool = False


class _Walk:
    """Classes, ids, styles and other attributes that tell a visitor nothing give no line."""

    def __init__(self, tree: "Tree", url: str) -> None:
        self.lines: list[Line] = []
        self._resolve = cache(partial(resolve, base=tree.base, encoding=tree.encoding))
        self._host = host_of(url)
        self._words: list[str] = []
        self._others: list[tuple[Kind, str, str | None]] = []
        self._linked = 0  # How much of the block's text is in links to the site's pages.
        self._topic = ""  # The first word of a subheading, until other text than teasers follows it.
        self._size = len(tree.root.body.text()) if tree.root.body else 0
        links = [(link, page) for link in tree.root.css("a[href]") if (page := self._page_at(link.attrs.get("href")))]
        self._page_links = {link.mem_id for link, _ in links}
        self._teasers = teasers_among(links)
        main = tree.root.css_first("main, [role=main]")
        is_marked = main is not None and 20 * len(main.text()) > self._size  # A nearly empty one says nothing.
        if root := tree.root.root:
            self._walk(root, _Block("", is_main=not is_marked))

    def _walk(self, root: "LexborNode", block: _Block) -> None:
        from rorqual.read.html.tree import INLINE  # noqa: PLC0415

        pending: list[tuple[LexborNode | _Block | str, bool]] = [(root, False)]  # A block resumes after its child.
        while pending:
            node, is_linked = pending.pop()
            if isinstance(node, _Block):
                self._end(block)
                block = node
            elif isinstance(node, str):
                self._add_text(node, is_linked=is_linked)
            elif node.is_text_node:
                self._add_text(node.text_content or "", is_linked=is_linked)
            elif node.is_element_node:
                tag = node.tag or ""
                attributes = node.attributes
                teased = self._teasers.get(node.mem_id)
                if teased or tag not in INLINE:
                    self._end(block)
                    pending.append((block, False))
                    block = self._block(node, tag, attributes, block)
                if teased:
                    place = f"{block.place} {self._topic}"
                    block = block._replace(place=place, teaser=Teaser(place, teased))
                if tag in ("script", "style"):
                    self._add_code(tag, node.text())
                else:
                    is_linked = is_linked or node.mem_id in self._page_links
                    pending += [(child, is_linked) for child in reversed(_content_of(node, tag, attributes))]
                if attributes:
                    self._others += self._lines_of_attributes(tag, attributes)
                    self._others += _labels_of(node, tag, attributes)

    def _block(self, node: "LexborNode", tag: str, attributes: "Attributes", parent: _Block) -> _Block:
        role = attributes.get("role")
        name = (attributes.get("id") or "")[:40]
        classes = (attributes.get("class") or "")[:300]
        label, is_named_as_frame = _read_names(name, classes)
        place = f"{tag}.{label}" if label and tag not in ("html", "body") else f"{parent.place}>{tag}"[-_LONGEST_PATH:]
        if tag == "main" or role == "main":
            return _Block(place, is_main=True, is_in_article=True)
        if tag in ("header", "footer"):
            is_frame = not parent.is_in_article
        elif tag in _FRAME_TAGS or role in _FRAME_ROLES:
            is_frame = True
        else:  # A wrapper of most of the text may be named after the sidebar that it makes room for.
            may_be_frame = is_named_as_frame and parent.is_main and not parent.is_in_article
            is_frame = may_be_frame and 2 * len(node.text()) < self._size
        is_main = tag == "title" or (parent.is_main and not is_frame)
        is_in_article = parent.is_in_article or tag == "article"
        is_preformatted = parent.is_preformatted or tag == "pre"
        return _Block(place, is_main, is_in_article, parent.teaser, tag in _SUBHEADINGS, is_preformatted)

    def _add_text(self, text: str, *, is_linked: bool) -> None:
        if self._words and _JOINT.match(self._words[-1][-1:] + text[:1]):
            self._words.append(" ")  # In `<a>ann</a><time>5 min.</time>` a style sheet makes the gap.
        self._words.append(text)
        self._linked += len(text) * is_linked

    def _add_code(self, tag: str, code: str) -> None:
        pattern = _TELLING_STYLE if tag == "style" else _STATEMENT
        statements = _json_lines(code) or pattern.findall(code)
        self._others += [(Kind.CODE, f"[{tag}] {text}", None) for each in statements if (text := each.strip())]

    def _lines_of_attributes(self, tag: str, attributes: "Attributes") -> Iterator[tuple[Kind, str, str | None]]:
        get = attributes.get
        if tag == "meta" and (name := get("name") or get("property") or get("http-equiv") or get("itemprop")):
            yield Kind.FACT if name.lower() in _FACTS else Kind.CODE, f"[meta] {name}: {get('content') or ''}", None
        elif tag == "input" and (get("type") or "").lower() == "hidden":
            yield Kind.HIDDEN, f"[hidden] {get('name') or ''}: {get('value') or ''}", None
        elif stated := [name for name in (*_VALUES.get(tag, ()), *_STATES) if name in attributes]:
            yield Kind.FACT, " ".join([f"[{tag}]", *(_spelt(name, get(name)) for name in stated)]), None
        kind = Kind.LINK if tag in ("a", "area") else Kind.PICTURE if tag in _PICTURES else Kind.RESOURCE
        references = [*map(get, _REFERENCES), lazy_source(attributes)]
        if candidates := lazy_source_set(attributes) or get("srcset"):
            references += [each.split(" ")[0] for each in candidates.split(", ")]
        for reference in filter(None, references):
            url = self._resolve(reference)
            yield kind, f"[{tag}] {unquote(reference.strip())}", url
        if alt := get("alt"):
            yield Kind.PICTURE, f"[alt] {alt}", None
        for name, value in attributes.items():
            if name.startswith("on") or name == "srcdoc" or _is_quantity(name, value or ""):
                yield Kind.CODE, f"[{name}] {value}", None
            elif name.startswith("data-") and value and value[0] == "{":  # What a script will show.
                yield from ((Kind.CODE, f"[{name}] {each}", None) for each in _json_lines(value) or ())
            elif name == "style":
                yield from ((Kind.PICTURE, f"[style] {each}", None) for each in _TELLING_STYLE.findall(value or ""))

    def _page_at(self, reference: str | None) -> str | None:
        """Its URL, if it is a page of the site."""
        url = reference and self._resolve(reference)
        return url if url and host_of(url) == self._host and not _FILE.search(url.partition("?")[0][-10:]) else None

    def _end(self, block: _Block) -> None:
        if not (self._words or self._others):
            return
        text = " ".join("".join(self._words).split())
        if text or self._others:
            self._add_lines(block, text)
        self._words = []
        self._others = []
        self._linked = 0

    def _add_lines(self, block: _Block, text: str) -> None:
        label = found[0] if (found := _LABEL.match(text)) else ""
        is_linked = 2 * self._linked >= len(text) - len(label) and bool(_LETTER.search(text))
        is_list = is_linked or bool(_TRAIL_STEP.search(text) or (":" in text and _TRAIL_LABEL.match(text)))
        place = f"{block.place} {label}"
        rows = "".join(self._words).splitlines() if block.is_preformatted else [text]
        said = [(Kind.TEXT, row.rstrip(), None) for row in rows if row.strip()]
        self.lines += [Line(*each, place, block.is_main, is_list, block.teaser) for each in (*said, *self._others)]
        if text and not block.teaser:
            self._topic = text.split()[0][:20] if block.is_subheading else ""


@lru_cache(4096)
def _read_names(name: str, classes: str) -> tuple[str, bool]:
    """An element's label, and whether it is named like a part of the frame."""
    from rorqual.read.text.boilerplate import is_boilerplate_class, is_boilerplate_id  # noqa: PLC0415

    label = _NUMBERED.sub("", name or "".join(classes.split()[:1]))
    return label, is_boilerplate_class(classes) or is_boilerplate_id(name)


def _content_of(node: "LexborNode", tag: str, attributes: "Attributes") -> list["LexborNode | str"]:
    """Its children, between its tags if those bear on their meaning: struck out, raised, hidden or selected."""
    children: list[LexborNode | str] = list(node.iter(include_text=True))
    if tag != "td" and tag not in _MARKED and _MARKING.isdisjoint(attributes):
        return children
    if all(child.is_text_node and not (child.text_content or "").strip() for child in node.iter(include_text=True)):
        return ["<td></td>"] if tag == "td" else children  # It decides the column of the next cell.
    states = [_spelt(name, attributes[name]) for name in _STATES if name in attributes]
    states += _NOT_DISPLAYED.findall(attributes.get("style") or "")
    return [f"<{' '.join([tag, *states])}>", *children, f"</{tag}>"] if states or tag in _MARKED else children


def _labels_of(node: "LexborNode", tag: str, attributes: "Attributes") -> list[tuple[Kind, str, str | None]]:
    """What stands in for text in an element that has none, such as an icon."""
    names = ("aria-label", "title", "datetime", *(["class"] if tag == "i" else []))
    labels = [f"[{name}] {value}" for name in names if (value := attributes.get(name))]
    return [(Kind.PICTURE, label, None) for label in labels] if labels and not node.text(deep=False).strip() else []


def _is_quantity(name: str, value: str) -> bool:
    return name.startswith("data-") and ("price" in name or bool(_QUANTITY.fullmatch(value)))


def _spelt(name: str, value: str | None) -> str:
    is_flag = name in _STATES and not name.startswith("aria-")
    return name if is_flag else f"{name}: {unquote(value or '') if name.endswith('action') else value or ''}"
