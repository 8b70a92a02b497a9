"""How an index of captures tells requests apart: by the IIPC's guideline "CDX for non-GET requests".

Where pywb and wabac.js agree against its text, as on JSON's `null` and `44.0`, this follows them.
"""

import base64
import json
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from urllib.parse import unquote_plus, urlencode

from rorqual.model.request_spec import RequestSpec
from rorqual.policy.surt import surt

METHOD_PARAMETER = "__wb_method"

_FORM = "application/x-www-form-urlencoded"
_ESCAPE = re.compile("%([0-9A-Fa-f]{2})")
_LONGEST = 4096  # Both tools cut a query there.
_DROPPED = dict.fromkeys(b"\t\r\n")  # As the `surt` library drops them.


def cdx_key(request: RequestSpec) -> str:
    if request.method == "GET":
        return surt(request.url)
    query = body_as_query(request)
    url = f"{request.url}{'&' if '?' in request.url else '?'}{METHOD_PARAMETER}={request.method}"
    return surt((f"{url}&{query}" if query else url).translate(_DROPPED).strip())


def body_as_query(request: RequestSpec, *, for_wabac: bool = False) -> str:
    """wabac.js takes a form as it was sent, and makes nothing of text that is not JSON."""
    media_type = request.content_type.partition(";")[0].strip().lower()
    body = request.body
    is_json_or_nothing = media_type == "application/json" or (for_wabac and media_type == "text/plain")
    query = "" if is_json_or_nothing or not body else None
    with suppress(ValueError, RecursionError):
        if media_type == _FORM:
            query = body.decode() if for_wabac else unquote_plus(body.decode())
        elif media_type in ("application/json", "text/plain"):
            query = urlencode(list(_numbered(_leaves(json.loads(body), ""))))
        elif media_type.startswith("multipart/"):
            query = urlencode(list(_parts(request.content_type, body)))
    if query is None:
        query = f"__wb_post_data={base64.b64encode(body[:_LONGEST]).decode()}"
    return (_ESCAPE.sub(_as_wabac_asks, query) if for_wabac else query)[:_LONGEST]


def _as_wabac_asks(escape: re.Match[str]) -> str:
    """It looks a request up after `decodeURI` and a browser's URL parser, but takes an index's text as it is."""
    character = chr(int(escape[1], 16))
    if character in "\t\r\n":
        return ""
    return character if character in "!%()*[\\]^`{|}~" else escape[0]


def _leaves(value: object, name: str) -> Iterator[tuple[str, str]]:
    if isinstance(value, dict):
        for member, each in value.items():
            yield from _leaves(each, member)
    elif isinstance(value, list):
        for each in value:
            yield from _leaves(each, name)
    elif name:
        is_whole = isinstance(value, float) and value.is_integer()
        yield name, value if isinstance(value, str) else f"{value:.0f}" if is_whole else json.dumps(value)


def _numbered(pairs: Iterator[tuple[str, str]]) -> Iterator[tuple[str, str]]:
    counts = Counter[str]()
    for name, value in pairs:
        counts[name] += 1
        yield name if counts[name] == 1 else f"{name}.{counts[name]}_", value


def _parts(content_type: str, body: bytes) -> Iterator[tuple[str, object]]:
    from email import message_from_bytes, policy  # noqa: PLC0415

    message = message_from_bytes(f"Content-Type: {content_type}\r\n\r\n".encode() + body, policy=policy.HTTP)
    if not message.is_multipart():
        raise ValueError("it has no parts")
    for part in message.iter_parts():
        yield str(part.get_param("name", "", "content-disposition")), part.get_payload(decode=True) or b""
