"""Which pages are for the model of an article. Manuals, forums, products, lists and plain pages are left to rules."""

import re
from collections import defaultdict
from collections.abc import Sequence
from enum import Enum, auto
from typing import NamedTuple

from selectolax.lexbor import LexborNode

from rorqual.read.html.tree import Tree
from rorqual.read.text.blocks import TextBlock
from rorqual.read.text.features import ProseMap
from rorqual.read.text.survey import is_beside_the_text

_MUCH_CODE = 4
_PERMALINKS = ':is(h1, h2, h3, h4, h5, h6, dt) > a[href*="#"]'
_MANUALS = re.compile(
    r"docutils|sphinx|mkdocs|docusaurus|vitepress|vuepress|starlight|antora|gitbook|doxygen|docbook|asciidoc|javadoc"
    r"|rustdoc|mdbook|wiki|discourse|vbulletin|product"
)
_TYPE = re.compile(r'"@type"\s*+:\s*+\[?\s*+"(\w+)')
_NO_ARTICLES = frozenset(("Product", "ProductGroup", "DiscussionForumPosting", "QAPage", "APIReference"))
_ARTICLE_TYPE = re.compile(r"Article$|BlogPosting|Recipe|Report")
_FORUM = re.compile(r"forum|phpbb|viewtopic|thread|discussion|single-product|product-(?:page|detail)", re.IGNORECASE)
_LEAST_PEERS = 3
_LEAST_PARTS = 3  # Runs of text in a post or an item: its author or title, its date or price, and its words.


class Genre(Enum):
    ARTICLE = auto()  # It says so itself.
    UNKNOWN = auto()
    OTHER = auto()


# Different sets of names. The rules do as well on a page with fewer.
_LEAST_CLUTTER = {Genre.ARTICLE: 8, Genre.UNKNOWN: 16}


class SelfDescription(NamedTuple):
    genre: Genre
    summary: str = ""


def self_description(tree: Tree) -> SelfDescription:
    """What a page says of itself."""
    root = tree.root
    declared = ""
    summary = ""
    for meta in root.tags("meta"):
        get = meta.attrs.get
        name = get("property") or get("name") or ""
        if name in ("og:type", "generator", "article:published_time"):
            declared += f" {name} {get('content')}"[:200]
        elif name.endswith("escription") and len(summary) < 2000:
            summary += (get("content") or "")[:1000]
    body = root.body.attributes if root.body else {}
    if _MANUALS.search(declared.lower()) or _FORUM.search(f"{body.get('class')} {body.get('id')}"):
        return SelfDescription(Genre.OTHER)
    if len(root.tags("pre")) >= _MUCH_CODE or sum(map(_is_permalink, root.css(_PERMALINKS))) >= _MUCH_CODE:
        return SelfDescription(Genre.OTHER)
    types = {name for node in root.css('[itemtype], script[type*="ld+json"]') for name in _types_of(node)}
    is_article = any(map(_ARTICLE_TYPE.search, types))
    if types & _NO_ARTICLES and not is_article:
        return SelfDescription(Genre.OTHER)
    return SelfDescription(Genre.ARTICLE if is_article or "article" in declared else Genre.UNKNOWN, summary)


def _is_permalink(anchor: LexborNode) -> bool:
    return is_beside_the_text(anchor, anchor.attrs.get("href") or "#")


def _types_of(node: LexborNode) -> list[str]:
    if node.tag == "script":
        return _TYPE.findall(node.text())
    return [(node.attrs.get("itemtype") or "").rpartition("/")[2]]


def is_cluttered(blocks: Sequence[TextBlock], genre: Genre) -> bool:
    return len({block.names for block in blocks}) >= _LEAST_CLUTTER[genre]


def is_one_of_many(layout: ProseMap, places: Sequence[int]) -> bool:
    """Whether the supposed article lies in the posts of a thread or the items of a list, and lacks much of them."""
    kept: dict[TextBlock, int] = defaultdict(int)
    for place in places:
        kept[layout.runs[place].block] += len(layout.runs[place].text)
    peers = defaultdict(list)
    for block in reversed(layout.blocks):
        if block.parent and block in kept:
            kept[block.parent] += kept[block]
        if block.count >= _LEAST_PARTS and block.names.strip():
            peers[block.depth, block.tag, block.names.split()[0]].append(block)
    for group in peers.values():
        if len(group) >= _LEAST_PEERS and _are_alike(group):
            taken = sum(kept.get(block, 0) for block in group)
            if 2 * taken > kept[layout.blocks[0]]:
                return True
    return False


def _are_alike(group: Sequence[TextBlock]) -> bool:
    """The rows of a layout share a class too, but one of them has nearly all the text."""
    sizes = [block.size - block.linked for block in group]
    return max(sizes) < 0.6 * sum(sizes)
