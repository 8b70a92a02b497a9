"""HTML as CommonMark, with GitHub's tables and strikethrough. It reads a tree that `Survey` has marked."""

import re
from collections.abc import Iterable, Mapping
from itertools import groupby, islice

from selectolax.lexbor import LexborNode

from rorqual.policy.urls import parse, resolve
from rorqual.read.html.lazy import lazy_source, lazy_source_set
from rorqual.read.html.tree import Tree
from rorqual.read.references import candidates
from rorqual.read.text.formulas import FORMULA, split_at_tex
from rorqual.read.text.inline import Run, Style, escaped, fenced, paragraph, without_block_syntax, without_controls
from rorqual.read.text.survey import BLOCKS, BREAK, CODE_BLOCKS, HEADINGS
from rorqual.read.text.tables import data_rows, pipe_table

_MAX_DEPTH = 120  # Elements. What lies deeper is written as plain paragraphs.
_MAX_INDENTS = 8  # Lists and quotes. Those within are not indented further.
_LISTS = ("ul", "ol", "menu", "dir")
_STYLES = {
    **dict.fromkeys(("b", "strong"), "strong"),
    **dict.fromkeys(("i", "em", "cite", "dfn", "var"), "emphasised"),
    **dict.fromkeys(("s", "del", "strike"), "struck"),
    **dict.fromkeys(("code", "kbd", "samp", "tt"), "code"),
}
_OTHER_SCHEMES = ("mailto:", "tel:", "ftp:", "gopher:", "news:", "nntp:")
_WHITE_SPACE = re.compile(r"\s{2,}|[^\S ]")
_LANGUAGE = re.compile(r"(?:^|\s)(?:language-|lang-|highlight-(?:source-)?|brush: ?|sourceCode )([\w+#.-]{1,30})")
_NO_LANGUAGE = ("default", "none", "text", "plaintext")


def markdown_of_html(tree: Tree, parts: Iterable[LexborNode]) -> str:
    return "\n\n".join(blocks_of_html(tree, parts)[0])


def blocks_of_html(tree: Tree, parts: Iterable[LexborNode]) -> tuple[list[str], dict[int, LexborNode]]:
    """With the elements of those blocks that are headings, by their index."""
    writer = _Writer(_Links(tree))
    for part in parts:
        writer.element(part, Style(), 0)
        writer.end_paragraph()
    return writer.blocks, writer.headings


def text_as_markdown(text: str) -> str:
    """Each line as a paragraph."""
    lines = (" ".join(words) for line in without_controls(text).split("\n") if (words := line.split()))
    return "\n\n".join(without_block_syntax(escaped(line)) for line in lines)


class _Links:
    """One long URL can be on every line of a small page, so there is only so much room for URLs."""

    def __init__(self, tree: Tree) -> None:
        self._tree = tree
        self._room = 100_000 + 20 * tree.size

    def absolute(self, reference: str | None) -> str | None:
        """None for scripts and inline data."""
        base = self._tree.base
        self._room -= len(base)
        if not reference or not reference.strip() or self._room < 0:
            return None
        whole = parse(reference, base) or ""
        if url := resolve(reference, base, self._tree.encoding):
            return url + "".join(whole.partition("#")[1:])
        return whole if whole.startswith(_OTHER_SCHEMES) else None

    def fitted(self, runs: list[Run]) -> list[Run]:
        self._room -= sum(len(link) for link, _ in groupby(style.link for _, style in runs) if link)
        return runs if self._room >= 0 else [(text, style._replace(link=None)) for text, style in runs]


class _Writer:
    """Collects the blocks of one container. Where `is_flat`, as in a heading or a cell, there are only lines."""

    def __init__(self, links: _Links, indents: int = 0, *, is_flat: bool = False) -> None:
        self.blocks: list[str] = []
        self.headings: dict[int, LexborNode] = {}
        self._runs: list[Run] = []
        self._links = links
        self._indents = indents
        self._is_flat = is_flat
        self._last_list = (-1, "")  # Where it ended, and its marker.
        self._lists: set[int] = set()  # The blocks that may follow a paragraph without an empty line.

    def element(self, node: LexborNode, style: Style, depth: int) -> None:
        tag = node.tag or ""
        if depth > _MAX_DEPTH:
            self._runs.append((without_controls(_WHITE_SPACE.sub(" ", node.text()).replace(BREAK, "\n")), style))
        elif tag in BLOCKS or tag in ("td", "th"):
            self.end_paragraph()
            self._block(node, tag, style._replace(strong=True) if _is_term(node, tag) else style, depth)
            self.end_paragraph()
        elif tag == "br":
            self._runs.append(("\n", Style(style.link)))
        elif tag == FORMULA:
            self._runs.append((without_controls(_WHITE_SPACE.sub(" ", node.text())), style._replace(formula=True)))
        elif tag == "img":
            self._image(node, style)
        else:
            if tag == "a":
                href = node.attrs.get("href") or ""
                is_permalink = href.startswith("#") and node.parent is not None and node.parent.tag in HEADINGS
                style = style._replace(link=None if is_permalink else self._links.absolute(href) or style.link)
            elif tag in _STYLES and not style.code:
                style = style._replace(**{_STYLES[tag]: True})  # type: ignore[arg-type]
            elif tag == "sup" and not style.link and re.fullmatch(r"[-+\u2212]?\d+|\w", node.text(deep=False)):
                self._runs.append(("^", style))  # Or a million would read as 106.
            self._children(node, style, depth)

    def end_paragraph(self) -> None:
        if not self._runs:
            return
        runs = self._runs
        self._runs = []
        for lines in re.split(r"\n{2,}", paragraph(self._links.fitted(runs))):
            if lines:
                self.blocks.append(lines if self._is_flat else without_block_syntax(lines).replace("\n", "  \n"))

    def _children(self, node: LexborNode, style: Style, depth: int) -> None:
        for child in node.iter(include_text=True):
            if child.is_element_node:
                self.element(child, style, depth + 1)
            else:
                self._text(child, style)

    def _text(self, node: LexborNode, style: Style) -> None:
        text = node.text_content
        if text and text != BREAK and (self._runs or not text.isspace()):
            text = without_controls(_WHITE_SPACE.sub(" ", text))
            if style.code or not ("\\" in text or "$$" in text):
                self._runs.append((text, style))
            else:
                self._runs += [(piece, style._replace(formula=is_tex)) for piece, is_tex in split_at_tex(text)]

    def _block(self, node: LexborNode, tag: str, style: Style, depth: int) -> None:
        can_indent = self._indents < _MAX_INDENTS
        if tag in CODE_BLOCKS:
            self._code(node, style)
        elif self._is_flat:
            self._children(node, style, depth)
        elif tag in HEADINGS:
            if text := self._flat(node, style._replace(strong=False), depth, " "):
                self.headings[len(self.blocks)] = node
                self.blocks.append("#" * int(tag[1]) + re.sub(" (#+)$", r" \\\1", f" {text}"))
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
            for caption in (child for child in node.iter() if child.tag == "caption"):
                self.element(caption, style, depth + 1)
            if table := pipe_table(rows, lambda cell: self._flat(cell, style, depth + 3, "<br>")):
                self.blocks.append(table)
        else:
            self._children(node, style, depth)

    def _flat(self, node: LexborNode, style: Style, depth: int, separator: str) -> str:
        inner = _Writer(self._links, is_flat=True)
        inner._children(node, style, depth)
        inner.end_paragraph()
        return "\n".join(inner.blocks).replace("\n", separator)

    def _list(self, node: LexborNode, style: Style, depth: int) -> None:
        items: list[_Writer] = []
        for child in node.iter(include_text=True):
            if child.tag == "li" or not items:  # Anything between items belongs to the one before.
                items.append(_Writer(self._links, self._indents + 1))
            if child.is_element_node:
                items[-1].element(child, style, depth + 1)
            else:
                items[-1]._text(child, style)
        texts = [text for item in items if (text := item._as_item())]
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

    def _as_item(self) -> str:
        self.end_paragraph()
        is_tight = len(self.blocks) == 2 and 1 in self._lists and not self.blocks[0].startswith("|")
        return ("\n" if is_tight else "\n\n").join(self.blocks)

    def _code(self, node: LexborNode, style: Style) -> None:
        code = node.text().replace("\r", "\n").strip(BREAK)
        code = without_controls(re.sub("(?<![\0\n])\0++(?!\n)", "\n", code)).removesuffix("\n")
        if self._is_flat:
            self._runs.append((code.replace("\t", " "), style._replace(code=True)))
        elif code.strip():
            self.blocks.append(fenced(code, _language(node)))

    def _image(self, node: LexborNode, style: Style) -> None:
        get = node.attrs.get
        source = next(filter(None, map(self._links.absolute, _sources_of(node.attributes))), None)
        description = without_controls(" ".join((get("alt") or "").split()))
        if "1" not in (get("width"), get("height")) and (source or description):  # Not a spacer or a tracker.
            self._runs += [(description, style._replace(image=source, code=False)), ("", style._replace(code=False))]


def _sources_of(image: Mapping[str, str | None]) -> list[str]:
    """Best first. Beside a lazy source, `src` is a placeholder."""
    lazy = candidates(lazy_source_set(image) or "")
    usual = candidates(image.get("srcset") or "")
    sources = [lazy_source(image), *(url for url, _ in lazy[-1:]), image.get("src"), *(url for url, _ in usual[-1:])]
    return [source for source in sources if source]


def _is_term(node: LexborNode, tag: str) -> bool:
    """Markdown has no lists of definitions, so terms are bold, unless they bring their own styles."""
    return tag in ("dt", "summary") and not any(each.tag in _STYLES for each in islice(node.traverse(), 50))


def _indented(text: str, first: str, rest: str) -> str:
    head, *lines = text.split("\n")
    return "\n".join([first + head, *(rest + line if line else rest.rstrip() for line in lines)])


def _language(block: LexborNode) -> str:
    """Highlighters name it on the code, on the block, or on a wrapper."""
    inner = next((child for child in block.iter() if child.tag == "code"), None)
    for node in filter(None, (inner, block, block.parent, block.parent and block.parent.parent)):
        get = node.attrs.get
        named = get("data-language") or get("data-lang")
        if match := _LANGUAGE.search(f"language-{named}" if named else (get("class") or "")[:300]):
            return "" if match[1] in _NO_LANGUAGE else match[1]
    return ""
