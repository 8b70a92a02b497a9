"""Times a worker's work on link sets from outside the product. history.py has each worker call `install`."""

import contextlib
import json
import os
import time
from pathlib import Path


def install(folder):
    from rorqual.store.catalog import Catalog, link_sets
    from rorqual.store.catalog.captures import Captures

    totals = {"packing": 0.0, "storing": 0.0, "committing": 0.0}
    first = []

    def timed(name, function):
        def call(*arguments):
            started = time.perf_counter()
            if not first:
                first.append(started)
            try:
                return function(*arguments)
            finally:
                totals[name] += time.perf_counter() - started

        return call

    @contextlib.contextmanager
    def transaction(catalog):
        stored = totals["storing"]
        with catalog.database.transaction():
            yield
            started = time.perf_counter()
        if totals["storing"] > stored:
            now = time.perf_counter()
            totals["committing"] += now - started
            Path(folder, f"{os.getpid()}.json").write_text(json.dumps(totals | {"crawling": now - first[0]}))

    def opened(catalog, *arguments, initialise=Catalog.__init__):
        initialise(catalog, *arguments)
        catalog.transaction = lambda: transaction(catalog)

    link_sets.add = timed("packing", link_sets.add)
    Captures.add_links = timed("storing", Captures.add_links)
    Catalog.__init__ = opened
