"""How to reach one origin: addresses or proxy, certificates, and the headers that it may see."""

import base64
import ipaddress
import os
from dataclasses import dataclass, replace
from functools import cache

from rorqual.fetch.embedding import accept_as_asset
from rorqual.model.records import Entry
from rorqual.model.secrets import is_harmless
from rorqual.model.settings import Settings
from rorqual.model.vocabulary import Reason, Role
from rorqual.policy.urls import host_of, name_of

ACCEPT_PAGES = "text/html,application/xhtml+xml,*/*;q=0.8"
# Short, as some servers choke on a long one.
_ACCEPT_RDF = "text/turtle,application/rdf+xml;q=0.9,application/n-triples;q=0.9,application/ld+json;q=0.8,*/*;q=0.1"
_ACCEPT_BY_REASON: dict[str, str] = {
    Reason.SPARQL: "application/sparql-results+json,application/sparql-results+xml;q=0.8,"
    "text/tab-separated-values;q=0.5,text/csv;q=0.1",
    Reason.CKAN: "application/json",
    Reason.CONTEXT: "application/ld+json,application/json;q=0.9,*/*;q=0.1",
}


@dataclass(frozen=True, eq=False)
class Route:
    settings: Settings
    addresses: tuple[str, ...]  # All that may be connected to, unless there is a proxy.
    pin: str  # The same for libcurl, unless the name is an address.
    proxy: str
    headers: list[bytes]
    archived_headers: bytes
    login: str | None = None  # For FTP and NNTP.
    cookie: bytes | None = None  # The user's own Cookie header, which libcurl joins with the jar's.

    @property
    def has_credentials(self) -> bool:
        return bool(self.cookie) or b"\r\n".join(self.headers) != self.archived_headers

    def without_credentials(self) -> "Route":
        return replace(self, headers=self.archived_headers.split(b"\r\n"), login=None, cookie=None)


def accept_for(entry: Entry) -> str:
    if entry.role == Role.DATA or entry.reason == Reason.VOID:
        return _ACCEPT_BY_REASON.get(entry.reason, _ACCEPT_RDF)
    return accept_as_asset(entry) or ACCEPT_PAGES


def route_to(origin: str, addresses: tuple[str, ...], collection: Settings, accept: str = ACCEPT_PAGES) -> Route:
    """`collection` holds the credentials themselves, not their sources."""
    host = host_of(origin + "/")
    settings = collection.for_host(host)
    agent = f"{settings.user_agent} (+{settings.contact})" if settings.contact else settings.user_agent
    defaults = [
        f"Host: {host}",
        f"User-Agent: {agent}",
        f"Accept: {accept}",
        # Bodies are archived as sent. pywb reads neither Brotli nor zstd, and wabac.js neither deflate nor zstd.
        "Accept-Encoding: gzip",
        *([f"Accept-Language: {', '.join(settings.language)}"] if settings.language else []),
    ]
    harmless = [header for header in settings.header if is_harmless(header)]
    public = list({header.partition(":")[0].lower(): header for header in defaults + harmless}.values())
    headers = [header.encode() for header in public + _credentials(origin, settings, collection)]
    cookies = [header for header in headers if header.lower().startswith(b"cookie:")]
    name = name_of(host)
    port = host.rpartition("]")[2].partition(":")[2] or ("443" if origin.startswith("https") else "80")
    listed = ",".join(f"[{address}]" if ":" in address else address for address in addresses)
    return Route(
        settings,
        addresses,
        pin=f"{name}:{port}:{listed}" if addresses and name not in addresses and ":" not in name else "",
        proxy=proxy_for(origin, settings),
        headers=[header for header in headers if header not in cookies],
        cookie=b"; ".join(header.partition(b":")[2].strip() for header in cookies) or None,
        archived_headers=b"\r\n".join(headers[: len(public)]),
        login=_auth_for(origin, settings, collection),
    )


def _credentials(origin: str, settings: Settings, collection: Settings) -> list[str]:
    """Those of a site's own section, and the collection's if they were given for this host."""
    headers = []
    if _is_trusted(origin, collection) or settings.header is not collection.header:
        headers = [header for header in settings.header if not is_harmless(header)]
    if auth := _auth_for(origin, settings, collection):
        headers.append(f"Authorization: Basic {base64.b64encode(auth.encode()).decode()}")
    return headers


def _auth_for(origin: str, settings: Settings, collection: Settings) -> str | None:
    """With --login, the password goes into that form and nowhere else."""
    is_meant = settings.auth is not collection.auth or _is_trusted(origin, collection)
    return settings.auth if is_meant and not settings.login else None


def _is_trusted(origin: str, collection: Settings) -> bool:
    """What was given for an https URL is never sent in the clear, and no protocol gets another's login."""
    names = {host_of(origin + "/"), origin, origin.replace("https://", "http://")}
    return not names.isdisjoint(collection.credential_hosts)


def proxy_for(origin: str, settings: Settings) -> str:
    """The proxy's URL, or an empty string for a direct connection."""
    if settings.local_port:
        return ""
    if settings.proxy:
        return "" if settings.proxy == "direct" else _lower_scheme(settings.proxy)
    proxies = _environment_proxies()
    if not proxies or _is_bypassed(host_of(origin + "/"), proxies.get("no", "")):
        return ""
    return _lower_scheme(proxies.get(origin.partition(":")[0]) or proxies.get("all", ""))


def _lower_scheme(url: str) -> str:
    scheme, separator, rest = url.partition("://")
    return scheme.lower() + separator + rest if separator else url


def _is_bypassed(host: str, no_proxy: str) -> bool:
    name = name_of(host)
    for item in no_proxy.lower().replace(",", " ").split():
        try:
            if ipaddress.ip_address(name) in ipaddress.ip_network(item, strict=False):
                return True
        except ValueError:
            suffix = "." + item.lstrip("*.")
            if item == "*" or f".{name}".endswith(suffix) or f".{host}".endswith(suffix):
                return True
    return False


@cache
def _environment_proxies() -> dict[str, str]:
    # Lower case wins, as in other programs.
    variables = sorted(name for name in os.environ if name.lower().endswith("_proxy"))
    return {name.lower().removesuffix("_proxy"): os.environ[name] for name in variables if os.environ[name]}
