"""`export warc`, to one file or to a folder of them, and `export wacz`."""

import os
from collections.abc import Callable, Iterator
from contextlib import ExitStack, suppress
from functools import partial
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from rorqual.export.warc.wacz import write_wacz
from rorqual.export.warc.writer import WarcExport, selected_captures
from rorqual.model.errors import StorageError, UsageError
from rorqual.model.records import Capture
from rorqual.model.settings import Settings
from rorqual.model.vocabulary import Role
from rorqual.store.archive.writer import describe
from rorqual.store.output.drafts import checked, draft_of
from rorqual.store.output.own_files import refuse_own
from rorqual.store.scratch import scratch
from rorqual.store.storage import Storage
from rorqual.views.pages.losses import Losses
from rorqual.views.pages.page import Source
from rorqual.views.pages.selection import Selection

_FIRST = "export-00001.warc.gz"
_Captures = Iterator[tuple[Capture, Role]]


class Exported(NamedTuple):
    captures: int
    files: list[str]
    damaged: list[str]  # URLs of which a record could not be read.


class _EmptyArchive(Exception):
    """Drops a draft that would replace an archive with an empty one."""


def export_warc(storage: Storage, target: str | os.PathLike[str], selection: Selection, settings: Settings) -> Exported:
    path = Path(target).expanduser()
    refuse_own(path, storage.folder)
    is_folder = path.is_dir() or os.fspath(target).endswith("/") or not (path.suffix or path.exists())
    if path.suffix.lower() in (".warc", ".arc", ".wacz") and not is_folder:
        raise UsageError(f"The export is a gzipped WARC file; name it {path.stem}.warc.gz.")
    captures = selected_captures(Source(storage.catalog, storage.archive), selection)
    losses = Losses()

    def write(captures: _Captures, name: str, draft: Path) -> int:
        count = 0
        with draft.open("wb") as out, scratch() as memory:
            export = WarcExport(storage, out, name, about(settings), memory, losses)
            for capture, role in captures:
                count += export.add(capture, role) is not None
                if is_folder and count and export.size >= settings.warc_size:
                    break
        return count

    if not is_folder:
        return _to_file(path, partial(write, captures, path.name), losses)
    _prepare_folder(path)
    written = 0
    files: list[str] = []
    with ExitStack() as drafts:  # No file appears before the last is whole, or a part would pass for the export.
        while (following := next(captures, None)) or not files:
            file = path / f"export-{len(files) + 1:05}.warc.gz"
            draft = drafts.enter_context(draft_of(file))
            written += write(chain([following] if following else [], captures), file.name, draft)
            files.append(str(file))
    return Exported(written, files, losses.urls)


def export_wacz(storage: Storage, target: str | os.PathLike[str], selection: Selection, settings: Settings) -> Exported:
    path = Path(target).expanduser()
    refuse_own(path, storage.folder)
    if path.suffix.lower() != ".wacz" or path.is_dir():
        raise UsageError(f"Readers know a package by its ending; name a file like {path.stem or 'site'}.wacz.")
    captures = selected_captures(Source(storage.catalog, storage.archive), selection)
    losses = Losses()

    def write(draft: Path) -> int:
        with draft.open("wb") as out:
            return write_wacz(storage, captures, out, about(settings), losses)

    return _to_file(path, write, losses)


def _to_file(path: Path, write: Callable[[Path], int], losses: Losses) -> Exported:
    """`write` returns how many captures it wrote."""
    has_earlier = checked(path).is_file() and path.stat().st_size > 0
    try:
        with suppress(_EmptyArchive):
            with draft_of(path) as draft:
                count = write(draft)
                if has_earlier and not count:
                    raise _EmptyArchive
            return Exported(count, [str(path)], losses.urls)
    except BrokenPipeError:
        raise
    except OSError as error:
        raise StorageError(f"Cannot write {path}: {error.strerror}; mend that, or name another file.") from None
    if not losses.urls:
        raise UsageError(f"Nothing was selected, so {path} is left as it is; check the filters and the collection.")
    return Exported(0, [], losses.urls)


def _prepare_folder(path: Path) -> None:
    if not path.parent.is_dir():
        raise UsageError(f"Cannot write {path}: there is no folder {path.parent}.")
    if path.exists() and not path.is_dir():
        raise UsageError(f"{path} is a file; leave out the last slash, or name a folder.")
    path.mkdir(exist_ok=True)
    earlier = list(path.glob("export-*.warc.gz"))
    # The first file appears last, so its draft shows that the others are of an export that was cut off.
    is_cut_off = not (path / _FIRST).exists() and any(path.glob(f".{_FIRST}.*"))
    if earlier and not is_cut_off:
        raise UsageError(f"{path} holds an earlier export; remove that, or name another folder.")
    for file in earlier:
        file.unlink()


def about(settings: Settings) -> dict[str, str]:
    """How it was crawled is not known of imported captures."""
    return {name: value for name, value in describe(settings).items() if name in ("software", "format", "conformsTo")}
