"""Markdown within a paragraph: links, emphasis and code, and text that must not be mistaken for them."""

import re
from collections.abc import Callable, Iterator

from rorqual.read.text.formulas import split_at_tex

# A style is a sum of these. Numbers are many times cheaper to derive and compare than records.
PLAIN = 0
CODE = 1
TEX = 2
WRITTEN = 4  # It is Markdown already.
STRONG = 8
EMPHASISED = 16
STRUCK = 32
LINK = 64  # Times the link's number.
_KINDS = CODE | TEX | WRITTEN
_MARKS = STRONG | EMPHASISED | STRUCK

LINE_BREAK = "\ud800"  # No page's text has a surrogate, and it is not collapsed with the white space.

_SYNTAX = re.compile(
    r"[\\`*\[\]~<&_]"  # A pattern that starts with one set of signs is searched for many times as fast.
    r"(?:(?<![<&_])|(?<=<)(?! )|(?<=&)(?=#?\w+;|#?\w*$)|(?<=_)(?:(?![^\W_])|(?<![^\W_]_)))"
)
_BLOCK_START = re.compile(r"^(?:(\d{1,9})(?=[.)](?: |$))|(?=[>|]|#+(?: |$)|\+(?: |$)|-(?![^ :|-])|=+ *$|:-))", re.M)
_SIGNS_IN_TARGET = re.compile(r"[ <>`\\()&]")
_IN_TARGET = re.compile(r"[\\()]|&(?=#?\w+;)")
_CONTROLS = re.compile("[\0-\x08\x0b-\x1f\x7f-\x9f]")
_CONTROLS_BUT_NUL = re.compile("[\x01-\x08\x0b-\x1f\x7f-\x9f]")
_SPACES = re.compile("  +")

Run = tuple[str, int]  # A text without NUL, and its style.


def paragraph(runs: list[Run], target_of: Callable[[int], str | None]) -> str:
    """Lines are separated by a bare line feed. `target_of` gives a link's target by its number."""
    joined, styles = _joined(runs)
    if "\\" in joined or "$$" in joined:
        joined, styles = _joined(list(_with_tex(runs)))
    tidy = _tidy(joined)
    if styles == [PLAIN]:
        text = escaped(tidy[1:-1])
    else:
        spans = [_WRITERS[style & _KINDS](text) for text, style in zip(tidy[1:-1].split("\0"), styles, strict=True)]
        text = "".join(spans) if max(styles) <= _KINDS else _linked(spans, styles, target_of)
    if "  " in text:
        text = _SPACES.sub(" ", text)
    text = text.strip()
    return "\n".join(map(str.strip, text.split("\n"))) if "\n" in text else text


def image(description: str, url: str) -> str:
    return f"![{escaped(description.strip())}]({as_target(url)})"


def as_target(url: str) -> str:
    if not _SIGNS_IN_TARGET.search(url):
        return url
    return _IN_TARGET.sub(_with_backslash, re.sub("[ <>`]", lambda match: f"%{ord(match[0]):X}", url))


def escaped(text: str) -> str:
    return _SYNTAX.sub(_with_backslash, text)


def without_block_syntax(lines: str) -> str:
    return _BLOCK_START.sub(r"\1\\", lines) if "\n" in lines or _BLOCK_START.match(lines) else lines


def without_controls(text: str) -> str:
    return _CONTROLS.sub("", text)


def fenced(code: str, language: str = "") -> str:
    fence = "`" * max(3, _most_backticks(code) + 1)
    return f"{fence}{language}\n{code}\n{fence}"


def _joined(runs: list[Run]) -> tuple[str, list[int]]:
    """One text, so that it is tidied at one go, with a NUL around each span of one style. And the spans' styles."""
    pieces = []
    styles = []
    last = None
    for text, style in runs:
        if style != last:
            pieces.append("\0")
            styles.append(style)
            last = style
        pieces.append(text)
    pieces.append("\0")
    return "".join(pieces), styles


def _tidy(text: str) -> str:
    """Without controls, and with plain spaces for white space. Most texts have neither, and so need no splitting."""
    text = text.replace("\n", " ")
    if text.replace("\0", " ").isprintable():
        return text
    return _CONTROLS_BUT_NUL.sub("", " ".join(text.split())).replace(LINE_BREAK, "\n")


def _with_tex(runs: list[Run]) -> Iterator[Run]:
    for text, style in runs:
        if style & _KINDS:
            yield text, style
        else:
            tidy = without_controls(re.sub(r"\s+", " ", text))
            yield from ((piece, style | TEX * is_tex) for piece, is_tex in split_at_tex(tidy))


def _linked(spans: list[str], styles: list[int], target_of: Callable[[int], str | None]) -> str:
    pieces = [""]
    stretches = []  # Those of the present link, each with its marks.
    stretch = ""
    last = styles[0]
    for span, style in zip([*spans, ""], [*styles, -LINK], strict=True):  # No style is like the one at the end.
        if style | _KINDS != last | _KINDS:
            stretches.append((last & _MARKS, stretch))
            if style // LINK != last // LINK:
                text = _emphasised(stretches) if len(stretches) > 1 or last & _MARKS else stretch
                if last >= LINK and text.strip() and (target := target_of(last // LINK)):
                    text = _link(text, target)
                    if text[0] == "[" and pieces[-1].endswith("!"):
                        pieces[-1] = pieces[-1][:-1] + "\\!"
                if text:
                    pieces.append(text)
                stretches = []
            stretch = ""
            last = style
        stretch += span
    return "".join(pieces)


def _link(text: str, target: str) -> str:
    before, core, after = _edges(text)
    core = core.replace("\n", " ")
    return f"{before}[{core}]({target}){after}"


def _emphasised(stretches: list[tuple[int, str]]) -> str:
    pieces = [" "]
    for index, (marks, text) in enumerate(stretches):
        if marks and text.strip():
            before, core, after = _edges(text)
            core = core.replace("\n", " ")
            stars = "**" * bool(marks & STRONG) + "*" * bool(marks & EMPHASISED)
            marked = f"{stars}~~{core}~~{stars}" if marks & STRUCK else f"{stars}{core}{stars}"
            inner = "~" if marks & STRUCK and stars else core
            following = after or (stretches[index + 1][1] if index + 1 < len(stretches) else "") or " "
            if _can_border((before or pieces[-1])[-1], inner[0]) and _can_border(following[0], inner[-1]):
                text = before + marked + after
        if text:
            pieces.append(text)
    return "".join(pieces[1:])


def _can_border(outside: str, inside: str) -> bool:
    """Markdown reads the stars of `a**(b)**c` as stars. Such emphasis is better lost."""
    return outside not in "*~" and (inside.isalnum() or outside.isspace() or outside in ".,;:!?()'\"-/\\“”‘’—")  # noqa: RUF001


def _formula(tex: str) -> str:
    """To a reader of plain Markdown it is text, in which nothing may become a tag, a link or code."""
    safe = re.sub(r"(?<!\\)\$", r"\\$", tex).replace("<", r"\lt ").replace("`", "'")
    return "$" + re.sub(r"\](?=[(\[:])", "] ", safe).strip() + "$" if tex.strip() else ""


def _code(text: str) -> str:
    if "\n" in text:
        return "\n".join(map(_code, text.split("\n")))
    if text and "`" not in text and text == text.strip():
        return f"`{text}`"
    before, core, after = _edges(text)
    ticks = "`" * (_most_backticks(core) + 1)
    padding = " " * ("`" in (core[:1], core[-1:]))
    return f"{before}{ticks}{padding}{core}{padding}{ticks}{after}" if core else text


def _edges(text: str) -> tuple[str, str, str]:
    core = text.strip()
    if core == text:
        return "", core, ""
    start = len(text) - len(text.lstrip())
    return text[:start], core, text[start + len(core) :]


def _most_backticks(text: str) -> int:
    return max(map(len, re.findall("`+", text))) if "`" in text else 0


def _with_backslash(sign: re.Match[str]) -> str:
    return "\\" + sign[0]


_WRITERS: dict[int, Callable[[str], str]] = {PLAIN: escaped, CODE: _code, TEX: _formula, WRITTEN: str}
