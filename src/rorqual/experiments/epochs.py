"""Crawl a changing web in each of ten epochs, and then ask the collection for the graph of each."""

import tempfile
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

from rorqual.api.collection import Collection
from rorqual.api.crawling import crawl
from rorqual.api.recrawling import recrawl
from rorqual.experiments import Variation
from rorqual.lab.changing import ChangingWeb, Snapshot
from rorqual.lab.findings import Findings, ResultTable
from rorqual.model.errors import UsageError
from rorqual.model.vocabulary import Role

EPOCHS = 10


class Epoch(NamedTuple):
    ended: datetime
    truth: Snapshot
    not_modified: int  # By the server's log.


def run(variation: Variation) -> Findings:
    if variation.site:
        raise UsageError("`epochs` changes a synthetic web as it goes, so it takes no --site.")
    pages = variation.pages_within(1, 100_000, default=1000)
    with tempfile.TemporaryDirectory() as folder, ChangingWeb(variation.seed, pages) as web:
        crawl(web.seeds, folder, delay=0, workers=1)
        epochs = list(crawl_epochs(web, Path(folder), EPOCHS))
        with Collection(folder) as collection:
            rows = [_row(number, epoch, epochs, collection) for number, epoch in enumerate(epochs, 1)]
    columns = ["epoch", "pages", "edges", "edges gained", "edges lost", "304s", "errors: graph", "periods", "links"]
    return Findings(
        f"The stored graph equals the true one in {sum(not any(row[-3:]) for row in rows)} of {EPOCHS} epochs",
        "In each epoch 5% of the pages are edited, gain or lose a link, get a new neighbour, move, go or come back, "
        "and all are visited again. After the last, the graph at the end of each is read in three ways: as `graph` "
        "measures it, from the periods that it exports, and by `export links --at`. An error is a page or an edge "
        "that is missing or should not be there.",
        [ResultTable("The true graph, and the errors in the stored one", columns, rows)],
    )


def crawl_epochs(web: ChangingWeb, folder: Path, epochs: int) -> Iterator[Epoch]:
    """Change the web and recrawl it, epoch after epoch. The caller has crawled the first."""
    for number in range(epochs):
        if number:
            web.log.clear()
            web.advance()
            recrawl(folder, all=True)
        yield Epoch(datetime.now(UTC), web.truth(), sum(hit.status == 304 for hit in web.log))


def stored(collection: Collection, at: datetime) -> list[Snapshot]:
    """The graph as it was, read in three ways: by its arrays, by its edges' periods, and by the pages' links."""
    graph = collection.graph(at=at)
    pages = frozenset(node.node for node in graph.nodes() if node.pages or node.out_degree)  # With redirects.
    pairs = zip(*graph.matrix.nonzero(), strict=True)
    return [
        Snapshot(pages, frozenset((graph.names[source], graph.names[target]) for source, target in pairs)),
        Snapshot(pages, frozenset(edge[:2] for edge in graph.edges())),
        Snapshot(
            frozenset(page.url for page in collection.pages(at=at, role=Role.PAGE) if (page.status or 400) < 400),
            frozenset(link[:2] for link in collection.links(at=at)),
        ),
    ]


def _row(number: int, epoch: Epoch, epochs: list[Epoch], collection: Collection) -> list[int]:
    truth = epoch.truth
    before = epochs[number - 2].truth.edges if number > 1 else frozenset()
    sizes = map(len, (truth.pages, truth.edges, truth.edges - before, before - truth.edges))
    return [number, *sizes, epoch.not_modified, *map(truth.differences, stored(collection, epoch.ended))]
