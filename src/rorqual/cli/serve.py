"""Offer collections over HTTP: a dashboard, replay, a JSON API, SPARQL, and the feed for `rorqual pull`.

It works while a crawl or a pull runs.
"""

import argparse
import os
import socket
import sys

import uvicorn
from fastapi import FastAPI

from rorqual.api.collection import Collection
from rorqual.cli import common
from rorqual.model import values
from rorqual.model.errors import RorqualError, UsageError
from rorqual.model.options import Option, read_options
from rorqual.model.secrets import reveal
from rorqual.policy.addresses import check_loopback_only, is_loopback_name
from rorqual.store.database.migrations import NoCollection
from rorqual.store.folder import DEFAULT
from rorqual.web import create_app, create_workspace_app

EXAMPLES = """\
  rorqual serve --workspace sites
  rorqual serve -d crawl --port 8081
  RORQUAL_TOKEN=... rorqual serve --host 0.0.0.0"""

_OPTIONS = {
    "host": Option("127.0.0.1", values.line, "", "ADDRESS", "listen here (default: 127.0.0.1); others need a token"),
    "port": Option(8080, values.count(0, 65535), "", "N", "(default: 8080; 0 takes any that is free)"),
    "token": Option(None, values.secret, "", "TOKEN", "or env:NAME or file:PATH (default: RORQUAL_TOKEN)", secret=True),
    "query_timeout": Option(30.0, values.positive_duration, "", "DURATION", "of a SPARQL query (default: 30s)"),
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    common.add_collection(parser)
    parser.set_defaults(dir=None)
    parser.add_argument("--workspace", metavar="DIR", help="or all the collections in this folder, and new ones")
    for name, option in _OPTIONS.items():
        parser.add_argument(f"--{name.replace('_', '-')}", metavar=option.metavar, help=option.help)
    parser.add_argument("--json", action="store_true", help="print the address as JSON")


def run(arguments: argparse.Namespace) -> int:
    given = read_options(_OPTIONS, {name: getattr(arguments, name) for name in _OPTIONS})
    host = given["host"].strip("[]")
    token = given["token"] or os.environ.get("RORQUAL_TOKEN", "").strip()
    if not token and not is_loopback_name(host):
        raise UsageError(f"Anyone could read the collection at {host}, so it needs --token, or RORQUAL_TOKEN.")
    check_loopback_only(host)
    secret = reveal(token, "--token") if token else None
    app, greeting = _application(arguments, secret, given["query_timeout"])
    with _listener(host, given["port"]) as listener:
        url = f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}/"
        if arguments.json:
            common.show_json({"url": url})
        else:
            common.show(url)
        sys.stdout.flush()  # A script may be waiting for the address.
        common.say(f"{greeting}; Ctrl-C stops.")
        config = uvicorn.Config(app, log_level="error", access_log=False, ws="none", timeout_graceful_shutdown=3)
        try:
            uvicorn.Server(config).run([listener])
        except KeyboardInterrupt:
            return common.INTERRUPTED
    return common.DONE


def _application(arguments: argparse.Namespace, token: str | None, query_timeout: float) -> tuple[FastAPI, str]:
    """With what to say of it."""
    if arguments.workspace is not None:
        if arguments.dir or arguments.catalog:
            raise UsageError("--workspace serves every collection in its folder, so it takes no -d or --catalog.")
        app = create_workspace_app(arguments.workspace, token=token, query_timeout=query_timeout)
        return app, f"Serving the collections in {arguments.workspace}"
    directory = arguments.dir or DEFAULT
    app = create_app(directory, catalog=arguments.catalog, token=token, query_timeout=query_timeout)
    try:
        Collection(directory, catalog=arguments.catalog).close()
    except NoCollection:
        return app, f"There is no collection in {directory} yet, but a crawl can be started at that address"
    return app, f"Serving {directory}"


def _listener(host: str, port: int) -> socket.socket:
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno and error.errno > 0 else error.strerror
        raise RorqualError(f"Cannot listen on {host}, port {port}: {cause}; choose another --port or --host.") from None
    # asyncio sets this only on sockets that it made. Without it a small answer waits 40 ms for its last part.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
