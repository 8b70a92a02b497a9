"""Telling a page that is an empty shell until its scripts have run."""

import re

_ENOUGH_TEXT = 200
_MOST_READ = 2 << 20
_SCRIPT = re.compile(rb"<script\b([^>]*+)", re.IGNORECASE)
_DATA_BLOCK = re.compile(rb"type\s*=\s*[\"']?(?!module|\w+/(?:x-)?(?:java|ecma)script)\w", re.IGNORECASE)
_EMPTY_MOUNT = re.compile(
    rb"\sid=[\"']?(?:root|app|__next|__nuxt)(?=[\"'\s>])[^<>]{0,200}+>\s*+</|<app-root[^<>]{0,200}+>\s*+</", re.I
)
# What is never closed runs to the end, so no part is scanned twice.
_UNSEEN = re.compile(
    rb"<(script|style|noscript|template|title|svg)\b.*?(?:</\1[^>]*+>?|\Z)|<!--.*?(?:-->|\Z)|<[^>]*+>?|\s++",
    re.IGNORECASE | re.DOTALL,
)


def looks_empty(html: bytes) -> bool:
    """Whether it has a script, and either next to no text or an empty place for a framework to fill."""
    html = html[:_MOST_READ]
    if all(_DATA_BLOCK.search(script[1]) for script in _SCRIPT.finditer(html)):
        return False
    return bool(_EMPTY_MOUNT.search(html)) or len(_UNSEEN.sub(b"", html)) < _ENOUGH_TEXT
