"""A folder's listing: MLSD (RFC 3659), or LIST as Unix and DOS servers write it."""

import re
from collections.abc import Iterator

from rorqual.model.regex import lazy_regex
from rorqual.policy.schemes import escaped, path_of, without_dots
from rorqual.read.protocols.listing import Line, Listing, decoded, lines_of

_LONGEST_LINE = 4096
_FACTS = re.compile(rb"((?:[^\s=;]++=[^;]*+;)++) (.+)")
_KIND = re.compile(rb"(?:^|;)type=([^;:]*):?([^;]*)", re.IGNORECASE)
# Owners and groups may be missing or have spaces, so the name is found by the size and date before it.
_UNIX = lazy_regex(
    rb"([-dl])[-a-zA-Z]{9}.{0,200}?\d +"
    rb"(?:(?:[^\s\d]{3,12} +\d{1,2}|\d{1,2}\.? +[^\s\d]{3,12}) +(?:\d{1,2}:\d\d(?::\d\d \d{4})?|\d{4})"
    rb"|\d{4}-\d\d-\d\d \d\d:\d\d) (.+)"
)
_DOS = re.compile(rb"\d{2,4}[-/]\d\d[-/]\d{2,4} +\d\d?:\d\d ?(?:[AP]M)? +(?:(<DIR>|<JUNCTION>) +|[\d,]+ )(.+)")


def listing(url: str, body: bytes) -> Listing:
    return Listing(f"Index of /{decoded(path_of(url))}", _lines(url, body))


def _lines(url: str, body: bytes) -> Iterator[Line]:
    folder = path_of(url)
    for line in lines_of(body):
        name, is_folder, target = _entry(line) if len(line) < _LONGEST_LINE else (b"", False, b"")
        name = name.rstrip(b"/").rpartition(b"/")[2]  # Some servers list whole paths.
        if name in (b"", b".", b".."):
            continue
        leads_up = target and folder.startswith(without_dots((b"" if target[:1] == b"/" else folder) + target + b"/"))
        yield decoded(name), None if leads_up else url + escaped(name) + "/" * is_folder


def _entry(line: bytes) -> tuple[bytes, bool, bytes]:
    """The name, empty if there is none; whether it is a folder; and a symbolic link's target."""
    if facts := _FACTS.match(line):
        stated = _KIND.search(facts[1])
        kind, target = (stated[1].lower(), stated[2]) if stated else (b"file", b"")
        is_wanted = kind in (b"file", b"dir", b"os.unix=slink", b"os.unix=symlink")
        return facts[2] if is_wanted else b"", kind == b"dir", target
    if unix := _UNIX.match(line):
        name, _, target = unix[2].partition(b" -> ") if unix[1] == b"l" else (unix[2], b"", b"")
        return name, unix[1] == b"d", target
    dos = _DOS.match(line)
    return (dos[2], bool(dos[1]), b"") if dos else (b"", False, b"")
