"""One pass over all of a page's tags: which do not balance, and which have an id, a name or a URL.

Only what is wrong under every version of HTML counts, so end tags that may be left out are never missed.
`read/kernel/balance.c` is its twin.
"""

import re
from collections import Counter
from collections.abc import Iterator
from functools import cache

from rorqual.read import kernel
from rorqual.read.html import tokenizer

Tag = tuple[str, dict[str, str], str]  # As `parse_tag` gives it.
Step = tuple[int, Tag | str]  # An offset, and the start tag or the fault that is there.

# Half of all tags are in elements that hold only text and can have no fault. Passing over them changes speed only.
_LEAF = r'<(p|span|code|em|strong|b|i|li|t[dh]|d[td]|h[1-6]|pre|acronym)(?: class="[^"]*+")?>[^<]*+</\1>'
_OF_INTEREST = re.compile(b"id|name|href|src|itemtype", re.IGNORECASE)
_VOID = frozenset(map(str.encode, tokenizer.VOID))
_RAW = frozenset(map(str.encode, ("script", *tokenizer.RAW_TEXT)))
_START_IS_OPTIONAL = frozenset({b"html", b"head", b"body", b"colgroup", b"tbody"})
_END_IS_OPTIONAL = _START_IS_OPTIONAL | {
    *(b"p", b"li", b"dt", b"dd", b"rb", b"rt", b"rtc", b"rp", b"optgroup", b"option"),
    *(b"caption", b"thead", b"tfoot", b"tr", b"td", b"th"),
}
_LARGEST_FOR_KERNEL = 2_000_000  # It gives all steps at once.


def walk(page: bytes, *, is_xml: bool) -> Iterator[Step]:
    """The tags in a `template` are left out, as they are no part of the page. Some others come too."""
    steps = kernel.native.walk_tags(page, is_xml) if kernel.is_in_use and len(page) <= _LARGEST_FOR_KERNEL else None
    for at, step in _Balance(is_xml).over(page) if steps is None else steps:
        yield at, tokenizer.parse_tag(step.decode(errors="replace")) if isinstance(step, bytes) else step


@cache
def _token() -> re.Pattern[bytes]:
    """It takes the text that follows too, or the search would try every alternative at each of its characters."""
    return re.compile(rf"(?:{_LEAF}|{tokenizer.TOKEN})[^<]*+".encode())


class _Balance:
    def __init__(self, is_xml: bool) -> None:
        self._is_xml = is_xml
        self._open: list[tuple[bytes, int]] = []
        self._depths = Counter[bytes]()

    def over(self, page: bytes) -> Iterator[tuple[int, bytes | str]]:
        for token in _token().finditer(page):
            leaf, _, raw, slash, name, attributes, close, _ = token.groups()
            if leaf or not (raw or name):
                continue
            at = token.start()
            if name and not close:
                yield at, "the page ends inside a tag"
            elif slash:
                yield from self._end(name.lower(), at)
            else:
                if (raw or (attributes and _OF_INTEREST.search(attributes))) and not self._depths[b"template"]:
                    yield at, raw or page[at : token.end("close")]
                if name and (fault := self._start(name.lower(), at, is_empty=close.endswith(b"/>"))):
                    yield at, fault
        yield from self._close_down_to(None)

    def _start(self, name: bytes, at: int, *, is_empty: bool) -> str | None:
        depths = self._depths
        may_be_empty = is_empty and (self._is_xml or name in (b"svg", b"math") or depths[b"svg"] or depths[b"math"])
        if name in _VOID or may_be_empty:
            return None
        is_nested = name in (b"a", b"form") and depths[name]
        self._open.append((name, at))
        depths[name] += 1
        if is_nested and not (depths[b"svg"] or depths[b"template"] or depths[b"object"]):
            return f"<{_shown(name)}> inside another"
        return None

    def _end(self, name: bytes, at: int) -> Iterator[tuple[int, str]]:
        if self._depths[name]:
            yield from self._close_down_to(name)
        elif name not in _RAW and name not in _START_IS_OPTIONAL and not (name in _VOID and self._is_xml):
            yield at, f"</{_shown(name)}> closes nothing"

    def _close_down_to(self, wanted: bytes | None) -> Iterator[tuple[int, str]]:
        while self._open:
            name, at = self._open.pop()
            self._depths[name] -= 1
            if name == wanted:
                return
            if name not in _END_IS_OPTIONAL:
                yield at, f"<{_shown(name)}> is not closed"


def _shown(name: bytes) -> str:
    return name[:40].decode(errors="replace")
