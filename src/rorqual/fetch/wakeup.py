"""How another thread ends the loop's wait for the network."""

import contextlib
import os


class Wakeup:
    def __init__(self) -> None:
        self.descriptor, self._writer = os.pipe()  # Readable from `set` until `clear`.
        os.set_blocking(self._writer, False)

    def set(self) -> None:
        with contextlib.suppress(BlockingIOError):
            os.write(self._writer, b".")

    def clear(self) -> None:
        os.read(self.descriptor, 1 << 16)
