"""From text to index terms: case and accents folded, then stemmed in one language."""

import re
import unicodedata
from collections.abc import Iterable
from functools import cache

from tantivy import Filter, TextAnalyzer, TextAnalyzerBuilder, Tokenizer

NO_STEMMER = "none"
# Thai, Lao, Japanese, Chinese and Korean. Each letter is a term, and a word is found as a phrase of them.
UNSPACED = re.compile("[\u0e00-\u0eff\u3005\u3040-\u30ff\u3400-\u9fff\uac00-\ud7a3\uf900-\ufaff\U00020000-\U0003134f]")
SIGNS = {"++": "plusplus", "#": "sharp"}  # So that C, C++ and C# are three words.

_SIGNED = re.compile(r"(?<=[a-z])\+\+(?![a-z])|(?<=\b[a-z])#(?![a-z0-9])")
# The breve of й stays, as Russian endings depend on it.
_ACCENTS = re.compile("(?<!\u0438)\u0306|[\u0300-\u0305\u0307-\u036f\u00ad\u200c\u200d\u064b-\u0652]")
_SPELT = re.compile(r"(?<!\w)(?!\d)\w{3,40}(?!\w)")
_LONGEST_TERM = 130
_LONGEST_REMEMBERED = 40
_MOST_REMEMBERED = 200_000


def terms_of(text: str, stemmer: str) -> list[str]:
    text = text.lower() if text.isascii() else UNSPACED.sub(r" \g<0> ", without_accents(text))
    if "+" in text or "#" in text:
        text = _SIGNED.sub(lambda sign: SIGNS[sign[0]] + " ", text)
    if stemmer == "spanish":  # Its commonest ending is known to the stemmer only with an accent, or in the plural.
        text = re.sub(r"(?<=[au]cion)\b", "es", text)
    return _analyzer(stemmer).analyze(text)


def without_accents(text: str) -> str:
    return unicodedata.normalize("NFC", _ACCENTS.sub("", unicodedata.normalize("NFKD", text).casefold()))


class Stems(dict[str, str]):
    """Most words of a text have been seen before, and looking one up is far quicker than stemming it."""

    stemmer = NO_STEMMER

    def of(self, words: Iterable[str]) -> str:
        """The terms, with spaces between them."""
        return " ".join(map(self.__getitem__, words))

    def __missing__(self, word: str) -> str:
        terms = " ".join(terms_of(word, self.stemmer))
        if len(word) <= _LONGEST_REMEMBERED:
            self[word] = terms
        return terms


class Spellings(dict[str, str]):
    """Words as they are written, in lower case. A stem is no word to offer."""

    def of(self, words: Iterable[str]) -> str:
        return " ".join(map(self.__getitem__, set(words)))

    def __missing__(self, word: str) -> str:
        spellings = " ".join(_SPELT.findall(UNSPACED.sub(" ", word.lower().replace("\xad", ""))))
        if len(self) > _MOST_REMEMBERED:
            self.clear()
        if len(word) <= _LONGEST_REMEMBERED:
            self[word] = spellings
        return spellings


class Vocabulary:
    """The stems of all languages, in bounded memory."""

    def __init__(self) -> None:
        self._known: dict[str, Stems] = {}
        self.spellings = Spellings()

    def stems(self, stemmer: str) -> Stems:
        if sum(map(len, self._known.values())) > _MOST_REMEMBERED:
            self._known.clear()
        stems = self._known.setdefault(stemmer, Stems())
        stems.stemmer = stemmer
        return stems


@cache
def _analyzer(stemmer: str) -> TextAnalyzer:
    builder = TextAnalyzerBuilder(Tokenizer.simple()).filter(Filter.remove_long(_LONGEST_TERM))
    builder = builder.filter(Filter.ascii_fold())
    return (builder if stemmer == NO_STEMMER else builder.filter(Filter.stemmer(stemmer))).build()
