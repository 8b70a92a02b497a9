"""Which pages are for the model of an article. Manuals, forums, products, lists and plain pages are left to rules."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from enum import Enum, auto
from itertools import islice
from typing import NamedTuple

from selectolax.lexbor import LexborNode

from rorqual.read.html.tree import Tree
from rorqual.read.text.blocks import BlockText, TextBlock
from rorqual.read.text.boilerplate import DESCRIBING
from rorqual.read.text.features import ProseMap
from rorqual.read.text.survey import is_beside_the_text

_MUCH_CODE = 4
_PERMALINKS = ':is(h1, h2, h3, h4, h5, h6, dt) > a[href*="#"]'
_MANUALS = re.compile(
    r"docutils|sphinx|mkdocs|docusaurus|vitepress|vuepress|starlight|antora|gitbook|doxygen|docbook|asciidoc|javadoc"
    r"|rustdoc|mdbook|wiki|discourse|vbulletin|product"
)
_TYPE = re.compile(r'"@type"\s*+:\s*+\[?\s*+"(\w+)')
_NO_ARTICLES = frozenset(("Product", "ProductGroup", "APIReference"))
_THREADS = frozenset(("DiscussionForumPosting", "QAPage"))
_ARTICLE_TYPE = re.compile(r"Article$|BlogPosting|Recipe|Report")
_FORUM = re.compile(r"forum|phpbb|viewtopic|thread|discussion", re.IGNORECASE)
_PRODUCT = re.compile(r"single-product|product-(?:page|detail)", re.IGNORECASE)
_FOR_SALE = '[class*="price" i], [itemprop="price"], form[action*="cart" i], form[action*="basket" i]'
_LONGEST_LABEL = 150  # Characters.
_LEAST_PEERS = 3
_LEAST_PARTS = 3  # Runs of text in a post or an item: its author or title, its date or price, and its words.


class Genre(Enum):
    ARTICLE = auto()  # It says so itself.
    LIKELY_ARTICLE = auto()  # It has several, or says so only in Open Graph, as many sites do of every page.
    UNKNOWN = auto()
    THREAD = auto()
    OTHER = auto()


# Different names. The rules do as well on a page with fewer.
_LEAST_CLUTTER = {Genre.ARTICLE: 7, Genre.LIKELY_ARTICLE: 7, Genre.UNKNOWN: 14}


class SelfDescription(NamedTuple):
    genre: Genre
    summary: str = ""


def self_description(tree: Tree) -> SelfDescription:
    """What a page says of itself."""
    root = tree.root
    declared = ""
    summary = ""
    for meta in root.tags("meta"):
        get = meta.attributes.get
        name = get("property") or get("name") or ""
        if name in ("og:type", "generator", "article:published_time"):
            declared += f" {name} {get('content')}"[:200]
        elif name.endswith("escription") and len(summary) < 2000:
            summary += (get("content") or "")[:1000]
    body = " ".join(filter(None, root.body.attributes.values()))[:2000] if root.body else ""
    types = [name for node in root.css('[itemtype], script[type*="ld+json"]') for name in _types_of(node)]
    articles = sum(1 for name in types if _ARTICLE_TYPE.search(name))
    if _FORUM.search(DESCRIBING.sub("", body)) or (not articles and not _THREADS.isdisjoint(types)):
        return SelfDescription(Genre.THREAD)
    if _MANUALS.search(declared.lower()) or _PRODUCT.search(body):
        return SelfDescription(Genre.OTHER)
    if len(root.tags("pre")) >= _MUCH_CODE or _has_many_permalinks(tree):
        return SelfDescription(Genre.OTHER)
    if articles >= _LEAST_PEERS:
        genre = Genre.LIKELY_ARTICLE
    elif articles or "article:published_time" in declared:
        genre = Genre.ARTICLE
    elif not _NO_ARTICLES.isdisjoint(types):
        genre = Genre.OTHER
    elif "article" in declared:
        genre = Genre.LIKELY_ARTICLE
    else:
        genre = Genre.OTHER if root.css_first(_FOR_SALE) else Genre.UNKNOWN
    return SelfDescription(genre, summary)


def _has_many_permalinks(tree: Tree) -> bool:
    found = (each for each in tree.root.css(_PERMALINKS) if is_beside_the_text(each, each.attrs.get("href") or "#"))
    return len(list(islice(found, _MUCH_CODE))) == _MUCH_CODE


def _types_of(node: LexborNode) -> list[str]:
    if node.tag == "script":
        return _TYPE.findall(node.text())
    return [(node.attrs.get("itemtype") or "").rpartition("/")[2]]


def is_cluttered(blocks: Sequence[TextBlock], genre: Genre) -> bool:
    """The ids of divisions count, as older layouts use them. Those of headings and the like are mere anchors."""
    return (
        len({block.names if block.tag == "div" else _first_class(block) for block in blocks}) >= _LEAST_CLUTTER[genre]
    )


def _first_class(block: TextBlock) -> str:
    """Without a number at its end, as in `post-17`."""
    return block.names.partition(" ")[0].rstrip("0123456789")


def is_one_of_many(layout: ProseMap, places: Sequence[int]) -> bool:
    """Whether the supposed article lies in the posts of a thread, or in the items of a list."""
    kept: dict[TextBlock, int] = defaultdict(int)
    for place in places:
        kept[layout.runs[place].block] += len(layout.runs[place].text)
    peers = defaultdict(list)
    for block in reversed(layout.blocks):
        if block.parent and block in kept:
            kept[block.parent] += kept[block]
        if block.count >= _LEAST_PARTS:
            peers[block.depth, block.tag, _first_class(block)].append(block)
    for group in peers.values():
        is_bulk = len(group) >= _LEAST_PEERS and 2 * sum(kept.get(block, 0) for block in group) > kept[layout.blocks[0]]
        if is_bulk and _are_posts(group, layout):
            return True
    return False


def _are_posts(group: Sequence[TextBlock], layout: ProseMap) -> bool:
    """An article's sections are alike too, but open with a heading or a paragraph, not with a name or a link."""
    openings: dict[TextBlock, BlockText] = {}
    for run in layout.runs:
        block: TextBlock | None = run.block
        while block and block not in openings:
            openings[block] = run
            block = block.parent
    labels = Counter(_first_class(run.block) for run in map(openings.__getitem__, group) if _is_label(run))
    sizes = [block.size - block.linked for block in group]
    is_layout = max(sizes) > 0.8 * sum(sizes)  # Its rows share a class, but one has nearly all the text.
    return max(labels.values(), default=0) >= 0.75 * len(group) and not is_layout


def _is_label(run: BlockText) -> bool:
    return len(run.text) < _LONGEST_LABEL and (bool(run.linked) or run.block.tag not in ("h2", "h3", "figcaption"))
