"""Where an export goes."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from rorqual.model.errors import UsageError


@contextmanager
def output(path: Path | None) -> Iterator[TextIO]:
    """A file appears whole or not at all, so a failed export destroys no earlier one."""
    if path is None:
        yield sys.stdout
        return
    if not path.parent.is_dir():
        raise UsageError(f"Cannot write {path}: there is no folder {path.parent}.")
    is_special = path.is_symlink() or (path.exists() and not path.is_file())
    draft = path if is_special else path.with_name(f".{path.name}.part")
    try:
        with draft.open("w", encoding="utf-8", newline="") as file:
            yield file
        if not is_special:
            draft.replace(path)
    finally:
        if not is_special:
            draft.unlink(missing_ok=True)
