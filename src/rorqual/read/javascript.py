"""The modules that a script imports, found without running it."""

import json
import re
from collections.abc import Iterator, Mapping

from rorqual.model.vocabulary import LinkKind
from rorqual.read.references import Reference

IMPORT = "import"  # The `rel` of these references.

_URL = r"(?:\.{0,2}/|https?://)"  # Any other specifier is bare, and means nothing without a map or a bundler.
_COMMENT = r"//[^\n]*+|/\*(?>[^*]++|\*(?!/))*+(?:\*/)?"
_GAP = rf"(?>\s++|{_COMMENT})*+"
_LITERAL = rf"""(?P<quote>["'`])(?P<specifier>{_URL}[^"'`\\\n{{]*+)(?P=quote)"""
# These stay strings, which `re` compiles at their first use: most crawls meet no module.
_HINTS = (rf"""import[\s(]*+(?:/\*|//|["'`]{_URL})""", rf"""from\s*+(?:/\*|//|["']{_URL})""")
_STRING = r""""(?>[^"\\\n]++|\\\r?[\s\S])*+"?|'(?>[^'\\\n]++|\\\r?[\s\S])*+'?"""
_KEYWORD = r"(?<![\w$.])(?:import|from)(?![\w$])"
# Each passes over code up to the next thing that needs a decision. Braces matter only inside a template's `${`.
_CODE = rf"""(?>[^"'`/if]++|{_STRING}|{_COMMENT}|(?!{_KEYWORD})[if])*+(?P<stop>import|from|[\s\S]?)"""
_CODE_IN_TEMPLATE = _CODE.replace("/if]", "/if{}]")
_SPECIFIER = rf"{_GAP}(?P<call>\({_GAP})?(?:{_LITERAL}(?(call){_GAP}[,)]))?"
_TEMPLATE_TEXT = r"(?>[^`\\$]++|\\[\s\S]|\$(?!\{))*+(?P<stop>`|\$\{|)"
_PATTERN = r"(?>[^/\\\[\n]++|\\.|\[(?>[^\]\\\n]++|\\.)*+\]?)*+/?"
_BEFORE_PATTERN = r"(?:[^\w$)\]\"'`/+<-]|(?<!\+)\+|(?<!-)-|\b(?:return|typeof|case|else|in|of|void|yield|await))\Z"
_LOOK_BACK = 200


def is_script_type(media_type: str) -> bool:
    return media_type.endswith(("javascript", "ecmascript"))


def references(source: str) -> Iterator[Reference]:
    """Those of `import`, `export ... from` and `import()` with a literal."""
    if any(re.search(hint, source) for hint in _HINTS):
        yield from (Reference(specifier, LinkKind.ASSET, IMPORT) for specifier in _specifiers(source))


def inline_references(kind: str, content: str) -> Iterator[Reference]:
    """Those of a `script` element with this `type`."""
    kind = kind.strip().lower()
    if kind == "importmap":
        addresses = (address for _, address in import_map(content) if not address.endswith("/"))
        yield from (Reference(address, LinkKind.ASSET, IMPORT) for address in addresses)
    elif kind in ("", "module") or is_script_type(kind):
        yield from references(content)


def import_map(content: str) -> Iterator[tuple[str, str]]:
    """Each specifier, in whatever scope, and the address that it stands for."""
    try:
        parsed = json.loads(content)
    except (ValueError, RecursionError):
        return
    scopes = _as_object(_as_object(parsed).get("scopes"))
    for mapping in (_as_object(parsed).get("imports"), *scopes.values()):
        for specifier, address in _as_object(mapping).items():
            if isinstance(address, str) and is_url(address):
                yield specifier, address


def is_url(specifier: str) -> bool:
    return re.match(_URL, specifier) is not None


def _as_object(value: object) -> Mapping[str, object]:
    return value if isinstance(value, dict) else {}


def _specifiers(source: str) -> Iterator[str]:
    """Every pattern here matches, even what is never closed, so that no text is scanned twice."""
    open_braces: list[str] = []  # From the outermost `${` on.
    position = 0
    while position < len(source):
        token = _match(_CODE_IN_TEMPLATE if open_braces else _CODE, source, position)
        stop = token["stop"]
        position = token.end()
        if stop in ("import", "from"):
            token = _match(_SPECIFIER, source, position)
            if token["specifier"] and (stop == "import" or not token["call"]):
                yield token["specifier"]
        elif stop == "/" and _begins_pattern(source, position - 1):
            position = _match(_PATTERN, source, position).end()
        elif stop == "{":
            open_braces.append(stop)
        elif stop == "`" or (stop == "}" and open_braces.pop() == "${"):
            token = _match(_TEMPLATE_TEXT, source, position)
            position = token.end()
            if token["stop"] == "${":
                open_braces.append("${")


def _match(pattern: str, source: str, position: int) -> re.Match[str]:
    match = re.compile(pattern).match(source, position)
    assert match is not None
    return match


def _begins_pattern(source: str, slash: int) -> bool:
    """Only a parser can be sure. But after a value a slash divides, and elsewhere it begins a regular expression."""
    before = source[max(0, slash - _LOOK_BACK) : slash].rstrip()[-10:]
    return not before or re.search(_BEFORE_PATTERN, before) is not None
