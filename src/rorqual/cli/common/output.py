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
    """Name each URL that damage has cost, or say that the export is empty. Returns the exit code."""
    for url in damaged:
        common.say(f"Damaged in the archive: {url}", level="warning")
    if damaged:
        common.say(
            f"The export lacks what is damaged of {plural(len(damaged), 'URL')}; "
            "`rorqual verify` lists the records, and `rorqual recrawl --all` fetches the pages anew."
        )
        return common.FINDINGS
    if not count:
        common.say(nothing, level="warning")
    return common.DONE
