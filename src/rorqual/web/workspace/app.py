"""The workspace's application, which hands each request for a collection to that collection's own."""

import os
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import partial
from urllib.parse import quote, unquote

from fastapi import APIRouter, FastAPI
from fastapi.concurrency import run_in_threadpool
from starlette.datastructures import Headers
from starlette.types import ASGIApp, Receive, Scope, Send

from rorqual.store.workspace_folder import WorkspaceFolder
from rorqual.web.app import create_app
from rorqual.web.replay.isolation import frame_label
from rorqual.web.shared_app import guarded_app
from rorqual.web.workspace import pages
from rorqual.web.workspace.members import Workspace
from rorqual.web.workspace.pages import COLLECTIONS


def create_workspace_app(
    directory: str | os.PathLike[str], *, token: str | None = None, query_timeout: float = 30.0
) -> FastAPI:
    """The collections in the folders of `directory`. The options are those of `create_app`, and hold for all."""
    workspace = Workspace(WorkspaceFolder(directory), partial(create_app, token=token, query_timeout=query_timeout))

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        workspace.start()
        yield
        workspace.close()

    app = guarded_app(token, lifespan, frames=APIRouter())
    app.state.workspace = workspace
    app.include_router(pages.router)
    app.add_middleware(_Dispatcher, workspace=workspace)
    return app


class _Dispatcher:
    """It comes before the workspace's guard, as each collection has one of its own."""

    def __init__(self, app: ASGIApp, workspace: Workspace) -> None:
        self._app = app
        self._workspace = workspace

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        app, scope = await self._destination(scope) if scope["type"] == "http" else (None, scope)
        await (app or self._app)(scope, receive, send)

    async def _destination(self, scope: Scope) -> tuple[FastAPI | None, Scope]:
        if label := frame_label(Headers(scope=scope).get("host", "").lower()):
            app = self._workspace.replaying(label)
            return (app, _moved_under(COLLECTIONS + app.state.name, scope)) if app else (None, scope)
        # The path as it was sent, in which a slash that is escaped does not end the name.
        path = scope["raw_path"].decode("latin-1")
        escaped, slash, _ = path.removeprefix(COLLECTIONS).partition("/")
        if not (path.startswith(COLLECTIONS) and slash):
            return None, scope
        name = unquote(escaped)
        app = await run_in_threadpool(self._workspace.app_of, name)
        return (app, {**scope, "root_path": COLLECTIONS + name}) if app else (None, scope)


def _moved_under(root: str, scope: Scope) -> Scope:
    """An archived origin keeps its own paths, so only its host tells whose it is."""
    raw_path = quote(root).encode() + scope["raw_path"]
    return {**scope, "root_path": root, "path": root + scope["path"], "raw_path": raw_path}
