"""Fixtures. They also hold every test to loopback: our own code, libcurl, and the tests themselves."""

import contextlib
import os
import re
import sys

import pytest
from hypothesis import HealthCheck, settings

import rorqual
from rorqual.lab import Lab, Spec
from tests.helpers import Site

# Worker processes inherit this: they look up no name, and libcurl gets no socket for any other address.
os.environ["RORQUAL_LOOPBACK_ONLY"] = "1"
for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
    del os.environ[name]

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, max_examples=300, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


def _only_loopback(event, arguments):
    if event == "socket.connect" and isinstance(arguments[1], tuple):
        host = arguments[1][0]
    elif event == "socket.getaddrinfo":
        host = arguments[0]
    else:
        return
    if not re.fullmatch(r"localhost|::1|127(\.\d+){3}", os.fsdecode(host)):
        raise RuntimeError(f"A test tried to reach {host}")


sys.addaudithook(_only_loopback)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("CI"):
        report.outcome, report.longrepr = "failed", f"In CI a skip fails: {report.longrepr}"
    return report


@pytest.fixture(autouse=True)
def _own_working_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def closing():
    with contextlib.ExitStack() as stack:
        yield stack.enter_context


@pytest.fixture
def serve(closing):
    """Start a site from a table of targets. See `Site`."""
    return lambda *arguments, **options: closing(Site(*arguments, **options))


@pytest.fixture
def lab(closing):
    return lambda **spec: closing(Lab(Spec(**spec)))


@pytest.fixture
def crawl(closing):
    """Crawl through the API, with one worker unless told otherwise. The collection gains a `result`."""

    def run(seeds=(), directory="crawl", **options):
        result = rorqual.crawl(seeds, directory, **{"workers": 1, **options})
        collection = closing(rorqual.Collection(directory))
        collection.result = result
        return collection

    return run
