"""The first model of an article: a weight for each word of a text, and for each word in the names around it."""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import repeat

from rorqual.read.text.blocks import BlockText, TextBlock

STOPS = tuple('.!?…。！？"”“’)»')  # noqa: RUF001

_NAME_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_NEAR_LEVELS = 3
_FIRST_WORDS = 14
_SHORT = 128  # Characters. A word means one thing in a label, and another in a paragraph.
_ZEROS = repeat(0.0)

Score = tuple[float, float, float]  # Log odds: by the text, by the names near it, and by all the names above it.


def terms_of(run: BlockText) -> Iterator[tuple[str, str]]:
    """For training. `FirstModel.scores` gives the sum of their weights, with no work for each level."""
    yield "shape", _shape_of(run)
    for word in _words_of(run.text):
        yield "short" if len(run.text) < _SHORT else "long", word
    above: TextBlock | None = run.block
    level = 0
    while above:
        for word in _name_words(above.tag, above.names):
            yield "all", word
            if level < _NEAR_LEVELS:
                yield str(level), word
        above = above.parent
        level += 1


class FirstModel:
    def __init__(self, weights: Mapping[str, Mapping[str, float]], bias: float) -> None:
        self._shape = weights["shape"].get
        self._short = weights["short"].get
        self._long = weights["long"].get
        levels = [weights[kind] for kind in ("all", *map(str, range(_NEAR_LEVELS)))]
        self._names = {word: [level.get(word, 0.0) for level in levels] for word in set().union(*levels)}
        self._bias = bias
        self._of_element = lru_cache(8192)(self._weigh_element)

    def scores(self, blocks: Sequence[TextBlock], runs: Sequence[BlockText]) -> list[Score]:
        # By all names; by the near ones; and what the near ones give to its children and to its grandchildren.
        carried: dict[TextBlock | None, tuple[float, float, float, float]] = {None: (self._bias, 0.0, 0.0, 0.0)}
        for block in blocks:
            anywhere, own, as_parent, as_grandparent = self._of_element(block.tag, block.names)
            above, _, for_child, for_grandchild = carried[block.parent]
            carried[block] = above + anywhere, own + for_child, as_parent + for_grandchild, as_grandparent
        found = []
        for run in runs:
            above, near, _, _ = carried[run.block]
            weight_of = self._short if len(run.text) < _SHORT else self._long
            words = sum(map(weight_of, _words_of(run.text), _ZEROS), self._shape(_shape_of(run), 0.0))
            found.append((words, near, above))
        return found

    def _weigh_element(self, tag: str, names: str) -> tuple[float, float, float, float]:
        anywhere = own = as_parent = as_grandparent = 0.0
        for weights in filter(None, map(self._names.get, _name_words(tag, names))):
            anywhere += weights[0]
            own += weights[1]
            as_parent += weights[2]
            as_grandparent += weights[3]
        return anywhere, own, as_parent, as_grandparent


def _name_words(tag: str, names: str) -> set[str]:
    return {f"<{tag}>", *map(str.lower, _NAME_WORD.findall(names))}


def _words_of(text: str) -> list[str]:
    return text[:_SHORT].lower().split(None, _FIRST_WORDS)[:_FIRST_WORDS]


def _shape_of(run: BlockText) -> str:
    size = len(run.text)
    return _shape(size.bit_length(), 3 * run.linked // size, run.text.endswith(STOPS))


@lru_cache(maxsize=256)
def _shape(size: int, linked_thirds: int, is_sentence: bool) -> str:
    return f"{min(size, 10)} {linked_thirds} {is_sentence:d}"
