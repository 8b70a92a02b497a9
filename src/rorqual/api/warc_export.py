"""`export warc`, to one file or to a folder of them, and `export wacz`."""

import os
from itertools import chain, count
from pathlib import Path
from typing import NamedTuple

from rorqual.model.errors import StorageError, UsageError
from rorqual.model.settings import Settings
from rorqual.store.archive.writer import describe
from rorqual.store.drafts import draft_of
from rorqual.store.storage import Storage
from rorqual.views.export_wacz import write_wacz
from rorqual.views.export_warc import WarcExport, selected_captures
from rorqual.views.index_file import scratch
from rorqual.views.page import Source
from rorqual.views.pages import Selection


class Exported(NamedTuple):
    captures: int
    files: list[str]


def export_warc(storage: Storage, target: str | os.PathLike[str], selection: Selection, settings: Settings) -> Exported:
    path = Path(target).expanduser()
    is_folder = path.is_dir() or os.fspath(target).endswith("/") or not (path.suffix or path.exists())
    if path.suffix.lower() in (".warc", ".arc", ".wacz") and not is_folder:
        raise UsageError(f"The export is a gzipped WARC file; name it {path.stem}.warc.gz.")
    if not path.parent.is_dir():
        raise UsageError(f"Cannot write {path}: there is no folder {path.parent}.")
    if (path if is_folder else path.parent).resolve() == (storage.files.path and storage.files.path.resolve()):
        raise UsageError(f"{path} is in the collection's own archive; export to another place.")
    if is_folder:
        path.mkdir(exist_ok=True)
        if any(path.glob("export-*.warc.gz")):
            raise UsageError(f"{path} holds an earlier export; remove that, or name another folder.")
    captures, written, files = selected_captures(Source(storage.catalog, storage.archive), selection), 0, []
    following = next(captures, None)
    for file in (path / f"export-{number:05}.warc.gz" for number in count(1)) if is_folder else [path]:
        with draft_of(file) as draft, draft.open("wb") as out, scratch() as memory:
            export = WarcExport(storage, out, file.name, _about(settings), memory)
            for capture, role in chain([following] if following else [], captures):
                export.add(capture, role)
                written += 1
                if is_folder and export.size >= settings.warc_size:
                    break
        files.append(str(file))
        if (following := next(captures, None)) is None:
            break
    return Exported(written, files)


def export_wacz(storage: Storage, target: str | os.PathLike[str], selection: Selection, settings: Settings) -> Exported:
    path = Path(target).expanduser()
    if path.suffix.lower() != ".wacz" or path.is_dir():
        raise UsageError(f"Readers know a package by its ending; name a file like {path.stem or 'site'}.wacz.")
    captures = selected_captures(Source(storage.catalog, storage.archive), selection)
    try:
        with draft_of(path) as draft:
            return Exported(write_wacz(storage, captures, draft, _about(settings)), [str(path)])
    except OSError as error:
        raise StorageError(f"Cannot write {path}: {error.strerror}; mend that, or name another file.") from None


def _about(settings: Settings) -> dict[str, str]:
    """How it was crawled is not known of imported captures."""
    return {name: value for name, value in describe(settings).items() if name in ("software", "format", "conformsTo")}
