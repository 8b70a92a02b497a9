"""Asking a DNS server that the user has named, in place of the system's resolver."""

import socket
from functools import cache
from typing import NamedTuple

import dns.exception
import dns.message
import dns.name
import dns.query
import dns.rcode

from rorqual.policy.addresses import literal_address, loopback_only, network_of
from rorqual.policy.urls import name_of

_TIMEOUT = 3.0
_MAX_ALIASES = 8


class Records(NamedTuple):
    addresses: tuple[str, ...]
    canonical: str  # The name at the end of its CNAME records.


class NoAnswer(Exception):
    """The server has not told whether the name exists."""


def ask(server: str, name: str) -> Records:
    """`server` is HOST:PORT. A name that does not exist has no addresses."""
    try:
        asked = dns.name.from_text(name.encode())
    except dns.exception.DNSException:
        return Records((), name)
    addresses: list[str] = []
    canonical = asked
    failure = None
    for kind in ("A", "AAAA"):
        try:
            found, canonical = _follow(server, canonical, kind)
        except (OSError, EOFError, NoAnswer, dns.exception.DNSException) as error:
            failure = "no answer in time" if isinstance(error, dns.exception.Timeout) else str(error)
            break
        if found is None:
            break
        addresses += found
    if failure and not addresses:  # Some servers refuse or ignore AAAA alone.
        raise NoAnswer(f"the DNS server at {server} failed ({failure})")
    return Records(tuple(addresses), canonical.to_text(omit_final_dot=True).lower())


def _follow(server: str, name: dns.name.Name, kind: str) -> tuple[list[str] | None, dns.name.Name]:
    """None if there is no such name. A server that does not recurse leaves it to us to follow an alias."""
    address, port = _address_and_port(server)
    for _ in range(_MAX_ALIASES):
        query = dns.message.make_query(name, kind)
        response, _ = dns.query.udp_with_fallback(query, address, _TIMEOUT, port, ignore_unexpected=True)
        if response.rcode() == dns.rcode.NXDOMAIN:
            break
        if response.rcode() != dns.rcode.NOERROR or not isinstance(response, dns.message.QueryMessage):
            raise NoAnswer(dns.rcode.to_text(response.rcode()))
        chain = response.resolve_chaining()
        if chain.answer or chain.canonical_name == name:
            return [record.to_text() for record in chain.answer or ()], chain.canonical_name
        name = chain.canonical_name
    return None, name


@cache
def _address_and_port(server: str) -> tuple[str, int]:
    name = name_of(server)
    address = literal_address(name)
    if loopback_only() and (address is None or network_of(address) != "loopback"):
        raise NoAnswer("RORQUAL_LOOPBACK_ONLY forbids asking it")
    address = address or str(socket.getaddrinfo(name.encode(), None, type=socket.SOCK_DGRAM)[0][4][0])
    return address, int(server.rpartition(":")[2])
