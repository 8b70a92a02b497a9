"""A site that reads and logs bodies, and a way to ask a collection for requests to it."""

import http.server
import threading
from typing import NamedTuple

import rorqual
from rorqual.lab import Reply
from rorqual.model.records import Offer
from rorqual.model.request_spec import RequestSpec
from rorqual.model.settings import Settings
from rorqual.model.vocabulary import Reason, Role
from tests.helpers import HOUSEKEEPING

FORM = (("Content-Type", "application/x-www-form-urlencoded"),)
DROP = object()  # As a reply: close the connection without an answer.


class Seen(NamedTuple):
    method: str
    target: str
    body: bytes
    headers: dict[str, str]


class _Handler(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def answer(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        seen = Seen(self.command, self.path, body, {name.lower(): value for name, value in self.headers.items()})
        self.server.log.append(seen)
        routes = self.server.routes
        reply = routes.get(f"{self.command} {self.path}", routes.get(self.path, Reply("", 404)))
        reply = reply(seen) if callable(reply) else reply
        self.close_connection = reply is DROP
        if reply is not DROP:
            head, gap, content = (reply if isinstance(reply, Reply) else Reply(reply)).message().partition(b"\r\n\r\n")
            self.wfile.write(head + gap + (b"" if self.command == "HEAD" else content))

    do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = do_HEAD = do_OPTIONS = answer

    def log_message(self, *arguments):
        pass


class FormSite(http.server.ThreadingHTTPServer):
    """A route is named by its target, with or without a method. It is HTML, a Reply, or a function of the request."""

    def __init__(self, routes=(), port=0):
        super().__init__(("127.0.0.1", port), _Handler)
        self.routes = {"/": "<title>Home</title>", **dict(routes)}
        self.log = []
        self.url = f"http://127.0.0.1:{self.server_port}/"
        threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()

    def __truediv__(self, path):
        return self.url + path

    def __exit__(self, *exception):
        self.shutdown()
        self.server_close()

    def handle_error(self, *arguments):
        """A killed crawl leaves connections broken."""

    @property
    def asked(self):
        """Without the front page, and the crawler's own housekeeping."""
        return [each for each in self.log if each.target not in (*HOUSEKEEPING, "/") and "no-such" not in each.target]

    @property
    def posted(self):
        return [each.body for each in self.log if each.method == "POST"]


def redirect(status, location, **headers):
    return Reply("", status, {"Location": location, **headers})


def post(url, body, *headers):
    return RequestSpec(url, "POST", body.encode(), FORM + headers)


def queue(specs, directory="crawl"):
    """As a callback's `page.follow` does, but on a collection at rest, so that a test knows what is queued when."""
    with rorqual.Collection(directory) as collection:
        catalog = collection._catalog
        with catalog.transaction():
            catalog.requests.put(specs)
            catalog.inbox.post([Offer(spec.key, Role.PAGE, Reason.FOLLOW, 1) for spec in specs], Settings())
