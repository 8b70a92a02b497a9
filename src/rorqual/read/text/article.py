"""Cutting a page down to its article, by a small model. `benchmarks/train_text.py` trains it.

A first, linear model weighs each block's words and class names. From that follows where the prose is, and decision
trees then judge each doubtful block by its place.
"""

import json
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from selectolax.lexbor import LexborNode

from rorqual.read.text.blocks import TextBlock, blocks_of
from rorqual.read.text.features import FirstModel, ProseMap
from rorqual.read.text.genre import Genre
from rorqual.read.text.survey import BREAK, CODE_BLOCKS, Survey, remove

MODEL_FILE = Path(__file__).with_name("article_model.json")

_LEAST_CHANCE = 0.03  # By the first model, of a block outside the core that is worth a second look.
_LEAST_ARTICLE = 150  # Characters.
_LEAST_LOG_ODDS = 0.3
_LEAST_SHARE = 0.25  # Of the text of a page that does not say what it is. With less it may be a list or a thread.
_LEAST_CELLS = 6

# A leaf's value; or a feature's number, a limit, and the trees for up to the limit and beyond it.
DecisionTree = float | list[Any]


class ArticleModel:
    def __init__(self, first: dict[str, Any], trees: Sequence[DecisionTree]) -> None:
        self.first = FirstModel(**first)
        # As one expression they run several times as fast as a walk through lists.
        self.judge: Callable[[list[float]], float] = eval("lambda x: " + "+".join(map(_as_code, trees)))


def _as_code(tree: DecisionTree) -> str:
    if not isinstance(tree, list):
        return f"({float(tree)})"
    feature, limit, low, high = tree
    return f"({_as_code(low)} if x[{int(feature)}] <= {float(limit)} else {_as_code(high)})"


@cache
def trained_model() -> ArticleModel:
    return ArticleModel(**json.loads(MODEL_FILE.read_bytes()))


def doubtful_places(layout: ProseMap) -> list[int]:
    pairs = enumerate(zip(layout.texts, layout.chances, strict=True))
    return [place for place, (block, chance) in pairs if chance >= _LEAST_CHANCE or layout.is_in_core(block)]


class Article(NamedTuple):
    headline: LexborNode | None  # If it only repeats the page's title.


def cut_to_article(body: LexborNode, survey: Survey, title: str, genre: Genre, model: ArticleModel) -> Article | None:
    """None, with the page as it was, if it has no article."""
    blocks = blocks_of(body, survey)
    scores = model.first.scores(blocks)
    if not scores:
        return None
    layout = ProseMap(blocks, scores, title)
    places = doubtful_places(layout)
    kept = {layout.texts[place] for place in places if model.judge(layout.features(place)) > _LEAST_LOG_ODDS}
    size = sum(len(block.text) for block in kept)
    rest = sum(len(block.text) for block in layout.texts if not (block.is_menu or layout.is_furniture(block)))
    if size < _LEAST_ARTICLE or (genre == Genre.UNKNOWN and size < _LEAST_SHARE * rest):
        return None
    kept.update(list(_structures(blocks, layout, kept)))
    headline = layout.texts[layout.headline] if layout.has_headline else None
    if headline:
        kept.add(headline)
    _keep_only(kept, blocks)
    is_repeated = headline and not headline.has_blocks and _letters(headline.text) in _letters(title)
    return Article(headline.node if headline and is_repeated else None)


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, text.casefold()))


def _structures(blocks: list[TextBlock], layout: ProseMap, kept: set[TextBlock]) -> Iterator[TextBlock]:
    """The code, tables and pictures in the article. They are no prose, which is all that the model knows."""
    places = [place for place, block in enumerate(blocks) if block in kept]
    whole: set[TextBlock | None] = set()
    for place, block in enumerate(blocks):
        is_within = places[0] <= place <= places[-1]
        if block.parent not in whole:
            if not (layout.is_in_core(block) or is_within) or layout.is_furniture(block):
                continue
            if is_within and not block.text and not block.is_in_link and _shows_picture(block):
                yield block
            if block.tag not in CODE_BLOCKS and not (block.tag == "table" and _is_data_table(block, layout)):
                continue
        whole.add(block)
        yield block


def _shows_picture(block: TextBlock) -> bool:
    nodes = block.loose if block.has_blocks else [block.node]
    return any(node.is_element_node and node.css_first("img") is not None for node in nodes)


def _is_data_table(table: TextBlock, layout: ProseMap) -> bool:
    """As opposed to one that lays the page out."""
    _, _, linked_share, cells = layout.of_box(table)
    return cells >= _LEAST_CELLS and linked_share < 0.6 and table.node.css_first("td table, td h1, td h2, form") is None


def _keep_only(kept: set[TextBlock], blocks: list[TextBlock]) -> None:
    holders = set(kept)
    for block in reversed(blocks):
        if block in holders and block.parent:
            holders.add(block.parent)
    for block in blocks:
        if block not in holders:
            if block.parent in holders:
                remove(block.node)
        elif block not in kept and block.text:
            for node in block.loose:
                if node.text_content != BREAK:
                    remove(node)
