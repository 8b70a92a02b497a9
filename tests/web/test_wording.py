"""No message of the dashboard needs a terminal."""

import ast
import re
from pathlib import Path

import pytest

import rorqual
from rorqual.web.wording import IDIOMS, plain

FLAG_OR_COMMAND = re.compile(r"(?<![\w-])--[a-z]|`rorqual| -d\b|run the same command")


def sentences():
    root = Path(rorqual.__file__).parent
    for package in ("model", "policy", "engine", "store", "views", "jobs/crawl", "fetch"):
        for path in (root / package).rglob("*.py"):
            source = path.read_text()
            for node in ast.walk(ast.parse(source)) if FLAG_OR_COMMAND.search(source) else ():
                if isinstance(node, ast.Call | ast.Dict | ast.Return | ast.Assign | ast.List):
                    yield from filter(None, map(text_of, ast.iter_child_nodes(node)))


def text_of(node):
    if isinstance(node, ast.JoinedStr):
        return "".join(part.value if isinstance(part, ast.Constant) else "x" for part in node.values)
    return node.value if isinstance(node, ast.Constant) and isinstance(node.value, str) else None


def test_no_sentence_of_the_layers_below_keeps_a_flag_or_a_command():
    named = [each for each in sentences() if FLAG_OR_COMMAND.search(each) and each.count(" ") > 1]
    assert len(named) > 80
    left = [each for each in map(plain, named) if FLAG_OR_COMMAND.search(each)]
    # The server always names its folder, and the other is an argument for Chromium.
    assert [each for each in left if "already holds a crawl" not in each and "host-resolver" not in each] == []


def test_each_idiom_is_still_used_by_the_layers_below():
    root = Path(rorqual.__file__).parent
    source = "".join(path.read_text() for path in root.rglob("*.py") if path.name != "wording.py")
    assert [idiom for idiom in IDIOMS if idiom not in source] == []


@pytest.mark.parametrize(
    ("message", "shown"),
    [
        ("--depth is 2", "the depth limit is 2"),
        ("max-pages: '--depth 2' is not a number.", "Stop after pages: '--depth 2' is not a number."),
        (
            "http://a.test/--depth;x says nofollow; --ignore-nofollow follows them.",
            "http://a.test/--depth;x says nofollow.",
        ),
        (
            'It failed ("no; try --help"); check --login.',
            'It failed ("no; try --help"); check the login page in Settings.',
        ),
        ("Nothing from http://a.test/: timeout, it was late.", "Nothing from http://a.test/: it was late."),
        ("It hung; wait, or pick another --chromium.", "It hung; wait, or turn scripts off in Settings."),
        ("*--depth*", "*--depth*"),
        (None, ""),
    ],
)
def test_the_cause_stays_and_so_does_what_was_typed_or_crawled(message, shown):
    assert plain(message) == shown
