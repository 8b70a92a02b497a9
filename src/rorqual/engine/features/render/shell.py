"""Telling a page that is an empty shell until its scripts have run."""

import re

from rorqual.read.html import tokenizer

_ENOUGH_TEXT = 200
_MOST_READ = 2 << 20
_DATA_TYPE = re.compile(r"(?!module|\w+/(?:x-)?(?:java|ecma)script)\w", re.IGNORECASE)  # Such a script never runs.
_EMPTY_MOUNT = re.compile(
    rb"\sid=[\"']?(?:root|app|__next|__nuxt)(?=[\"'\s>])[^<>]{0,200}+>\s*+</|<app-root[^<>]{0,200}+>\s*+</", re.I
)
_UNSEEN = ("noscript", "template", "svg")


def looks_empty(html: bytes) -> bool:
    """Whether it has a script, and either next to no text or an empty place for a framework to fill."""
    html = html[:_MOST_READ]
    if b"<script" not in html.lower():
        return False
    if all(_DATA_TYPE.match(script.get("type", "")) for script in tokenizer.start_tags(html, "script")):
        return False
    return bool(_EMPTY_MOUNT.search(html)) or not _has_text(html.decode("latin-1"))


def _has_text(html: str) -> bool:
    """Whether enough bytes, other than white space, are there for a visitor to read."""
    size = 0
    position = 0
    unseen = None  # The name of the element that we are in, if its text is not shown.
    for token in re.finditer(tokenizer.TOKEN, html, re.ASCII):
        if unseen is None:
            size += _size(html[position : token.start()])
            if size >= _ENOUGH_TEXT:
                return True
        position = token.end()
        name = (token["name"] or "").lower()
        if token["slash"] and name == unseen:
            unseen = None
        elif not token["slash"] and unseen is None and name in _UNSEEN:
            unseen = name
    return unseen is None and size + _size(html[position:]) >= _ENOUGH_TEXT


def _size(text: str) -> int:
    return sum(map(len, text.encode("latin-1").split()))
