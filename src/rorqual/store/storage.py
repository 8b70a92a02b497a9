"""A collection's three places: its folder, its catalog and its archive. The last two may be on servers."""

import hashlib
import io
import os
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import NamedTuple, Self

from rorqual.model import places
from rorqual.model.errors import StorageError, UsageError
from rorqual.model.extras import extra
from rorqual.policy.schemes import admit_schemes
from rorqual.store import last_commit, logins, privacy, settings_file
from rorqual.store.archive.files import Files, FolderFiles
from rorqual.store.archive.reader import ArchiveReader
from rorqual.store.catalog import Catalog
from rorqual.store.catalog.warcs import OWN_NAME
from rorqual.store.database.migrations import NoCollection
from rorqual.store.folder import Folder, storage_errors
from rorqual.store.index_folder import IndexFolder
from rorqual.store.unfinished import Unfinished


class Location(NamedTuple):
    """With passwords, if they were given. None means inside the folder."""

    directory: str
    catalog: str | None = None
    archive: str | None = None

    @classmethod
    def of(cls, folder: Folder) -> Self:
        """What the folder has saved."""
        saved = settings_file.places(folder.settings)
        return cls(folder.name, saved.get("catalog"), saved.get("archive"))

    def without_passwords(self) -> "Location":
        return Location(self.directory, *(place and places.without_password(place) for place in self[1:]))


class Storage:
    def __init__(self, location: Location, *, create: bool = False, finishes: str | None = None) -> None:
        """Only one who `finishes` a rebuild or a copy can open a collection that it has left unfinished."""
        self.location = location
        self.folder = Folder(location.directory)
        self.name = location.without_passwords().catalog or self.folder.name
        self._finishes = finishes
        self._refuse(Unfinished.in_folder(self.folder))
        admit_schemes(settings_file.own_schemes(self.folder.settings))
        self.catalog = self._open_catalog(create)
        try:
            self._refuse(Unfinished.in_catalog(self.catalog))
            # In this order, as a crawl that is just starting names its file before it makes it.
            if self._has_archive_to_lose() and not self.catalog.warcs.any():
                raise self._lost_catalog()
        except BaseException:
            self.close()
            raise

    @classmethod
    def find(cls, directory: str | os.PathLike[str], catalog: str | None = None) -> Self:
        """A collection that exists. One known by its catalog alone gets a folder in the user's cache."""
        saved = Location.of(Folder(directory))
        if catalog is None or saved.catalog == places.without_password(catalog):
            return cls(saved._replace(catalog=catalog or saved.catalog))
        cache = Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache", "rorqual")
        storage = cls(Location(str(cache / f"{zlib.crc32(places.without_password(catalog).encode()):08x}"), catalog))
        if storage.catalog.runs.last() is None:
            storage.close()
            raise NoCollection(
                f"There is no collection in {storage.name} yet; if a copy to it was cut off, run it again."
            )
        storage.folder.name = storage.name
        storage.fetch_settings()
        return storage

    @property
    def absolute_location(self) -> Location:
        """For another process, whatever becomes of our working folder."""
        return self.location._replace(directory=str(self.folder.path))

    @cached_property
    def files(self) -> Files:
        known = self.catalog.facts.get("archive", {})
        place = self.location.archive
        if place is None and self.catalog.server and not self.folder.archive.is_dir():
            place = known.get("place")
        return files_at(place, self.folder, known.get("endpoint"))

    @cached_property
    def archive(self) -> ArchiveReader:
        """It connects to nothing until a record is read."""
        return ArchiveReader(lambda name: self.files.open(name), self.catalog.captures.response_of)

    def prepare_archive(self) -> None:
        """For a writer. An archive that is not where it was must have been moved there."""
        files = self.files
        known = self.catalog.facts.get("archive")
        if files.path and (self._archive_place() is None or not self.catalog.warcs.newest(1)):
            with storage_errors(self.folder):
                privacy.make_folder(files.path)
        newest = self.catalog.warcs.newest(5)
        is_unsure = known and (known["place"] != self._archive_place() or not self._is_mounted())
        if is_unsure and newest and not any(map(files.size, newest)):
            raise UsageError(
                f"The archive {files.name} does not hold this collection's files, such as {newest[0]}; "
                "mount them there, or move the collection with `rorqual copy`."
            )
        files.check()

    def publish(self) -> None:
        """Note where the archive is, and leave in a shared catalog what other machines need to know."""
        facts = self.catalog.facts
        endpoint = places.endpoint_in_environment() or facts.get("archive", {}).get("endpoint")
        facts.set("archive", {"place": self._archive_place(), "endpoint": None if self.files.path else endpoint})
        facts.set("id", facts.get("id") or os.urandom(6).hex())
        last_commit.advance(self.folder, self.catalog)
        if self.catalog.server:
            facts.set("settings", settings_file.shareable(self.folder.settings))
            if not self._is_mounted():
                self.files.put(self._mark(), io.BytesIO(b"This tells workers that the shared folder is mounted.\n"))

    def identity(self) -> str:
        """Its name among collections. A rebuilt catalog or a copied folder has another log, so it gets another."""
        place = b"" if self.catalog.server else os.fsencode(self.folder.path.resolve())
        return hashlib.sha256(str(self.catalog.facts.get("id")).encode() + place).hexdigest()[:16]

    def fetch_settings(self) -> None:
        """Give the folder the settings that the collection was last crawled with."""
        if text := self.catalog.facts.get("settings"):
            with storage_errors(self.folder):
                self.folder.path.mkdir(parents=True, exist_ok=True)
                settings_file.write(self.folder.settings, text)
                if logins.is_logged_in(self.folder, self.catalog):  # Its indexes will hold the text of the pages.
                    privacy.make_private(self.folder.path)
            admit_schemes(settings_file.own_schemes(self.folder.settings))

    def check_archive(self) -> None:
        """For a machine that joins."""
        self.files.check()
        if not self._is_mounted():
            raise StorageError(
                f"The folder {self.files.name} on this machine is not the crawl's archive; mount that there."
            )

    @contextmanager
    def writing(self) -> Iterator[int]:
        """Be the only writer, on any machine. See `Folder.writing`."""
        with ExitStack() as stack:
            lock = stack.enter_context(self.folder.writing())
            if server := self.catalog.server:
                stack.enter_context(server.writing())
            self._refuse(Unfinished.in_catalog(self.catalog))
            place = self.catalog.facts.get("archive", {}).get("place")
            logins.secure(self.folder, self.catalog, Path(place) if place and not places.is_bucket(place) else None)
            yield lock
            last_commit.advance(self.folder, self.catalog)

    def is_being_written(self) -> bool:
        server = self.catalog.server
        return server.has_writer() if server else self.folder.is_being_written()

    @cached_property
    def index_folder(self) -> IndexFolder:
        return IndexFolder(self.folder.indexes, self.catalog)

    def close(self) -> None:
        if "archive" in vars(self) and self.location.archive is None and not self.catalog.server:
            with suppress(StorageError):
                _ = self.files  # Pages that were handed out read their descriptions from there, also after this.
        self.catalog.close()

    def own_files(self) -> dict[str, int]:
        """By name, with their sizes. Outside the collection's folder, unknown files may be another collection's."""
        known = {file.name for file in self.catalog.warcs.all()}
        is_ours_alone = self.files.path == self.folder.archive
        sizes = self.files.sizes().items()
        return {name: size for name, size in sizes if name in known or (is_ours_alone and OWN_NAME.fullmatch(name))}

    def remove_old_catalogs(self) -> None:
        """Those that a rebuild has set aside."""
        for path in self.folder.path.glob(f"{self.folder.catalog.name}.damaged*"):
            path.unlink()

    def _open_catalog(self, create: bool) -> Catalog:
        if self.location.catalog:
            return Catalog.connect(self.location.catalog, create=create)
        if os.path.isfile(self.folder.catalog):  # noqa: PTH113 - this one never raises
            return Catalog.open(self.folder.catalog)
        if self._has_archive_to_lose():
            raise self._lost_catalog()
        if not create:
            raise NoCollection(
                f"There is no collection in {self.folder.name}; "
                "start one with `rorqual crawl URL`, or name one with -d."
            )
        with self.folder.writing():
            return Catalog.open(self.folder.catalog)

    def _refuse(self, unfinished: Unfinished | None) -> None:
        if unfinished and unfinished.job != self._finishes:
            raise unfinished.error(self.name)

    def _has_archive_to_lose(self) -> bool:
        """A new or emptied catalog would pass for an empty collection, and know of no tombstone."""
        return not self._finishes and self.folder.has_own_warcs()

    def _lost_catalog(self) -> StorageError:
        return StorageError(
            f"There is no collection in {self.folder.name}, but an archive that has lost its catalog; "
            f"`rorqual import --rebuild -d {self.folder.name}` makes that anew."
        )

    def _is_mounted(self) -> bool:
        """A mount point with nothing mounted on it looks like any empty folder."""
        return not (self.catalog.server and self.files.path) or self.files.size(self._mark()) is not None

    def _mark(self) -> str:
        return f".rorqual-{self.catalog.facts.get('id')}"

    def _archive_place(self) -> str | None:
        """None for an embedded collection's own, which moves with its folder."""
        return self.files.name if self.location.archive or self.catalog.server else None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


def files_at(place: str | None, folder: Folder, fallback_endpoint: str | None = None) -> Files:
    if place is None or not places.is_bucket(place):
        return FolderFiles(Path(place) if place else folder.archive)
    with extra("cluster", "An S3 archive"):
        from rorqual.store.archive.bucket import Bucket  # noqa: PLC0415
        from rorqual.store.archive.s3 import S3Files  # noqa: PLC0415

    return S3Files(Bucket(place, fallback_endpoint), folder.scratch)
