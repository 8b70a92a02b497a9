"""The part of a body that a request asks for (RFC 9110, 14)."""

import re
from collections.abc import Iterable, Iterator

from fastapi import HTTPException, Request

from rorqual.model.text import plural

# Python refuses to read a number of thousands of digits.
_ONE_RANGE = re.compile(r"bytes=[ \t,]*+([0-9]{0,100})-([0-9]{0,100})[ \t,]*+", re.IGNORECASE)


def requested_range(request: Request, size: int) -> range | None:
    """None for the whole body, which is a right answer to several ranges, to another unit and to a malformed field."""
    asked = _ONE_RANGE.fullmatch(",".join(request.headers.getlist("range")))
    # Replay sends no validator, so none in `If-Range` can match.
    if not asked or not size or request.method != "GET" or "if-range" in request.headers:
        return None
    first, last = asked.groups()
    if first and last:
        if int(last) < int(first):
            return None
        part = range(int(first), min(int(last) + 1, size))
    elif first:
        part = range(int(first), size)
    elif last:
        part = range(max(size - int(last), 0), size)
    else:
        return None
    if not part:
        problem = f"The range holds none of the body's {plural(size, 'byte')}; ask within 0-{size - 1}."
        raise HTTPException(416, problem, {"Content-Range": f"bytes */{size}"})
    return part


def sliced(blocks: Iterable[bytes], part: range) -> Iterator[bytes]:
    position = 0
    for block in blocks:
        if piece := block[max(part.start - position, 0) : part.stop - position]:
            yield piece
        position += len(block)
        if position >= part.stop:
            return
