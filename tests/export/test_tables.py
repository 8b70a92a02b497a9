"""Rows are written in the format that the file's name says, and other people's readers get every value back."""

import csv
import gzip
import io
import json
import os
import shutil
import subprocess
import sys
import tracemalloc
from datetime import datetime
from decimal import Decimal
from pathlib import Path

import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pyarrow import parquet

import rorqual
from rorqual.export.tables.row_file import RowFile
from rorqual.export.tables.writing import write_rows
from tests.helpers import ROOT, RORQUAL, cli, in_process, outcome_in_process

ENDINGS = ["csv", "jsonl", "json", "parquet", "csv.gz", "jsonl.gz", "json.gz", "ndjson", "NDJSON.GZ", "Parquet"]
JSON = "text that holds JSON"
ODD = [
    {},
    {"text": "nul \0, half \ud83d", "mixed": 5, "huge": 10**50, "empty": {}, "nested": {"a": [1, {"b": None}]}},
    {"mixed": "5", "\ud800": 1, "\\ud800": 2, "\0": 3, "": 4},
    *({"n": number} for number in range(600)),
    {"late": True},
]


@pytest.fixture
def stored():
    shutil.copytree(ROOT / "tests/formats/2/collection", "crawl")


@pytest.fixture
def holding(serve, closing):
    """Gives a collection with these items."""

    def collection(items):
        rorqual.crawl(serve({"/": "<p>One"}).url, on_page=lambda page: items, delay=0, workers=1)
        return closing(rorqual.Collection("crawl"))

    return collection


def read(name):
    ending = name.lower().removesuffix(".gz").rpartition(".")[2]
    if ending == "parquet":
        return parquet.read_table(name).to_pylist()
    content = Path(name).read_bytes()
    if name.lower().endswith(".gz"):
        subprocess.run(["gzip", "-t"], input=content, check=True)
        content = gzip.decompress(content)
    if ending == "csv":
        return list(csv.DictReader(io.StringIO(content.decode(), newline="")))
    return json.loads(content) if ending == "json" else [json.loads(line) for line in content.splitlines()]


def written(rows, name):
    with RowFile(Path(name), name.rpartition(".")[2]).open() as out:
        write_rows(rows, None, out, name.rpartition(".")[2])
    return name


@pytest.mark.parametrize(
    "command", ["export pages --text -o", "export links -o", "graph -o", "graph --nodes -o", "export rdf --report"]
)
def test_each_command_writes_what_the_name_says(stored, command):
    in_process(*command.split(), "plain.jsonl")
    expected = read("plain.jsonl")
    assert expected
    key = next(iter(expected[0]))
    for ending in ENDINGS:
        in_process(*command.split(), f"rows.v1.{ending}")
        found = read(f"rows.v1.{ending}")
        assert [list(row) for row in found] == [list(row) for row in expected]
        assert [row[key] for row in found] == [row[key] for row in expected]
        assert "json" not in ending.lower() or found == expected


def test_an_audit_is_a_table_in_each_format(stored):
    names = ["a.csv", "a.csv.gz", "a.jsonl", "a.parquet", "a.json.gz"]
    in_process("check", "--fail-on", "never", *(f"-o{name}" for name in names))
    assert read("a.csv") == read("a.csv.gz")
    assert read("a.jsonl") == read("a.parquet")
    assert [row["url"] for row in read("a.csv")] == [row["url"] for row in read("a.jsonl")]
    assert {row["url"] for row in read("a.csv")} == {row["url"] for row in read("a.json.gz")["findings"]} != set()


@pytest.mark.lowest_versions
def test_pages_have_their_types_in_parquet_even_where_all_are_null(stored):
    with rorqual.Collection("crawl") as collection:
        pages = [page.as_dict() for page in collection.pages(ok=True, marks=True)]
        assert collection.export_pages("pages.parquet", ok=True) == (len(pages), [])
        assert collection.export_pages("none.parquet", status=599).rows == 0
        assert collection.export_links("links.json", text=True).rows == len(read("links.json")) > 0
    assert read("pages.parquet") == [page | {"time": datetime.fromisoformat(page["time"])} for page in pages]
    schema = parquet.read_schema("none.parquet")
    assert schema == parquet.read_schema("pages.parquet")
    types = [str(schema.field(name).type) for name in ("status", "relevance", "soft_404", "time")]
    assert types == ["int64", "double", "bool", "timestamp[ms, tz=UTC]"]


@pytest.mark.lowest_versions
def test_odd_items_are_whole_in_every_format(holding):
    collection = holding(ODD)
    for ending in ENDINGS:
        assert collection.export_items(f"items.{ending}").rows == len(read(f"items.{ending}")) == len(ODD)
    assert read("items.json") == read("items.jsonl.gz") == ODD
    for table, true in ((read("items.csv"), "true"), (read("items.parquet"), True)):
        assert table[-1]["late"] == true
        assert table[1]["text"].endswith(", half \\ud83d")
        assert [json.loads(table[1][name]) for name in ("mixed", "huge", "empty", "nested")] == [*ODD[1].values()][1:]
        assert [int(table[2][name]) for name in ("\\ud800", "\\ud800_", "\\x00", "")] == [1, 2, 3, 4]


def test_no_items_give_a_valid_file(holding):
    collection = holding([])
    for ending in ENDINGS:
        assert collection.export_items(f"items.{ending}").rows == 0
        assert read(f"items.{ending}") == []


@pytest.mark.lowest_versions
@pytest.mark.parametrize(
    ("values", "kind"),
    [
        ([None, -5, 2**63 - 1], pa.int64()),
        ([1, 2.5], pa.float64()),
        ([True, None], pa.bool_()),
        (["-5", "=1", "\0"], pa.string()),
        ([None], pa.string()),
        ([1, 2**64, -(10**37)], pa.decimal128(38)),
        ([[], ["a", None]], pa.list_(pa.string())),
        ([{"a": 1, "b": None}, {"a": None, "b": [0.5]}], pa.struct({"a": pa.int64(), "b": pa.list_(pa.float64())})),
        ([2**53 + 1, 0.5], JSON),
        ([1, True], JSON),
        ([5, "5"], JSON),
        ([[1], {"a": 1}], JSON),
        ([{}], JSON),
        ([{"a": 1, "A": 2}], JSON),
        ([{str(number): 1} for number in range(300)], JSON),
        ([json.loads("[" * 200 + "]" * 200)], JSON),
    ],
)
def test_a_parquet_column_has_the_narrowest_type_that_loses_nothing(values, kind):
    column = parquet.read_table(written([{"x": value} for value in values], "t.parquet"))["x"]
    assert column.type == (pa.string() if kind is JSON else kind)
    assert [json.loads(each) if kind is JSON else each for each in column.to_pylist()] == values


KEYS = st.sampled_from(["a", "b", "A", ""])
SCALARS = st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | st.text()
VALUES = st.recursive(SCALARS, lambda inner: st.lists(inner) | st.dictionaries(KEYS, inner), max_leaves=5)


def without_nulls(value):
    if isinstance(value, dict):
        return {name: without_nulls(each) for name, each in value.items() if each is not None}
    if isinstance(value, list):
        return [without_nulls(each) for each in value]
    return int(value) if isinstance(value, Decimal) else value


@settings(max_examples=100, deadline=None, derandomize=True)
@given(st.lists(VALUES, min_size=1, max_size=4))
def test_any_json_comes_back_from_parquet(values):
    column = parquet.read_table(written([{"x": value} for value in values], "t.parquet"))["x"]
    is_json = column.type == pa.string() and not all(isinstance(value, str | None) for value in values)
    found = [json.loads(each) if each and is_json else each for each in column.to_pylist()]
    assert without_nulls(found) == without_nulls(values)


def test_csv_keeps_numbers_and_disarms_formulas():
    numbers = [-5, -0.5, -1e-07, "-5", "-1.5e3", "+5", "-.5", "-5."]
    formulas = ["=1+1", "-5+3", "-A1", "+cmd|' /C calc'!A0", "@SUM(1)", " =1", "\n=1", "-5\n=1", "-", "-inf", "-1e"]
    formulas += ["-\u0665", "\uff1d1", "\ufeff=1"]
    table = read(written([{"=key": value, "-5": "a;=1+1"} for value in numbers + formulas], "t.csv"))
    assert list(table[0]) == ["'=key", "-5"]
    assert [row["'=key"] for row in table] == [*map(str, numbers), *(f"'{each}" for each in formulas)]
    assert Path("t.csv").read_text().splitlines()[1] == '-5,"a;=1+1"'


@pytest.mark.parametrize("name", ["t.csv", "t.json", "t.parquet"])
def test_memory_does_not_grow_with_the_rows(name):
    tracemalloc.start()
    try:
        written(({"text": f"{number}" + "x" * 100_000} for number in range(500)), name)
        assert tracemalloc.get_traced_memory()[1] < 25e6
    finally:
        tracemalloc.stop()


def test_too_many_keys_leave_the_earlier_file(holding):
    collection = holding([{str(number): 1 for number in range(20_000)}])
    Path("items.csv").write_text("earlier")
    with pytest.raises(rorqual.UsageError, match=r"16,384 different keys.*\.jsonl"):
        collection.export_items("items.csv")
    assert Path("items.csv").read_text() == "earlier"


@pytest.mark.parametrize("name", ["rows.xlsx", "rows.tsv.gz", "rows.csv.bak", "rows.csv.zst", "rows.parquet.gz"])
@pytest.mark.parametrize(
    "command", ["export items -o", "export pages -o", "graph -o", "check -o", "discover names.txt -o"]
)
def test_an_unknown_ending_is_refused_before_any_work(command, name, capsys):
    Path(name).write_text("earlier")
    code, _ = outcome_in_process(*command.split(), name)  # There is no collection and no list, which is found later.
    assert code == 2
    assert name in capsys.readouterr().err
    assert [(path.name, path.read_text()) for path in Path().iterdir()] == [(name, "earlier")]


def test_a_format_overrides_the_ending_but_not_the_compression(stored):
    assert "says otherwise" not in cli("export", "links", "--format", "csv", "-o", "links.txt.gz").stderr
    assert "says otherwise" in cli("export", "links", "--format", "csv", "-o", "links.json").stderr
    assert gzip.decompress(Path("links.txt.gz").read_bytes()) == Path("links.json").read_bytes()
    assert Path("links.json").read_text().startswith("source,target,")
    with rorqual.Collection("crawl") as collection:
        collection.export_links("links.txt", format="csv")
        for name, format in (("links.dat", None), ("links.csv", "xlsx"), ("crawl/catalog.sqlite", "csv")):
            with pytest.raises(rorqual.UsageError):
                collection.export_links(name, format=format)
    assert Path("links.txt").read_bytes() == Path("links.json").read_bytes()


def test_pipes_take_any_format_under_any_name(stored):
    command = [*RORQUAL, "export", "links"]
    piped = subprocess.run([*command, "--format", "parquet"], capture_output=True, check=True).stdout
    os.mkfifo("links.fifo")
    with subprocess.Popen([*command, "-o", "links.fifo"]):
        lines = Path("links.fifo").read_text().splitlines()
    assert parquet.read_table(pa.BufferReader(piped)).to_pylist() == list(map(json.loads, lines)) != []


def test_parquet_without_its_extra_names_it(stored):
    script = "import sys; sys.modules['pyarrow'] = None; from rorqual.__main__ import main; sys.exit(main())"
    done = subprocess.run([sys.executable, "-c", script, "export", "items", "-o", "i.parquet"], capture_output=True)
    assert done.returncode == 3
    assert done.stderr.count(b"\n") == 1
    assert b"pip install '.[parquet]'" in done.stderr
    assert not Path("i.parquet").exists()
