"""What the dashboard keeps in a collection's folder: limits, a schedule, removed seeds, a password."""

import json
import os
from pathlib import Path
from typing import Any, NamedTuple

from rorqual.model.errors import StorageError
from rorqual.store import privacy
from rorqual.store.folder import Folder, storage_errors


class Choices(NamedTuple):
    limits: dict[str, Any] = {}  # noqa: RUF012
    limits_call: int = -1  # A later call was started elsewhere, and has limits of its own.
    changed_in_call: int = -1  # That call has older settings than the collection.
    user: str = ""
    interval: str = "never"
    scheduled_at: float = 0.0
    next_recrawl: float | None = None
    removed_seeds: list[str] = []  # noqa: RUF012


def load(folder: Folder) -> Choices:
    with storage_errors(folder):
        try:
            return Choices(**json.loads(folder.dashboard.read_bytes()))
        except FileNotFoundError:
            return Choices()
        except (ValueError, TypeError):
            raise StorageError(f"{folder.dashboard} is damaged; delete it, and set limits and schedule anew.") from None


def update(folder: Folder, **changes: Any) -> None:
    choices = load(folder)
    if (changed := choices._replace(**changes)) != choices:
        _write(
            folder, folder.dashboard, json.dumps(changed._asdict()), 0o600 if privacy.is_private(folder.path) else 0o666
        )


def note_removed_seeds(folder: Folder, urls: list[str]) -> None:
    """The archive has every seed that was ever given, so a rebuild would bring these back."""
    update(folder, removed_seeds=urls)


def kept_login(folder: Folder) -> str | None:
    with storage_errors(folder):
        return folder.kept_login.read_text("utf-8") if folder.kept_login.exists() else None


def keep_login(folder: Folder, auth: str | None) -> None:
    """It has a file of its own, which no copy or export takes along. None removes that."""
    if auth:
        _write(folder, folder.kept_login, auth, 0o600)
        return
    with storage_errors(folder):
        folder.kept_login.unlink(missing_ok=True)


def _write(folder: Folder, path: Path, text: str, mode: int) -> None:
    draft = folder.path / f".rorqual-{os.urandom(6).hex()}"
    with storage_errors(folder):
        privacy.make_folder(folder.path)
        try:
            with os.fdopen(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode), "w", encoding="utf-8") as file:
                file.write(text)
                file.flush()
                os.fsync(file.fileno())
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)
