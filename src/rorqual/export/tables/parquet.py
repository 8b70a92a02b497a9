"""Rows as Parquet, one row group at a time."""

from collections.abc import Iterable, Iterator
from typing import Any, BinaryIO

from rorqual.export.rows import Row, distinct, to_json
from rorqual.export.tables.columns import Columns, ColumnType, Scalar
from rorqual.model.extras import extra
from rorqual.model.text import printable

with extra("parquet", "Parquet"):
    import pyarrow as pa
    from pyarrow import parquet

_GROUP_CHARACTERS = 8_000_000
_GROUP_CELLS = 8_000_000
_ARROW_TYPES = {
    None: pa.string(),
    Scalar.BOOLEAN: pa.bool_(),
    Scalar.SMALL_INTEGER: pa.int64(),
    Scalar.INTEGER: pa.int64(),
    Scalar.DECIMAL: pa.decimal128(38),
    Scalar.DOUBLE: pa.float64(),
    Scalar.TEXT: pa.string(),
    Scalar.TIME: pa.timestamp("ms", "UTC"),
    Scalar.JSON: pa.string(),  # With Parquet's own JSON type, DuckDB refuses the file for one lone surrogate.
}


def write_parquet(rows: Iterable[Row], columns: Columns, out: BinaryIO) -> int:
    columns = columns or {"item": None}  # A file without a column has no rows either, and DuckDB refuses it.
    types = {name: kind if _is_writable(kind) else Scalar.JSON for name, kind in columns.items()}
    names = distinct([printable(name) for name in types])
    schema = pa.schema(zip(names, map(_arrow_type, types.values()), strict=True))
    count = 0
    with parquet.ParquetWriter(out, schema, compression="zstd") as writer:
        for group in _groups(rows, _GROUP_CELLS // len(columns)):
            arrays = [_array([row.get(name) for row in group], kind) for name, kind in types.items()]
            writer.write_table(pa.table(arrays, schema=schema))
            count += len(group)
    return count


def _groups(rows: Iterable[Row], max_rows: int) -> Iterator[list[Row]]:
    group = []
    size = 0
    for row in rows:
        group.append(row)
        size += len(repr(row)) + 50  # Even an empty row takes memory.
        if size >= _GROUP_CHARACTERS or len(group) >= max_rows:
            yield group
            group = []
            size = 0
    if group:
        yield group


def _is_writable(kind: ColumnType) -> bool:
    """Parquet has no struct without fields, and readers stumble over odd names or ones that differ only in case."""
    if isinstance(kind, list):
        return _is_writable(kind[0])
    if isinstance(kind, dict):
        names = {name.lower() for name in kind if name and name.isprintable()}
        return 0 < len(names) == len(kind) and all(map(_is_writable, kind.values()))
    return True


def _arrow_type(kind: ColumnType) -> Any:
    if isinstance(kind, list):
        return pa.list_(_arrow_type(kind[0]))
    if isinstance(kind, dict):
        return pa.struct({name: _arrow_type(field) for name, field in kind.items()})
    return _ARROW_TYPES[kind]


def _array(values: list[Any], kind: ColumnType) -> Any:
    arrow_type = _arrow_type(kind)
    if kind is Scalar.TIME:
        return pa.array(values, pa.string()).cast(arrow_type)
    if kind is Scalar.JSON:
        values = [None if value is None else to_json(value) for value in values]
    try:
        return pa.array(values, arrow_type)
    except UnicodeEncodeError:
        return pa.array(_without_surrogates(values), arrow_type)


def _without_surrogates(value: Any) -> Any:
    """UTF-8 cannot hold a lone one, so it is spelt out, as in CSV."""
    if isinstance(value, list):
        return [_without_surrogates(each) for each in value]
    if isinstance(value, dict):
        return {name: _without_surrogates(each) for name, each in value.items()}
    return value.encode(errors="backslashreplace").decode() if isinstance(value, str) else value
