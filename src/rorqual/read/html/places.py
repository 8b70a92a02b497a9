"""The places in a rendered page that a router can scroll to, as docsify does for `#/guide?id=setup`."""

import re

from rorqual.model.records import Link
from rorqual.model.request_key import is_route, url_of
from rorqual.policy.routes import parent_of, route_in
from rorqual.read.html.tokenizer import unescape

# A DOM is written with its names in lower case and its values in double quotes.
_ID = re.compile(rb'<(?:(h[1-6])|[a-z][\w-]*+)(?: (?!id=|name=)[^\s=<>]++="[^"]*+")*+ (?:id|name)="([^"]++)"')
_ROUTE_HREF = re.compile(rb' href="(#[/!][^"]*+)"')


def may_name_a_place(address: str, dom: bytes) -> bool:
    """Whether its last parameter names an element, as does that of each link here that differs only in it."""
    own = parent_of(address)
    if own is None:
        return False
    linked = (parent_of(url_of(address) + route_in(_text(href))) for href in _ROUTE_HREF.findall(dom))
    return _places_in(dom).issuperset(each[1] for each in (own, *linked) if each and each[0] == own[0])


def without_own_headings(links: tuple[Link, ...], address: str, dom: bytes) -> tuple[Link, ...]:
    """Leave out the links that only add the id of one of this page's headings to its address."""
    parents = {link: parent_of(link.target) for link in links if is_route(link.target)}
    values = {link: parent[1] for link, parent in parents.items() if parent and parent[0] == address}
    if not values:
        return links
    headings = _places_in(dom, only_headings=True)
    return tuple(link for link in links if values.get(link) not in headings)


def _places_in(dom: bytes, *, only_headings: bool = False) -> set[str]:
    """A number is more likely to be the key of a record, whose element has the same id."""
    found = (name for heading, name in _ID.findall(dom) if heading or not only_headings)
    return {_text(name) for name in found if not name.isdigit()}


def _text(value: bytes) -> str:
    return unescape(value.decode(errors="replace"), in_attribute=True)
