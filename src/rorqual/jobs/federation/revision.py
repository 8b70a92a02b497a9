"""How a URL's history changes when its best claim does."""

import itertools
import math
from collections.abc import Iterator, Sequence

from rorqual.model.records import Capture, Entry, Logged
from rorqual.model.vocabulary import Role
from rorqual.policy.history import WITHDRAWN, is_conclusive, is_present, is_same


class Revision:
    """`logged` is the row that tells the views, or None if the URL stands as it did. `void` captures are to go."""

    def __init__(self, entry: Entry, history: Sequence[Logged], best: Capture | None, sender: str, now: float) -> None:
        """`history` has the newest first, and `sender` is the source whose claim has changed."""
        self.entry = entry
        self.logged = None
        self.kind = "updated"
        since = best.time if best else -math.inf
        shown = _answer(history)
        self.void = [each for each in history if each.capture.source and each.capture.time >= since]
        self._kept = [each for each in history if each not in self.void]
        if best and shown and best.source != sender and (shown.source, shown.time) == (best.source, best.time):
            return
        other = _answer(self._kept)
        # A summary of the very bytes that are in the archive would only hide them.
        if best and (other is None or (other.time < best.time and (other.source or not is_same(other, best)))):
            earlier = next((each.id for each in self._kept if each.capture.time <= best.time), None)
            self.logged = best._replace(previous=earlier)
            if shown is None or is_present(best) != is_present(shown):
                self.kind = "added" if shown is None or is_present(best) else "removed"
        elif other is not shown:
            self.logged = Capture(entry.url, Role.PAGE, now, "forgotten", WITHDRAWN)
            self.kind = "updated" if other else "removed"

    def link(self, logged: Logged) -> Iterator[tuple[int, int | None]]:
        """Bring the URL's row up to date, and yield each capture whose `previous` changes, with the new one."""
        chain = list(self._kept)
        if logged.capture.source:
            place = next((i for i, each in enumerate(chain) if each.id == logged.capture.previous), len(chain))
            chain.insert(place, logged)
        self.entry.capture = chain[0].id if chain else None
        self.entry.status = chain[0].capture.status if chain else None
        for later, earlier in itertools.zip_longest(chain, [each.id for each in chain[1:]]):
            if later.capture.previous != earlier:
                yield later.id, earlier


def _answer(history: Sequence[Logged]) -> Capture | None:
    return next((each.capture for each in history if is_conclusive(each.capture)), None)
