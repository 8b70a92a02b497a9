"""A page as a tree of blocks, each with the text that is in it and in no block below it."""

from dataclasses import dataclass, field

from selectolax.lexbor import LexborNode

from rorqual.read.text.survey import BREAK, Survey

_LEAST_MENU = 5  # Links.
_LONGEST_MENU_ITEM = 30  # Characters for each, on average.


@dataclass(slots=True, eq=False)
class TextBlock:
    node: LexborNode
    tag: str
    names: str  # Its classes, id, role and the like.
    parent: "TextBlock | None"
    depth: int = 0
    text: str = ""
    linked: int = 0  # Characters of `text` that are in links.
    links: int = 0
    is_in_link: bool = False
    is_suspect: bool = False
    loose: list[LexborNode] = field(default_factory=list)  # Its own nodes, if there are blocks beside them.
    has_blocks: bool = False
    is_menu: bool = False  # It is taken as one text. Most of a page's blocks are in such.


def blocks_of(body: LexborNode, survey: Survey) -> list[TextBlock]:
    """In the page's order, so each comes after its parent. The first is the body."""
    root = TextBlock(body, "body", "", None)
    blocks = [root]
    owners = {body.mem_id: root}  # Of blocks, and of the inline elements around them.
    suspects = {node.mem_id for node in survey.suspects}
    anchors = {node.mem_id for node, _ in survey.anchors}
    wrappers: list[tuple[LexborNode, TextBlock]] = []
    for node, tag, attributes in survey.blocks:
        parent, between = _owner_of(node, owners)
        if parent is None:
            continue
        if parent.is_menu:
            owners[node.mem_id] = parent
            continue
        get = attributes.get
        names = f"{get('class') or ''} {get('id') or ''} {get('role') or ''} {get('itemprop') or ''}"
        block = TextBlock(node, tag, names[:300], parent, parent.depth + 1, is_suspect=node.mem_id in suspects)
        block.is_in_link = parent.is_in_link or (node.parent is not None and node.parent.mem_id in anchors)
        block.is_menu = tag in ("nav", "ul", "footer") and _is_menu(node)
        parent.has_blocks = True
        for inline in between:
            owners[inline.mem_id] = parent
            wrappers.append((inline, parent))
        owners[node.mem_id] = block
        blocks.append(block)
    for holder, block in [*((block.node, block) for block in blocks if block.has_blocks), *wrappers]:
        block.loose += [child for child in holder.iter(include_text=True) if child.mem_id not in owners]
    for block in blocks:
        text = "".join([node.text() or "" for node in block.loose]) if block.has_blocks else block.node.text()
        block.text = " ".join(text.replace(BREAK, " ").split())
    _count_links(survey, owners)
    return blocks


def _owner_of(node: LexborNode, owners: dict[int, TextBlock]) -> tuple[TextBlock | None, list[LexborNode]]:
    """With the inline elements on the way to it. None for a node that has been taken out of the page."""
    between = []
    above = node.parent
    while above is not None and (owner := owners.get(above.mem_id)) is None:
        between.append(above)
        above = above.parent
    return (None if above is None else owner), between


def _is_menu(node: LexborNode) -> bool:
    links = node.css("a")
    size = len("".join(node.text().replace(BREAK, "").split())) if len(links) >= _LEAST_MENU else 0
    return 0 < size < _LONGEST_MENU_ITEM * len(links) and node.css_first("p, h1, article, table, pre") is None


def _count_links(survey: Survey, owners: dict[int, TextBlock]) -> None:
    for node, _ in survey.anchors:
        block = None if node.mem_id in owners else _owner_of(node, owners)[0]
        if block and block.linked < len(block.text):
            block.links += 1
            block.linked = min(len(block.text), block.linked + len(" ".join(node.text().split())))
