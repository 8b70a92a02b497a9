"""A web whose every page and link is known, and the scores of a crawl of it, from the server's log."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Sequence
from itertools import accumulate
from typing import NamedTuple

from rorqual.lab.messages import Reply, Request
from rorqual.lab.server import Server

_DAMPING = 0.85


class KnownTopic(NamedTuple):
    name: str
    words: str
    pages: frozenset[str]


class KnownWeb(Server, ABC):
    seeds: list[str]
    links: dict[str, list[str]]  # For each page that the seeds lead to, the other pages that it links to.

    def __init__(self, hosts: int, latency: float) -> None:
        super().__init__(self._respond, hosts)
        self._latency = latency
        self.origins = [f"http://127.0.0.1:{port}" for port in self.ports]
        self.bytes_sent = 0

    @abstractmethod
    def reply(self, url: str) -> Reply: ...

    def _respond(self, request: Request) -> Reply:
        message = self.reply(self.origins[request.listener] + request.target).message()
        self.bytes_sent += len(message)
        return Reply(raw=[self._latency, message] if self._latency else [message])

    def clear_log(self) -> None:
        self.log.clear()
        self.bytes_sent = 0

    def fetched(self) -> list[str]:
        """The pages asked for, in order, each once."""
        return list(dict.fromkeys(hit.url for hit in self.log if hit.url in self.links))

    def page_ranks(self) -> dict[str, float]:
        """The true ranks. Worked out here, so that a bug in the crawler's PageRank cannot be in its judge too."""
        ranks = dict.fromkeys(self.links, 1 / len(self.links))
        for _ in range(60):
            passed = dict.fromkeys(ranks, 0.0)
            for page, targets in self.links.items():
                for target in targets:
                    passed[target] += _DAMPING * ranks[page] / len(targets)
            rest = (1 - sum(passed.values())) / len(ranks)
            ranks = {page: rank + rest for page, rank in passed.items()}
        return ranks


class Retrieval(NamedTuple):
    precision: float
    recall: float
    f_score: float


def retrieval(fetched: Sequence[str], relevant: Collection[str]) -> list[Retrieval]:
    """After each page."""
    hits = enumerate(accumulate(int(url in relevant) for url in fetched), 1)
    return [Retrieval(hit / count, hit / len(relevant), 2 * hit / (count + len(relevant))) for count, hit in hits]


def curve(values: Sequence[float], points: int = 200) -> list[tuple[float, float]]:
    """Values after each page, thinned for a plot."""
    step = max(1, len(values) // points)
    return [(count, value) for count, value in enumerate(values, 1) if count % step == 0 or count == len(values)]
