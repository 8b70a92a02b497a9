"""Filling in which pages are duplicates or soft 404s."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import closing

from rorqual.views.indexes.follow.follower import Follower
from rorqual.views.indexes.similar import Similar
from rorqual.views.pages.losses import Losses, Rows
from rorqual.views.pages.page import Page, Source
from rorqual.views.pages.soft_404 import Soft404s


def with_marks(source: Source, follower: Callable[[], Follower], pages: Iterable[Page]) -> Rows[Page]:
    """The index is opened, and catches up, only when the first page is asked for."""
    losses = Losses()

    def marked() -> Iterator[Page]:
        soft_404s = Soft404s(source, losses)
        with closing(Similar(follower())) as duplicates:
            for page in pages:
                duplicates.mark(page)
                soft_404s.mark(page)
                if duplicates.could_not_read(page):
                    losses.add(page.url)
                yield page

    return Rows(marked(), losses)
