"""The application: its routes, and what every request passes through."""

import os
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from fastapi import APIRouter, FastAPI
from fastapi.middleware.gzip import GZipMiddleware
from fastapi.staticfiles import StaticFiles
from starlette.datastructures import Headers
from starlette.routing import Host
from starlette.types import ASGIApp, Receive, Scope, Send

from rorqual.model.version import VERSION
from rorqual.store.folder import DEFAULT
from rorqual.web import pages
from rorqual.web.crawl_control import CrawlControl
from rorqual.web.errors import ERRORS, ErrorBody, error_response
from rorqual.web.guard import Guard
from rorqual.web.replay import banner, captures, cdx, isolation, memento, running, shell
from rorqual.web.replay.addresses import REPLAY, UrlSigner
from rorqual.web.routes import audit, crawl, federation, overview, page, search, sparql
from rorqual.web.served import Served
from rorqual.web.streaming import COMPRESSED, IS_HEAD


def create_app(
    directory: str | os.PathLike[str] = DEFAULT,
    *,
    catalog: str | None = None,
    token: str | None = None,
    query_timeout: float = 30.0,
) -> FastAPI:
    """Without a `token` it answers only requests that come from loopback and are addressed to it."""
    served = Served(directory, catalog, query_timeout)
    control = CrawlControl(served)
    signer = UrlSigner()

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        yield
        control.close()
        served.close()

    # FastAPI's own pages of docs load scripts from elsewhere.
    app = FastAPI(
        title="Rorqual",
        version=VERSION,
        openapi_url="/api/openapi.json",
        docs_url=None,
        redoc_url=None,
        lifespan=lifespan,
        responses={"4XX": {"model": ErrorBody}, "5XX": {"model": ErrorBody}},
    )
    app.state.served = served
    app.state.control = control
    app.state.signer = signer
    app.state.has_token = bool(token)
    app.state.replayed_origins = {}  # By the label in their hosts' names.
    static = StaticFiles(packages=[("rorqual.web", "static")])
    if not token:
        # These come first, and answer for every path of their hosts.
        app.host(isolation.FRAME_HOST, running.router)
        app.host(isolation.SHELL_HOST, _shell_routes(static))
        app.router.routes.sort(key=lambda route: not isinstance(route, Host))
    for module in (crawl, page, search, overview, audit, sparql, federation, captures, banner, memento, cdx):
        app.include_router(module.router)
    app.include_router(pages.router, include_in_schema=False)
    app.mount("/static", static)
    for kind in ERRORS:
        app.add_exception_handler(kind, error_response)
    app.add_middleware(_head_as_get)
    app.add_middleware(_compressed)
    app.add_middleware(Guard, token=token, signer=signer)
    return app


def _shell_routes(static: StaticFiles) -> APIRouter:
    router = APIRouter()
    router.mount("/static", static)
    router.include_router(captures.router)
    router.include_router(banner.router)
    router.include_router(shell.router)
    return router


def _compressed(app: ASGIApp) -> ASGIApp:
    """A range counts the bytes as they are sent, so the answer to one must not be compressed."""
    compressing = GZipMiddleware(app, compresslevel=6)

    async def call(scope: Scope, receive: Receive, send: Send) -> None:
        has_range = scope["type"] == "http" and "range" in Headers(scope=scope)
        is_packed = "/download/" in scope.get("path", "") and scope["path"].endswith(COMPRESSED)
        await (app if has_range or is_packed else compressing)(scope, receive, send)

    return call


def _head_as_get(app: ASGIApp) -> ASGIApp:
    """What answers GET must answer HEAD (RFC 9110, 9.1), and the server leaves the body out.

    Replay answers HEAD itself, as a body there may have gigabytes.
    """

    async def call(scope: Scope, receive: Receive, send: Send) -> None:
        is_head = scope.get("method") == "HEAD" and not scope["path"].startswith(REPLAY)
        await app({**scope, "method": "GET", IS_HEAD: True} if is_head else scope, receive, send)

    return call
