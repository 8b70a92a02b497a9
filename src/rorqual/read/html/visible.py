"""Whether a page has text to read, told without a tree."""

import re

from rorqual.read import kernel
from rorqual.read.html import tokenizer

_UNSEEN = (b"noscript", b"template", b"svg")
_TOKEN = tokenizer.TOKEN.encode()


def has_text(page: bytes, enough: int) -> bool:
    """Whether so many bytes, other than white space, are there for a visitor to read."""
    if kernel.is_in_use:
        return kernel.native.has_text(page, enough)
    size = 0
    position = 0
    unseen = None  # The name of the element that we are in, if its text is not shown.
    for token in re.finditer(_TOKEN, page):
        if unseen is None:
            size += _size(page[position : token.start()])
            if size >= enough:
                return True
        position = token.end()
        name = (token["name"] or b"").lower()
        if token["slash"] and name == unseen:
            unseen = None
        elif not token["slash"] and unseen is None and name in _UNSEEN:
            unseen = name
    return unseen is None and size + _size(page[position:]) >= enough


def _size(text: bytes) -> int:
    return sum(map(len, text.split()))
