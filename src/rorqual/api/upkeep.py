"""The part of `Collection` that looks after it: steering, checking, forgetting and copying."""

import dataclasses
import os
from collections.abc import Callable
from typing import TYPE_CHECKING

from rorqual.api.opened import OpenCollection
from rorqual.model.options import read_options
from rorqual.model.settings import SETTINGS
from rorqual.store.folder import Folder, storage_errors
from rorqual.store.storage import Location

if TYPE_CHECKING:
    from rorqual.jobs.crawl.steering import Steering
    from rorqual.jobs.maintenance.copy import Copied
    from rorqual.jobs.maintenance.forget import Removal
    from rorqual.jobs.maintenance.verify import Verification


class CollectionUpkeep(OpenCollection):
    @property
    def steering(self) -> "Steering":
        """Pause, resume, stop or add to the crawl that is running."""
        from rorqual.jobs.crawl.steering import Steering  # noqa: PLC0415

        return Steering(self._storage)

    def verify(
        self,
        *,
        replay: bool = False,
        chromium: str | os.PathLike[str] | None = None,
        chromium_sandbox: bool | None = None,
        on_progress: Callable[[int], object] | None = None,
    ) -> "Verification":
        """Check every record. `replay` opens each page in Chromium too, and tells `on_progress` how many so far."""
        from rorqual.jobs.maintenance.verify import verify, verify_with_replay  # noqa: PLC0415

        given = {"chromium": chromium, "chromium_sandbox": chromium_sandbox}
        browser = read_options(SETTINGS, {name: value for name, value in given.items() if value is not None})
        with storage_errors(self._folder):
            if replay:
                return verify_with_replay(self._storage, dataclasses.replace(self._settings(), **browser), on_progress)
            return verify(self._storage)

    def forget(self, *urls: str, prefix: bool = False, purge: bool = False) -> "Removal":
        """Remove pages from every view and keep them out. `FOLDER/*` is a prefix too."""
        from rorqual.jobs.maintenance.forget import forget  # noqa: PLC0415

        return forget(self._storage, urls, prefix=prefix, purge=purge)

    def unforget(self, *urls: str, prefix: bool = False) -> None:
        """Let the next crawl fetch these again."""
        from rorqual.jobs.maintenance.forget import unforget  # noqa: PLC0415

        unforget(self._storage, urls, prefix=prefix)

    def ping(self, *urls: str) -> dict[str, str]:
        """Have these visited soon, by whatever crawl is running or runs next. Gives `queued`, or why not."""
        from rorqual.jobs.crawl.ping import ping  # noqa: PLC0415

        return ping(self._catalog, self._scope(), urls)

    def copy(
        self,
        directory: str | os.PathLike[str],
        *,
        catalog: str | None = None,
        archive: str | os.PathLike[str] | None = None,
    ) -> "Copied":
        """Make a new collection in `directory`, with its catalog and archive there too unless they are given."""
        from rorqual.jobs.maintenance.copy import copy  # noqa: PLC0415

        places = read_options(SETTINGS, {"catalog": catalog, "archive": archive})
        with storage_errors(Folder(directory)):
            return copy(self._storage, Location(os.fspath(directory), **places))
