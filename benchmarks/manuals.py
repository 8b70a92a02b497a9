"""Real input: nginx serving Debian's PostgreSQL and Python manuals on loopback."""

import contextlib
import random
import shutil
import socket
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path

MANUALS = {
    "postgresql": Path("/usr/share/doc/postgresql-doc-15/html"),
    "python": Path("/usr/share/doc/python3.11/html"),
}
NGINX = shutil.which("nginx") or shutil.which("nginx", path="/usr/sbin")
PACKAGES = "nginx-light postgresql-doc-15 python3.11-doc"


def is_installed():
    return bool(NGINX) and all(path.is_dir() for path in MANUALS.values())


def free_port(ports=range(10_000, 21_000)):
    """A port that is given to no other caller, in any process, while this process lives.

    It is from below the range that the system hands out, so that no client takes it before the server does.
    """
    for port in random.SystemRandom().sample(ports, min(len(ports), 100)):
        with contextlib.suppress(OSError), socket.socket(type=socket.SOCK_DGRAM) as claim:
            # Until its server listens, or while that restarts, the port looks free. So we hold a UDP port in its name.
            claim.bind(("127.0.0.1", port + 11_000))
            socket.create_server(("127.0.0.1", port)).close()
            claim.detach()
            return port
    raise OSError(f"no free port in {ports}")


@contextmanager
def nginx(folder, listen, directives=""):
    """Serve each manual under its name, at each `ADDRESS:PORT` of `listen`. Yields the access log's path."""
    folder.mkdir(parents=True, exist_ok=True)
    locations = "".join(f"location /{name}/ {{ alias {path}/; }}" for name, path in MANUALS.items())
    temporary = "".join(f"{kind}_temp_path {folder};" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
    (folder / "nginx.conf").write_text(f"""
        daemon off; master_process off; pid {folder}/pid; error_log {folder}/error.log;
        events {{ worker_connections 1024; }}
        http {{
            include /etc/nginx/mime.types; {temporary}
            log_format short '$status $http_host $request_uri $server_protocol $connection';
            log_format bytes '$bytes_sent $request_length';
            access_log {folder}/access.log short;
            sendfile on; keepalive_requests 1000000;
            server {{ {"".join(f"listen {each};" for each in listen)} root {folder}/none; {locations} {directives} }}
        }}""")
    process = subprocess.Popen([NGINX, "-e", folder / "error.log", "-c", folder / "nginx.conf"])
    try:
        address, port = listen[-1].split()[0].split(":")
        for _ in range(200):
            with socket.socket() as probe:
                if probe.connect_ex((address, int(port))) == 0:
                    break
            time.sleep(0.025)
        yield folder / "access.log"
    finally:
        process.terminate()
        process.wait()


def take_log(path):
    """The log's lines so far, each as status, host, target, protocol and connection. The log is emptied."""
    lines = [line.split() for line in path.read_text().splitlines()]
    path.write_text("")
    return lines


def pages_in(lines):
    return [(host, target) for status, host, target, *_ in lines if status == "200" and target.endswith(".html")]
