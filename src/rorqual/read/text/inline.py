"""Markdown within a paragraph: links, emphasis and code, and text that must not be mistaken for them."""

import re
from itertools import groupby
from typing import NamedTuple

_SYNTAX = re.compile(r"[\\`*\[\]~]|<(?! )|&(?=#?\w+;|#?\w*$)|_(?:(?![^\W_])|(?<![^\W_]_))")
_BLOCK_START = re.compile(r"^(?:(\d{1,9})(?=[.)](?: |$))|(?=[>|]|#+(?: |$)|\+(?: |$)|-(?![^ :|-])|=+ *$|:-))", re.M)
_IN_TARGET = re.compile(r"[\\()]|&(?=#?\w+;)")
_CONTROLS = re.compile("[\0-\x08\x0b-\x1f\x7f-\x9f]")
_SPACES = re.compile(" {2,}")


class Style(NamedTuple):
    link: str | None = None
    strong: bool = False
    emphasised: bool = False
    struck: bool = False
    code: bool = False
    image: str | None = None
    formula: bool = False


Run = tuple[str, Style]  # The only white space in its text is spaces, and line feeds for line breaks.


def paragraph(runs: list[Run]) -> str:
    """Lines are separated by a bare line feed."""
    pieces = [""]
    for link, group in groupby(runs, lambda run: run[1].link):
        text = _emphasised(list(group))
        if link and text.strip():
            before, core, after = _edges(text)
            if not before and pieces[-1].endswith("!"):
                pieces[-1] = pieces[-1][:-1] + "\\!"
            core = core.replace("\n", " ")
            text = f"{before}[{core}]({_target(link)}){after}"
        if text:
            pieces.append(text)
    return "\n".join(line.strip() for line in _SPACES.sub(" ", "".join(pieces)).strip().split("\n"))


def escaped(text: str) -> str:
    return _SYNTAX.sub(r"\\\g<0>", text)


def without_block_syntax(lines: str) -> str:
    return _BLOCK_START.sub(r"\1\\", lines)


def without_controls(text: str) -> str:
    return _CONTROLS.sub("", text)


def fenced(code: str, language: str = "") -> str:
    fence = "`" * max(3, _most_backticks(code) + 1)
    return f"{fence}{language}\n{code}\n{fence}"


def _emphasised(runs: list[Run]) -> str:
    spans = [(marks, _spans(list(group))) for marks, group in groupby(runs, lambda run: run[1][1:4])]
    pieces = [" "]
    for index, ((strong, emphasised, struck), text) in enumerate(spans):
        if (strong or emphasised or struck) and text.strip():
            before, core, after = _edges(text)
            core = core.replace("\n", " ")
            stars = "*" * (2 * bool(strong) + bool(emphasised))
            marked = f"{stars}~~{core}~~{stars}" if struck else f"{stars}{core}{stars}"
            inner = "~" if struck and stars else core
            following = after or (spans[index + 1][1] if index + 1 < len(spans) else "") or " "
            if _can_border((before or pieces[-1])[-1], inner[0]) and _can_border(following[0], inner[-1]):
                text = before + marked + after
        if text:
            pieces.append(text)
    return "".join(pieces[1:])


def _can_border(outside: str, inside: str) -> bool:
    """Markdown reads the stars of `a**(b)**c` as stars. Such emphasis is better lost."""
    return outside not in "*~" and (inside.isalnum() or outside.isspace() or outside in ".,;:!?()'\"-/\\“”‘’—")  # noqa: RUF001


def _spans(runs: list[Run]) -> str:
    pieces = []
    for (is_code, image, is_formula), group in groupby(runs, lambda run: run[1][4:]):
        text = "".join(run[0] for run in group)
        if image:
            pieces.append(f"![{escaped(text.strip())}]({_target(str(image))})")
        elif is_formula:
            pieces.append(_formula(text))
        else:
            pieces.append("\n".join(map(_code, text.split("\n"))) if is_code else escaped(text))
    return "".join(pieces)


def _formula(tex: str) -> str:
    """To a reader of plain Markdown it is text, in which nothing may become a tag, a link or code."""
    safe = re.sub(r"(?<!\\)\$", r"\\$", tex).replace("<", r"\lt ").replace("`", "'")
    return "$" + re.sub(r"\](?=[(\[:])", "] ", safe).strip() + "$" if tex.strip() else ""


def _code(text: str) -> str:
    before, core, after = _edges(text)
    ticks = "`" * (_most_backticks(core) + 1)
    padding = " " * ("`" in (core[:1], core[-1:]))
    return f"{before}{ticks}{padding}{core}{padding}{ticks}{after}" if core else text


def _edges(text: str) -> tuple[str, str, str]:
    start = len(text) - len(text.lstrip())
    core = text.strip()
    return text[:start], core, text[start + len(core) :]


def _most_backticks(text: str) -> int:
    return max(map(len, re.findall("`+", text))) if "`" in text else 0


def _target(url: str) -> str:
    return _IN_TARGET.sub(r"\\\g<0>", re.sub("[ <>`]", lambda match: f"%{ord(match[0]):X}", url))
