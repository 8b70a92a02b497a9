"""Slowing down for a server that answers with errors, and telling that from a few broken pages.

The wait doubles with each error, and halves with each good answer. A broken page counts only at its first try.
"""

BUSY_STATUSES = (429, 503)  # These speak of the server. Any other error may be one page's own.

# Streaks, and levels. The wait is 1/16 s at the first of these, 1 s at the second, and 16 s before the third.
_FAILING = 4
_DOWN = 8
_GIVEN_UP = 13
_WAIT_WHEN_DOWN = 1.0


def is_server_error(status: int) -> bool:
    return 500 <= status < 600 or status == 429


class Backoff:
    def __init__(self) -> None:
        self.errors = 0  # Since the last good answer or check.
        self._streak = 0  # Errors in a row that count.
        self.level = 0  # It sets the wait. A good answer ends the streak, but takes only one from this.
        self._last_error = 0

    @property
    def wait(self) -> float:
        """To be added to the delay."""
        return _WAIT_WHEN_DOWN * 2.0 ** (self.level - _DOWN) if _FAILING <= self.level < _GIVEN_UP else 0.0

    @property
    def is_failing(self) -> bool:
        return self._streak >= _FAILING

    @property
    def is_down(self) -> bool:
        """Its errors are then not held against the URLs."""
        return self._streak >= _DOWN

    @property
    def is_given_up(self) -> bool:
        return self._streak >= _GIVEN_UP

    def note_answer(self) -> float:
        """Returns the wait."""
        were_broken_pages = self._last_error == 500 and self.errors and not self.is_down
        self.level = 0 if were_broken_pages else max(0, min(self.level, _DOWN) - 1)
        self.errors = 0
        self._streak = 0
        return self.wait

    def note_error(self, status: int, attempt: int) -> float:
        """Returns the wait."""
        self.errors += 1
        self._last_error = status
        counts = attempt == 1 or self.is_down
        self._streak += counts
        # Under a limit on the rate, a single step would leave half of all tries failing, and some URLs would run out.
        steps = 2 if status in BUSY_STATUSES else counts
        self.level = max(min(self.level + steps, _DOWN), self._streak)
        return self.wait if steps else 0.0

    def needs_check(self, status: int, attempt: int, retries: int) -> bool:
        """After an error: whether to ask again for a page that came well, to see if the server is to blame.

        A server that says it is busy is believed, unless a URL is about to run out of tries before that is settled.
        """
        if status in BUSY_STATUSES:
            return not self.is_down and 1 < attempt == retries and self.errors >= attempt
        return self._streak == _DOWN

    def note_check(self, status: int) -> float:
        """Returns the wait."""
        if is_server_error(status):
            self._streak = max(self._streak, _DOWN - 1)
            return self.note_error(status, 1)
        if self._last_error in BUSY_STATUSES:  # A cache may answer for a server that is too busy for anything new.
            self.errors = 0
            return 0.0
        self.level = 0
        return self.note_answer()
