"""Cutting a page's tree down to its main content.

First goes what the markup calls boilerplate. Then, unless the page marks its main part, we follow the bulk of the text
down the tree, and drop the menus beside that path. In doubt text stays: a search engine had better find too much.
"""

import re
from itertools import islice
from typing import NamedTuple

from selectolax.lexbor import LexborNode

from rorqual.read.text.boilerplate import NOTE, is_question
from rorqual.read.text.survey import BREAK, HEADINGS, Inside, Survey, remove, texts

_CONTAINERS = frozenset(("div", "section", "article", "center", "form", "font", "span", "table", "tbody", "tr", "td"))
_PROSE = HEADINGS | {"p", "pre", "dl", "blockquote"}
_CONTROLS = frozenset(("form", "button", "input"))
_SECTIONS = frozenset(("article", "section", "main", "blockquote", "figure"))
_DISCUSSION = re.compile("comment|respond|disqus|related|recommended", re.IGNORECASE)
_LEGAL = re.compile(r"©|\(c\) ?\d{4}|copyright (?:\(c\) )?\d{4}|all rights reserved|powered by", re.IGNORECASE)
_CONSENT = re.compile(r"\b(?:accept|agree|consent|got it)\b", re.IGNORECASE)
_MAX_LEVELS = 24  # Each level, and each wrapper that is spared, costs a pass over the text.
_MAX_CHILDREN = 200  # More are items or paragraphs, not parts of a layout.
_LINK_WEIGHT = 0.25
_MENU_LINK_SHARE = 0.55  # The share of a menu's text that is in links, at the least.
_WORDS_OF_SUMMARY = 4  # A button that unfolds something, and has as many, says what that is.
_MOST_IN_QUESTION = 40  # Nodes that are looked at, in a question or its answer.
_BARE = 40  # Bytes. With no more than this beside it, a menu is what the page is for.
_TITLE_BLOCK = 300  # Bytes. A list of links after no more than this is a table of contents.


class _Part(NamedTuple):
    node: LexborNode
    size: int
    linked: int  # How much of `size` is in links.
    links: int

    @property
    def weight(self) -> float:
        return self.size - (1 - _LINK_WEIGHT) * self.linked


def main_part(body: LexborNode, survey: Survey, title: str, *, is_thread: bool = False) -> LexborNode:
    """The element that holds the content, with everything else taken out of it."""
    if is_thread:  # Its replies may be called comments.
        survey.suspects = [node for node in survey.suspects if not _is_named_comment(node)]
    marked = [main for main in survey.mains[:_MAX_LEVELS] if "hidden" not in main.attrs and _has_text(main)]
    top = max(marked, key=_size) if len(marked) > 1 else next(iter(marked), body)
    if marked and _lacks_the_lead(top, body, survey):
        marked = []
        top = body
    headline = _headline(survey, top, title)
    _drop_boilerplate(top, survey, headline)
    if not marked:
        _drop_menus(top, headline if headline and _is_within(headline, top) else None)
    return top


def _is_named_comment(node: LexborNode) -> bool:
    return node.tag != "form" and "comment" in f"{node.attrs.get('class')} {node.attrs.get('id')}".lower()


def _lacks_the_lead(main: LexborNode, body: LexborNode, survey: Survey) -> bool:
    """Whether a heading and some prose stand outside the page's main part, and in no menu or banner."""
    if main.css_first("h1") is not None:
        return False
    is_elsewhere = Inside([main, *survey.suspects])
    outside = [(node, node.tag) for node in body.css("h1, h2, p") if not is_elsewhere(node)]
    has_prose = any(tag == "p" and _size(node) >= _BARE for node, tag in outside)
    return has_prose and any(tag != "p" for _, tag in outside)


def _is_within(node: LexborNode, top: LexborNode) -> bool:
    return top.mem_id in _self_and_ancestors(node)


def _self_and_ancestors(node: LexborNode | None) -> set[int]:
    ids = set()
    while node is not None:
        ids.add(node.mem_id)
        node = node.parent
    return ids


def _size(node: LexborNode) -> int:
    """In bytes without spaces, which treats Chinese and English about alike."""
    return len(node.text_lexbor().encode().translate(None, b" \t\n\0"))


def _has_text(node: LexborNode) -> bool:
    return any((each.text_content or "").strip(" \t\n\0") for each in node.traverse(include_text=True))


def _measured(node: LexborNode) -> _Part:
    size = _size(node)
    if node.tag == "a":
        links = [node]
    elif size:
        links = node.css("a[href]")
    else:
        links = []
    linked = 0
    for link in links:
        linked += _size(link)
        if linked >= size:
            break
    return _Part(node, size, min(linked, size), len(links))


def _headline(survey: Survey, top: LexborNode, title: str) -> LexborNode | None:
    """The heading that the title repeats. One that merely links home is the site's name."""
    title = title.casefold()
    best = None
    best_score = 0
    for heading, text in texts(survey.headings[:12]):
        if text and text.casefold() in title:
            score = len(text) + 1000 * title.startswith(text.casefold())
        else:
            score = heading.tag == "h1"
        link = heading.css_first("a[href]") if score > best_score else None
        leads_home = link and re.fullmatch(r"(?:https?://[^/]*)?/?(?:index\.\w+)?", link.attrs.get("href") or "")
        if score > best_score and not leads_home and _is_within(heading, top):
            best = heading
            best_score = score
    return best


def _drop_boilerplate(top: LexborNode, survey: Survey, headline: LexborNode | None) -> None:
    if not survey.suspects:
        return
    whole = _size(top)
    around_headline = _self_and_ancestors(headline)
    weight: float | None = None
    dropped: dict[int, LexborNode] = {}
    places = {top.mem_id: (True, top.tag != "body")}
    spared = 0
    for node in survey.suspects:
        is_open, is_in_section = _place(node.parent, places)
        if not is_open or _belongs(node, is_in_section):
            continue
        size = _size(node)
        if 2 * size > whole and (node.mem_id in around_headline or not _asks_consent(node.text())):
            # A wrapper may be named after the sidebar that it makes room for, or hidden until a script shows it.
            weight = weight or _measured(top).weight
            part = _measured(node)
            if node.mem_id in around_headline:
                is_content = node.tag not in ("header", "nav") or 2 * part.linked < size
            else:
                is_content = (
                    not (headline and _is_discussion(node)) and part.weight > 0.7 * weight and 2 * part.linked < size
                )
            if is_content or whole - size < _BARE:
                spared += 1
                if spared > _MAX_LEVELS:
                    break
                continue
        if headline and node.mem_id in around_headline:
            if is_in_section or node.mem_id == headline.mem_id or _measured(node).links < 3:
                continue
            node.insert_before(BREAK)
            node.insert_before(headline, move=True)
            node.insert_before(BREAK)
        dropped[node.mem_id] = node
        places[node.mem_id] = (False, False)
    if sum(map(_size, dropped.values())) < whole:
        for node in dropped.values():
            remove(node)


def _is_discussion(node: LexborNode) -> bool:
    return bool(_DISCUSSION.search(f"{node.attrs.get('class')} {node.attrs.get('id')}")) or node.css_first("p") is None


def _place(node: LexborNode | None, places: dict[int, tuple[bool, bool]]) -> tuple[bool, bool]:
    """Whether a node is still part of the content, and whether it is in an article or the like."""
    path = []
    while node is not None and node.mem_id not in places:
        path.append(node)
        node = node.parent
    is_open, is_in_section = (False, False) if node is None else places[node.mem_id]
    for each in reversed(path):
        is_open = is_open and each.tag != "pre"
        is_in_section = is_in_section or each.tag in _SECTIONS
        places[each.mem_id] = is_open, is_in_section
    return is_open, is_in_section


def _belongs(node: LexborNode, is_in_section: bool) -> bool:
    """Suspects that are content after all: an article's own header, a footnote, a chapter called Navigation."""
    tag = node.tag
    get = node.attributes.get
    parent = node.parent
    if tag != "aside" and _is_question_or_answer(node):
        return True
    if tag == "aside":
        return bool(NOTE.search(f"{get('class')} {get('role')}"))
    if tag == "td":
        return node.css_first("a[href], pre") is None  # A column of figures may be called `share`.
    if tag == "footer":
        return "footnote" in (get("class") or "") or (parent is not None and parent.tag in ("blockquote", "figure"))
    if tag == "button":
        is_heading = parent is not None and (parent.tag in HEADINGS or parent.tag == "dt")
        is_summary = len(node.text().replace(BREAK, " ").split()) >= _WORDS_OF_SUMMARY
        return "aria-expanded" in node.attrs and (is_heading or is_summary)
    if tag == "header" or get("class") == "header":
        return is_in_section
    if (name := get("id")) and get("class") in (None, "section"):
        first = next((child for child in node.iter() if child.tag not in ("span", "a")), None)
        is_named_by_heading = first and first.tag in HEADINGS and name.replace("-", " ") in first.text().lower()
        return bool(is_named_by_heading) and (tag == "section" or get("class") == "section")
    return False


def _is_question_or_answer(node: LexborNode) -> bool:
    """On a help page, a question may be a button, and its answer hidden or in a `nav`."""
    before = node.prev
    while before is not None and before.is_text_node and not (before.text_content or "").strip(f"{BREAK} \t\n"):
        before = before.prev
    asking = node if node.tag == "button" else before
    if asking is None or not asking.is_element_node:
        return False
    text = "".join(each.text_content or "" for each in islice(asking.traverse(include_text=True), _MOST_IN_QUESTION))
    if not is_question(text.replace(BREAK, " ").strip()):
        return False
    inner = list(islice(node.traverse(), _MOST_IN_QUESTION))
    links = sum(each.tag == "a" for each in inner)
    is_prose = links <= sum(each.tag == "p" for each in inner) and not any(each.tag in _CONTROLS for each in inner)
    return asking is node or is_prose


def _drop_menus(top: LexborNode, headline: LexborNode | None) -> None:
    around_headline = _self_and_ancestors(headline)
    node = top
    for _ in range(_MAX_LEVELS):
        children = [child for child in node.iter() if child.is_element_node and child.first_child is not None]
        if len(children) == 1 and children[0].tag in _CONTAINERS:
            node = children[0]
            continue
        if not children or len(children) > _MAX_CHILDREN:
            return
        if node is not top and children[0].mem_id in around_headline and _is_prose(node):
            return  # The article itself. Its lists of links are part of it.
        bulk = _thin_out(node, children, around_headline)
        if bulk is None or bulk.tag not in _CONTAINERS or _is_data_table(bulk):
            return
        if bulk.mem_id not in around_headline and _is_prose(bulk):
            return
        node = bulk


def _thin_out(node: LexborNode, children: list[LexborNode], around_headline: set[int]) -> LexborNode | None:
    """Remove the children that are menus or small print. Returns the one with most of the text, if there is one."""
    parts = [_measured(child) for child in children]
    heavy = max(range(len(parts)), key=lambda index: parts[index].weight)
    head = next((index for index, child in enumerate(children) if child.mem_id in around_headline), None)
    loose = len(node.text(deep=False).replace(BREAK, "").strip())
    is_bulk = 2 * parts[heavy].weight > loose + sum(part.weight for part in parts)
    first, last = sorted((heavy, heavy if head is None else head))
    if head == last and last + 1 < len(parts) and parts[last].size < min(_TITLE_BLOCK, parts[last + 1].size):
        last += parts[last + 1].linked > _MENU_LINK_SHARE * parts[last + 1].size
    kind = children[heavy].attrs.get("class")
    is_layout = is_bulk and not _is_prose(node)
    # Of two lists of links, the longer may well be the menu.
    is_in_doubt = head != heavy and parts[heavy].linked > _MENU_LINK_SHARE * parts[heavy].size
    for index, part in enumerate(parts):
        is_peer = kind and part.node.attrs.get("class") == kind and _has_heading(part.node)
        if first <= index <= last or is_peer or (is_in_doubt and 3 * part.size > parts[heavy].size):
            continue
        is_box = is_layout or part.node.tag in _CONTAINERS
        is_above_headline = head is not None and index < first
        is_menu = part.links >= 2 and part.linked > _MENU_LINK_SHARE * part.size and (is_box or is_above_headline)
        is_at_edge = index < 2 or index >= len(parts) - 2
        if is_menu or (is_at_edge and (is_box or index > last) and _is_small_print(part)):
            remove(part.node)
    return children[heavy] if is_bulk else None


def _is_prose(node: LexborNode) -> bool:
    return any(child.tag in _PROSE for child in node.iter())


def _is_data_table(node: LexborNode) -> bool:
    return node.tag == "table" and node.css_first("th") is not None and node.css_first("td table") is None


def _has_heading(node: LexborNode) -> bool:
    return node.css_first("h1, h2, h3, h4") is not None


def _is_small_print(part: _Part) -> bool:
    if not 0 < part.size < 400 or part.node.tag == "pre" or _has_heading(part.node):
        return False
    text = part.node.text()
    return _asks_consent(text) or bool(_LEGAL.search(text))


def _asks_consent(text: str) -> bool:
    return len(text) < 3000 and "cookies" in text.lower() and bool(_CONSENT.search(text))
