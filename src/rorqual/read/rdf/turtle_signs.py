"""Whether a text is of Turtle's family, which has no signature.

Its parser reads on past errors, and so finds statements in XML, in queries, and in the examples of a manual or a
program. So a text must parse as it stands, or else most of its lines must be statements.
"""

import itertools
import re

from pyoxigraph import RdfFormat, parse

_TRIAL = 20  # So many statements in a row are no accident.
_LITERAL = (
    r'"""(?:[^"\\]++|\\[\s\S]|"(?!""))*+(?:"""|\Z)'
    r"|'{3}(?:[^'\\]++|\\[\s\S]|'(?!''))*+(?:'{3}|\Z)"
    r'|"(?:[^"\\\n]++|\\.)*+(?:"|\Z)'
    r"|'(?:[^'\\\n]++|\\.)*+'"
)
_OPAQUE = re.compile(rf"(<[^<>\n]*+>)|(#[^\n]*+)|{_LITERAL}")
_IRI = r"<[^<>\n]*+>"
_PREFIXED = r"(?:[^\W\d][\w.-]*+)?:(?:[\w:%-]|\\.|\.(?=[\w:%-]))*+"
_TERM = rf'{_IRI}|{_PREFIXED}|""|@[A-Za-z][\w-]*+|[+-]?\d[\d.eE+-]*+(?<!\.)|[+-]?\d++|(?:a|true|false)\b'
_TOKENS = re.compile(rf"(?:\s++|{_TERM}|\^\^|[.,;()\[\]{{}}]|(?i:prefix|base|graph)\b)*+")
_DIRECTIVE = re.compile(r"(?i)@?prefix\s++[\w.-]*+:\s*+<[^<>\n]*+>|@?base\s++<[^<>\n]*+>")
_STATEMENT = re.compile(rf"(?:{_IRI}|_:\S++|\[\]?)\s*+(?:<[a-zA-Z][\w+.-]*+:[^<>\n]++>\s*+[<\"_\[(\d]|a\s++<\w++:)")
_OWN_KEYWORDS = ("@prefix", "@base", "@keywords", "@forAll", "@forSome")
# A line of SPARQL, ShEx, Markdown or a binary file.
_OTHER_LANGUAGE = re.compile(
    r"(?i)(?:select|construct|describe|ask|insert|delete|with)\s*+(?:[{?$*(<]|distinct\b|data\b|where\b|$)"
    r"|start\s*+=|```|~~~|.*?[\0-\x08]"
)
_BARE_TAG = re.compile(r"<[A-Za-z][\w-]*+>")
_OPENING_TAG = re.compile(r"<([A-Za-z_][\w.:-]*+)[\s>]")
_CLOSING_TAG = re.compile(r"</([A-Za-z_][\w.:-]*+)>")
_SURELY_MARKUP = re.compile(r"""<[?!]|<[A-Za-z_][\w.:-]*+(?:\s*+/>|\s++[\w.:-]++\s*+=\s*+["'])""")
_N3 = re.compile(r"(?m)\}\s*+=>|^@(?:forAll|forSome|keywords)\b|^\S++ = [<\w:]")


def syntax_of(start: str, is_labelled: bool, is_labelled_n3: bool) -> str | None:
    """One of n3 and turtle, which includes TriG and the line formats; or None."""
    if _parses(start, RdfFormat.TRIG) or _parses(start, RdfFormat.N_QUADS):
        # N3 that begins as plain Turtle may have formulas further on.
        may_be_n3 = is_labelled_n3 or ("=" in start and bool(_N3.search("\n".join(_lines(start)))))
        return "n3" if may_be_n3 and _parses(start, RdfFormat.N3) else "turtle"
    if is_labelled_n3 and _parses(start, RdfFormat.N3):
        return "n3"
    if not (is_labelled or _DIRECTIVE.search(start) or _STATEMENT.search(start)):
        return None
    lines = _lines(start)
    if not lines or not _are_statements(lines, is_labelled):
        return None
    return "n3" if is_labelled_n3 or _N3.search("\n".join(lines)) else "turtle"


def _parses(start: str, format: RdfFormat) -> bool:
    try:
        return bool(list(itertools.islice(parse(start, format, base_iri="http://base.invalid/"), _TRIAL)))
    except (SyntaxError, ValueError):
        return False


def _lines(text: str) -> list[str]:
    """Those that say something, without comments, and with every literal emptied."""
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    bare = _OPAQUE.sub(lambda found: found[1] or ("" if found[2] else '""'), text)
    return [line for line in map(str.strip, bare.split("\n")) if line]


def _are_statements(lines: list[str], is_labelled: bool) -> bool:
    """Whether these are statements with some bad lines, and not something else with some statements in it."""
    has_prefix = any(map(_DIRECTIVE.match, lines))
    if lines[0].startswith(_OWN_KEYWORDS):
        return has_prefix
    rest = [each for line in lines if (each := _DIRECTIVE.sub("", line).lstrip(". \t"))]
    markup = _markup(rest)
    faulty = {line for line in rest if line in markup or not _TOKENS.fullmatch(line)}
    good = sum(line.endswith((".", ";", ",")) for line in rest if line not in faulty)
    # A statement with a slip in it speaks neither for nor against.
    foreign = [line for line in rest if line in faulty and (line in markup or not _STATEMENT.match(line))]
    begins_as_markup = lines[0] in markup or bool(_BARE_TAG.fullmatch(lines[0]))
    begins_well = not begins_as_markup and lines[0] not in foreign[:1]
    if foreign and _OTHER_LANGUAGE.match(foreign[0]) and (has_prefix or not begins_well):
        return False
    if not has_prefix and not any(_STATEMENT.match(" ".join(rest[at : at + 3])) for at in range(len(rest))):
        # With relative IRIs alone it may be no more than words in angle brackets.
        has_statement = any(line.endswith(".") and line not in faulty for line in rest)
        return is_labelled and begins_well and has_statement and good > 2 * len(foreign)
    if begins_well:
        # A first statement may be cut short, or longer than what we look at.
        is_unfinished = len(rest) == 1 and not foreign and (has_prefix or "://" in rest[0] or '""' in rest[0])
        return is_unfinished or good >= max(len(foreign), 1)
    if begins_as_markup:  # A server's warning may come before the statements. So does a page that shows them.
        return is_labelled and not lines[0].startswith("<?xml") and good > 2 * len(foreign)
    if is_labelled:
        return good > len(foreign)
    return good >= 2 * len(foreign) and not any(map(_OTHER_LANGUAGE.match, foreign))


def _markup(lines: list[str]) -> set[str]:
    """The lines with tags, which look like IRIs."""
    opened = {name for line in lines for name in _OPENING_TAG.findall(line)}
    return {line for line in lines if _SURELY_MARKUP.search(line) or opened.intersection(_CLOSING_TAG.findall(line))}
