"""A synthetic web as uneven as the real one: in its hosts' sizes, in its pages' links, and in where its topics lie.

Each host is a tree of sections. A section is about one topic, and half of them lie behind one or two pages about
nothing. Further links copy the targets of earlier ones, so that pages with many links get more.
"""

import random
from dataclasses import dataclass, field

from rorqual.lab.known_web import KnownTopic, KnownWeb
from rorqual.lab.messages import NOT_FOUND, Reply
from rorqual.lab.words import prose

_TOPICS = 12
_TOPIC_WORDS = 20
_WORDS_TYPED = 3
_SECTION = (8, 40)  # Pages.
_FURTHER_LINKS = 5
_COPIED = 0.7  # The share of further links that copy a target.
_ON_TOPIC = 0.4  # The share of links that stay with the page's topic.
_ON_HOST = 0.3  # The share that stay with its host.
_TOPICAL_ANCHORS = 0.5  # The share of anchors with a word of their target's topic.
_OWN_WORDS = 0.2  # The share of a text that is from its own topic.
_STRAY_WORDS = 0.03  # The share from any topic.


@dataclass
class _SkewedPage:
    host: int
    topic: int | None
    targets: list[str] = field(default_factory=list)


class SkewedWeb(KnownWeb):
    def __init__(self, seed: int, pages: int, hosts: int = 20, latency: float = 0.0) -> None:
        hosts = max(1, min(hosts, pages // 10))
        super().__init__(hosts, latency)
        self._seed = seed
        self._draw = random.Random(seed)
        self._words = [prose((seed, "topic", topic), _TOPIC_WORDS).split() for topic in range(_TOPICS)]
        self._pages: dict[str, _SkewedPage] = {}
        whole = sum(1 / place for place in range(1, hosts + 1))
        sizes = [max(2, round(pages / place / whole)) for place in range(1, hosts + 1)]
        self._draw.shuffle(sizes)
        self.seeds = [self._grow_host(host, size) for host, size in enumerate(sizes)]
        self._add_further_links()
        self.links = {url: [t for t in dict.fromkeys(page.targets) if t != url] for url, page in self._pages.items()}

    def topics(self) -> list[KnownTopic]:
        """Those that have pages. The words are a topic's three commonest."""
        pages = [frozenset(url for url, page in self._pages.items() if page.topic == n) for n in range(_TOPICS)]
        return [
            KnownTopic(f"topic {n}", " ".join(self._words[n][:_WORDS_TYPED]), pages[n])
            for n in range(_TOPICS)
            if pages[n]
        ]

    def reply(self, url: str) -> Reply:
        if url not in self._pages:
            return NOT_FOUND
        page = self._pages[url]
        draw = random.Random(f"{self._seed} {page.host} {url.rpartition('/')[2]}")
        parts = [
            f"<!doctype html><title>{self._text(draw, page.topic, 4)}</title><p>{self._text(draw, page.topic, 120)}"
        ]
        for target in self.links[url]:
            topic = self._pages[target].topic if draw.random() < _TOPICAL_ANCHORS else None
            anchor = f"{prose(draw.random(), 1)} {'' if topic is None else self._word(draw, topic)}"
            parts.append(
                f'<p>{self._text(draw, topic, 6)} <a href="{target}">{anchor}</a> {self._text(draw, topic, 6)}'
            )
        return Reply("".join(parts))

    def _word(self, draw: random.Random, topic: int) -> str:
        return draw.choices(self._words[topic], [1 / place for place in range(1, _TOPIC_WORDS + 1)])[0]

    def _text(self, draw: random.Random, topic: int | None, length: int) -> str:
        words = prose(draw.random(), length).split()
        for index in range(length):
            chance = draw.random()
            if chance < _STRAY_WORDS:
                words[index] = self._word(draw, draw.randrange(_TOPICS))
            elif topic is not None and chance < _STRAY_WORDS + _OWN_WORDS:
                words[index] = self._word(draw, topic)
        return " ".join(words)

    def _grow_host(self, host: int, size: int) -> str:
        draw = self._draw
        end = len(self._pages) + size
        home = self._add(host, None, None)
        while len(self._pages) < end:
            entrance = home
            for _ in range(min(draw.choice((0, 0, 1, 2)), end - len(self._pages) - 1)):
                entrance = self._add(host, None, entrance)
            topic = draw.randrange(_TOPICS)
            section = [self._add(host, topic, entrance)]
            for _ in range(min(draw.randint(*_SECTION), end - len(self._pages))):
                section.append(self._add(host, topic, draw.choice(section)))
        return home

    def _add(self, host: int, topic: int | None, parent: str | None) -> str:
        url = f"{self.origins[host]}/{len(self._pages) if parent else ''}"
        self._pages[url] = _SkewedPage(host, topic)
        if parent:
            self._pages[parent].targets.append(url)
        return url

    def _add_further_links(self) -> None:
        draw = self._draw
        members: dict[object, list[str]] = {}
        for url, page in self._pages.items():
            for group in (("topic", page.topic), ("host", page.host), "all"):
                members.setdefault(group, []).append(url)
        chosen: dict[object, list[str]] = {group: [] for group in members}
        for page in draw.sample(list(self._pages.values()), len(self._pages)):
            for _ in range(draw.randint(0, 2 * _FURTHER_LINKS)):
                groups: list[object] = [("topic", page.topic), ("host", page.host), "all"]
                among = draw.choices(groups, [_ON_TOPIC, _ON_HOST, 1 - _ON_TOPIC - _ON_HOST])[0]
                target = draw.choice(chosen[among] if chosen[among] and draw.random() < _COPIED else members[among])
                chosen[among].append(target)
                page.targets.append(target)
