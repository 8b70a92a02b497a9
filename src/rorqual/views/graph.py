"""The link graph at one time."""

from array import array

from rorqual.policy.pagerank import pagerank
from rorqual.views.page import Source
from rorqual.views.pages import Selection, link_rows


def page_ranks(source: Source, at: float | None = None) -> dict[str, float]:
    numbers: dict[str, int] = {}
    sources, targets = array("q"), array("q")
    for link in link_rows(source, Selection(at=at), with_text=False):
        if link.kind in ("link", "redirect"):
            sources.append(numbers.setdefault(link.source, len(numbers)))
            targets.append(numbers.setdefault(link.target, len(numbers)))
    return dict(zip(numbers, pagerank(len(numbers), sources, targets).tolist(), strict=True))
