"""An exchange becomes a capture with no collection and no network."""

import gzip
import hashlib
from pathlib import Path

import pytest

from rorqual.engine.capture.capturer import Capturer
from rorqual.engine.capture.decoding import Fetched
from rorqual.engine.capture.guard import ReadGuard
from rorqual.model.http import Exchange, Head, Spool
from rorqual.model.records import Link, Logged, Verdict
from rorqual.model.rendering import Rendering
from rorqual.model.settings import Settings

URL = "http://site.test/page"
PAGE = b"<title>Krill</title><a href=next>next</a>"


class NoWatchdog:
    """The real one would take the alarm that limits a test's time."""

    def run(self, url, seconds, work):
        return work()


def capture(body=PAGE, status=200, fields="", *, failure=None, known=None, rendering=None, readers=()):
    spool = Spool(str(Path.cwd()))
    spool.write(body)
    head = Head(f"HTTP/1.1 {status} \r\nContent-Type: text/html\r\n{fields}\r\n".encode()) if status else None
    exchange = Exchange(URL, 1000.0, 0.5, b"", head, spool, failure, None)
    capturer = Capturer(readers, (), ReadGuard(NoWatchdog(), set()), lambda links: bytes([len(links)]))
    return capturer.capture(Fetched(exchange, "page", Settings(), rendering), known)


def test_a_page_is_decoded_digested_and_read():
    sent = gzip.compress(PAGE)
    captured = capture(sent, fields="Content-Encoding: gzip\r\n")
    assert captured.links == (Link("http://site.test/next"),)
    assert (captured.capture.outcome, captured.capture.title, captured.capture.size) == ("fetched", "Krill", len(PAGE))
    assert captured.capture.digest == hashlib.sha256(PAGE).digest()
    assert captured.capture.payload_digest == hashlib.sha1(sent).digest()
    assert (captured.capture.warc, captured.capture.link_set) == (None, bytes([1]))


@pytest.mark.parametrize(("body", "status", "stands_for"), [(PAGE, 200, None), (b"", 304, 7)])
def test_a_page_that_is_as_it_was_keeps_its_facts_and_is_not_read(body, status, stands_for):
    known = Logged(7, 1, capture().capture._replace(time=1.0, title="As stored"))
    captured = capture(body, status, known=known)
    assert (captured.document, captured.links) == (None, ())
    assert (captured.capture.time, captured.capture.title) == (1000.0, "As stored")
    assert captured.capture.stands_for == stands_for


def test_a_rendered_page_is_known_by_its_dom():
    dom = b"<title>Shown</title><a href=shown>shown</a>"
    captured = capture(rendering=Rendering(dom, "http://site.test/app/", requests=("http://site.test/api",)))
    assert captured.links == (Link("http://site.test/app/shown"), Link("http://site.test/api", "asset"))
    assert (captured.capture.url, captured.capture.title) == (URL, "Shown")
    assert (captured.capture.digest, captured.capture.link_set) == (hashlib.sha256(dom).digest(), bytes([2]))


def test_the_first_thing_to_go_wrong_is_the_outcome():
    broken = [lambda document: 1 / 0]
    assert capture(readers=broken).capture.outcome == "reader-error"
    assert capture(readers=broken, failure=Verdict("truncated")).capture.outcome == "truncated"
    assert capture(b"", None, failure=Verdict("timeout", "slow")).capture[3:6] == ("timeout", "slow", None)
