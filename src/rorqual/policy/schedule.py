"""When a scheduled recrawl is next due. Times are seconds since 1970."""

import calendar
import itertools
from datetime import UTC, datetime

_SECONDS = {"hourly": 3600, "daily": 86400, "weekly": 7 * 86400}
INTERVALS = (*_SECONDS, "monthly")


def next_time(interval: str, start: float, now: float) -> float:
    """The first time after `now` that is whole intervals after `start`. So those that were missed are not made up."""
    if seconds := _SECONDS.get(interval):
        return start + seconds * (max(0.0, now - start) // seconds + 1)
    times = (_months_later(start, months) for months in itertools.count(1))
    return next(time for time in times if time > now)


def _months_later(start: float, months: int) -> float:
    """The 31st stands for the last day of a shorter month."""
    moment = datetime.fromtimestamp(start, UTC)
    year, month = divmod(12 * moment.year + moment.month - 1 + months, 12)
    day = min(moment.day, calendar.monthrange(year, month + 1)[1])
    return moment.replace(year=year, month=month + 1, day=day).timestamp()
