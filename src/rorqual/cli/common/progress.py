"""Live progress on standard error: redrawn on a terminal, plain lines elsewhere."""

import sys
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from rorqual.cli import common
from rorqual.jobs.crawl.results import Progress
from rorqual.model.text import plural, printable
from rorqual.model.units import format_duration, format_size

_FIRST = 1.0  # A crawl that is over by then shows nothing, and does not wait for rich to be imported.
_RATE_WINDOW = 40  # Reports, of which there are four a second.


class _Display:
    def __init__(self, stack: ExitStack) -> None:
        self._stack = stack
        self._recent: deque[tuple[float, int]] = deque([(0.0, 0)], _RATE_WINDOW)
        self._next_line = _FIRST
        self._live: Any = None

    def __call__(self, progress: Progress) -> None:
        if progress.elapsed < _FIRST:
            return
        then, fetched_then = self._recent[0]
        now = progress.elapsed
        fetched = progress.pages + progress.assets
        self._recent.append((now, fetched))
        rate = (fetched - fetched_then) / (now - then)
        line = (
            f"{format_duration(now)}: {plural(fetched, 'URL')} fetched ({rate:,.{rate < 100:d}f}/s), "
            f"{format_size(progress.bytes)}, "
            f"{progress.queued:,} queued on {plural(progress.hosts, 'host')}, {plural(progress.errors, 'error')}"
        )
        if sys.stderr.isatty() and not common.logs_json:
            self._redraw(line, progress.waiting or "")
        elif now >= self._next_line:
            self._next_line = now + min(max(1.0, now / 3), 30.0)  # Ever fewer, so that a log stays short.
            counts = {
                name: getattr(progress, name) for name in ("pages", "assets", "bytes", "errors", "queued", "hosts")
            }
            common.say(f"{line}; {progress.waiting}" if progress.waiting else line, event="progress", **counts)

    def _redraw(self, line: str, waiting: str) -> None:
        from rich.console import Console  # noqa: PLC0415
        from rich.live import Live  # noqa: PLC0415
        from rich.text import Text  # noqa: PLC0415

        if self._live is None:
            live = Live(console=Console(stderr=True), auto_refresh=False, transient=True, redirect_stdout=False)
            self._live = self._stack.enter_context(live)
        self._live.update(Text.assemble((line, "bold"), "\n", (printable(waiting), "dim")), refresh=True)


@contextmanager
def progress_display() -> Iterator[Callable[[Progress], None]]:
    with ExitStack() as stack:
        yield _Display(stack)
