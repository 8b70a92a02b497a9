"""Times, dates and ages as pages write them, and whether two of them merely follow the times of two fetches."""

import calendar
import re
from datetime import date, timedelta
from typing import NamedTuple

from rorqual.model.regex import lazy_regex

MINUTE = 60
HOUR = 3600
DAY = 86400


class Fetches(NamedTuple):
    """When the two captures were made, in Unix time."""

    old: float
    new: float


# English, German, French, Spanish, Portuguese, Italian, Dutch, Swedish, Polish, Russian, Chinese, Japanese and Korean.
_UNITS = {
    1: r"s|se[ckg]s?|se[ckg][ou]nd\w{0,2}|сек\w{0,4}|秒钟?|초",
    MINUTE: r"m|mins?|minuu?t\w{0,2}|мин\w{0,3}|分[钟鐘]?|분",
    HOUR: r"h|hrs?|hours?|std|stunden?|heures?|horas?|or[ae]|uur|timm\w{1,2}|godz\w{0,3}|час\w{0,2}|小[时時]|時間|시간",
    DAY: r"d|days?|tag(?:en?)?|jours?|d[ií]as?|giorn[oi]|dag(?:en|ar)?|dzień|dni|день|дн\w{1,2}|天|日|일",
    7
    * DAY: r"w|wks?|weeks?|wochen?|semaines?|semanas?|settiman[ae]|weken|veck\w{1,2}|ty[dg]\w{4,5}|недел\w|周|週間?|주",
    30 * DAY: r"mos?|months?|monat\w{0,2}|mois|m[eê]s(?:es|e|i)?|maand\w{0,2}|månad\w{0,2}|miesi\w{2,3}|месяц\w{0,2}"
    r"|[个個ヶか]月|개월",
    365 * DAY: r"y|yrs?|years?|jahr\w{0,2}|ans?|a[ñn]os?|ann[oi]|jaar|år|rok|lata?|года?|лет|年|년",
}
_AGO_BEFORE = r"vor|il y a|hace|há|för"
_AGO_AFTER = r"ago|fa|geleden|sedan|temu|назад|atrás|前|전"
_JUST_NOW = (
    r"(?:just|right) now|(?:a few |a )?(?:moments?|seconds) ago|gerade eben|soeben|à l.instant"
    r"|ahora mismo|agora mesmo|zojuist|только что|刚刚|たった今|방금"
)
_TODAY = r"today|heute|aujourd.hui|hoy|hoje|oggi|vandaag|сегодня"
_YESTERDAY = r"yesterday|gestern|hier|ayer|ontem|ieri|gisteren|вчера"
_ROUGHLY = r"about|over|almost|less than|etwa|environ|около"
_ONE = r"half an?|an?|one|eine[mr]?|un[ae]?|uma?|een"
_MONTHS = (
    *("jan|ene|gen|янв", "f[eé][bv]|фев", "m[aä]a?r|мар", "a[pvb]r|апр", "ma[yig]|mei|ма[йя]", "jun|juin|giu|июн"),
    *("jul|juil|lug|июл", "aug|aoû|ago|авг", "se[pt]|сен", "o[cktu]t|окт", "nov|ноя", "d[eéi][cz]|дек"),
)
_WEEKDAYS = r"mon|tue|wed|thu|fri|sat|sun|dien|mitt|don|frei|sam|son|lun|mar|mer|mié|jeu|jue|ven|vie|sáb|d[io]m"

_END = r"(?![a-zà-ÿа-я])"
_UNIT = "|".join(f"(?:{names}){_END}" for names in _UNITS.values())
_SPAN = rf"(?:\d{{1,4}}(?:[.,]\d{{1,9}})? ?|(?:{_ONE}) )(?:{_UNIT})"
_MONTH = rf"(?:{'|'.join(_MONTHS)})[^\W\d]{{0,7}}\.?"
_DAY = r"\d\d?(?:st|nd|rd|th|er|\.)?"

AGE = (
    rf"(?:{_JUST_NOW}|{_TODAY}|{_YESTERDAY}){_END}(?![\d+/=_-])"
    rf"|(?:(?:{_AGO_BEFORE}) )?(?:(?:{_ROUGHLY}) )?{_SPAN}(?:,? ?(?:and )?{_SPAN}){{0,3}}"
    rf"\.?(?: ?(?:{_AGO_AFTER}){_END})?(?![\da-z+/=_-])"
)
# Every age without a figure has one of these.
AGE_IN_WORDS = rf"{_JUST_NOW}|{_TODAY}|{_YESTERDAY}|(?:{_ONE}) (?:{_UNIT})"
DATE = (
    rf"(?:(?:{_WEEKDAYS})[a-zé]{{0,7}}\.?,? )?"
    rf"(?:\d{{4}}[-/.年]\d\d?[-/.月]\d\d?日?|\d\d?[-/.]\d\d?[-/.](?:\d\d){{1,2}}"
    rf"|{_DAY}[ -](?:de )?{_MONTH}(?:,?[ -](?:de )?\d{{4}})?|{_MONTH} {{1,2}}{_DAY}(?:,? \d{{4}})?)(?![\d:a-su-z])"
)
TIME = r"T?\d\d?:\d\d(?::\d\d(?:[.,]\d{1,9})?)?(?: ?[ap]\.?m\b)?"

# As a server measures its own work.
TIMING = rf"(?<![\d.,:])(?:\d[.,]\d{{2,9}} ?(?:{_UNITS[1]})|\d{{1,4}}(?:[.,]\d{{1,9}})? ?(?:[mµ]s|мс|millis\w+)){_END}"

_AGE = lazy_regex(AGE, re.IGNORECASE)
_DATE = lazy_regex(DATE, re.IGNORECASE)
_TIME = re.compile(TIME, re.IGNORECASE)
_STAMP = re.compile(r"(\D*)(\d{10}(?:\d{3}){0,3}|\d{14})(?:\.\d+)?(\D*)")
_SAYS_AGO = re.compile(rf"^(?:{_AGO_BEFORE}) |(?:{_AGO_AFTER}|{_JUST_NOW})$", re.IGNORECASE)
_PART = lazy_regex(
    rf"(?:(\d+)(?:[.,](\d+))? ?|\b(?:{_ONE}) )(?:{'|'.join(f'({names}){_END}' for names in _UNITS.values())})",
    re.IGNORECASE,
)
_ZONES = (*range(-12 * HOUR, 14 * HOUR + 1, HOUR), *(int(hours * HOUR) for hours in (-3.5, 3.5, 4.5, 5.5, 5.75, 9.5)))
_SKEW = 90  # Seconds by which a server's clock may differ from ours,
_LAG = 5  # and by which the time until it answers may vary.
_LEAST_CHANCE = 0.001  # That an age in weeks, months or years has ticked between two fetches.


def is_time_of_fetch(old: str, new: str, fetches: Fetches) -> bool:
    """Whether each is the time or the date of its fetch, in one time zone."""
    if new.isalpha():
        return False
    if _TIME.fullmatch(old) and _TIME.fullmatch(new):
        precision = 1 if new.count(":") > 1 else MINUTE
        return _are_in_step(_seconds(old) - fetches.old, _seconds(new) - fetches.new, precision, period=12 * HOUR)
    if _DATE.fullmatch(old) and _DATE.fullmatch(new):
        days = ((_day(fetches.old + zone), _day(fetches.new + zone)) for zone in _ZONES)
        return any(first != second and _names(old, first) and _names(new, second) for first, second in days)
    moments = _stamps(old, new)
    return bool(moments and _are_in_step(moments[0] - fetches.old, moments[1] - fetches.new, 1))


def is_offset_from_fetch(old: str, new: str, fetches: Fetches) -> bool:
    """Whether both are timestamps at one distance from their fetches, such as that of an expiry."""
    moments = _stamps(old, new)
    return bool(moments and abs((moments[1] - fetches.new) - (moments[0] - fetches.old)) <= _LAG)


def is_same_age(old: str, new: str, fetches: Fetches, *, stands_alone: bool) -> bool:
    """Whether they are ages of one event, or the time left until one."""
    if fetches.new < fetches.old:
        return is_same_age(new, old, Fetches(fetches.new, fetches.old), stands_alone=stands_alone)
    if not _AGE.fullmatch(old):
        return False
    was, old_unit = _age(old)
    if _DATE.fullmatch(new):  # Past some age, many sites give the date instead.
        return any(_names(new, _day(fetches.old - was + shift)) for shift in (-DAY, 0, DAY))
    if not _AGE.fullmatch(new):
        return False
    now, new_unit = _age(new)
    gap = fetches.new - fetches.old
    precision = max(old_unit, new_unit)
    unit = min(old_unit, new_unit)
    if _SAYS_AGO.search(old) or _SAYS_AGO.search(new):
        could_tick = unit <= DAY or (now >= was and gap >= unit * _LEAST_CHANCE)
        return could_tick and abs(now - was - gap) <= precision + DAY  # A cache may have kept either page for a day.
    # Without "ago" it may as well be a cooking time, so it must have been likely to tick between the fetches.
    if stands_alone:
        return gap >= unit / MINUTE and abs(now - was - gap) <= precision + min(gap, _LAG)
    return gap >= unit / 2 and abs(abs(now - was) - gap) <= precision - unit / 10


def _are_in_step(old_lead: float, new_lead: float, precision: int, period: float = 1e12) -> bool:
    """A lead is how far the time shown is ahead of its fetch."""

    def distance(seconds: float) -> float:
        return min(seconds % period, -seconds % period)

    is_now = any(distance(new_lead + precision / 2 - zone) <= _SKEW for zone in _ZONES)
    return is_now and distance(new_lead - old_lead) <= precision + _LAG


def _seconds(time: str) -> int:
    return sum(int(part) * unit for part, unit in zip(re.findall(r"\d+", time), (HOUR, MINUTE, 1), strict=False))


def _stamps(old: str, new: str) -> tuple[float, float] | None:
    """Unix times down to nanoseconds, or the likes of 20260301100000, with the same letters around both."""
    first = _STAMP.fullmatch(old)
    second = _STAMP.fullmatch(new)
    if first and second and first.group(1, 3) == second.group(1, 3):
        return _moment(first[2]), _moment(second[2])
    return None


def _moment(digits: str) -> float:
    if len(digits) == 14 and digits[0] != "0" and 1 <= int(digits[4:6]) <= 12:
        return calendar.timegm((int(digits[:4]), *(int(digits[at : at + 2]) for at in range(4, 14, 2))))
    return int(digits[:10])


def _day(moment: float) -> date:
    return date(1970, 1, 1) + timedelta(seconds=max(0, moment))


def _names(text: str, day: date) -> bool:
    """In whichever order it has day, month and year."""
    numbers = sorted(map(int, re.findall(r"\d+", text)))
    month = [] if re.search(rf"\b(?:{_MONTHS[day.month - 1]})", text, re.IGNORECASE) else [day.month]
    years = [[day.year], [day.year % 100]] if month else [[day.year], []]
    return any(numbers == sorted([day.day, *month, *year]) for year in years)


def _age(text: str) -> tuple[float, float]:
    """In seconds, with its precision."""
    if re.fullmatch(f"{_TODAY}|({_YESTERDAY})", text, re.IGNORECASE):
        return DAY * bool(re.fullmatch(_YESTERDAY, text, re.IGNORECASE)), DAY
    age = 0.0
    precision = float(MINUTE)
    for whole, fraction, *units in _PART.findall(text):
        unit = next(unit for unit, name in zip(_UNITS, units, strict=True) if name)
        age += float(f"{whole or 1}.{fraction}") * unit
        precision = unit / 10 ** len(fraction)
    return age, precision
