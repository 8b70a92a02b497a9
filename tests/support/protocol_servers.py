"""pyftpdlib, pygopherd and INN on loopback, and a server that says what a test tells it to.

DEBIAN_ROOT names a folder into which Debian's packages were unpacked, so that no system service is started.
"""

import grp
import os
import pwd
import socket
import socketserver
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest

from benchmarks.manuals import free_port
from tests.helpers import wait_until


def _debian_root(program, package):
    for root in (Path(os.environ.get("DEBIAN_ROOT", "/")), Path("/")):
        if (root / program).exists():
            return root
    pytest.skip(f"needs Debian's {package}, installed or unpacked in DEBIAN_ROOT")


@contextmanager
def _running(command, port, **options):
    def is_listening():
        assert server.poll() is None, f"{command[0]} has ended"
        with socket.socket() as probe:
            return not probe.connect_ex(("127.0.0.1", port))

    with subprocess.Popen(command, stdout=subprocess.DEVNULL, **options) as server:
        try:
            wait_until(is_listening)
            yield
        finally:
            server.kill()


@contextmanager
def ftp_server(root, *, without=(), login=None, **attributes):
    """Yields its URL and its log: times with commands, or with `connect`."""
    from pyftpdlib.authorizers import DummyAuthorizer
    from pyftpdlib.handlers import FTPHandler
    from pyftpdlib.ioloop import IOLoop
    from pyftpdlib.servers import FTPServer

    log = []
    users = DummyAuthorizer()
    stop = threading.Event()
    users.add_user(*login, str(root)) if login else users.add_anonymous(str(root))

    class Handler(FTPHandler):
        authorizer = users
        auth_failed_timeout = 0.001
        proto_cmds = {name: each for name, each in FTPHandler.proto_cmds.items() if name not in without}  # noqa: RUF012

        def on_connect(self):
            log.append((time.monotonic(), "connect"))

        def pre_process_command(self, line, *rest):
            log.append((time.monotonic(), line))
            super().pre_process_command(line, *rest)

    server = FTPServer(("127.0.0.1", 0), type("Handler", (Handler,), attributes), ioloop=IOLoop())

    def serve():
        while not stop.is_set():
            server.ioloop.loop(0.02, blocking=False)
        server.close_all()

    (thread := threading.Thread(target=serve)).start()
    try:
        yield f"ftp://127.0.0.1:{server.address[1]}/", log
    finally:
        stop.set()
        thread.join()


@contextmanager
def gopher_server(root):
    import configparser

    debian = _debian_root("usr/sbin/pygopherd", "pygopherd")
    port = free_port()
    config = configparser.ConfigParser()
    (types := root.with_suffix(".types")).write_text("text/plain txt\ntext/html html\n")
    config.read(debian / "etc/pygopherd/pygopherd.conf")
    config["pygopherd"].update(
        port=str(port),
        interface="127.0.0.1",
        servername="127.0.0.1",
        root=str(root),
        usechroot="no",
        tracebacks="no",
        servertype="ThreadingTCPServer",
        mimetypes=str(types),
    )
    for name in ("pidfile", "setuid", "setgid"):
        config.remove_option("pygopherd", name)
    config["logger"]["logmethod"] = "none"
    config["handlers.dir.DirHandler"]["cachetime"] = "0"
    with (path := root.with_suffix(".conf")).open("w") as file:
        config.write(file)
    (stand_ins := root.with_suffix(".modules")).mkdir(exist_ok=True)
    (stand_ins / "imp.py").touch()  # Python 3.12 dropped it, and only a handler that we do not use needs it.
    environment = os.environ | {"PYTHONPATH": f"{stand_ins}:{debian / 'usr/lib/python3/dist-packages'}"}
    with _running([sys.executable, debian / "usr/sbin/pygopherd", path], port, env=environment):
        yield f"gopher://127.0.0.1:{port}/"


@contextmanager
def news_server(articles):
    """INN's reader daemon on a spool of articles, each a pair of its numbers by group and its bytes.

    Yields its URL, and a function that removes the article at an index, as expiry does.
    """
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:  # INN cuts paths short at 80 characters.
        yield from _news_server(Path(folder), articles)


def _news_server(folder, articles):
    debian = _debian_root("usr/lib/news/bin/nnrpd", "inn2")
    port = free_port()
    paths = ["news", "db", "etc", "run", "log", "tmp", "spool", "articles", "overview", "filter", "incoming"]
    settings = {f"path{name}": folder for name in paths} | {
        "pathbin": debian / "usr/lib/news/bin",
        "runasuser": pwd.getpwuid(os.getuid()).pw_name,
        "runasgroup": grp.getgrgid(os.getgid()).gr_name,
        **dict.fromkeys(("domain", "pathhost", "fromhost"), "news.test"),
        "mta": "/bin/true %s",
        "ovmethod": "tradindexed",
        "hismethod": "hisv6",
    }
    numbers = {}
    for places, _ in articles:
        for group, number in places.items():
            numbers.setdefault(group, []).append(number)
    files = {
        "inn.conf": "".join(f'{name}: "{value}"\n' for name, value in settings.items()) + "nnrpdloadlimit: 0\n",
        "storage.conf": "method timehash {\nnewsgroups: *\nclass: 0\n}\n",
        "readers.conf": 'auth all {\nhosts: "*"\ndefault: "<all>"\n}\naccess all {\nusers: "<all>"\nread: "*"\n}\n',
        "active": "".join(f"{group} {max(each):010} {min(each):010} y\n" for group, each in numbers.items())
        + "junk 0000000000 0000000001 n\nempty.group 0000000000 0000000001 y\n",
        "history": "",
    }
    for name, text in files.items():
        (folder / name).write_text(text)
    environment = os.environ | {"INNCONF": str(folder / "inn.conf"), "LD_LIBRARY_PATH": str(debian / "usr/lib/news")}

    def run(program, *arguments, stdin=b""):
        command = [settings["pathbin"] / program, *arguments]
        done = subprocess.run(command, input=stdin, env=environment, capture_output=True, timeout=60)
        assert done.returncode == 0, done.stderr
        return done.stdout

    def on_the_wire(places, article):
        xref = " ".join(f"{group}:{number}" for group, number in places.items())
        head = f"Path: news.test\nXref: news.test {xref}\nNewsgroups: {','.join(places)}\n"
        head += "From: a@news.test\nDate: Mon, 01 Jan 2024 00:00:00 +0000\n"
        return (head.encode() + article).replace(b"\n.", b"\n..").replace(b"\n", b"\r\n") + b".\r\n"

    tokens = run("sm", "-s", "-R", stdin=b"".join(on_the_wire(*each) for each in articles)).split()
    run("makedbz", "-i", "-o", "-s", "10000")
    run("makehistory", "-O", "-s", "10000")
    with _running(
        [settings["pathbin"] / "nnrpd", "-D", "-f", "-b", "127.0.0.1", "-p", str(port)], port, env=environment
    ):
        yield f"nntp://127.0.0.1:{port}/", lambda index: run("sm", "-r", tokens[index])


@contextmanager
def scripted(greeting, answer):
    """`answer` gets each line, and gives the bytes to send or None to hang up. Yields the host and the lines."""
    heard = []

    class Handler(socketserver.StreamRequestHandler):
        timeout = 20

        def handle(self):
            with suppress(OSError):
                self.wfile.write(greeting)
                for line in self.rfile:
                    heard.append(line.rstrip())
                    if (reply := answer(line.rstrip())) is None:
                        return
                    self.wfile.write(reply)

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,)).start()
        try:
            yield f"127.0.0.1:{server.server_address[1]}", heard
        finally:
            server.shutdown()
