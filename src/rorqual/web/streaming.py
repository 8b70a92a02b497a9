"""A file that is sent while it is written. A route returns `Attachment(...)` or `rows_attachment(...)`.

The writer runs on one thread from start to end, with a collection of its own, and waits whenever the client does.
"""

import asyncio
import io
import logging
import re
import threading
import traceback
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, BinaryIO, TextIO, cast
from urllib.parse import quote

from fastapi import HTTPException, Response
from starlette.types import Receive, Scope, Send

from rorqual.api.collection import Collection
from rorqual.export.rows import Row, write_csv, write_json, write_jsonl
from rorqual.model.errors import RorqualError, StorageError
from rorqual.web.served import Served

Writer = Callable[[Collection, BinaryIO], object]

COMPRESSED = (".gz", ".zip", ".wacz", ".parquet")
IS_HEAD = "rorqual.is_head"  # In the scope of a HEAD request, which routes see as a GET.

_MEDIA_TYPES = {
    ".csv": "text/csv; charset=utf-8",
    ".gz": "application/gzip",
    ".html": "text/html; charset=utf-8",
    ".json": "application/json",
    ".jsonl": "application/jsonl",
    ".nt": "application/n-triples",
    ".parquet": "application/vnd.apache.parquet",
    ".txt": "text/plain; charset=utf-8",
    ".wacz": "application/wacz",
    ".xml": "application/xml",
    ".zip": "application/zip",
}
_CHUNK = 2**16
_CHUNKS_AHEAD = 4
_LONGEST_STALL = 600.0
# These share out the process's threads and time, so all collections have them in common.
_OPEN = threading.Semaphore(16)
_WORKING = threading.Semaphore(2)

_log = logging.getLogger(__name__)


class Attachment(Response):
    """`name` is such as `pages.csv`, and gets the collection's name in front.

    An error within the first 64 KiB is answered as any other is. A later one breaks the connection, so that no client
    takes the part for the whole. Only two `heavy` writers work at a time, and none counts while its client is behind.
    Nor does `prepare`, which is for waiting until an index has caught up.
    """

    def __init__(
        self,
        served: Served,
        name: str,
        write: Writer,
        *,
        heavy: bool = False,
        prepare: Callable[[Collection], object] | None = None,
    ) -> None:
        self._served = served
        self._name = name
        self._write = write
        self._pipe: _Pipe | None = None
        self._is_named_whole = True
        self._is_heavy = heavy
        self._prepare = prepare
        self.status_code = 200
        self.background = None
        self.media_type = _MEDIA_TYPES.get(Path(name).suffix, "application/octet-stream")
        self.init_headers({"Content-Disposition": _disposition(served, name), "Cache-Control": "no-store"})

    def name_as(self, *, is_whole: bool) -> None:
        """The file's name says if it lacks something, since few formats have a place for that inside.

        One that has begun to go out as whole, and is not, can only be broken off.
        """
        if not (self._pipe and self._pipe.has_passed_on):
            name = self._name if is_whole else self._name.replace(".", "-incomplete.", 1)
            self.headers["Content-Disposition"] = _disposition(self._served, name)
            self._is_named_whole = is_whole
        elif self._is_named_whole and not is_whole:
            raise StorageError("It met a damaged record; download it again to get all the rest.")

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope.get(IS_HEAD):
            await send({"type": "http.response.start", "status": 200, "headers": self.raw_headers})
            await send({"type": "http.response.body"})
            return
        if not _OPEN.acquire(blocking=False):
            raise HTTPException(503, "Too many downloads are running; try again when one has ended.")
        pipe = _Pipe(self._is_heavy)
        self._pipe = pipe
        # A daemon, as it changes nothing, and must not keep the server from ending.
        threading.Thread(target=self._produce, args=[pipe], name="download", daemon=True).start()
        watching = asyncio.create_task(_watch(receive, pipe))
        try:
            await self._relay(pipe, send)
        finally:
            watching.cancel()
            pipe.abandon()

    def _produce(self, pipe: "_Pipe") -> None:
        try:
            with self._served.for_download() as collection:
                if self._prepare:
                    self._prepare(collection)
                with pipe.turn():
                    self._write(collection, cast(BinaryIO, pipe))
            pipe.finish()
        except BaseException as error:
            # Oxigraph's objects must be dropped on the thread that made them.
            traceback.clear_frames(error.__traceback__)
            pipe.post(error)
        finally:
            _OPEN.release()

    async def _relay(self, pipe: "_Pipe", send: Send) -> None:
        has_started = False
        while isinstance(chunk := await pipe.take(), bytes):
            if not has_started:
                await send({"type": "http.response.start", "status": 200, "headers": self.raw_headers})
                has_started = True
            await send({"type": "http.response.body", "body": chunk, "more_body": bool(chunk)})
            if not chunk:
                return
        if isinstance(chunk, _Abandoned):
            return
        if not has_started or not isinstance(chunk, RorqualError):
            raise chunk
        # The server closes the connection of an answer that was left unfinished.
        _log.error("A download was broken off: %s", chunk)


def rows_attachment(
    served: Served,
    name: str,
    rows: Callable[[Collection], Iterable[Row]],
    columns: Sequence[str] = (),
    *,
    heavy: bool = False,
    prepare: Callable[[Collection], object] | None = None,
) -> Attachment:
    """As the ending of `name` says: .jsonl, .json, or .csv, which needs the `columns`."""

    def write(collection: Collection, out: BinaryIO) -> None:
        with as_text(out) as text:
            if name.endswith(".csv"):
                write_csv(rows(collection), columns, text)
            elif name.endswith(".json"):
                write_json(rows(collection), text)
            else:
                write_jsonl(rows(collection), text)

    return Attachment(served, name, write, heavy=heavy, prepare=prepare)


@contextmanager
def as_text(out: BinaryIO) -> Iterator[TextIO]:
    with io.TextIOWrapper(out, encoding="utf-8", errors="replace", newline="") as text:
        yield text


class _Abandoned(BaseException):
    """The client has gone. It is no `Exception`, so that no writer takes it for one bad page and goes on."""


class _Pipe(io.BufferedIOBase):
    """From the writer's thread to the event loop. An empty chunk is the end."""

    def __init__(self, is_heavy: bool) -> None:
        self._loop = asyncio.get_running_loop()
        self._chunks: asyncio.Queue[bytes | BaseException] = asyncio.Queue()
        self._room = threading.Semaphore(_CHUNKS_AHEAD)
        self._turns = _WORKING if is_heavy else threading.Semaphore()
        self._held = bytearray()
        self._written = 0
        self.has_passed_on = False
        self._is_abandoned = False

    def writable(self) -> bool:
        return True

    def tell(self) -> int:
        return self._written

    def close(self) -> None:
        """Writers close their file after an error too, so this cannot mean that it is whole."""

    def write(self, data: Any) -> int:
        """The last write is held back, so that the end of a ZIP file is never sent after an error."""
        self._check()
        if len(self._held) >= _CHUNK:
            self._turns.release()
            try:
                self._pass_on()
            finally:
                self._turns.acquire()
        size = memoryview(data).nbytes
        self._held += data
        self._written += size
        return size

    @contextmanager
    def turn(self) -> Iterator[None]:
        with self._turns:
            self._check()
            yield

    def finish(self) -> None:
        if self._held:
            self._pass_on()
        self.post(b"")

    def post(self, chunk: bytes | BaseException) -> None:
        with suppress(RuntimeError):  # The server has ended, and its loop with it.
            self._loop.call_soon_threadsafe(self._chunks.put_nowait, chunk)

    async def take(self) -> bytes | BaseException:
        chunk = await self._chunks.get()
        self._room.release()
        return chunk

    def abandon(self) -> None:
        self._is_abandoned = True
        self._room.release()
        self._chunks.put_nowait(_Abandoned())

    def _pass_on(self) -> None:
        if not self._room.acquire(timeout=_LONGEST_STALL):
            self._is_abandoned = True
        self._check()
        self.has_passed_on = True
        self.post(bytes(self._held))
        self._held.clear()

    def _check(self) -> None:
        if self._is_abandoned:
            raise _Abandoned


async def _watch(receive: Receive, pipe: _Pipe) -> None:
    while (await receive())["type"] != "http.disconnect":
        pass
    pipe.abandon()


def _disposition(served: Served, name: str) -> str:
    """RFC 6266: a name in ASCII, and the real one for those who can read it."""
    collection = re.sub(r"[^\w-]+", "-", Path(served.directory).expanduser().resolve().name).strip("-")
    name = re.sub(r"[^\w.-]+", "-", f"{collection[:60] or 'collection'}-{name}")
    plain = re.sub(r"[^ -~]", "_", name)
    return f'attachment; filename="{plain}"' + ("" if plain == name else f"; filename*=UTF-8''{quote(name)}")
