"""A page as its runs of text, and the tree of the blocks that they stand in.

The tree is built upwards from the text, so elements without any cost nothing.
"""

from selectolax.lexbor import LexborNode

from rorqual.read.text.survey import BLOCKS, HEADINGS, NOT_TEXT, TagNames, is_hidden

# A list is kept or dropped whole. Most of a page's elements are items of menus.
_BOXES = (BLOCKS | {"td", "th", "button"}) - {"li", "tr"}
_TAGS = TagNames({*_BOXES, *NOT_TEXT, "a"})
# What each of these takes in, and is judged together with. A heading or an article may be in a menu that was left open.
_MERGED = dict.fromkeys(("ul", "ol"), frozenset(("ul", "ol")))
_MERGED |= dict.fromkeys(("nav", "footer", "aside"), _BOXES - {"main", "article", "h1", "p", "pre"})
_MERGED["header"] = _MERGED["nav"] - HEADINGS - {"figure", "figcaption", "nav"}
_ORDINARY = frozenset(("class", "id"))


class TextBlock:
    __slots__ = ("count", "depth", "linked", "mass", "names", "node", "parent", "size", "tag")

    def __init__(self, node: LexborNode, tag: str, names: str, parent: "TextBlock | None") -> None:
        self.node = node
        self.tag = tag
        self.names = names  # Its classes, id, role and the like.
        self.parent = parent
        self.depth: int = parent.depth + 1 if parent else 0
        # `ProseMap` adds these up from all the runs in it and below.
        self.count = self.size = self.linked = 0
        self.mass = 0.0


class BlockText:
    """Text that no other block's text interrupts."""

    __slots__ = ("block", "linked", "nodes", "text")

    def __init__(self, block: TextBlock, node: LexborNode, text: str, linked: int) -> None:
        self.block = block
        self.nodes = [node]
        self.text = text  # With a space between those of its nodes. It is for the model, not for readers.
        self.linked = linked  # How many of its characters are in links.

    @property
    def is_mostly_links(self) -> bool:
        return 2 * self.linked > len(self.text)


_Place = tuple[TextBlock | None, bool]  # The block that an element's text belongs to, and whether it is in a link.


def read_blocks(body: LexborNode) -> tuple[list[TextBlock], list[BlockText]]:
    """Both are in the page's order, so each block comes after its parent. The first is the body."""
    blocks = [TextBlock(body, "body", "", None)]
    places: dict[int, _Place] = {body.mem_id: (blocks[0], False)}
    runs: list[BlockText] = []
    rest: dict[BlockText, list[str]] = {}  # The texts of runs that have several.
    current = None
    for node in body.traverse(include_text=True, skip_empty=True):
        text = node.text_content
        if not text or not (text := text.strip()) or (parent := node.parent) is None:
            continue
        block, is_linked = places.get(parent.mem_id) or _enter(parent, places, blocks)
        if block is None:
            continue
        if block is not current:
            runs.append(BlockText(block, node, text, is_linked and len(text)))
            current = block
            continue
        run = runs[-1]
        run.nodes.append(node)
        if is_linked:
            run.linked += len(text) + 1
        rest.setdefault(run, [run.text]).append(text)
    for run, parts in rest.items():
        run.text = " ".join(parts)
    return blocks, runs


def _enter(element: LexborNode, places: dict[int, _Place], blocks: list[TextBlock]) -> _Place:
    """Notes the place of an element, and of those around it that are new too."""
    path = [element]
    above = element.parent
    while above is not None and (place := places.get(above.mem_id)) is None:
        path.append(above)
        above = above.parent
    if above is None or place is None:
        return None, False
    for node in reversed(path):
        tag = _TAGS[node.tag_id]
        if tag and (parent := place[0]):
            if tag == "a":
                place = parent, place[1] or "href" in node.attrs
            elif tag in NOT_TEXT:
                place = None, False
            elif tag not in _MERGED.get(parent.tag, ()):
                blocks.append(TextBlock(node, tag, _names_of(node), parent))
                place = blocks[-1], place[1]
        places[node.mem_id] = place
    return place


def _names_of(node: LexborNode) -> str:
    attributes = node.attributes
    if not attributes:
        return ""
    get = attributes.get
    names = f"{get('class') or ''} {get('id') or ''}"[:300]
    if _ORDINARY.issuperset(attributes):
        return names
    return f"{names} {get('role') or ''} {get('itemprop') or ''} {'undisplayed' * is_hidden(attributes)}"[:400]
