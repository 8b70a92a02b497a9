"""`pull` and `drop_source`: one collection made of many."""

from collections.abc import Callable, Iterable

from rorqual.jobs.destination import Destination, Pathlike
from rorqual.jobs.federation.pull import pull_sources, source_name, withdraw
from rorqual.jobs.federation.pulled import Pulled
from rorqual.model import values
from rorqual.model.errors import UsageError
from rorqual.model.options import read_options
from rorqual.model.settings import SETTINGS
from rorqual.store.folder import DEFAULT


def pull(
    urls: str | Iterable[str] = (),
    directory: Pathlike = DEFAULT,
    *,
    sites: str | Iterable[str] | None = None,
    token: str | None = None,
    delegate: bool | None = None,
    catalog: str | None = None,
    archive: Pathlike | None = None,
    on_progress: Callable[[Pulled], object] | None = None,
) -> list[Pulled]:
    """Merge what is new in these collections' feeds, or in those of all known sources.

    `sites`, `token` and `delegate` are saved for each source named. One that cannot be read stops no other.
    """
    names = list(dict.fromkeys(map(source_name, [urls] if isinstance(urls, str) else urls)))
    if not names and (sites, token, delegate) != (None, None, None):
        raise UsageError("--site, --token and --delegate are for one source; name its URL.")
    only_sites = None if sites is None else _sites(sites)
    token = None if token is None else _token(token)
    return pull_sources(Destination(directory, catalog, archive), names, only_sites, token, delegate, on_progress)


def drop_source(name: str, directory: Pathlike = DEFAULT, *, catalog: str | None = None) -> Pulled:
    """Withdraw all that a source has brought, and forget it. Where another has the same page, that takes over."""
    return withdraw(Destination(directory, catalog, None), name)


def _sites(sites: str | Iterable[str]) -> tuple[str, ...]:
    try:
        given = [sites] if isinstance(sites, str) else list(sites)
        return tuple(read_options(SETTINGS, {"delegate": given})["delegate"])
    except UsageError as error:
        raise UsageError(str(error).replace("delegate", "--site", 1)) from None


def _token(token: str) -> str:
    try:
        return "" if token.lower() == "none" else values.secret(token)
    except ValueError as error:
        raise UsageError(f"--token: the value {error}.") from None
