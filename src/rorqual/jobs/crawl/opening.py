"""Finding a crawl's collection, or making it. A mistake in the arguments leaves no folder and no schema behind."""

from contextlib import suppress

from rorqual.jobs.crawl import suffixes
from rorqual.jobs.crawl.arguments import CrawlArguments
from rorqual.model import places
from rorqual.model.errors import UsageError
from rorqual.model.secrets import PLACES
from rorqual.store import privacy
from rorqual.store.database.migrations import NoCollection
from rorqual.store.folder import storage_errors
from rorqual.store.storage import Location, Storage, files_at


def locate(arguments: CrawlArguments) -> Location:
    folder = arguments.folder
    given = arguments.given
    saved = Location.of(folder)
    location = saved._replace(**{name: given[name] for name in PLACES if name in given})
    is_elsewhere = folder.catalog.exists() if location.catalog else saved.catalog
    if is_elsewhere:
        raise UsageError(f"{folder.name} has its catalog elsewhere; move a collection with `rorqual copy`.")
    if not location.catalog and (arguments.ray_address or given.get("workers") == 0):
        raise UsageError("Workers on other machines (--ray, --workers 0) need --catalog postgresql://...")
    return location


def open_or_create(location: Location, arguments: CrawlArguments) -> Storage:
    with suppress(NoCollection):
        return Storage(location)
    folder = arguments.folder
    saved = Location.of(folder)
    catalog = location.without_passwords().catalog
    if saved.catalog and saved.without_passwords().catalog != catalog:
        raise UsageError(f"{folder.name} has its catalog elsewhere; move it with `rorqual copy`.")
    arguments.seeds = arguments.seeds or _implied_seeds(arguments)
    if not arguments.seeds:
        raise UsageError(f"There is no crawl to resume in {catalog or folder.name}; give a URL to start from.")
    configuration = arguments.configure(arguments.seeds)
    arguments.check(configuration.settings)
    if location.archive and places.is_bucket(location.archive):
        files_at(location.archive, folder).check()
    if configuration.logs_in:
        with storage_errors(folder):
            privacy.make_private(folder.path)
    return Storage(location, create=True)


def _implied_seeds(arguments: CrawlArguments) -> list[str]:
    """A new crawl without seeds starts from its example pages, or else from the sites of its suffixes."""
    given = arguments.given
    return list(given.get("like", ())) or suffixes.starting_points([*arguments.suffixes, *given.get("suffix", ())])
