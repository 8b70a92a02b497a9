"""Where an export goes."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from rorqual.model.errors import UsageError
from rorqual.store.drafts import draft_of


@contextmanager
def output(path: Path | None) -> Iterator[TextIO]:
    if path is None:
        yield sys.stdout
        return
    with draft_of(checked(path)) as draft, draft.open("w", encoding="utf-8", newline="") as file:
        yield file


def checked(path: Path) -> Path:
    if not path.parent.is_dir():
        raise UsageError(f"Cannot write {path}: there is no folder {path.parent}.")
    return path
