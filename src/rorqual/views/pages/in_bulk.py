"""One function over many pages, for exports: on all cores if there are enough of them."""

import itertools
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, suppress
from functools import partial
from typing import Generic, NamedTuple, TypeVar

from rorqual.read.response import bytes_to_read
from rorqual.store.archive.reader import DamagedRecord
from rorqual.store.storage import Storage
from rorqual.views.pages import readers
from rorqual.views.pages.page import Page, Source

T = TypeVar("T")


class Found(NamedTuple, Generic[T]):
    value: T


def read_all(pages: Iterable[Page], read: Callable[[Page], T]) -> Iterator[tuple[Page, Found[T] | None]]:
    """Each page in order, with None if its record is damaged or it defeated its reader. `read` must be picklable."""
    rest = iter(pages)
    first = list(itertools.islice(rest, readers.PARALLEL_FROM))
    location = first[0].location_of_collection if first and len(first) == readers.PARALLEL_FROM else None
    everything = itertools.chain(_emptying(first), rest)
    if location is None:
        yield from ((page, _tried(read, page)) for page in everything)
        return
    batches, ahead = itertools.tee(readers.in_tasks(everything))
    tasks = ([page.detached() for page in batch if _is_work(page)] for batch in ahead)
    with closing(readers.ReaderPool(partial(readers.over_storage, location, partial(_reader, read)))) as pool:
        for results, batch in zip(pool.read(tasks), batches, strict=True):
            results.reverse()
            for page in _emptying(batch):
                yield page, results.pop() if _is_work(page) else _tried(read, page)


def _reader(read: Callable[[Page], T], storage: Storage) -> readers.Reader[Page, Found[T] | None]:
    source = Source(storage.catalog, storage.archive)
    return lambda task: [_tried(read, source.attach(page)) for page in _emptying(task)]


def _tried(read: Callable[[Page], T], page: Page) -> Found[T] | None:
    with readers.going_past(page.url), suppress(DamagedRecord):
        return Found(read(page))
    return None


def _is_work(page: Page) -> bool:
    """Sending any other page away would cost more than reading it."""
    return bool(page.warc and bytes_to_read(page.content_type, False))


def _emptying(pages: list[Page]) -> Iterator[Page]:
    """A page that has been read holds its whole body, so the list must not keep it."""
    pages.reverse()
    while pages:
        yield pages.pop()
