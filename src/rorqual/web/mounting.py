"""Where the application is on its server. In a workspace, each collection's is under a path of its own."""

from contextvars import ContextVar
from urllib.parse import quote

from fastapi import Request
from starlette.types import ASGIApp, Receive, Scope, Send

_ROOT = ContextVar("root", default="")


def root() -> str:
    """What comes before each of our paths in the request at hand, such as `/c/blog`."""
    return _ROOT.get()


def absolute(request: Request, address: str) -> str:
    """`address` has its root already."""
    return f"{request.url.scheme}://{request.url.netloc}{address}"


def own_path(scope: Scope) -> str:
    """The path as the routes have it."""
    return str(scope["path"]).removeprefix(scope.get("root_path", ""))


def target_of_request(scope: Scope) -> str:
    """The path below the root, and the query, as they were sent. Decoded, `%2F` and `/` would be one."""
    depth = scope.get("root_path", "").count("/")
    path = b"/" + scope["raw_path"].split(b"/", depth + 1)[-1]
    query = scope["query_string"]
    return bytes(path + (b"?" + query if query else b"")).decode(errors="replace")


def noting_root(app: ASGIApp) -> ASGIApp:
    async def call(scope: Scope, receive: Receive, send: Send) -> None:
        noted = _ROOT.set(quote(scope.get("root_path", "")))
        try:
            await app(scope, receive, send)
        finally:
            _ROOT.reset(noted)

    return call
