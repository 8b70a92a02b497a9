"""A node that describes each resource at its own IRI, and may have a robots.txt."""

import math
from collections.abc import Sequence

from pyoxigraph import NamedNode

from rorqual.lab.messages import NOT_FOUND, Reply, Request
from rorqual.lab.orca.negotiation import negotiated_reply
from rorqual.lab.orca.node import Node, flattened


class DereferencingNode(Node):
    def populate(self, links: Sequence[NamedNode]) -> None:
        descriptions = self.generate(links)
        allowed = list(descriptions)
        count = math.ceil(len(allowed) * self.settings.disallowed)
        hidden = [NamedNode(f"{self.origin}/dataset-0/extra-{number}") for number in range(count)]
        for resource in hidden:
            subject = self.random.choice(allowed)
            descriptions[subject].append((subject, self.predicate(0), resource))
        self.expected = flattened(descriptions)
        descriptions |= {resource: [(resource, self.predicate(0), self.entrance)] for resource in hidden}
        self._documents = {each.value.removeprefix(self.origin): triples for each, triples in descriptions.items()}
        self.disallowed = {resource.value.removeprefix(self.origin) for resource in hidden}
        self.crawl_delay = self.settings.crawl_delay
        # Nodes differ in what they prefer, so that a crawler meets every syntax that it accepts.
        syntaxes = self.settings.serialisations
        self.offers = self.random.sample(syntaxes, len(syntaxes))[: self.settings.offered]

    def reply(self, request: Request) -> Reply:
        if request.target == "/robots.txt" and (self.disallowed or self.crawl_delay):
            lines = ["User-agent: *", *(f"Disallow: {path}" for path in sorted(self.disallowed))]
            if self.crawl_delay:
                lines.append(f"Crawl-delay: {self.crawl_delay:g}")
            return Reply("\n".join(lines) + "\n", content_type="text/plain")
        if request.target not in self._documents:
            return NOT_FOUND
        return negotiated_reply(self._documents[request.target], request.headers.get("accept", ""), self.offers)
