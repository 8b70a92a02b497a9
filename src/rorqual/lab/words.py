"""Made-up prose, the same for the same key."""

import random

_SYLLABLES = [consonant + vowel for consonant in "bdgklprtvz" for vowel in "aeiou"]
_VOCABULARY = [first + second + end for first in _SYLLABLES for second in _SYLLABLES for end in ("", "n", "l")]


def prose(key: object, length: int = 60) -> str:
    return " ".join(random.Random(str(key)).choices(_VOCABULARY, k=length))
