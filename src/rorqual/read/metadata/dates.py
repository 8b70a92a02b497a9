"""Dates as people and templates write them, in ISO 8601. One that can be read in two ways is not read at all."""

import contextlib
import re
import unicodedata
from datetime import UTC, date, datetime, time
from functools import lru_cache
from typing import TYPE_CHECKING, NamedTuple

from rorqual.model.regex import lazy_regex

if TYPE_CHECKING:
    from babel import Locale

LONGEST = 200

# What unset fields of databases, spreadsheets, ZIP files and operating systems print as, in any time zone.
_PLACEHOLDERS = (
    *("1600-12-31", "1601-01-01", "1753-01-01", "1899-12-3", "1900-01-01", "1904-01-01", "1969-12-31", "1970-01-01"),
    *("1979-12-31", "1980-01-01"),
)
_YEARS = range(1450, 2099)
# Many pages declare no language, or their template's.
_COMMON_LANGUAGES = ("en", "de", "fr", "es", "pt", "it", "nl", "ru")
# Those of RFC 5322, and others that have one meaning.
_ZONES = {
    **dict.fromkeys(("z", "ut", "utc", "gmt"), "Z"),
    **dict.fromkeys(("cet", "mez"), "+01:00"),
    **dict.fromkeys(("cest", "mesz"), "+02:00"),
    **dict.fromkeys(("est", "cdt"), "-05:00"),
    **dict.fromkeys(("mst", "pdt"), "-07:00"),
    "edt": "-04:00",
    "mdt": "-06:00",
    "pst": "-08:00",
    "jst": "+09:00",
}

_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th|er|o)?"
_NAME = r"(?P<name>[^\W\d_][^\s\d.,/-]{1,14})\.?"
_YEAR = r"(?P<year>\d{4})(?!\d)"
_ANY_YEAR = re.compile(_YEAR)
_GAP = r"(?:\.? (?:de |del |of )?|[./-]|, ?)"
_SPELLINGS = [
    lazy_regex(rf"(?<!\d){spelling}")
    for spelling in (
        rf"{_YEAR}(?:[-/:]|\. ?| ?[年년] ?)(?P<month>\d\d?)(?:[-/:]|\. ?| ?[月월] ?)(?P<day>\d\d?)(?!\d) ?[日일]?",
        rf"{_DAY}{_GAP}{_NAME}{_GAP}{_YEAR}",
        rf"\b{_NAME}[ -]{_DAY}(?: \d\d:\d\d:\d\d(?: [a-z]{{3,4}})?)?{_GAP}{_YEAR}",
        rf"{_YEAR}{_GAP}{_NAME}{_GAP}{_DAY}(?![\d:])",
        rf"(?<!\d\.)(?P<first>\d\d?)(?P<mark>[-/.]) ?(?P<second>\d\d?)(?P=mark) ?{_YEAR}",
    )
]
_TIME = lazy_regex(
    r"(?:t|[^\d]{0,8}?)(?P<hour>\d\d?)[:h](?P<minute>\d\d)(?::(?P<second>\d\d)(?:[.,]\d+)?)?(?!\d)"
    r"(?: ?(?P<half>[ap])\.?m\b\.?)?"
    r"(?: ?(?:gmt|utc)? ?(?P<sign>[+-])(?P<hours>[01]?\d)(?:[:']?(?P<minutes>[0-5]\d))?(?!\d)"
    r"| ?(?P<zone>[a-z]{1,4})\b)?"
)
_COMPACT = re.compile(r"(?:d:)?(\d{4})([01]\d)([0-3]\d)(?:t?(\d\d)(\d\d)(\d\d)?(?!\d)(.*))?")  # PDF's is one.
_UNIX_TIME = re.compile(r"(1\d{9})(?:\d{3}|\.\d+)?")
_PERIOD = re.compile(rf"(?:{_NAME},? |(?P<before>\d\d?)/)?{_YEAR}(?:[-/](?P<month>\d\d?))?")


class FoundDate(NamedTuple):
    iso: str
    start: int
    end: int


def folded(text: str) -> str:
    """As `find_date` needs it."""
    return " ".join(unicodedata.normalize("NFKC", text[:LONGEST]).lower().split())


def iso_date(value: str, language: str = "") -> str | None:
    """Of a value that is meant to be a date. It is as precise as the value, and has the zone that the value names."""
    text = folded(value)
    if unix := _UNIX_TIME.fullmatch(text):
        text = datetime.fromtimestamp(int(unix[1]), UTC).isoformat().lower().replace("+00:00", "z")
    elif compact := _COMPACT.fullmatch(text):
        year, month, day, hour, minute, second, zone = compact.groups()
        text = f"{year}-{month}-{day}" + (f"t{hour}:{minute}:{second or '00'}{zone}" if hour else "")
    elif period := _PERIOD.fullmatch(text):
        return _period(period, language)
    found = find_date(text, language)
    return found.iso if found else None


def find_date(text: str, language: str) -> FoundDate | None:
    """The first whole date in a text."""
    if not _ANY_YEAR.search(text):
        return None
    matches = (match for spelling in _SPELLINGS for match in spelling.finditer(text))
    for match in sorted(matches, key=re.Match.start):
        if day := _day(match, language):
            clock = _TIME.match(text, match.end())
            return FoundDate(day + (_time(clock) if clock else ""), match.start(), (clock or match).end())
    return None


def _period(match: re.Match[str], language: str) -> str | None:
    year = match["year"]
    if int(year) not in _YEARS or match[0] in ("1970", "1970-01"):
        return None
    if match[0] == year:
        return year
    month = _month(match["name"], language) if match["name"] else int(match["before"] or match["month"])
    return f"{year}-{month:02}" if 1 <= month <= 12 else None


def _day(match: re.Match[str], language: str) -> str | None:
    parts = match.groupdict()
    if "mark" in parts:
        day, month = _day_and_month(int(parts["first"]), int(parts["second"]), parts["mark"], language)
    else:
        day = int(parts["day"])
        month = _month(parts["name"], language) if "name" in parts else int(parts["month"])
    try:
        found = date(int(parts["year"]), month, day)
    except ValueError:
        return None
    return str(found) if found.year in _YEARS and not str(found).startswith(_PLACEHOLDERS) else None


def _day_and_month(first: int, second: int, mark: str, language: str) -> tuple[int, int]:
    """Zeros if either could be the month. English has both orders, whatever region a template declares."""
    if first == second or max(first, second) > 12:
        return max(first, second), min(first, second)
    if language == "en":
        return 0, 0
    locale = _locale(language)
    is_day_first = mark == "." or (locale is not None and locale.date_formats["short"].pattern.startswith("d"))
    return (first, second) if is_day_first else (0, 0)


def _time(match: re.Match[str]) -> str:
    hour = int(match["hour"])
    if match["half"] and hour <= 12:
        hour = hour % 12 + (12 if match["half"] == "p" else 0)
    try:
        clock = time(hour, int(match["minute"]), int(match["second"] or 0))
    except ValueError:
        return ""
    if match["sign"]:
        return f"T{clock}{match['sign']}{int(match['hours']):02}:{match['minutes'] or '00'}"
    return f"T{clock}{_ZONES.get(match['zone'], '')}"


def _month(name: str, language: str) -> int:
    """Zero if it is no month's name."""
    numbers = (_months(each).get(name) for each in (language, *_COMMON_LANGUAGES))
    return next(filter(None, numbers), 0)


@lru_cache(maxsize=256)
def _months(language: str) -> dict[str, int]:
    locale = _locale(language)
    if locale is None:
        return {}
    forms = [
        locale.months[context][width] for context in ("format", "stand-alone") for width in ("wide", "abbreviated")
    ]
    names = {folded(name).rstrip("."): number for form in forms for number, name in form.items()}
    return names | {"sept": 9, "mrz": 3, "maerz": 3, "jänner": 1}


@lru_cache(maxsize=256)
def _locale(language: str) -> "Locale | None":
    if language.isascii() and language.isalpha():  # It becomes the name of a file.
        import babel  # noqa: PLC0415

        with contextlib.suppress(babel.UnknownLocaleError, ValueError):
            return babel.Locale(language)
    return None
