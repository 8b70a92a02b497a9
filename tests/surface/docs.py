"""What the user docs show. A name is shown where it stands in code font or in an example, and never in prose.

A place is `page`, `page#anchor` for one section, or either and then some words, for only the paragraphs, table rows and
examples that have those words.
"""

import ast
import functools
import re

from tests.helpers import ROOT

PAGES = [
    "../README.md",
    *(str(page.relative_to(ROOT / "docs")) for page in ROOT.glob("docs/**/*.md") if page.name != "architecture.md"),
]
_CODE = re.compile(r"^```\w*\n(.*?)^```$|`([^`]+)`", re.DOTALL | re.MULTILINE)
_PASSAGE = re.compile(r"(?m)^```(?s:.*?)^```$|^[#|].*|^.+(?:\n[^-\n].*)*")


@functools.cache
def sections_of(page):
    """The passages under each heading, by its anchor."""
    sections = {}
    for passage in _PASSAGE.findall((ROOT / "docs" / page).read_text()):
        if passage.startswith("#"):
            anchor = re.sub(r"[^\w -]", "", passage).strip().lower().replace(" ", "-")
        else:
            sections.setdefault(anchor, []).append(passage)
    return sections


def passages_in(*places):
    for place in places:
        page, anchor, words = re.fullmatch(r"([^# ]+)#?(\S*) ?(.*)", place).groups()
        sections = [passages for name, passages in sections_of(page).items() if anchor in ("", name)]
        passages = [passage for passages in sections for passage in passages if words in passage]
        assert passages, f"The docs have no such place: {place}"
        yield from passages


@functools.cache
def code_in(*places, naming=""):
    passages = [passage for passage in passages_in(*places) if naming in passage]
    return [example or span for passage in passages for example, span in _CODE.findall(passage)]


@functools.cache
def words_in(*places, naming=""):
    """Without the flags, or `--index` would show a field named `index`."""
    return set(re.findall(r"(?<![\w-])\w[\w-]*", "\n".join(code_in(*places, naming=naming))))


def members_in(*places):
    """The words that follow a dot or begin a span. Others name arguments and variables."""
    members = set()
    for code in code_in(*places):
        is_example = code.endswith("\n")
        members.update(re.findall(r"\.(\w+)" if is_example else r"(?:^|\.)(\w+)", code))
    return members


@functools.cache
def flags():
    code = re.sub(r"--\[no-\]([\w-]+)", r"--\1 --no-\1", "\n".join(code_in(*PAGES)))
    return set(re.findall(r"(?<![\w-])--?[a-z][\w-]*", code))


def sections_with_path(path):
    """Those that show a route's path. A path that ends in a slash may go on."""
    pattern = re.compile(rf"(?:^| ){re.escape(path)}" + ("" if len(path) > 1 and path[-1] == "/" else r"(?:$|\?)"))
    places = [f"{page}#{anchor}" for page in PAGES if page != "reference/lab.md" for anchor in sections_of(page)]
    return [place for place in places if any(map(pattern.search, code_in(place)))]


def positional_arguments(name, *places):
    """The most arguments that a call of this name is shown to give by position."""
    counts = [0]
    for code in code_in(*places):
        try:
            tree = ast.parse(re.sub(r"=(?=[,)])", "=0", re.sub(r"(, )?\.\.\.", "", code)))  # As in `links(text=, ...)`.
        except SyntaxError:
            continue
        calls = [node for node in ast.walk(tree) if isinstance(node, ast.Call)]
        counts += [len(call.args) for call in calls if ast.unparse(call.func).rpartition(".")[2] == name]
    return max(counts)
