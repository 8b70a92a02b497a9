"""`check`: crawl a site or a build folder afresh, and audit it."""

import os
import re
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from rorqual.api.collection import Collection
from rorqual.jobs.crawl.configure import Unsaved
from rorqual.jobs.crawl.job import CrawlJob, Hooks
from rorqual.jobs.crawl.results import Progress
from rorqual.jobs.crawl.revisits import Revisits
from rorqual.model.errors import UsageError
from rorqual.model.options import read_options
from rorqual.model.settings import SETTINGS
from rorqual.policy.schemes import is_web
from rorqual.policy.urls import host_of, typed_url
from rorqual.store import settings_file
from rorqual.store.folder import Folder
from rorqual.views.indexes.audit.rules import CRITERIA
from rorqual.views.indexes.audit.view import Audit

# Someone is waiting for the verdict, and a linked download need not be had whole to be known to exist.
_DEFAULTS = {"stall_timeout": 30, "retries": 1, "max_response_size": "50MB"}
_HOOKS = ("on_page", "stop", "on_start", "rules", "readers", "fetchers")


@contextmanager
def check(
    site: str | os.PathLike[str] | Iterable[str],
    directory: str | os.PathLike[str] | None = None,
    *,
    base_url: str | None = None,
    on_progress: Callable[[Progress], object] | None = None,
    **options: Any,
) -> Iterator[Audit]:
    """`with rorqual.check(url) as audit`. With `base_url`, `site` is a build folder that is to be published there.

    The crawl is kept only if `directory` is given. The options are those of `Collection.audit` and of `crawl`.
    """
    criteria = read_options(CRITERIA, {name: options.pop(name) for name in CRITERIA if name in options})
    seeds = [os.fspath(site)] if isinstance(site, str | os.PathLike) else list(site)
    with ExitStack() as stack:
        if directory is None:
            if options.get("catalog") or options.get("archive"):
                raise UsageError("--catalog and --archive would keep the crawl, so name its folder with -d.")
            directory = stack.enter_context(tempfile.TemporaryDirectory(prefix="rorqual-check-"))
        settings = Folder(directory).settings
        is_new = not settings.exists()
        if "outside_links" not in settings_file.load(settings)[0]:
            options = {"outside_links": True} | options
        hooks = Hooks(on_progress=on_progress, **{name: options.pop(name) for name in _HOOKS if name in options})
        unsaved = Unsaved(read_options(SETTINGS, _DEFAULTS))
        with ExitStack() as servers:
            if base_url is not None:
                seeds, options, served = _served(seeds, base_url, options, servers)
                unsaved = unsaved._replace(sites=settings_file.read_sites(served))
            elif folder := next(filter(os.path.isdir, seeds), None):
                raise UsageError(f"{folder} is a folder; say where it will be published with --base-url.")
            CrawlJob(seeds, directory, options, hooks, unsaved=unsaved).run()
            if not is_new:
                CrawlJob((), directory, options, hooks, Revisits(all=True), unsaved).run()
        yield stack.enter_context(stack.enter_context(Collection(directory)).audit(**criteria))


def _served(
    folders: list[str], base_url: str, options: dict[str, Any], servers: ExitStack
) -> tuple[list[str], dict[str, Any], dict[str, Any]]:
    """The seeds, options and site's section that crawl a folder under its base URL. The last suits no live site."""
    from rorqual.jobs.crawl.build_folder import serving_folder

    folder = Path(folders[0] if folders else "").expanduser()
    base = typed_url(base_url)[0].removesuffix("/") + "/"
    if len(folders) != 1 or not folder.is_dir():
        cause = f"There is no folder {folder}; " if len(folders) == 1 else ""
        raise UsageError(f"{cause}--base-url goes with one folder that exists, as in `check public --base-url URL`.")
    if not is_web(base) or "?" in base:
        raise UsageError("--base-url is an http or https URL without a query, such as https://example.org/docs/.")
    host = host_of(base)
    port = servers.enter_context(serving_folder(folder, base))
    # The folder cannot answer for the rest of its host.
    rest = f"re:^(?!{re.escape(base[:-1])}(?:[/?]|$))https?://{re.escape(host)}/"
    excluded = read_options(SETTINGS, {"exclude": options.get("exclude")})["exclude"]
    sites = {**options.get("sites", {}), host: {"exclude": [*excluded, rest]}}
    served = {"local_port": port, "soft_404s": False, "avoid_traps": False, "delay": 0}
    return [base], options | {"sites": sites}, {host: served}
