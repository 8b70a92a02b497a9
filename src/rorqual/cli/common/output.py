"""Where an export goes, and what is said of how it went."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from rorqual.cli import common
from rorqual.export.tables.row_file import RowFile
from rorqual.model.text import plural
from rorqual.store.output.drafts import draft_of

DAMAGED_SHOWN = 10
DAMAGE_ADVICE = (
    "A WARC file is missing or damaged, and `rorqual verify` says which. "
    "Put it back from a backup, or fetch the pages anew with `rorqual recrawl --all`."
)


@contextmanager
def output(path: Path | None) -> Iterator[TextIO]:
    if path is None:
        yield sys.stdout
        return
    with draft_of(path) as draft, draft.open("w", encoding="utf-8", newline="") as file:
        yield file


def warn_if_misnamed(to: RowFile) -> None:
    if to.is_misnamed:
        common.say(f"{to.path} holds {to.format}, as was asked, though its name says otherwise.", level="warning")


def conclude(count: int, damaged: Sequence[str], nothing: str = "Nothing was selected.") -> int:
    """Name the first URLs that damage has cost, or say that the export is empty. Returns the exit code."""
    for url in damaged[:DAMAGED_SHOWN]:
        common.say(f"Damaged in the archive: {url}", level="warning")
    if len(damaged) > DAMAGED_SHOWN:
        common.say(f"And {len(damaged) - DAMAGED_SHOWN:,} more.", level="warning")
    if damaged:
        common.say(f"The export lacks what is damaged of {plural(len(damaged), 'URL')}. {DAMAGE_ADVICE}")
        return common.FINDINGS
    if not count:
        common.say(nothing, level="warning")
    return common.DONE
