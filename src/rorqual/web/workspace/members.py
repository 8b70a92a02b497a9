"""The applications of a workspace's collections, which come and go with their folders."""

import threading
from collections.abc import Callable
from pathlib import Path
from typing import Annotated

from fastapi import Depends, FastAPI, Request

from rorqual.model.errors import BusyError
from rorqual.store.workspace_folder import WorkspaceFolder, tidy_name
from rorqual.web.app import close_app, start_app
from rorqual.web.workspace.summaries import Summaries


class Workspace:
    """Renaming and deleting do nothing the second time, as after a double click."""

    def __init__(self, folder: WorkspaceFolder, make_app: Callable[[Path], FastAPI]) -> None:
        self.folder = folder
        self.summaries = Summaries()
        self._make_app = make_app
        self._apps: dict[str, FastAPI] = {}
        self._changing = threading.RLock()

    def start(self) -> None:
        """A scheduled recrawl must not wait for somebody to open its collection."""
        for folder in self.folder.collections():
            self.app_of(folder.path.name)

    def app_of(self, name: str) -> FastAPI | None:
        if (app := self._apps.get(name)) and self.folder.find(name):
            return app
        with self._changing:
            folder = self.folder.find(name)
            if folder is None:
                self._close(name)
            elif name not in self._apps:
                app = self._make_app(folder.path)
                app.state.workspace = self
                app.state.name = name
                start_app(app)
                self._apps[name] = app
            return self._apps.get(name)

    def replaying(self, label: str) -> FastAPI | None:
        """The one that has given this label to the host of an archived origin."""
        return next((app for app in list(self._apps.values()) if label in app.state.replayed_origins), None)

    def create(self, typed: str) -> str:
        with self._changing:
            return self.folder.create(typed)

    def rename(self, name: str, typed: str) -> None:
        new_name = tidy_name(typed)
        with self._changing:
            folder = self.folder.find(name)
            if folder is None or new_name == name:
                return
            self._check_is_not_downloading(name)
            self.folder.check_renaming(folder, new_name)  # First, as closing would stop its crawl.
            self._close(name)
            try:
                self.folder.rename(folder, new_name)
            finally:
                self.start()

    def delete(self, name: str, seen: str) -> None:
        """A crawl that this server runs in it is stopped. `seen` is the folder's identity when the user was asked."""
        with self._changing:
            if folder := self.folder.find(name):
                if seen and seen != folder.identity():
                    raise BusyError("This collection has changed since you were asked; see what it holds now.")
                self._check_is_not_downloading(name)
                self._close(name)
                try:
                    self.folder.delete(folder)
                finally:
                    self.start()

    def close(self) -> None:
        with self._changing:
            for name in list(self._apps):
                self._close(name)

    def _check_is_not_downloading(self, name: str) -> None:
        if name in self._apps and self._apps[name].state.served.downloads:
            raise BusyError("A download of this collection is under way; wait for it to end, or cancel it.")

    def _close(self, name: str) -> None:
        if app := self._apps.pop(name, None):
            close_app(app)


async def _workspace(request: Request) -> Workspace:
    workspace: Workspace = request.app.state.workspace
    return workspace


TheWorkspace = Annotated[Workspace, Depends(_workspace)]
