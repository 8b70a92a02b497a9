"""What the model of an article knows of each block: first its words, and then its place among the others."""

import math
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache

from rorqual.read.text.blocks import TextBlock

_NAME_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_WORD = re.compile(r"[^\W\d]+|[©|@»›→]|\d{4}")  # noqa: RUF001
_STOPS = tuple('.!?…。！？"”“’)»')  # noqa: RUF001
_TAGS = {"p": 1, "li": 2, "td": 3, "th": 3, "h1": 4, "h2": 5, "h3": 6, "h4": 7, "h5": 7, "h6": 7, "figcaption": 8}
_AROUND = ("article", "main", "li", "table", "blockquote", "figure", "form", "header", "aside")
_NEAR_LEVELS = 3
_FIRST_WORDS = 12


@lru_cache(maxsize=8192)
def name_words(tag: str, names: str) -> frozenset[str]:
    return frozenset([f"<{tag}>", *(word.lower() for word in _NAME_WORD.findall(names))])


def own_terms(block: TextBlock) -> set[str]:
    """Those of its text. The first model adds up their weights, and those of the names of the elements around it."""
    text = block.text
    size = min(len(text).bit_length(), 10)
    share = 5 if block.is_in_link else 4 * block.linked // len(text)
    words = _WORD.findall(text[:120].lower())[:_FIRST_WORDS]
    kind = "short " if size < 8 else "long "
    return {f"size {size} {share}", f"end {size} {text.endswith(_STOPS)}", *(kind + word for word in words)}


def name_terms(block: TextBlock) -> Iterator[tuple[str, str]]:
    """For training. `FirstModel.scores` gives the sum of the same, with no work for each level."""
    above: TextBlock | None = block
    level = 0
    while above:
        for word in name_words(above.tag, above.names):
            yield "all", word
            if level < _NEAR_LEVELS:
                yield str(level), word
        above = above.parent
        level += 1


class FirstModel:
    def __init__(self, weights: Mapping[str, Mapping[str, float]], bias: float) -> None:
        self._text = weights["text"]
        levels = [weights[kind] for kind in ("all", *map(str, range(_NEAR_LEVELS)))]
        self._names = {word: [level.get(word, 0.0) for level in levels] for word in set().union(*levels)}
        self._bias = bias
        self._of_element = lru_cache(8192)(self._weigh_element)

    def scores(self, blocks: Sequence[TextBlock]) -> dict[TextBlock, tuple[float, float, float]]:
        """For each block with text, log odds: by its words, by the names near it, and by all the names above it."""
        found = {}
        carried: dict[TextBlock | None, tuple[float, float, float]] = {None: (self._bias, 0.0, 0.0)}
        weight_of = self._text.get
        for block in blocks:
            anywhere, own, as_parent, as_grandparent = self._of_element(block.tag, block.names)
            above, from_near, from_parent = carried[block.parent]
            carried[block] = above + anywhere, as_parent + from_parent, as_grandparent
            if block.text:
                words = sum([weight_of(term, 0.0) for term in own_terms(block)])
                found[block] = words, own + from_near, above + anywhere
        return found

    def _weigh_element(self, tag: str, names: str) -> list[float]:
        known = filter(None, map(self._names.get, name_words(tag, names)))
        return list(map(sum, zip([0.0] * (1 + _NEAR_LEVELS), *known, strict=True)))


class ProseMap:
    """Where a page's likely prose is, by the first model."""

    def __init__(
        self, blocks: Sequence[TextBlock], scores: Mapping[TextBlock, tuple[float, float, float]], title: str
    ) -> None:
        self.texts = list(scores)
        self._scores = scores
        self.chances = [1 / (1 + math.exp(-max(-30, sum(score)))) for score in scores.values()]
        self._mass = dict.fromkeys(blocks, 0.0)  # Characters of likely prose, in it and below.
        self._size = dict.fromkeys(blocks, 0)
        self._linked = dict.fromkeys(blocks, 0)
        self._count = dict.fromkeys(blocks, 0)
        self._kinds = Counter[tuple[str, str, int]]()
        self._before = [0.0]  # The mass before each text.
        for block, chance in zip(self.texts, self.chances, strict=True):
            size = len(block.text)
            linked = size if block.is_in_link else block.linked
            mass = chance * min(size - linked, 1500)
            self._mass[block] = mass
            self._size[block] = size
            self._linked[block] = linked
            self._count[block] = 1
            self._kinds[_kind_of(block)] += round(mass)
            self._before.append(self._before[-1] + mass)
        self.whole = self._before[-1] + 1
        for block in reversed(blocks):
            if parent := block.parent:
                self._mass[parent] += self._mass[block]
                self._size[parent] += self._size[block]
                self._linked[parent] += self._linked[block]
                self._count[parent] += self._count[block]
        self._title = set(_WORD.findall(title.lower()))
        self._likeness = [self._likeness_to_title(block) for block in self.texts]
        self.headline = max(range(len(self.texts)), key=self._claim_to_be_headline)
        self.core = max(blocks, key=self._claim_to_be_core)
        self._trace(blocks)

    def features(self, place: int) -> list[float]:
        block = self.texts[place]
        text = block.text
        size = len(text)
        branch, in_core, around, suspects, box = self._paths[block]
        outer = self._paths[box.parent or box][4]
        fork = branch.parent or branch
        return [
            self.chances[place],
            *self._scores[block],
            size,
            1.0 if block.is_in_link else block.linked / size,
            block.links,
            text.endswith(_STOPS),
            text.endswith(("...", "…", "…]")),
            text.endswith(":"),
            text.isupper(),
            _TAGS.get(block.tag, 0),
            block.has_blocks,
            self._likeness[place],
            place - self.headline,
            (self._before[place] - self._before[self.headline]) / self.whole,
            self._before[place] / self.whole,
            self.whole - self._before[place + 1],
            self.whole,
            self._kinds[_kind_of(block)] / self.whole,
            in_core,
            block.depth - self.core.depth,
            block.depth - branch.depth,
            self.core.depth - fork.depth,
            suspects,
            *[around >> bit & 1 for bit in range(len(_AROUND))],
            *self.of_box(box),
            *self.of_box(outer),
            *self.of_box(branch),
            *self._of_neighbour(place - 1, branch),
            *self._of_neighbour(place + 1, branch),
            sum(self.chances[max(0, place - 4) : place]) / 4,
            sum(self.chances[place + 1 : place + 5]) / 4,
        ]

    def is_in_core(self, block: TextBlock) -> bool:
        return self._paths[block][1]

    def is_furniture(self, block: TextBlock) -> bool:
        """Whether its markup, or that of an element around it, says so. What holds the core cannot be."""
        return self._paths[block][3] > 0

    @property
    def has_headline(self) -> bool:
        block = self.texts[self.headline]
        is_early = self._before[self.headline] < self.whole / 2
        return is_early and (self._likeness[self.headline] > 0.4 or (block.tag == "h1" and not block.linked))

    def _trace(self, blocks: Sequence[TextBlock]) -> None:
        """For each block: where it branches off the way to the core, and the nearest element with other text too."""
        spine = set()
        above: TextBlock | None = self.core
        while above:
            spine.add(above)
            above = above.parent
        root = blocks[0]
        self._paths = {root: (root, root is self.core, 0, 0, root)}
        for block in blocks[1:]:
            parent = block.parent or root
            branch, in_core, around, suspects, box = self._paths[parent]
            if block.tag in _AROUND:
                around |= 1 << _AROUND.index(block.tag)
            self._paths[block] = (
                block if parent in spine else branch,
                in_core or block is self.core,
                around,
                suspects + (block.is_suspect and block not in spine),
                parent if self._count[parent] > self._count[block] else box,
            )

    def of_box(self, box: TextBlock) -> tuple[float, ...]:
        size = self._size[box] or 1
        return self._mass[box] / self.whole, self._mass[box] / size, self._linked[box] / size, self._count[box]

    def _of_neighbour(self, place: int, branch: TextBlock) -> tuple[float, ...]:
        if not 0 <= place < len(self.texts):
            return -1, -1, -1, -1
        block = self.texts[place]
        return self.chances[place], len(block.text), _TAGS.get(block.tag, 0), self._paths[block][0] is branch

    def _likeness_to_title(self, block: TextBlock) -> float:
        if not (self._title and 8 < len(block.text) < 250) or (block.tag == "li" and block.linked):
            return 0.0
        words = set(_WORD.findall(block.text.lower()))
        return len(words & self._title) / len(words | self._title)

    def _claim_to_be_headline(self, place: int) -> float:
        block = self.texts[place]
        is_early = self._before[place] < self.whole / 2
        return self._likeness[place] + 0.3 * (block.tag == "h1") + 0.1 * (block.tag == "h2") + 0.2 * is_early

    def _claim_to_be_core(self, block: TextBlock) -> tuple[float, int]:
        """The best balance of prose against other text."""
        mass = self._mass[block]
        return (mass - 0.25 * (self._size[block] - mass) if block.has_blocks or mass > 500 else -math.inf), block.depth


def _kind_of(block: TextBlock) -> tuple[str, str, int]:
    return block.tag, block.names + (block.parent.names if block.parent else ""), block.depth
