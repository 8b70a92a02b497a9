"""What the second model of an article knows of each run of text: its place among the others."""

import math
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import accumulate, islice, takewhile

from rorqual.read.text.blocks import BlockText, TextBlock
from rorqual.read.text.survey import HEADINGS
from rorqual.read.text.wording import STOPS, Score

_WORD = re.compile(r"\w+")
_TAGS = {"p": 1, "ul": 2, "ol": 2, "td": 3, "th": 3, "h1": 4, "h2": 5, "h3": 6, "h4": 7, "h5": 7, "h6": 7}
_TAGS |= {"figcaption": 8, "button": 9}
_AROUND = {"article": 1, "ul": 2, "ol": 2, "table": 4, "figure": 8, "aside": 16, "footer": 16, "nav": 16}
_MOST_MASS = 1500  # Of one run.
_START = 40  # Characters by which a text is known again.
_PLAIN_PROSE = 0.85
_SMALL_CORE = 4  # Runs of text. Such a core may be only an introduction.
_MOST_LEVELS = 20  # That are looked at above a block, or a deep page would take quadratic time.
_SURE_HEADLINE = 0.8
_NO_NEIGHBOUR = (-1, -1, -1, -1)

# Where a block branches off the way to the core, whether it is in the core, the bits of the elements around it, and
# the nearest of those with other text too.
_Path = tuple[TextBlock, bool, int, TextBlock]


class ProseMap:
    """Where a page's likely prose is, by the first model. A run's `mass` is its size times its chance of being that."""

    def __init__(
        self, blocks: Sequence[TextBlock], runs: Sequence[BlockText], scores: Sequence[Score], title: str, summary: str
    ) -> None:
        self.blocks = blocks
        self.runs = runs
        self.chances = [1 / (1 + math.exp(-total)) if total > -30 else 0.0 for total in map(sum, scores)]
        self._scores = scores
        self._summary = summary
        self._kinds: dict[tuple[str, str, int], float] = {}
        masses = self._add_up(blocks)
        self._before = list(accumulate(masses, initial=0.0))  # The mass before each run.
        self._whole = self._before[-1] + 1
        self._repeats = Counter([run.text for run in runs])
        self._title = set(_WORD.findall(title.lower()))
        self.headline, self._likeness = self._find_headline()
        self._core = _core_of(blocks)
        self.spine = set(_self_and_ancestors(self._core))
        self._paths = self._trace(blocks)
        self._best = scores[masses.index(max(masses))]
        self._headings = list(accumulate((place * (run.block.tag in HEADINGS) for place, run in enumerate(runs)), max))

    def features(self, place: int) -> list[float]:
        run = self.runs[place]
        block = run.block
        text = run.text
        size = len(text)
        whole = self._whole
        chances = self.chances
        before = self._before
        branch, in_core, around, box = self._paths[block]
        outer = self._paths[box.parent or box][3]
        words, near, above = self._scores[place]
        heading = self._headings[place]
        return [
            chances[place],
            words,
            near,
            above,
            near - self._best[1],
            above - self._best[2],
            size,
            run.linked / size,
            size / len(run.nodes),
            text.count(","),
            text.endswith(STOPS),
            self._repeats[text],
            size > _START and text[:_START] in self._summary,
            _TAGS.get(block.tag, 0),
            place - self.headline,
            self._likeness,
            (before[place] - before[self.headline]) / whole,
            before[place] / whole,
            whole - before[place + 1],
            whole,
            self._kinds.get(_kind_of(block), 0.0) / whole,
            in_core,
            block.depth - self._core.depth,
            block.depth - branch.depth,
            self._core.depth - branch.depth,
            place - heading,
            self._scores[heading][0],
            chances[heading],
            around & 1,
            around & 2,
            around & 4,
            around & 8,
            around & 16,
            *self._of_box(box),
            *self._of_box(outer),
            *self._of_box(branch),
            *self._of_neighbour(place - 1, branch),
            *self._of_neighbour(place + 1, branch),
            sum(chances[max(0, place - 4) : place]),
            sum(chances[place + 1 : place + 5]),
        ]

    def is_in_core(self, block: TextBlock) -> bool:
        return self._paths[block][1]

    def is_near_core(self, block: TextBlock) -> bool:
        """In it, or in an element right beside it."""
        branch, in_core, _, _ = self._paths[block]
        return in_core or (branch.parent is self._core.parent and self._core.count < _SMALL_CORE)

    def following_in_box(self, place: int, end: int) -> list[int]:
        """The places after a run and before `end`, as far as they share the nearest element with other text too."""
        box = self._paths[self.runs[place].block][3]

        def is_in_box(other: int) -> bool:
            return box in islice(_self_and_ancestors(self.runs[other].block), _MOST_LEVELS)

        return list(takewhile(is_in_box, range(place + 1, end)))

    def is_amid_prose(self, place: int) -> bool:
        """Whether it and its neighbours are so plainly the core's paragraphs that the trees need not be asked."""
        near = self.chances[place - 1 : place + 2]
        return len(near) == 3 and min(near) > _PLAIN_PROSE and self.runs[place].block.parent is self._core

    def score_of_words(self, place: int) -> float:
        return self._scores[place][0]

    def way_from_spine(self, block: TextBlock) -> Iterator[TextBlock]:
        """The block and those around it that do not hold the core."""
        return takewhile(lambda each: each not in self.spine, islice(_self_and_ancestors(block), _MOST_LEVELS))

    @property
    def has_headline(self) -> bool:
        run = self.runs[self.headline]
        is_early = self._before[self.headline] < self._whole / 2
        return is_early and (self.repeats_title or (run.block.tag == "h1" and not run.linked))

    @property
    def repeats_title(self) -> bool:
        """Whether the headline does."""
        words = _WORD.findall(self.runs[self.headline].text.lower())
        is_heading = self.runs[self.headline].block.tag in HEADINGS
        return self._likeness > 0.4 or (is_heading and self._title.issuperset(words))

    def _add_up(self, blocks: Sequence[TextBlock]) -> list[float]:
        """Gives each block its figures, and returns the mass of each run."""
        masses = []
        for run, chance in zip(self.runs, self.chances, strict=True):
            block = run.block
            size = len(run.text)
            mass = chance * (size - run.linked if size < _MOST_MASS else _MOST_MASS * (1 - run.linked / size))
            masses.append(mass)
            block.mass += mass
            block.size += size
            block.linked += run.linked
            block.count += 1
            if mass > 1:
                kind = _kind_of(block)
                self._kinds[kind] = self._kinds.get(kind, 0.0) + mass
        for block in reversed(blocks):
            if parent := block.parent:
                parent.mass += block.mass
                parent.size += block.size
                parent.linked += block.linked
                parent.count += block.count
        return masses

    def _trace(self, blocks: Sequence[TextBlock]) -> dict[TextBlock, _Path]:
        core = self._core
        spine = self.spine
        root = blocks[0]
        paths = {root: (root, root is core, 0, root)}
        for block in blocks:
            if parent := block.parent:
                branch, in_core, around, box = paths[parent]
                paths[block] = (
                    block if parent in spine else branch,
                    in_core or block is core,
                    around | _AROUND.get(block.tag, 0),
                    parent if parent.count > block.count else box,
                )
        return paths

    def _of_box(self, box: TextBlock) -> tuple[float, ...]:
        return box.mass / self._whole, box.mass / box.size, box.linked / box.size, box.count

    def _of_neighbour(self, place: int, branch: TextBlock) -> tuple[float, ...]:
        if not 0 <= place < len(self.runs):
            return _NO_NEIGHBOUR
        run = self.runs[place]
        return self.chances[place], len(run.text), _TAGS.get(run.block.tag, 0), self._paths[run.block][0] is branch

    def _find_headline(self) -> tuple[int, float]:
        """Its place, and how like the title it is. It comes before most of the prose."""
        best = (0, 0.0)
        best_claim = 0.0
        for place, run in enumerate(self.runs):
            if self._before[place] > 0.7 * self._whole:
                break
            tag = run.block.tag
            may_be = tag in HEADINGS or (len(run.text) > 8 and not run.linked and best_claim <= _SURE_HEADLINE)
            if not may_be or len(run.text) >= 250:
                continue
            words = set(_WORD.findall(run.text.lower()))
            likeness = len(words & self._title) / (len(words | self._title) or 1)
            claim = likeness + 0.3 * (tag == "h1") + 0.1 * (tag == "h2") - 0.2 * self._before[place] / self._whole
            if claim > best_claim:
                best = place, likeness
                best_claim = claim
        return best


def _self_and_ancestors(block: TextBlock | None) -> Iterator[TextBlock]:
    while block:
        yield block
        block = block.parent


def _core_of(blocks: Sequence[TextBlock]) -> TextBlock:
    """The block with the best balance of prose against other text. Of several that hold the same, the innermost."""
    holders = [block for block in reversed(blocks) if block.count > 1 or block.mass > 500]
    return max(holders, key=lambda block: 5 * block.mass - block.size, default=blocks[0])


def _kind_of(block: TextBlock) -> tuple[str, str, int]:
    return block.tag, block.names + (block.parent.names if block.parent else ""), block.depth
