"""N-Triples, N-Quads, Turtle, TriG and N3."""

import itertools
import re
from collections.abc import Iterator

from pyoxigraph import DefaultGraph, Quad, RdfFormat, parse

from rorqual.read.body import DecodeError
from rorqual.read.rdf.report import Report
from rorqual.read.rdf.terms import checked
from rorqual.read.streams import Blocks, as_file

MAX_LINE = 16 * 2**20

_CHUNK = 1 << 18
_STUMP = re.compile(rb"(?<=\s)[^\s#]*+(?<=[\w:\x80-\xff-])\Z")
_TURTLE_SIGN = re.compile(
    rb"(?im)^[ \t]*+(?:@?prefix\s|@?base\s|graph\s|[\[{(]|(?:<[^<>\n]*+>|_:\S++)[ \t]*+(?:a\s|\{|\r?$))"
    rb"|[>\"][ \t]*+[;,][ \t]*+\r?$"
)


def statements(blocks: Blocks, base: str, report: Report) -> Iterator[Quad]:
    """Lines of N-Quads for as long as that is what they are, so that a bad line costs only itself."""
    chunks = _whole_lines(blocks, report)
    for chunk in chunks:
        try:
            quads = list(parse(chunk, RdfFormat.N_QUADS))
        except SyntaxError:
            if _is_turtle(chunk, base):
                yield from _turtle(itertools.chain([chunk], chunks), base, report)
                return
            quads = [quad for line in chunk.splitlines(keepends=True) for quad in _line(line, base, report)]
        if quads:
            report.found("n-triples" if isinstance(quads[0].graph_name, DefaultGraph) else "n-quads")
        yield from quads


def n3(blocks: Blocks, base: str, report: Report) -> Iterator[Quad]:
    return _turtle(_whole_lines(blocks, report), base, report, is_n3=True)


def _turtle(blocks: Blocks, base: str, report: Report, *, is_n3: bool = False) -> Iterator[Quad]:
    """TriG, of which Turtle is a part. After an error the parser picks up at the next statement."""
    report.found("n3" if is_n3 else "turtle")
    parser = parse(as_file(blocks), RdfFormat.N3 if is_n3 else RdfFormat.TRIG, base_iri=base, lenient=True)
    while True:
        try:
            quad = checked(next(parser))
        except StopIteration:
            return
        except (SyntaxError, ValueError) as error:
            (report.cut_short if "end of file" in str(error).lower() else report.error)(error)
        else:
            if not is_n3 or isinstance(quad.graph_name, DefaultGraph):  # What an N3 formula says is only quoted.
                yield quad


def _is_turtle(chunk: bytes, base: str) -> bool:
    """Whether a chunk that is not clean N-Quads is Turtle, or N-Quads with bad lines."""
    try:
        for _ in parse(chunk, RdfFormat.TRIG, base_iri=base):
            pass
    except SyntaxError:
        signs = len(_TURTLE_SIGN.findall(chunk))
        return bool(re.search(rb"(?im)^[ \t]*+@?prefix\s", chunk)) or 10 * signs > chunk.count(b"\n") + 10
    return True


def _line(line: bytes, base: str, report: Report) -> list[Quad]:
    try:
        return list(parse(line, RdfFormat.N_QUADS))
    except SyntaxError as first:
        for format in (RdfFormat.N_QUADS, RdfFormat.TURTLE):
            try:
                return list(map(checked, parse(line, format, base_iri=base, lenient=True)))
            except (SyntaxError, ValueError):
                continue
        note = report.error if line.endswith((b"\n", b"\r", b".")) else report.cut_short
        note(f"{line.rstrip()[:100].decode(errors='replace')!r}: {first.msg.partition(': ')[2]}")
        return []


def _whole_lines(blocks: Blocks, report: Report) -> Blocks:
    pending = bytearray()
    try:
        for block in blocks:
            for start in range(0, len(block), _CHUNK):
                piece = block[start : start + _CHUNK]
                end = max(piece.rfind(b"\n"), piece.rfind(b"\r")) + 1
                if end and len(pending) + end >= _CHUNK:
                    yield bytes(pending) + piece[:end]
                    pending = bytearray(piece[end:])
                    continue
                pending += piece
                if len(pending) > MAX_LINE:
                    raise DecodeError(f"a line is longer than {MAX_LINE:,} bytes")
    except DecodeError as error:
        report.cut_short(error)
        del pending[pending.rfind(b"\n") + 1 :]
    # The parser would take the stump of a name or a number for the whole. An open IRI shows it that the file is cut.
    stump = _STUMP.search(pending, max(0, len(pending) - 1000))
    yield bytes(pending[: stump.start()] + b"<" if stump else pending)
