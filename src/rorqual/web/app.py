"""The application: its routes, its guard, and how errors become answers."""

import os
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.middleware.gzip import GZipMiddleware
from fastapi.responses import JSONResponse
from pydantic import BaseModel
from starlette.exceptions import HTTPException

from rorqual.api import BusyError, RorqualError, TimeLimitError, UnavailableError, UsageError
from rorqual.model.version import VERSION
from rorqual.store.folder import DEFAULT
from rorqual.web import federation, search, sparql
from rorqual.web.guard import Guard
from rorqual.web.served import Served

_STATUSES = {UsageError: 400, BusyError: 409, TimeLimitError: 503, UnavailableError: 503}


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

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        yield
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
    app.state.served = served
    for module in (search, sparql, federation):
        app.include_router(module.router)
    for kind in (RorqualError, RequestValidationError, HTTPException):
        app.add_exception_handler(kind, _refusal)
    app.add_middleware(GZipMiddleware, compresslevel=6)
    app.add_middleware(Guard, token=token)
    return app


def _refusal(request: Request, error: Exception) -> JSONResponse:
    if isinstance(error, HTTPException):
        return JSONResponse({"error": error.detail}, error.status_code, error.headers)
    if isinstance(error, RequestValidationError):
        problems = (f"{each['loc'][-1]}: {each['msg']}" for each in error.errors()[:3])
        return JSONResponse({"error": "; ".join(problems) + "."}, 400)
    status = next((status for kind, status in _STATUSES.items() if isinstance(error, kind)), 500)
    return JSONResponse({"error": str(error).encode(errors="replace").decode()}, status)
