"""Reading a form's fields as people fill them in."""

import re
from collections.abc import Iterable

# A URL may hold a comma or a space, but not one of these and then another URL's start.
# A run of spaces is tried only from its first, or a long one would take quadratic time.
_BETWEEN_ADDRESSES = re.compile(r"[,;]?(?<!\s)\s++(?=<?(?:https?://|www\.))", re.IGNORECASE)
_BETWEEN_PATTERNS = re.compile(r"""[,;]\s+(?=["'“]?(?:[/*]|https?://))""")
_QUOTED = re.compile(r"""["'“](.+)["'”]""")
_GROUPED = re.compile(r"(?<![\d.,])[1-9]\d{0,2}(?:[,'\s]\d{3})+(?!\d)")
_DECIMAL_COMMA = re.compile(r"(?<=\d),(?=\d)")


def lines_of(text: str) -> list[str]:
    return [line for each in re.split("[\r\n]+", text) if (line := each.strip())]


def addresses_in(lines: Iterable[str]) -> list[str]:
    """Several may share a line, and mail programs put each in angle brackets."""
    parts = (part for line in lines for part in _BETWEEN_ADDRESSES.split(line))
    return [part[1:-1] if part.startswith("<") and part.endswith(">") else part for part in parts]


def patterns_in(lines: Iterable[str]) -> list[str]:
    """Several may share a line, each perhaps in quotes. A regular expression is taken as it is."""
    parts = (part for line in lines for part in ([line] if line.startswith("re:") else _BETWEEN_PATTERNS.split(line)))
    return [quoted[1] if (quoted := _QUOTED.fullmatch(part)) else part for part in parts]


def plain_amount(text: str) -> str:
    """`1 000 pages` is `1000`, and `1,5 GB` is `1.5 GB`."""
    text = _GROUPED.sub(lambda number: re.sub(r"\D", "", number[0]), text)
    return re.sub(r"(?i)(?<=[\d ])(?:pages?|links?)$", "", _DECIMAL_COMMA.sub(".", text)).strip()
