"""Which of a page's POSTs only read."""

import json

import pytest

from rorqual.model.request_spec import RequestSpec
from rorqual.policy.reads import MAX_BODY, only_reads

HASH = {"persistedQuery": {"version": 1, "sha256Hash": "ab" * 32}}
BOOKS = {"query": "query Books($n: Int = 5) { books(first: $n) { id updatedAt } }", "variables": {"n": 2}}
RESERVE = {"query": "mutation Reserve($id: ID!) { reserve(id: $id) }"}


def post(target, body, media_type="application/json", *headers):
    url = target if "://" in target else f"https://example.org{target}"
    body = body if isinstance(body, str) else json.dumps(body)
    return RequestSpec(url, "POST", body.encode(), (("content-type", media_type), *headers))


READS = [
    post("/graphql", BOOKS),
    post("/api/2024-01/graphql.json", {"query": "{ shop { name } }", "operationName": None}),
    post(
        "/content/v1/spaces/x1",
        {"query": 'fragment F on Post { id }\n# mutation {\nquery { a(q: "} mutation {") { ...F } }'},
    ),
    post("/graphql", {"query": 'query Events($f: F = {a: [1]}) { events(note: """a " } b""") { mutation } }'}),
    post("/graphql", [BOOKS, BOOKS]),
    post("/graphql", "{ books { id } }", "application/graphql"),
    post("/graphql", {"operationName": "GetProduct", "variables": {"id": 1}, "extensions": HASH}),
    post("/api/graphql", {"operationName": "ProductPageQuery", "documentId": "a1"}),
    post("/api/search", {"q": "how to delete a branch", "page": 2}),
    post("/api/v2/productSearch", {"filters": {"action": ["drama"]}}),
    post("/books/_search", {"query": {"match": {"title": "salt"}}, "size": 10, "track_total_hits": True}),
    post("/_msearch", '{"index":"books"}\n{"query":{"match_all":{}}}\n', "application/x-ndjson"),
    post(
        "/1/indexes/*/queries?x-algolia-agent=a",
        {"requests": [{"indexName": "a"}]},
        "application/x-www-form-urlencoded",
    ),
    post("/multi_search", {"searches": [{"collection": "books", "q": "*"}]}, "text/plain"),
    RequestSpec("https://example.org/find?query=mutation"),
]
OTHERS = [
    post("/graphql", RESERVE),
    post("/search", RESERVE),
    post("/graphql", [BOOKS, RESERVE]),
    post("/graphql", {"query": "query A { a } mutation B { b }", "operationName": "A"}),
    post("/graphql", {"query": "# query\r,mutation{a}"}),
    post("/graphql", {"query": 'query { a(b: "\\\\") } mutation { c(d: "") }'}),
    post("/graphql", {"query": "subscription { ticks }"}),
    post("/graphql", {"query": "query { a "}),
    post("/graphql", {"query": "{ done: logout }"}),
    post("/graphql", {"query": "query($password: String) { user(p: $password) }", "variables": {"password": "x"}}),
    post("/graphql", '{"query": "mutation { a }", "query": "{ a }"}'),
    post("/graphql?query=mutation%7Ba%7D", BOOKS),
    post("/graphql", {"operationName": "AddToCart", "extensions": HASH}),
    post("/graphql", {"operationName": "GetOrCreateCart", "extensions": HASH}),
    post("/graphql", {"operationName": "SaveSearchQuery", "extensions": HASH}),
    post("/graphql", {"operationName": "Product", "extensions": HASH}),
    post("/graphql", {"doc_id": "1234"}),
    post("/graphql", BOOKS, "application/json", ("x-http-method-override", "DELETE")),
    post("/graphql", BOOKS)._replace(method="PUT"),
    post("/api/saved-queries", BOOKS),
    post("/query", {"query": "DELETE FROM books"}),
    post("/search", "q=salt", "application/x-www-form-urlencoded"),
    post("/search", ""),
    post("/search", {"q": "salt", "saveAs": "mine"}),
    post("/search", {"q": "salt", "email": "a@example.org"}),
    post("/api/search", {"eventType": "view", "q": "salt"}),
    post("/api/saved-search", {"q": "salt"}),
    post("/search/history", {"q": "salt"}),
    post("/analytics/search", {"q": "salt"}),
    post("https://insights.example.org/search", {"q": "salt"}),
    post("/g/collect?v=2", {}),
    post("/cart/add.js", {"id": 1}),
    post("/api/research", {"title": "salt"}),
    post("/search", "[" * 100_000),
    post("/search", {"q": "a" * MAX_BODY}),
    RequestSpec("https://example.org/graphql?query=mutation+%7B+a+%7D"),
    RequestSpec("https://example.org/books/1", headers=(("x-http-method", "DELETE"),)),
]


def name_of(spec):
    return f"{spec.url[8:]} {spec.body[:50].decode()}"


@pytest.mark.parametrize("spec", READS, ids=name_of)
def test_queries_and_searches_only_read(spec):
    assert only_reads(spec)


@pytest.mark.parametrize("spec", OTHERS, ids=name_of)
def test_whatever_may_write_is_no_read(spec):
    assert not only_reads(spec)
