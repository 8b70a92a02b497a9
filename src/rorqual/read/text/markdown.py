"""HTML as CommonMark, with GitHub's tables and strikethrough. It reads a tree that `Survey` has marked."""

import re
from collections.abc import Iterable, Iterator, Mapping
from itertools import islice
from operator import attrgetter

from selectolax.lexbor import LexborNode

from rorqual.read.html.lazy import lazy_source, lazy_source_set
from rorqual.read.html.tree import Tree
from rorqual.read.references import candidates
from rorqual.read.text.formulas import FORMULA
from rorqual.read.text.inline import (
    CODE,
    EMPHASISED,
    LINE_BREAK,
    LINK,
    PLAIN,
    STRONG,
    STRUCK,
    TEX,
    WRITTEN,
    Run,
    escaped,
    fenced,
    image,
    paragraph,
    without_block_syntax,
    without_controls,
)
from rorqual.read.text.link_targets import LinkTargets
from rorqual.read.text.survey import BLOCKS, BREAK, CODE_BLOCKS, HEADINGS
from rorqual.read.text.tables import data_rows, pipe_table

_MAX_DEPTH = 120  # Elements. What lies deeper is written as plain paragraphs.
_MAX_INDENTS = 8  # Lists and quotes. Those within are not indented further.
_BOXES = BLOCKS | {"td", "th"}
_LISTS = ("ul", "ol", "menu", "dir")
_STYLES = {
    **dict.fromkeys(("b", "strong"), STRONG),
    **dict.fromkeys(("i", "em", "cite", "dfn", "var"), EMPHASISED),
    **dict.fromkeys(("s", "del", "strike"), STRUCK),
    **dict.fromkeys(("code", "kbd", "samp", "tt"), CODE),
}
_INLINE_WITH_RULES = {"a", "br", "img", "sup", FORMULA}
_BLOCKS_WITH_RULES = {*CODE_BLOCKS, *HEADINGS, *_LISTS, "hr", "blockquote", "table", "dt", "summary"}
_TAG = attrgetter("tag")
_POWER = re.compile(r"[-+\u2212]?\d+|\w")
_LANGUAGE = re.compile(r"(?:^|\s)(?:language-|lang-|highlight-(?:source-)?|brush: ?|sourceCode )([\w+#.-]{1,30})")
_NO_LANGUAGE = ("default", "none", "text", "plaintext")


def markdown_of_html(tree: Tree, parts: Iterable[LexborNode]) -> str:
    return "\n\n".join(blocks_of_html(tree, parts)[0])


def blocks_of_html(tree: Tree, parts: Iterable[LexborNode]) -> tuple[list[str], dict[int, LexborNode]]:
    """With the elements of those blocks that are headings, by their index."""
    writer = _Writer(LinkTargets(tree))
    for part in parts:
        writer.write([part], PLAIN, 0)
        writer.end_paragraph()
    return writer.blocks, writer.headings


def text_as_markdown(text: str) -> str:
    """Each line as a paragraph."""
    lines = (" ".join(words) for line in without_controls(text).split("\n") if (words := line.split()))
    return "\n\n".join(without_block_syntax(escaped(line)) for line in lines)


class _Writer:
    """Collects the blocks of one container. Where `is_flat`, as in a heading or a cell, there are only lines."""

    def __init__(self, links: LinkTargets, indents: int = 0, *, is_flat: bool = False) -> None:
        self.blocks: list[str] = []
        self.headings: dict[int, LexborNode] = {}
        self._runs: list[Run] = []
        self._links = links
        self._indents = indents
        self._is_flat = is_flat
        self._last_list = (-1, "")  # Where it ended, and its marker.
        self._lists: set[int] = set()  # The blocks that may follow a paragraph without an empty line.

    def write(self, nodes: Iterable[LexborNode], style: int, depth: int) -> None:
        """This runs for every node, so the commonest come first, and cost no further call."""
        runs = self._runs
        for node in nodes:
            if text := node.text_content:
                if text != BREAK and (runs or not text.isspace()):
                    runs.append((text, style))
            elif depth > _MAX_DEPTH:
                runs.append((node.text().replace(BREAK, LINE_BREAK), style))
            elif (tag := node.tag) in _BOXES:
                if runs:
                    self.end_paragraph()
                if tag in _BLOCKS_WITH_RULES:
                    self._block(node, tag, style | STRONG if _is_term(node, tag) else style, depth)
                else:
                    self.write(node.iter(include_text=True), style, depth + 1)
                if runs:
                    self.end_paragraph()
            elif tag in _STYLES and not style & CODE:
                self.write(node.iter(include_text=True), style | _STYLES[tag], depth + 1)
            elif tag in _INLINE_WITH_RULES:
                self._inline(node, tag, style, depth)
            else:
                self.write(node.iter(include_text=True), style, depth + 1)

    def end_paragraph(self) -> None:
        if not self._runs:
            return
        text = paragraph(self._runs, self._links.target)
        self._runs.clear()
        if "\n" in text:
            for lines in re.split(r"\n{2,}", text):
                self.blocks.append(lines if self._is_flat else without_block_syntax(lines).replace("\n", "  \n"))
        elif text:
            self.blocks.append(text if self._is_flat else without_block_syntax(text))

    def _children(self, node: LexborNode, style: int, depth: int) -> None:
        self.write(node.iter(include_text=True), style, depth + 1)

    def _inline(self, node: LexborNode, tag: str, style: int, depth: int) -> None:
        if tag == "a":
            self._children(node, self._style_in_link(node, style), depth)
        elif tag == "br":
            self._runs.append((LINE_BREAK, style - style % LINK))
        elif tag == "img":
            self._image(node, style & ~CODE)
        elif tag == FORMULA:
            self._runs.append((node.text().replace(BREAK, ""), style & ~CODE | TEX))
        else:
            if style < LINK and _POWER.fullmatch(node.text(deep=False)):
                self._runs.append(("^", style))  # Or a million would read as 106.
            self._children(node, style, depth)

    def _style_in_link(self, anchor: LexborNode, style: int) -> int:
        href = anchor.attributes.get("href") or ""
        if href.startswith("#") and (parent := anchor.parent) and parent.tag in HEADINGS:
            return style % LINK  # A heading's link to itself leads nowhere.
        number = self._links.number(href)
        return style % LINK + number * LINK if number else style

    def _block(self, node: LexborNode, tag: str, style: int, depth: int) -> None:
        can_indent = self._indents < _MAX_INDENTS
        if tag in CODE_BLOCKS:
            self._code(node, style)
        elif self._is_flat:
            self._children(node, style, depth)
        elif tag in HEADINGS:
            if text := self._flat(node, style & ~STRONG, depth, " "):
                self.headings[len(self.blocks)] = node
                self.blocks.append(_heading(int(tag[1]), text))
        elif tag == "hr":
            self.blocks.append("***")
        elif tag in _LISTS and can_indent:
            self._list(node, style, depth)
        elif tag == "blockquote" and can_indent:
            inner = _Writer(self._links, self._indents + 1)
            inner._children(node, style, depth)
            inner.end_paragraph()
            if inner.blocks:
                self.blocks.append(_indented("\n\n".join(inner.blocks), "> ", "> "))
        elif tag == "table" and (rows := data_rows(node)):
            self.write([child for child in node.iter() if child.tag == "caption"], style, depth + 1)
            if table := pipe_table(node, rows, lambda cell: self._flat(cell, style, depth + 3, "<br>")):
                self.blocks.append(table)
        else:
            self._children(node, style, depth)

    def _flat(self, node: LexborNode, style: int, depth: int, separator: str) -> str:
        inner = _Writer(self._links, is_flat=True)
        inner._children(node, style, depth)
        inner.end_paragraph()
        return "\n".join(inner.blocks).replace("\n", separator)

    def _list(self, node: LexborNode, style: int, depth: int) -> None:
        items: list[list[LexborNode]] = [[]]
        for child in node.iter(include_text=True):
            if child.tag == "li":  # Anything between items belongs to the one before.
                items.append([])
            items[-1].append(child)
        texts = [text for item in items if (text := self._item(item, style, depth + 1))]
        if not texts:
            return
        start = node.attrs.get("start") or ""
        first = int(start) if start.isdecimal() and len(start) < 9 else 1
        usual, other = ".)" if node.tag == "ol" else "-+"
        sign = other if self._last_list == (len(self.blocks), usual) else usual  # Or two lists would become one.
        markers = [f"{first + index}{sign} " if node.tag == "ol" else f"{sign} " for index in range(len(texts))]
        gap = "\n\n" if any("\n\n" in text for text in texts) else "\n"
        if first == 1:
            self._lists.add(len(self.blocks))
        self.blocks.append(gap.join(map(_indented, texts, markers, (" " * len(marker) for marker in markers))))
        self._last_list = len(self.blocks), sign

    def _item(self, nodes: list[LexborNode], style: int, depth: int) -> str:
        inner = _Writer(self._links, self._indents + 1)
        inner.write(nodes, style, depth)
        inner.end_paragraph()
        is_tight = len(inner.blocks) == 2 and 1 in inner._lists and not inner.blocks[0].startswith("|")
        return ("\n" if is_tight else "\n\n").join(inner.blocks)

    def _code(self, node: LexborNode, style: int) -> None:
        code = node.text().replace("\r", "\n").strip(BREAK)
        if BREAK in code:
            code = re.sub("(?<![\0\n])\0++(?!\n)", "\n", code)
        code = without_controls(code).removesuffix("\n")
        if self._is_flat:
            self._runs.append((code.replace("\n", LINE_BREAK), style | CODE))
        elif code.strip():
            self.blocks.append(fenced(code, _language(node)))

    def _image(self, node: LexborNode, style: int) -> None:
        attributes = node.attributes
        get = attributes.get
        if "1" in (get("width"), get("height")):  # It is a spacer or a tracker.
            return
        description = without_controls(" ".join((get("alt") or "").split()))
        if source := next(filter(None, map(self._links.absolute, _sources_of(attributes))), None):
            self._runs.append((image(description, source), style | WRITTEN))
        elif description:
            self._runs.append((description, style))


def _heading(level: int, text: str) -> str:
    """Signs at its end would be taken to close it."""
    line = f" {text}"
    return "#" * level + (re.sub(" (#+)$", r" \\\1", line) if text.endswith("#") else line)


def _sources_of(attributes: Mapping[str, str | None]) -> Iterator[str]:
    """Best first. Beside a lazy source, `src` is a placeholder."""
    lazy = (lazy_source(attributes), lazy_source_set(attributes))
    for source, source_set in (lazy, (attributes.get("src"), attributes.get("srcset"))):
        if source:
            yield source
        if source_set:
            yield from (url for url, _ in candidates(source_set)[-1:])


def _is_term(node: LexborNode, tag: str) -> bool:
    """Markdown has no lists of definitions, so terms are bold, unless they bring their own styles."""
    return tag in ("dt", "summary") and _STYLES.keys().isdisjoint(map(_TAG, islice(node.traverse(), 50)))


def _indented(text: str, first: str, rest: str) -> str:
    if "\n" not in text:
        return first + text
    head, *lines = text.split("\n")
    return "\n".join([first + head, *(rest + line if line else rest.rstrip() for line in lines)])


def _language(block: LexborNode) -> str:
    """Highlighters name it on the code, on the block, or on a wrapper."""
    inner = next((child for child in block.iter() if child.tag == "code"), None)
    for node in filter(None, (inner, block, block.parent, block.parent and block.parent.parent)):
        get = node.attributes.get
        named = get("data-language") or get("data-lang")
        if match := _LANGUAGE.search(f"language-{named}" if named else (get("class") or "")[:300]):
            return "" if match[1] in _NO_LANGUAGE else match[1]
    return ""
