"""Which pages get a Markdown file, and which files are pruned."""

import zipfile
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from rorqual.export.file_names import path_for
from rorqual.export.markdown.folder import MarkdownFolder, file_for
from rorqual.export.zip_stream import add_file
from rorqual.model.errors import StorageError, UsageError
from rorqual.model.http import HTML_TYPES
from rorqual.policy.scope import Forgotten
from rorqual.store.output.own_files import refuse_own
from rorqual.views.pages.in_bulk import read_all
from rorqual.views.pages.page import Page, Source
from rorqual.views.pages.selection import Selection, page_at, select_pages
from rorqual.views.pages.text import check_selector, extract

_FRONT_MATTER = ("author", "published", "modified", "description", "image", "language")


@dataclass
class MarkdownExport:
    written: int = 0
    unchanged: int = 0
    removed: int = 0
    without_text: int = 0  # Pages in which the selector matches nothing are among these.
    views: int = 0  # Pages that are only other views of known ones.
    damaged: list[str] = field(default_factory=list)  # URLs whose records cannot be read. Their files stay.
    left_alone: list[str] = field(default_factory=list)  # Paths where something that is not ours is in the way.


def export_markdown(
    source: Source, root: Path, selection: Selection, *, select: str | None, prune: bool
) -> MarkdownExport:
    check_selector(select)
    refuse_own(root)
    if root.exists() and not root.is_dir():
        raise UsageError(f"{root} is a file; name a folder for the Markdown files.")
    try:
        root.mkdir(parents=True, exist_ok=True)
        folder = MarkdownFolder(root)
        export = _Export(source, selection.for_text())
        export.write(folder, select)
        if prune:
            export.prune(folder, select)
    except OSError as error:
        raise StorageError(f"Cannot write to {root}: {error.strerror}; mend that, or name another folder.") from None
    return export.result


def zip_markdown(source: Source, package: zipfile.ZipFile, selection: Selection) -> MarkdownExport:
    export = _Export(source, selection.for_text())
    for _, path, content in export.files(None):
        add_file(package, path, [content])
        export.result.written += 1
    return export.result


def _file_of(page: Page, select: str | None) -> bytes | None:
    found = extract(page, select)
    if not (found and found.markdown):
        return None
    facts = {"title": found.title} | {name: getattr(page, name) for name in _FRONT_MATTER}
    return file_for(page.url, facts, found.markdown)


class _Export:
    def __init__(self, source: Source, selection: Selection) -> None:
        self._source = source
        self._selection = selection
        self._current: set[str] = set()
        self._empty: set[str] = set()
        self._has_html = False  # Whether an HTML page gave text, which shows that the selector is no mistake.
        self.result = MarkdownExport()

    def files(self, select: str | None) -> Iterator[tuple[str, str, bytes]]:
        """The URL, the path and the content of each."""
        result = self.result
        for page, found in read_all(self._pages(), partial(_file_of, select=select)):
            path = "/".join(path_for(page.url))
            if path in self._current:
                continue
            if found is None:
                result.damaged.append(page.url)
                self._current.add(path)
            elif found.value is None:
                result.without_text += 1
                self._empty.add(page.url)
            else:
                self._current.add(path)
                self._has_html |= page.content_type in HTML_TYPES and page.warc is not None
                yield page.url, path, found.value

    def _pages(self) -> Iterator[Page]:
        for page in select_pages(self._source, self._selection):
            if page.outcome == "forgotten" or page.is_custom:
                continue
            if page.view_of:
                self.result.views += 1
                self._empty.add(page.url)
            else:
                yield page

    def write(self, folder: MarkdownFolder, select: str | None) -> None:
        result = self.result
        for url, path, content in self.files(select):
            outcome = folder.put(url, content)
            if outcome == "written":
                result.written += 1
            elif outcome == "unchanged":
                result.unchanged += 1
            else:
                result.left_alone.append(path)

    def prune(self, folder: MarkdownFolder, select: str | None) -> None:
        """A live page that was merely not selected keeps its file, so sites and shards can share a folder.

        An export that found no text may be a mistake: a wrong collection, moment or selector. Then a file goes only if
        the collection knows that its page is gone.
        """
        is_live = Selection(ok=True).takes
        forgotten = Forgotten(self._source.catalog.tombstones.names())
        is_doubtful = len(self._current) == len(self.result.damaged)
        empty = set() if select and not self._has_html else self._empty
        for url, is_intact in list(folder.others(self._current)):
            if url not in empty and url not in forgotten:
                page = page_at(self._source, url, self._selection.viewpoint.at)
                is_kept = is_live(page) if page else is_doubtful
                if is_kept:
                    continue
            if is_intact:
                folder.remove(url)
                self.result.removed += 1
            else:
                self.result.left_alone.append("/".join(path_for(url)))
