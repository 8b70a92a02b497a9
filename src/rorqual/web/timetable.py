"""A collection's scheduled recrawls. It has a thread only once there is a schedule."""

import logging
import threading
import time
from collections.abc import Callable
from contextlib import AbstractContextManager

from rorqual.model.errors import BusyError, RorqualError, UsageError
from rorqual.policy.schedule import INTERVALS, next_time
from rorqual.store import dashboard_file
from rorqual.store.folder import Folder

_TICK = 20.0  # A long sleep would not count the time for which the computer sleeps.

log = logging.getLogger("rorqual")


class Timetable:
    def __init__(self, folder: Folder, lock: AbstractContextManager[object], recrawl: Callable[[], None]) -> None:
        """Whoever writes the dashboard's file holds the `lock`."""
        self._folder = folder
        self._lock = lock
        self._recrawl = recrawl
        self._closed = threading.Event()
        self._thread: threading.Thread | None = None

    def set(self, interval: str, now: float) -> None:
        if interval not in ("never", *INTERVALS):
            raise UsageError(f"A recrawl can be {', '.join(INTERVALS)} or never; choose one of them.")
        with self._lock:
            if interval != dashboard_file.load(self._folder).interval:
                due = None if interval == "never" else next_time(interval, now, now)
                dashboard_file.update(self._folder, interval=interval, scheduled_at=now, next_recrawl=due)

    def run_if_due(self, now: float) -> None:
        """One recrawl, however many were missed. While another job has the collection, it stays due."""
        with self._lock:
            choices = dashboard_file.load(self._folder)
            if choices.next_recrawl is None or now < choices.next_recrawl:
                return
            try:
                self._recrawl()
            except BusyError:
                return
            dashboard_file.update(self._folder, next_recrawl=next_time(choices.interval, choices.scheduled_at, now))

    def start(self) -> None:
        with self._lock:
            try:
                has_schedule = dashboard_file.load(self._folder).next_recrawl is not None
            except RorqualError:
                return  # The collection's pages say what is wrong. It must not keep a server from starting.
            if has_schedule and self._thread is None:
                self._thread = threading.Thread(target=self._run, daemon=True)
                self._thread.start()

    def close(self) -> None:
        self._closed.set()
        if self._thread:
            self._thread.join()

    def _run(self) -> None:
        while not self._closed.is_set():
            try:
                self.run_if_due(time.time())
            except RorqualError as error:
                log.warning("%s", error, extra={"event": "schedule"})
            self._closed.wait(_TICK)
