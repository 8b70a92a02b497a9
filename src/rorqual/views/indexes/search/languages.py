"""A document's language, and the stemmer for it."""

import re
from collections import Counter
from functools import cache, lru_cache

from tantivy import Filter, TextAnalyzer, TextAnalyzerBuilder, Tokenizer

from rorqual.views.indexes.search.words import NO_STEMMER

_WITH_STOP_WORDS = {
    "en": "english", "de": "german", "fr": "french", "es": "spanish", "it": "italian", "pt": "portuguese",
    "nl": "dutch", "sv": "swedish", "da": "danish", "no": "norwegian", "fi": "finnish", "hu": "hungarian",
    "ru": "russian",
}  # fmt: skip
_STEMMERS = _WITH_STOP_WORDS | {
    "ar": "arabic", "el": "greek", "ro": "romanian", "ta": "tamil", "tr": "turkish", "nb": "norwegian",
    "nn": "norwegian", "ja": "english", "ko": "english", "zh": "english",  # For the Latin words among theirs.
}  # fmt: skip
# The share of a text's letters that decides. Japanese comes before Chinese, whose letters it also uses.
_SCRIPTS = (
    ("ja", "[\u3040-\u30ff]", 0.05), ("ko", "[\uac00-\ud7a3]", 0.15), ("zh", "[\u4e00-\u9fff]", 0.15),
    ("el", "[\u0370-\u03ff]", 0.4), ("ar", "[\u0620-\u064a]", 0.4), ("ta", "[\u0b80-\u0bff]", 0.4),
    ("th", "[\u0e00-\u0e7f]", 0.4), ("ru", "[\u0410-\u044f]", 0.4),
)  # fmt: skip
# tantivy's list for English has 33 words, and none of those that questions are made of.
_ENGLISH_STOP_WORDS = frozenset(re.findall(r"\w+", """
    a about after all also am an and another any are aren as at be because been before being both but by can cannot
    could d did didn do does doesn doing don each else every for from had has have he her here him his how i if in into
    is isn it its just ll lot lots m many may me might more most much must my no nor not of on one only or other our
    out over own please re s she should so some someone something such t than that the their them then there these
    they this those to too up us ve very was we were what when whenever where whether which while who whom whose why
    will with without won would you your
"""))  # fmt: skip
_TAG = re.compile(r"(?!und\b|zxx\b|mul\b)[a-z]{2,3}(?:-[a-z0-9]{1,8})*\b")
_SAMPLE = 1200
_LONGEST_STOP_WORD = 6


def tag_of(declared: str | None) -> str | None:
    """`en_GB` gives `en-gb`."""
    tag = _TAG.match((declared or "").strip().lower().replace("_", "-"))
    return tag[0] if tag else None


def stemmer_for(tag: str | None) -> str:
    return _STEMMERS.get(tag.partition("-")[0], NO_STEMMER) if tag else "english"


def is_stop_word(word: str, stemmer: str) -> bool:
    """`what's` is one, as both its parts are."""
    parts = re.findall(r"[\w+#]+", word.lower())
    if stemmer == "english":
        return _ENGLISH_STOP_WORDS.issuperset(parts)
    tags = [tag for tag, name in _WITH_STOP_WORDS.items() if name == stemmer]
    return any(not any(map(_stop_filter(tag).analyze, parts)) for tag in tags)


def guess(text: str) -> str | None:
    """By its script, or else by its commonest words."""
    sample = text[:_SAMPLE].lower()
    if len(sample.encode()) > 1.2 * len(sample):
        letters = sum(map(str.isalpha, sample))
        for tag, script, share in _SCRIPTS:
            if len(re.findall(script, sample)) > share * letters:
                return tag
    words = {word for word in sample.split() if len(word) <= _LONGEST_STOP_WORD}
    votes = Counter(tag for word in words for tag in _languages_with(word))
    votes["en"] *= 1.5  # type: ignore[assignment]  # Its list is by far the shortest.
    best = max(_WITH_STOP_WORDS, key=votes.__getitem__)
    return best if votes[best] >= max(2, len(words) / 12) else None


@lru_cache(maxsize=50_000)
def _languages_with(word: str) -> tuple[str, ...]:
    is_telling = word.isalpha() and len(word) > 1
    return tuple(tag for tag in _WITH_STOP_WORDS if not _stop_filter(tag).analyze(word)) if is_telling else ()


@cache
def _stop_filter(tag: str) -> TextAnalyzer:
    return TextAnalyzerBuilder(Tokenizer.raw()).filter(Filter.stopword(_WITH_STOP_WORDS[tag])).build()
