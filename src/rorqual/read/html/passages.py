"""Reading a page's text, pictures and links in one pass, for the samples that a crawl compares."""

import re

from rorqual.model.passages import Passages, TextRun
from rorqual.read.html.lazy import lazy_source
from rorqual.read.html.tokenizer import TOKEN, parse_tag, unescape

_READ = 400_000  # Characters.
_ICON_SIZE = 100  # Pixels. Avatars and counters' dots are smaller.
_DRAWN = {"path", "polyline"}
_DRAWING = re.compile(r"""url\([^()]*+\)|\b(?:d|points)=["'][^"']{200,}+""")  # A shorter line is an icon's.
_CHART_DATA = re.compile(r"\[(?:\s*+-?[\d.]++\s*+,){5,}+")
_ICON = re.compile(r"icons?/|avatars?\b|emoji|smil(?:ie|ey)s?/")
_CONTROLS = {"a", "button", "select"}
_MEDIA = {"img", "audio", "video", "source", "embed", "object", "iframe"}
_INLINE = {
    *("a", "abbr", "b", "bdi", "cite", "code", "del", "em", "font", "i", "img", "ins", "kbd", "mark", "q", "s"),
    *("small", "span", "strong", "sub", "sup", "time", "tt", "u", "wbr"),
}


def passages_of(page: str) -> Passages:
    page = page[:_READ]
    found = Passages([], [], [])
    block = 0
    is_control = False
    end = 0
    for token in re.finditer(TOKEN, page):
        _add_run(found, page[end : token.start()], block, is_control)
        end = token.end()
        if token["raw"]:
            block += 2
            _add_raw_element(found, token["raw"], block - 1)
        elif token["close"]:
            name = token["name"].lower()
            block += name not in _INLINE
            if name in _CONTROLS:
                is_control = not token["slash"] and (name != "a" or _add_link(found, token[0]))
            elif name in _MEDIA and not token["slash"]:
                _add_picture(found, token[0])
            if name in _DRAWN or "url(" in token["attributes"]:
                found.pictures.extend(_DRAWING.findall(token["attributes"]))
    _add_run(found, page[end:], block, is_control)
    return found


def _add_run(found: Passages, text: str, block: int, is_control: bool) -> None:
    if text and not text.isspace():
        found.runs.append(TextRun(unescape(text).lower(), block, is_control))


def _add_raw_element(found: Passages, source: str, block: int) -> None:
    opening = source[:7].lower()
    if opening.startswith("<title"):
        _add_run(found, parse_tag(source)[2], block, is_control=False)
    elif opening == "<iframe":
        _add_picture(found, source)
    elif opening == "<script":
        found.pictures.extend(_CHART_DATA.findall(source))


def _add_link(found: Passages, source: str) -> bool:
    """False for an anchor that only names a place."""
    href = parse_tag(source)[1].get("href")
    if href:
        found.links.append(href)
    return bool(href)


def _add_picture(found: Passages, source: str) -> None:
    attributes = parse_tag(source)[1]
    sizes = [attributes.get(name, "").removesuffix("px") for name in ("width", "height")]
    stated = [int(size[:9]) for size in sizes if size.isdecimal()]
    address = lazy_source(attributes) or attributes.get("src") or attributes.get("srcset") or attributes.get("data")
    if address and max(stated, default=_ICON_SIZE) >= _ICON_SIZE and not _ICON.search(address, 0, 300):
        found.pictures.append(address)
