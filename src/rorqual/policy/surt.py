"""SURT keys, equal to those of the Internet Archive's `surt` library, by which pywb and others look up a URL."""

import re
from urllib.parse import quote, unquote_to_bytes

WWW = re.compile(r"^www\d*\.")

_URL = re.compile(r"([^:]*):(?://(?:[^/?#]*@)?(\[[^\]]*\]|[^/?#:]*)(?::(\d*))?)?([^?#]*)\??([^#]*)")
_UNESCAPED = "!\"$&'()*+,-./:;<=>?@[\\]^_`{|}~"

# Session ids are no part of a key. Of each kind, only the last is taken out.
_IN_PATH = [
    re.compile(rf"(.*/)\({session}\)/([^?]+\.aspx.*)") for session in (r"(?:[a-z]\([0-9a-z]{24}\))+", "[0-9a-z]{24}")
]
_IN_QUERY = [
    re.compile(f"(.*){session}(?:&(.*))?")
    for session in (
        *(f"{name}=[0-9a-z]{{32}}" for name in ("jsessionid", "phpsessid", "sid")),
        "aspsessionid[a-z]{8}=[a-z]{24}",
        "cfid=[^&]+&cftoken=[^&]+",
    )
]


def surt(url: str) -> str:
    """`http://www.Example.org/A/?b&a` is `org,example)/a?a&b`. The URL must be in our normal form."""
    parts = _URL.match(url)
    assert parts is not None
    scheme, name, port, path, query = parts.groups("")
    path = _without(_IN_PATH, _resolved(_respelt(path)) if name else _respelt(path))
    query = _without(_IN_QUERY, _respelt(query))
    key = _site(name, port) if name else f"{scheme}:"
    key += path if path == "/" else path.removesuffix("/")
    pairs = sorted(pair.partition("=") for pair in query.split("&"))
    return f"{key}{'' if path else '/'}?{'&'.join(map(''.join, pairs))}" if query else key


def _site(name: str, port: str) -> str:
    name = WWW.sub("", _respelt(name.strip("[]")).replace("..", ".").strip("."))
    return ",".join(reversed(name.split("."))) + (f":{port})" if port.strip("0") else ")")


def _respelt(text: str) -> str:
    """Unescaped until nothing changes, and then escaped once."""
    plain = text.encode()
    while (plainer := unquote_to_bytes(plain)) != plain:
        plain = plainer
    return quote(plain, _UNESCAPED).lower()


def _resolved(path: str) -> str:
    """Unescaping may have brought out dot segments. A `..` that has nothing to undo stays."""
    steps: list[str] = []
    for step in path.split("/")[1:]:
        if step == ".." and steps:
            steps.pop()
        elif step != ".":
            steps.append(step)
    return re.sub("//+", "/", "/" + "/".join(steps))


def _without(sessions: list[re.Pattern[str]], text: str) -> str:
    for session in sessions:
        if found := session.fullmatch(text):
            text = "".join(found.groups(""))
    return text
