"""The lines that a site repeats from page to page, as a sample of its stored pages shows."""

import math
import zlib
from collections import Counter
from collections.abc import Callable, Iterator
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

from rorqual.model.errors import StorageError
from rorqual.model.http import HTML_TYPES
from rorqual.model.outcomes import WHOLE
from rorqual.model.records import CONTENT_STATUSES, Logged
from rorqual.model.request_key import is_custom
from rorqual.policy.evidence import suspicions
from rorqual.policy.urls import host_of, target_of
from rorqual.store.archive.reader import DamagedRecord
from rorqual.store.catalog import Catalog
from rorqual.views.pages.history import Viewpoint, is_tried, up_to

_CANDIDATES = 120  # The first pages by path, so that a site of any size costs the same.
_LEAST_FOLDER = 30  # Pages. A smaller folder is judged with its whole host, or samples would double the work.
_FIRST_SAMPLES = 6  # Most sites repeat nothing, and so many show that.
_SAMPLES = 14
_LEAST_WITNESSES = 4
_LONGEST_LINE = 2000  # Characters.
_REMEMBERED = 1000

Lines = frozenset[str]


class _Repeated(NamedTuple):
    lines: Lines = Lines()
    margin: float = math.inf  # With fewer samples than this changed, the lines would be the same.


class Repeats:
    """As the collection was at the cursor `end`. `text_of` gives a capture's main text, by that page alone."""

    def __init__(self, catalog: Catalog, text_of: Callable[[Logged], str], end: int) -> None:
        self.end = end
        self._catalog = catalog
        self._text_of = text_of
        self._in_folder = lru_cache(_REMEMBERED)(self._find)

    def around(self, url: str) -> Lines:
        """Those of its top folder, such as `/blog/`, which may have a template of its own."""
        return self._of(url).lines

    def is_firm(self, url: str, lost_pages: int) -> bool:
        """Whether they were the same while the site had so many pages more, any of which may have been a sample."""
        return lost_pages < self._of(url).margin

    def _of(self, url: str) -> _Repeated:
        folder, slash, _ = target_of(url).partition("?")[0][1:].partition("/")
        return self._in_folder(host_of(url), f"/{folder}/" if slash else "/")

    def _find(self, host: str, folder: str) -> _Repeated:
        candidates = list(islice(self._pages_in(host, folder), _CANDIDATES))
        if folder != "/" and len(candidates) < _LEAST_FOLDER:
            return self._in_folder(host, "/")
        if len(candidates) < _LEAST_WITNESSES - 1:
            return _Repeated()
        candidates.sort(key=lambda logged: zlib.crc32(target_of(logged.capture.url).encode()))
        samples = self._lines_of(candidates[:_FIRST_SAMPLES])
        if sum(map(len, samples)) == len(Lines().union(*samples)):
            return _Repeated()
        return _common(samples + self._lines_of(candidates[_FIRST_SAMPLES:_SAMPLES]))

    def _pages_in(self, host: str, folder: str) -> Iterator[Logged]:
        viewpoint = Viewpoint()
        for batch in self._catalog.urls.pages_under(host, folder, _CANDIDATES):
            entries = [each for each in batch if is_tried(each) and not suspicions.view_of(each.detail)]
            heads = [entry.capture or 0 for entry in entries if not is_custom(entry.url)]
            histories = self._catalog.captures.histories(
                heads, lambda so_far: viewpoint.is_enough(up_to(self.end, so_far))
            )
            for head in heads:
                version = viewpoint.version(up_to(self.end, histories.get(head, [])))
                if version and _is_whole_page(version.logged):
                    yield version.logged

    def _lines_of(self, pages: list[Logged]) -> list[Lines]:
        found = []
        for logged in pages:
            try:
                lines = self._text_of(logged).split("\n")
            except Exception as error:
                if isinstance(error, StorageError) and not isinstance(error, DamagedRecord):
                    raise
                continue  # One bad page must not cost the others their text. Whoever reads it itself is told.
            found.append(Lines(" ".join(line.split()) for line in lines if 0 < len(line) <= _LONGEST_LINE))
        return found


def _is_whole_page(logged: Logged) -> bool:
    capture = logged.capture
    is_whole = capture.status in CONTENT_STATUSES and capture.outcome in WHOLE
    return is_whole and capture.content_type in HTML_TYPES and capture.warc is not None


def _common(samples: list[Lines]) -> _Repeated:
    """Copies of one page are no evidence, so a witness must have a long line that no other sample has."""
    from rorqual.read.text.repeated import is_long  # noqa: PLC0415

    counts = Counter(line for lines in samples for line in lines)
    witnesses = [lines for lines in samples if any(counts[line] == 1 and is_long(line) for line in lines)]
    least = max(_LEAST_WITNESSES, len(witnesses) / 2)
    counts = Counter(line for lines in witnesses for line in lines)
    lines = Lines(line for line, count in counts.items() if count >= least)
    # One that falls short by 1 is repeated after one change, and one that just suffices is then no longer.
    gaps = (count - least + 1 if count >= least else least - count for count in counts.values() if count > 1)
    return _Repeated(lines, min(gaps, default=math.inf))
