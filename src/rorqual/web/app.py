"""The application: its routes, its guard, and how errors become answers."""

import os
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from http import HTTPStatus

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.middleware.gzip import GZipMiddleware
from fastapi.responses import JSONResponse
from fastapi.staticfiles import StaticFiles
from pydantic import BaseModel
from starlette.exceptions import HTTPException

from rorqual.api import BusyError, RorqualError, TimeLimitError, UnavailableError, UsageError
from rorqual.model.version import VERSION
from rorqual.store.catalog.migrations import NoCollection
from rorqual.store.folder import DEFAULT
from rorqual.web import audit, cdx, crawl, federation, memento, overview, page, pages, replay, search, sparql
from rorqual.web.guard import Guard
from rorqual.web.helm import Helm
from rorqual.web.passes import Passes
from rorqual.web.rendering import render
from rorqual.web.served import Served

_STATUSES = {UsageError: 400, NoCollection: 404, BusyError: 409, TimeLimitError: 503, UnavailableError: 503}


class Refusal(BaseModel):
    error: str


def create_app(
    directory: str | os.PathLike[str] = DEFAULT,
    *,
    catalog: str | None = None,
    token: str | None = None,
    query_timeout: float = 30.0,
) -> FastAPI:
    """Without a `token` it answers only requests that come from loopback and are addressed to it."""
    served = Served(directory, catalog, query_timeout)
    helm = Helm(served)

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        yield
        helm.close()
        served.close()

    # FastAPI's own pages of docs load scripts from elsewhere.
    app = FastAPI(
        title="Rorqual",
        version=VERSION,
        openapi_url="/api/openapi.json",
        docs_url=None,
        redoc_url=None,
        lifespan=lifespan,
        responses={"4XX": {"model": Refusal}, "5XX": {"model": Refusal}},
    )
    app.state.served, app.state.helm = served, helm
    app.state.passes = passes = Passes()
    for module in (crawl, page, search, overview, audit, sparql, federation, replay, memento, cdx):
        app.include_router(module.router)
    app.include_router(pages.router, include_in_schema=False)
    app.mount("/static", StaticFiles(packages=[("rorqual.web", "static")]))
    for kind in (RorqualError, RequestValidationError, HTTPException):
        app.add_exception_handler(kind, _refusal)
    app.add_middleware(GZipMiddleware, compresslevel=6)
    app.add_middleware(Guard, token=token, passes=passes)
    return app


def _refusal(request: Request, error: Exception) -> Response:
    """A page for a person, and JSON for a program."""
    if isinstance(error, HTTPException):
        status, message = error.status_code, error.detail
    elif isinstance(error, RequestValidationError):
        status, message = 400, "; ".join(f"{each['loc'][-1]}: {each['msg']}" for each in error.errors()[:3]) + "."
    else:
        status = next((status for kind, status in _STATUSES.items() if isinstance(error, kind)), 500)
        message = str(error).encode(errors="replace").decode()
    if "text/html" in request.headers.get("accept", "") and not request.url.path.startswith(("/api/", "/sparql")):
        if isinstance(error, NoCollection):
            message = "Nothing has been crawled here yet; the first page starts a crawl."
        return render(request, "error.html", status, heading=HTTPStatus(status).phrase, message=message)
    return JSONResponse({"error": message}, status, getattr(error, "headers", None))
