"""The list of collections, and the forms that create, rename and delete one."""

from typing import Annotated
from urllib.parse import quote

from fastapi import APIRouter, Form, HTTPException, Request, Response
from fastapi.responses import RedirectResponse

from rorqual.model.errors import RorqualError
from rorqual.store.workspace_folder import LONGEST_NAME
from rorqual.web.errors import status_of
from rorqual.web.rendering import render
from rorqual.web.workspace.members import TheWorkspace, Workspace
from rorqual.web.workspace.summaries import CollectionSummary

COLLECTIONS = "/c/"

_PATIENCE = 0.2

router = APIRouter()

Typed = Annotated[str, Form()]


@router.get("/api/collections")
def collections(workspace: TheWorkspace) -> list[CollectionSummary]:
    """Each has its own routes under `/c/NAME/`, which `/c/NAME/api/openapi.json` lists."""
    return _summaries(workspace, None)


@router.get("/", include_in_schema=False)
def listing(workspace: TheWorkspace, request: Request) -> Response:
    return _listing(workspace, request)


@router.post("/", include_in_schema=False)
def create(workspace: TheWorkspace, request: Request, name: Typed = "") -> Response:
    try:
        return RedirectResponse(address_of_collection(workspace.create(name)), 303)
    except RorqualError as error:
        return _listing(workspace, request, name, error)


@router.get("/rename", include_in_schema=False)
def ask_for_name(workspace: TheWorkspace, request: Request, name: str) -> Response:
    return _form(workspace, request, "rename.html", name, name)


@router.post("/rename", include_in_schema=False)
def rename(workspace: TheWorkspace, request: Request, name: str, to: Typed = "") -> Response:
    try:
        workspace.rename(name, to)
    except RorqualError as error:
        return _form(workspace, request, "rename.html", name, to, error)
    return RedirectResponse("/", 303)


@router.get("/delete", include_in_schema=False)
def ask_if_sure(workspace: TheWorkspace, request: Request, name: str) -> Response:
    return _form(workspace, request, "delete.html", name)


@router.post("/delete", include_in_schema=False)
def delete(workspace: TheWorkspace, request: Request, name: str, seen: Typed = "") -> Response:
    try:
        workspace.delete(name, seen)
    except RorqualError as error:
        return _form(workspace, request, "delete.html", name, error=error)
    return RedirectResponse("/", 303)


@router.api_route(COLLECTIONS + "{name:path}", methods=["GET", "POST"], include_in_schema=False)
def unknown(workspace: TheWorkspace, name: str) -> Response:
    """What reaches this has no collection to go to, or lacks the slash after its name."""
    if workspace.folder.find(name):
        return RedirectResponse(address_of_collection(name), 302)
    raise _not_here(name.partition("/")[0])


def address_of_collection(name: str) -> str:
    return f"{COLLECTIONS}{quote(name)}/"


def _summaries(workspace: Workspace, patience: float | None) -> list[CollectionSummary]:
    return workspace.summaries.of(workspace.folder.collections(), patience)


def _listing(workspace: Workspace, request: Request, typed: str = "", error: Exception | None = None) -> Response:
    return render(
        request,
        "collections.html",
        status_of(error) if error else 200,
        collections=_summaries(workspace, _PATIENCE),
        address_of=address_of_collection,
        directory=workspace.folder.path,
        typed=typed,
        problem=error,
    )


def _form(
    workspace: Workspace, request: Request, template: str, name: str, typed: str = "", error: Exception | None = None
) -> Response:
    folder = workspace.folder.find(name)
    identity = folder.identity() if folder else ""  # First, so that it is never newer than what is shown.
    summary = next((each for each in _summaries(workspace, _PATIENCE) if each.name == name), None)
    if summary is None:
        raise _not_here(name)
    return render(
        request,
        template,
        status_of(error) if error else 200,
        collection=summary,
        identity=identity,
        address=address_of_collection(name),
        typed=typed,
        problem=error,
    )


def _not_here(name: str) -> HTTPException:
    return HTTPException(404, f"No collection is called “{name[:LONGEST_NAME]}”; it may have been renamed or deleted.")
