"""Cutting a page's tree down to its article."""

from collections.abc import Sequence
from typing import NamedTuple

from selectolax.lexbor import LexborNode

from rorqual.read.text.article import ArticleModel
from rorqual.read.text.blocks import BlockText, TextBlock
from rorqual.read.text.features import ProseMap
from rorqual.read.text.gaps import holders_of, is_furniture, without_gaps
from rorqual.read.text.genre import Genre, is_one_of_many
from rorqual.read.text.survey import remove

_LEAST_ARTICLE = 150  # Characters.
_LEAST_SHARE = 0.25  # Of the text of a page that does not say what it is. With less it may be a list or a thread.
_MENU_ITEM = 20  # Characters, on average.
_MOST_CAPTIONS = 3  # Runs of text beside a picture.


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
    kept = without_gaps(places, layout)
    headline = runs[layout.headline] if layout.has_headline else None
    if headline:
        kept.add(layout.headline)
    _keep_only(kept, layout)
    is_repeated = headline and headline.block.count == 1 and layout.repeats_title
    return Article(headline.block.node if headline and is_repeated else None)


def _is_small_part(size: int, layout: ProseMap) -> bool:
    if size >= _LEAST_SHARE * layout.blocks[0].size:
        return False
    furniture = _within([block for block in layout.blocks if is_furniture(block, layout)], layout.blocks)
    rest = [run for run in layout.runs if run.block not in furniture and not _is_menu(run)]
    return size < _LEAST_SHARE * sum(len(run.text) for run in rest)


def _is_menu(run: BlockText) -> bool:
    return run.is_mostly_links and len(run.nodes) > 1 and len(run.text) < _MENU_ITEM * len(run.nodes)


def _within(tops: Sequence[TextBlock], blocks: Sequence[TextBlock]) -> set[TextBlock]:
    found = set(tops)
    for block in blocks if tops else ():
        if block.parent in found:
            found.add(block)
    return found


def _keep_only(kept: set[int], layout: ProseMap) -> None:
    runs = layout.runs
    holders = holders_of(kept, layout)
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
    return None if is_furniture(block, layout) else block


def _remove_beyond(text: LexborNode, block: TextBlock, side: str) -> None:
    """What lies before or after the article has no text by now, but may have pictures."""
    node: LexborNode | None = block.node if block.count == 1 else text
    while node is not None and node.tag != "body":
        while (sibling := getattr(node, side)) is not None:
            remove(sibling)
        node = node.parent
