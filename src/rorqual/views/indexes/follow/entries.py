"""A stretch of the log as an index gets it, with the pages that it names."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

from rorqual.model.records import Logged, Place
from rorqual.model.request_key import address_of
from rorqual.views.indexes.follow.build import Build
from rorqual.views.indexes.follow.examining import Examiner, Examiners, Found, Known
from rorqual.views.indexes.follow.page_reader import PageReader
from rorqual.views.indexes.follow.second_look import Provisional


@dataclass
class Entries:
    logged: Sequence[Logged]
    again: Sequence[str]  # URLs whose records may be readable now, or that the crawl has learnt more about.
    end: int  # The entry at which this catching up ends.
    backlog: int  # About how many entries and URLs it takes in all.
    examiners: Examiners
    build: Build
    provisional: Provisional | None

    @property
    def reader(self) -> PageReader:
        return self.examiners.reader

    def urls(self, among: Iterable[Logged] | None = None) -> list[str]:
        """Those that may have changed, each once."""
        named = (address_of(each.capture.url) for each in (self.logged if among is None else among))
        return list(dict.fromkeys([*self.again, *named]))

    def examined(
        self, kind: type[Examiner[Known, Found]], asked: Mapping[str, Known]
    ) -> Iterator[tuple[str, Found | None]]:
        """What it finds at each URL, in order, or None if a page defeated it. Damage is noted as by `reading`."""
        if self.provisional:
            self.provisional.note(asked)
        for url, found, damaged in self.examiners.run(kind, asked, self.backlog):
            self.build.set_damage(url, damaged)
            yield url, found

    def doubt(self, url: str) -> None:
        """What was examined there depends on what the crawl may yet learn, so it comes `again` when a call ends."""
        if self.provisional:
            self.provisional.doubt(url)

    @contextmanager
    def reading(self, url: str) -> Iterator[set[Place]]:
        """If a record cannot be read in here, the URL comes `again` once it can."""
        damaged = self.reader.watch()
        yield damaged
        self.build.set_damage(url, damaged)
