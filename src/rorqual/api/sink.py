"""Loading quads into an outside triple store, by SPARQL 1.1 Update."""

import io
import itertools
import secrets
from collections.abc import Iterable
from typing import Any

import pycurl
from pyoxigraph import BlankNode, DefaultGraph, NamedNode, Quad, Triple

from rorqual.fetch.resolver import loopback_only
from rorqual.fetch.route import system_certificates
from rorqual.model.errors import RorqualError
from rorqual.model.secrets import reveal
from rorqual.policy.addresses import literal_address, network_of
from rorqual.policy.urls import host_of, name_of, typed_url

BATCH = 500  # Virtuoso compiles an update, and refuses a much longer one.
_TIMEOUT = 300


def load(quads: Iterable[Quad], endpoint: str, auth: str | None = None) -> int:
    """Returns how many were sent. Blank nodes become IRIs, as a label would not hold from one request to the next."""
    url, login = typed_url(endpoint)
    if loopback_only() and network_of(literal_address(name_of(host_of(url))) or "0.0.0.0") != "loopback":
        raise RorqualError(f"RORQUAL_LOOPBACK_ONLY forbids {url}.")
    handle, prefix, sent = pycurl.Curl(), f"urn:rorqual:blank:{secrets.token_hex(8)}:", 0
    handle.setopt(pycurl.URL, url)
    handle.setopt(pycurl.HTTPHEADER, ["Content-Type: application/sparql-update", "Expect:"])
    handle.setopt(pycurl.CAINFO, system_certificates())
    handle.setopt(pycurl.TIMEOUT, _TIMEOUT)
    if login := reveal(auth, "--auth") if auth else login:
        handle.setopt(pycurl.USERPWD, login.encode())
        handle.setopt(pycurl.HTTPAUTH, pycurl.HTTPAUTH_BASIC | pycurl.HTTPAUTH_DIGEST)
    quads = iter(quads)
    while batch := list(itertools.islice(quads, BATCH)):
        handle.setopt(pycurl.POSTFIELDS, _insertion(batch, prefix).encode())
        handle.setopt(pycurl.WRITEDATA, answer := io.BytesIO())
        try:
            handle.perform()
            status = handle.getinfo(pycurl.RESPONSE_CODE)
            problem = f"status {status}, {answer.getvalue()[:300].decode(errors='replace')}" if status >= 300 else None
        except pycurl.error as error:
            problem = str(error.args[-1])
        if problem:
            raise RorqualError(f"{url} took {sent:,} triples and then failed: {' '.join(problem.split())}")
        sent += len(batch)
    return sent


def _insertion(quads: list[Quad], prefix: str) -> str:
    def named(term: Any) -> Any:
        if isinstance(term, Triple):
            return Triple(*map(named, term))
        return NamedNode(prefix + term.value) if isinstance(term, BlankNode) else term

    blocks = []
    for graph, run in itertools.groupby(quads, lambda quad: quad.graph_name):
        triples = "".join(f"{named(quad.triple)} .\n" for quad in run)
        blocks.append(triples if isinstance(graph, DefaultGraph) else f"GRAPH {named(graph)} {{\n{triples}}}\n")
    return f"INSERT DATA {{\n{''.join(blocks)}}}"
