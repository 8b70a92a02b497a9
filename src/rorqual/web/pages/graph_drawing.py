"""Where the nodes and edges of a link map go.

Nodes stand on a ring by name, each on a line of its own. So no label covers another, and none moves as time does.
"""

import math
import re
import unicodedata
from collections import Counter
from typing import NamedTuple
from urllib.parse import unquote

from rorqual.model.text import printable
from rorqual.views.indexes.overview.link_map import LinkMap, MapNode

WIDTH = 1080
MAX_EDGES = 120

_LINE = 31
_MARGIN = 12
_LEAST_HEIGHT = 300
_RING = 260
_LABEL_COLUMNS = 30


class Dot(NamedTuple):
    node: MapNode
    name: str
    label: str  # The name, cut to fit.
    x: float
    y: float
    radius: float
    side: int  # 1 on the right, -1 on the left.
    leads_to: list[str]  # The labels of the three that it links to most.


class Arrow(NamedTuple):
    source: int
    target: int
    links: int
    path: str
    width: float


class Drawing(NamedTuple):
    width: int
    height: int
    dots: list[Dot]
    arrows: list[Arrow]


def drawing_of(found: LinkMap) -> Drawing:
    nodes = sorted(found.nodes, key=lambda node: (node.kind == "page", _natural(node.name)))
    lines = (len(nodes) + 1) // 2
    height = max(_LEAST_HEIGHT, lines * _LINE + 2 * _MARGIN)
    links_in = Counter[str]()
    links_out = Counter[str]()
    for edge in found.edges:
        links_in[edge.target] += edge.links
        links_out[edge.source] += edge.links
    names = {node.name: _name(node, found.within) for node in nodes}
    largest = max((node.urls_ever for node in nodes), default=1)
    dots = []
    for number, node in enumerate(nodes):
        side, line = (-1, number) if number < lines else (1, number - lines)
        down = (2 * line + 1) / lines - 1
        x = WIDTH / 2 + side * _RING * math.sqrt(1 - 0.9 * down**2)
        y = height / 2 + down * (height / 2 - _MARGIN)
        radius = 5 if node.kind == "page" else 5 + 8 * math.sqrt(min(1, node.pages / largest))
        name = names[node.name]
        leads_to = [_cut(names[each]) for each in [e.target for e in found.edges if e.source == node.name][:3]]
        place = round(x, 1), round(y, 1), round(radius, 1)
        dots.append(Dot(node, name, _cut(name), *place, side, leads_to))
    numbers = {node.name: number for number, node in enumerate(nodes)}
    heaviest = max((edge.links for edge in found.edges), default=1)
    arrows = []
    # Among equals, those between quiet nodes go first: a menu's links say least, and would take all the room.
    edges = sorted(found.edges, key=lambda edge: (-edge.links, links_in[edge.target] + links_out[edge.source]))
    for edge in edges[:MAX_EDGES]:
        source = numbers[edge.source]
        target = numbers[edge.target]
        width = round(1 + 3.5 * math.sqrt((edge.links - 1) / heaviest), 1)
        arrows.append(Arrow(source, target, edge.links, _curve(dots[source], dots[target], height), width))
    return Drawing(WIDTH, height, dots, arrows)


def _curve(start: Dot, end: Dot, height: int) -> str:
    """Bent towards the middle, and to its own right, so that the way back does not cover it."""
    x = 0.3 * (start.x + end.x) + 0.2 * WIDTH - 0.06 * (end.y - start.y)
    y = 0.35 * (start.y + end.y) + 0.15 * height + 0.06 * (end.x - start.x)
    short = (end.radius + 3) / (math.hypot(x - end.x, y - end.y) or 1)
    return f"M{start.x} {start.y}Q{x:.0f} {y:.0f} {end.x + (x - end.x) * short:.1f} {end.y + (y - end.y) * short:.1f}"


def _name(node: MapNode, within: str) -> str:
    if node.kind == "host":
        return node.name.removesuffix("/")
    path = node.name.partition("://")[2] if node.kind == "page" else node.name
    return printable(unquote(path.removeprefix(within))) or "(index)"


def _cut(name: str) -> str:
    """Names in one folder differ at either end, so the middle goes."""
    room = _LABEL_COLUMNS * len(name) // sum(1 + (unicodedata.east_asian_width(each) in "WF") for each in name)
    return name if len(name) <= room else f"{name[: room // 2]}…{name[1 - room // 2 :]}"


def _natural(name: str) -> str:
    return re.sub(r"\d+", lambda digits: digits[0].zfill(12), name)
