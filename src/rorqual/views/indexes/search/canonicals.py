"""A canonical link claims that two pages are one. Some sites name their home page on every page, so it is checked."""

from rorqual.views.indexes.search.documents import OwnFields
from rorqual.views.pages.words import shingles_of, words_of

_RESEMBLANCE = 0.8


def is_copy(packed: bytes, packed_original: bytes) -> bool:
    """Whether nearly all their text is shared, and one title at most adds to the other, as a print view's does."""
    page = OwnFields.unpacked(packed)
    original = OwnFields.unpacked(packed_original)
    title = set(words_of(page.title or ""))
    original_title = set(words_of(original.title or ""))
    if not (title <= original_title or original_title <= title):
        return False
    ours = set(shingles_of(words_of(page.text)))
    theirs = set(shingles_of(words_of(original.text)))
    return page.text == original.text or len(ours & theirs) > _RESEMBLANCE * len(ours | theirs)
