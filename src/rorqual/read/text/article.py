"""Finding a page's article, by a small model. `benchmarks/train_text.py` trains it.

A first, linear model weighs the words and class names of each run of text. From that follows where the prose is, and
decision trees then judge each doubtful run by its place.
"""

import json
import re
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path
from typing import Any

from rorqual.read.text.features import ProseMap
from rorqual.read.text.wording import FirstModel

MODEL_FILE = Path(__file__).with_name("article_model.json")

_LEAST_CHANCE = 0.05  # By the first model, of a run outside the core that is worth a second look.
_LEAST_LOG_ODDS = 0.5
_FIRST_TREES = 14
_SURE = 1.8  # Log odds from the first trees that the others seldom overturn.

# A leaf's value; or a feature's number, a limit, and the trees for up to the limit and beyond it.
DecisionTree = float | list[Any]


class ArticleModel:
    def __init__(self, first: dict[str, Any], trees: Sequence[DecisionTree]) -> None:
        self.first = FirstModel(**first)
        self._first_trees = _compiled(trees[:_FIRST_TREES])
        self._other_trees = _compiled(trees[_FIRST_TREES:])

    def places_in_article(self, layout: ProseMap) -> list[int]:
        places = []
        for place in doubtful_places(layout):
            if layout.is_amid_prose(place):
                places.append(place)
                continue
            features = list(map(float, layout.features(place)))  # Python compares two floats soonest.
            log_odds = self._first_trees(*features)
            if abs(log_odds) < _SURE:
                log_odds += self._other_trees(*features)
            if log_odds > _LEAST_LOG_ODDS:
                places.append(place)
        return places


def _compiled(trees: Sequence[DecisionTree]) -> Callable[..., float]:
    """As one expression they run several times as fast as a walk through lists."""
    total = "+".join(map(_as_code, trees))
    last = max(map(int, re.findall(r"x(\d+)", total)), default=0)
    names = ", ".join(f"x{feature}" for feature in range(last + 1))
    judge: Callable[..., float] = eval(f"lambda {names}, *_: {total}")
    return judge


def _as_code(tree: DecisionTree) -> str:
    if not isinstance(tree, list):
        return f"({float(tree)})"
    feature, limit, low, high = tree
    return f"({_as_code(low)} if x{int(feature)} <= {float(limit)} else {_as_code(high)})"


@cache
def trained_model() -> ArticleModel:
    return ArticleModel(**json.loads(MODEL_FILE.read_bytes()))


def doubtful_places(layout: ProseMap) -> list[int]:
    pairs = enumerate(zip(layout.runs, layout.chances, strict=True))
    return [place for place, (run, chance) in pairs if chance >= _LEAST_CHANCE or layout.is_in_core(run.block)]
