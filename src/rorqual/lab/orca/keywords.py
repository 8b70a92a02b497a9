"""Whether a SPARQL text uses a keyword, and does not merely hold the word in an IRI, a string or a name."""

import re
import secrets
from collections.abc import Callable

from pyoxigraph import Store

FEDERATING = re.compile("load|service", re.IGNORECASE)  # The engine would follow these to any host.
_ESCAPED_LETTER = re.compile(r"(\\u00|\\U000000)[4-7][0-9A-Fa-f]")


def lacks_keywords(keywords: re.Pattern[str], text: str, run: Callable[[Store, str], object]) -> bool:
    """True if the words are absent, or if the text still parses with each of them misspelt.

    The engine's own parser decides, on an empty store, since a second one might disagree on where a string ends.
    """
    filler = f"z{secrets.randbelow(1 << 64)}z"  # Unforeseeable, so that the text cannot declare it as a prefix.
    misspelt = keywords.sub(lambda word: word[0][:2] + filler + word[0][2:], _ESCAPED_LETTER.sub(r"\g<1>7A", text))
    try:
        if misspelt != text:
            run(Store(), misspelt)
    except SyntaxError:
        return False
    except (OSError, RuntimeError):
        pass  # It parsed, and failed for want of data.
    return True
