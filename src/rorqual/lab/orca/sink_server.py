"""The sink's SPARQL Update endpoint. It is apart from the nodes, so that it neither delays them nor is in their log."""

import contextlib
import threading
from collections.abc import Iterator
from http.server import BaseHTTPRequestHandler
from socketserver import ThreadingTCPServer
from urllib.parse import parse_qs

from rorqual.lab.messages import Reply
from rorqual.lab.orca.sink import Sink

_MAX_BODY = 256 << 20
_USAGE = "POST application/sparql-update, or a form with update=."


@contextlib.contextmanager
def serving(sink: Sink) -> Iterator[str]:
    """Gives the endpoint's URL."""
    with _Server(sink) as server:
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_address[1]}/update"
        finally:
            server.shutdown()


class _Server(ThreadingTCPServer):
    """Not an `HTTPServer`, which would look up its address's name."""

    daemon_threads = True
    request_queue_size = 1024

    def __init__(self, sink: Sink) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.sink = sink


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    server: _Server

    def handle(self) -> None:
        with contextlib.suppress(ConnectionError):
            super().handle()

    def log_message(self, *_: object) -> None:
        """Log nothing, as it would mix with what the crawler prints."""

    def do_GET(self) -> None:
        self._answer(405, _USAGE)

    def do_POST(self) -> None:
        try:
            text = self._body().decode()
            media_type = self.headers.get_content_type()
            if media_type == "application/sparql-update":
                self.server.sink.update(text)
            elif media_type != "application/x-www-form-urlencoded":
                return self._answer(415, _USAGE)
            elif len(updates := parse_qs(text, errors="strict").get("update", [])) == 1:
                self.server.sink.update(updates[0])
            else:
                return self._answer(400, _USAGE)
        except (SyntaxError, ValueError, OSError, RuntimeError) as error:
            return self._answer(400, str(error))
        return self._answer(200, "")

    def _body(self) -> bytes:
        if self.headers.get("Transfer-Encoding", "").lower() != "chunked":
            return self._read(int(self.headers.get("Content-Length", 0)), _MAX_BODY)
        body = bytearray()
        while size := int(self.rfile.readline(1024).partition(b";")[0], 16):
            body += self._read(size, _MAX_BODY - len(body))
            self.rfile.readline(2)
        while self.rfile.readline(1024).strip():  # Trailers.
            pass
        return bytes(body)

    def _read(self, size: int, room: int) -> bytes:
        if not 0 <= size <= room:
            raise ValueError(f"An update may have up to {_MAX_BODY >> 20} MiB.")
        data = self.rfile.read(size)
        if len(data) < size:
            raise ValueError("The update was cut off.")
        return data

    def _answer(self, status: int, text: str) -> None:
        headers = {"Allow": "POST"}
        if status != 200:  # Some of the body may be unread.
            self.close_connection = True
            headers["Connection"] = "close"
        self.wfile.write(Reply(text, status, headers, "text/plain; charset=utf-8").message())
