"""What in a response is a credential, and the response's fields without it.

A field that hands out a credential is blanked, whatever it holds. Anywhere else a value is replaced only if it is
known to be one, since a cookie may as well hold a language, a user's name or the page last seen.
"""

import base64
import re
from collections.abc import Callable, Collection, Iterable, Iterator
from functools import cache, lru_cache
from html.entities import html5
from typing import NamedTuple
from urllib.parse import quote, unquote

from rorqual.model.secrets import is_harmless, is_secret_field
from rorqual.model.settings import Settings

_SHORTEST = 5
_SHORTEST_TOKEN = 8
_LONG_PHRASE = 12
_LONG_TOKEN = 16

_FIELD = re.compile(r"^[ \t]*([\w!#$%&'*+.^`|~-]+)[ \t]*:(.*(?:\n[ \t].*)*)", re.MULTILINE | re.ASCII)
_SUGGESTS_SECRET = re.compile(
    r"sess|sid\b|token|auth(?!or\b)|jwt|csrf|xsrf|secret|passw|ticket|remember|login|logged|identity|cookie"
    r"|(?:api|access|^x).?key|^key$"
)
# The name ends in the word, so it is the session itself, and not its start or its theme.
_NAMES_SECRET = re.compile(
    r"(?:sess(?:ion)?(?:.?id)?|sid|token|auth(?:orization)?|jwt|csrf|xsrf|secret|passw(?:or)?d|ticket|key)$"
)
_SUGGESTS_A_CHOICE = re.compile(r"last|recent|view|seen|current|active|select|project|commit|rev|version|build|cart")
_JWT = re.compile(r"eyJ[\w-]+\.[\w-]+\.[\w-]{8,}", re.ASCII)
_JSON_STRING = re.compile(r'"([\w-]{1,60})"\s{0,20}:\s{0,20}"([^"\s]{8,4000})"', re.ASCII)
_MOST_JSON_STRINGS = 200
_NAMES_ACCESS = re.compile(r"(?:access|refresh|id|auth|bearer|session)[_-]?token", re.IGNORECASE)
_UUID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.IGNORECASE)
_PIECE = re.compile(rf"[\w-]{{{_LONG_TOKEN},}}", re.ASCII)
_WORD = re.compile(r"[a-z]{1,15}\d{0,4}|[A-Z][a-z]{1,14}\d{0,4}|[A-Z]{1,5}\d{0,4}|\d{0,6}")
_DATE_OR_PATH = re.compile(r"\d{4}-\d\d-\d\d[T ][\d:.,+Z-]+|/[a-z]+/[^+=]*")
_SUGGESTS_OTHER = re.compile(
    r"(?:user|name|mail|url|uri|path|redirect|time|expires|expiry|consent|scopes|authenticate)$"
)
# The crawl or a replay reads these, so they lose a token and no more.
_NEEDED = re.compile(
    r"content-.*|access-control-.*|transfer-encoding|location|link|refresh|etag|last-modified|date|expires|vary"
    r"|cache-control|retry-after|x-robots-tag|accept-ranges"
)
_COOKIE_FIELDS = ("set-cookie", "set-cookie2")
_COOKIE = re.compile(r'\s*([^=;,\s"]+)\s*=\s*("[^"]*"|[^;]*)')
# Nothing after a comma is taken for part of an attribute, as it may be a second cookie.
_ATTRIBUTE = re.compile(
    r";\s*((?:secure|httponly|partitioned)(?=\s*(?:;|$))|(?:domain|path|max-age|samesite)=[^;,\s]*"
    r"|expires=\w+, ?[\w -]+ [\d:]+(?: GMT)?)",
    re.IGNORECASE,
)


class Secret(NamedTuple):
    value: str  # It stands for bytes, one character each.
    is_token: bool  # Sure enough to be a credential that it is taken out of a page's text and links.
    source: str | None = None  # The setting that holds it, if the user gave it.


# The ways in which a page may write a value. A mark names one by its number, so only add to the end.
SPELLINGS: tuple[Callable[[str], str], ...] = (
    str,
    lambda value: quote(value, safe="", encoding="latin-1"),
    lambda value: quote(value, encoding="latin-1"),
    lambda value: re.sub("%..", lambda escape: escape[0].lower(), quote(value, safe="", encoding="latin-1")),
    lambda value: unquote(value, "latin-1"),
    lambda value: quote(quote(value, safe="", encoding="latin-1")),  # In a URL inside a URL.
    lambda value: quote(quote(value, encoding="latin-1"), safe=""),
)


def secret_named(name: str, value: str, *, is_guarded: bool, source: str | None = None) -> Iterator[Secret]:
    """A cookie's or a field's value, if it is long enough to be recognised. `is_guarded` if it is kept from scripts."""
    value = value.strip().strip('"')
    if len(value) < _SHORTEST:
        return
    name = name.lower()
    plain = unquote(value)
    if _NAMES_SECRET.search(name):
        is_token = _is_random(plain) or len(value) >= _LONG_PHRASE or any(map(str.isdigit, value))
    elif _suggests_secret(name):
        is_token = _is_random(plain)
    else:
        is_token = is_guarded and len(value) >= _LONG_TOKEN and _is_random(plain) and not _may_be_an_id(name, plain)
    is_token = is_token and _is_opaque(value)
    yield Secret(value, is_token, source)
    # A page may show a token without what the cookie wraps it in, such as JSON, a signature or a server's name.
    parts = _JWT.findall(plain)
    if is_token and _suggests_secret(name):
        pieces = _PIECE.findall(_JWT.sub(" ", plain))
        parts += [piece for piece in pieces if _is_random(piece) and not _UUID.fullmatch(piece)]
    for number, part in enumerate(parts):
        if part != value or not is_token:
            yield Secret(part, is_token=True, source=source and f"{source} part {number}")


def secrets_of_password(password: str, source: str | None = None) -> Iterator[Secret]:
    """A long one is no chance phrase of a page, whatever it is made of."""
    value = password.encode(errors="replace").decode("latin-1")
    for secret in secret_named("password", value, is_guarded=True, source=source):
        yield secret._replace(
            is_token=secret.is_token or len(secret.value) >= _LONG_TOKEN or _is_opaque(value.replace(" ", ""))
        )


def tokens_in_json(text: str, *, answers_password: bool) -> Iterator[Secret]:
    """Those that an API hands out. In any other answer, only an unmistakable name or form tells one from data."""
    for name, value in _JSON_STRING.findall(text)[:_MOST_JSON_STRINGS]:
        is_named = _NAMES_SECRET.search(name.lower()) if answers_password else _NAMES_ACCESS.fullmatch(name)
        if is_named or _JWT.fullmatch(value):
            yield from secret_named(name, value.replace("\\/", "/"), is_guarded=True)


def token_of(name: str, value: str) -> Secret | None:
    """The value of a login form's hidden field, if it is a token and not a setting or a page's name."""
    name = re.sub("(?i)(?:nonce|tok)$", "token", name)
    secrets = secret_named(name, value.encode().decode("latin-1"), is_guarded=any(map(str.isdigit, value)))
    return next((secret for secret in secrets if secret.is_token), None)


def without_values(text: str, values: Iterable[str]) -> str:
    """For a message that quotes a server."""
    for value in sorted(set(filter(None, values)), key=len, reverse=True):
        text = text.replace(value, "(redacted)")
    return text


def given_secrets(settings: Settings) -> Iterator[Secret]:
    """Those of --auth, --login-field, --header and --proxy, here and in each site's section."""
    for site, section in [("", vars(settings)), *settings.sites.items()]:
        if auth := section.get("auth"):
            yield from _of_login(auth, f"{site} auth")
        for field in filter(is_secret_field, section.get("login_field", ())):
            name, _, value = field.encode().decode("latin-1").partition("=")
            yield from secret_named("secret", value, is_guarded=True, source=f"{site} field {name}")
        if login := (section.get("proxy") or "").rpartition("@")[0].split("://", 1)[-1]:
            yield from _of_login(unquote(login), f"{site} proxy")
        for header in section.get("header", ()):
            if not is_harmless(header):
                name, _, value = header.encode().decode("latin-1").partition(":")
                yield from _of_field(name.lower(), value, f"{site} header {name}")


def secrets_in(fields: str, credential_fields: Collection[str] = ()) -> Iterator[Secret]:
    """What these header lines hand out."""
    for field in _FIELD.finditer(fields):
        name = field[1].lower()
        if name in _COOKIE_FIELDS:
            if cookie := _COOKIE.match(field[2]):
                yield from secret_named(cookie[1], cookie[2], is_guarded="httponly" in field[2].lower())
        elif _hands_out(name, credential_fields):
            yield from _of_field(name, field[2], None)


def blanked(
    fields: str, credential_fields: Collection[str] = (), known: Iterable[Secret] = ()
) -> tuple[str, list[str]]:
    """The header lines without the values that hand out a credential or repeat one, and the names of those changed."""
    values = {spell(secret.value) for secret in known for spell in SPELLINGS}
    names = []

    def blank(field: re.Match[str]) -> str:
        name = field[1].lower()
        value = field[2].strip()
        is_echo = not _NEEDED.fullmatch(name) and any(each in value for each in values)
        if not (value and (is_echo or _hands_out(name, credential_fields))):
            return field[0]
        kept = _without_value(value) if name in _COOKIE_FIELDS else ""
        if kept != value:
            names.append(name)
        return f"{field[1]}: {kept}" + "\r" * field[0].endswith("\r")

    return _FIELD.sub(blank, fields), list(dict.fromkeys(names))


@lru_cache(maxsize=1024)
def pattern_of(spelt: str) -> re.Pattern[bytes]:
    """Finds it also where HTML, JSON or a script escapes any of its signs."""
    return re.compile("".join(map(_escapes, spelt)).encode("latin-1"))


@cache
def _escapes(character: str) -> str:
    if character.isascii() and character.isalnum():
        return character
    code = ord(character)
    named = [re.escape(f"&{name}") for name, meaning in html5.items() if meaning == character and name.endswith(";")]
    numeric = rf"(?i:&#x0*{code:x};|&#0*{code};|\\u{code:04x}|\\x{code:02x})"
    plain = r"\\?" + re.escape(character)
    return f"(?:{'|'.join([*named, numeric, plain])})"


def without_fields(head: str, names: Collection[str]) -> str:
    whole_line = re.compile(_FIELD.pattern + r"\n", _FIELD.flags)
    return whole_line.sub(lambda field: "" if field[1].lower() in names else field[0], head)


def _without_value(header: str) -> str:
    """A cookie's name and attributes say what the site did, and open nothing."""
    cookie = _COOKIE.match(header)
    if cookie is None:
        return ""
    # In `dG9rZW4gb2YgQW5uIQ==`, what looks like a name is the value of a cookie that has none.
    is_nameless = len(cookie[1]) >= _LONG_TOKEN and not cookie[2].strip("= ")
    return "; ".join(["=" if is_nameless else f"{cookie[1]}=", *_ATTRIBUTE.findall(header, cookie.end())])


def _hands_out(name: str, credential_fields: Collection[str]) -> bool:
    return not _NEEDED.fullmatch(name) and (name in credential_fields or _suggests_secret(name))


def _suggests_secret(name: str) -> bool:
    name = name.lower()
    return bool(_SUGGESTS_SECRET.search(name)) and not _SUGGESTS_OTHER.search(name)


def _is_random(value: str) -> bool:
    """False of what a page has its own reasons to show: words, a date, a slug, a path, an address."""
    if not value.isascii() or _DATE_OR_PATH.fullmatch(value):
        return False
    return not all(map(_WORD.fullmatch, re.split(r"[-_./@:+,|]", value)))


def _may_be_an_id(name: str, value: str) -> bool:
    """Of something on the site, whose URL has it too."""
    return bool(_UUID.fullmatch(value) or _SUGGESTS_A_CHOICE.search(name))


def _is_opaque(value: str) -> bool:
    """Whether it cannot be a word, a number or an address, which a page has its own reasons to show."""
    plain = unquote(value)
    if len(value) < _SHORTEST_TOKEN or " " in value or "://" in plain or re.fullmatch(r"/[a-z0-9/._?&=-]*", plain):
        return False
    return len(value) >= _LONG_TOKEN or not (value.isalpha() or value.isdigit())


def _of_field(name: str, value: str, source: str | None) -> Iterator[Secret]:
    if name == "cookie":
        for pair in value.split(";"):
            key, _, content = pair.strip().partition("=")
            yield from secret_named(key, content, is_guarded=True, source=source and f"{source} {key}")
    else:
        last_word = value.strip().rpartition(" ")[2]  # After a scheme, such as Bearer.
        yield from secret_named(name, last_word, is_guarded=True, source=source)


def _of_login(login: str, source: str) -> Iterator[Secret]:
    encoded = base64.b64encode(login.encode()).decode()
    password = login.partition(":")[2]
    login = login.encode().decode("latin-1")
    yield Secret(encoded, len(encoded) >= _SHORTEST_TOKEN, f"{source} encoded")
    if password:
        yield Secret(login, len(login) >= _SHORTEST_TOKEN, source)
        yield from secrets_of_password(password, f"{source} password")
