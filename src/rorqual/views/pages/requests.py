"""From the arguments of `page.follow` to a request."""

import json
import re
from collections.abc import Iterable, Mapping
from typing import Any
from urllib.parse import urlencode

from rorqual.model.errors import UsageError
from rorqual.model.http import CONTROL_CHARACTER, FRAMING_HEADERS
from rorqual.model.request_spec import RequestSpec
from rorqual.policy.schemes import is_web
from rorqual.policy.urls import resolve
from rorqual.policy.withholding import WITHHELD, is_password_field

Fields = Mapping[str, Any] | Iterable[tuple[str, Any]]

MAX_BODY = 16 << 20
METHODS = ("GET", "HEAD", "OPTIONS", "POST", "PUT", "PATCH", "DELETE")

_HEADER_NAME = re.compile(r"[!#$%&'*+.^_`|~0-9A-Za-z-]+")


def request_for(
    url: str,
    method: str | None,
    form: Fields | None,
    document: object,
    body: str | bytes | None,
    headers: Mapping[str, str] | None,
) -> RequestSpec:
    """`document` is what is to be sent as JSON."""
    bodies = sum(each is not None for each in (form, document, body))
    if not (bodies or method or headers):
        return RequestSpec(url)
    method = str(method or ("POST" if bodies else "GET")).upper()
    if bodies > 1:
        raise UsageError("A request has one body; give only one of form=, json= and body=.")
    if method not in METHODS:
        raise UsageError(f"{method!r} is not one of the methods {', '.join(METHODS)}.")
    if method in ("GET", "HEAD") and bodies and form is None:
        raise UsageError(f"A {method} has no body; leave out method=, and it is a POST.")
    fields = None if form is None else _fields_of(form)
    spec = _request(url, method, fields, document, body)
    secrets: list[str] = []
    public_fields = fields and [(name, _withheld(value, name, secrets)) for name, value in fields]
    try:
        public_document = _withheld(document, "", secrets)
    except RecursionError:
        raise UsageError("The request's body cannot be sent: it is nested too deeply.") from None
    if secrets:
        public = _request(url, method, public_fields, public_document, None)
        spec = spec._replace(
            secrets=tuple(secrets), public_body=public.body, public_url="" if public.body else public.url
        )
    return with_headers(spec, headers)


def _request(
    url: str, method: str, fields: list[tuple[str, Any]] | None, document: object, body: str | bytes | None
) -> RequestSpec:
    if method in ("GET", "HEAD") and fields is not None:
        query = urlencode(fields, errors="replace")
        return RequestSpec(resolve(f"{url}{'&' if '?' in url else '?'}{query}", url) or url if query else url, method)
    content, media_type = _content(fields, document, body)
    return RequestSpec(url, method, content, (("Content-Type", media_type),) if media_type else ())


def _withheld(value: object, name: object, secrets: list[str]) -> object:
    """A field's value without the passwords in it, which are added to `secrets`."""
    if isinstance(value, dict):
        return {key: _withheld(each, key, secrets) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [_withheld(each, name, secrets) for each in value]
    if value in (None, "") or isinstance(value, bool) or not is_password_field(name):
        return value
    secrets.append(str(value))
    return WITHHELD


def with_headers(spec: RequestSpec, headers: Mapping[str, str] | None) -> RequestSpec:
    """The finished request. The user's headers replace any of the same names."""
    spec = spec._replace(headers=_merged(spec.headers, headers or {}))
    if not spec.is_plain and not is_web(spec.url):
        raise UsageError(f"{spec.url} is not an http or https URL, so it takes no method, body or headers.")
    if len(spec.body) > MAX_BODY:
        raise UsageError(f"A request's body may have {MAX_BODY:,} bytes, and this one has {len(spec.body):,}.")
    return spec


def _content(
    fields: list[tuple[str, Any]] | None, document: object, body: str | bytes | None
) -> tuple[bytes, str | None]:
    try:
        if fields is not None:
            return urlencode(fields, errors="replace").encode(), "application/x-www-form-urlencoded"
        if document is not None:
            return json.dumps(document, separators=(",", ":"), allow_nan=False).encode(), "application/json"
        if isinstance(body, str):
            return body.encode(), "text/plain;charset=UTF-8"
        return bytes(memoryview(body or b"")), "application/octet-stream" if body else None
    except (TypeError, ValueError, RecursionError) as error:
        raise UsageError(f"The request's body cannot be sent: {error}.") from None


def _fields_of(form: Fields) -> list[tuple[str, Any]]:
    """A list is the field several times, and None leaves it out."""
    try:
        pairs = [(name, value) for name, value in (form.items() if isinstance(form, Mapping) else form)]
    except (TypeError, ValueError):
        raise UsageError("form= takes a dict or pairs of names and values; body= sends text as it is.") from None
    fields = [(name, each) for name, value in pairs for each in (value if isinstance(value, list | tuple) else [value])]
    if name := next((name for name, value in fields if isinstance(value, Mapping | list | tuple | set)), None):
        raise UsageError(f"The field {name!r} of form= is nested, which a form cannot be; use json=.")
    return [(name, value) for name, value in fields if value is not None]


def _merged(own: Iterable[tuple[str, str]], given: Mapping[str, str]) -> tuple[tuple[str, str], ...]:
    if not isinstance(given, Mapping):
        raise UsageError("headers= takes a dict of names and values.")
    headers = {name.lower(): (name, value) for name, value in own}
    for name, value in given.items():
        if value is None:
            continue
        if not _HEADER_NAME.fullmatch(str(name)) or CONTROL_CHARACTER.search(str(value)):
            raise UsageError(f"The header {name!r} has a line break, or another character that a header cannot have.")
        if name.lower() in FRAMING_HEADERS:
            raise UsageError(f"The header {name} belongs to the connection; leave it out.")
        headers[name.lower()] = (name, str(value))
    return tuple(headers.values())
