"""The parent's side of a query that runs in a process of its own."""

import io
import signal
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from rorqual.model.errors import TimeLimitError, UsageError
from rorqual.model.units import format_duration
from rorqual.process.channel import JSON, Disconnected
from rorqual.process.child import Child
from rorqual.views.indexes.rdf.query_process import Reply
from rorqual.views.indexes.rdf.result_table import ACCEPT


class AnswerBody(io.RawIOBase):
    """An answer as the process sends it. Reading raises if the query fails on the way."""

    def __init__(self, child: Child[dict[str, object], Reply], time_limit: float) -> None:
        self.media_type = ""
        self._child = child
        self._time_limit = time_limit
        self._has_ended = False
        self._chunk = io.BytesIO(self._receive())

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        while not (size := self._chunk.readinto(buffer)) and not self._has_ended:
            self._chunk = io.BytesIO(self._receive())
        return size

    def _receive(self) -> bytes:
        try:
            reply = self._child.receive()
            if "refusal" in reply:
                raise UsageError(reply["refusal"])
            self.media_type = reply["media_type"]
            chunk = self._child.receive_bytes()
        except Disconnected:
            if self._child.wait() == -signal.SIGALRM:
                limit = format_duration(self._time_limit)
                raise TimeLimitError(f"The query was ended at its time limit of {limit}; narrow it.") from None
            raise UsageError("The query needs more memory, or nests deeper, than a query may; simplify it.") from None
        self._has_ended = not chunk
        return chunk


@contextmanager
def answer_apart(
    path: str,
    sparql: str,
    time_limit: float,
    *,
    accept: Sequence[str] = ACCEPT,
    graphs: Sequence[str] = (),
    named: Sequence[str] = (),
    is_download: bool = False,
) -> Iterator[AnswerBody]:
    """The process ends with the block, however much of the answer was read."""
    with Child[dict[str, object], Reply]("rorqual.views.indexes.rdf.query_process", JSON, quiet=True) as child:
        dataset = {"graphs": graphs, "named": named}
        limits = {"time_limit": time_limit, "is_download": is_download}
        child.send({"path": path, "sparql": sparql, "accept": accept, **dataset, **limits})
        yield AnswerBody(child, time_limit)
