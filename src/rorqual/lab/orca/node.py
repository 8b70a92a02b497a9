"""What all nodes share: an origin, an entrance, and the triples that a crawler should find."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from random import Random

from pyoxigraph import BlankNode, Literal, NamedNode

from rorqual.lab.messages import Reply, Request
from rorqual.lab.orca.graphs import draw_size, grow_resource_graph
from rorqual.lab.orca.rdf import XSD, Subject, Triple
from rorqual.lab.orca.settings import OrcaSettings


class Node(ABC):
    """Made in two steps, because its content names the entrances of other nodes."""

    keeps_datatypes = True  # Whether it can serve a typed literal as it is spelt.

    def __init__(self, kind: str, number: int, origin: str, settings: OrcaSettings) -> None:
        self.kind = kind
        self.number = number
        self.origin = origin
        self.settings = settings
        self.random = Random(f"{settings.seed}/{number}")
        self.expected: list[Triple] = []
        self.disallowed: set[str] = set()  # Request targets.
        self.crawl_delay = 0.0

    @property
    def entrance(self) -> NamedNode:
        return self.resource(0)

    def resource(self, number: int) -> NamedNode:
        return NamedNode(f"{self.origin}/dataset-0/resource-{number}")

    @abstractmethod
    def populate(self, links: Sequence[NamedNode]) -> None: ...

    @abstractmethod
    def reply(self, request: Request) -> Reply: ...

    def generate(self, links: Sequence[NamedNode], reserved: int = 0) -> dict[Subject, list[Triple]]:
        """The description of each resource, blank nodes included. `reserved` triples are left to the caller."""
        settings = self.settings
        random = self.random
        size = max(draw_size(settings, random) - len(links) - reserved, 0)
        edges = grow_resource_graph(size, settings.resource_degree, random)
        resources = [self.resource(number) for number in range(max(map(max, edges), default=0) + 1)]
        predicates = [self.predicate(number) for number in range(settings.predicates)]
        pairs = [(resources[subject], resources[target]) for subject, target in edges]
        pairs += [(random.choice(resources), link) for link in links]
        descriptions: dict[Subject, list[Triple]] = {resource: [] for resource in resources}
        for subject, target in pairs:
            descriptions[subject].append((subject, random.choice(predicates), target))
        for number, subject in enumerate(resources):
            name = f"n{self.number}r{number}"
            if random.random() < settings.literals:
                text = Literal(f'<{name}> & "café"', language=random.choice([None, "en", "fr"]))
                descriptions[subject].append((subject, random.choice(predicates), text))
            if random.random() < settings.blank_nodes:
                blank = BlankNode(name)
                descriptions[subject].append((subject, random.choice(predicates), blank))
                descriptions[subject].append((blank, random.choice(predicates), Literal(name)))
            # No draw is made when this is off, which leaves the webs of ORCA's presets as they are.
            if settings.typed_literals and self.keeps_datatypes and random.random() < settings.typed_literals:
                padded = Literal(f"0{number}", datatype=NamedNode(f"{XSD}int"))
                descriptions[subject].append((subject, random.choice(predicates), padded))
        return descriptions

    def predicate(self, number: int) -> NamedNode:
        return NamedNode(f"{self.origin}/dataset-0/property-{number}")


def flattened(descriptions: dict[Subject, list[Triple]]) -> list[Triple]:
    return [triple for description in descriptions.values() for triple in description]
