"""Files that appear whole or not at all, so that a failed export destroys no earlier one."""

import fcntl
import glob
import os
import shutil
import stat
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path

from rorqual.model.errors import StorageError, UsageError
from rorqual.store.folder import Folder, sync_folder
from rorqual.store.output.own_files import refuse_own

_TAG_SIZE = 6


def checked(path: Path, source: Folder | None = None) -> Path:
    """Refuse a name that no output file can have. `source` is the collection that is being read."""
    refuse_own(path, source)
    if not path.parent.is_dir():
        raise UsageError(f"Cannot write {path}: there is no folder {path.parent}.")
    if path.is_dir():
        raise UsageError(f"Cannot write {path}: it is a folder; name a file.")
    return path


@contextmanager
def draft_of(path: Path) -> Iterator[Path]:
    """Where to write. A symbolic link stays, and its target is replaced. A pipe or a device is written to as it is."""
    if is_stream(checked(path)):
        with _appending(path) if path.is_file() else nullcontext(path) as stream:
            yield stream
        return
    target = Path(os.path.realpath(path))
    try:
        old = _status(target)
        _remove_abandoned_drafts(target)
        draft, descriptor = _new_draft(target, draft_mode(old))
    except OSError as error:
        raise StorageError(f"Cannot write {path}: {error.strerror}; mend that, or name another file.") from None
    try:
        yield draft
        if old:
            copy_access(old, descriptor)
        os.fsync(descriptor)
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)
        os.close(descriptor)
    with suppress(OSError):  # A folder that may be written to but not read cannot be synced.
        sync_folder(target.parent)


def is_stream(path: Path) -> bool:
    """/dev/stdout is one even if it leads to a file, since whoever opened that file would not see a new one."""
    if path.parent.resolve() in (Path("/dev"), Path("/dev/fd").resolve()):
        return True
    return path.exists() and not path.is_file()


@contextmanager
def _appending(path: Path) -> Iterator[Path]:
    """Opening it anew for writing would empty a file that the shell has opened with `>>`."""
    with tempfile.NamedTemporaryFile() as draft:
        yield Path(draft.name)
        with path.open("ab") as file:
            shutil.copyfileobj(draft, file)


def draft_mode(old: os.stat_result | None) -> int:
    """The draft of an existing file is private until it is whole."""
    return 0o600 if old else 0o666


def copy_access(old: os.stat_result, descriptor: int) -> None:
    """Give a draft the owner, group and mode of the file that it replaces, as far as we may."""
    mode = stat.S_IMODE(old.st_mode) & 0o777
    for owner, group in ((old.st_uid, -1), (-1, old.st_gid)):
        with suppress(OSError):
            os.fchown(descriptor, owner, group)
    if os.fstat(descriptor).st_gid != old.st_gid:  # Another group must not gain the old one's rights.
        mode &= ~stat.S_IRWXG | (mode & stat.S_IRWXO) << 3
    with suppress(OSError):  # Not every file system has modes.
        os.fchmod(descriptor, mode)


def _status(path: Path) -> os.stat_result | None:
    try:
        return path.stat()
    except FileNotFoundError:
        return None


def _new_draft(target: Path, mode: int) -> tuple[Path, int]:
    """Each export has a draft of its own, and holds a lock on it to show that it lives."""
    while True:
        draft = target.with_name(f"{_prefix(target)}{os.urandom(_TAG_SIZE).hex()}.part")
        descriptor = os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode)
        with suppress(OSError):  # Where there are no locks, no draft is taken for abandoned either.
            fcntl.flock(descriptor, fcntl.LOCK_EX)
        if draft.exists():  # Before it was locked, another export may have removed it.
            return draft, descriptor
        os.close(descriptor)


def _remove_abandoned_drafts(target: Path) -> None:
    """Those of exports that were killed."""
    for draft in target.parent.glob(f"{glob.escape(_prefix(target))}{'[0-9a-f]' * 2 * _TAG_SIZE}.part"):
        with suppress(OSError), draft.open("r+b") as file:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            draft.unlink()


def _prefix(target: Path) -> str:
    """Cut short, since the target's name may be as long as a name can be."""
    return f".{target.name[:50]}."
