"""Questions that are asked of every page, and so are answered by searching its bytes, in any letter case."""

import re
from collections.abc import Iterator

from rorqual.model.regex import lazy_regex
from rorqual.read import kernel
from rorqual.read.html.tokenizer import SPACE

_SOURCE = re.compile(rf"""src=["']?([^"'?{SPACE}]*+)""".encode())
_START_OF_CODE = re.compile(rf"[{SPACE}]*+([^<]{{0,60}}+)".encode())
_PASSWORD_FIELD = lazy_regex(rb"""<input\s[^<>]{0,1000}?(?<![\w-])type=["']?password""", re.IGNORECASE)


def has_any(page: bytes, start: bytes, endings: tuple[bytes, ...]) -> bool:
    """Whether `start` is somewhere followed by one of the endings. Give them in lower case."""
    if kernel.is_in_use:
        return kernel.native.has_any(page, start, endings)
    return re.search(b"%b(?:%b)" % (re.escape(start), b"|".join(map(re.escape, endings))), page.lower()) is not None


def password_fields(page: bytes) -> int:
    may_have_one = has_any(page, b"type=", (b'"password', b"'password", b"password"))
    return len(_PASSWORD_FIELD.findall(page)) if may_have_one else 0


def template_of(page: bytes) -> bytes:
    """The same for pages that have the same scripts, and empty for one that has none."""
    marks = kernel.native.script_marks(page) if kernel.is_in_use else _script_marks(page.lower())
    return b"\n".join([b"", *marks]).lower().translate(None, b"0123456789")


def _script_marks(page: bytes) -> Iterator[bytes]:
    """The name of each script's file, or else how its code begins."""
    end = 0
    while (start := page.find(b"<script", end)) >= 0 and (end := page.find(b"</script", start)) >= 0:
        tag, _, code = page[start:end].partition(b">")
        if source := _SOURCE.search(tag):
            yield source[1].rpartition(b"/")[2]
        elif beginning := _START_OF_CODE.match(code):
            yield beginning[1]
