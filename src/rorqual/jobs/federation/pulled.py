"""What a pull reports, and an import of SOIF too."""

import time
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

SOIF = "soif:"  # Begins the name of a source that is a file.


@dataclass
class Pulled:
    """What one source brought. `refused` is outside its sites or forgotten. With an `error`, the rest still holds."""

    source: str
    added: int = 0
    updated: int = 0
    removed: int = 0
    refused: int = 0
    invalid: int = 0
    bytes: int = 0
    elapsed: float = 0.0
    error: str | None = None

    def count(self, counts: Mapping[str, int], started: float) -> Self:
        vars(self).update(counts, elapsed=round(time.monotonic() - started, 3))
        return self
