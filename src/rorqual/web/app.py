"""One collection's application: its routes, and what they share."""

import os
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from fastapi import FastAPI

from rorqual.store.folder import DEFAULT
from rorqual.web import pages
from rorqual.web.crawl_control import CrawlControl
from rorqual.web.replay import banner, captures, cdx, memento, running
from rorqual.web.routes import (
    audit,
    changes,
    crawl,
    downloads,
    federation,
    graph,
    overview,
    page,
    search,
    sparql,
    triples,
)
from rorqual.web.served import Served
from rorqual.web.shared_app import guarded_app


def create_app(
    directory: str | os.PathLike[str] = DEFAULT,
    *,
    catalog: str | None = None,
    token: str | None = None,
    query_timeout: float = 30.0,
) -> FastAPI:
    """Without a `token` it answers only requests that come from loopback and are addressed to it."""
    served = Served(directory, catalog, query_timeout)
    app = guarded_app(token, _lifespan, frames=running.router, shells=[captures.router, banner.router])
    app.state.served = served
    app.state.control = CrawlControl(served)
    app.state.lacking = {}  # See `routes.downloads.Lacking`.
    app.state.replayed_origins = {}  # By the label in their hosts' names.
    api = (crawl, page, search, overview, changes, graph, audit, sparql, triples, federation)
    for module in (*api, captures, banner, memento, cdx):
        app.include_router(module.router)
    app.include_router(pages.router, include_in_schema=False)
    app.include_router(downloads.router)  # Last, as it answers for any name under /download/.
    return app


def start_app(app: FastAPI) -> None:
    app.state.control.start()


def close_app(app: FastAPI) -> None:
    app.state.control.close()
    app.state.served.close()


@asynccontextmanager
async def _lifespan(app: FastAPI) -> AsyncIterator[None]:
    start_app(app)
    yield
    close_app(app)
