"""A site with a login form, a public home page, and documents for members."""

import contextlib
import html
import secrets
import threading
import time
from http.cookies import SimpleCookie
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple
from urllib.parse import parse_qsl

from rorqual.lab import Reply
from rorqual.lab.messages import NOT_FOUND, redirect
from tests.helpers import links

USER = "ann@example.org"
PASSWORD = "p:a&s+s%41é w0rd"
AUTH = f"{USER}:{PASSWORD}"
TOKEN = '<input type="hidden" name="csrf" value="{token}">'
FIELDS = f'{TOKEN}<input name="user"><input type="password" name="word">'
FORM = f'<form method="post">{FIELDS}<button>Go</button></form>'


class Visit(NamedTuple):
    method: str
    target: str
    headers: dict
    body: bytes
    time: float


class Club(ThreadingHTTPServer):
    """A session is good for `lasts` documents. `routes` are functions of the visit and its session, or answers."""

    daemon_threads = True
    form = FORM
    page = "<title>Door</title>{message}{form}"
    encoding = "utf-8"
    needs = ()  # Further fields that a login must have.
    password = PASSWORD
    lasts = 10**6
    documents = 12
    logout = links("/logout")
    renews_cookie = True
    welcome = redirect("/")
    refusal = None  # By default, the form with a message.
    turned_away = redirect("/door")

    def __init__(self, routes=None, tls=None, **traits):
        super().__init__(("127.0.0.1", 0), _Handler)
        vars(self).update(traits)
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.routes = dict(routes or {})
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self.server_port}/"
        self.door = self.url + "door"
        self.visits = []
        self.tries = []  # The fields of each request with a password.
        self.issued = []  # Every cookie and token.
        self.sessions = {}
        self.lock = threading.Lock()

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def issue(self):
        self.issued.append("t0" + secrets.token_hex(12))
        return self.issued[-1]

    def answer(self, visit, session):
        path = visit.target.partition("?")[0]
        if (route := self.routes.get(f"{visit.method} {path}", self.routes.get(path))) is not None:
            return route(visit, session) if callable(route) else route
        if visit.method == "POST":
            return self.log_in(visit, session)
        if path == "/door":
            return self.door_page(session)
        logout = self.logout if session["left"] > 0 else ""
        if path == "/":
            return f"<title>Club</title>{links('/door', *(f'/docs/{n}' for n in range(self.documents)))}{logout}"
        if not path.startswith("/docs/"):
            return NOT_FOUND
        if session["left"] <= 0:
            return self.turned_away or self.door_page(session)
        session["left"] -= 1
        return f"<title>Page {path}</title>Text of {path}{logout}"

    def door_page(self, session, message="", form=None):
        session["tokens"].append(self.issue())
        return self.page.format(message=message, form=(form or self.form).format(token=session["tokens"][-1]))

    def log_in(self, visit, session):
        fields = dict(parse_qsl(visit.body.decode(), encoding=self.encoding))
        self.tries.append(fields)
        wanted = {"user": USER, "word": self.password, **dict(self.needs)}
        if fields.get("csrf") not in session["tokens"]:
            return Reply("Forged", 403)
        if not wanted.items() <= (session["said"] | fields).items():
            message = f"<p class=error>No entry with <b>{html.escape(fields.get('word', ''))}</b>.</p>"
            return self.refusal or self.door_page(session, message)
        session["left"] = self.lasts
        session["is_new"] = self.renews_cookie
        return self.welcome


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_GET(self):
        club = self.server
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        visit = Visit(self.command, self.path, dict(self.headers), body, time.monotonic())
        cookie = SimpleCookie(self.headers.get("Cookie", "")).get("sid")
        with club.lock:
            club.visits.append(visit)
            session = club.sessions.get(cookie and cookie.value) or {"left": 0, "tokens": [], "said": {}}
            reply = club.answer(visit, session)
            if not isinstance(reply, Reply):
                reply = Reply(reply.encode(club.encoding), content_type=f"text/html; charset={club.encoding}")
            message = reply.message()
            if session.pop("is_new", False) or (session["tokens"] and "id" not in session):
                club.sessions.pop(session.get("id"), None)
                session["id"] = club.issue()
                club.sessions[session["id"]] = session
                header = f"\r\nSet-Cookie: sid={session['id']}; Path=/; HttpOnly\r\n"
                message = message.replace(b"\r\n", header.encode(), 1)
        with contextlib.suppress(OSError):
            self.wfile.write(message)

    do_POST = do_GET

    def log_message(self, *_):
        pass
