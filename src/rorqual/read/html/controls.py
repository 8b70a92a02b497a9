"""What HTML says of forms and their controls, whether they were read from tags or from a tree."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from rorqual.read import encoding

BUTTONS = ("submit", "image", "reset", "button")
SUBMITTERS = ("submit", "image")
_INPUT_TYPES = {
    *("hidden", "search", "tel", "url", "email", "password", "date", "month", "week", "time", "datetime-local"),
    *("number", "range", "color", "checkbox", "radio", "file", *BUTTONS),
}
_FLOAT = r"-?(?:\d+(?:\.\d+)?|\.\d+)(?:[eE][+-]?\d{1,2})?"
_MONTH = r"\d{4,}-(?:0[1-9]|1[0-2])"
_DATE = rf"{_MONTH}-(?:0[1-9]|[12]\d|3[01])"
_TIME = r"(?:[01]\d|2[0-3]):[0-5]\d(?::[0-5]\d(?:\.\d{1,3})?)?"
_SPELLINGS = {
    "number": _FLOAT,
    "month": _MONTH,
    "week": r"\d{4,}-W(?:0[1-9]|[1-4]\d|5[0-3])",
    "date": _DATE,
    "time": _TIME,
    "datetime-local": rf"{_DATE}[T ]{_TIME}",
}


class SelectOption(NamedTuple):
    value: str
    label: str
    is_selected: bool
    is_disabled: bool


def kind_of(tag: str, attributes: Mapping[str, str]) -> str:
    """The type of an input or a button, or else the tag's name."""
    named = attributes.get("type", "").lower()
    if tag == "button":
        return named if named in ("reset", "button") else "submit"
    if tag == "input":
        return named if named in _INPUT_TYPES else "text"
    return tag


def form_encoding(form: Mapping[str, str], page_encoding: str) -> str:
    """Browsers also take commas between the labels, which the standard does not."""
    name = page_encoding
    if "accept-charset" in form:
        labels = form["accept-charset"].replace(",", " ").split()
        name = next(filter(None, map(encoding.encoding_named, labels)), page_encoding)
    return encoding.UTF8 if name in ("UTF-16LE", "UTF-16BE", "replacement") else name


def selected(select: Mapping[str, str], options: list[SelectOption]) -> list[str]:
    """What a `select` with these attributes sends if it is left alone."""
    chosen = [option for option in options if option.is_selected]
    if "multiple" not in select:
        is_drop_down = (whole(select.get("size", "")) or 1) <= 1
        chosen = chosen[-1:] or [option for option in options if is_drop_down and not option.is_disabled][:1]
    return [option.value for option in chosen if not option.is_disabled]


def typed_value(kind: str, attributes: Mapping[str, str]) -> str:
    """What an input that is typed into holds at first (HTML, "value sanitization algorithm")."""
    value = re.sub("[\r\n]", "", attributes.get("value", ""))
    if kind == "range":
        return _slider_value(attributes)
    if kind == "color":
        return value.lower() if re.fullmatch("#[0-9a-fA-F]{6}", value) else "#000000"
    if kind in _SPELLINGS:
        return value.replace(" ", "T") if re.fullmatch(_SPELLINGS[kind], value, re.ASCII) else ""
    return value.strip("\t\f ") if kind in ("url", "email") else value


def _slider_value(attributes: Mapping[str, str]) -> str:
    def number(name: str, default: float) -> float:
        text = attributes.get(name, "")
        return float(text) if len(text) < 30 and re.fullmatch(_FLOAT, text, re.ASCII) else default

    least = number("min", 0)
    most = max(least, number("max", 100))
    value = min(max(number("value", (least + most) / 2), least), most)
    if attributes.get("step", "").lower() != "any":
        step = max(number("step", 1), 0) or 1
        start = number("min", number("value", 0))
        # The small addend keeps a value halfway between two steps from being rounded down by a binary fraction.
        value = start + ((value - start) / step + 0.5 + 1e-9) // 1 * step
        value -= step if value > most + step * 1e-9 else 0
    return f"{value:.15g}"


def whole(text: str) -> int | None:
    return int(text) if re.fullmatch("-?[0-9]{1,9}", text) else None


def collapsed(text: str) -> str:
    """Only ASCII white space counts in an option, so a no-break space is sent as it is."""
    return re.sub(r"[\t\n\f\r ]+", " ", text).strip(" ")
