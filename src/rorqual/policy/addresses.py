"""The guard that keeps a crawl of the public Web out of private networks."""

import ipaddress
import os
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Literal

from rorqual.model.errors import StorageError
from rorqual.model.settings import Settings
from rorqual.policy.patterns import glob
from rorqual.policy.urls import name_of

Network = Literal["public", "private", "loopback"]
_Address = ipaddress.IPv4Address | ipaddress.IPv6Address

_NAT64 = ipaddress.ip_network("64:ff9b::/96")
# Older releases of Python take these for public.
_ALSO_PRIVATE = [ipaddress.ip_network(block) for block in ("192.0.0.0/24", "64:ff9b:1::/48", "fec0::/10", "::/8")]


@lru_cache(maxsize=4096)
def network_of(address: str) -> Network:
    ip = _innermost(address)
    if ip.is_loopback:
        return "loopback"
    is_public = ip.is_global and not ip.is_multicast and not any(ip in block for block in _ALSO_PRIVATE)
    return "public" if is_public else "private"


def literal_address(name: str) -> str | None:
    """The address that a host name spells out or always stands for."""
    if name.rstrip(".").rpartition(".")[2] == "localhost":  # RFC 6761
        return "127.0.0.1"
    try:
        return str(ipaddress.ip_address(name))
    except ValueError:
        return None


def is_loopback_name(name: str) -> bool:
    address = literal_address(name)
    return address is not None and network_of(address) == "loopback"


def shared_address(site: str, addresses: Sequence[str]) -> str | None:
    """What a host has in common with those that must have the same owner, as they may be one server.

    Behind a proxy that can only be its site. On loopback each port is usually a program of its own, so only hosts
    that are named as one site belong together.
    """
    if not addresses:
        return site
    if any(network_of(address) != "loopback" for address in addresses):
        return min(addresses)
    return None if site == "localhost" or site in addresses else f"{site} at {min(addresses)}"


def loopback_only() -> bool:
    """Set for tests and trials: no name is looked up, and nothing but loopback is connected to."""
    return os.environ.get("RORQUAL_LOOPBACK_ONLY", "") not in ("", "0")


def check_loopback_only(name: str) -> None:
    """For the servers that the user names, which the crawl's own guard never sees."""
    if loopback_only() and not is_loopback_name(name):
        raise StorageError(f"RORQUAL_LOOPBACK_ONLY forbids a connection to {name}.")


def may_connect(
    host: str, address: str, settings: Settings, *, is_private_seed: bool, has_loopback_seed: Callable[[], bool]
) -> bool:
    network = network_of(address)
    if network == "public" or settings.allow_private or is_private_seed:
        return True
    if any(_is_named(allowed, host, address) for allowed in settings.allow_private_host):
        return True
    return network == "loopback" and has_loopback_seed()


def _is_named(allowed: str, host: str, address: str) -> bool:
    if "/" in allowed:
        return _innermost(address) in ipaddress.ip_network(allowed)
    return bool(glob(allowed)(host) or glob(allowed)(name_of(host)))


def _innermost(address: str) -> _Address:
    """The IPv4 address that an IPv6 one wraps, since that is where packets end up."""
    ip = ipaddress.ip_address(address.partition("%")[0])
    if isinstance(ip, ipaddress.IPv4Address):
        return ip
    wrapped = ipaddress.IPv4Address(int(ip) & 0xFFFFFFFF) if ip in _NAT64 else ip.sixtofour
    if wrapped and wrapped.is_loopback:
        return ipaddress.IPv4Address(0)  # A gateway's loopback is not ours: a loopback seed must not open it.
    return ip.ipv4_mapped or wrapped or ip
