"""A row of the table of URLs."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from rorqual.model.outcomes import is_failure
from rorqual.model.records import UNLINKED, Entry
from rorqual.model.request_key import address_of, method_of
from rorqual.model.units import format_moment
from rorqual.policy.history import is_conclusive
from rorqual.store.catalog import Catalog
from rorqual.views.indexes.overview.facts import kind_after, result_of
from rorqual.views.pages.guesses import is_guess
from rorqual.views.pages.history import History, is_tried, last_answer

_ROWS_PER_READ = 1000


@dataclass(frozen=True)
class ListedUrl:
    """`outcome`, `status`, `detail` and `failed` tell of its latest visit, and the rest of its last answer.

    `via` led to it. What is unknown is None, as is the depth of what no link leads to.
    """

    url: str
    result: str
    kind: str | None
    role: str
    outcome: str
    status: int | None
    failed: bool
    detail: str | None
    via: str | None
    depth: int | None
    method: str
    title: str | None = None
    content_type: str | None = None
    size: int | None = None
    elapsed: float | None = None
    time: str | None = None
    location: str | None = None


def rows_of(catalog: Catalog, keys: Sequence[str]) -> Iterator[ListedUrl]:
    for start in range(0, len(keys), _ROWS_PER_READ):
        some = keys[start : start + _ROWS_PER_READ]
        entries = catalog.urls.get_many(some)
        heads = [entry.capture or 0 for entry in entries.values() if is_tried(entry)]
        histories = catalog.captures.histories(heads, lambda so_far: is_conclusive(so_far[-1].capture))
        for entry in filter(None, map(entries.get, some)):
            if entry.outcome != "forgotten":
                yield _row(catalog, entry, histories.get(entry.capture or 0))


def _row(catalog: Catalog, entry: Entry, history: History | None) -> ListedUrl:
    last = last_answer(history) if history else None
    answer = (
        (last.title, last.content_type, last.size, last.elapsed, format_moment(last.time), last.location)
        if last
        else ()
    )
    return ListedUrl(
        address_of(entry.url),
        result_of(last) if last else entry.outcome,
        kind_after(entry, last) if last else None,
        str(entry.shown_role),
        entry.outcome,
        entry.status,
        is_failure(entry.outcome, entry.status) and not is_guess(catalog, entry),
        entry.detail,
        entry.via and address_of(entry.via),
        entry.depth if entry.depth < UNLINKED else None,
        method_of(entry.url),
        *answer,
    )
