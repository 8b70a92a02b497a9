"""A collection that has been crawled with a login: knowing one, and keeping its secrets in one place.

It stays one for good, even if a later call has no login: what it holds was not public, and a session may live on.
"""

from collections.abc import Iterable
from contextlib import closing
from pathlib import Path

from rorqual.model.secrets import has_login
from rorqual.store import privacy, settings_file
from rorqual.store.catalog import Catalog
from rorqual.store.database import Row
from rorqual.store.folder import Folder, storage_errors
from rorqual.store.session_file import SessionFile

LOGGED_IN = "logged_in"  # A fact: false while the catalog may still hold traces of cookies, and then true.
HAS_EARLY_COOKIES = "early_cookies"  # A fact: the archive has cookies from before a callback logged in.
OLD_DIGEST = "digest of cookies"  # A fact of format 2, which would confirm a guess at the user's cookie file.


def is_logged_in(folder: Folder, catalog: Catalog) -> bool:
    """The catalog of format 2 does not say so, nor does one that was rebuilt."""
    if catalog.facts.get(LOGGED_IN) is not None or folder.cookies.exists():
        return True
    values, sites = settings_file.load(folder.settings)
    return any(map(has_login, [values, *sites.values()]))


def secure(folder: Folder, catalog: Catalog, archive: Path | None, *, logs_in: bool = False) -> bool:
    """For a writer, outside any transaction. Returns whether the collection is logged in, or `logs_in` makes it so."""
    was_logged_in = is_logged_in(folder, catalog)
    if not (was_logged_in or logs_in):
        return False
    with storage_errors(folder):
        privacy.make_private(folder.path)
        if archive and archive.is_dir():
            privacy.make_private(archive)
    if catalog.facts.get(LOGGED_IN):
        return True
    # A session from before the login is dropped: it is in the archive as sent, and the login might promote it.
    if was_logged_in:
        if folder.cookies.exists() and catalog.cookies.all():
            catalog.facts.set(HAS_EARLY_COOKIES, True)
        adopt_cookies(catalog, folder)
    with catalog.transaction():
        catalog.cookies.clear()
        catalog.facts.set(OLD_DIGEST, None)
        catalog.facts.set(LOGGED_IN, False)
    if catalog.captures.last_id():
        catalog.database.compact()
    catalog.facts.set(LOGGED_IN, True)
    return True


def without_cookies(table: str, rows: Iterable[Row]) -> Iterable[Row]:
    """The rows that a copy may have. Format 2 has cookies in the catalog until its next write."""
    if table == "facts":
        return (row for row in rows if row[0] != OLD_DIGEST)
    return () if table == "cookies" else rows


def adopt_cookies(catalog: Catalog, folder: Folder) -> None:
    """Put those that format 2 kept in this catalog into the folder's file."""
    with closing(SessionFile(folder.cookies)) as file:
        file.adopt(catalog.cookies.all(), catalog.facts.get(OLD_DIGEST))
