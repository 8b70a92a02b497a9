"""`discover`: from a list of names to the sites that answer, and what has changed since the last time.

`names` reads the list, `probes` crawls the front pages through the API, `folding` joins those that are one site, and
`changes` compares. The package is not called `discover`, as it would then hide `rorqual.discover`.
"""

import os
import shutil
import time
from collections.abc import Callable, Iterable
from typing import Any, Unpack

from rorqual.api.options import Options
from rorqual.discovery import changes, folding, probes
from rorqual.discovery.names import NameList, listing_of, read_listing
from rorqual.discovery.records import Discovery, Site
from rorqual.jobs.crawl.results import Progress
from rorqual.model import values
from rorqual.model.errors import UsageError
from rorqual.model.options import Option, read_options
from rorqual.model.settings import CALL_BOUNDS, SETTINGS, Settings
from rorqual.model.text import read_file
from rorqual.model.units import parse_duration
from rorqual.store.folder import Folder, storage_errors
from rorqual.store.output.own_files import refuse_own

__all__ = ["Discovery", "NameList", "Site", "discover", "read_listing"]

DEFAULT = "discovery"
MEMORY = "sites.jsonl"

_PORT = values.count(0, 65535)
_OWN = {
    "http_port": Option(80, _PORT, "", "N", "the port for http; 0: leave http out"),
    "https_port": Option(443, _PORT, "", "N", "the port for https; 0: leave https out"),
    "gone_after": Option(7 * 86400.0, parse_duration, "", "DURATION", "how long a failing site is kept"),
}
_SHARED = (
    *("dns_server", "resolve", "allow_private", "allow_private_host", "proxy", "ca_file", "insecure"),
    *("user_agent", "contact", "ignore_robots", "exclude", "timeout", "retries", "max_time"),
    *("delay", "ip_connections", "concurrency", "workers", "bandwidth"),
)
OPTIONS = _OWN | {name: (SETTINGS | CALL_BOUNDS)[name] for name in _SHARED}
OPTIONS |= {name: OPTIONS[name].with_default(value) for name, value in {"timeout": 20.0, "retries": 1}.items()}


def discover(
    names: str | os.PathLike[str] | Iterable[str] | NameList,
    directory: str | os.PathLike[str] = DEFAULT,
    *,
    origin: str | None = None,
    http_port: int = 80,
    https_port: int = 443,
    gone_after: float | str = "7d",
    on_progress: Callable[[Progress], object] | None = None,
    **options: Unpack[Options],
) -> Discovery:
    """Find the sites behind some names: a list of them, or the path of a domain list or a zone file.

    `directory` remembers the sites for the next time, and the probes of a call that was stopped.
    The options are the flags of `rorqual discover`, with underscores.
    """
    own: dict[str, Any] = {"http_port": http_port, "https_port": https_port, "gone_after": gone_after}
    chosen: dict[str, Any] = {name: option.default for name, option in OPTIONS.items()}
    chosen |= read_options(OPTIONS, {**own, **options})
    own = {name: chosen.pop(name) for name in _OWN}
    ports = {scheme: port for scheme in ("https", "http") if (port := own[f"{scheme}_port"])}
    if not ports:
        raise UsageError("--http-port and --https-port are both 0, which leaves nothing to probe.")
    if isinstance(names, str | os.PathLike):
        names = read_listing(read_file(os.fspath(names)), os.fspath(names), origin)
    listing = names if isinstance(names, NameList) else listing_of(names)
    urls = list(dict.fromkeys(url for name in listing.names for url in probes.urls_for(name, ports)))

    folder = Folder(directory)
    refuse_own(folder.path)
    memory = folder.path / MEMORY
    work = folder.path / ".probes"
    with folder.writing():
        before = changes.load(memory)
        result = probes.send(urls, work, chosen, on_progress)
        if result.stop_reason not in ("finished", "already-finished", "server-errors", "postponed"):
            return Discovery(folder.name, result.stop_reason, len(listing.names), result.remaining, listing.notes)
        settings = Settings(**{name: value for name, value in chosen.items() if name in SETTINGS})
        with probes.answers(urls, work) as answers:
            found = folding.sites_of(answers, listing.aliases, settings)
        sites, gone = changes.compare(before or [], found, answers, time.time(), own["gone_after"])
        with storage_errors(folder):
            if sites or before is not None:
                changes.save(memory, sites)
            shutil.rmtree(work)
    missed = probes.missed(listing.names, ports, answers)
    return Discovery(folder.name, "finished", len(listing.names), 0, listing.notes, before is None, sites, gone, missed)
