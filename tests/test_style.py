"""The habits of the code that no linter checks."""

import ast
import re
from collections import defaultdict

from tests.helpers import ROOT

PACKAGE = ROOT / "src/rorqual"
SOURCES = sorted(PACKAGE.rglob("*.py"))
PUBLIC_TWICE = {"Hit", "Request"}  # In `rorqual` and in `rorqual.lab`.


def nodes_in(path, kind):
    return [node for node in statements_in(ast.parse(path.read_text())) if isinstance(node, kind)]


def statements_in(node):
    """Unlike `ast.walk`, it does not go into expressions, which are most nodes."""
    for child in ast.iter_child_nodes(node):
        if not isinstance(child, ast.expr):
            yield child
            yield from statements_in(child)


def is_crowded(assignment):
    target = assignment.targets[0]
    if not (isinstance(target, ast.Tuple) and isinstance(assignment.value, ast.Tuple)):
        return False
    return sorted(map(ast.unparse, target.elts)) != sorted(map(ast.unparse, assignment.value.elts))


def test_a_statement_makes_one_assignment_or_a_swap():
    paths = [*SOURCES, *ROOT.glob("tests/**/*.py"), *ROOT.glob("benchmarks/*.py")]
    assert [f"{path}:{node.lineno}" for path in paths for node in nodes_in(path, ast.Assign) if is_crowded(node)] == []
    assert [is_crowded(node) for node in ast.parse("a, b = x, y\na, b = b, a\na, b = pair").body] == [
        True,
        False,
        False,
    ]


def test_no_class_name_is_used_twice():
    places = defaultdict(list)
    for path in SOURCES:
        for node in nodes_in(path, ast.ClassDef):
            places[node.name].append(path)
    assert {name for name, paths in places.items() if len(paths) > 1} == PUBLIC_TWICE


def test_each_package_says_what_belongs_in_it():
    descriptions = {path: ast.get_docstring(ast.parse(path.read_text())) or "" for path in PACKAGE.rglob("__init__.py")}
    del descriptions[PACKAGE / "cli/export/__init__.py"]  # That is a command's --help.
    assert [path for path, text in descriptions.items() if len(text.splitlines()) < 3] == []


def test_child_processes_and_libcurl_each_have_one_way_in():
    def files_with(pattern):
        found = (path.relative_to(PACKAGE) for path in SOURCES if re.search(pattern, path.read_text()))
        return [str(path) for path in found if path.parts[0] != "lab"]

    assert files_with(r"\b(import|from) (subprocess|multiprocessing)\b") == ["process/child.py"]
    assert files_with(r"pycurl\.Curl\(") == ["fetch/curl.py"]


def test_the_files_that_the_architecture_names_exist():
    named = re.findall(r"`(\w+/[\w/.]*)`", (ROOT / "docs/architecture.md").read_text())
    assert len(named) > 50
    assert [name for name in named if not (PACKAGE / name).exists() and not (ROOT / name).exists()] == []
