"""The folder `indexes/`, which holds nothing that cannot be worked out again from the log."""

import os
import shutil
from contextlib import suppress
from pathlib import Path

from rorqual.store.catalog import Catalog

FORGETTINGS = "forgettings"  # A counter, by which views on other machines know that they are out of date.


class IndexFolder:
    def __init__(self, path: Path, catalog: Catalog) -> None:
        self._path = path
        self._catalog = catalog

    def current(self) -> Path:
        if not self._catalog.server:
            return self._path
        facts = self._catalog.facts
        current = self._path / f"cluster-{facts.get('id')}-{facts.last_number(FORGETTINGS)}"
        for stale in set(self._path.glob("cluster-*")) - {current}:
            shutil.rmtree(stale, ignore_errors=True)
        return current

    def drop_all(self) -> None:
        """They are built again when they are next needed."""
        self._catalog.facts.take_numbers(FORGETTINGS)
        views = ("dropped-*", "*-[0-9].sqlite*", "rdf-[0-9]*", "search-[0-9]*", "cluster-*")
        for path in [path for view in views for path in self._path.glob(view)]:
            remove_view(path)


def remove_view(path: Path) -> None:
    """A folder is renamed first, so that nobody finds half of it, and a writer can add no more to it."""
    with suppress(FileNotFoundError):
        if path.is_dir():
            shutil.rmtree(path.rename(path.with_name(f"dropped-{os.urandom(6).hex()}")), ignore_errors=True)
        else:
            path.unlink()
