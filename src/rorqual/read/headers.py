"""What a response's headers name: the links of Location, Refresh and Link, and a download's file."""

import re
from collections.abc import Iterator
from urllib.parse import quote, unquote

from rorqual.model.http import Head
from rorqual.model.regex import lazy_regex
from rorqual.model.vocabulary import LinkKind
from rorqual.read.references import Reference, refresh, relation

REDIRECT_STATUSES = frozenset({300, 301, 302, 303, 307, 308})

_LINK = lazy_regex(r'<([^<>]*+)>((?>[^",<]++|"(?>\\.|[^"\\])*+"?)*+)')
_PARAMETER = lazy_regex(r';\s*+([^\s=;]++)\s*+(?:=\s*+(?:"((?>\\.|[^"\\])*+)"?|([^;]*+)))?')


def location(head: Head) -> Reference | None:
    value = head.get("location") if head.status in REDIRECT_STATUSES else None
    return Reference(_escaped(value), LinkKind.REDIRECT) if value else None


def header_references(head: Head) -> Iterator[Reference]:
    if value := head.get("refresh"):
        yield from refresh(_escaped(value))
    for target, parameters in _links(head):
        yield from relation(target, parameters.get("rel", ""), parameters.get("hreflang", ""))


def linked(head: Head, rel: str, media_type: str | None = None) -> str | None:
    """The first target of a Link header that has this relation, and this type if one is given."""
    for target, parameters in _links(head):
        declared = parameters.get("type", "").partition(";")[0].strip().lower()
        if rel in parameters.get("rel", "").lower().split() and media_type in (None, declared):
            return target
    return None


def file_name(head: Head) -> str | None:
    """The name that Content-Disposition proposes (RFC 6266), without any folders."""
    found = _PARAMETER.findall(";" + (head.get("content-disposition") or ""))
    parameters = {name.lower(): quoted or bare.strip() for name, quoted, bare in found}
    # In a URL's spelling, which is also that of the extended form. Its bytes are nearly always UTF-8.
    name = parameters.get("filename*", "").split("'", 2)[-1] or parameters.get("filename", "")
    return re.split(r"[/\\]", unquote(_escaped(name)))[-1] or None


def _links(head: Head) -> Iterator[tuple[str, dict[str, str]]]:
    for value in head.all("link"):
        for target, rest in _LINK.findall(value):
            found = reversed(_PARAMETER.findall(rest))
            yield _escaped(target), {name.lower(): quoted or bare for name, quoted, bare in found}


def _escaped(value: str) -> str:
    """Browsers send a header's bytes beyond ASCII back as they came, whatever their encoding."""
    return re.sub(r"[\x80-\xff]+", lambda run: quote(run[0], encoding="latin-1"), value)
