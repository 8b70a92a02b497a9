"""`check`: crawl a site or a build folder afresh, and audit it."""

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from rorqual.api.collection import Collection
from rorqual.jobs.crawl.check import crawled_afresh
from rorqual.jobs.crawl.results import Progress
from rorqual.model.options import read_options
from rorqual.views.indexes.audit.rules import CRITERIA
from rorqual.views.indexes.audit.view import Audit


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
    with (
        crawled_afresh(seeds, directory, base_url, on_progress, options) as folder,
        Collection(folder) as collection,
        collection.audit(**criteria) as audit,
    ):
        yield audit
