"""Words as numbers. A stem is hashed into a fixed range, which bounds all that is counted for each."""

import re
import unicodedata
import zlib
from collections.abc import Iterable
from functools import lru_cache

RANGE = 1 << 20

_UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff"  # Thai, Japanese and Chinese are read in pairs of letters.
_WORD = f"(?=([{_UNSPACED}]{{2}}))|([^\\W_{_UNSPACED}]{{1,40}})"  # Slow to compile, so left until it is needed.
_COMMON = frozenset(
    re.findall(
        r"\w+",
        "a about all also an and any are as at be been but by can do does each for from has have he her his how i if "
        "in into is it its may more must no not of on one only or other our s she should so some such t than that "
        "the their then there these they this those to was we were what when which who will with would you your",
    )
)


def terms_of(text: str) -> list[int]:
    """In order, without numbers and the commonest English words."""
    words = (pair or word for pair, word in re.findall(_WORD, unicodedata.normalize("NFKC", text).casefold()))
    return [_term(word) for word in words if word not in _COMMON and not word.isdigit()]


def marked(kind: str, terms: Iterable[object]) -> list[int]:
    """Numbers for the terms in one role, such as in a URL, that differ from their numbers in any other."""
    return [_number(f"{kind} {term}") for term in terms]


@lru_cache(maxsize=65536)
def _term(word: str) -> int:
    import snowballstemmer  # noqa: PLC0415

    return _number(snowballstemmer.stemmer("english").stemWord(word))


def _number(text: str) -> int:
    return zlib.crc32(text.encode(errors="replace")) % RANGE
