"""Faults that keep structured data from being read. No vocabulary is looked at."""

import json
import re
from collections.abc import Iterator, Mapping

_ABSOLUTE = re.compile(r"[a-zA-Z][\w+.-]*:")


def json_ld_faults(text: str) -> Iterator[str]:
    try:
        data = json.loads(text)
    except json.JSONDecodeError as error:
        yield f"JSON-LD is not JSON: {error.msg.removesuffix(' at')} at its line {error.lineno}"
        return
    except (RecursionError, ValueError):
        yield "JSON-LD nests too deeply, or has too long a number"
        return
    items = data if isinstance(data, list) else [data]
    for item in items:
        if not isinstance(item, dict):
            yield "JSON-LD is not an object"
        elif "@context" not in item and any(key[:1] != "@" and ":" not in key for key in item):
            yield "JSON-LD has no @context"
        elif item and item.keys().isdisjoint(("@type", "type", "@graph", "@id", "id")):
            yield "JSON-LD has no @type"


def microdata_faults(attributes: Mapping[str, str]) -> Iterator[str]:
    """Of an element with an `itemtype`."""
    if "itemscope" not in attributes:
        yield "itemtype without itemscope"
    if not all(map(_ABSOLUTE.match, attributes["itemtype"].split())):
        yield f"itemtype {attributes['itemtype'][:60]!r} is not an absolute URL"
