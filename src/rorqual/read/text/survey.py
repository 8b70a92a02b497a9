"""One pass over a page's elements, which marks where lines break and sorts out what later steps need.

With the breaks in the tree, lexbor can gather any element's text by itself, many times quicker than a walk in Python.
"""

import re
from collections.abc import Callable, Iterable, Iterator

from selectolax.lexbor import LexborHTMLParser, LexborNode

from rorqual.read.html.tree import MAX_TREE_TEXT
from rorqual.read.text.boilerplate import is_boilerplate_class, is_boilerplate_id

BREAK = "\0"  # The parser lets no NUL into a text.

HEADINGS = frozenset(("h1", "h2", "h3", "h4", "h5", "h6"))
CODE_BLOCKS = frozenset(("pre", "listing", "xmp", "plaintext"))
BLOCKS = frozenset((
    *HEADINGS, *CODE_BLOCKS, "address", "article", "aside", "blockquote", "caption", "center", "dd", "details",
    "dialog", "dir", "div", "dl", "dt", "fieldset", "figcaption", "figure", "footer", "form", "header", "hgroup", "hr",
    "legend", "li", "main", "menu", "nav", "noscript", "ol", "p", "search", "section", "summary", "table", "tr", "ul",
))  # fmt: skip

NOT_TEXT = frozenset((
    "script", "style", "template", "svg", "iframe", "noembed", "noframes", "select", "datalist", "textarea", "video",
    "audio", "canvas", "title", "rp", "rt", "annotation-xml",
))  # fmt: skip
_SEPARATORS = {"td": b" ", "th": b" ", "button": b" ", "label": b" ", "br": b"\0", "hr": b"\0", "tr": b"\0"}
_MEDIA = frozenset(("img", "video", "audio", "source", "iframe", "embed"))
_PLAIN_BLOCKS = BLOCKS - HEADINGS - CODE_BLOCKS - set(_SEPARATORS)
_BOILERPLATE_TAGS = frozenset(("nav", "aside", "footer", "header", "dialog", "search", "noscript", "button"))
_BOILERPLATE_ROLES = frozenset((
    "navigation", "banner", "contentinfo", "complementary", "search", "dialog", "alertdialog", "menu", "menubar",
    "toolbar",
))  # fmt: skip
_NAMED = frozenset(("div", "section", "ul", "ol", "table", "td", "p", "form", "center"))
_ROLE_AND_VISIBILITY = frozenset(("role", "hidden", "aria-hidden", "style"))
_NOT_DISPLAYED = re.compile(r"display\s*:\s*none|visibility\s*:\s*hidden", re.IGNORECASE)
_FOLDED = re.compile(r"panel|\btabs?\b|accordion|collaps|answer|region")  # One click shows these.
_PERMALINK_SIGNS = frozenset(("¶", "#", "§", "🔗", "⚓", "∞", "", "\u200b"))


class TagNames(dict[int, str]):
    """Asking a node for its tag's number is twice as quick as asking for its name."""

    def __init__(self, names: set[str]) -> None:
        parser = LexborHTMLParser("")
        numbers = {parser.create_node(name).tag_id: name for name in names}
        super().__init__({number: numbers.get(number, "") for number in range(1000)})  # Made-up tags come far later.

    def __missing__(self, number: int) -> str:
        return ""


_NOTED = TagNames({*BLOCKS, *NOT_TEXT, *_SEPARATORS, *_MEDIA, "a"})


def _for_bytes(method: Callable[..., None]) -> Callable[[LexborNode, bytes], None]:
    """Cython spends half of each call on choosing the version for the argument's type, unless we choose."""
    versions: dict[str, Callable[..., None]] = getattr(method, "__signatures__", {})
    return versions.get("bytes", method)


_insert_before = _for_bytes(LexborNode.insert_before)
_insert_after = _for_bytes(LexborNode.insert_after)


class Survey:
    """Each list is in the page's order. What is never text, such as scripts, is taken out of the tree."""

    def __init__(self, top: LexborNode) -> None:
        self.headings: list[LexborNode] = []
        self.mains: list[LexborNode] = []
        self.suspects: list[LexborNode] = []  # Those whose markup says that they are not the content.
        self.code_blocks: list[LexborNode] = []
        self.media: list[tuple[LexborNode | None, LexborNode]] = []  # With their parents, as some are taken out.
        not_text = []
        line_breaks = []
        for node, tag in [(node, tag) for node in top.traverse() if (tag := _NOTED[node.tag_id])]:
            if tag in _PLAIN_BLOCKS:
                _insert_before(node, b"\0")
                _insert_after(node, b"\0")
            elif tag == "a":
                href = node.attributes.get("href") or ""
                if "#" in href and is_beside_the_text(node, href):
                    not_text.append(node.first_child or node)  # The link may hold its heading's id.
                continue
            elif tag in _SEPARATORS:
                _insert_before(node, _SEPARATORS[tag])
                if tag == "br":
                    line_breaks.append(node)
            elif tag in BLOCKS:
                _insert_before(node, b"\0")
                _insert_after(node, b"\0")
                (self.headings if tag in HEADINGS else self.code_blocks).append(node)
            else:
                if tag in _MEDIA:
                    self.media.append((node.parent, node))
                if tag in NOT_TEXT:
                    not_text.append(node)
                continue
            if tag in _BOILERPLATE_TAGS:
                self.suspects.append(node)
            elif tag == "main":
                self.mains.append(node)
            elif attributes := node.attributes:
                if attributes.get("role") == "main":
                    self.mains.append(node)
                elif _is_suspect(tag, attributes):
                    self.suspects.append(node)
        for node in not_text:
            remove(node)
        for node in filter(Inside(self.code_blocks), line_breaks if self.code_blocks else ()):
            _insert_before(node, b"\n")  # Unlike other breaks, two of these leave an empty line.


class Inside:
    """Whether a node is in one of some elements. Answers are remembered, so depth costs nothing."""

    def __init__(self, tops: list[LexborNode]) -> None:
        self._known = {top.mem_id: True for top in tops}

    def __call__(self, node: LexborNode | None) -> bool:
        known = self._known
        path = []
        answer = False
        while node is not None:
            if (key := node.mem_id) in known:
                answer = known[key]
                break
            path.append(key)
            node = node.parent
        for key in path:
            known[key] = answer
        return answer


def outermost(nodes: list[LexborNode]) -> list[LexborNode]:
    inside = Inside(nodes)
    return list({node.mem_id: node for node in nodes if not inside(node.parent)}.values())


def remove(node: LexborNode) -> None:
    """Its own subtree stays whole, so nodes that were noted remain safe to look at."""
    node.decompose(recursive=False)


def texts(nodes: Iterable[LexborNode]) -> Iterator[tuple[LexborNode, str]]:
    """Each node with its text on one line. Ends early if they nest so that the same text comes again and again."""
    allowance = 2 * MAX_TREE_TEXT
    for node in nodes:
        text = node.text()
        allowance -= len(text)
        if allowance < 0:
            return
        yield node, " ".join(text[:4000].replace(BREAK, " ").split())


def _is_suspect(tag: str, attributes: dict[str, str | None]) -> bool:
    get = attributes.get
    if tag in _NAMED:
        if (classes := get("class")) and is_boilerplate_class(classes[:300]):
            return True
        if (name := get("id")) and len(name) < 40 and "." not in name and is_boilerplate_id(name):
            return True
    if _ROLE_AND_VISIBILITY.isdisjoint(attributes):
        return False
    return get("role") in _BOILERPLATE_ROLES or is_hidden(attributes)


def is_hidden(attributes: dict[str, str | None]) -> bool:
    get = attributes.get
    is_marked = get("hidden", "until-found") != "until-found" or get("aria-hidden") == "true"
    if not is_marked and not ((style := get("style")) and _NOT_DISPLAYED.search(style)):
        return False
    return not _FOLDED.search(f"{get('role')} {get('class')}")


def is_beside_the_text(anchor: LexborNode, href: str) -> bool:
    """A heading's permalink, or a link that skips the menus."""
    first = anchor.first_child
    if first is None or first.next is not None:
        return False
    inner = first.first_child or first
    text = (inner.text_content or "?").strip() if inner.next is None else "?"
    if text in _PERMALINK_SIGNS:
        return bool(text)
    return href[0] == "#" and text.lower().startswith(("skip to ", "skip nav", "jump to "))
