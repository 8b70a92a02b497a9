"""`work`: lending this machine to a crawl whose catalog is in PostgreSQL."""

from collections.abc import Callable

from rorqual.jobs.crawl.joining import join
from rorqual.jobs.crawl.results import Progress, Shift
from rorqual.model.errors import UsageError
from rorqual.model.options import read_options
from rorqual.model.settings import SETTINGS


def work(
    catalog: str,
    *,
    workers: int = 1,
    concurrency: int | None = None,
    wait: bool = False,
    on_progress: Callable[[Progress], object] | None = None,
) -> Shift:
    """Work on the crawl that is running in `catalog`, until it ends or this process is interrupted.

    With `wait`, stay for later crawls too. Whoever leaves saves its work first.
    """
    given = {"catalog": catalog, "workers": workers}
    if concurrency is not None:
        given["concurrency"] = concurrency
    options = read_options(SETTINGS, given)
    if not options["catalog"] or options["workers"] == 0:
        raise UsageError("A worker needs --catalog URL, and --workers of 1 or more.")
    return join(options, wait=wait, on_progress=on_progress)
