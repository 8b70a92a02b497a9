"""A collection's folder: where things are, and who may write."""

import fcntl
import os
import shutil
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO

from rorqual.model.errors import BusyError, StorageError
from rorqual.store import layout, privacy

DEFAULT = "crawl"


class DamagedCatalog(StorageError):
    pass


class Folder:
    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.name = os.fspath(path)
        self.path = Path(path).expanduser().absolute()
        self.settings = self.path / "rorqual.toml"
        self.catalog = self.path / "catalog.sqlite"
        self.cookies = self.path / "cookies.sqlite"  # Only a logged-in crawl has it.
        self.archive = self.path / "archive"
        self.indexes = self.path / "indexes"
        self.model_choice = self.path / "semantic.json"  # Only one that has been searched by meaning has it.
        self.dashboard = self.path / "dashboard.json"
        self.kept_login = self.path / "login.secret"  # Only if the dashboard was asked to keep a password.
        self.scratch = self.path / ".rorqual-tmp"
        self._writer_lock = self.path / ".writer.lock"
        self._workers_lock = self.path / ".workers.lock"

    @contextmanager
    def writing(self) -> Iterator[int]:
        """Be the only writer. Yields a descriptor for workers to inherit, which keeps the next writer out.

        The system drops these locks when their holders die, so none is ever stale.
        """
        with ExitStack() as stack:
            with storage_errors(self):
                self.path.mkdir(parents=True, exist_ok=True)
                writer = stack.enter_context(open(self._writer_lock, "ab", buffering=0, opener=privacy.opener))
                workers = stack.enter_context(open(self._workers_lock, "ab", opener=privacy.opener))
            if not _lock(writer, timeout=0.5):
                holder = self._writer_lock.read_text().strip() or "unknown"
                raise BusyError(
                    f"{self.name} is busy: a crawl or another command (process {holder}) is writing to it; "
                    "wait for it or stop it, or name another collection with -d."
                )
            if not _lock(workers, timeout=30):  # Workers whose supervisor was killed stop by themselves.
                raise BusyError(f"{self.name} is busy: workers of an earlier crawl still run; end them first.")
            shutil.rmtree(self.scratch, ignore_errors=True)
            stack.callback(shutil.rmtree, self.scratch, ignore_errors=True)
            with storage_errors(self):
                writer.truncate(0)
                writer.write(b"%d\n" % os.getpid())
                privacy.make_folder(self.scratch)
            yield workers.fileno()

    def catalog_identity(self) -> int | None:
        """No other file gets this number while the catalog is open."""
        return self.catalog.stat().st_ino if self.catalog.exists() else None

    def identity(self) -> str:
        """It changes if another folder takes this one's name, or a catalog is made or replaced in it."""
        try:
            return f"{self.path.stat().st_ino}-{self.catalog_identity()}"
        except OSError:
            return ""

    def is_collection(self) -> bool:
        return self.catalog.exists() or self.settings.exists()

    def is_empty(self) -> bool:
        """But for what a crawl that could not start leaves behind. Raises OSError if there is no such folder."""
        return all(layout.is_among(path.name, layout.TRACES) for path in self.path.iterdir())

    def own_paths(self) -> list[Path]:
        return [path for pattern in layout.OWN for path in self.path.glob(pattern)]

    def has_own_warcs(self) -> bool:
        return any(self.archive.glob("rorqual-*.warc.gz"))

    def home(self) -> str:
        """Names the lock that this folder's workers hold, among all machines."""
        lock = self._workers_lock.stat()
        return f"{os.uname().nodename} {self.path} {lock.st_dev} {lock.st_ino}"

    def is_being_written(self) -> bool:
        try:
            with self._writer_lock.open("rb") as writer:
                return not _lock(writer, timeout=0, kind=fcntl.LOCK_SH)
        except OSError:
            return False


@contextmanager
def storage_errors(folder: Folder) -> Iterator[None]:
    """Turn the system's complaints into a sentence."""
    try:
        yield
    except OSError as error:
        raise storage_error(folder.name, error) from error


def storage_error(name: str, cause: OSError | str) -> StorageError:
    reason = cause if isinstance(cause, str) else cause.strerror or str(cause)
    if any(words in reason.lower() for words in ("no space", "is full", "quota", "too large", "i/o error")):
        return StorageError(
            f"Cannot write to {name}: {reason}. Nothing saved is lost; "
            "free some disk space and run the same command again."
        )
    if any(words in reason for words in ("malformed", "not a database")):
        remedy = "; `rorqual import --rebuild` makes it anew from the archive"
        return DamagedCatalog(
            f"Cannot use {name}: {reason}{remedy if Folder(Path(name).parent).has_own_warcs() else ''}."
        )
    return StorageError(f"Cannot use {name}: {reason}.")


def sync_folder(path: Path) -> None:
    """Make a file's creation, renaming or removal survive a power cut."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def _lock(file: IO[bytes], timeout: float, kind: int = fcntl.LOCK_EX) -> bool:
    deadline = time.monotonic() + timeout
    while True:
        try:
            fcntl.flock(file, kind | fcntl.LOCK_NB)
        except BlockingIOError:
            if time.monotonic() >= deadline:
                return False
            time.sleep(0.01)
        else:
            return True
