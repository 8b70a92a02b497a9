"""Servers for the tests and benchmarks: PostgreSQL and S3, which can be restarted, and `rorqual serve`."""

import contextlib
import glob
import json
import os
import pwd
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pycurl

from benchmarks.manuals import free_port

INITDB = shutil.which("initdb") or max(glob.glob("/usr/lib/postgresql/*/bin/initdb"), default=None)  # noqa: PTH207
WEED = shutil.which("weed")
PASSWORD = "pg-s3cret"
KEY = "rorqual"
SECRET = "s3-s3cret"
CREDENTIALS = {"PGPASSWORD": PASSWORD, "AWS_ACCESS_KEY_ID": KEY, "AWS_SECRET_ACCESS_KEY": SECRET}


@contextlib.contextmanager
def serving(directory):
    """`rorqual serve` in a process of its own. Yields its URL."""
    command = [sys.executable, "-m", "rorqual", "serve", "-d", directory, "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as server:
        try:
            url = server.stdout.readline().strip()
            if not url:
                sys.exit(f"Cannot serve {directory}; `rorqual serve` tells why.")
            yield url
        finally:
            server.terminate()


class _Server:
    stop_signal = signal.SIGTERM

    def __init__(self, address="127.0.0.1"):
        self.address = address
        self.port = free_port()
        self.user = None
        self.folder = Path(tempfile.mkdtemp(prefix="rorqual-server-"))
        self.log = self.folder / "log"

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *exception):
        self.stop(signal.SIGQUIT if self.stop_signal == signal.SIGINT else signal.SIGKILL)
        shutil.rmtree(self.folder, ignore_errors=True)

    def launch(self):
        with self.log.open("a") as log:
            self.process = subprocess.Popen(self.command, stdout=log, stderr=log, user=self.user, cwd=self.folder)

    def start(self):
        self.launch()
        deadline = time.monotonic() + 120
        while not self.is_ready():
            if self.process.poll() is not None or time.monotonic() > deadline:
                self.process.kill()
                raise RuntimeError(f"{self.command[0]} does not start:\n{self.log.read_text()[-3000:]}")
            time.sleep(0.1)

    def stop(self, number=None):
        self.process.send_signal(number or self.stop_signal)
        self.process.wait()


class PostgresServer(_Server):
    stop_signal = signal.SIGINT  # Its "fast" shutdown, which cuts off every client.

    def __init__(self, address="127.0.0.1", **settings):
        super().__init__(address)
        if os.geteuid() == 0:  # PostgreSQL refuses to run as root.
            self.user = pwd.getpwnam("nobody").pw_uid
            os.chown(self.folder, self.user, -1)
        (self.folder / "password").write_text(PASSWORD)
        initdb = [INITDB, "-D", "data", "-U", "rorqual", "--pwfile", "password", "-E", "UTF8", "--locale", "C", "-N"]
        subprocess.run([*initdb, "-A", "password"], check=True, capture_output=True, user=self.user, cwd=self.folder)
        (self.folder / "data/pg_hba.conf").write_text("host all all all password\n")
        settings = {"listen_addresses": address, "port": self.port, "unix_socket_directories": "", **settings}
        flags = [f"--{name}={value}" for name, value in settings.items()]
        self.command = [Path(INITDB).resolve().with_name("postgres"), "-D", "data", *flags]

    def url(self, schema):
        return f"postgresql://rorqual@{self.address}:{self.port}/postgres?schema={schema}"

    def connect(self):
        import psycopg

        return psycopg.connect(self.url("").partition("?")[0], password=PASSWORD, autocommit=True)

    def is_ready(self):
        import psycopg

        try:
            self.connect().close()
        except psycopg.OperationalError:
            return False
        return True


class S3Server(_Server):
    """SeaweedFS, with one bucket, `warcs`."""

    def __init__(self, address="127.0.0.1"):
        super().__init__(address)
        self.endpoint = f"http://{address}:{self.port}"
        login = {"name": KEY, "credentials": [{"accessKey": KEY, "secretKey": SECRET}], "actions": ["Admin"]}
        (self.folder / "s3.json").write_text(json.dumps({"identities": [login]}))
        ports = [
            f"-{part}.port{kind}={free_port()}" for part in ("master", "volume", "filer") for kind in ("", ".grpc")
        ]
        self.command = [
            *(WEED, "server", f"-dir={self.folder}", f"-ip={address}", f"-ip.bind={address}", *ports, "-filer", "-s3"),
            *(f"-s3.port={self.port}", f"-s3.port.grpc={free_port()}", "-s3.port.iceberg=0", "-s3.config=s3.json"),
            *("-master.telemetry=false", "-master.volumeSizeLimitMB=500", "-master.electionTimeout=1s"),
            *("-volume.max=50", "-volume.minFreeSpace=0", "-volume.preStopSeconds=0"),
            *(f"-filer.localSocket={self.folder}/filer.sock", f"-s3.localSocket={self.folder}/s3.sock"),
        ]

    def url(self, prefix):
        return f"s3://warcs/{prefix}?endpoint={self.endpoint}"

    def is_ready(self):
        """Only a large object needs a volume, and those come a quarter of a minute after the start."""
        return self._put("warcs", b"") in (200, 409) and self._put("warcs/ready", b"x" * 200_000) == 200

    def _put(self, path, body):
        request = pycurl.Curl()
        options = {"URL": f"{self.endpoint}/{path}", "CUSTOMREQUEST": "PUT", "POSTFIELDS": body, "TIMEOUT": 5}
        login = {"AWS_SIGV4": "aws:amz:us-east-1:s3", "USERPWD": f"{KEY}:{SECRET}", "PROXY": ""}
        for name, value in (options | login | {"HTTPHEADER": ["Content-Type: text/plain"]}).items():
            request.setopt(getattr(pycurl, name), value)
        try:
            request.perform_rb()
        except pycurl.error:
            return None
        return request.getinfo(pycurl.RESPONSE_CODE)
