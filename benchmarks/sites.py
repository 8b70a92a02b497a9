"""The real applications of tests/real/sites, each served in a network namespace of its own.

Their pages link to the real Web, so whatever crawls them runs in that namespace too.
"""

import contextlib
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

SCRIPTS = Path(__file__).parents[1] / "tests/real/sites"
PORT = 8080
URL = f"http://127.0.0.1:{PORT}/"
SECRET = "Only members may read this."
BUILD_TIMEOUT = 300

_IS_ROOT = os.geteuid() == 0
_UNSHARE = ["unshare", "--net", *([] if _IS_ROOT else ["--map-root-user"])]
_NSENTER = ["nsenter", "--net", *([] if _IS_ROOT else ["--user", "--preserve-credentials"])]


class Request(NamedTuple):
    status: int
    url: str  # Unquoted, as crawlers differ in what they quote.
    is_html: bool


def what_is_missing(name):
    """Why the application cannot be served here, or None."""
    if not shutil.which("unshare") or subprocess.run([*_UNSHARE, "true"], capture_output=True).returncode:
        return "needs Linux namespaces (unshare)"
    if subprocess.run([SCRIPTS / f"{name}.sh", "installed"], capture_output=True).returncode:
        return f"needs Debian's packages: run tests/real/sites/{name}.sh install"
    return None


class Application:
    """A freshly built site, served for as long as the context lasts."""

    def __init__(self, name):
        self.name = name
        self._script = SCRIPTS / f"{name}.sh"
        self._environment = {key: value for key, value in os.environ.items() if not key.lower().endswith("_proxy")}
        self._environment["PATH"] += ":/usr/sbin"

    def __enter__(self):
        with contextlib.ExitStack() as stack:
            # Not in a folder of the caller's, as the path of a socket has to be short.
            self.folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="site")))
            serve = ["sh", "-c", 'ip link set lo up && exec "$@"', "sh", self._script, "serve", self.folder, str(PORT)]
            self._server = stack.enter_context(
                subprocess.Popen([*_UNSHARE, *serve], env=self._environment, stdout=subprocess.DEVNULL)
            )
            stack.callback(self._server.terminate)
            self._wait_until_built()
            self._cleanup = stack.pop_all()
        self.pages = (self.folder / "pages.txt").read_text().split()
        self.private = (self.folder / "private.txt").read_text().split()
        self.cookies = self.folder / "cookies.txt"
        return self

    def __exit__(self, *_):
        self._cleanup.close()

    def _wait_until_built(self):
        deadline = time.monotonic() + BUILD_TIMEOUT
        while not (self.folder / "pages.txt").exists():
            if self._server.poll() is not None or time.monotonic() > deadline:
                log = self.folder / "build.log"
                raise RuntimeError(f"{self.name} was not built:\n{log.read_text()[-2000:] if log.exists() else ''}")
            time.sleep(0.1)

    def start(self, *command, **options):
        """Start a program in the site's namespace."""
        command = [*_NSENTER, f"--target={self._server.pid}", *map(str, command)]
        return subprocess.Popen(command, env=self._environment, stdin=subprocess.DEVNULL, text=True, **options)

    def run(self, *command):
        with self.start(*command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
            try:
                output, errors = process.communicate()
            finally:
                process.terminate()  # If a test's time ran out.
        if process.returncode:
            raise RuntimeError(f"{command} exited with {process.returncode}:\n{output}{errors}")
        return output

    def rorqual(self, *arguments):
        return self.run(sys.executable, "-m", "rorqual", *arguments)

    def state(self):
        """What a crawl must not change, a line for each thing. The last says whether the cookies still log in."""
        return self.run(self._script, "state", self.folder).splitlines()

    def edit(self):
        """Change a sentence, and give the URL of its page."""
        return self.run(self._script, "edit", self.folder).strip()

    def requests(self):
        """What the server has answered since `forget_requests`, by its own log."""
        whole_lines = (self.folder / "access.log").read_text().split("\n")[:-1]
        lines = (line.split(" ", 3) for line in whole_lines)
        return [Request(int(status), unquote(URL + target[1:]), "html" in kind) for status, _, target, kind in lines]

    def forget_requests(self):
        (self.folder / "access.log").write_text("")


def not_fetched(urls, requests):
    answered = {request.url for request in requests if request.status == 200}
    return [url for url in urls if unquote(url) not in answered]
