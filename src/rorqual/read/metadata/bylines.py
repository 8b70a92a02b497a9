"""What a page's body says of it: in microdata, RDFa and microformats, and in the bylines that people read."""

import re
from collections.abc import Iterator
from functools import cache, cached_property
from itertools import islice

from selectolax.lexbor import LexborNode

from rorqual.read.html.lazy import lazy_source
from rorqual.read.html.tree import INLINE, Tree, attributes_of, readable_lines, readable_text
from rorqual.read.metadata.dates import LONGEST, find_date, folded, iso_date
from rorqual.read.metadata.identity import PageIdentity
from rorqual.read.metadata.names import BY, name_in_byline
from rorqual.read.metadata.vicinity import Vicinity, is_of_a_party, is_small, names_of

_MOST_ELEMENTS = 60
_MOST_STEPS = 300
_MOST_LINES = 8
_LONGEST_REMARK = 60  # The characters beside a date that still make a byline, and no sentence.
_FIRST_YEAR = "1991"  # An earlier date under a headline is that of its subject, such as a birth.
_MOST_DATES = 2  # More, side by side, are a list's.

_AUTHOR_MARKS = (".p-author, .author.vcard, .author .vcard", "a[rel~=author]")
_AUTHOR_CLASSES = "[class*=author i], [class*=byline i], [class*=autor i], [class*=auteur i], #author, #byline"
_AUTHOR_CLASS = re.compile(
    r"(?<![a-z])(?:post|entry|article)?(?:authors?|autor(?:en)?|auteur|byline)(?:[_-]*(?:name|link)s?)?(?!\S)"
)
_NAME_MARKS = "[itemprop~=name], [property$=name], .p-name, .fn, [class*=name i], a[rel~=author]"
_DATE_WORDS = ("date", "datum", "time", "publish", "posted", "byline", "author", "meta")
_DATE_CLASSES = "time" + "".join(f", [class*={word} i]" for word in _DATE_WORDS)
_CHANGE = re.compile(
    r"updat|modif|(?<![a-z])edited|revised|aktualis|geändert|stand:|mis à jour|actualiz|atualiz|aggiorn|обновл|更新"
)
_PUBLICATION = re.compile(r"publi|posted|veröffentlicht|erstellt")
_OCCASION = re.compile(r"event|start|end-?date|dtend|expir|deadline|current|today|when|termin")
_LAST_CHANGE = re.compile(r"ast (?:updated?|modified|edited|changed|revised)(?: on)?:?((?:<[^<>]{0,200}+>|[^<]){0,60})")
_CLASS = re.compile(r"(?:\.|class\*=)([a-z-]+)")
_YEAR = re.compile(r"\d{4}")
_BYLINE = re.compile(rf"(?:^|[|·•] ?|\d,? )(?i:{BY}) ?(.+)")
_PARTICLES = {"and", "und", "et", "y", "e", "&", "de", "van", "von", "der", "den", "da", "di", "du", "la", "bin", "al"}


class Bylines:
    def __init__(self, tree: Tree, page: PageIdentity, language: str) -> None:
        self._tree = tree
        self._language = language
        self._vicinity = Vicinity(tree, page)

    def values(self, *names: str) -> Iterator[str]:
        """Of these properties of microdata or RDFa."""
        return map(_value, self._properties(*names))

    def images(self) -> Iterator[str]:
        marked = self._properties("image", "thumbnailurl") + self._own(".u-featured, .h-entry > .u-photo")
        for node in filter(is_small, marked):
            inner = node.css_first("[itemprop~=url], [itemprop~=contentUrl], img") or node
            get = inner.attributes.get
            yield get("content") or lazy_source(attributes_of(inner)) or get("src") or get("href") or ""

    def stated_authors(self) -> Iterator[list[str]]:
        yield self._names(self._properties("author", "creator"))

    def shown_authors(self) -> Iterator[list[str]]:
        for selector in _AUTHOR_MARKS:
            yield self._names(self._own(selector))
        named = [node for node in self._own(_AUTHOR_CLASSES) if _AUTHOR_CLASS.search(names_of(node))]
        for name in self._names(named):
            if _looks_like_names(name):
                yield [name]
        for line in self._lines:
            if (byline := _BYLINE.search(line)) and _looks_like_names(name := name_in_byline(byline[1])):
                yield [name]

    def published(self) -> Iterator[str]:
        yield from map(_value, self._nearest(self._own(".dt-published, .hentry .published, time[pubdate]")))
        yield from (date for date, is_change in self._shown_dates if not is_change)

    def modified(self) -> Iterator[str]:
        yield from map(_value, self._nearest(self._own(".dt-updated, .hentry .updated")))
        yield from (date for date, is_change in self._shown_dates if is_change)
        # Manuals and wikis say it once, at the foot. A list says it of each entry.
        remarks = [found[1] for found in islice(_LAST_CHANGE.finditer(self._tree.source), 2)]
        if len(remarks) == 1:
            text = folded(re.sub("<[^>]*>", " ", remarks[0]))
            if (found := find_date(text, self._language)) and len(text[: found.start].split()) <= 1:
                yield found.iso

    @cached_property
    def _shown_dates(self) -> list[tuple[str, bool]]:
        """Each with whether it is that of a change."""
        marked = {node: dates for node in self._own(_DATE_CLASSES) if (dates := self._dates_of(node))}
        nearest = self._nearest(list(marked))
        times = [node for node in nearest if node.tag == "time"]  # They are more exact than what is around them.
        dates = [date for node in times or nearest for date in marked[node]]
        if len({date[:10] for date, _ in dates}) > _MOST_DATES:
            return []
        return dates or [date for line in self._lines for date in self._dates_in(line)]

    def _dates_of(self, node: LexborNode) -> list[tuple[str, bool]]:
        names = names_of(node)
        text = _short_text(node)
        if text is None or _OCCASION.search(names):
            return []
        is_change = bool(_CHANGE.search(names)) and "publi" not in names
        if node.tag != "time":
            return [(date, is_change or is_labelled) for date, is_labelled in self._dates_in(text)]
        line = _short_text(_block_around(node))
        date = iso_date(_value(node), self._language)
        if (
            line is None
            or date is None
            or len(date) < len("2000-01-01")
            or date < _FIRST_YEAR
            or _is_sentence(line, text)
        ):
            return []
        before = (text and line.partition(text)[0]) or (node.prev and node.prev.text_content) or ""
        return [(date, is_change or _tells_of_change(f"{before[-30:]} {text}".lower()))]

    def _dates_in(self, line: str) -> Iterator[tuple[str, bool]]:
        text = folded(line)
        while found := find_date(text, self._language):
            label = text[: found.start]
            if (
                len(label) > _LONGEST_REMARK
                or _OCCASION.search(label)
                or _is_sentence(text, text[found.start : found.end])
            ):
                return
            if found.iso >= _FIRST_YEAR:
                yield found.iso, _tells_of_change(label)
            text = text[found.end :]

    @cached_property
    def _lines(self) -> list[str]:
        """The short lines between the headline and the text, and then the one above the headline."""
        lines = []
        paragraphs = 0
        for nodes in islice(_lines_after(self._vicinity.headline), _MOST_LINES):
            line = _joined(nodes)
            if len(line) > LONGEST:
                paragraphs += 1
                if paragraphs > 1:  # The first may be a standfirst.
                    break
            elif _YEAR.search(line) or _BYLINE.search(line):  # Most have neither, and need no closer look.
                lines.append(_joined([node for node in nodes if self._vicinity.distance(node) is not None]))
        return [*lines, self._line_above()]

    def _line_above(self) -> str:
        node = self._vicinity.headline
        while node and (node := node.prev):
            if node.is_element_node:
                return (self._vicinity.distance(node) is not None and _short_text(node)) or ""
        return ""

    def _names(self, nodes: list[LexborNode]) -> list[str]:
        named = {node: name for node in nodes if (name := _name(node))}
        return [named[node] for node in self._nearest(list(named))]

    def _properties(self, *names: str) -> list[LexborNode]:
        found = [node for node, given in self._with_properties if not given.isdisjoint(names)][:_MOST_ELEMENTS]
        return [node for node in found if self._vicinity.distance(node) is not None and not is_of_a_party(node)]

    @cached_property
    def _with_properties(self) -> list[tuple[LexborNode, set[str]]]:
        """The names are without their vocabulary. Open Graph borrows RDFa's attribute, and is read elsewhere."""
        found = []
        for node in dict.fromkeys(self._tree.root.css('[itemprop], [property]:not([property^="og:"])')):
            words = (node.attributes.get("itemprop") or node.attributes.get("property") or "").lower().split()
            found.append((node, {re.split("[:/#]", word)[-1] for word in words}))
        return found

    def _own(self, selector: str) -> list[LexborNode]:
        """Each part of a selector costs a look at every element, so only those that may match are tried."""
        possible = ", ".join([part for part, name in _parts_of(selector) if name in self._classes])
        found = islice(dict.fromkeys(self._tree.root.css(possible)), _MOST_ELEMENTS) if possible else ()
        return [node for node in found if self._vicinity.distance(node) is not None]

    @cached_property
    def _classes(self) -> str:
        return " ".join({node.attrs["class"] or "" for node in self._tree.root.css("[class]")}).lower()

    def _nearest(self, nodes: list[LexborNode]) -> list[LexborNode]:
        distances = [self._vicinity.distance(node) or 0 for node in nodes]
        least = min(distances, default=0)
        return [node for node, distance in zip(nodes, distances, strict=True) if distance == least]


@cache
def _parts_of(selector: str) -> list[tuple[str, str]]:
    """Each with a class that it needs, or a piece of one. That is empty if it needs none."""
    return [(part, name[1] if (name := _CLASS.search(part)) else "") for part in selector.split(", ")]


def _value(node: LexborNode) -> str:
    get = node.attributes.get
    if stated := get("content") or get("datetime") or (node.tag == "abbr" and get("title")):
        return stated
    return (is_small(node) and readable_text(node)) or get("title") or ""


def _name(node: LexborNode) -> str:
    named = (node.css_first(_NAME_MARKS) if is_small(node) else None) or node
    if content := named.attributes.get("content"):
        return content
    lines = readable_lines(named)[:2] if is_small(named) else []  # The first may be a label.
    names = (name_in_byline(f"{line} ") for line in lines)
    return next(filter(str.strip, names), "").strip()


def _looks_like_names(text: str) -> bool:
    """`By Ada Lovelace` is a byline, and `By default, it is off` is none."""
    words = text.split()
    return bool(words) and all(not word[0].islower() or word in _PARTICLES for word in words) and text[0].isalpha()


def _tells_of_change(label: str) -> bool:
    """The last word of either kind decides."""
    return bool(_CHANGE.search(_PUBLICATION.split(label)[-1]))


def _is_sentence(line: str, date: str) -> bool:
    before, _, after = line.partition(date) if date else ("", "", "")
    words = f"{before} {after}".split()
    return len(words) > 4 and line.endswith((".", "!", "?", ":")) and not _BYLINE.search(line)


def _short_text(node: LexborNode) -> str | None:
    if not is_small(node):
        return None
    text = readable_text(node)
    return text if len(text) <= LONGEST else None


def _block_around(node: LexborNode) -> LexborNode:
    """The element itself, if it stands between blocks."""
    while (parent := node.parent) and (parent.tag in INLINE or parent.tag in ("p", "li", "td")):
        node = parent
    return node.parent if node.parent and _short_text(node.parent) is not None else node


def _joined(nodes: list[LexborNode]) -> str:
    return " ".join("".join([node.text_content or "" for node in nodes]).split())


def _lines_after(headline: LexborNode | None) -> Iterator[list[LexborNode]]:
    """The text nodes of each, up to the first subheading, table or listing that is not right below it."""
    line: list[LexborNode] = []
    count = 0
    for node in islice(_following(headline), _MOST_STEPS):
        if node is not None and node.is_text_node:
            if line or (node.text_content or "").strip():
                line.append(node)
        elif node is None or node.tag not in INLINE:
            if line:
                yield line
                line = []
                count += 1
            if count > 1 and node is not None and node.tag in ("ol", "table", "pre", "h2", "h3"):
                return
    yield line


def _following(node: LexborNode | None) -> Iterator[LexborNode | None]:
    """The nodes after an element, in order. None is the end of a block."""
    is_entered = False
    while node is not None:
        if is_entered and node.first_child and node.tag not in ("script", "style", "svg", "noscript", "button"):
            node = node.first_child
        else:
            while node is not None and node.next is None:
                node = node.parent
                if node is not None and node.tag not in INLINE:
                    yield None
            node = node and node.next
        is_entered = True
        yield node
