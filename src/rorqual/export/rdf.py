"""Quads as a file: the format and compression that a name asks for, and what a format cannot say."""

import bz2
import gzip
import lzma
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO, NamedTuple

from rorqual.model.errors import UsageError

if TYPE_CHECKING:
    from pyoxigraph import Quad

# Each format's name, and the endings of its files.
FORMATS = {
    "nquads": (".nq", ".nquads"),
    "trig": (".trig",),
    "jsonld": (".jsonld", ".json"),
    "ntriples": (".nt", ".ntriples"),
    "turtle": (".ttl", ".n3"),
    "rdfxml": (".rdf", ".owl", ".xml"),
}

_COMPRESSORS: dict[str, Callable[[BinaryIO], Any]] = {
    ".gz": lambda file: gzip.GzipFile("", "wb", 6, file),
    ".bz2": lambda file: bz2.BZ2File(file, "wb"),
    ".xz": lambda file: lzma.LZMAFile(file, "wb"),  # noqa: SIM115 - `write` closes it
}
_OTHER_PACKING = (".zst", ".br", ".zip", ".tar", ".tgz", ".7z", ".lz4")


class Layout(NamedTuple):
    format: str
    compression: str | None


def layout_for(path: Path | None, format: str | None) -> Layout:
    name = Path(path.name.lower() if path else "")
    compression = name.suffix if name.suffix in _COMPRESSORS else None
    ending = Path(name.stem).suffix if compression else name.suffix
    if ending in _OTHER_PACKING:
        raise UsageError(f"Cannot pack {path} as {ending}; these endings compress: {' '.join(_COMPRESSORS)}.")
    format = format or next((each for each, endings in FORMATS.items() if ending in endings), None)
    if ending and not format:
        known = " ".join(each for endings in FORMATS.values() for each in endings)
        raise UsageError(f"The ending of {path} names no RDF format; give --format, or use one of {known}.")
    return Layout(format or "nquads", compression)


def write(quads: "Iterable[Quad]", out: BinaryIO, layout: Layout) -> Counter[str]:
    """Returns how many were left out, by what they have that the format cannot say."""
    from pyoxigraph import RdfFormat, Triple, serialize  # noqa: PLC0415

    from rorqual.views.indexes.rdf import rdf_xml  # noqa: PLC0415

    skipped: Counter[str] = Counter()

    def without(obstacle: "Callable[[Quad], str | None]") -> "Iterator[Quad]":
        for quad in quads:
            if reason := obstacle(quad):
                skipped[reason] += 1
            else:
                yield quad

    format = RdfFormat.from_extension(FORMATS[layout.format][0][1:])
    assert format is not None
    with _COMPRESSORS[layout.compression](out) if layout.compression else nullcontext(out) as file:
        if layout.format == "rdfxml":
            triples = (quad.triple for quad in without(lambda quad: rdf_xml.obstacle(quad.triple)))
            file.writelines(map(str.encode, rdf_xml.lines(triples)))
        elif layout.format == "jsonld":
            serialize(without(lambda quad: "a triple term" if type(quad.object) is Triple else None), file, format)
        else:
            serialize(quads if format.supports_datasets else (quad.triple for quad in quads), file, format)
    return skipped
