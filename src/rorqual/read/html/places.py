"""The places in a rendered page that a router can scroll to, as docsify does for `#/guide?id=setup`."""

import re

from rorqual.model.records import Link
from rorqual.model.request_key import is_route
from rorqual.policy.routes import parent_of
from rorqual.read.html.tokenizer import unescape

# A DOM is written with its names in lower case and its values in double quotes.
_ID = re.compile(rb'<(?:(h[1-6])|[a-z][\w-]*+)(?: (?!id=|name=)[^\s=<>]++="[^"]*+")*+ (?:id|name)="([^"]++)"')


def places_in(dom: bytes, *, only_headings: bool = False) -> set[str]:
    found = (name for heading, name in _ID.findall(dom) if heading or not only_headings)
    return {unescape(name.decode(errors="replace"), in_attribute=True) for name in found}


def without_own_headings(links: tuple[Link, ...], address: str, dom: bytes) -> tuple[Link, ...]:
    """Leave out the links that only add the id of one of this page's headings to its address."""
    parents = {link: parent_of(link.target) for link in links if is_route(link.target)}
    values = {link: parent[1] for link, parent in parents.items() if parent and parent[0] == address}
    if not values:
        return links
    # A number is more likely to be the key of a record, whose entry in a list has the same id.
    headings = {name for name in places_in(dom, only_headings=True) if not name.isdecimal()}
    return tuple(link for link in links if values.get(link) not in headings)
