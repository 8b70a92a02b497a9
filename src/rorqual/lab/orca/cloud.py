"""All the nodes of one benchmark, each on a port of its own."""

from dataclasses import replace
from random import Random

from rorqual.lab.messages import Reply, Request
from rorqual.lab.orca.ckan import CkanNode
from rorqual.lab.orca.dereferencing import DereferencingNode
from rorqual.lab.orca.dump import DumpNode
from rorqual.lab.orca.graphs import draw_node_types, grow_node_graph, select_seeds
from rorqual.lab.orca.microformats import MicroformatsNode
from rorqual.lab.orca.node import Node
from rorqual.lab.orca.pages import PageNode
from rorqual.lab.orca.settings import OrcaSettings
from rorqual.lab.orca.sparql import SparqlNode
from rorqual.lab.server import Server

_CLASSES: dict[str, type[Node]] = {
    "dump": DumpNode,
    "sparql": SparqlNode,
    "dereferencing": DereferencingNode,
    "ckan": CkanNode,
    "rdfa": PageNode,
    "jsonld": PageNode,
    "microdata": PageNode,
    "microformats": MicroformatsNode,
}
_FAULTS = ("5xx", "reset", "short")
_ONLY_GET = Reply("Use GET.", 405, {"Allow": "GET, HEAD"}, "text/plain")


class Cloud(Server):
    """Serves inside a `with` block. Everything but the port numbers follows from the settings."""

    def __init__(self, settings: OrcaSettings) -> None:
        self._settings = settings
        random = Random(settings.seed)
        types = draw_node_types(settings, random)
        targets = grow_node_graph(types, settings.node_degree, random)
        super().__init__(self._reply, settings.nodes)
        self.nodes = [
            _CLASSES[kind](kind, number, f"http://127.0.0.1:{port}", settings)
            for number, (kind, port) in enumerate(zip(types, self.ports, strict=True))
        ]
        for node, linked in zip(self.nodes, targets, strict=True):
            node.populate([self.nodes[number].entrance for number in linked])
        self.seeds = [self.nodes[number].entrance.value for number in select_seeds(targets)]

    def _reply(self, request: Request) -> Reply:
        if not request.raw.startswith((b"GET ", b"HEAD ")):
            return _ONLY_GET
        reply = self.nodes[request.listener].reply(request)
        fault = self._fault(request)
        return replace(reply, fault=fault) if fault else reply

    def _fault(self, request: Request) -> str | None:
        # robots.txt never fails: a polite crawler could then stay away from the node, and would lose recall for it.
        if not self._settings.faults or request.attempt > 1 or request.target == "/robots.txt":
            return None
        # Drawn from the URL, so that the order of requests changes nothing.
        random = Random(f"{self._settings.seed}/{request.listener}{request.target}")
        return random.choice(_FAULTS) if random.random() < self._settings.faults else None
