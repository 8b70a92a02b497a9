"""Parts of archived bodies."""

import contextlib
import gzip
import io
import random
import wave

import pytest

import rorqual
from rorqual.lab import Reply
from tests.helpers import Site, ask, serving

BODY = random.Random(0).randbytes(300_000)
BINARY = {"Content-Type": "application/octet-stream"}


def silence(seconds):
    file = io.BytesIO()
    with wave.open(file, "wb") as sound:
        sound.setparams((1, 1, 8000, 0, "NONE", ""))
        sound.writeframes(b"\x80" * 8000 * seconds)
    return file.getvalue()


@pytest.fixture(scope="module")
def replayed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("ranges") / "crawl"
    pages = {
        "/plain": Reply(BODY, headers=BINARY),
        "/packed": Reply(gzip.compress(BODY), headers=BINARY | {"Content-Encoding": "gzip"}),
        "/empty": Reply(b"", headers=BINARY),
        "/gone": Reply(b"no such file", status=404, headers=BINARY),
        "/player": "<video src=sound.wav></video>",
        "/sound.wav": Reply(silence(600), headers={"Content-Type": "audio/wav"}),
    }
    with Site(pages) as site:
        rorqual.crawl([site / path[1:] for path in pages], folder, workers=1, delay=0)
    with serving(folder) as url:
        yield f"{url}replay/2999/{site.url}"


@pytest.mark.lowest_versions
@pytest.mark.parametrize("name", ["plain", "packed"])
@pytest.mark.parametrize(
    ("asked", "first", "last"),
    [
        ("bytes=0-0", 0, 0),
        ("bytes=0-", 0, 299_999),
        ("Bytes=65535-200000,", 65_535, 200_000),
        ("bytes=299999-" + "9" * 30, 299_999, 299_999),
        ("bytes=-1000", 299_000, 299_999),
        ("bytes=-999999", 0, 299_999),
    ],
)
def test_a_range_gets_those_bytes(replayed, name, asked, first, last):
    answer = ask(replayed + name, Range=asked, Accept_Encoding="gzip")
    assert (answer.status, answer.headers["Content-Range"]) == (206, f"bytes {first}-{last}/300000")
    assert answer.body == BODY[first : last + 1]
    assert answer.headers["Content-Length"] == str(last + 1 - first)
    assert answer.headers["Content-Security-Policy"].startswith("sandbox ")


@pytest.mark.parametrize("asked", ["bytes=300000-", "bytes=300000-300001", "bytes=-0"])
def test_a_range_outside_the_body_is_refused(replayed, asked):
    answer = ask(replayed + "plain", Range=asked)
    assert (answer.status, answer.headers["Content-Range"]) == (416, "bytes */300000")


@pytest.mark.parametrize("asked", ["bytes=0-1,5-6", "bytes=5-1", "bytes=-", "rows=0-1", "bytes=0-" + "9" * 5000])
def test_other_ranges_get_the_whole(replayed, asked):
    answer = ask(replayed + "plain", Range=asked)
    assert (answer.status, answer.body) == (200, BODY)


def test_where_a_range_does_not_count(replayed):
    assert ask(replayed + "plain", Range="bytes=0-1", If_Range='"old"').body == BODY
    head = ask(replayed + "plain", method="HEAD", Range="bytes=0-1")
    assert (head.status, head.headers["Accept-Ranges"], head.headers["Content-Length"]) == (200, "bytes", "300000")
    assert [ask(replayed + name, Range="bytes=0-1").status for name in ("gone", "empty", "player")] == [404, 200, 200]


@pytest.mark.slow
def test_a_browser_seeks(replayed, browser):
    with contextlib.closing(browser.new_page()) as page:
        page.goto(replayed + "player")
        video = page.frames[-1].locator("video")
        video.evaluate("video => { video.currentTime = 590 }")
        while not video.evaluate("video => video.error || (video.readyState > 1 && !video.seeking)"):
            page.wait_for_timeout(20)
        assert video.evaluate("video => video.currentTime") == 590
