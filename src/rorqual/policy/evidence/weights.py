"""How much one sample tells about its shape."""

import re
from typing import NamedTuple

from rorqual.policy.evidence.likeness import Likeness
from rorqual.policy.evidence.machinery import DOUBTFUL, SURE, Shape

# A shape's words never drop a page. They only decide how much its samples must show.
_NAMES_A_VIEW = re.compile(
    r"print|druck|impr|sort|order|reply|quote|share|login|amp\b|mobile|skin|theme|highlight|format|export|raw|source"
    r"|histor|diff|compare|rev(?!iew)|oldid|version|blame|annotate|change|recent|info|links|cite|action="
)
_NAMES_CONTENT = re.compile(
    r"tab=|review|comment|answer|question|discuss|talk|full|photo|gallery|video|\bfile|attach"
    r"|member|private|intern|staff"
)


class Marks(NamedTuple):
    """What the site says of a suspect. A `noindex` that all subjects have too does not count."""

    noindex: bool = False
    nofollow: bool = False  # It leads nowhere, so it can be no list that is the way to other pages.
    returns: bool = False  # Its URL gives the subject as a place to return to.
    other: bool = False  # A canonical link to the subject, or `rel=nofollow` on the link to the suspect.


def weight_of(likeness: Likeness, marks: Marks, shape: Shape) -> int | None:
    """How surely a sample is a view: 0 if that cannot be told yet, and None if it is a page in its own right."""
    words = shape.name.lower()
    is_named = _NAMES_A_VIEW.search(words) or marks.returns
    is_marked = marks.noindex or marks.returns or marks.other
    may_be_content = _NAMES_CONTENT.search(words)
    is_dead_end = marks.noindex and marks.nofollow and not may_be_content
    is_plausible = is_marked or not shape.is_widespread or likeness == Likeness.PRINT
    weight = SURE if is_named or (is_plausible and not may_be_content) else DOUBTFUL
    if likeness in (Likeness.REDIRECT, Likeness.PRINT, Likeness.COPY, Likeness.SAME):
        return weight
    if likeness == Likeness.BLANK:  # The next may be a list that is not empty.
        return weight if is_marked and (is_named or is_dead_end) else DOUBTFUL
    if likeness == Likeness.ROWS:
        is_view = is_marked
    elif likeness == Likeness.FIGURES:
        is_view = marks.noindex and bool(is_named or not may_be_content)
    else:  # A member's card looks just like a page's statistics or an old revision.
        is_view = likeness != Likeness.CONTENT and marks.noindex and bool(is_named or is_dead_end)
    if not is_view:
        return None
    return weight if shape.is_widespread else 0  # The documents of a members' area are all under one path.
