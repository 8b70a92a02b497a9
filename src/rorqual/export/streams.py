"""The exports that are otherwise a named file or a folder, each written to one stream that cannot seek."""

import time
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import IO

from rorqual.export.llms import write_llms
from rorqual.export.markdown.pages import zip_markdown
from rorqual.export.mirror import zip_mirror
from rorqual.export.screenshots import screenshots_of, zip_screenshots
from rorqual.export.warc.files import about
from rorqual.export.warc.wacz import write_wacz
from rorqual.export.warc.writer import WarcExport, selected_captures
from rorqual.model.records import Capture
from rorqual.model.settings import Settings
from rorqual.model.vocabulary import Role
from rorqual.store.archive.checker import RecordChecker
from rorqual.store.scratch import ScratchSet, scratch, scratch_set
from rorqual.store.storage import Storage
from rorqual.views.pages import parameters
from rorqual.views.pages.losses import Losses
from rorqual.views.pages.needs import add_needs
from rorqual.views.pages.page import Source
from rorqual.views.pages.selection import Selection, select_pages


class StreamedExports:
    """Of all URLs, or of those `among` some. Each method returns the URLs whose records could not be read."""

    def __init__(self, storage: Storage, settings: Settings, among: ScratchSet | None) -> None:
        self._storage = storage
        self._source = Source(storage.catalog, storage.archive, storage.absolute_location)
        self._about = about(settings)
        self._cleaned = partial(parameters.cleaned, storage.catalog, settings)
        self._among = among
        self._selection = Selection(among=among)

    def warc(self, out: IO[bytes]) -> list[str]:
        losses = Losses()
        with self._captures() as captures, scratch() as memory:
            export = WarcExport(self._storage, out, "archive.warc.gz", self._about, memory, losses)
            for capture, role in captures:
                export.add(capture, role)
        return losses.urls

    def wacz(self, out: IO[bytes]) -> list[str]:
        losses = Losses()
        with self._captures() as captures:
            write_wacz(self._storage, captures, out, self._about, losses)
        return losses.urls

    def mirror(self, out: IO[bytes]) -> list[str]:
        with zipfile.ZipFile(out, "w") as package:
            return zip_mirror(self._source, package, self._selection, self._cleaned).damaged

    def markdown(self, out: IO[bytes]) -> list[str]:
        with zipfile.ZipFile(out, "w") as package:
            return zip_markdown(self._source, package, self._selection).damaged

    def screenshots(self, out: IO[bytes]) -> list[str]:
        shots = screenshots_of(select_pages(self._source, self._selection))
        with zipfile.ZipFile(out, "w") as package:
            zip_screenshots(shots, package)
        return shots.damaged

    def llms(self, out: IO[bytes], *, full: bool = False) -> list[str]:
        losses = Losses()
        write_llms(self._source, out, self._selection, losses, full=full)
        return losses.urls

    def unreadable(self, seconds: float) -> list[str]:
        """The URLs with damaged records, among as many as can be checked in that time. Nothing is parsed."""
        deadline = time.monotonic() + seconds
        checker = RecordChecker(self._storage.archive)
        urls = []
        for page in select_pages(self._source, self._selection):
            capture = page.capture
            if (
                capture
                and capture.warc
                and not checker.has_response(self._storage.catalog.captures.response_of(capture))
            ):
                urls.append(page.url)
            if time.monotonic() > deadline:
                break
        return urls

    @contextmanager
    def _captures(self) -> Iterator[Iterator[tuple[Capture, Role]]]:
        """Those of the URLs, and of all that they need in order to be shown."""
        if self._among is None:
            yield selected_captures(self._source, self._selection)
            return
        with scratch_set(url for batch in self._among.batches() for url in batch) as urls:
            add_needs(self._source, urls, self._cleaned)
            yield selected_captures(self._source, Selection(among=urls))
