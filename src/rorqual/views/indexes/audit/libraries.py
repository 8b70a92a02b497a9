"""Script libraries that should no longer be served, known by their opening comment, their code or their URL."""

import itertools
import re
from collections.abc import Iterator
from typing import NamedTuple

MAX_SCRIPT_SIZE = 2 * 2**20  # So much of a script is looked at.

_BANNER_SIZE = 2000
_BOOTSTRAP_2 = "Bootstrap.js by @fat & @mdo"  # Its minified builds name no version.
_VERSION = r"(\d{1,3}\.\d{1,3}\.\d{1,3})"


class _Library(NamedTuple):
    name: str
    in_url: str
    banner: str  # What comes just before the version.
    faults: tuple[tuple[str, str, str], ...]  # From which version, before which, and what is wrong.
    # For builds whose opening comment has no version: a word of the code, and the places where it states its version.
    mark: str = ""
    in_code: tuple[str, ...] = ()


# Not every advisory: only enough of them to cover each version that has one.
_LIBRARIES = (
    _Library("jQuery UI", "jquery[-.]?ui", "jQuery UI - v", (("1.0.0", "1.13.2", "CVE-2022-31160"),)),
    _Library("jQuery", "jquery", "jQuery (?:JavaScript Library )?v", (("1.0.3", "3.5.0", "CVE-2020-11023"),)),
    _Library(
        "Bootstrap",
        "(?:twitter-)?bootstrap",
        r"[Bb]ootstrap(?:(?:-|: )\w++\.js|\.js)? v",
        (
            ("1.0.0", "3.0.0", "no more fixes"),
            ("3.0.0", "3.4.1", "CVE-2019-8331"),
            ("3.4.1", "4.0.0", "no more fixes"),
            ("4.0.0", "4.3.1", "CVE-2019-8331"),
        ),
    ),
    _Library("AngularJS", r"angular(?:\.?js)?", "AngularJS v", (("1.0.0", "2.0.0", "no more fixes"),)),
    _Library("Vue", "vue", r"Vue\.js v", (("1.0.0", "3.0.0", "no more fixes"),)),
    _Library(
        "Lodash",
        r"lodash(?:\.js)?",
        "[Ll]o-?[dD]ash ",
        (("0.1.0", "4.17.21", "CVE-2021-23337"), ("4.17.21", "4.18.0", "CVE-2026-2950")),
        "__wrapped__",
        (
            rf"VERSION = '{_VERSION}';\s++/\*\* (?:Used as the size|Error message)",
            rf'\.VERSION="{_VERSION}",[\w$]++\(\[?"(?:bind|pop)\b',
            rf'="{_VERSION}",[\w$]++=(?:200,[\w$]++="(?:Unsupported core-js|Expected a f)|"Expected a f)',
        ),
    ),
    _Library(
        "Underscore",
        r"underscore(?:\.js)?",
        r"Underscore\.js ",
        (("1.3.2", "1.12.1", "CVE-2021-23358"), ("1.12.1", "1.13.8", "CVE-2026-27601")),
        "templateSettings",
        (rf'\.VERSION="{_VERSION}";var [\w$]++=[\w$]++\.each=',),
    ),
    _Library(
        "Moment",
        r"moment(?:\.js)?",
        r"moment\.js\s+//!? version : ",
        (("1.0.1", "2.29.2", "CVE-2022-24785"), ("2.29.2", "2.29.4", "CVE-2022-31129")),
        "_isAMomentObject",
        (rf"""\.version ?= ?["']{_VERSION}["'][,;][\s\S]{{0,100}}?\.fn\s*+=""",),
    ),
    _Library(
        "Handlebars",
        r"handlebars(?:\.js)?",
        "handlebars v",
        (("1.0.0", "4.7.7", "CVE-2021-23369"), ("4.7.7", "4.7.9", "CVE-2026-33937")),
    ),
)


def is_script(url: str, content_type: str | None) -> bool:
    return "script" in content_type if content_type else url.partition("?")[0].endswith(".js")


def outdated(url: str, text: str = "") -> str | None:
    """What is wrong with the script at a URL. Its text counts for more than its name."""
    versions = list(_stated_in(text)) or list(_named_in(url))
    if not versions and _BOOTSTRAP_2 in text[:_BANNER_SIZE]:
        return "Bootstrap 2: no more fixes"
    return next(filter(None, itertools.starmap(_fault, versions)), None)


def _stated_in(text: str) -> Iterator[tuple[_Library, str]]:
    """A bundle may hold several libraries."""
    for library in _LIBRARIES:
        found = re.search(rf"(?m)(?:^|[*!/]|@license)[ \t]{{0,8}}{library.banner}{_VERSION}", text[:_BANNER_SIZE])
        if not found and library.mark in text:
            found = next(filter(None, (re.search(place, text) for place in library.in_code)), None)
        if found:
            yield library, found[1]


def _named_in(url: str) -> Iterator[tuple[_Library, str]]:
    for library in _LIBRARIES:
        # A plug-in may lie in the library's folder, so the file must bear its name too.
        is_own_file = re.search(
            rf"/(?:{library.in_url})(?:[-@.]v?[\d.]++)?[.-]?(?:(?:slim|min|bundle|with-locales)\.)*js(?:\?|$)", url
        )
        if is_own_file and (found := re.search(rf"/(?:{library.in_url})[-@/.]v?{_VERSION}", url)):
            yield library, found[1]


def _fault(library: _Library, version: str) -> str | None:
    for first, fixed, fault in library.faults:
        if _numbers(first) <= _numbers(version) < _numbers(fixed):
            return f"{library.name} {version}: {fault}" + (f", fixed in {fixed}" if fault.startswith("CVE") else "")
    return None


def _numbers(version: str) -> list[int]:
    return [int(part) for part in version.split(".")]
