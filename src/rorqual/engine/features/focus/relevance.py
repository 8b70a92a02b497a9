"""How relevant a page is to a topic, and how much a link promises.

All that is learnt is counts. So workers add theirs together in any order, and a resumed crawl goes on from the sum.
"""

import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from urllib.parse import unquote

from rorqual.engine.features.focus.terms import RANGE, marked, terms_of
from rorqual.engine.features.focus.wording import Wording
from rorqual.model.records import Lead, Link
from rorqual.policy.order import linked_documents
from rorqual.policy.urls import host_of, target_of

EXAMPLE = 1e9  # The score of a --like page, which goes before all others.

# Counts are kept by number: pages that have a term, links tried that had a clue, and those that led to the topic.
_TRIED = RANGE
_HIT = 2 * RANGE
PAGES, _ALL_TRIED, _ALL_HIT = range(3 * RANGE, 3 * RANGE + 3)

_AROUND = 8  # Terms on each side of an anchor.
_MOST_CLUES = 8  # Of each kind, for one link.
_PROFILE_TERMS = 60
_TITLE_WEIGHT = 3
_ANCHOR = 0.45
_CONTEXT = 0.2
_PARENT = 0.35
_LEARNT = 0.5
_TUNNEL_STEP = 0.02
_DOUBT = 3  # Tries of a clue at which its record counts half.

Vector = Mapping[int, float]


class Classifier:
    def __init__(self, profile: Vector, counts: Mapping[int, int], least_relevance: float) -> None:
        self.profile = profile
        self.counts = Counter(counts)
        self._least = least_relevance
        self.unsaved: Counter[int] = Counter()

    def is_relevant(self, relevance: float | None) -> bool:
        return relevance is not None and relevance >= self._least

    def describe(self, topic: str, examples: Sequence[Wording]) -> dict[int, float]:
        """The profile of a topic: its words, and the heaviest terms of its examples, preferring those they share."""
        vectors = [self._vector(_page_terms(example)) for example in examples]
        having = Counter(term for vector in vectors for term in vector)
        sums = {term: count * sum(vector.get(term, 0.0) for vector in vectors) for term, count in having.items()}
        heaviest = _unit(dict(sorted(sums.items(), key=lambda pair: -pair[1])[:_PROFILE_TERMS]))
        words = _unit(dict.fromkeys(terms_of(topic), 1.0))
        return _unit({term: heaviest.get(term, 0.0) + words.get(term, 0.0) for term in {*heaviest, *words}})

    def read(self, wording: Wording) -> float:
        """Count a page's terms, and return its relevance: the cosine between its TF-IDF vector and the profile."""
        terms = _page_terms(wording)
        self._count([PAGES, *set(terms)])
        return round(self._similarity(terms), 4)

    def learn(self, clues: str, relevance: float) -> None:
        """A link with these clues has led to a page of this relevance."""
        numbers = _parsed(clues)[1]
        self._count([_ALL_TRIED, *(_TRIED + number for number in numbers)])
        if self.is_relevant(relevance):
            self._count([_ALL_HIT, *(_HIT + number for number in numbers)])

    def promise(self, clues: str) -> float:
        """What the link's words suggest, moved by how much better than others the links with its clues have done."""
        prior, numbers = _parsed(clues)
        counts = self.counts
        usual = counts[_ALL_HIT] / max(1, counts[_ALL_TRIED])
        records = [(counts[_HIT + number], tried) for number in numbers if (tried := counts[_TRIED + number])]
        lifts = [(hits - usual * tried) / (tried + _DOUBT) for hits, tried in records]
        return prior + _LEARNT * (max([0.0, *lifts]) + min([0.0, *lifts]))

    def leads(
        self, url: str, links: Iterable[Link], tunnel: int, relevance: float | None, wording: Wording | None
    ) -> dict[str, Lead]:
        """For each link of a page that lies behind `tunnel` irrelevant ones."""
        tunnel = 0 if self.is_relevant(relevance) else tunnel + (relevance is not None)
        inherited = _PARENT * min(1.0, (relevance or 0.0) / (3 * self._least)) - _TUNNEL_STEP * tunnel
        places = _places(wording) if wording else {}
        leads = {}
        for target in linked_documents(url, links):
            path = terms_of(unquote(target_of(target)[:300]))
            options = places.get(target) or [([], [])]
            worth, anchor, context = max((self._worth(text or path, near), text, near) for text, near in options)
            numbers = marked("host", [host_of(target)])
            for kind, terms in (("anchor", anchor), ("path", path), ("near", context)):
                numbers += marked(kind, list(dict.fromkeys(terms))[:_MOST_CLUES])
            clues = " ".join([f"{inherited + worth:.4f}", *(f"{number:x}" for number in numbers)])
            leads[target] = Lead(self.promise(clues), tunnel, clues)
        return leads

    def _worth(self, anchor: list[int], context: list[int]) -> float:
        return _ANCHOR * math.sqrt(self._similarity(anchor)) + _CONTEXT * math.sqrt(self._similarity(context))

    def _similarity(self, terms: list[int]) -> float:
        if self.profile.keys().isdisjoint(terms):
            return 0.0
        return min(1.0, sum(weight * self.profile.get(term, 0.0) for term, weight in self._vector(terms).items()))

    def _vector(self, terms: list[int]) -> dict[int, float]:
        # The rarity is at least 1: in a crawl that goes well, the topic's words are on every page.
        counts = self.counts
        pages = self.counts[PAGES] + 1
        return _unit({term: n * (1 + math.log(pages / (counts[term] + 1))) for term, n in Counter(terms).items()})

    def _count(self, numbers: list[int]) -> None:
        self.counts.update(numbers)
        self.unsaved.update(numbers)


def _page_terms(wording: Wording) -> list[int]:
    return terms_of(wording.title) * _TITLE_WEIGHT + terms_of(" ".join(text for text, _ in wording.passages))


def _places(wording: Wording) -> dict[str, list[tuple[list[int], list[int]]]]:
    """For each target, the terms in each anchor that leads there, and those around it, nearest first."""
    terms: list[int] = []
    spans = []
    for text, target in wording.passages:
        start = len(terms)
        terms += terms_of(text)
        if target:
            spans.append((target, start, len(terms)))
    places: dict[str, list[tuple[list[int], list[int]]]] = {}
    for target, start, end in spans:
        near = (index for step in range(_AROUND) for index in (start - 1 - step, end + step))
        context = [terms[index] for index in near if 0 <= index < len(terms)]
        places.setdefault(target, []).append((terms[start:end], context))
    return places


def _parsed(clues: str) -> tuple[float, list[int]]:
    prior, *numbers = clues.split()
    return float(prior), [int(number, 16) for number in numbers]


def _unit(vector: dict[int, float]) -> dict[int, float]:
    length = math.hypot(*vector.values())
    return {term: weight / length for term, weight in vector.items()}
