"""What the server answers from each index. A test's own script imports this too."""

from urllib.parse import urlencode

from tests.helpers import ask

TRIPLES = "SELECT ?g ?o { GRAPH ?g { ?s <http://schema.org/name> ?o } } ORDER BY ?g ?o"


def served_answers(url):
    routes = ("stats", "audit", "graph", "search?q=whale&fold=false", f"query?{urlencode({'query': TRIPLES})}")
    found = [ask(f"{url}api/{route}") for route in routes]
    assert {each.status for each in found} == {200}
    return [each.json for each in found]
