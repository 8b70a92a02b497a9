"""How callbacks are called."""

from dataclasses import dataclass
from typing import Literal

from rorqual.model.errors import UsageError

OnError = Literal["raise", "skip"]

MAX_CALLBACKS = 16


@dataclass(frozen=True)
class CallOptions:
    on_error: OnError = "raise"
    max_callbacks: int = MAX_CALLBACKS  # Async ones that run side by side.

    def __post_init__(self) -> None:
        if self.on_error not in ("raise", "skip"):
            raise UsageError(f'on_error is "raise" or "skip", not {self.on_error!r}.')
        if not isinstance(self.max_callbacks, int) or self.max_callbacks < 1:
            raise UsageError(f"max_callbacks is a whole number, 1 or more, not {self.max_callbacks!r}.")

    @property
    def skips_errors(self) -> bool:
        return self.on_error == "skip"
