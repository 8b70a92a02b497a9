"""What a crawl can do besides following links. Each feature is one folder, behind the interface in `feature.py`.

A feature may use the worker's parts and all below them, but no other feature. Nothing outside its folder imports it:
the list below is its one registration, and the folder's own `feature.py` has its class as `FEATURE`.
"""

from __future__ import annotations

import importlib
from typing import TYPE_CHECKING

from rorqual.engine.features.feature import Feature
from rorqual.model.settings import Settings
from rorqual.store.storage import Storage

if TYPE_CHECKING:
    from rorqual.engine.capture.reading import ExtraReader
    from rorqual.engine.worker.hooks import Hooks
    from rorqual.engine.worker.parts import WorkerParts

_FOLDERS = (
    "data",
    "render",
    "forms",
    "focus",
)
_CLASSES: list[type[Feature]] = [importlib.import_module(f"{__name__}.{name}.feature").FEATURE for name in _FOLDERS]


def features_for(settings: Settings) -> list[Feature]:
    """Those that are off too: one that has just been turned off may have something to undo."""
    return [feature(settings) for feature in _CLASSES]


def extra_readers(settings: Settings, storage: Storage) -> list[ExtraReader]:
    return [reader for feature in features_for(settings) if (reader := feature.reader(storage))]


def hooks_for(parts: WorkerParts) -> list[Hooks]:
    return [hooks for feature in features_for(parts.job.settings) if (hooks := feature.hooks(parts))]
