"""A writer of HDT files in the usual layout: a four-section dictionary, and bitmap triples in SPO order."""

from collections.abc import Callable, Iterable, Sequence
from itertools import accumulate, groupby, pairwise, takewhile
from operator import eq

from pyoxigraph import BlankNode, Literal

from rorqual.lab.orca.rdf import TYPE, Term, Triple, datatype_of

_HDT = "http://purl.org/HDT/hdt#"
_BLOCK = 16  # Strings in a block. The first is whole, and each other shares a prefix with the one before.


def write_hdt(triples: Iterable[Triple]) -> bytes:
    rows = {(_spelt(subject), _spelt(predicate), _spelt(value)) for subject, predicate, value in triples}
    subjects = {row[0] for row in rows}
    objects = {row[2] for row in rows}
    shared = sorted(subjects & objects)
    only_subjects = sorted(subjects - objects)
    only_objects = sorted(objects - subjects)
    predicates = sorted({row[1] for row in rows})
    sections = [shared, only_subjects, predicates, only_objects]
    subject_ids = _ids(shared + only_subjects)
    predicate_ids = _ids(predicates)
    object_ids = _ids(shared + only_objects)
    numbered = sorted((subject_ids[row[0]], predicate_ids[row[1]], object_ids[row[2]]) for row in rows)
    pairs = [pair for pair, _ in groupby(row[:2] for row in numbered)]
    header = f'_:file {TYPE} <{_HDT}Dataset> .\n_:file <http://rdfs.org/ns/void#triples> "{len(rows)}" .\n'.encode()
    size = sum(len(term) for section in sections for term in section)
    return b"".join(
        [
            _control(1, f"<{_HDT}HDTv1>", ""),
            _control(2, "ntriples", f"length={len(header)};"),
            header,
            _control(3, f"<{_HDT}dictionaryFour>", f"mapping=1;sizeStrings={size};"),
            *map(_section, sections),
            _control(4, f"<{_HDT}triplesBitmap>", "order=1;"),
            _ends_of_runs([subject for subject, _ in pairs]),
            _ends_of_runs([row[:2] for row in numbered]),
            _sequence([predicate for _, predicate in pairs]),
            _sequence([row[2] for row in numbered]),
        ]
    )


def _ids(terms: Sequence[bytes]) -> dict[bytes, int]:
    return {term: number for number, term in enumerate(terms, 1)}


def _spelt(term: Term) -> bytes:
    """As in N-Triples, but with nothing escaped and no brackets round an IRI."""
    if not isinstance(term, Literal):
        return (str(term) if isinstance(term, BlankNode) else term.value).encode()
    datatype = f"^^{term.datatype}" if datatype_of(term) else ""
    return (f'"{term.value}"' + (f"@{term.language}" if term.language else datatype)).encode()


def _control(kind: int, layout: str, properties: str) -> bytes:
    return _with_crc16(b"$HDT%c%s\0%s\0" % (kind, layout.encode(), properties.encode()))


def _section(terms: Sequence[bytes]) -> bytes:
    blocks = []
    for start in range(0, len(terms), _BLOCK):
        block = terms[start] + b"\0"
        for before, term in pairwise(terms[start : start + _BLOCK]):
            common = sum(takewhile(bool, map(eq, before, term)))
            block += _vbyte(common) + term[common:] + b"\0"
        blocks.append(block)
    offsets = [0, *accumulate(map(len, blocks))]
    preamble = _with_crc8(b"\2" + _vbyte(len(terms)) + _vbyte(offsets[-1]) + _vbyte(_BLOCK))
    return preamble + _sequence(offsets) + _with_crc32c(b"".join(blocks))


def _ends_of_runs(keys: Sequence[object]) -> bytes:
    """A bitmap with a 1 at the last of each run of equal keys."""
    bits = [key != following for key, following in zip(keys, [*keys[1:], None], strict=False)]
    return _with_crc8(b"\1" + _vbyte(len(bits))) + _with_crc32c(_packed(bits, 1))


def _sequence(numbers: Sequence[int]) -> bytes:
    width = max(numbers, default=0).bit_length()
    return _with_crc8(bytes([1, width]) + _vbyte(len(numbers))) + _with_crc32c(_packed(numbers, width))


def _packed(numbers: Sequence[int], width: int) -> bytes:
    digits = "".join(f"{number:0{width}b}" for number in reversed(numbers))
    return int(digits or "0", 2).to_bytes((len(numbers) * width + 7) // 8, "little")


def _vbyte(number: int) -> bytes:
    """Seven bits at a time, the lowest first. The top bit marks the last byte."""
    return bytes([number | 0x80]) if number < 0x80 else bytes([number & 0x7F]) + _vbyte(number >> 7)


def _with_crc8(data: bytes) -> bytes:
    crc = 0
    for byte in data:
        crc ^= byte
        for _ in range(8):
            crc = (crc << 1) ^ (0x107 if crc & 0x80 else 0)
    return data + bytes([crc])


def _reflected_crc(polynomial: int, mask: int, size: int) -> Callable[[bytes], bytes]:
    table = list(range(256))
    for _ in range(8):
        table = [(each >> 1) ^ (polynomial if each & 1 else 0) for each in table]

    def with_crc(data: bytes) -> bytes:
        crc = mask
        for byte in data:
            crc = table[(crc ^ byte) & 0xFF] ^ (crc >> 8)
        return data + (crc ^ mask).to_bytes(size, "little")

    return with_crc


_with_crc16 = _reflected_crc(0xA001, 0, 2)
_with_crc32c = _reflected_crc(0x82F63B78, 0xFFFFFFFF, 4)
