"""What rendering has added to a page."""

import re
from typing import NamedTuple

from rorqual.model.records import Link
from rorqual.model.rendering import Rendering
from rorqual.model.request_key import is_route
from rorqual.model.vocabulary import LinkKind
from rorqual.policy.urls import host_of, resolve, site_of
from rorqual.read.document import Document
from rorqual.read.html.tree import Tree, readable_lines
from rorqual.read.response import read_body

_WORD = re.compile(r"\w+")
_PHOTOS = (".jpg", ".jpeg", ".png", ".webp", ".avif")
_OTHER_MEDIA = (".svg", ".gif", ".mp3", ".mp4", ".ogg", ".webm")
_CLOCK = re.compile(r"\d+:\d\d(?::\d\d)?(?: ?[ap]m)?|\w+ \w+ ago\b", re.IGNORECASE)


class Gain(NamedTuple):
    own: set[str]  # Lines with a word that the page lacked, links within its site, and pictures.
    data: set[str]  # What its scripts have asked its site for. Another page may get more from that.
    is_any: bool  # Other sites' links and files count here. Adverts and trackers bring new ones every time.


def gain_of(sent: Document, rendering: Rendering) -> Gain:
    assert rendering.dom is not None
    base = resolve(rendering.address) or sent.url
    dom = sent._replace(url=base, body=rendering.dom, media_type="text/html", charset="utf-8", is_rendered=True)
    words = {word for line in _lines(sent) for word in _WORD.findall(line)}
    lines = {line for line in _lines(dom) if not words.issuperset(_WORD.findall(line))}

    linker = sent.linker()
    linker.add_all(rendering.routes)
    # A link to a route leads somewhere only once its app has been rendered.
    known = {sent.url, *(link.target for link in read_body(sent).links if not is_route(link.target))}
    links = [link for link in (*read_body(dom).links, *linker.links) if link.target not in known]
    site = site_of(host_of(sent.url))
    fetched = set(rendering.requests)
    # A script that loads another, or a style sheet with icons, has shown nothing yet.
    own = {link.target for link in links if _is_shown(link, site)}
    data = {url for url in fetched - known if site_of(host_of(url)) == site}
    return Gain(lines | own, data, bool(lines or links or fetched - known))


def _lines(document: Document) -> list[str]:
    root = Tree(document).root.root
    return [_CLOCK.sub("", line).lower() for line in readable_lines(root)] if root else []


def _is_shown(link: Link, site: str) -> bool:
    """Sites keep their pictures on any host. A tracker's is a GIF, or has no such ending."""
    is_own = site_of(host_of(link.target)) == site
    if link.kind != LinkKind.ASSET:
        return is_own
    path = link.target.partition("?")[0].lower()
    return path.endswith(_PHOTOS) or (is_own and path.endswith(_OTHER_MEDIA))
