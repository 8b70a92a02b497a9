"""What a search gives."""

import dataclasses
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, overload


@dataclass(frozen=True)
class Hit:
    url: str
    title: str | None
    score: float
    snippet: str  # Plain text.
    highlights: tuple[tuple[int, int], ...]  # Each is `snippet[start:end]`.
    time: str
    content_type: str | None
    language: str | None
    source: str | None
    gatherer: str | None
    duplicates: int  # How many other matching pages are folded into this one.
    section: str | None  # The heading above the snippet.
    section_url: str  # `url`, with the fragment that leads there if the page has one.

    def as_dict(self) -> dict[str, Any]:
        return dataclasses.asdict(self) | {"highlights": list(map(list, self.highlights))}


@dataclass(frozen=True)
class Hits(Sequence[Hit]):
    """One page of hits, the best first."""

    hits: tuple[Hit, ...] = ()
    total: int = 0  # On all pages. An estimate if thousands match and duplicates are among them.
    relaxed: bool = False  # A hit need not have all the words: no page had them, or the query is a question.
    corrected: str | None = None  # The query that these answer, if a misspelt word was replaced.
    left_out: int = 0  # Pages that could not be searched, as their records are missing or damaged.

    @overload
    def __getitem__(self, index: int) -> Hit: ...
    @overload
    def __getitem__(self, index: slice) -> Sequence[Hit]: ...
    def __getitem__(self, index: int | slice) -> Hit | Sequence[Hit]:
        return self.hits[index]

    def __iter__(self) -> Iterator[Hit]:
        return iter(self.hits)

    def __len__(self) -> int:
        return len(self.hits)
