"""Parts of URLs and labels that several rules must know alike."""

import re

from rorqual.model.regex import lazy_regex

SCRIPT_ENDING = lazy_regex(r"\.(?:php\d?|aspx?|jspa?|do|action|cgi|pl|py|cfm)$", re.IGNORECASE)
# Parameters that turn the pages of a list: by a number, and by a place in it. Each rule adds those that only it can
# trust, since `from` is a date in a form.
PAGE_NUMBERS = r"\w*page\w*|p|pg|start|offset|skip"
PAGE_CURSORS = "cursor|after"


def has_word(pattern: str, words: str) -> bool:
    return re.search(rf"\b(?:{pattern})\b", words) is not None
