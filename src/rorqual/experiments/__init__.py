"""Experiments that run the product's own policies on webs whose truth is known.

Each module has `run(variation) -> Findings`. The lab supplies the webs and the scoring, and knows nothing of the
policies. An experiment may use any package but `cli`, `web` and `discovery`.
"""

from pathlib import Path
from typing import NamedTuple

from rorqual.model.errors import UsageError

EXPERIMENTS = {
    "freshness": "the revisit policies, on pages that change by known rates",
    "orders": "how soon each crawl order gathers PageRank",
    "focus": "a focused crawl against breadth-first",
    "epochs": "the stored graph against the true one, as a web changes",
}


class Variation(NamedTuple):
    """What the user may vary. None leaves it to the experiment."""

    seed: int = 1
    pages: int | None = None
    site: Path | None = None  # A folder of HTML files, in place of the synthetic web.
    parts: tuple[str, ...] = ()  # Of that site, each as FILE or FILE=WORDS.

    def pages_within(self, least: int, most: int, *, default: int) -> int:
        pages = self.pages or default
        if not least <= pages <= most:
            raise UsageError(f"--pages: this experiment takes from {least:,} to {most:,}.")
        return pages
