"""Fixtures. They also hold every test to loopback: our own code, libcurl, and the tests themselves."""

import contextlib
import functools
import os
import pickle
import re
import sys
import time
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

import rorqual
from benchmarks import servers
from rorqual.lab import Lab, Spec
from tests import helpers
from tests.helpers import Site

# Worker processes inherit this: they look up no name, and libcurl gets no socket for any other address.
os.environ["RORQUAL_LOOPBACK_ONLY"] = "1"
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # Or each of thousands of processes compiles the package anew.
for name in [name for name in os.environ if name.lower().endswith("_proxy") or name.startswith(("AWS_", "PG"))]:
    del os.environ[name]

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, max_examples=300, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")

_FEATURE_TESTS = helpers.ROOT / "tests/engine/features"
_SHARED_S3 = pytest.StashKey()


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
        report.outcome = "failed"
        report.longrepr = f"In CI a skip fails: {report.longrepr}"
    return report


@pytest.fixture(autouse=True)
def _own_working_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def pytest_addoption(parser):
    parser.addoption("--all-on-both", action="store_true", help="run many more tests on PostgreSQL and S3 as well")
    parser.addoption("--pin", action="store_true", help="rewrite tests/surface.txt")


def pytest_generate_tests(metafunc):
    """A test marked `on_both` runs embedded, and again with its collections in PostgreSQL and S3."""
    marks = {mark.name for mark in metafunc.definition.iter_markers()}
    is_wanted = "on_both" in marks or ("on_both_if_asked" in marks and metafunc.config.getoption("--all-on-both"))
    if is_wanted and "embedded" not in marks:
        metafunc.parametrize("storage", ["embedded", "cluster"], indirect=True)


def pytest_itemcollected(item):
    case = getattr(item, "callspec", None)
    needs_servers = {"postgres", "s3"} & set(item.fixturenames) or (case and case.params.get("storage") == "cluster")
    is_later_case = item.get_closest_marker("slow_after_first") and any(case.indices.values())
    if needs_servers or is_later_case:
        item.add_marker("slow")


def _has_feature(name):
    """By a file, as git leaves a deleted folder behind if it has a __pycache__."""
    return Path(rorqual.__file__).with_name("engine").joinpath("features", name, "feature.py").exists()


def pytest_ignore_collect(collection_path):
    if collection_path.parent == _FEATURE_TESTS and collection_path.is_dir() and not _has_feature(collection_path.name):
        return True
    return None


@pytest.hookimpl(trylast=True)  # After -m and -k have chosen.
def pytest_collection_modifyitems(config, items):
    _leave_out_deleted_features(config, items)
    _start_long_tests_early(items)


def _leave_out_deleted_features(config, items):
    left_out = {item for item in items if not all(_has_feature(*mark.args) for mark in item.iter_markers("feature"))}
    if left_out:
        config.hook.pytest_deselected(items=list(left_out))
        items[:] = [item for item in items if item not in left_out]


def _start_long_tests_early(items):
    """Tests with a time limit of their own are the long ones. Started last, they would leave the other workers idle."""
    long = [item for item in items if item.get_closest_marker("timeout")]
    middle = len(items) // 2
    items[:] = long[::2] + [item for item in items if item not in long]
    items[middle:middle] = long[1::2]  # Where the third worker's share begins.


@pytest.fixture(scope="session")
def postgres():
    if not servers.INITDB:
        pytest.skip("needs a PostgreSQL server's programs, such as Debian's postgresql")
    with servers.PostgresServer(fsync="off") as server:
        yield server


@pytest.fixture(scope="session")
def s3(request):
    if not servers.WEED:
        pytest.skip("needs SeaweedFS (`weed`) on the PATH")
    if shared := getattr(request.config, "workerinput", {}).get("s3"):
        server = pickle.loads(shared)
        helpers.wait_until(lambda: server.is_ready() or time.sleep(0.2), timeout=120)
        yield server
        return
    with servers.S3Server() as server:
        yield server


@pytest.hookimpl(optionalhook=True)
def pytest_configure_node(node):
    """One S3 server for all xdist workers, which starts while they collect. Not so PostgreSQL: a test suspends it."""
    is_wanted = servers.WEED and node.config.option.markexpr != "not slow"
    if is_wanted and _SHARED_S3 not in node.config.stash:
        server = servers.S3Server()
        node.config.stash[_SHARED_S3] = pickle.dumps(server)
        server.launch()
        node.config.add_cleanup(server.__exit__)
    node.workerinput["s3"] = node.config.stash.get(_SHARED_S3, None)


@pytest.fixture
def places(postgres, s3, monkeypatch, tmp_path):
    """Gives the settings for a new collection on the servers. The credentials are in the environment."""
    for name, value in (servers.CREDENTIALS | {"XDG_CACHE_HOME": str(tmp_path / "cache")}).items():
        monkeypatch.setenv(name, value)
    return lambda: {"catalog": postgres.url(name := f"t{os.urandom(6).hex()}"), "archive": s3.url(name)}


@pytest.fixture(autouse=True)
def storage(request, monkeypatch):
    if getattr(request, "param", "embedded") == "cluster":
        places = request.getfixturevalue("places")
        monkeypatch.setattr(helpers, "places_for", functools.cache(lambda directory: places()))


@pytest.fixture
def closing():
    with contextlib.ExitStack() as stack:
        yield stack.enter_context


@pytest.fixture
def serve(closing):
    """Start a site from a table of targets. See `Site`."""
    return lambda *arguments, **options: closing(Site(*arguments, **options))


@pytest.fixture
def served(closing):
    """Serve a collection from a thread, as `rorqual serve` does. Gives its URL."""
    return lambda directory="crawl", **options: closing(helpers.serving(Path(directory).resolve(), **options))


@pytest.fixture
def lab(closing):
    return lambda **spec: closing(Lab(Spec(**spec)))


@pytest.fixture
def crawl(closing):
    """Crawl through the API, with one worker unless told otherwise. The collection gains a `result`."""

    def run(seeds=(), directory="crawl", **options):
        result = rorqual.crawl(seeds, directory, **{"workers": 1, **helpers.first_places(directory), **options})
        collection = closing(rorqual.Collection(directory))
        collection.result = result
        return collection

    return run
