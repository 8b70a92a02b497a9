"""Pages as a folder that a browser opens offline. Links are relative, and nothing runs or loads from elsewhere."""

import abc
import contextlib
import html
import math
import posixpath
import zipfile
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import lru_cache, partial
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote

from rorqual.export import safe_folder
from rorqual.export.file_names import hashed_place, mirror_path_for, telling_ending
from rorqual.export.zip_stream import add_file
from rorqual.model.errors import StorageError, UsageError
from rorqual.model.media import ending_for, type_by_signature
from rorqual.model.outcomes import WHOLE
from rorqual.model.request_key import variant_keys
from rorqual.model.vocabulary import Role
from rorqual.policy.routes import parent_of, route_in
from rorqual.read.body import MAX_READ_SIZE
from rorqual.read.headers import file_name
from rorqual.read.rewrite import CSS, SVG, Rewritten, can_rewrite, with_fragment
from rorqual.store.archive.reader import DamagedRecord
from rorqual.store.output.own_files import refuse_own
from rorqual.views.pages.mementos import is_markup, rewritten
from rorqual.views.pages.page import Page, Source
from rorqual.views.pages.redirects import Redirect, redirect_of
from rorqual.views.pages.route_links import page_behind
from rorqual.views.pages.selection import Selection, page_at, select_pages

_LIST = ".rorqual-mirror"  # The files written. It marks the folder as a mirror, and lets the next export tidy up.
_START = "index.html"
_HEAD = (
    '<meta charset="utf-8"><meta http-equiv="Content-Security-Policy" content="'
    "default-src 'self' file: data: 'unsafe-inline'; script-src 'none'; form-action 'none'; base-uri 'none'\">"
)
_MAX_REDIRECTS = 10
_SHOWN_PAGES = 1000


@dataclass
class MirrorExport:
    start: str  # The file to open.
    written: int = 0
    removed: int = 0
    damaged: list[str] = field(default_factory=list)  # URLs whose records cannot be read.
    left_alone: list[str] = field(default_factory=list)  # Paths where a link or a folder is in the way.


class _Copy(NamedTuple):
    """Where a URL's redirects end."""

    url: str
    path: str
    is_chosen: bool
    is_rendered: bool
    fragment: str | None  # The last that a redirect named.


class _File(NamedTuple):
    path: str
    is_download: bool  # It is copied as it is, whatever its label.


def export_mirror(source: Source, root: Path, selection: Selection, cleaned: Callable[[str], str]) -> MirrorExport:
    if selection.since is not None:
        raise UsageError("A mirror is written whole, so --since does not go with it.")
    refuse_own(root)
    if (selection != Selection() or root.exists()) and not any(map(_is_copied, select_pages(source, selection))):
        raise UsageError(f"No page matches, so nothing was selected, and {root} is left as it is; check the filters.")
    try:
        if root.exists() and not (root / _LIST).is_file() and (not root.is_dir() or any(root.iterdir())):
            raise UsageError(f"{root} holds something other than a mirror; name a new or empty folder.")
        root.mkdir(parents=True, exist_ok=True)
        return _FolderMirror(source, selection, cleaned, root).write()
    except OSError as error:
        raise StorageError(f"Cannot write to {root}: {error.strerror}; mend that, or name another folder.") from None


def zip_mirror(
    source: Source, package: zipfile.ZipFile, selection: Selection, cleaned: Callable[[str], str]
) -> MirrorExport:
    return _ZipMirror(source, selection, cleaned, package).write()


class _Mirror(abc.ABC):
    def __init__(self, source: Source, selection: Selection, cleaned: Callable[[str], str]) -> None:
        self._source = source
        self._selection = selection
        self._cleaned = cleaned
        self._paths: dict[str, None] = {}
        self._earlier: dict[tuple[str, str], str] = {}
        self._embedded: dict[str, None] = {}  # What pages need, whether or not it was selected.
        self._start_pages: dict[str, tuple[int, str, str]] = {}
        self._copy_of = lru_cache(20_000)(self._find_copy)
        self._copy_of_route = lru_cache(20_000)(self._find_copy_of_route)
        self._result = MirrorExport(_START)

    def write(self) -> MirrorExport:
        for page in select_pages(self._source, self._selection):
            if self._is_chosen(page):
                self._add(page.url)
        while self._embedded:
            self._add(self._embedded.popitem()[0])
        self._paths[_START] = None
        self._put(_START, [self._start_page().encode(errors="replace")])
        return self._result

    @abc.abstractmethod
    def _put(self, path: str, blocks: Iterable[bytes]) -> bool:
        """False if something is in the way."""

    def _has_earlier(self, path: str) -> bool:
        return False

    def _is_chosen(self, page: Page) -> bool:
        return _is_copied(page) and self._selection.takes(page)

    def _page_at(self, url: str) -> Page | None:
        at = math.inf if self._selection.at is None else self._selection.at
        page = page_at(self._source, url, at)
        if page and page.role == Role.OUTSIDE:
            return None
        return (page_at(self._source, variant_keys(url)[0], at) if page and page.role == Role.DATA else None) or page

    def _find_copy(self, url: str) -> _Copy | None:
        """A page that refreshes at once is passed too. Without its script, it would lose a link's fragment."""
        copy = None
        fragment = None
        for _ in range(_MAX_REDIRECTS):
            page = self._page_at(url) or self._page_at(self._cleaned(url))
            if page is None:
                break
            if _is_good(page):
                copy = _Copy(page.url, self._file_of(page).path, self._is_chosen(page), page.rendered, fragment)
            redirect = _redirect_of(page)
            if not (redirect and redirect.is_immediate):
                break
            url = redirect.target
            fragment = fragment if redirect.fragment is None else redirect.fragment
        return copy

    def _find_copy_of_route(self, address: str) -> _Copy | None:
        """No script scrolls to the place that a route names, so that becomes the fragment."""
        url, _, fragment = address.partition("#")
        app = self._copy_of(url)
        if app is None or app.fragment is not None:
            return app
        if not app.is_rendered:
            return app._replace(fragment=fragment)
        catalog = self._source.catalog
        key = app.url + route_in(address)
        key = key if catalog.urls.get(key) else self._cleaned(key)
        page = page_behind(catalog, key)
        place = fragment.partition("#")[2]
        parent = parent_of(key)
        if parent and page == page_behind(catalog, parent[0]):
            place = place or parent[1]
        copy = self._copy_of(page)
        return copy and copy._replace(fragment=place or None)

    def _file_of(self, page: Page) -> _File:
        kind = page.content_type or ("text/html" if page.encoding else None)
        if not page.title and kind not in (CSS, SVG) and (path := self._download_path(page)):
            return _File(path, is_download=True)
        if kind and is_markup(kind) and not (can_rewrite(kind) and (page.size or 0) <= MAX_READ_SIZE):
            kind = "text/plain"  # Not rewritten, it could run scripts.
        index = self._page_at(page.url + _START) if page.url.endswith("/") and "?" not in page.url else None
        steps = mirror_path_for(page.url, kind, has_index=bool(index and _is_good(index)))
        return _File("/".join(steps), is_download=False)

    def _download_path(self, page: Page) -> str | None:
        try:
            return _telling_path(page)
        except DamagedRecord:  # An earlier export may have a file for it, under a name that only the record knew.
            return self._earlier.get(hashed_place("/".join(mirror_path_for(page.url, None, proposed="any.bin"))))

    def _locate(self, folder: str, url: str, is_embedded: bool) -> str | None:
        copy = self._copy_of(url)
        if copy and copy.fragment and copy.fragment.startswith(("/", "!")):  # A redirect has named a route.
            copy = self._copy_of_route(f"{copy.url}#{copy.fragment}") or copy
        if not copy or not (copy.is_chosen or is_embedded):
            return None if is_embedded else url
        if not copy.is_chosen and copy.path not in self._paths:
            self._embedded[copy.url] = None
        return _relative(copy, folder)

    def _locate_route(self, folder: str, address: str) -> str:
        copy = self._copy_of_route(address)
        return _relative(copy, folder) if copy and copy.is_chosen else address

    def _rewritten(self, page: Page, folder: str) -> Rewritten | None:
        locate_route = partial(self._locate_route, folder)
        return rewritten(page, partial(self._locate, folder), head=_HEAD, locate_route=locate_route)

    def _add(self, url: str) -> None:
        page = self._page_at(url)
        if not (page and _is_good(page)):
            return
        path, is_download = self._file_of(page)
        if path in self._paths:
            return
        self._paths[path] = None
        try:
            copy = None if is_download else self._rewritten(page, posixpath.dirname(path))
            # A file has no header to name its encoding, and a byte-order mark overrules all else.
            is_put = self._put(path, [copy.text.encode("utf-8-sig", "replace")] if copy else page.stream())
        except DamagedRecord:
            self._result.damaged.append(url)
            is_put = self._has_earlier(path)  # An earlier export's file is better than none, so it stays.
        else:
            self._result.written += is_put
        if is_put and page.role == Role.PAGE:
            site = path.partition("/")[0]
            candidate = (page.depth or 0, path, page.title or url)
            if page.depth == 0 and len(self._start_pages) < _SHOWN_PAGES:
                self._start_pages[path] = candidate
            self._start_pages[site] = min(candidate, self._start_pages.get(site, candidate))

    def _start_page(self) -> str:
        items = "".join(
            f'<li><a href="{quote(path, "/+")}">{html.escape(title)}</a> <small>{html.escape(path)}</small></li>\n'
            for _, path, title in sorted(set(self._start_pages.values()))
        )
        return (
            f'<!doctype html>{_HEAD}<meta name="viewport" content="width=device-width">'
            '<meta name="color-scheme" content="light dark"><title>Mirror</title>'
            "<style>body { font: 1rem/1.7 system-ui; max-width: 50rem; margin: 2rem auto; padding: 0 1rem }</style>"
            f"<h1>Mirror</h1>\n<ul>\n{items}</ul>\n"
        )


class _ZipMirror(_Mirror):
    def __init__(
        self, source: Source, selection: Selection, cleaned: Callable[[str], str], package: zipfile.ZipFile
    ) -> None:
        super().__init__(source, selection, cleaned)
        self._package = package

    def _put(self, path: str, blocks: Iterable[bytes]) -> bool:
        add_file(self._package, path, blocks)
        return True


class _FolderMirror(_Mirror):
    def __init__(self, source: Source, selection: Selection, cleaned: Callable[[str], str], root: Path) -> None:
        super().__init__(source, selection, cleaned)
        self._root = root
        self._result.start = str(root / _START)

    def write(self) -> MirrorExport:
        listed = self._root / _LIST
        earlier = listed.read_text("utf-8", "replace").split("\n") if listed.exists() else []
        self._earlier = {hashed_place(path): path for path in earlier}
        try:
            self._list(earlier)
            super().write()
            self._remove(path for path in earlier if path not in self._paths)
            earlier = []
        finally:
            self._list([*earlier, *self._paths])
        return self._result

    def _has_earlier(self, path: str) -> bool:
        return (self._root / path).is_file()

    def _put(self, path: str, blocks: Iterable[bytes]) -> bool:
        *folders, name = path.split("/")
        try:
            with safe_folder.opened(self._root, folders) as folder:
                safe_folder.replace(name, folder, blocks)
        except OSError as error:
            if error.errno not in safe_folder.IN_THE_WAY:
                raise
            self._result.left_alone.append(path)
            return False
        return True

    def _remove(self, paths: Iterable[str]) -> None:
        for steps in (path.split("/") for path in paths):
            if not {"", ".", ".."} & set(steps):
                with contextlib.suppress(OSError, ValueError):
                    safe_folder.remove(self._root, steps)
                    self._result.removed += 1

    def _list(self, paths: Iterable[str]) -> None:
        with safe_folder.opened(self._root, ()) as folder:
            safe_folder.replace(_LIST, folder, (f"{path}\n".encode() for path in paths if path))


def _relative(copy: _Copy, folder: str) -> str:
    return with_fragment(quote(posixpath.relpath(f"/{copy.path}", f"/{folder}"), "/+"), copy.fragment)


def _redirect_of(page: Page) -> Redirect | None:
    try:
        return redirect_of(page)
    except DamagedRecord:  # The catalog knows where a Location header leads.
        return Redirect(page.location, None, keeps_fragment=True) if page.location else None


def _telling_path(page: Page) -> str | None:
    """For a file that the server names, or whose first bytes tell more than its label and its URL."""
    proposed = file_name(page.head)
    if proposed and telling_ending(proposed):
        return "/".join(mirror_path_for(page.url, page.content_type, proposed=proposed))
    if ending_for(page.content_type) and not is_markup(page.content_type):
        return None
    kind = type_by_signature(next(filter(None, page.stream()), b""))
    return "/".join(mirror_path_for(page.url, kind)) if kind else None


def _is_copied(page: Page) -> bool:
    return _is_good(page) and page.role in (Role.PAGE, Role.ASSET, Role.DATA) and not page.is_custom


def _is_good(page: Page) -> bool:
    return page.has_content and page.outcome in WHOLE and page.warc is not None
