"""Writing under a folder without following any link, so that nothing can land outside it."""

import contextlib
import errno
import os
import secrets
import stat
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from rorqual.store.output.drafts import copy_access, draft_mode

IN_THE_WAY = (errno.ELOOP, errno.ENOTDIR, errno.EMLINK, errno.EISDIR)


@contextlib.contextmanager
def opened(root: Path, folders: Sequence[str]) -> Iterator[int]:
    """The descriptor of the innermost folder. Those that are missing are made."""
    descriptor = os.open(root, os.O_RDONLY | os.O_DIRECTORY)
    try:
        for name in folders:
            with contextlib.suppress(FileExistsError):
                os.mkdir(name, dir_fd=descriptor)
            outer = descriptor
            descriptor = os.open(name, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW, dir_fd=outer)
            os.close(outer)
        yield descriptor
    finally:
        os.close(descriptor)


def replace(name: str, folder: int, blocks: Iterable[bytes]) -> None:
    """An earlier file stays until the new one is whole, and hands on its mode."""
    draft = f".{secrets.token_hex(8)}.part"
    old = _regular_file(name, folder)
    try:
        descriptor = os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, draft_mode(old), dir_fd=folder)
        with os.fdopen(descriptor, "wb") as file:
            file.writelines(blocks)
            if old:  # Syncing is slow, and for a new file a power cut destroys nothing.
                copy_access(old, descriptor)
                file.flush()
                os.fsync(descriptor)
        os.replace(draft, name, src_dir_fd=folder, dst_dir_fd=folder)
    finally:
        with contextlib.suppress(FileNotFoundError):
            os.unlink(draft, dir_fd=folder)


def _regular_file(name: str, folder: int) -> os.stat_result | None:
    with contextlib.suppress(FileNotFoundError):
        status = os.stat(name, dir_fd=folder, follow_symlinks=False)
        return status if stat.S_ISREG(status.st_mode) else None
    return None


def remove(root: Path, path: Sequence[str]) -> None:
    """The folders that this leaves empty go too."""
    *folders, name = path
    with opened(root, folders) as folder:
        os.unlink(name, dir_fd=folder)
    with contextlib.suppress(OSError):
        while folders:
            name = folders.pop()
            with opened(root, folders) as folder:
                os.rmdir(name, dir_fd=folder)
