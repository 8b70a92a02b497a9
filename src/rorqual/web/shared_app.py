"""What a collection's application and a workspace's have in common: all that a request passes through."""

from collections.abc import Sequence

from fastapi import APIRouter, FastAPI
from fastapi.middleware.gzip import GZipMiddleware
from fastapi.staticfiles import StaticFiles
from starlette.datastructures import Headers
from starlette.routing import Host
from starlette.types import ASGIApp, Lifespan, Receive, Scope, Send

from rorqual.model.version import VERSION
from rorqual.web.errors import ERRORS, ErrorBody, error_response
from rorqual.web.guard import Guard
from rorqual.web.mounting import noting_root, own_path
from rorqual.web.replay import isolation, shell
from rorqual.web.replay.addresses import REPLAY, UrlSigner
from rorqual.web.streaming import COMPRESSED, IS_HEAD


def guarded_app(
    token: str | None, lifespan: Lifespan[FastAPI], *, frames: APIRouter, shells: Sequence[APIRouter] = ()
) -> FastAPI:
    """`frames` and `shells` answer on the hosts where archived scripts run. No route that is added later does."""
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
    app.state.signer = UrlSigner()
    app.state.has_token = bool(token)
    app.state.workspace = None
    static = StaticFiles(packages=[("rorqual.web", "static")])
    if not token:
        on_shell_host = APIRouter()
        on_shell_host.mount("/static", static)
        for router in (*shells, shell.router):
            on_shell_host.include_router(router)
        # These come first, and answer for every path of their hosts.
        app.host(isolation.FRAME_HOST, frames)
        app.host(isolation.SHELL_HOST, on_shell_host)
        app.router.routes.sort(key=lambda route: not isinstance(route, Host))
    app.mount("/static", static)
    for kind in ERRORS:
        app.add_exception_handler(kind, error_response)
    app.add_middleware(_head_as_get)
    app.add_middleware(_compressed)
    app.add_middleware(Guard, token=token, signer=app.state.signer)
    app.add_middleware(noting_root)
    return app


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
        is_head = scope.get("method") == "HEAD" and not own_path(scope).startswith(REPLAY)
        await app({**scope, "method": "GET", IS_HEAD: True} if is_head else scope, receive, send)

    return call
