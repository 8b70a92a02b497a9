"""Cutting a page's tree down to its article."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from selectolax.lexbor import LexborNode

from rorqual.read.text.article import ArticleModel
from rorqual.read.text.blocks import BlockText, TextBlock
from rorqual.read.text.boilerplate import is_boilerplate_class
from rorqual.read.text.features import ProseMap
from rorqual.read.text.genre import Genre, is_one_of_many
from rorqual.read.text.survey import CODE_BLOCKS, HEADINGS, remove

_LEAST_ARTICLE = 150  # Characters.
_LEAST_SHARE = 0.25  # Of the text of a page that does not say what it is. With less it may be a list or a thread.
_LEAST_CELLS = 6
_MENU_ITEM = 20  # Characters, on average.
_MOST_BYLINES = 4  # Runs of text from a heading to what it names.
_MOST_CAPTIONS = 3  # Runs of text beside a picture.
_FURNITURE = frozenset(("nav", "aside", "footer", "header", "dialog", "button", "noscript"))


class Article(NamedTuple):
    headline: LexborNode | None  # If it says much the same as the page's title.


def cut_to_article(layout: ProseMap, genre: Genre, model: ArticleModel) -> Article | None:
    """None, with the page as it was, if it has no article."""
    runs = layout.runs
    places = model.places_in_article(layout)
    size = sum(len(runs[place].text) for place in places)
    if size < _LEAST_ARTICLE:
        return None
    if genre == Genre.UNKNOWN and _is_small_part(size, layout):
        return None
    if genre != Genre.ARTICLE and is_one_of_many(layout, places):
        return None
    kept = {*places, *_structures(layout, places[0], places[-1])}
    kept.update(list(_headings_over(kept, layout)))
    headline = runs[layout.headline] if layout.has_headline else None
    if headline:
        kept.add(layout.headline)
    _keep_only(kept, layout)
    is_repeated = headline and headline.block.count == 1 and layout.repeats_title
    return Article(headline.block.node if headline and is_repeated else None)


def _is_small_part(size: int, layout: ProseMap) -> bool:
    if size >= _LEAST_SHARE * layout.blocks[0].size:
        return False
    furniture = _within([block for block in layout.blocks if _is_furniture(block, layout)], layout.blocks)
    rest = [run for run in layout.runs if run.block not in furniture and not _is_menu(run)]
    return size < _LEAST_SHARE * sum(len(run.text) for run in rest)


def _is_menu(run: BlockText) -> bool:
    return 2 * run.linked > len(run.text) and len(run.nodes) > 1 and len(run.text) < _MENU_ITEM * len(run.nodes)


def _is_furniture(block: TextBlock, layout: ProseMap) -> bool:
    """Whether its markup says so. What holds the core cannot be."""
    return block not in layout.spine and (block.tag in _FURNITURE or is_boilerplate_class(block.names))


def _within(tops: Sequence[TextBlock], blocks: Sequence[TextBlock]) -> set[TextBlock]:
    found = set(tops)
    for block in blocks if tops else ():
        if block.parent in found:
            found.add(block)
    return found


def _structures(layout: ProseMap, first: int, last: int) -> Iterator[int]:
    """The code, tables and quotations in the article. The model knows prose, and would leave holes in them."""
    tops = {block for block in layout.blocks if block.tag in CODE_BLOCKS or block.tag in ("table", "blockquote")}
    owners: dict[TextBlock | None, TextBlock] = {}
    for block in layout.blocks if tops else ():
        if block.parent in owners:
            owners[block] = owners[block.parent]
        elif block in tops and _is_structure(block, layout):
            owners[block] = block
    for place, run in enumerate(layout.runs if owners else ()):
        top = owners.get(run.block)
        if top and (first < place < last or (top.tag != "blockquote" and layout.is_in_core(top))):
            yield place


def _headings_over(kept: set[int], layout: ProseMap) -> Iterator[int]:
    """Those right above what is kept, and those that name an `article` of it, such as one of two posts."""
    runs = layout.runs
    for place in range(max(0, min(kept) - _MOST_BYLINES), max(kept)):
        block = runs[place].block
        if block.tag in HEADINGS and place not in kept and place != layout.headline:
            way = list(layout.way_from_spine(block))
            opens_post = any(each.tag == "article" for each in way)
            reach = _MOST_BYLINES if opens_post else 1
            below = next((each for each in range(place + 1, place + 1 + reach) if each in kept), None)
            is_in_place = opens_post or (place > min(kept) and not runs[place].linked)
            if below and is_in_place and not any(is_boilerplate_class(each.names) for each in way[1:]):
                yield place


def _is_structure(block: TextBlock, layout: ProseMap) -> bool:
    if block.tag == "table":
        is_data = block.count >= _LEAST_CELLS and block.linked < 0.6 * block.size
        if not is_data or block.node.css_first("td table, td h1, td h2, form") is not None:
            return False
    return not any(_is_furniture(each, layout) for each in layout.way_from_spine(block))


def _keep_only(kept: set[int], layout: ProseMap) -> None:
    runs = layout.runs
    holders = {runs[place].block for place in kept}
    for block in reversed(layout.blocks):
        if block in holders and block.parent:
            holders.add(block.parent)
    first = min(kept)
    last = max(kept)
    gone = {block for block in layout.blocks if block not in holders and block.parent in holders}
    for place, run in enumerate(runs):
        if place in kept:
            continue
        if run.block in holders:
            _erase(run)
        elif first < place < last and (figure := _figure_around(run, holders, layout)):
            gone.discard(figure)
            _erase(run)
    for block in gone:
        remove(block.node)
    _remove_beyond(runs[first].nodes[0], runs[first].block, "prev")
    _remove_beyond(runs[last].nodes[-1], runs[last].block, "next")


def _erase(run: BlockText) -> None:
    for node in run.nodes:
        remove(node)


def _figure_around(run: BlockText, holders: set[TextBlock], layout: ProseMap) -> TextBlock | None:
    """A picture stays though its caption goes."""
    block = run.block
    while block.count <= _MOST_CAPTIONS and block.parent and block.parent not in holders:
        block = block.parent
    if block.count > _MOST_CAPTIONS or 2 * block.linked > block.size or block.node.css_first("img") is None:
        return None
    return None if _is_furniture(block, layout) else block


def _remove_beyond(text: LexborNode, block: TextBlock, side: str) -> None:
    """What lies before or after the article has no text by now, but may have pictures."""
    node: LexborNode | None = block.node if block.count == 1 else text
    while node is not None and node.tag != "body":
        while (sibling := getattr(node, side)) is not None:
            remove(sibling)
        node = node.parent
