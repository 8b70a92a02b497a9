"""What differs between two pages without being content: the moment of the request, and marks that defeat caches."""

import re
import time
from collections import Counter
from urllib.parse import unquote_plus

from rorqual.model.passages import Passages
from rorqual.policy.evidence.shapes import TOKEN

# Thai, Lao, Burmese, Khmer, Japanese and Chinese have no spaces, so each letter stands for a word.
_UNSPACED = r"\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff"
WORD = re.compile(rf"[^\W{_UNSPACED}]+|\w")

_CLOCK = re.compile(r"(?<![\d:])\d\d?:(\d\d)(?::\d\d(?:\.\d+)?)?(?!\d)")
_DURATION = re.compile(r"\b(?:in|about|took|time:?) ?\d+(?:[.,]\d+ ?(?:s|secs?|seconds)|(?:[.,]\d+)? ?ms)\b")
_CACHE_BUSTER = re.compile(r"[?&](?:(?:_|r|t|ts|cb|rnd|rand|random|nocache|time|timestamp)=[^&]*|0\.\d+$)")


def without_the_moment(text: str, fetched: float) -> str:
    """Without the time at which the page was made, in any time zone, and how long that took."""

    def unless_now(clock: re.Match[str]) -> str:
        minutes_apart = (int(clock[1]) - time.gmtime(fetched).tm_min + 1) % 30
        return "" if minutes_apart <= 2 else clock[0]

    return _DURATION.sub("", _CLOCK.sub(unless_now, text))


def words_of_url(url: str) -> set[str]:
    """A page that merely repeats them says nothing by that."""
    spellings = f"{url} {unquote_plus(url)} {unquote_plus(url).replace('_', ' ')}"
    return set(WORD.findall(spellings.lower()))


def pictures_of(passages: Passages) -> set[str]:
    """A token that most of the page's links carry is the session's, and tells no picture from another."""
    tokens = Counter(token for link in passages.links for token in set(TOKEN.findall(link)))
    sessions = {token for token, count in tokens.items() if count > max(2, len(passages.links) // 2)}
    addresses = (_CACHE_BUSTER.sub("", picture) for picture in passages.pictures)
    return {TOKEN.sub(lambda token: "" if token[0] in sessions else token[0], each) for each in addresses}
