"""A node of microformats2 pages. No standard maps them to RDF, so docs/reference/lab.md states our mapping."""

from collections.abc import Sequence
from html import escape

from pyoxigraph import BlankNode, Literal, NamedNode

from rorqual.lab.messages import NOT_FOUND, Reply, Request
from rorqual.lab.orca.node import Node
from rorqual.lab.orca.pages import page
from rorqual.lab.orca.rdf import TYPE, Subject, Triple

PROFILE = "http://microformats.org/profile/"


class MicroformatsNode(Node):
    """Items are blank, so only the vendor prefix of a name tells the scoring which node a triple is from."""

    keeps_datatypes = False

    def predicate(self, number: int) -> NamedNode:
        return NamedNode(f"{PROFILE}n{self.number}p{number}-property")

    def populate(self, links: Sequence[NamedNode]) -> None:
        self._pages: dict[str, str] = {}
        for number, (resource, triples) in enumerate(self.generate(links).items()):
            # A parser would imply a name if the item stated none.
            triples.append((resource, NamedNode(f"{PROFILE}name"), Literal(f"Resource {number} of node {self.number}")))
            triples.append((resource, NamedNode(f"{PROFILE}url"), resource))
            markup = self._item(resource, BlankNode(f"n{self.number}i{number}"), triples)
            self._pages[resource.value.removeprefix(self.origin)] = markup

    def reply(self, request: Request) -> Reply:
        return page(request.target, self._pages[request.target]) if request.target in self._pages else NOT_FOUND

    def _item(self, subject: Subject, item: BlankNode, triples: list[Triple], classes: str = "") -> str:
        """The markup of one item. What it states is added to the expected triples."""
        kind = f"h-n{self.number}-resource"
        properties = []
        self.expected.append((item, TYPE, NamedNode(PROFILE + kind)))
        for about, predicate, value in triples:
            if about != subject:
                continue
            name = predicate.value.removeprefix(PROFILE)
            if isinstance(value, Literal):
                value = Literal(value.value)  # A p- property has no language.
                properties.append(f'<span class="p-{name}">{escape(value.value)}</span>')
            elif isinstance(value, BlankNode):
                properties.append(self._item(value, value, triples, f"p-{name} "))
            else:
                properties.append(f'<data class="u-{name}" value="{value.value}"></data>')
            self.expected.append((item, predicate, value))
        return f'<div class="{classes}{kind}">{"".join(properties)}</div>'
