"""The places at which a feature takes part in the worker's loop, in the order in which a URL meets them."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from rorqual.engine.capture.decoding import Decoded
from rorqual.engine.worker.hosts.host import Host, Task
from rorqual.fetch.request import Fetch
from rorqual.model.http import Exchange
from rorqual.model.records import Capture, Entry, Lead, Link, Logged
from rorqual.model.rendering import Rendering
from rorqual.read.document import Document


class Answer(NamedTuple):
    task: Task
    exchange: Exchange
    rendering: Rendering | None = None


class Judgement(NamedTuple):
    """What the worker is about to make of a response."""

    capture: Capture
    links: tuple[Link, ...]  # Those to follow.
    document: Document | None  # None if nothing new was read.
    is_retried: bool


class Hooks:
    """A feature overrides those that it needs. They run in the loop's thread, so none may wait."""

    def holds_back(self, host: Host, entry: Entry) -> bool:
        """Whether a URL that has not been tried must wait, and its host with it, until the next commit."""
        return False

    def before_request(self, host: Host, entry: Entry, known: Logged | None, request: Fetch) -> Fetch:
        return request

    def keeps(self, task: Task, decoded: Decoded) -> bool:
        """True keeps the response out of the archive, and its URL queued, until `poll` gives it back."""
        return False

    def poll(self, now: float) -> Iterable[Answer]:
        """Called at every turn of the loop."""
        return ()

    def on_capture(self, host: Host, entry: Entry, judgement: Judgement) -> Judgement:
        """The response has been archived and read. The URL has no outcome yet."""
        return judgement

    def leads(self, source: Entry, capture: Capture, links: tuple[Link, ...]) -> Mapping[str, Lead] | None:
        """What each link tells the order about its target. None leaves that to the order."""
        return None

    def after_outcome(self, host: Host, entry: Entry, judgement: Judgement) -> None:
        """The URL has its outcome or is queued again, and its links have been offered."""

    def wants_again(self, host: Host, entry: Entry) -> bool:
        """Whether to fetch a URL anew, now that a link has shown it to be a page."""
        return False

    def on_commit(self) -> None:
        """Inside the commit's transaction. What is kept for one host goes into `Host.note_keepers` instead.

        Its subject needs a line in `policy/host_notes.py`.
        """

    def after_commit(self) -> None:
        """What other workers have committed can now be read."""

    def close(self) -> None:
        """After the worker's last commit."""
