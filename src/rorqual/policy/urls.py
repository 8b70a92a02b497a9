"""URLs by the WHATWG standard.

Everywhere else a URL is the string that `resolve` returns: absolute, ASCII, without credentials or
fragment. That is why the other functions here can take it apart with plain string operations.
"""

import re
from functools import cache, lru_cache
from typing import Any
from urllib.parse import quote_from_bytes, unquote

import ada_url

from rorqual.model.errors import UsageError
from rorqual.model.regex import lazy_regex
from rorqual.model.text import codec_for
from rorqual.policy.schemes import OWN_SCHEMES, PORTS, WEB, standard_target

LONGEST_HOST = 600  # Over twice what DNS allows. A link to a longer one gets no row in the catalog.

_CREDENTIALS = re.compile(r"^([a-z][a-z0-9+.-]*://)([^/?#]*)@")
_OTHER_URL = lazy_regex(r"([a-z0-9+.-]+)://(?:[^/?#]*@)?([^/?#]+?)(?::(\d+))?([/?][^#]*)?(?:#.*)?")
_HAS_SCHEME = lazy_regex(r"[a-z][a-z0-9+.-]*:(?!\d+(?:[/?#]|$))", re.IGNORECASE)
# An origin, a slash or neither; then segments that are not `.` or `..`, in characters that stay as they are.
_PLAIN_REFERENCE = re.compile(r"(?:(https?://[\w.:-]++|)/)?((?:[\w~-][\w.~-]*+/?)*+)", re.ASCII)
_SURROGATES = lazy_regex("[\ud800-\udfff]")
_ASCII = bytes(range(128))
_ADVICE = {
    "gopher": "is not a gopher menu or document; write it like gopher://example.org/1/docs",
    **dict.fromkeys(("news", "nntp"), "names no server, or no group on it; write it like nntp://example.org/comp.misc"),
}
_ALWAYS_UTF8 = {"utf-8", "utf-16le", "utf-16be", "replacement"}


def parse(reference: str, base: str | None = None) -> str | None:
    """The standard's serialisation of a URL of any scheme, or None if it is invalid."""
    if not reference.isascii():
        reference = _SURROGATES.sub("\ufffd", reference)
    try:
        return ada_url.join_url(base, reference) if base else ada_url.normalize_url(reference)
    except ValueError:
        return None


def resolve(reference: str, base: str | None = None, encoding: str = "utf-8") -> str | None:
    """The URL that a reference names, or None if it is invalid or of a scheme that we do not crawl."""
    if not reference.isascii() and "?" in reference and encoding.lower() not in _ALWAYS_UTF8:
        reference = _encode_query(reference, encoding)
    url = parse(reference, base)
    if url is None or not url.startswith(WEB):
        return _beyond_the_web(url) if url else None
    url = url.partition("#")[0]
    return _CREDENTIALS.sub(r"\1", url) if "@" in url else url


def without_fragment(reference: str) -> str:
    """A reference to the same document. The mark stays after a blank, which a parser would strip from the end."""
    address, mark, _ = reference.partition("#")
    return address + mark if address and address[-1] <= " " else address


def resolve_plain(reference: str, folder: str) -> str | None:
    """What `resolve` gives for the commonest references, which need no change of spelling; None for any other."""
    parts = _PLAIN_REFERENCE.fullmatch(reference)
    if parts is None or not folder.startswith(WEB):
        return None
    origin, path = parts.groups()
    if origin:
        root = _root_of(origin)
        return root and root + path
    return (folder if origin is None else origin_of(folder) + "/") + path if reference else None


@lru_cache(maxsize=1024)
def _root_of(origin: str) -> str | None:
    return resolve(origin)


def _beyond_the_web(url: str) -> str | None:
    """The standard leaves the hosts, ports and paths of these schemes as they were written."""
    if not (parts := _OTHER_URL.fullmatch(url)):
        return None
    scheme = "nntp" if parts[1] == "news" else parts[1]
    if scheme not in PORTS and scheme not in OWN_SCHEMES:
        return None
    named = parse(f"http://{parts[2]}/")
    target = standard_target(scheme, "/" + (parts[4] or "").removeprefix("/"))
    port = f":{parts[3]}" if parts[3] and int(parts[3]) != PORTS.get(scheme) else ""
    return f"{scheme}://{host_of(named)}{port}{target}" if named and target else None


def typed_url(text: str) -> tuple[str, str | None]:
    """The URL that a person means, and the `user:password` in it. No scheme means http."""
    text = text.strip()
    spelt_out = text if _HAS_SCHEME.match(text) else "http://" + text.removeprefix("//")
    url = resolve(spelt_out)
    shown = without_login(text)
    if url is None or text.startswith((".", "#")) or re.match("/[^/]", text):
        advice = _ADVICE.get(text.partition(":")[0].lower())
        schemes = "is not an http or https URL, nor one of ftp, gopher or nntp; write it like https://example.org/docs/"
        raise UsageError(f"{shown!r} {advice or schemes}.")
    if len(host_of(url)) > LONGEST_HOST:
        raise UsageError(f"{shown[:60]!r}... has a host name of over {LONGEST_HOST} characters, which none can have.")
    credentials = _CREDENTIALS.match(parse(spelt_out) or "")
    if credentials and spelt_out != text:
        raise UsageError(f"The address at {shown!r} looks like an email address, not a URL.")
    is_login = credentials and not (url.startswith("ftp:") and credentials[2].partition(":")[0] == "anonymous")
    return url, unquote(credentials[2]) if credentials and is_login else None


def without_login(text: str) -> str:
    """Something typed as a URL, fit to be quoted in a message."""
    return re.sub(r"^(\w+://)?.*@", r"\1", text, flags=re.DOTALL)[:200]


def host_of(url: str) -> str:
    """The unit of politeness: the name, with the port unless that is the scheme's own."""
    return url.split("/", 3)[2]


def origin_of(url: str) -> str:
    return url[: url.index("/", url.index(":") + 3)]


def target_of(url: str) -> str:
    """The path and query."""
    return "/" + url.split("/", 3)[3]


def folder_of(url: str) -> str:
    """The URL up to the last slash of its path."""
    path = url.partition("?")[0]
    return path[: path.rindex("/") + 1]


def name_of(host: str) -> str:
    """The host without port or brackets."""
    return host[1 : host.index("]")] if host.startswith("[") else host.partition(":")[0]


@lru_cache(maxsize=8192)
def site_of(host: str) -> str:
    """The registrable domain. An IP address is a site of its own."""
    name = name_of(host).rstrip(".")
    if ":" in name or name.rpartition(".")[2].isdigit() or name.count(".") < 2:
        return name
    return str(_public_suffixes("xn--" in name).privatesuffix(name) or name)


@cache
def _public_suffixes(with_punycode: bool) -> Any:
    """Spelling the list in Punycode is most of the time that it takes to load."""
    from publicsuffixlist import PublicSuffixList  # noqa: PLC0415

    return PublicSuffixList(accept_encoded_idn=with_punycode)


def _encode_query(reference: str, encoding: str) -> str:
    """Browsers send a link's query in the encoding of the page that holds it."""
    path, mark, query = without_fragment(reference).partition("?")
    codec = codec_for(encoding)

    def encode(run: re.Match[str]) -> str:
        encoded = codec.encode(run[0], "xmlcharrefreplace")[0]
        return re.sub(r"&#(\d+);", r"%26%23\1%3B", quote_from_bytes(encoded, _ASCII)).replace("#", "%23")

    return path + mark + re.sub(r"[^\x00-\x7f]+", encode, query)
