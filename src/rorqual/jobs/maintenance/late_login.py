"""Tidying up after a call in which a callback has logged in.

Until then, cookies went into the catalog and were archived as sent, and a site may log in the very session that it had.
"""

from rorqual.engine.supervisor.recovery import crash
from rorqual.jobs.maintenance.purge import Purge
from rorqual.store import logins, settings_file
from rorqual.store.folder import storage_errors
from rorqual.store.storage import Storage


def remove_early_cookies(storage: Storage) -> None:
    """For the only writer, when no worker runs."""
    catalog = storage.catalog
    logins.secure(storage.folder, catalog, storage.files.path)
    if catalog.facts.get(logins.HAS_EARLY_COOKIES):
        with storage_errors(storage.folder):
            crash.finish_files(storage, seals_all=True)
            Purge(storage, settings_file.settings(storage.folder.settings)).run()
        catalog.facts.set(logins.HAS_EARLY_COOKIES, False)
