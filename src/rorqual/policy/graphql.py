"""Reading just enough of a GraphQL document to tell what it would do."""

import re
from typing import NamedTuple

# A quote that opens no whole string is a token too, so that the search stops at it.
_TOKEN = re.compile(r'#[^\r\n]*+|"""(?:\\"""|(?!""").)*+"""|"(?!"")(?:\\[^\r\n]|[^"\\\r\n])*+"|\w++|[^\s,]', re.DOTALL)
_CLOSERS = {"{": "}", "(": ")", "[": "]"}


class Outline(NamedTuple):
    kinds: set[str]  # The first word of each definition, such as `query`, `mutation` or `fragment`.
    fields: list[str]  # The names at the top of its operations.


def outline(document: str) -> Outline | None:
    """None unless its strings and brackets are whole."""
    found = Outline(set(), [])
    kind = None
    closers: list[str] = []
    for match in _TOKEN.finditer(document):
        token = match[0]
        if token.startswith("#"):
            continue
        if token == '"':
            return None
        if kind is None:
            kind = "query" if token == "{" else token
            found.kinds.add(kind)
        if token in _CLOSERS:
            closers.append(_CLOSERS[token])
        elif token in _CLOSERS.values():
            if not closers or closers.pop() != token:
                return None
            if token == "}" and not closers:
                kind = None
        elif closers == ["}"] and kind != "fragment" and token.isidentifier():
            found.fields.append(token)
    return found if found.kinds and kind is None else None
