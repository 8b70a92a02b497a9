"""`llms.txt`, a list of a site's pages in the form that llmstxt.org gives, and `llms-full.txt`, with their text."""

import hashlib
import itertools
import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import IO, NamedTuple
from urllib.parse import unquote

from rorqual.export import safe_folder
from rorqual.model.errors import StorageError, UsageError
from rorqual.policy.urls import host_of, target_of
from rorqual.read.text.inline import escaped, without_controls
from rorqual.store.output.own_files import refuse_own
from rorqual.views.pages.in_bulk import read_all
from rorqual.views.pages.losses import Losses
from rorqual.views.pages.page import Page, Source
from rorqual.views.pages.selection import Selection, page_at, select_pages
from rorqual.views.pages.soft_404 import Soft404s
from rorqual.views.pages.text import Extract, check_selector, extract

_MAX_NOTE = 300  # Characters.


@dataclass
class LlmsExport:
    pages: int = 0
    left_out: int = 0  # Those without text, copies and other views of a page, soft 404s, and those marked noindex.
    damaged: list[str] = field(default_factory=list)


class _Listed(NamedTuple):
    url: str
    title: str
    description: str | None


def export_llms(source: Source, root: Path, selection: Selection, select: str | None) -> LlmsExport:
    """If no page has text, earlier files stay as they are."""
    check_selector(select)
    for path in (root, root / "llms.txt", root / "llms-full.txt"):
        refuse_own(path)
    if root.exists() and not root.is_dir():
        raise UsageError(f"{root} is a file; name a folder for llms.txt and llms-full.txt.")
    if selection.since is not None:
        raise UsageError("llms.txt lists a whole site, so it cannot go with --since.")
    found = _in_order(source, selection)
    losses = Losses()
    listed: list[_Listed] = []
    wanted = _worth_listing(source, found, selection.viewpoint.at, losses)
    texts = _full_texts(wanted, select, listed, losses)
    if first := next(texts, None):
        try:
            root.mkdir(parents=True, exist_ok=True)
            with safe_folder.opened(root, ()) as folder:
                safe_folder.replace("llms-full.txt", folder, _encoded(itertools.chain([first], texts)))
                safe_folder.replace("llms.txt", folder, _encoded(_index(listed)))
        except OSError as error:
            raise StorageError(
                f"Cannot write to {root}: {error.strerror}; mend that, or name another folder."
            ) from None
    return LlmsExport(len(listed), len(found) - len(listed), losses.urls)


def write_llms(source: Source, out: IO[bytes], selection: Selection, losses: Losses, *, full: bool) -> None:
    """One of the two files. It is empty if no page has text."""
    listed: list[_Listed] = []
    wanted = _worth_listing(source, _in_order(source, selection), selection.viewpoint.at, losses)
    for text in _encoded(_full_texts(wanted, None, listed, losses)):
        out.write(text if full else b"")  # Even an empty write finds out that the reader has gone.
    if listed and not full:
        out.writelines(_encoded(_index(listed)))


def _in_order(source: Source, selection: Selection) -> list[str]:
    """The seeds come first."""
    pages = select_pages(source, selection.for_text())
    return [url for _, url in sorted((bool(page.depth), page.url) for page in pages if not page.is_custom)]


def _worth_listing(source: Source, urls: Iterable[str], at: float, losses: Losses) -> Iterator[Page]:
    soft_404s = Soft404s(source, losses)
    for url in urls:
        if page := page_at(source, url, at):
            soft_404s.mark(page)
            if not (page.view_of or page.soft_404 or page.noindex):
                yield page


def _full_texts(pages: Iterable[Page], select: str | None, listed: list[_Listed], losses: Losses) -> Iterator[str]:
    """Each page that it gives is added to `listed`."""
    digests = set()
    for page, read in read_all(pages, partial(_text_and_description, select=select)):
        if read is None:
            losses.add(page.url)
            continue
        found, description = read.value
        if not (found and found.markdown):
            continue
        digest = hashlib.sha256(f"{found.title}\n{found.markdown}".encode(errors="replace")).digest()
        if digest not in digests:
            digests.add(digest)
            title = found.title or unquote(page.url.rstrip("/").rpartition("/")[2])
            heading = f"# {_inline(title)}"
            listed.append(_Listed(page.url, title, description))
            body = found.markdown.removeprefix(f"{heading}\n\n")
            yield f"{heading}\n\nSource: {page.url}\n\n{body}\n\n"


def _text_and_description(page: Page, select: str | None) -> tuple[Extract | None, str | None]:
    return extract(page, select), page.description


def _index(listed: list[_Listed]) -> Iterator[str]:
    """The first page names the site. There is a section for each host or, on one host, for each folder."""
    home = listed[0]
    hosts = {host_of(each.url) for each in listed}
    yield f"# {_inline(home.title)}\n" if len(hosts) == 1 else f"# Pages of {len(hosts):,} sites\n"
    if home.description and len(hosts) == 1:
        yield f"\n> {_inline(home.description)}\n"
    folders = [target_of(each.url.partition("#")[0]).partition("?")[0].rpartition("/")[0] or "/" for each in listed]
    shared = len(os.path.commonpath(folders))
    sections: dict[str, list[_Listed]] = {}
    for each, folder in zip(listed, folders, strict=True):
        name = host_of(each.url) if len(hosts) > 1 else unquote(folder[shared:].lstrip("/").partition("/")[0])
        sections.setdefault(_inline(name) or "Pages", []).append(each)
    for name, members in sections.items():
        yield f"\n## {name}\n\n"
        for each in members:
            note = _inline((each.description or "")[:_MAX_NOTE])
            yield f"- {_link(each)}{note and ': '}{note}\n"


def _link(page: _Listed) -> str:
    """Readers of this format match a link by a simple pattern, which an escaped bracket would end early."""
    title = page.title.replace("[", "(").replace("]", ")")
    url = page.url.replace("(", "%28").replace(")", "%29")
    return f"[{_inline(title) or host_of(page.url)}]({url})"


def _inline(text: str) -> str:
    return escaped(" ".join(without_controls(text).split()))


def _encoded(texts: Iterable[str]) -> Iterator[bytes]:
    return (text.encode(errors="replace") for text in texts)
