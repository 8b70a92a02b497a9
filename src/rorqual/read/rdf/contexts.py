"""What HTTP adds to JSON-LD: a context that a Link header names, or one that it points on to."""

import json
from collections.abc import Iterable

from rorqual.model.http import Head
from rorqual.policy.urls import resolve
from rorqual.read import body
from rorqual.read.headers import linked
from rorqual.read.rdf.json import MAX_SIZE

_JSON_LD = "application/ld+json"


def linked_context(head: Head) -> str | None:
    """The context that makes plain JSON into JSON-LD."""
    media_type = head.media_type()[0]
    is_plain_json = _is_json(media_type) and media_type != _JSON_LD
    return linked(head, "http://www.w3.org/ns/json-ld#context") if is_plain_json else None


def context_text(url: str, head: Head, payload: Iterable[bytes]) -> bytes:
    """A response as a context. One that points to its JSON-LD version is a context that includes that version."""
    alternate = None if _is_json(head.media_type()[0]) else linked(head, "alternate", _JSON_LD)
    if alternate and (target := resolve(alternate, url)) not in (None, url):
        return json.dumps({"@context": target}).encode()
    return body.beginning(head, payload, MAX_SIZE)


def _is_json(media_type: str | None) -> bool:
    return (media_type or "").endswith(("/json", "+json"))
