"""The titles that programs give to a file whose author gave it none."""

import re

_PLACEHOLDER = re.compile(
    r"untitled(?: document)?|unknown|none|\(anonymous\)|powerpoint presentation|word document|(?:sheet|slide) ?\d+",
    re.IGNORECASE,
)


def real_title(title: str | None) -> str | None:
    return title if title and not _PLACEHOLDER.fullmatch(title) else None
