"""A node that serves its whole graph as one file, perhaps compressed."""

import bz2
import gzip
import io
import tarfile
import zipfile
from collections.abc import Callable, Sequence

import brotli
from pyoxigraph import NamedNode

from rorqual.lab.messages import NOT_FOUND, Reply, Request
from rorqual.lab.orca.node import Node, flattened
from rorqual.lab.orca.rdf import serialise
from rorqual.lab.orca.settings import Settings

_MEMBER = "dumpFile.dump"  # A name that gives no hint of the syntax.


def _zip(body: bytes) -> bytes:
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr(zipfile.ZipInfo(_MEMBER), body, zipfile.ZIP_DEFLATED)
    return file.getvalue()


def _tar(body: bytes) -> bytes:
    file, member = io.BytesIO(), tarfile.TarInfo(_MEMBER)
    member.size = len(body)
    with tarfile.open(fileobj=file, mode="w") as archive:
        archive.addfile(member, io.BytesIO(body))
    return file.getvalue()


SYNTAXES = {".rdf": "application/rdf+xml", ".n3": "text/n3", ".nt": "application/n-triples", ".ttl": "text/turtle"}
PACKINGS: dict[str, tuple[str, Callable[[bytes], bytes]]] = {
    ".zip": ("application/zip", _zip),
    ".gz": ("application/gzip", lambda body: gzip.compress(body, mtime=0)),
    ".bz2": ("application/x-bzip2", bz2.compress),
    ".tar": ("application/x-tar", _tar),
    ".tar.gz": ("application/gzip", lambda body: gzip.compress(_tar(body), mtime=0)),
    ".br": ("application/x-brotli", lambda body: brotli.compress(body, quality=5)),
}


class DumpNode(Node):
    def __init__(self, kind: str, number: int, origin: str, settings: Settings) -> None:
        super().__init__(kind, number, origin, settings)
        self.syntax = self.random.choice(list(SYNTAXES))
        self.packing = self.random.choice(list(PACKINGS)) if self.random.random() < settings.compressed else ""
        self._path = f"/dumpFile{self.syntax}{self.packing}"

    def resource(self, number: int) -> NamedNode:
        return NamedNode(f"{self.origin}{self._path}#dataset-0-resource-{number}")

    def populate(self, links: Sequence[NamedNode]) -> None:
        self.expected = flattened(self.generate(links))
        media_type = SYNTAXES[self.syntax]
        body = serialise(self.expected, media_type)
        if self.packing:
            media_type, pack = PACKINGS[self.packing]
            body = pack(body)
        self._file = Reply(body, content_type=media_type)

    def reply(self, request: Request) -> Reply:
        return self._file if request.target == self._path else NOT_FOUND
