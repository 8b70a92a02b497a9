"""The host names in a DNS zone file (RFC 1035, section 5).

dnspython splits it into tokens. Its zone reader is not used, as that refuses a whole file for one record of an
unknown type or a missing SOA, and keeps every signature in memory.
"""

import re
from collections.abc import Iterator
from pathlib import PurePath
from typing import NamedTuple

import ada_url

from rorqual.model.errors import UsageError
from rorqual.policy.scope import is_public_suffix

_TTL_OR_CLASS = r"\d[\dsmhdw]*+|IN|CH|HS|CLASS\d+"
_SIGN = re.compile(
    rf"^(?:\$(?:ORIGIN|TTL|INCLUDE|GENERATE)\s|[^\s;#,]*+[ \t]++(?:(?:{_TTL_OR_CLASS})[ \t]++){{0,2}}"
    r"(?:SOA[ \t]++\S++[ \t]++\S++\s++[(\d]|A[ \t]++\d++\.\d++\.\d++\.\d|AAAA[ \t]++[\da-f]*+:"
    r"|(?:NS|CNAME)[ \t]++[\w.@-]++[ \t]*+(?:;|$)))",
    re.IGNORECASE | re.MULTILINE,
)
_IS_TTL_OR_CLASS = re.compile(_TTL_OR_CLASS, re.IGNORECASE).fullmatch
_FILE_NAME = re.compile(r"db\.([\w-]+\.[\w.-]+)|([\w-]+\.[\w.-]+)\.(?:zone|db|hosts)(?:\.txt)?", re.IGNORECASE)
_LEADING_TO_HOSTS = {"A", "AAAA", "CNAME", "NS", "SOA", "HTTPS", "ALIAS", "ANAME"}


class Zone(NamedTuple):
    names: list[str]
    aliases: dict[str, str]
    notes: list[str]


def is_zone(text: str) -> bool:
    return bool(_SIGN.search(text[:100_000]))


def read(text: str, source: str, origin: str | None) -> Zone:
    reader = _ZoneReader(source, origin)
    for number, words in _records(text, source):
        reader.take(number, words)
    return reader.zone()


class _ZoneReader:
    def __init__(self, source: str, origin: str | None) -> None:
        self._source = source
        self._origin = _plain(origin) if origin else None
        self._is_origin_guessed = False
        self._owner: str | None = None
        self._apex: str | None = None
        self._names: dict[str, None] = {}
        self._aliases: dict[str, str] = {}
        self._delegated: set[str] = set()
        self._servers: set[str] = set()
        self._notes: dict[str, str] = {}

    def take(self, number: int, words: list[str]) -> None:
        """The first word is empty where the record has the owner of the one before."""
        owner, *rest = words
        if owner.startswith("$"):
            self._obey(number, owner.upper(), rest)
            return
        while rest and _IS_TTL_OR_CLASS(rest[0]):
            del rest[0]
        if len(rest) < 2 or not re.fullmatch(r"[A-Za-z][A-Za-z0-9-]*", rest[0]):
            self._note("bad", number, "is not a record, and was left out like any others of its kind")
            return
        kind = rest[0].upper()
        if kind == "SOA" and self._origin is None and "." in owner:
            self._origin = _plain(owner)
            self._is_origin_guessed = True
        if owner or self._owner is None:
            self._owner = self._absolute(owner or "@", number)
        name = self._owner
        if kind == "SOA":
            self._apex = name
        elif kind == "NS":
            self._delegated.add(name)
            self._servers.add(self._absolute(rest[1], number))
        elif kind == "CNAME":
            self._aliases[name] = self._absolute(rest[1], number)
        if kind in _LEADING_TO_HOSTS:
            self._names[name] = None

    def zone(self) -> Zone:
        cuts = self._delegated - {self._apex or self._origin}
        glue = {name for name in self._servers - cuts if not cuts.isdisjoint(_parents(name))}
        # The top of a registry's zone, such as ac.uk, is not a site.
        tops = {name for name in (self._apex, self._origin) if name and ("." not in name or is_public_suffix(name))}
        names = [name for name in self._names if name not in glue and name not in tops and not name.endswith(".arpa")]
        return Zone(names, self._aliases, list(self._notes.values()))

    def _obey(self, number: int, directive: str, words: list[str]) -> None:
        if directive == "$ORIGIN" and words:
            self._origin = _plain(words[0]) if self._origin is None else self._absolute(words[0], number)
            self._is_origin_guessed = False
        elif directive != "$TTL":
            self._note(directive[:20], number, f"has {directive[:20]}, which is not followed; its names are missing")

    def _absolute(self, word: str, number: int) -> str:
        name = _plain(word)
        if word.endswith("."):
            return name
        if self._origin is None:
            guess = _FILE_NAME.fullmatch(PurePath(self._source).name)
            if guess is None:
                raise UsageError(
                    f"{self._source}, line {number}: {word[:100]!r} is relative, and there is no $ORIGIN before it; "
                    "name the zone with --origin example.org."
                )
            self._origin = _plain(guess[1] or guess[2])
            self._is_origin_guessed = True
            self._note("origin", number, f"has no $ORIGIN before it; {self._origin} was taken from the file's name")
        if word == "@":
            return self._origin
        # Providers' exports leave out both $ORIGIN and the last dot.
        is_whole = self._is_origin_guessed and f".{name}".endswith(f".{self._origin}")
        return name if is_whole or not self._origin else f"{name}.{self._origin}"

    def _note(self, kind: str, number: int, words: str) -> None:
        self._notes.setdefault(kind, f"{self._source}: line {number} {words}.")


def _records(text: str, source: str) -> Iterator[tuple[int, list[str]]]:
    """Each record's line, and its first words."""
    from dns import exception, tokenizer  # noqa: PLC0415

    tokens = tokenizer.Tokenizer(re.sub(r"(?m)^#.*", "", text))
    words: list[str] = []
    number = 1
    while True:
        try:
            token = tokens.get(want_leading=not words)
        except exception.DNSException:
            raise UsageError(f"{source}, line {number}: a quote or a parenthesis has no partner; correct it.") from None
        if not token.is_eol_or_eof():
            if len(words) <= 5:
                words.append("" if token.is_whitespace() else token.value)
            continue
        if any(words):
            yield number, words
        if token.is_eof():
            return
        words = []
        number = tokens.line_number


def _plain(word: str) -> str:
    """In lower case and ASCII, without the last dot."""
    name = word.strip().lower().removesuffix(".")
    return name if name.isascii() else ada_url.idna_to_ascii(name).decode()


def _parents(name: str) -> Iterator[str]:
    return (name[dot.end() :] for dot in re.finditer(r"\.", name[:254]))
