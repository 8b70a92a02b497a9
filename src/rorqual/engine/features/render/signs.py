"""Signs, in a page as it was sent, that its scripts may add to it. They only choose which pages are tried."""

import re

from rorqual.policy.pressing import Clickable, Purpose, purpose_of
from rorqual.read.html import tokenizer
from rorqual.read.html.glances import has_any
from rorqual.read.html.visible import has_text

MOUNT = "mount"  # An empty place for a framework to fill.
NO_TEXT = "no text"
PLACE = "place"  # Any empty element to fill, in a page with no text.
APP_SIGNS = frozenset((MOUNT, PLACE))
SHELL_SIGNS = frozenset((MOUNT, NO_TEXT))

_ENOUGH_TEXT = 200
_MOST_READ = 2 << 20
_LONG_HEAD = 50_000
_MOST_OF_A_SORT = 50
_DATA_TYPE = re.compile(r"(?!module|\w+/(?:x-)?(?:java|ecma)script)\w", re.IGNORECASE)  # Such a script never runs.
_SEARCH_PAGE = re.compile(r"/search(?:\.\w+|/)?$")

_MOUNTS = (b"root", b"app", b"__next", b"__nuxt")
_MOUNTS_AS_WRITTEN = tuple(quote + name for quote in (b"", b"'", b'"') for name in _MOUNTS)

# The patterns below are matched in lower case.
# It starts with its rarest character, which is what the search looks for.
_EMPTY_MOUNT = re.compile(rb"=(?<= id=)[\"']?(?:%b)(?=[\"'\s>])[^<>]{0,200}+>\s*+</" % b"|".join(_MOUNTS))
_EMPTY_APP_ROOT = re.compile(rb"<app-root[^<>]{0,200}+>\s*+</")
_EMPTY_PLACE = re.compile(
    rb"<(div|p|span|td|ul|ol|tbody|table|main|section|article|[a-z]++-[a-z-]++)(\s[^<>]{0,500}+)?>\s*+</\1>"
)
_NAME = re.compile(rb"""\s(?:id=["']?[\w-]+|data-(?:src|url|api|endpoint|component|react|widget))""")
_CONTENT = re.compile(
    rb"""class=["']?[^"'<>]{0,100}?(?<![a-z])(?:price|stock|availability|comments|reviews|results|products|items"""
    rb"|posts|feed|list|related|skeleton|spinner|loader|loading)(?![a-z])"
)
_DECORATION = re.compile(
    rb"(?<![a-z])(?:ads?|gpt|dfp|adv\w+|banner|cookies?|consent|fb|modal|overlay|popup|backdrop|search\w*|top|anchor"
    rb"|toc|icon|clear\w*|spacer|progress\w*|share|social|toast|tooltip)(?![a-z])"
)
_PATTERNS = {
    "placeholder": rb">\s*+(?:loading|please wait|wird geladen|chargement|cargando|caricamento)"
    rb"(?:[^<]{0,30}(?:\.\.\.|\xe2\x80\xa6|&hellip;)|\s*+</div)",
    "busy": rb"aria-busy=[\"']?true",
    "binding": rb" (?:v-(?:for|cloak)|ng-(?:app|view|repeat)|x-(?:for|init)|hx-get|data-hx-get)[\s=>]",
    "route": rb"href=[\"']#!?/\w",
    "plea": rb"<noscript>(?:[^<]{0,100}+<(?!/)){0,3}?[^<]{0,200}javascript",
}
_BUTTON = re.compile(rb"<button[^<>]*+>\s*+(?:<[^/>][^<>]*+>\s*+){0,4}+([^<]{1,60}+)<")
_INLINE_SCRIPT = re.compile(rb"<script(?![^>]{0,200}json)[^<>]*+>((?:[^<]++|<(?!/script))*+)")
_DRAWS = re.compile(
    rb"fetch\(|xmlhttprequest|\$\.(?:ajax|get)|axios|document\.write|innerhtml|insertadjacent|attachshadow|insertrule"
    rb"|(?:textcontent|innertext)\s*+\+?=[^=]|createelement\(.(?!script|link|iframe|style)|import[\s(]|\.(?:html|append)\("
)
_NOINDEX = re.compile(rb"<meta(?=[^<>]{0,200}robots)[^<>]{0,200}noindex")
_COMPONENT = re.compile(rb"</[a-z]++-[a-z-]++>")


def looks_empty(html: bytes) -> bool:
    """Whether it has a script, and either next to no text or an empty place for a framework to fill."""
    html = html[:_MOST_READ]
    return bool(_shell_signs(html)) and _has_script(html)


def signs_in(url: str, html: bytes, *, only_shells: bool = False) -> frozenset[str]:
    html = html[:_MOST_READ]
    signs = _shell_signs(html)
    if not (signs or only_shells or _SEARCH_PAGE.search(url)):  # That has nothing to show until something is typed.
        signs = _signs_beside_text(html.lower())
    return frozenset(signs if signs and _has_script(html) else ())


def is_noindex(html: bytes) -> bool:
    return _NOINDEX.search(html[:_LONG_HEAD].lower()) is not None


def _signs_beside_text(html: bytes) -> list[str]:
    signs = [name for name, pattern in _PATTERNS.items() if re.search(pattern, html)]
    signs += _empty_places(html)
    if any(map(_offers_more, _BUTTON.findall(html)[:_MOST_OF_A_SORT])):
        signs.append("button")
    if any(map(_DRAWS.search, _INLINE_SCRIPT.findall(html))):
        signs.append("drawing")
    if _COMPONENT.search(html):
        signs.append("component")
    return signs


def _has_script(html: bytes) -> bool:
    scripts = tokenizer.start_tags(html.lower(), "script") if has_any(html, b"<script", (b"",)) else ()
    return not all(_DATA_TYPE.match(script.get("type", "")) for script in scripts)


def _shell_signs(html: bytes) -> list[str]:
    if has_any(html, b" id=", _MOUNTS_AS_WRITTEN) and _EMPTY_MOUNT.search(html.lower()):
        return [MOUNT]
    if has_any(html, b"<app-root", (b"",)) and _EMPTY_APP_ROOT.search(html.lower()):
        return [MOUNT]
    if has_text(html, _ENOUGH_TEXT):
        return []
    return [NO_TEXT, PLACE] if _empty_places(html.lower()) else [NO_TEXT]


def _empty_places(html: bytes) -> list[str]:
    """An empty list is one. Other elements may be spacers or anchors, so their names must tell."""
    places = []
    for tag, attributes in list(dict.fromkeys(_EMPTY_PLACE.findall(html)))[: 20 * _MOST_OF_A_SORT]:
        if _DECORATION.search(tag + attributes):
            continue
        named = _CONTENT.search(attributes) or (tag in (b"div", b"p") and _NAME.search(attributes))
        if named or tag not in (b"div", b"p", b"span", b"td"):
            places.append("#" + (named[0] if named else tag).translate(None, b"0123456789").decode())
    return places


def _offers_more(label: bytes) -> bool:
    return purpose_of(Clickable(label.decode(errors="replace"), {})) in (Purpose.MORE, Purpose.NEXT)
