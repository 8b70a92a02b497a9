"""A node that serves its whole graph as one file, perhaps compressed."""

from collections.abc import Sequence

from pyoxigraph import NamedNode

from rorqual.lab.messages import NOT_FOUND, Reply, Request
from rorqual.lab.orca.node import Node, flattened
from rorqual.lab.orca.packings import PACKINGS
from rorqual.lab.orca.settings import OrcaSettings
from rorqual.lab.orca.syntaxes import SYNTAXES


class DumpNode(Node):
    def __init__(self, kind: str, number: int, origin: str, settings: OrcaSettings) -> None:
        super().__init__(kind, number, origin, settings)
        self.syntax = self.random.choice(settings.dump_formats)
        self.packing = self.random.choice(settings.packings) if self.random.random() < settings.compressed else None
        self._path = f"/dumpFile.{self.syntax}" + (f".{self.packing}" if self.packing else "")

    def resource(self, number: int) -> NamedNode:
        return NamedNode(f"{self.origin}{self._path}#dataset-0-resource-{number}")

    def populate(self, links: Sequence[NamedNode]) -> None:
        self.expected = flattened(self.generate(links))
        media_type, write = SYNTAXES[self.syntax]
        body = write(self.expected)
        if self.packing:
            media_type, pack = PACKINGS[self.packing]
            body = pack(body)
        self._file = Reply(body, content_type=media_type)

    def reply(self, request: Request) -> Reply:
        return self._file if request.target == self._path else NOT_FOUND
