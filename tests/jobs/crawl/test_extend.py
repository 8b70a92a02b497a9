"""Fetchers, readers, rules and orders of the user's own, as objects and as entry points."""

import socket
import sys
import threading
import time
from pathlib import Path

import pytest

import rorqual
from rorqual.fetch.cookies import Jar
from rorqual.fetch.protocols import own
from rorqual.fetch.protocols.runner import Runner
from rorqual.fetch.request import Fetch
from rorqual.fetch.route import route_to
from rorqual.fetch.wakeup import Wakeup
from rorqual.model.settings import Settings
from rorqual.policy.order import OwnOrder
from tests.helpers import cli, links, outcomes, rows, wait_until

PACKAGE = """
from pathlib import Path
from rorqual import Link, Reading, Response

def fetch(request):
    name = request.url.split("/", 3)[3]
    asked = Path("asked").read_text().split()
    Path("asked").write_text(" ".join([*asked, name]))
    if name == "robots.txt":
        return Response(b"User-agent: *\\nDisallow: /d/secret", "text/plain")
    if name == "d/busy" and name not in asked:
        raise ConnectionResetError
    if name == "d/moved":
        return Response(status=301, location="z?q=/1")
    if name == "d/":
        return Response([b"busy bug moved secret ", b"shunned ../out notes://10.9.8.7/d/"], "text/x-notes")
    return Response({"d/busy": b"a", "d/z?q=/1": b"b"}[name], "text/plain")

def read(document):
    if document.media_type == "text/x-notes":
        return Reading(tuple(map(Link, document.body.decode().split())), "Notes")

def rule(offer):
    return False if "shunned" in offer.url else True if "10.9.8.7" in offer.url else None

def backwards(entry):
    return -ord(entry.url.split("/")[4][:1] or "z")
"""
POINTS = """
[rorqual.fetchers]
notes = notes_package:fetch
[rorqual.readers]
notes = notes_package:read
[rorqual.rules]
Picky = notes_package:rule
broken = notes_package:missing
[rorqual.orders]
backwards = notes_package:backwards
"""
SEED = "notes://127.0.0.1/d/"


@pytest.fixture
def package(monkeypatch):
    (about := Path("packages/notes_package-1.dist-info")).mkdir(parents=True)
    (about / "METADATA").write_text("Name: notes-package\nVersion: 1\n")
    (about / "entry_points.txt").write_text(POINTS)
    Path("packages/notes_package.py").write_text(PACKAGE)
    Path("asked").touch()
    monkeypatch.syspath_prepend(Path("packages").absolute())
    monkeypatch.setenv("PYTHONPATH", str(Path("packages").absolute()), prepend=":")


@pytest.mark.on_both_if_asked
def test_all_four_by_entry_point_are_saved_and_get_the_loops_conduct(package):
    named = ["--fetcher=notes", "--reader=notes", "--scope-rule=picky", "--order=backwards", "--workers=1"]
    cli("crawl", SEED, *named, "--max-pages=1")
    assert "such as notes://127.0.0.1/d/bug: your fetcher raised KeyError('d/bug')." in cli("crawl").stdout
    asked = Path("asked").read_text().split()
    assert asked[:4] == ["robots.txt", "d/", "d/moved", "d/z?q=/1"]
    assert sorted(asked[4:]) == ["d/bug", "d/busy", "d/busy"]
    with rorqual.Collection() as collection:
        expected = {"busy": "fetched", "secret": "disallowed", "shunned": "custom-rule", "../out": "out-of-scope"}
        assert {name: collection.why(SEED + name).outcome for name in expected} == expected
        assert collection.why("notes://10.9.8.7/d/").outcome == "private-address"
        assert (collection.page(SEED).title, collection.body(SEED + "z?q=/1")) == ("Notes", b"b")


def test_a_fetcher_by_object_is_needed_to_crawl_but_not_to_rebuild():
    def fetch(request):
        return rorqual.Response(b"<title>Hi</title>", "text/html", 404 if "robots" in request.url else 200)

    assert rorqual.crawl("Own+1://LOCALHOST?a", fetchers={"own+1": fetch}, workers=1).pages == 1
    with pytest.raises(rorqual.UsageError, match=r"'own\+1' is not .* pass it in fetchers="):
        rorqual.crawl()
    Path("crawl/catalog.sqlite").unlink()
    cli("import", "--rebuild", "--workers=1")
    assert [(row["url"], row["title"]) for row in rows(cli("export", "pages", "--ok"))] == [
        ("own+1://localhost/?a", "Hi")
    ]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"scope_rule": "absent"}, "'absent' is not one of Picky, broken; install"),
        ({"scope_rule": "broken"}, r"could not be loaded from notes_package:missing \(AttributeError"),
        ({"order": "bredth"}, "is not one of breadth-first, .*, backwards;"),
        ({"rules": ["picky"]}, "goes in scope_rule='picky'"),
        ({"readers": [3]}, "A reader must be a function, not int"),
        ({"rules": [rorqual.crawl_async]}, "is async"),
        ({"fetchers": [print]}, "takes a dict"),
        ({"fetchers": {"file": print}}, "not a scheme that a fetcher of your own can take"),
    ],
)
def test_a_mistake_gets_a_sentence_and_leaves_nothing(package, options, message):
    with pytest.raises(rorqual.RorqualError, match=message):
        rorqual.crawl("http://127.0.0.1:1/", **options)
    assert not Path("crawl").exists()


class Permit:
    longest_sending = None

    def is_valid(self):
        return True


def exchange_of(fetcher, url="trial://localhost/", timeout=60, conditions=()):
    own.install({"trial": fetcher})
    runner = Runner(".", Permit(), lambda _: None, Wakeup())
    route = route_to(url[:-1], ("127.0.0.1",), Settings(timeout=timeout))
    runner.start(Fetch(url, route, Jar(()), 100, conditions=conditions), None, 0.0)
    return wait_until(runner.ended)[0][1]


def breaks_off():
    yield b"some"
    raise SystemExit


@pytest.mark.parametrize(
    ("fetcher", "outcome", "detail"),
    [
        (lambda _: None, "fetcher-error", "returned a NoneType"),
        (lambda _: rorqual.Response("text"), "fetcher-error", "a str in place of bytes"),
        (lambda _: rorqual.Response(status=20), "fetcher-error", "the status 20"),
        (lambda _: rorqual.Response(b"", "a/b\r\nWARC-Type: x"), "fetcher-error", "not one short line"),
        (lambda _: rorqual.Response(breaks_off()), "fetcher-error", "raised SystemExit()"),
        (lambda _: rorqual.Response(iter(lambda: b"endless", b"")), "too-large", "100 bytes"),
    ],
)
def test_a_faulty_fetcher_fails_one_url(fetcher, outcome, detail):
    failure = exchange_of(fetcher).failure
    assert failure.outcome == outcome
    assert detail in failure.detail


def test_a_fetcher_that_hangs_is_left_behind():
    released = threading.Event()
    assert exchange_of(lambda _: released.wait(60), timeout=0.05).failure.outcome == "timeout"
    released.set()


def test_a_fetcher_connects_to_the_allowed_address_and_knows_the_stored_copy():
    def fetch(request):
        request.connect(1).sendall(request.etag.encode())
        return rorqual.Response(status=304)

    with socket.create_server(("127.0.0.1", 0)) as server:
        url = f"trial://name.test:{server.getsockname()[1]}/"
        exchange = exchange_of(fetch, url, conditions=(b'If-None-Match: "7"',))
        with server.accept()[0] as connection:
            assert (connection.recv(10), connection.recv(10)) == (b'"7"', b"")
    assert (exchange.head.status, exchange.address) == (304, "127.0.0.1")


def test_an_order_that_raises_warns_once_and_stops_nothing(caplog):
    class Faulty(rorqual.Order):
        scores_links = True
        rank = host_rank = share = lambda *_: 1 / 0
        gather = lambda *_: float("nan")  # noqa: E731

    order = OwnOrder(Faulty())
    assert (order.scores_links, order.host_rank(3, 1), order.share(1, 2), order.gather(1, 2)) == (True, 3, 0, 3)
    assert order.rank(rorqual.Entry(SEED, "page", "seed", 0, 0, None, "queued")) > 1e9
    assert [record.getMessage()[:40] for record in caplog.records] == ["Your order failed with ZeroDivisionError"]


@pytest.mark.slow
def test_a_rule_or_reader_that_exits_or_hangs_costs_one_page(serve, crawl):
    def rule(offer):
        if offer.url.endswith("/exit"):
            sys.exit(1)
        time.sleep(600 * offer.url.endswith("/hang"))

    def reader(document):
        return {"/list": [], "/texts": rorqual.Reading(links=("last",))}.get(document.url[document.url.rindex("/") :])

    pages = {"/": links("exit", "stuck", "list", "texts"), "/stuck": links("hang")}
    site = serve(pages | dict.fromkeys(["/list", "/texts", "/last"], links()))
    collection = crawl(site.url, rules=[rule], readers=[reader], max_read_time=2, workers=1)
    found = outcomes(collection)
    assert (found["/stuck"], found["/list"], found["/last"]) == ("reader-error", "reader-error", "fetched")
    assert collection.why(site / "exit").outcome == "rule-error"
    assert collection.why(site / "list").detail.endswith("""not a list') in 'reader'""")
