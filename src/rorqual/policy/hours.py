"""The hours of the day in which a watch may fetch, by the local clock."""

import re
from datetime import datetime, time, timedelta
from typing import NamedTuple, Self

from rorqual.model.errors import UsageError

_TIME = r"\s*(\d{1,2})(?:[:.h](\d\d))?\s*([ap]m)?\s*"


class Hours(NamedTuple):
    start: time
    end: time

    @classmethod
    def parse(cls, text: str) -> Self:
        match = re.fullmatch(f"{_TIME}(?:-|\u2013|to){_TIME}", text.lower())
        ends = [_time(*match.groups()[at : at + 3]) for at in (0, 3)] if match else [None, None]
        if ends[0] is None or ends[1] is None:
            raise UsageError(f"--hours: {text!r} is not a span of the day such as 22-6 or 09:30-17:00.")
        return cls(ends[0], ends[1])

    def window(self, now: datetime) -> tuple[datetime, datetime]:
        """The span that `now` is in, or else the next."""
        for days in (-1, 0, 1):
            day = now.date() + timedelta(days)
            end = datetime.combine(day + timedelta(self.end <= self.start), self.end)
            if now < end:
                break
        return datetime.combine(day, self.start), end


def _time(hours: str, minutes: str | None, half: str | None) -> time | None:
    hour = int(hours)
    minute = int(minutes or 0)
    if minute > 59 or not (1 <= hour <= 12 if half else hour * 60 + minute <= 24 * 60):
        return None
    return time(hour % 12 + 12 * (half == "pm") if half else hour % 24, minute)
