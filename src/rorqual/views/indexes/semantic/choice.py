"""The model that a collection is searched with. It is noted outside `indexes/`, so that it outlasts a purge."""

import json
import os
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from rorqual.store import privacy
from rorqual.store.folder import Folder
from rorqual.views.indexes.semantic.layout import has_model

DEFAULT_MODEL = "Xenova/all-MiniLM-L6-v2"


class ModelChoice(NamedTuple):
    name: str  # On Hugging Face, or else the same as `folder`.
    folder: str  # Where its files are.
    is_built: bool = False  # Whether an index has ever been completed with it.


def saved_choice(folder: Folder) -> ModelChoice | None:
    try:
        saved = ModelChoice(**json.loads(folder.model_choice.read_bytes()))
    except (OSError, ValueError, TypeError):
        return None
    return ModelChoice(str(saved.name), str(saved.folder), bool(saved.is_built))


def ready_model(folder: Folder) -> str | None:
    """The name of the one that can be used without a download or a first build."""
    choice = saved_choice(folder)
    return choice.name if choice and choice.is_built and has_model(Path(choice.folder)) else None


def save_choice(folder: Folder, choice: ModelChoice) -> bool:
    """False if the collection cannot be written to."""
    draft = folder.path / f".rorqual-{os.urandom(6).hex()}"
    with suppress(OSError):
        try:
            with open(draft, "x", opener=privacy.opener) as file:
                print(json.dumps(choice._asdict()), file=file, flush=True)
                os.fsync(file.fileno())
            draft.replace(folder.model_choice)
            return True
        finally:
            draft.unlink(missing_ok=True)
    return False
