"""Durations, sizes and moments, as people type and read them."""

import contextlib
import math
import re
from datetime import UTC, date, datetime, timedelta
from functools import lru_cache

from rorqual.model.regex import lazy_regex

_NUMBER = r"(\d+(?:\.\d*)?|\.\d+)"
_DURATION_PART = lazy_regex(rf"\s*{_NUMBER}\s*([a-z]*)\s*")
_SIZE = lazy_regex(rf"\s*{_NUMBER}\s*(?:([kmgt])(i?))?(?:b|bytes?)?(?:/s)?\s*")
_SECONDS = {
    spelling: seconds
    for seconds, spellings in {
        0.001: ("ms",),
        1: ("", "s", "sec", "secs", "second", "seconds"),
        60: ("m", "min", "mins", "minute", "minutes"),
        3600: ("h", "hr", "hrs", "hour", "hours"),
        86400: ("d", "day", "days"),
        604800: ("w", "week", "weeks"),
    }.items()
    for spelling in spellings
}
_LARGEST = 2**62  # Fits the catalog's integers.


def parse_duration(value: object) -> float:
    """Seconds, from a number, a timedelta, or text such as `90s` or `1h30m`."""
    if isinstance(value, timedelta):
        value = value.total_seconds()
    if _is_amount(value):
        return float(str(value))
    text = str(value).lower()
    parts = _DURATION_PART.findall(text)
    units = [unit for _, unit in parts]
    whole = parts and not _DURATION_PART.sub("", text) and (len(parts) == 1 or "" not in units)
    if not whole or not _SECONDS.keys() >= set(units):
        raise ValueError("is not a duration such as 0.5, 90s or 2h")
    return float(min(sum(float(number) * _SECONDS[unit] for number, unit in parts), _LARGEST))


def parse_size(value: object) -> int:
    """Bytes, from a number or text such as `2GB` (powers of 1,000) or `2GiB` (of 1,024)."""
    if _is_amount(value):
        return int(float(str(value)))
    match = _SIZE.fullmatch(str(value).lower())
    if not match:
        raise ValueError("is not a size such as 500kB or 2GB")
    number, prefix, binary = match.groups()
    power = "kmgt".index(prefix) + 1 if prefix else 0
    return int(min(float(number) * (1024 if binary else 1000) ** power, _LARGEST))


def parse_moment(value: object) -> float:
    """From a datetime, a date, or ISO 8601; UTC unless it names a zone. A day, month or year stands for its end."""
    text = value.isoformat() if isinstance(value, date) else str(value).strip().upper()
    text = re.sub(r" ?(UTC|GMT)$", "Z", re.sub(r"^(\d{4})[/.](\d\d)[/.]", r"\1-\2-", text))
    try:
        if text == "NOW":
            return datetime.now(UTC).timestamp()
        if whole := re.fullmatch(r"(\d{4})(?:-(\d\d))?", text):
            import calendar  # noqa: PLC0415

            year = int(whole[1])
            month = int(whole[2] or 12)
            text = date(year, month, calendar.monthrange(year, month)[1]).isoformat()
        if re.fullmatch(r"\d{4}-?\d\d-?\d\d", text):
            text += "T23:59:59.999"
        moment = datetime.fromisoformat(re.sub(r"^(\d{8})(\d{6})$", r"\1T\2", text))  # As web archives write it.
        return moment.replace(tzinfo=moment.tzinfo or UTC).astimezone(UTC).timestamp()
    except (ValueError, OverflowError):
        raise ValueError("is not a moment such as 2026-03-01 or 2026-03-01T12:00Z, with the year first") from None


def parse_stated_date(text: str) -> float | None:
    """As a header, a sitemap or a feed gives it."""
    from email.utils import parsedate_to_datetime  # noqa: PLC0415

    for parse in (parse_moment, lambda text: parse_moment(parsedate_to_datetime(text))):
        with contextlib.suppress(ValueError, OverflowError):
            return parse(text)
    return None


def format_moment(timestamp: float, precision: str = "milliseconds") -> str:
    if precision != "milliseconds":
        return datetime.fromtimestamp(timestamp, UTC).isoformat(timespec=precision)[:-6] + "Z"
    second, fraction = divmod(timestamp, 1)
    carry, microseconds = divmod(round(fraction * 1e6), 1_000_000)
    return f"{_whole_second(second + carry)}.{microseconds // 1000:03}Z"


@lru_cache(maxsize=8)  # A crawl dates thousands of records in each.
def _whole_second(timestamp: float) -> str:
    return format_moment(timestamp, "seconds")[:-1]


def format_duration(seconds: float) -> str:
    for unit, length in (("d", 86400), ("h", 3600), ("min", 60)):
        if seconds >= 2 * length:
            return f"{seconds / length:.0f} {unit}"
    return f"{seconds:.0f} s" if seconds >= 10 else f"{round(seconds, 2 if seconds < 1 else 1):g} s"


def format_size(size: float) -> str:
    power = min(int(math.log10(max(size, 1))) // 3, 4)
    return f"{size / 1000**power:.1f}".removesuffix(".0") + " " + ("B", "kB", "MB", "GB", "TB")[power]


def _is_amount(value: object) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool) and 0 <= value <= _LARGEST
