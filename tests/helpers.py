import contextlib
import gc
import gzip
import http.client
import io
import json
import os
import shutil
import signal
import socket
import ssl
import subprocess
import sys
import tempfile
import threading
import time
import urllib.parse
from pathlib import Path
from typing import NamedTuple
from unittest import mock

import pytest
import trustme
import warcio.cli
from warcio.archiveiterator import ArchiveIterator

from rorqual.lab import Reply, Server
from rorqual.lab.messages import CLOSE, NOT_FOUND
from rorqual.store import settings_file

ROOT = Path(__file__).parent.parent
RORQUAL = [sys.executable, "-m", "rorqual"]
HOUSEKEEPING = ("/robots.txt", "/sitemap.xml", "/llms.txt")


def tls_context(name="127.0.0.1", authority=None):
    """A server's. Without an authority, its certificate is from one that nobody trusts."""
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    (authority or trustme.CA()).issue_cert(name).configure_cert(context)
    return context


class Site(Server):
    """One host. A route is HTML, a Reply, a list of them for successive requests, or a function of the request."""

    def __init__(self, routes=None, default=NOT_FOUND, tls=None, name="127.0.0.1"):
        super().__init__(self._answer, tls=tls)
        self.routes = dict(routes or {})
        self.default = default
        self.requests = []
        self.host = f"{name}:{self.ports[0]}"
        self.origin = f"{'https' if tls else 'http'}://{self.host}"
        self.url = self.origin + "/"

    def __truediv__(self, path):
        return self.url + path

    @property
    def asked(self):
        """The targets requested, in order, without the crawler's own housekeeping."""
        return [hit.target for hit in self.log if hit.target not in HOUSEKEEPING and "no-such-page" not in hit.target]

    def request_for(self, target):
        return [request for request in self.requests if request.target == target][-1]

    def _answer(self, request):
        self.requests.append(request)
        is_housekeeping = request.target in HOUSEKEEPING
        route = self.routes.get(request.target, NOT_FOUND if is_housekeeping else self.default)
        route = route(request) if callable(route) else route
        route = route[min(request.attempt, len(route)) - 1] if isinstance(route, list) else route
        return route if isinstance(route, Reply) else Reply(route)


def links(*targets):
    return "".join(f'<a href="{target}">link</a>' for target in targets)


def text(body, **options):
    return Reply(body, content_type="text/plain", **options)


def raw(*script, close=True):
    return Reply(raw=[*script, *([CLOSE] if close else [])])


def outcomes(collection, role="page"):
    """Each tried URL's path and outcome."""
    return {"/" + page.url.split("/", 3)[3]: page.outcome for page in collection.pages(role=role)}


def ok_urls(collection):
    return {page.url for page in collection.pages(ok=True)}


def places_for(directory):
    """The `storage` fixture replaces this, to put a test's collections on the cluster's servers."""
    return {}


def first_places(directory):
    """Only a collection's first crawl is told. Every later command must find them by itself."""
    return {} if Path(directory, "rorqual.toml").exists() else places_for(str(directory))


def command_line(arguments):
    words = list(map(str, arguments))
    if words[:1] == ["crawl"]:
        directory = words[words.index("-d") + 1] if "-d" in words else "crawl"
        words += [f"--{name}={place}" for name, place in first_places(directory).items()]
    return [*RORQUAL, *words]


def cli(*arguments, expect=0, stdin="", env=None, timeout=150):
    done = subprocess.run(
        command_line(arguments),
        input=stdin,
        capture_output=True,
        text=True,
        timeout=timeout,
        env=os.environ | (env or {}),
    )
    assert done.returncode == expect, done.stdout + done.stderr
    assert "Traceback" not in done.stderr, done.stderr
    return done


def in_process(*arguments):
    """A command's standard output, without the cost of starting an interpreter. `cli` is closer to what users do."""
    code, printed = outcome_in_process(*arguments)
    assert code == 0, printed
    return printed


def rebuilt(copy="rebuilt"):
    """The folder of a copy of `crawl` whose catalog is made anew from its archive."""
    shutil.copytree("crawl", copy, ignore=shutil.ignore_patterns("catalog.sqlite*", "indexes", ".*"))
    in_process("import", "--rebuild", "-d", copy)
    return copy


def outcome_in_process(*arguments):
    from rorqual.cli import main

    handlers = {number: signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)}
    with (
        io.TextIOWrapper(io.BytesIO(), "utf-8") as output,
        Path(os.devnull).open() as nothing,
        mock.patch.multiple(sys, stdin=nothing, stdout=output),
    ):
        try:
            code = main(list(map(str, arguments)))
        except SystemExit as ending:
            code = ending.code
        finally:
            gc.unfreeze()
            for number, handler in handlers.items():
                signal.signal(number, handler)
        output.seek(0)
        return code, output.read()


def rows(done):
    return [json.loads(line) for line in done.stdout.splitlines()]


def start(*arguments, **options):
    """Start a command in a process group of its own, so that a test can end all of it and nothing else."""
    streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return subprocess.Popen(command_line(arguments), text=True, start_new_session=True, **streams | options)


@contextlib.contextmanager
def serving(directory, is_workspace=False, is_patient=True, **options):
    """A patient server's pages wait for its counts and indexes, so that a busy machine gets the same pages."""
    import uvicorn

    from rorqual.web import background, create_app, create_workspace_app

    def wait_for(jobs, patience):
        return background.wait_for(jobs, 50 if is_patient and patience else patience)

    app = (create_workspace_app if is_workspace else create_app)(directory, **options)
    config = uvicorn.Config(app, log_config=None, ws="none", timeout_graceful_shutdown=1)
    server = uvicorn.Server(config)
    with (
        mock.patch("rorqual.web.served.wait_for", wait_for),
        mock.patch("rorqual.web.workspace.summaries.wait_for", wait_for),
        socket.create_server(("127.0.0.1", 0)) as listener,
    ):
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        try:
            yield f"http://127.0.0.1:{listener.getsockname()[1]}/"
        finally:
            server.should_exit = True
            thread.join()


def ask(url, body=None, method=None, **headers):
    """One request, whatever its status, and no redirect followed. The response gains `body`, and `json` if it is."""
    parts = urllib.parse.urlsplit(url)
    with contextlib.closing(http.client.HTTPConnection(parts.netloc, timeout=60)) as connection:
        named = {name.replace("_", "-"): value for name, value in headers.items()}
        connection.request(
            method or ("POST" if body is not None else "GET"), url.split(parts.netloc, 1)[1], body, named
        )
        response = connection.getresponse()
        response.body = response.read()
    if response.headers.get_content_type().endswith(("/json", "+json")) and "content-encoding" not in response.headers:
        response.json = json.loads(response.body or "null")
    return response


def wait_until(condition, timeout=60):
    deadline = time.monotonic() + timeout
    while not (value := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.01)
    return value


class WarcRecord(NamedTuple):
    type: str
    url: str
    fields: dict
    block: bytes


def bucket_of(directory="crawl"):
    """The archive's bucket, past the product's own code, or None."""
    from obstore.store import S3Store

    place = settings_file.places(Path(directory, "rorqual.toml")).get("archive", "")
    url, _, endpoint = place.partition("?endpoint=")
    return S3Store.from_url(url, endpoint=endpoint, client_options={"allow_http": True}) if endpoint else None


def warc_files(directory="crawl"):
    """Those in a bucket are downloaded."""
    folder = Path(settings_file.places(Path(directory, "rorqual.toml")).get("archive") or f"{directory}/archive")
    if bucket := bucket_of(directory):
        folder = Path(tempfile.mkdtemp(dir="."))
        for found in bucket.list().collect():
            assert "/" not in found["path"], "a file's parts are left over"
            (folder / found["path"]).write_bytes(bucket.get(found["path"]).bytes())
    return sorted(folder.glob("[!.]*"))


def warc_records(directory="crawl", *, type=None, url=None):
    """The archive as warcio reads it."""
    found = []
    for path in warc_files(directory):
        with path.open("rb") as file:
            for record in ArchiveIterator(file, no_record_parse=True):
                fields = dict(record.rec_headers.headers)
                found.append(
                    WarcRecord(record.rec_type, fields.get("WARC-Target-URI"), fields, record.raw_stream.read())
                )
    return [record for record in found if type in (None, record.type) and url in (None, record.url)]


def assert_archive_is_valid(directory="crawl"):
    """By other people's tools, and then by ours."""
    files = warc_files(directory)
    subprocess.run(["gzip", "-t", *files], check=True)
    with pytest.raises(SystemExit) as ending:
        warcio.cli.main(["check", *map(str, files)])
    assert ending.value.code == 0
    in_process("verify", "-d", directory)


def suite(name, file="cases"):
    path = ROOT.parent / "shared" / "conformance" / name / f"{file}.jsonl"
    if not path.exists():
        pytest.skip(f"the public {name} suite is not in ../shared/conformance")
    with path.open(encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]


def in_namespace(script, *flags, timeout=150):
    """Run a shell script in namespaces of its own, or skip where the system has none for us."""
    unshare = ["unshare", *flags, *([] if os.geteuid() == 0 else ["--map-root-user"])]
    if subprocess.run(["sh", "-c", " ".join([*unshare, "true"])], capture_output=True).returncode:
        pytest.skip("this needs Linux namespaces (unshare)")
    path = f"{Path(sys.executable).parent}:{os.environ['PATH']}:/usr/sbin"
    environment = os.environ | {"PATH": path, "PYTHONPATH": f"{ROOT}:{ROOT / 'src'}"}
    done = subprocess.run(
        [*unshare, "sh", "-ec", script], capture_output=True, text=True, env=environment, timeout=timeout
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done


def everything_stored(directory="crawl"):
    """Another process reads the files, since closing one here would drop this process's SQLite locks on it."""
    files = {path: subprocess.check_output(["cat", path]) for path in Path(directory).rglob("*") if path.is_file()}
    return b"".join(gzip.decompress(data) if path.suffix == ".gz" else data for path, data in files.items())
