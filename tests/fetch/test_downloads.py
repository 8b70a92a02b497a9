"""Downloads that are slow, break off or never end."""

import gzip
import itertools
import random
from pathlib import Path

import pytest

import rorqual
from rorqual.lab import Reply
from rorqual.lab.messages import CLOSE
from rorqual.model.http import stand_in_head
from rorqual.model.settings import Settings
from rorqual.policy.progress import ENDLESS, TOO_SLOW, TransferWatch
from tests.helpers import ask, assert_archive_is_valid, cli, links, ok_urls, outcomes, raw, warc_records
from tests.support.protocol_servers import ftp_server

BODY = random.Random(1).randbytes(200_000)
OTHER = random.Random(2).randbytes(200_000)
TAGGED = {"ETag": '"one"', "Accept-Ranges": "bytes"}
DATED = {"Last-Modified": "Mon, 01 Jan 2024 00:00:00 GMT", "Date": "Tue, 02 Jan 2024 00:00:00 GMT"}


def head(status=200, fields=None):
    return stand_in_head(status, {"Content-Type": "application/octet-stream", **(fields or {})}).raw


def response(body=BODY, start=None, fields=TAGGED, cut=None, chunked=False, end=CLOSE):
    """The body, or its range from `start`. Only `cut` bytes of that are sent."""
    rest = body[start:]
    framing = {"Transfer-Encoding": "chunked"} if chunked else {"Content-Length": len(rest)}
    if start is not None:
        framing["Content-Range"] = f"bytes {start}-{len(body) - 1}/{len(body)}"
    sent = b"%x\r\n%b\r\n0\r\n\r\n" % (len(rest), rest) if chunked else rest
    is_cut = cut is not None and cut < len(rest)
    return raw(
        head(200 if start is None else 206, framing | fields) + sent[: cut if is_cut else None], end if is_cut else 0
    )


def start_of(request):
    asked = request.headers.get("range")
    return int(asked.removeprefix("bytes=").removesuffix("-")) if asked else None


def ranged(**options):
    return lambda request: response(start=start_of(request), **options)


def starts(site, target="/f"):
    return [start_of(request) for request in site.requests if request.target == target]


def flowing(body, pieces, pause, fields):
    size = len(body) // pieces
    steps = ((pause, body[start : start + size]) for start in range(0, len(body), size))
    return raw(head(200, fields), *itertools.chain.from_iterable(steps))


def endless(fields, data):
    return lambda request: Reply(raw=itertools.chain([head(200, fields)], itertools.cycle([0.02, data])))


def lifetime(speed, fields, settings=None, may_be_dump=False):
    """The second in which a body at this speed is given up, and why. None if it lasts a day."""
    progress = TransferWatch(settings or Settings(), 0, may_be_dump=may_be_dump)
    progress.expect(stand_in_head(200, fields), 0, has_length="Content-Length" in fields)
    for second in range(86_400):
        progress.advance(speed * second, second)
        if second >= progress.deadline:
            return second, progress.verdict
    return None


def test_how_long_each_kind_of_body_may_take_by_default():
    sized = {"Content-Length": "200000000"}
    assert lifetime(1000, sized) is None
    assert lifetime(10_000, {}) is None
    assert lifetime(16_000, {"Content-Type": "video/mp4", "ETag": '"a"'}) is None
    assert lifetime(0, sized)[0] == lifetime(2, sized)[0] == lifetime(2, {})[0] == 120
    assert lifetime(250, sized) == (800, TOO_SLOW)
    assert lifetime(2500, {}) == (400, ENDLESS)
    assert lifetime(16_000, {"Content-Type": "audio/mpeg"}) == (300, ENDLESS)
    assert lifetime(16_000, {"Content-Type": "audio/mpeg", "icy-name": "Krill FM"}) == (120, ENDLESS)
    assert lifetime(1, {"Content-Type": "text/event-stream"}) == (120, ENDLESS)
    assert lifetime(1, sized, Settings(timeout=900))[0] == lifetime(10**6, sized, Settings(timeout=900))[0] == 900
    assert lifetime(10_000, sized, Settings(timeout=5), may_be_dump=True) is None


def test_a_slow_download_finishes_unless_a_timeout_bounds_it(serve, crawl):
    site = serve(
        {"/f": flowing(BODY, 20, 0.1, {"Content-Length": len(BODY), **TAGGED}), "/g": flowing(BODY, 20, 0.1, {})}
    )
    collection = crawl([site / "f", site / "g"], stall_timeout=0.7, host_connections=2)
    assert (collection.body(site / "f"), collection.body(site / "g"), len(site.asked)) == (BODY, BODY, 2)
    assert outcomes(crawl(site / "f", "bounded", timeout=0.5, retries=0)) == {"/f": "timeout"}
    assert starts(site) == [None, None]


def test_streams_without_end_are_ended_and_not_asked_for_again(serve, crawl):
    routes = {
        "/events": endless({"Content-Type": "text/event-stream"}, b"data: x\n\n"),
        "/radio": endless({"Content-Type": "audio/mpeg"}, bytes(2000)),
        "/log": endless({"Content-Type": "text/plain", **TAGGED}, bytes(80)),
    }
    site = serve(routes)
    collection = crawl([site.origin + path for path in routes], stall_timeout=0.7, host_connections=3)
    assert outcomes(collection) == dict.fromkeys(routes, "timeout")
    assert sorted(site.asked) == sorted(routes)


def test_time_in_which_the_bandwidth_was_spent_is_not_held_against_the_server():
    progress = TransferWatch(Settings(), 0, may_be_dump=False)
    for minute in range(1, 60):
        progress.advance(100 * minute, 60 * minute, excused=59)
        assert progress.deadline > 60 * minute


def test_other_protocols_have_the_same_time_limits(closing, crawl):
    Path("ftp").mkdir()
    Path("ftp/f").write_bytes(BODY)
    url = closing(ftp_server(Path("ftp").absolute()))[0] + "f"
    assert crawl(url, bandwidth=100_000, stall_timeout=0.5, retries=0).body(url) == BODY
    assert outcomes(crawl(url, "bounded", bandwidth=100_000, timeout=0.5, retries=0)) == {"/f": "timeout"}


@pytest.mark.on_both
def test_a_body_that_breaks_off_again_and_again_is_put_together(serve, crawl):
    site = serve({"/f": ranged(cut=30_000)})
    collection = crawl(site / "f", delay=0.05, max_pages=1)
    assert starts(site) == [None, *range(30_000, 200_000, 30_000)]
    assert site.request_for("/f").headers["if-range"] == '"one"'
    assert all(later.started - earlier.ended >= 0.05 for earlier, later in itertools.pairwise(site.log))
    page = collection.page(site / "f")
    assert (page.outcome, page.status, page.body) == ("fetched", 200, BODY)
    (record,) = warc_records(type="response", url=site / "f")
    assert record.block == response().raw[0]
    assert "WARC-Truncated" not in record.fields
    assert record.fields["Rorqual-Assembled-From"] == "7"
    assert b"Range" not in warc_records(type="request", url=site / "f")[0].block
    assert_archive_is_valid()


@pytest.mark.slow
def test_the_kinds_of_body_that_are_put_together(serve, crawl):
    large = BODY * 15

    def capped(request):
        start = start_of(request) or 0
        fields = {"Content-Range": f"bytes {start}-{start + 49_999}/200000", **TAGGED}
        return Reply(BODY[start : start + 50_000], 206, fields, "application/octet-stream")

    routes = {
        "/chunked": ranged(cut=70_000, chunked=True),
        "/dated": ranged(cut=70_000, fields=DATED),
        "/packed": ranged(body=gzip.compress(BODY), cut=70_000, fields={"Content-Encoding": "gzip", **TAGGED}),
        "/stalls": ranged(cut=150_000, end=60.0),
        "/busy": [response(cut=500), Reply(status=503), raw(), response(start=500)],
        "/capped": capped,
        "/all-as-a-range": response(start=0, fields={}),
        "/large": ranged(body=large, cut=1_200_000),
    }
    site = serve(routes)
    collection = crawl([site.origin + path for path in routes], stall_timeout=1, dedupe=False, retries=5)
    for path in routes:
        page = collection.page(site.origin + path)
        assert (path, page.outcome, page.status) == (path, "fetched", 200)
        assert page.body == (large if path == "/large" else BODY)
        assert starts(site, path).count(None) == 1
        (record,) = warc_records(type="response", url=page.url)
        assert int(page.headers["content-length"]) == len(record.block.partition(b"\r\n\r\n")[2])
        assert not {"content-range", "transfer-encoding"} & page.headers.keys()
    assert_archive_is_valid()


def test_parts_that_may_not_belong_together_are_never_joined(serve, crawl):
    changed = {"ETag": '"two"'}
    answers = {
        "/other-tag": response(OTHER, 500, changed),
        "/no-tag": response(OTHER, 500, {}),
        "/other-start": response(OTHER, 400),
        "/other-length": response(OTHER + b"x", 500),
        "/other-coding": response(OTHER, 500, {"Content-Encoding": "gzip", **TAGGED}),
        "/too-long": raw(head(206, {"Content-Range": "bytes 500-599/200000", **TAGGED}), OTHER[500:]),
        "/no-range": Reply(OTHER[500:], 206, TAGGED),
        "/unsatisfiable": Reply(status=416),
    }
    routes = {path: [response(cut=500), answer, response(OTHER, fields=changed)] for path, answer in answers.items()}
    unsafe = {
        "/weak": {"ETag": 'W/"one"', **DATED},
        "/just-changed": DATED | {"Date": DATED["Last-Modified"]},
        "/refuses": TAGGED | {"Accept-Ranges": "none"},
        "/bare": {"Accept-Ranges": "bytes"},
    }
    routes |= {path: [response(cut=500, fields=fields), response(OTHER)] for path, fields in unsafe.items()}
    routes["/changed"] = [response(cut=500), response(OTHER, fields=changed, cut=700), response(OTHER, 700, changed)]
    site = serve(routes)
    collection = crawl([site.origin + path for path in routes])
    assert [path for path in routes if collection.body(site.origin + path) != OTHER] == []
    assert {path: starts(site, path) for path in routes} == {
        **{path: [None, 500, None] for path in answers},
        **{path: [None, None] for path in unsafe},
        "/changed": [None, 500, 700],
    }


@pytest.mark.slow
def test_asking_for_the_rest_has_an_end(serve, crawl):
    routes = {
        "/ignores": response(cut=100_000),
        "/drips": ranged(cut=1),
        "/grows": ranged(body=BODY * 2, cut=100_000, chunked=True),
    }
    site = serve(routes)
    collection = crawl([site.origin + path for path in routes], retries=2, max_response_size=250_000)
    assert outcomes(collection) == {"/ignores": "truncated", "/drips": "truncated", "/grows": "too-large"}
    assert [site.asked.count(path) for path in routes] == [3, 5, 3]
    assert collection.page(site / "grows").size <= 250_000
    assert_archive_is_valid()


def test_a_part_is_never_shown_as_the_whole(serve, served, crawl):
    text = b"<title>Krill</title><p>The beginning" + bytes(50)
    html = {"Content-Type": "text/html"}
    parts = {
        "/short": response(text, fields=html, cut=40),
        "/range": Reply(text, 206, {"Content-Range": f"bytes 0-{len(text) - 1}/5000"}),
        "/large": response(text * 100, fields=html),
        "/bad-gzip": Reply(gzip.compress(text)[:-9], headers={"Content-Encoding": "gzip"}),
    }
    site = serve(parts | {"/": links(*parts)})
    seen = []
    collection = crawl(site.url, retries=0, max_response_size=1000, on_page=lambda page: seen.append(page.url))
    assert (seen, ok_urls(collection)) == ([site.url], {site.url})
    here = served()
    for page in (collection.page(site.origin + path) for path in parts):
        assert (page.is_partial, page.content, page.markdown, page.css("p")) == (True, None, None, [])
        assert b"".join(page.stream(partial=True)).startswith(text[:40])
        with pytest.raises(rorqual.StorageError, match="Only a part"):
            next(page.stream())
        with pytest.raises(rorqual.StorageError, match="Only a part"):
            collection.body(page.url)
        with pytest.raises(rorqual.StorageError, match="Only a part"):
            _ = page.text
        for route in ("replay/2999/", "replay/2999id_/", "timegate/", "timemap/link/"):
            assert ask(here + route + page.url).status == 404
        assert b"Only a part" in ask(f"{here}replay/2999/{page.url}").body
    assert "1 file" in (done := cli("export", "mirror", "-o", "mirror")).stdout + done.stderr


def test_a_later_part_hides_no_earlier_whole(serve, served, crawl):
    site = serve({"/f": [response(fields={}), response(OTHER, fields={}, cut=500)]})
    collection = crawl(site / "f", retries=0)
    rorqual.recrawl("crawl", all=True)
    assert site.asked == ["/f", "/f"]
    assert collection.body(site / "f") == ask(f"{served()}replay/2999id_/{site / 'f'}").body == BODY


def test_only_a_coding_that_replay_tools_read_is_asked_for(serve, crawl):
    site = serve({"/": "page"})
    crawl(site.url)
    assert site.request_for("/").headers["accept-encoding"] == "gzip"


@pytest.mark.parametrize("has_range", [True, False])
def test_the_rest_that_comes_with_status_200_is_not_taken_for_the_whole(serve, crawl, has_range):
    rest = {"Content-Length": 150_000, **TAGGED} | ({"Content-Range": "bytes 50000-199999/200000"} if has_range else {})
    site = serve({"/f": [response(cut=50_000), raw(head(200, rest) + BODY[50_000:]), response()]})
    assert crawl(site / "f").body(site / "f") == BODY
    assert starts(site) == [None, 50_000] + [None] * (not has_range)


def test_a_whole_body_may_have_a_content_range(serve, crawl):
    fields = {"/a": "bytes 0-3/4", "/b": "items 0-24/319"}
    site = serve({path: Reply("page", headers={"Content-Range": each}) for path, each in fields.items()})
    assert ok_urls(crawl([site / "a", site / "b"])) == {site / "a", site / "b"}


def test_compressed_data_that_the_connection_cuts_off_is_a_part_in_every_export(serve, crawl):
    packed = gzip.compress(b"<title>Long</title>" + BODY.hex().encode())
    site = serve({"/": raw(head(200, {"Content-Type": "text/html", "Content-Encoding": "gzip"}) + packed[:5000])})
    collection = crawl(site.url, retries=1)
    assert (outcomes(collection), site.asked, list(collection.soif())) == ({"/": "truncated"}, ["/", "/"], [])
    assert {each.fields["WARC-Truncated"] for each in warc_records(type="response", url=site.url)} == {"disconnect"}
