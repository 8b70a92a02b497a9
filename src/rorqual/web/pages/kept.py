"""What the pages that show kept answers share: not waiting long for new ones."""

from collections.abc import Callable

from rorqual.api.collection import Collection
from rorqual.views.indexes.kept import Freshness, KeptAnswers
from rorqual.web.served import Served

_BESIDE_A_CRAWL = 0.15  # Seconds.


def refreshed(served: Served, name: str, answers_of: Callable[[Collection], KeptAnswers]) -> Freshness:
    """Have the answers worked out anew if they are old. If that takes long, it goes on after the request."""
    with served.collection() as collection:
        answers = answers_of(collection)
        found = answers.freshness()
        if found.is_current:
            return found
        patience = _BESIDE_A_CRAWL if found.is_there and found.is_being_written else 2.0
        is_done = served.is_caught_up(name, lambda other: answers_of(other).catch_up(), patience)
        if is_done and not found.is_being_written and not answers.freshness().is_current:
            # What had ended was the job of an earlier request.
            served.is_caught_up(name, lambda other: answers_of(other).catch_up(), patience)
        return answers.freshness()
