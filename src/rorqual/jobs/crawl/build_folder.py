"""A site's build folder, served on loopback as a static host would serve it."""

import mimetypes
import os
import re
import threading
import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from socketserver import TCPServer
from typing import Any
from urllib.parse import unquote

from rorqual.policy.urls import target_of

_TYPES = mimetypes.MimeTypes()  # Python's own table, which is the same on every machine.
_PACKED = "application/octet-stream"


@contextmanager
def serving_folder(folder: Path, base_url: str) -> Iterator[int]:
    """Yields the port. `base_url` ends with a slash."""

    class Handler(_FolderHandler):
        root = folder
        base = base_url

    with _FolderServer(("127.0.0.1", 0), Handler) as server:
        thread = threading.Thread(target=server.serve_forever, args=[0.05], daemon=True)
        thread.start()
        try:
            yield server.server_address[1]
        finally:
            server.shutdown()
            thread.join()


def locate(folder: Path, path: str) -> Path | None:
    """The file for a URL's path below the base; or a folder, if the path lacks only its last slash."""
    names = unquote(path, errors="surrogateescape").split("/")
    if ".." in names:
        return None
    place = folder.joinpath(*names)
    index = place / "index.html"
    files = [index] if not names[-1] else [place, Path(f"{place}.html")]
    # Unlike pathlib, os.path takes a name that is too long for one that is not there.
    found = next(filter(os.path.isfile, files), place if os.path.isfile(index) else None)  # noqa: PTH113
    return found if found and _is_spelt_so(folder, found) else None


def _is_spelt_so(folder: Path, path: Path) -> bool:
    """macOS finds a file by any letter case, which the server that the site goes to may not."""
    for step in (path, *path.parents)[: len(path.parts) - len(folder.parts)]:
        other = step.name.swapcase()
        may_differ = step.name != other and os.path.lexists(step.parent / other)
        if may_differ and _composed(step.name) not in (_composed(each.name) for each in step.parent.iterdir()):
            return False
    return True


def _composed(name: str) -> str:
    return unicodedata.normalize("NFC", name)


class _FolderServer(ThreadingHTTPServer):
    def server_bind(self) -> None:
        TCPServer.server_bind(self)  # HTTPServer's own looks up the address's name, which can take long on macOS.

    def handle_error(self, *_: Any) -> None:
        """The crawler hangs up on a file that is too large, and reports any other failure itself."""


class _FolderHandler(BaseHTTPRequestHandler):
    root: Path
    base: str
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self) -> None:
        path, mark, query = self.path.partition("?")
        prefix = target_of(self.base)
        found = locate(self.root, path.removeprefix(prefix)) if f"{path}/".startswith(prefix) else None
        if path == "/robots.txt":
            body = self._robots().encode()
            self._head(200, len(body), "text/plain")
            self.wfile.write(body)
        elif f"{path}/" == prefix or (found and found.is_dir()):
            self._head(301, location=f"{path}/{mark}{query}")
        elif found and os.access(found, os.R_OK):
            media_type, packing = _TYPES.guess_type(found.name)
            with found.open("rb") as file:
                self._head(200, found.stat().st_size, _PACKED if packing else media_type)
                self.connection.sendfile(file)
        else:
            self._head(403 if found else 404)

    def log_message(self, *_: Any) -> None:
        pass

    def _head(self, status: int, size: int = 0, media_type: str | None = None, location: str | None = None) -> None:
        self.send_response(status)
        for name, value in (("Content-Length", str(size)), ("Content-Type", media_type), ("Location", location)):
            if value:
                self.send_header(name, value)
        self.end_headers()

    def _robots(self) -> str:
        """Only the sitemaps: rules that keep crawlers from the live site are no reason to leave files unchecked."""
        sitemaps = [self.base + "sitemap.xml"] if (self.root / "sitemap.xml").is_file() else []
        with suppress(OSError):
            text = (self.root / "robots.txt").read_text("utf-8", "replace")
            sitemaps += re.findall(r"(?im)^[ \t]*sitemap:[ \t]*(\S+)", text)
        return "".join(f"Sitemap: {url}\n" for url in sitemaps if url.startswith(self.base))
