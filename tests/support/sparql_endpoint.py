"""A SPARQL endpoint to harvest."""

import json
from urllib.parse import parse_qs, urlsplit

from pyoxigraph import Literal, NamedNode, Quad, QueryResultsFormat, Store

from rorqual.lab import Reply
from rorqual.lab.messages import NOT_FOUND


def turtle(body, **headers):
    return Reply(body, content_type="text/turtle", headers=headers)


def values(collection, predicate="urn:p"):
    return sorted(quad.object.value for quad in collection.quads() if quad.predicate.value == predicate)


def endpoint(greeting, meddle=lambda query, answer: answer, cap=70):
    """A real engine behind a silent cap on rows, with 300 triples in its default graph and two named ones."""
    store = Store()
    store.extend(
        Quad(NamedNode(f"urn:s{n}"), NamedNode("urn:p"), Literal(str(n)), NamedNode(f"urn:g{n % 3}") if n % 3 else None)
        for n in range(300)
    )

    def answer(request):
        query = parse_qs(urlsplit(request.target).query).get("query", [None])[0]
        if query is None:
            return greeting if request.target == "/data" else NOT_FOUND

        def reply(query=query, rows=cap, **options):
            results = json.loads(store.query(query).serialize(format=QueryResultsFormat.JSON))
            del results["results"]["bindings"][rows:]
            return Reply(json.dumps(results), content_type="application/sparql-results+json", **options)

        return meddle(query, reply)()

    return answer


DESCRIPTION = turtle("[] <http://www.w3.org/ns/sparql-service-description#endpoint> </data> .")
ALL = sorted(map(str, range(300)))
