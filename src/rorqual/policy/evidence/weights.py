"""How much one sample tells about its shape."""

import re
from typing import NamedTuple

from rorqual.policy.evidence.likeness import Likeness
from rorqual.policy.evidence.machinery import DOUBTFUL, SURE, Shape

# A shape's words only decide how many samples it takes.
_NAMES_A_VIEW = re.compile(
    r"print|druck|impr|sort|order|reply|quote|share|login|amp\b|mobile|skin|theme|highlight|format"
)
_NAMES_CONTENT = re.compile(r"tab=|review|comment|answer|question|discuss|talk|full|photo|gallery|video|file|attach")


class Marks(NamedTuple):
    """What the site says of a suspect. A `noindex` that all subjects have too does not count."""

    noindex: bool
    other: bool  # A canonical link to the subject, or `rel=nofollow` on the link to the suspect.


def weight_of(likeness: Likeness, marks: Marks, shape: Shape) -> int | None:
    """How surely a sample is a view: 0 if that cannot be told yet, and None if it is a page in its own right."""
    words = shape.name.lower()
    is_plausible = any(marks) or not shape.is_widespread or likeness == Likeness.PRINT
    is_sure = marks.noindex or _NAMES_A_VIEW.search(words) or (is_plausible and not _NAMES_CONTENT.search(words))
    if likeness in (Likeness.REDIRECT, Likeness.PRINT, Likeness.COPY, Likeness.SAME):
        return SURE if is_sure else DOUBTFUL
    if likeness == Likeness.BLANK:
        return SURE if is_sure and any(marks) else DOUBTFUL
    if likeness != Likeness.CONTENT and (marks.noindex or (marks.other and likeness == Likeness.ROWS)):
        # The short documents of a members' area look the same, but they are all under one path.
        return (SURE if is_sure else DOUBTFUL) if shape.is_widespread else 0
    return None
