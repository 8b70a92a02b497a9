"""The folder `indexes/`, which holds nothing that cannot be worked out again from the log.

Each build of an index has a folder there, under a name that is never used again. A writer makes that folder before
it reads anything, and never makes it a second time. So what it read before a purge cannot be written after the purge.
"""

import fcntl
import hashlib
import os
import shutil
import tempfile
import threading
import weakref
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from rorqual.model.regex import lazy_regex
from rorqual.store import privacy
from rorqual.store.catalog import Catalog

# Builds, and whatever other releases have left. The user's own files stay.
_OURS = lazy_regex(
    r"[a-z]+-\d+(-[0-9a-f]{12}.*|\.sqlite.*)|(dropped|cluster)-.*|search\.lock"
    r"|\.?(audit|changes|incoming|overview|rdf|search|similar)-\d.*"
)
_REMOVALS = 5  # A writer may have been creating a file just as its folder was renamed.


class _StandIn:
    """A temporary folder in the place of an `indexes/` that cannot be written to. It goes with its last user."""

    def __init__(self, prefix: str) -> None:
        self.path = Path(tempfile.mkdtemp(prefix=prefix))
        weakref.finalize(self, shutil.rmtree, self.path, ignore_errors=True)


_stand_ins = weakref.WeakValueDictionary[Path, _StandIn]()  # A server has one collection open many times.
_making_stand_in = threading.Lock()


class IndexFolder:
    def __init__(self, path: Path, catalog: Catalog) -> None:
        self.path = path
        self._catalog = catalog
        self._stand_in: _StandIn | None = None

    def home_for(self, index: str) -> Path:
        """Where the index is to be built: here, or else in a temporary folder."""
        if not os.access(self.path, os.F_OK):
            with suppress(OSError):
                self.path.mkdir(0o700 if self._is_private() else 0o777)
        places = [self.path, *self.path.glob(f"{index}-*")] if os.access(self.path, os.R_OK | os.X_OK) else []
        if places and all(os.access(each, os.W_OK) or not os.access(each, os.F_OK) for each in places):
            return self.path
        with _making_stand_in:
            stand_in = _stand_ins.get(self.path)
            if stand_in is None or not stand_in.path.exists():
                stand_in = _StandIn(self._stand_in_prefix())
                _stand_ins[self.path] = stand_in
            self._stand_in = stand_in
        return stand_in.path

    def builds(self, home: Path, index: str, log: str) -> list[Path]:
        """`index` is a name with its version, and `log` the name of the log that they follow."""
        return sorted(home.glob(f"{index}-{self._tag(log)}-*"))

    def new_build(self, home: Path, index: str, log: str) -> Path:
        """It takes the place of any other build of the index, of whatever version."""
        for old in home.glob(f"{index.partition('-')[0]}-[0-9]*"):
            with suppress(OSError):
                remove(old)
        folder = home / f"{index}-{self._tag(log)}-{os.urandom(6).hex()}"
        folder.mkdir(0o700 if self._is_private() else 0o777)
        return folder

    def sweep(self, home: Path) -> None:
        """Remove what follows another log. This is how a purge reaches the other machines of a cluster."""
        found = _ours_in(home)  # First, so that nothing in it is newer than the name.
        tag = self._tag(self._catalog.log.name())
        for path in found:
            if tag not in path.name:
                with suppress(OSError):
                    remove(path)

    def restrict(self, build: Path) -> None:
        """In a private collection, take the rights of others from what libraries have written."""
        if not self._is_private():
            return
        for path in (build.parent, *privacy.tree(build)):
            with suppress(OSError):
                privacy.shut_out_others(path)

    def drop_all(self) -> None:
        """With the copies elsewhere on this machine. They are built again when they are next needed."""
        for path in _ours_in(self.path):
            remove(path)
        for home in self._other_homes():
            for path in _ours_in(home):
                with suppress(OSError):  # It is another user's, whose next command sweeps it.
                    remove(path)

    def close(self) -> None:
        self._stand_in = None

    def _other_homes(self) -> Iterator[Path]:
        """The temporary ones come last, as they start as copies of the others."""
        if self._catalog.server:
            marks = (f"-{self._collection()}", f"cluster-{self._catalog.facts.get('id')}-")
            for home in Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache").expanduser().glob("rorqual/*/indexes"):
                if any(mark in path.name for path in _ours_in(home) for mark in marks):
                    yield home
        with suppress(OSError):
            temporary = Path(tempfile.gettempdir()).glob(f"{self._stand_in_prefix()}*")
            yield from (home for home in temporary if not home.is_symlink())

    def _is_private(self) -> bool:
        return privacy.is_private(self.path.parent)

    def _stand_in_prefix(self) -> str:
        return f"rorqual-indexes-{self._collection()}-"

    def _tag(self, log: str) -> str:
        return self._collection() + _short_hash(log)

    def _collection(self) -> str:
        return _short_hash(str(self._catalog.facts.get("id")))


@contextmanager
def locked(folder: Path, kind: int = fcntl.LOCK_EX) -> Iterator[None]:
    """The lock is on the folder itself, so no file is left behind, and read-only media can be locked too."""
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, kind)
        yield
    finally:
        os.close(descriptor)


def remove(path: Path) -> None:
    """A folder is renamed first, so that nobody finds half of it, and a writer can add no more to it."""
    if path.is_symlink() or not path.is_dir():
        path.unlink(missing_ok=True)
        return
    with suppress(FileNotFoundError):
        dropped = path.rename(path.with_name(f"dropped-{os.urandom(6).hex()}"))
        for _ in range(_REMOVALS):
            shutil.rmtree(dropped, ignore_errors=True)
            if not dropped.exists():
                return
        shutil.rmtree(dropped)  # To raise the cause.


def _ours_in(home: Path) -> list[Path]:
    return [path for path in home.glob("*") if _OURS.fullmatch(path.name)]


def _short_hash(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:8]
