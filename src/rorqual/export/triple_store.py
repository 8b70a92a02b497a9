"""Loading quads into an outside triple store, by SPARQL 1.1 Update."""

import itertools
import re
import secrets
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple

from pyoxigraph import BlankNode, DefaultGraph, NamedNode, Quad, Triple

from rorqual.fetch.simple_client import RequestFailed, SimpleClient
from rorqual.model.errors import RorqualError
from rorqual.model.http import HTML_TYPES
from rorqual.model.secrets import reveal
from rorqual.model.text import plural
from rorqual.policy.addresses import is_loopback_name, loopback_only
from rorqual.policy.urls import host_of, name_of, typed_url

BATCH = 500  # Virtuoso compiles an update, and refuses a much longer one.
SPARE_GRAPH = NamedNode("urn:rorqual:provenance")

_REFUSALS = (400, 413, 422, 500)  # These may be about one triple.
_TIMEOUT = 300
_ACCEPT = "application/sparql-results+json,application/json,text/plain,*/*;q=0.1"
_ESCAPE = re.compile(r"\\(?:\\([uU])|.)")


@dataclass
class Loaded:
    sent: int = 0
    refused: int = 0
    first_refusal: str | None = None
    has_default_graph: bool = True  # If not, what belongs there went to `SPARE_GRAPH`.


class _StoreError(NamedTuple):
    status: int | None
    text: str


def load(quads: Iterable[Quad], endpoint: str, auth: str | None = None) -> Loaded:
    """Blank nodes become IRIs, as a label would not hold from one request to the next."""
    url, login = typed_url(endpoint)
    if loopback_only() and not is_loopback_name(name_of(host_of(url))):
        raise RorqualError(f"RORQUAL_LOOPBACK_ONLY forbids {url}.")
    store = _Store(url, reveal(auth, "--auth") if auth else login)
    quads = iter(quads)
    while batch := list(itertools.islice(quads, BATCH)):
        store.insert(batch)
    return store.loaded


class _Store:
    def __init__(self, url: str, login: str | None) -> None:
        self.loaded = Loaded()
        self._url = url
        self._prefix = f"urn:rorqual:blank:{secrets.token_hex(8)}:"
        self._answers_in_html = False
        self._refused_in_a_row = 0
        self._last_media_type = ""
        headers = ["Content-Type: application/sparql-update", f"Accept: {_ACCEPT}", "Expect:"]
        self._client = SimpleClient(headers, login=login, timeout=_TIMEOUT)

    def insert(self, quads: list[Quad]) -> None:
        """A triple that the store refuses, such as `"many"^^xsd:integer` in Virtuoso, costs no other."""
        loaded = self.loaded
        problem = self._send(_insertion(quads, self._prefix, loaded.has_default_graph))
        if problem is None:
            self._check_answer()
            loaded.sent += len(quads)
            self._refused_in_a_row = 0
        elif problem.status not in _REFUSALS or not self._takes_updates(f"GRAPH {SPARE_GRAPH}"):
            raise self._failure(problem.text)
        elif loaded.has_default_graph and any(map(_is_in_default_graph, quads)) and not self._takes_updates(None):
            loaded.has_default_graph = False
            self.insert(quads)
        elif len(quads) > 1:
            self.insert(quads[: len(quads) // 2])
            self.insert(quads[len(quads) // 2 :])
        else:
            loaded.refused += 1
            loaded.first_refusal = loaded.first_refusal or f"{str(quads[0].triple)[:300]}: {problem.text}"
            self._refused_in_a_row += 1
            if self._refused_in_a_row >= BATCH and (problem.status == 500 or not loaded.sent):
                raise self._failure(problem.text)  # The fault is the store's.

    def _takes_updates(self, graph: str | None) -> bool:
        """Deleting a triple that was never stored changes nothing."""
        triple = f"<{self._prefix}> <{self._prefix}> <{self._prefix}>"
        data = f"{graph} {{ {triple} }}" if graph else triple
        return self._send(f"DELETE DATA {{ {data} }}") is None

    def _check_answer(self) -> None:
        """Some stores do confirm in HTML. Unlike a login page, they refuse what is no update."""
        if self._last_media_type in HTML_TYPES and not self._answers_in_html:
            if self._send("This is no update.") is None:
                raise self._failure("it answers anything with a web page, as a login form does")
            self._answers_in_html = True

    def _failure(self, problem: str) -> RorqualError:
        return RorqualError(f"{self._url} took {plural(self.loaded.sent, 'triple')} and then failed: {problem}")

    def _send(self, update: str) -> _StoreError | None:
        try:
            response = self._client.post(self._url, update.encode())
        except RequestFailed as error:
            return _StoreError(None, str(error))
        self._last_media_type = response.media_type
        status = response.status
        said = " ".join(response.body[:300].decode(errors="replace").split())
        return _StoreError(status, f"status {status}, {said}") if status >= 300 else None


def _is_in_default_graph(quad: Quad) -> bool:
    return isinstance(quad.graph_name, DefaultGraph)


def _insertion(quads: list[Quad], prefix: str, has_default_graph: bool) -> str:
    def named(term: Any) -> Any:
        if isinstance(term, Triple):
            return Triple(*map(named, term))
        return NamedNode(prefix + term.value) if isinstance(term, BlankNode) else term

    blocks = []
    for graph, run in itertools.groupby(quads, lambda quad: quad.graph_name):
        triples = "".join(f"{named(quad.triple)} .\n" for quad in run)
        if not isinstance(graph, DefaultGraph):
            blocks.append(f"GRAPH {named(graph)} {{\n{triples}}}\n")
        else:
            blocks.append(triples if has_default_graph else f"GRAPH {SPARE_GRAPH} {{\n{triples}}}\n")
    # A store may undo `\u` escapes before it parses, even after an escaped backslash.
    text = _ESCAPE.sub(lambda match: rf"\\\u{ord(match[1]):04X}" if match[1] else match[0], "".join(blocks))
    return f"INSERT DATA {{\n{text}}}"
