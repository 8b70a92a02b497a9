"""Going on past damaged records, and keeping the URLs that they cost."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import TypeVar

from rorqual.store.archive.reader import DamagedRecord
from rorqual.views.pages.page import Page

T = TypeVar("T")


class Losses:
    def __init__(self) -> None:
        self._urls: dict[str, None] = {}

    @property
    def urls(self) -> list[str]:
        return list(self._urls)

    def add(self, url: str) -> None:
        self._urls[url] = None

    @contextmanager
    def noting(self, url: str) -> Iterator[None]:
        """A damaged record ends the block, and is put down to this URL."""
        try:
            yield
        except DamagedRecord:
            self.add(url)


class Rows(Iterator[T]):
    """An iterator whose `damaged` lists the URLs whose records could not be read so far."""

    def __init__(self, rows: Iterator[T], losses: Losses) -> None:
        self._rows = rows
        self._losses = losses

    @property
    def damaged(self) -> list[str]:
        return self._losses.urls

    def __next__(self) -> T:
        return next(self._rows)


def read_each(pages: Iterable[Page], read: Callable[[Page], T | None]) -> Rows[T]:
    """What `read` makes of each page that it can read, unless that is None."""
    losses = Losses()

    def rows() -> Iterator[T]:
        for page in pages:
            row = None
            with losses.noting(page.url):
                row = read(page)
            if row is not None:
                yield row

    return Rows(rows(), losses)
