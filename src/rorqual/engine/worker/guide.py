"""What a worker's order learns from each page, and what the page's links carry to their targets."""

from collections.abc import Mapping

from rorqual.engine.job import Job
from rorqual.model.records import DOCUMENTS, Capture, Entry, Lead, Link, Wording
from rorqual.policy.order import Order, shares
from rorqual.store.catalog import Catalog


class Guide:
    """For a crawl without a topic."""

    def __init__(self, order: Order) -> None:
        self.order = order

    def judge(self, entry: Entry, capture: Capture, wording: Wording) -> Capture:
        """The capture with its relevance."""
        return capture

    def leads(
        self, source: Entry, capture: Capture, links: tuple[Link, ...], wording: Wording | None, *, is_first: bool
    ) -> Mapping[str, Lead]:
        """By target. A page's links may be offered many times, but count only the first."""
        if not (is_first and source.role in DOCUMENTS):
            return {}
        return {url: Lead(share) for url, share in shares(self.order, capture.url, source.score, links).items()}

    def holds_back(self, entry: Entry) -> bool:
        return False

    def save(self) -> None:
        """Inside the transaction of a commit."""

    def refresh(self) -> None:
        """After a commit."""


def guide_for(job: Job, catalog: Catalog) -> Guide:
    if not job.settings.is_focused:
        return Guide(job.order)
    from rorqual.engine.features.focus.hooks import TopicGuide  # Late, as other crawls start faster without it.

    return TopicGuide(job, catalog)
