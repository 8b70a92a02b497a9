"""How each kind of setting is read from a flag, a TOML value or a Python argument.

Each parser raises ValueError with the rest of a sentence that begins with the value.
"""

import contextlib
import ipaddress
import re
from collections.abc import Callable, Iterable
from pathlib import Path

from rorqual.model.http import CONTROL_CHARACTER, FRAMING_HEADERS
from rorqual.model.units import parse_duration, parse_size

Parser = Callable[[object], object]

_HEADER = re.compile(r"([!#$%&'*+.^_`|~0-9A-Za-z-]+)\s*:\s*(\S.*)")
# An ending such as `.pdf`, a part of a query, or a character of a regular expression or a shell.
_NO_START = re.compile(r"""\.\w+\*?$|\??[\w-]+=|[#&=^'"\\(]""")
_SWITCHES = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}


def switch(value: object) -> bool:
    if (word := str(value).strip().lower()) not in _SWITCHES:
        raise ValueError("is neither true nor false")
    return _SWITCHES[word]


def count(least: int, most: int = 2**53) -> Parser:
    def parse(value: object) -> int:
        digits = re.fullmatch(r"\s*(\d{1,18}|\d{1,3}(?:[,_]\d{3})+)(?:\.0)?\s*", str(value))
        number = int(re.sub("[,_]", "", digits[1])) if digits else -1
        if not least <= number <= most:
            bounds = f"from {least} to {most:,}" if most < 2**53 else f"of {least} or more"
            raise ValueError(f"is not a whole number {bounds}")
        return number

    return parse


def fraction(value: object) -> float:
    if not re.fullmatch(r"\s*\d*\.?\d+\s*", str(value)) or not 0 < float(str(value)) <= 1:
        raise ValueError("is not a number above 0 and at most 1")
    return float(str(value))


def positive_duration(value: object) -> float:
    if (seconds := parse_duration(value)) <= 0:
        raise ValueError("must be more than zero")
    return seconds


def duration_of_at_least(least: float) -> Parser:
    def parse(value: object) -> float:
        if not least <= (seconds := parse_duration(value)) <= 86400:
            raise ValueError(f"is not between {least:g} s and a day")
        return seconds

    return parse


def positive_size(value: object) -> int:
    if (size := parse_size(value)) <= 0:
        raise ValueError("must be more than zero")
    return size


def choice(*words: str) -> Parser:
    def parse(value: object) -> str:
        if (word := str(value).strip().lower()) not in words:
            raise ValueError(f"is not one of {', '.join(words)}")
        return word

    return parse


def line(value: object) -> str:
    if not isinstance(value, str) or not value.strip() or CONTROL_CHARACTER.search(value):
        raise ValueError("is not one line of text")
    return value.strip()


def entry_point(value: object) -> str:
    if not isinstance(value, str) or not re.fullmatch(r"[\w.+-]{1,100}", value.strip()):
        raise ValueError("is not a name of letters, digits, dots and hyphens")
    return value.strip().lower()


def own_scheme(value: object) -> str:
    if not re.fullmatch(r"[a-z][a-z0-9+.-]*", scheme := line(value).lower().removesuffix("//").removesuffix(":")):
        raise ValueError("is not a URL scheme such as gemini")
    if scheme in ("http", "https", "ftp", "gopher", "nntp", "news", "file"):
        raise ValueError("is not a scheme that a fetcher of your own can take")
    return scheme


def path(value: object) -> str:
    return str(Path(line(str(value))).expanduser().absolute())


def pattern(value: object) -> str:
    text = (
        f"re:{value.pattern}"
        if isinstance(value, re.Pattern)
        else line(value.strip() if isinstance(value, str) else value)
    )
    if text.startswith("re:"):
        try:
            re.compile(text[3:])
        except (re.error, RecursionError, OverflowError) as error:
            raise ValueError(f"is not a regular expression ({error})") from None
    elif _NO_START.match(text):
        raise ValueError(f"can never match, as no address or folder starts so; try '*{text.rstrip('*')}*'")
    return text


def predicate_pattern(value: object) -> str:
    """Takes an IRI in Turtle's angle brackets too. A prefixed name would pass for an IRI, and match nothing."""
    text = pattern(re.sub(r"^<(.*)>$", r"\1", line(value)) if isinstance(value, str) else value)
    if not re.match(r"[*?]|[a-zA-Z]+[*?:]", text):
        raise ValueError(f"can never match, because a pattern covers the whole IRI; try '*{text.rstrip('*')}*'")
    if name := re.fullmatch(r"(?!(?:re|https?|urn|tag|info):)[\w-]+:([\w*.-]+)", text):
        example = f"; try '*{name[1]}'" if name[1].strip("*") else ""
        raise ValueError(f"is a prefixed name, but a pattern covers the whole IRI{example}")
    return text


def media_type(value: object) -> str:
    if not re.fullmatch(r"[\w*.+-]+/[\w*.+-]+", text := line(value).lower()):
        raise ValueError("is not a media type such as text/html or image/*")
    return text


def language(value: object) -> str:
    if not re.fullmatch(r"[a-z]{2,3}(-[a-z0-9]{1,8})*", tag := line(value).lower().replace("_", "-")):
        raise ValueError("is not a language tag such as en or pt-BR")
    return tag


def host_or_network(value: object) -> str:
    text = line(value).lower()
    try:
        return str(ipaddress.ip_network(text.strip("[]"), strict=False))
    except ValueError:
        if not re.fullmatch(r"([\w*.-]+|\[[0-9a-f:]+\])(:\d+)?", text):
            raise ValueError("is not a host name, an address or a network such as 10.0.0.0/8") from None
    return text


def site(value: object) -> str:
    """A host, perhaps with a port, from any usual spelling: `*.Example.org`, `https://example.org/`."""
    import ada_url  # noqa: PLC0415

    text = re.sub(r"^(\w+://)?\*?\.?", lambda start: start[1] or "http://", line(value))
    with contextlib.suppress(ValueError):
        url = ada_url.URL(text)
        if url.pathname in ("", "/") and not (url.search or url.username) and re.fullmatch(r"[\w.:\[\]-]+", url.host):
            return url.host.removesuffix(".")
    raise ValueError("is not a site such as example.org, with no path")


def resolution(value: object) -> str:
    name, _, address = line(value).lower().partition(":")
    try:
        return f"{name}:{ipaddress.ip_address(address.strip('[]'))}"
    except ValueError:
        raise ValueError("is not HOST:ADDRESS, such as *.example.org:192.0.2.1") from None


def suffix(value: object) -> str:
    import ada_url  # noqa: PLC0415

    try:
        name = ada_url.idna_to_ascii(re.sub(r"^\*?\.", "", line(value))).decode().removesuffix(".")
    except ValueError:
        name = ""
    if not re.fullmatch(r"([a-z0-9_-]+\.)*[a-z][a-z0-9-]*", name):
        raise ValueError("is not the end of a host name, such as ac.uk")
    return name


def name_server(value: object) -> str:
    """As HOST:PORT. dig's `@HOST` and dnsmasq's `HOST#PORT` are understood too."""
    text = line(value).lower().removeprefix("@")
    text = re.sub(r"^([0-9a-f]*:[0-9a-f]*:[0-9a-f:.]*)(?=#|$)", r"[\1]", text)
    match = re.fullmatch(r"([a-z0-9_.-]+|\[[0-9a-f:.]+\])(?:[:#]([0-9]{1,5}))?", text)
    if not match or match[1].isdigit() or not 0 < int(match[2] or 53) < 65536:
        raise ValueError("is not HOST or HOST:PORT, such as 192.0.2.53 or [::1]:5353")
    return f"{match[1]}:{int(match[2] or 53)}"


def header(value: object) -> str:
    match = _HEADER.fullmatch(line(value))
    if not match:
        raise ValueError("is not 'Name: value'")
    if match[1].lower() in FRAMING_HEADERS - {"expect"}:  # Saved settings may have that one.
        raise ValueError(f"sets {match[1]}, which belongs to the connection")
    return f"{match[1]}: {secret(match[2])}"


def form_fields(value: object) -> object:
    if isinstance(value, dict):
        value = [f"{name}={text}" for name, text in value.items()]
    return several(_form_field)(value)


def _form_field(value: object) -> str:
    name, equals, text = line(value).partition("=")
    if not (name and equals):
        raise ValueError("is not NAME=VALUE")
    return f"{name}={text and secret(text)}"


def secret(value: object) -> str:
    """A credential, or where it comes from: `env:NAME` or `file:PATH`."""
    if isinstance(value, tuple | list):
        raise ValueError('is not one text; write a user and a password as "USER:PASSWORD"')
    text = line(value)
    return f"file:{path(text[5:])}" if text.startswith("file:") else text


def proxy(value: object) -> str:
    text = secret(value)
    scheme, separator, _ = text.partition("://")
    if separator and scheme.lower() not in ("http", "https", "socks4", "socks4a", "socks5", "socks5h"):
        raise ValueError("is not an http, https, socks4 or socks5 URL")
    return text


def several(parse: Parser, *, commas: bool = False) -> Parser:
    def parse_all(value: object) -> tuple[object, ...]:
        if isinstance(value, dict):
            value = [f"{name}: {text}" for name, text in value.items()]
        items = list(value) if isinstance(value, Iterable) and not isinstance(value, str) else [value]
        if commas:
            items = [part for item in items for part in line(item).split(",") if part.strip()]
        return tuple(dict.fromkeys(parse(item) for item in items))

    return parse_all
