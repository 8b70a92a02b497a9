"""Keeping a collection from the machine's other users.

A folder that only its owner can enter is private, and whatever is made in it is private too. So the mode of the folder
is all that a command needs to know, and none has to change the process's umask.
"""

import errno
import os
import stat
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from rorqual.model.errors import StorageError
from rorqual.store import layout

_OTHERS = 0o077
_OURS = (*layout.OWN, "rorqual.toml*", "rorqual-*.warc.gz")  # With an editor's backup, and an archive's own files.


def is_private(folder: Path) -> bool:
    try:
        return not folder.stat().st_mode & _OTHERS
    except OSError:
        return False


def make_private(folder: Path) -> None:
    """Close a collection's folder or an archive's, and all that the collection has in it. It is made if need be."""
    try:
        folder.mkdir(0o700, parents=True, exist_ok=True)
        if folder.stat().st_mode & stat.S_ISVTX and not is_private(folder):
            raise PermissionError(errno.EPERM, "it is for all users", str(folder))
        shut_out_others(folder)
        for pattern in _OURS:
            for top in folder.glob(pattern):
                for path in tree(top):
                    shut_out_others(path)
    except PermissionError as error:
        raise StorageError(
            f"Cannot make {error.filename} private, as the files of a logged-in crawl must be: {error.strerror}; "
            "use a folder of your own, on a file system that has permissions."
        ) from None


def make_folder(path: Path) -> None:
    """Make it and those above it, each private if the one that holds it is."""
    if not path.is_dir():
        if not path.parent.exists():
            make_folder(path.parent)
        path.mkdir(0o700 if is_private(path.parent) else 0o777, exist_ok=True)


def opener(path: str | os.PathLike[str], flags: int) -> int:
    """For `open`: a new file in a private folder is private from its first moment."""
    return os.open(path, flags, 0o600 if is_private(Path(path).parent) else 0o666)


def tree(top: Path) -> Iterator[Path]:
    """It and all below it. The top may be a link, as to an archive on another disk; links below it are left out."""
    yield top
    for parent, folders, files in os.walk(top):
        paths = (Path(parent, name) for name in folders + files)
        yield from (path for path in paths if not path.is_symlink())


def shut_out_others(path: Path) -> None:
    with suppress(FileNotFoundError):  # A reader may have just replaced an index.
        mode = stat.S_IMODE(path.stat().st_mode)
        if mode & _OTHERS:
            path.chmod(mode & ~_OTHERS)
