"""The main text of an HTML page."""

import re
from collections.abc import Iterator, Set

from selectolax.lexbor import LexborHTMLParser, LexborNode, SelectolaxError

from rorqual.model.errors import UsageError
from rorqual.model.records import Content
from rorqual.policy.urls import resolve
from rorqual.read.document import Document
from rorqual.read.html.lazy import lazy_source
from rorqual.read.html.tree import Tree
from rorqual.read.text.anchors import WrittenAnchors
from rorqual.read.text.article import ArticleModel, trained_model
from rorqual.read.text.blocks import read_blocks
from rorqual.read.text.cutting import Article, cut_to_article
from rorqual.read.text.features import ProseMap
from rorqual.read.text.genre import Genre, SelfDescription, is_cluttered, self_description
from rorqual.read.text.main_content import main_part
from rorqual.read.text.markdown import markdown_of_html
from rorqual.read.text.mending import mend
from rorqual.read.text.repeated import drop_repeated, may_lose_a_line
from rorqual.read.text.survey import BREAK, Inside, Survey, outermost, remove, texts

_MAX_LABEL = 500  # Characters of a heading.
_MOST_TAGS = 100_000  # A page with more is no article.
_UNREAD = "script, style, svg, rt, rp"  # What is no text, and may stand in a link.
_SPACES = re.compile("  +")  # Its literal start is found far sooner than that of ` {2,}`.


class MainContent:
    """`parts` are the elements that hold the content: those that `select` names, or else the one that we find.

    `repeats` are the lines that most pages of its site have. A `tree` that is given is pruned, so read all else from it
    first. After that only `drop_repeated` changes it.
    """

    def __init__(
        self,
        document: Document,
        select: str | None = None,
        repeats: Set[str] = frozenset(),
        model: ArticleModel | None = None,
        tree: Tree | None = None,
        *,
        with_anchors: bool = True,
    ) -> None:
        self.tree = tree or Tree(document)
        root = self.tree.root
        self._title = title_of(self.tree)
        mend(root)
        selected = outermost(_matches(root, select)) if select else []
        body = root.body or root.root
        assert body is not None
        described = SelfDescription(Genre.OTHER) if select else self_description(self.tree)
        for node in body.css(_UNREAD):
            remove(node)
        self._anchors = WrittenAnchors(body, self.tree) if with_anchors else None
        self._article = self._cut_to_article(body, described, model)
        self._survey = Survey(body)
        self._known_text: str | None = None
        if select:
            self.parts = [node for node in selected if node.tag not in ("script", "style")]
        else:
            is_thread = described.genre == Genre.THREAD
            self.parts = [body if self._article else main_part(body, self._survey, self._title, is_thread=is_thread)]
            self.drop_repeated(repeats)

    @property
    def repeated_title(self) -> LexborNode | None:
        """An article's headline, if it says much the same as the page's title."""
        return self._article.headline if self._article else None

    def drop_repeated(self, repeats: Set[str]) -> None:
        """For a caller that wants the page's own text first."""
        if not repeats:
            return
        self._known_text = self._text()
        if may_lose_a_line(self._known_text, repeats):
            self._known_text = None
            drop_repeated(self.parts[0], repeats, is_article=self._article is not None)

    def markdown(self) -> str:
        return markdown_of_html(self.tree, self.parts)

    def headings(self) -> Iterator[tuple[LexborNode, str]]:
        """Those that have a text, with it."""
        return ((node, text) for node, text in texts(filter(Inside(self.parts), self._survey.headings)) if text)

    def content(self) -> Content:
        """Code keeps its lines, and a headline that repeats the title is left out."""
        headings = tuple(text[:_MAX_LABEL] for _, text in self.headings())
        text = self._known_text or self._text()
        title = self._title or next(iter(headings), None)
        if self._anchors is None:
            return Content(text, title, headings)
        return Content(text, title, headings, self._anchors.resolved, self._anchors.has_routes)

    def pictures(self) -> Iterator[str]:
        """The URLs of the pictures, films and frames that stand in it."""
        inside = Inside(self.parts)
        for parent, node in self._survey.media:
            if not inside(parent):
                continue
            attributes = node.attributes
            source = lazy_source(attributes) or attributes.get("src") or attributes.get("srcset")
            is_beacon = attributes.get("width") in ("0", "1")
            if source and not is_beacon:
                yield resolve(source, self.tree.base, self.tree.encoding) or source

    def _text(self) -> str:
        code_blocks = outermost(list(filter(Inside(self.parts), self._survey.code_blocks)))
        stand_ins = {block: block.text().replace("\n", BREAK) for block in code_blocks}
        if self.repeated_title:
            stand_ins[self.repeated_title] = ""
        return _lines(_text_with(stand_ins, self.parts))

    def _cut_to_article(
        self, body: LexborNode, described: SelfDescription, model: ArticleModel | None
    ) -> Article | None:
        genre, summary = described
        if genre in (Genre.OTHER, Genre.THREAD) or (
            self.tree.size > 3 * _MOST_TAGS and self.tree.tag_count > _MOST_TAGS
        ):
            return None
        blocks, runs = read_blocks(body)
        if not is_cluttered(blocks, genre):
            return None
        model = model or trained_model()
        layout = ProseMap(blocks, runs, model.first.scores(blocks, runs), self._title, summary)
        return cut_to_article(layout, genre, model)


def title_of(tree: Tree) -> str:
    title = next(iter(tree.root.head.css("title")), None) if tree.root.head else None
    return " ".join(title.text()[:2000].split()) if title else ""


def _text_with(stand_ins: dict[LexborNode, str], parts: list[LexborNode]) -> str:
    """The text of the parts, as if some elements had other text. They are taken out, and then put back."""
    swapped = []
    for node, text in stand_ins.items():
        if node.parent is not None:
            node.insert_before(text)
            swapped.append((node.prev, node))
            remove(node)
    whole = BREAK.join([stand_ins.get(part) or part.text() for part in parts])
    for stand_in, node in reversed(swapped):
        assert stand_in is not None
        stand_in.replace_with(node, move=True)
    return whole


def _lines(marked: str) -> str:
    """A few passes over the whole text are much quicker than splitting it into words."""
    for space in "\n\t\r\f\xa0":
        marked = marked.replace(space, " ")
    return _SPACES.sub(" ", "\n".join(filter(None, map(str.strip, marked.split(BREAK)))))


def check(selector: str) -> None:
    _matches(LexborHTMLParser(""), selector)


def _matches(top: LexborHTMLParser, selector: str) -> list[LexborNode]:
    try:
        return top.css(selector)
    except (SelectolaxError, UnicodeError):
        raise UsageError(f"{selector[:200]!r} is not a CSS selector; write one like 'main' or 'div.content'.") from None
