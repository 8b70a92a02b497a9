"""The crawl behind `check`: every page of a site or of a build folder, fetched afresh."""

import os
import re
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from rorqual.jobs.crawl.arguments import Callbacks
from rorqual.jobs.crawl.configuration import Unsaved
from rorqual.jobs.crawl.job import CrawlJob
from rorqual.jobs.crawl.results import Progress
from rorqual.jobs.crawl.revisits import Revisits
from rorqual.model.errors import RorqualError, UsageError
from rorqual.model.options import read_options
from rorqual.model.settings import SETTINGS
from rorqual.policy.schemes import is_web
from rorqual.policy.urls import host_of, typed_url
from rorqual.store import settings_file
from rorqual.store.folder import Folder

# Someone is waiting for the result, and the start of a large download shows well enough that it exists.
_DEFAULTS = {"stall_timeout": 30, "retries": 1, "max_response_size": "50MB"}
_HOOKS = ("on_page", "stop", "on_start", "rules", "readers", "fetchers")

# For a collection that is kept for more than its audit, and whose later crawls must stay as they were.
AUDITS = {
    "again": Unsaved(read_options(SETTINGS, _DEFAULTS | {"outside_links": True})),
    "outside": Unsaved(read_options(SETTINGS, _DEFAULTS), overrides={"outside_links": True}),
}


@contextmanager
def crawled_afresh(
    seeds: list[str],
    directory: str | os.PathLike[str] | None,
    base_url: str | None,
    on_progress: Callable[[Progress], object] | None,
    options: dict[str, Any],
) -> Iterator[str | os.PathLike[str]]:
    """Yields the collection's folder. Without `directory` that is a temporary one, which ends with the block."""
    with ExitStack() as stack:
        if directory is None:
            if options.get("catalog") or options.get("archive"):
                raise UsageError("--catalog and --archive would keep the crawl, so name its folder with -d.")
            directory = stack.enter_context(tempfile.TemporaryDirectory(prefix="rorqual-check-"))
        settings = Folder(directory).settings
        is_new = not settings.exists()
        if "outside_links" not in settings_file.load(settings)[0]:
            options = {"outside_links": True} | options
        callbacks = Callbacks(
            on_progress=on_progress, **{name: options.pop(name) for name in _HOOKS if name in options}
        )
        unsaved = Unsaved(read_options(SETTINGS, _DEFAULTS))
        with ExitStack() as servers:
            if base_url is not None:
                seeds, options, served = _served(seeds, base_url, options, servers)
                unsaved = unsaved._replace(sites=settings_file.read_sites(served))
            elif folder := next(filter(os.path.isdir, seeds), None):
                raise UsageError(f"{folder} is a folder; say where it will be published with --base-url.")
            result = CrawlJob(seeds, directory, options, callbacks, unsaved=unsaved).run()
            if not is_new and result.stop_reason != "login-lost":
                result = CrawlJob((), directory, options, callbacks, Revisits(all=True), unsaved).run()
            if result.stop_reason == "login-lost":  # An audit of the part that came would pass for the whole.
                raise RorqualError(result.notes[0])
        yield directory


def _served(
    folders: list[str], base_url: str, options: dict[str, Any], servers: ExitStack
) -> tuple[list[str], dict[str, Any], dict[str, Any]]:
    """Serve the folder, and return the seeds, options and per-site settings that crawl it under its base URL.

    Those settings must not be saved, or a later crawl of the live site would inherit them.
    """
    from rorqual.jobs.crawl.build_folder import serving_folder  # noqa: PLC0415

    folder = Path(folders[0] if folders else "").expanduser()
    base = typed_url(base_url)[0].removesuffix("/") + "/"
    if len(folders) != 1 or not folder.is_dir():
        cause = f"There is no folder {folder}; " if len(folders) == 1 else ""
        raise UsageError(f"{cause}--base-url goes with one folder that exists, as in `check public --base-url URL`.")
    if not is_web(base) or "?" in base:
        raise UsageError("--base-url is an http or https URL without a query, such as https://example.org/docs/.")
    host = host_of(base)
    port = servers.enter_context(serving_folder(folder, base))
    # The folder has only what lies under the base URL, so other links on that host would all look broken.
    rest = f"re:^(?!{re.escape(base[:-1])}(?:[/?]|$))https?://{re.escape(host)}/"
    excluded = read_options(SETTINGS, {"exclude": options.get("exclude")})["exclude"]
    sites = {**options.get("sites", {}), host: {"exclude": [*excluded, rest]}}
    served = {"local_port": port, "soft_404s": False, "avoid_traps": False, "delay": 0}
    return [base], options | {"sites": sites}, {host: served}
