"""How an error becomes an answer: a page for a person, and JSON for a program."""

import reprlib
from collections.abc import Mapping
from http import HTTPStatus
from typing import Any

from fastapi import Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse, RedirectResponse
from pydantic import BaseModel
from starlette.exceptions import HTTPException

from rorqual.model.errors import BusyError, RorqualError, TimeLimitError, UnavailableError, UsageError
from rorqual.store.database.migrations import NoCollection
from rorqual.web.mounting import own_path
from rorqual.web.rendering import link, render
from rorqual.web.wording import plain

ERRORS = (RorqualError, RequestValidationError, HTTPException)

_STATUSES = {UsageError: 400, NoCollection: 404, BusyError: 409, TimeLimitError: 503, UnavailableError: 503}
_MOST_PROBLEMS = 3
_ROUTES = "/api/openapi.json"
_BAD_BODY = "The body must be a JSON object, sent with `Content-Type: application/json`."
# By Pydantic's type of error, and filled from its context.
_MUST_BE = {
    "int_parsing": "a whole number",
    "bool_parsing": "true or false",
    "string_type": "a text",
    "list_type": "a list",
    "literal_error": "{expected}",
    "greater_than": "more than {gt:,}",
    "greater_than_equal": "at least {ge:,}",
    "less_than": "less than {lt:,}",
    "less_than_equal": "at most {le:,}",
    "too_long": "a list of at most {max_length:,}",
}


class ErrorBody(BaseModel):
    error: str


def error_response(request: Request, error: Exception) -> Response:
    status, message, headers = _describe(request, error)
    message = message.encode(errors="replace").decode()
    if "text/html" not in request.headers.get("accept", "") or own_path(request.scope).startswith(("/api/", "/sparql")):
        return JSONResponse({"error": message}, status, headers)
    if status == HTTPStatus.METHOD_NOT_ALLOWED and request.method == "GET":  # A form's address, from the history.
        return RedirectResponse(link("/"), 303, headers)
    is_fault = not isinstance(error, NoCollection)
    heading = HTTPStatus(status).phrase if is_fault else "Nothing here yet"
    message = plain(message) if is_fault else "Nothing has been crawled here yet; the Crawl page starts a crawl."
    page = render(request, "error.html", status, heading=heading, message=message, is_fault=is_fault)
    page.headers.update(headers)
    return page


def status_of(error: Exception) -> int:
    return next((status for kind, status in _STATUSES.items() if isinstance(error, kind)), 500)


def _describe(request: Request, error: Exception) -> tuple[int, str, Mapping[str, str]]:
    if isinstance(error, RequestValidationError):
        return 400, " ".join(dict.fromkeys(map(_sentence, error.errors()[:_MOST_PROBLEMS]))), {}
    if not isinstance(error, HTTPException):
        return status_of(error), str(error), {}
    message = error.detail
    path = own_path(request.scope)[:200]
    # The framework's own errors say no more than their status does.
    if message == HTTPStatus.NOT_FOUND.phrase:
        message = f"There is nothing at {path}; {_ROUTES} lists the routes."
    elif message == HTTPStatus.METHOD_NOT_ALLOWED.phrase:
        message = f"{path} takes no {request.method}; {_ROUTES} tells what it takes."
    elif isinstance(error.__cause__, ValueError | RecursionError) and path.startswith("/api/"):
        message = _BAD_BODY
    return error.status_code, message, error.headers or {}


def _sentence(problem: Mapping[str, Any]) -> str:
    kind = problem["type"]
    part, *path = problem["loc"]
    name = next((step[:40] for step in path if isinstance(step, str)), None)
    if name is None:
        return _BAD_BODY if part == "body" else f"The {part} cannot be read: {problem['msg']}."
    if kind == "missing":
        return f"`{name}` is missing; give it in the {part}."
    if kind == "extra_forbidden":
        return f"There is no `{name}` here; {_ROUTES} lists what there is."
    subject = f"Each of `{name}`" if isinstance(path[-1], int) else f"`{name}`"
    if kind not in _MUST_BE:
        return f"{subject} is wrong: {problem['msg']}."
    return (
        f"{subject} must be {_MUST_BE[kind].format_map(problem.get('ctx', {}))}, not {reprlib.repr(problem['input'])}."
    )
