"""Finding the nearest vectors quickly: a usearch graph for each range of ids, in a file that never changes.

Readers map the files, and a writer holds one at a time, so memory does not grow with the collection.
"""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path

from isal import isal_zlib

from rorqual.model.extras import extra
from rorqual.views.indexes.follow.build import DamagedIndex
from rorqual.views.indexes.semantic.encoder import Vector

with extra("semantic", "Search by meaning"):
    import numpy as np
    from usearch.index import Index

_ENDING = ".usearch"
_REBUILT_AT = 0.25  # The share of a graph's vectors that have been deleted.


def write_segment(folder: Path, number: int, old: str | None, vectors: dict[int, bytes]) -> str | None:
    """Returns the name of the file that has these vectors, and perhaps some that it had before."""
    if not vectors:
        return None
    graph = Index(ndim=len(next(iter(vectors.values()))), metric="cos", dtype="i8")
    new = list(vectors)
    if old:
        graph.load(_checked(folder / old))
        missing = [key for key in new if key not in graph]
        if len(vectors) - len(missing) < (1 - _REBUILT_AT) * len(graph):
            return write_segment(folder, number, None, vectors)
        if not missing:
            return old
        new = missing
    # With one thread, the same vectors always give the same graph.
    graph.add(np.array(new), as_matrix([vectors[key] for key in new]), threads=1)
    packed = graph.save()
    assert packed
    name = f"{number}-{len(graph)}-{isal_zlib.crc32(packed):08x}{_ENDING}"
    with (folder / name).open("wb") as file:
        file.write(packed)
        file.flush()
        os.fsync(file.fileno())
    return name


def remove_others(folder: Path, files: Sequence[str]) -> None:
    for path in folder.glob(f"*{_ENDING}"):
        if path.name not in files:
            path.unlink()


def open_segment(path: Path) -> Index:
    graph = Index.restore(_checked(path), view=True)
    assert graph is not None
    return graph


def nearest(graphs: Iterable[Index], query: Vector, count: int) -> list[int]:
    """The ids of about the nearest vectors, in order."""
    found = (graph.search(query, min(count, len(graph)), threads=1) for graph in graphs)
    pairs = [pair for each in found for pair in zip(each.distances.tolist(), each.keys.tolist(), strict=True)]
    return [key for _, key in sorted(pairs)[:count]]


def as_matrix(vectors: Sequence[bytes]) -> Vector:
    return np.frombuffer(b"".join(vectors), np.int8).reshape(len(vectors), -1)


def _checked(path: Path) -> str:
    """usearch trusts its files, and a damaged one could crash the process."""
    if not (path.exists() and path.stem.endswith(f"{isal_zlib.crc32(path.read_bytes()):08x}")):
        raise DamagedIndex(f"{path.name} is damaged")
    return str(path)
