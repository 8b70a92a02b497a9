"""All SQL is in `store`, but for that of an index's own tables."""

import ast
import re
from pathlib import Path

import pytest

import rorqual
from rorqual.store.catalog import Catalog

SOURCE = Path(rorqual.__file__).parent
STATEMENT = (
    r"\bSELECT\b[^{]*\bFROM (?!NAMED)[a-z…]|\bINSERT (OR \w+ )?INTO\b|\bUPDATE \S+ SET\b|\bDELETE FROM\b"
    r"|\b(CREATE|DROP|ALTER) (TEMP )?(TABLE|INDEX)\b|\bPRAGMA\b"
)
CONDITION = r"\b(COLUMNS) ((=|<>|[<>]=?) (\?(?!\w)|'|\d)|IS (NOT )?NULL|(NOT )?(IN|LIKE|BETWEEN) )"
METHODS = ("query", "query_among", "execute_many", "insert", "dump", "where")
RUNS_SQL = re.compile(r"\bdatabase\.\w+$|\b_?(urls|captures)\.where$")


@pytest.fixture(scope="module")
def sql(tmp_path_factory):
    with Catalog.open(tmp_path_factory.mktemp("sql") / "catalog.sqlite") as catalog:
        columns = {column for table in catalog.database.tables().values() for column in table}
    return re.compile(f"{STATEMENT}|{CONDITION.replace('COLUMNS', '|'.join(columns))}")


def strings_in(tree):
    """Without docstrings. An ellipsis stands for each field of an f-string."""
    docstrings = {node.value for node in ast.walk(tree) if isinstance(node, ast.Expr)}
    for node in ast.walk(tree):
        if isinstance(node, ast.JoinedStr):
            yield "".join(part.value if isinstance(part, ast.Constant) else "…" for part in node.values)
        elif isinstance(node, ast.Constant) and isinstance(node.value, str) and node not in docstrings:
            yield node.value


def ways_into_the_catalog(tree):
    for node in ast.walk(tree):
        if isinstance(node, ast.Attribute) and node.attr in METHODS and RUNS_SQL.search(ast.unparse(node)):
            yield ast.unparse(node)
        elif isinstance(node, ast.ImportFrom) and node.module == "rorqual.store.database":
            yield from (each.name for each in node.names if each.name in ("scalar", "Database"))


def trees_outside(*folders):
    paths = [path.relative_to(SOURCE) for path in sorted(SOURCE.rglob("*.py"))]
    outside = [path for path in paths if not any(map(path.is_relative_to, folders))]
    assert len(outside) > 100
    return [(str(path), ast.parse((SOURCE / path).read_text())) for path in outside]


def test_only_the_store_and_the_indexes_hold_sql(sql):
    trees = trees_outside("store", "views/indexes")
    assert [(name, text) for name, tree in trees for text in strings_in(tree) if sql.search(text)] == []


def test_only_the_store_sends_sql_to_the_catalog():
    assert [(name, way) for name, tree in trees_outside("store") for way in ways_into_the_catalog(tree)] == []


@pytest.mark.parametrize(
    "code",
    [
        'q = "SELECT name FROM hosts"',
        'q = f"SELECT COUNT(*) FROM {table}"',
        'q = f"DELETE FROM {table}"',
        'q = "CREATE TABLE lines (line BLOB)"',
        'reread("status IS NOT NULL")',
        'reread("awaits = 1")',
        'scan("id <= ?", last)',
        "scan(f\"outcome = '{QUEUED}'\")",
        'scan(f"outcome IN {WHOLE}")',
    ],
)
def test_statements_and_conditions_are_noticed(sql, code):
    assert any(map(sql.search, strings_in(ast.parse(code))))


@pytest.mark.parametrize(
    "code",
    [
        "storage.catalog.database.query(text)",
        "catalog.urls.where(text)",
        "self._captures.where(text)",
        "from rorqual.store.database import marks, scalar",
    ],
)
def test_ways_into_the_catalog_are_noticed(code):
    assert any(ways_into_the_catalog(ast.parse(code)))
