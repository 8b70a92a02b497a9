"""Filling the gaps in an article. The model knows prose, and is unsure of code, lists, questions and headings."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence, Set

from rorqual.read.text.blocks import BlockText, TextBlock
from rorqual.read.text.boilerplate import DESCRIBING, NOTE, is_boilerplate_class, is_question
from rorqual.read.text.features import ProseMap
from rorqual.read.text.formulas import FORMULA
from rorqual.read.text.survey import CODE_BLOCKS, HEADINGS

_FURNITURE = frozenset(("nav", "aside", "footer", "header", "dialog", "button", "noscript"))
_UNITS = CODE_BLOCKS | {"table", "blockquote", "details"}
_UNIT_WORDS = (
    *("accordion", "faq", "tab-pane", "tabpanel", "footnote", "endnote", "math", "equation", "admonition"),
    *("ingredient", "instruction", "recipe-card", "recipe-container"),
)
_ASIDE_NAME = re.compile(
    r"caption|credit|photo|image|img|media|video|gallery|author|byline|date|meta|undisplayed", re.I
)
_PART = re.compile(
    r"(?:ingr[eé]dient\w*|zutaten|składniki|you(?: will|.ll) need|pros|cons|references|footnotes|notes):?",
    re.IGNORECASE,
)
_LONGEST_SECTION = 60  # Runs of text.
_LEAST_CELLS = 6
_MOST_LINKED = 0.6  # As a share of a unit's text.
_MOST_BYLINES = 4  # Runs of text from a heading to what it names.
_LEAST_WORDS = -0.8  # The first model's log odds for a text that is plain, and no appeal or credit.


def without_gaps(places: list[int], layout: ProseMap) -> set[int]:
    kept = {*places, *_units(places[0], places[-1], layout)}
    kept.update(_sections(places[0], places[-1], layout))
    holders = holders_of(kept, layout)
    kept.update(list(_plain_between(kept, holders, layout)))
    kept.update(list(_misnamed(kept, layout)))
    kept.update(list(_headings_over(kept, holders, layout)))
    return kept


def holders_of(kept: Set[int], layout: ProseMap) -> set[TextBlock]:
    holders: set[TextBlock] = set()
    for place in kept:
        block: TextBlock | None = layout.runs[place].block
        while block and block not in holders:
            holders.add(block)
            block = block.parent
    return holders


def is_furniture(block: TextBlock, layout: ProseMap) -> bool:
    """Whether its markup says so. What holds the core cannot be."""
    if block in layout.spine or _is_note(block):
        return False
    return block.tag in _FURNITURE or is_boilerplate_class(block.names)


def _is_note(block: TextBlock) -> bool:
    return block.tag in ("aside", "footer") and bool(NOTE.search(block.names) or "recipe" in block.names)


def _units(first: int, last: int, layout: ProseMap) -> Iterator[int]:
    """What is kept whole: code, a table, a quotation, a list of ingredients, questions that unfold, footnotes."""
    names = _names_of_units(layout.blocks)
    owners: dict[TextBlock | None, TextBlock] = {}
    for block in layout.blocks:
        if unit := owners.get(block.parent):
            if unit.tag in _UNITS or not is_boilerplate_class(block.names):
                owners[block] = unit
        elif (block.tag in _UNITS or block.names in names or _is_note(block)) and _is_unit(block, layout):
            owners[block] = block
    for place, run in enumerate(layout.runs if owners else ()):
        unit = owners.get(run.block)
        if unit and (first < place < last or (unit.tag != "blockquote" and _is_near(unit, layout))):
            yield place


def _names_of_units(blocks: Sequence[TextBlock]) -> set[str]:
    """One look at all the names clears most pages."""
    every = {block.names for block in blocks}
    joined = " ".join(every).lower()
    words = [word for word in _UNIT_WORDS if word in joined]
    named = (names for word in words for names in every if word in names.lower())
    return {names for names in named if any(word in DESCRIBING.sub("", names.lower()) for word in words)}


def _is_unit(block: TextBlock, layout: ProseMap) -> bool:
    if block.tag not in (*CODE_BLOCKS, "blockquote") and block.linked >= _MOST_LINKED * block.size:
        return False
    if block.tag == "table":
        if block.count < _LEAST_CELLS or block.node.css_first("td table, td h1, td h2, form") is not None:
            return False
    elif block in layout.spine and block.node.css_first("h1, nav, footer") is not None:
        return False  # It is the page, named after what it is about.
    return not any(is_furniture(each, layout) for each in layout.way_from_spine(block))


def _is_near(unit: TextBlock, layout: ProseMap) -> bool:
    """In the core, or with it in the page's `main` or `article`."""
    if layout.is_in_core(unit) or unit in layout.spine:
        return True
    *_, branch = layout.way_from_spine(unit)
    fork = branch.parent
    while fork and fork.tag not in ("main", "article"):
        fork = fork.parent
    return fork is not None and unit.tag != "table"


def _sections(first: int, last: int, layout: ProseMap) -> Iterator[int]:
    """Questions with their answers, and what stands under a heading such as `Ingredients`."""
    runs = layout.runs
    start = min(first, layout.headline) if layout.has_headline else first
    openers = [
        place
        for place in range(start, len(runs))
        if (runs[place].block.tag in HEADINGS or is_question(runs[place].text)) and place != layout.headline
    ]
    near = [place for place in openers if place < last or layout.is_near_core(runs[place].block)]
    questions = [place for place in near if is_question(runs[place].text) and _is_in_the_open(place, layout)]
    depths = Counter(runs[place].block.depth for place in questions)
    wanted = {place for place in questions if depths[runs[place].block.depth] > 1}
    wanted |= {place for place in near if _PART.fullmatch(runs[place].text)}
    for place, end in zip(openers, [*openers[1:], len(runs)], strict=False):
        if place in wanted:
            below = layout.following_in_box(place, min(end, place + _LONGEST_SECTION))
            if below and (place not in questions or not any(runs[each].is_mostly_links for each in below)):
                yield from (place, *below)


def _is_in_the_open(place: int, layout: ProseMap) -> bool:
    """A question's own element may be a button, but those around it must be no furniture."""
    run = layout.runs[place]
    return not any(is_furniture(each, layout) for each in layout.way_from_spine(run.block.parent or run.block))


def _plain_between(kept: set[int], holders: set[TextBlock], layout: ProseMap) -> Iterator[int]:
    """Text that stands right beside the prose stays unless something speaks against it."""
    runs = layout.runs
    homes = _homes_of_paragraphs(kept, layout)
    last = max(kept)
    for place in range(min(kept), min(last + 2, len(runs))):
        run = runs[place]
        block = run.block
        if place in kept or run.is_mostly_links or block.tag in HEADINGS:
            continue
        is_beside = block in homes or (block.parent in homes and block.tag in ("p", "ul", "ol", "dl"))
        is_list = block.tag in ("ul", "ol") and not run.linked
        is_plain = is_list or layout.score_of_words(place) > _LEAST_WORDS or _is_formula(run)
        if is_beside and is_plain and (block in holders or not _is_aside(block, layout)) and (place < last or is_list):
            yield place


def _misnamed(kept: set[int], layout: ProseMap) -> Iterator[int]:
    """If most of an element's paragraphs are the article, its class has misled the model about the others."""
    counts = _homes_of_paragraphs(kept, layout)
    homes = {
        home for home, count in counts.items() if home and 2 * count > home.count and is_boilerplate_class(home.names)
    }
    for place, run in enumerate(layout.runs if homes else ()):
        is_plain = not run.linked and layout.score_of_words(place) > 0
        if is_plain and run.block.tag == "p" and run.block.parent in homes and not run.block.names.strip():
            yield place


def _homes_of_paragraphs(kept: set[int], layout: ProseMap) -> Counter[TextBlock | None]:
    blocks = (layout.runs[place].block for place in kept)
    return Counter(block.parent for block in blocks if block.tag == "p")


def _is_formula(run: BlockText) -> bool:
    parent = run.nodes[0].parent
    return parent is not None and parent.tag == FORMULA


def _is_aside(block: TextBlock, layout: ProseMap) -> bool:
    return is_furniture(block, layout) or _ASIDE_NAME.search(block.names) is not None


def _headings_over(kept: set[int], holders: set[TextBlock], layout: ProseMap) -> Iterator[int]:
    """Those right above what is kept, and those that name an `article` of it, such as one of two posts."""
    runs = layout.runs
    first = min(kept)
    for place in range(max(0, first - _MOST_BYLINES), max(kept)):
        run = runs[place]
        if run.block.tag not in HEADINGS or place in kept or place == layout.headline:
            continue
        way = list(layout.way_from_spine(run.block))
        if any(each not in holders and is_boilerplate_class(each.names) for each in way[1:]):
            continue
        if any(each.tag == "article" for each in way):
            is_over = not kept.isdisjoint(range(place + 1, place + 1 + _MOST_BYLINES))
        else:
            is_pointer = bool(run.linked) and (run.block.parent not in holders or ":" in run.text[:25])
            is_over = place > min(first, layout.headline) and place + 1 in kept and not is_pointer
        if is_over:
            yield place
