"""Responses as untidy servers send them."""

import gzip
import itertools
import socket
import sys
import zlib

import brotli
import pytest

from rorqual.lab import Reply, Server
from rorqual.lab.messages import RESET, redirect
from tests.helpers import Site, assert_archive_is_valid, links, ok_urls, outcomes, raw, warc_records

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

HTML = b"HTTP/1.1 200 OK\r\nContent-Type: text/html\r\n"
CHUNKED = HTML + b"Transfer-Encoding: chunked\r\n\r\n"


@pytest.mark.lowest_versions
@pytest.mark.on_both
def test_compression_is_undone_for_reading_and_kept_in_the_archive(serve, crawl):
    codings = {
        "gzip": gzip.compress,
        "X-GZIP": lambda body: gzip.compress(body[:9]) + gzip.compress(body[9:]) + b"\r\n",
        "deflate": zlib.compress,
        "Deflate": lambda body: zlib.compress(body, wbits=-15),
        "br": brotli.compress,
        "zstd": zstd.compress,
        "gzip, br": lambda body: brotli.compress(gzip.compress(body)),
        "none": bytes,
        "Gzip": bytes,
    }
    bodies = {f"/{number}": links(f"from-{number}").encode() for number in range(len(codings))}
    routes = {
        path: Reply(compress(body), headers={"Content-Encoding": name})
        for (path, body), (name, compress) in zip(bodies.items(), codings.items(), strict=True)
    }
    site = serve(routes | {"/": links(*bodies)})
    collection = crawl(site.url)
    for path, body in bodies.items():
        page = collection.page(site.origin + path)
        assert (page.outcome, page.body, page.size) == ("fetched", body, len(body))
        assert f"/from-{path[1:]}" in site.asked
        assert warc_records(type="response", url=page.url)[0].block.endswith(routes[path].body)
    assert len({hit.connection for hit in site.log}) == 1
    assert_archive_is_valid()


def test_untidy_heads_keep_the_page_and_are_archived_as_sent(serve, crawl):
    length = b"Content-Length: 5\r\n"
    heads = [
        b"HTTP/1.1 200\r\n" + length + b"\r\n",
        HTML + length + length + b"\r\n",
        HTML + b"\xe2\x80\x98X-Odd\xe2\x80\x99: 1\r\n" + length + b"\r\n",
        b"HTTP/1.1 200 OK\r\nContent-Type: text/html; name=\xe6.rtf\r\n" + length + b"\r\n",
        HTML + b"X-Long: " + b"x" * 20_000 + b"\r\n" + length + b"\r\n",
        b"HTTP/1.0 200 OK\nContent-Type: text/html\n\n",
        HTML + b"Connection: close\r\n\r\n",
    ]
    routes = {f"/{number}": raw(head + b"hello") for number, head in enumerate(heads)}
    routes["/early"] = raw(b"HTTP/1.1 103 Early Hints\r\nLink: </x>\r\n\r\n", heads[1] + b"hello")
    site = serve(routes | {"/": links(*routes)})
    collection = crawl(site.url)
    for path, head in zip(routes, [*heads, heads[1]], strict=True):
        page = collection.page(site.origin + path)
        assert (path, page.outcome, page.status, page.body) == (path, "fetched", 200, b"hello")
        assert warc_records(type="response", url=page.url)[0].block == head + b"hello"
    assert_archive_is_valid()


def test_each_failure_has_its_name_and_costs_one_url(serve, crawl):
    many_headers = b"".join(b"X-%d: %b\r\n" % (number, b"x" * 1000) for number in range(1000))
    failures = {
        "/words": (raw(HTML + b"just some words\r\nContent-Length: 5\r\n\r\nhello"), "protocol-error"),
        "/lengths": (raw(HTML + b"Content-Length: 5\r\nContent-Length: 3\r\n\r\nhello"), "protocol-error"),
        "/not-http": (raw(b"220 mail ready\r\n"), "protocol-error"),
        "/bad-chunk": (raw(CHUNKED + b"zz\r\nhello\r\n"), "protocol-error"),
        "/silent": (raw(), "disconnected"),
        "/reset": (Reply(raw=[RESET]), "disconnected"),
        "/half-head": (raw(HTML), "disconnected"),
        "/bad-gzip": (Reply(gzip.compress(b"x" * 999)[:-12], headers={"Content-Encoding": "gzip"}), "decode-error"),
        "/bad-br": (Reply(b"\xff" * 50, headers={"Content-Encoding": "br"}), "decode-error"),
        "/long-header": (raw(HTML + b"X: " + b"x" * 200_000 + b"\r\n\r\n"), "headers-too-large"),
        "/many-headers": (raw(HTML + many_headers + b"\r\n"), "headers-too-large"),
        "/stall": (Reply(fault="stall"), "timeout"),
    }
    site = serve({path: reply for path, (reply, _) in failures.items()} | {"/": links(*failures, "end"), "/end": "x"})
    expected = {path: outcome for path, (_, outcome) in failures.items()} | {"/": "fetched", "/end": "fetched"}
    assert outcomes(crawl(site.url, timeout=1.5, retries=0)) == expected
    assert_archive_is_valid()


def test_fewer_bytes_than_promised(serve, crawl):
    short = HTML + b"Content-Encoding: gzip\r\nContent-Length: 5000\r\n\r\n" + gzip.compress(links("/m").encode())
    site = serve({"/a": raw(short), "/b": raw(CHUNKED + b'12\r\n<a href="/n">x</a>\r\n')}, default="page")
    collection = crawl([site / "a", site / "b"], retries=2)
    assert outcomes(collection) == {"/a": "truncated", "/b": "truncated", "/m": "fetched", "/n": "fetched"}
    assert (site.asked.count("/a"), site.asked.count("/b")) == (3, 3)
    assert ok_urls(collection) == {site / "m", site / "n"}
    for path in "ab":
        assert {each.fields["WARC-Truncated"] for each in warc_records(type="response", url=site / path)} == {
            "disconnect"
        }
    assert_archive_is_valid()


@pytest.mark.slow
def test_responses_that_never_end(serve, crawl):
    def endless(content_type, pause, data):
        head = b"HTTP/1.1 200 OK\r\nContent-Type: %b\r\n\r\n" % content_type
        return lambda request: Reply(raw=itertools.chain([head], itertools.cycle([pause, data])))

    routes = {"/live": endless(b"audio/mpeg", 0.01, bytes(4096)), "/drip": endless(b"text/html", 1.0, b"x")}
    site = serve(routes | {"/": links("live", "drip", "next"), "/next": "page"})
    collection = crawl(site.url, max_response_size="100kB", timeout=3, retries=0)
    assert outcomes(collection) == {"/": "fetched", "/live": "too-large", "/drip": "timeout", "/next": "fetched"}
    marks = {each.url: each.fields.get("WARC-Truncated") for each in warc_records(type="response")}
    assert (marks[site / "live"], marks[site / "drip"], collection.page(site / "live").size) == (
        "length",
        "time",
        100_000,
    )


def test_chunked_bodies_are_archived_as_sent(serve, crawl):
    bodies = {"one": b"6\r\nabcdef\r\n0\r\n\r\n", "two": b"2;x=y\r\nab\r\n4\r\ncdef\r\n0\r\nX-Trailer: 1\r\n\r\n"}
    site = serve({f"/{name}": raw(CHUNKED + body, close=False) for name, body in bodies.items()})
    collection = crawl([site / name for name in bodies])
    one, two = (collection.page(site / name, marks=True) for name in bodies)
    assert (one.body, two.body, one.digest, two.duplicate_of) == (b"abcdef", b"abcdef", two.digest, one.url)
    assert [warc_records(type="response", url=site / name)[0].block for name in bodies] == [
        CHUNKED + each for each in bodies.values()
    ]
    assert_archive_is_valid()


def test_urls_are_requested_exactly_as_written(serve, crawl):
    targets = [
        "/v/aB3",
        "/v/Ab3",
        "/q?k=X",
        "/q?k=x",
        "/guide/",
        "/a//b",
        "/%7Ex%2f",
        "/q?b=1&a=2",
        "/q?",
        "/[x]?{y}|%zz",
    ]
    site = serve({"/": links(*targets), "/guide/": links("two")})
    crawl(site.url)
    assert site.asked == ["/", *targets, "/guide/two"]


def test_the_archived_request_is_the_one_that_was_sent(serve, crawl):
    site = serve({"/a?b=c": "page"})
    crawl(site / "a?b=c", header="Accept-Language: de", contact="me@example.org")
    assert warc_records(type="request", url=site / "a?b=c")[0].block == site.request_for("/a?b=c").raw


def test_redirects_are_captures(serve, crawl):
    routes = {
        "/": redirect("a", 301),
        "/a": redirect("/caf\xc3\xa9 x#part", 307),
        "/caf%C3%A9%20x": links("f", "m", "e"),
    }
    site = serve(routes | {"/f": redirect("file:///etc/passwd"), "/m": Reply(status=302), "/e": redirect("http://[")})
    collection = crawl(site.url)
    pages = [collection.page(site / path) for path in ("", "a", "café x", "f", "m", "e")]
    assert [page.location for page in pages] == [site / "a", site / "caf%C3%A9%20x", None, None, None, None]
    assert [(page.status, page.depth) for page in pages[:3]] == [(301, 0), (307, 0), (200, 0)]


def test_retries_are_bounded_and_back_off_and_one_flag_tries_again(serve, crawl):
    site = serve({"/": links("flaky", "down", "gone"), "/flaky": [Reply(status=500), "up"], "/down": Reply(status=502)})
    collection = crawl(site.url, retries=2)
    assert [collection.page(site / name).status for name in ("flaky", "down", "gone")] == [200, 502, 404]
    first, second, third = (hit.started for hit in site.log if hit.target == "/down")
    assert (second - first >= 0.5, third - second >= 1.5) == (True, True)
    site.routes["/down"] = "up"
    assert crawl().result.stop_reason == "already-finished"
    assert crawl(retry_failed=True).page(site / "down").status == 200
    assert (site.asked.count("/gone"), site.asked.count("/flaky")) == (1, 2)


def test_host_names_that_strict_idna_code_rejects(serve, crawl):
    site = serve(default="page")
    port = site.ports[0]
    usable = {"my_shop.test": "my_shop.test", "ab--cd.test": "ab--cd.test", "i\u2764.test": "xn--i-7iq.test"}
    broken = ["a..test", "x" * 64 + ".test"]
    site.routes["/start"] = links(*(f"http://{name}:{port}/" for name in [*usable, *broken]), "/after")
    collection = crawl(site / "start", scope="any", resolve=[f"{name}:127.0.0.1" for name in usable.values()])
    assert ok_urls(collection) == {
        site / "start",
        site / "after",
        *(f"http://{name}:{port}/" for name in usable.values()),
    }
    assert collection.result.failed == {"dns-error": 2}


@pytest.mark.slow
def test_an_outage_does_not_use_up_a_hosts_queue(serve, crawl):
    with Site({"/": links(*range(30))}, default="page") as site:
        crawl(site.url, max_pages=1)
    result = crawl().result
    assert (result.stop_reason, result.failed["host-unreachable"] > 20) == ("postponed", True)

    with Server(lambda request: Reply("page"), first_port=site.ports[0]):
        assert len(ok_urls(crawl())) == 31


def test_a_refused_connection_is_named(crawl):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{unused.getsockname()[1]}/"
        collection = crawl(url, retries=0)
    assert (collection.page(url).outcome, collection.result.got_seeds) == ("connect-error", False)


@pytest.mark.slow
@pytest.mark.parametrize("seed", [1, 2])
def test_a_web_with_a_fifth_of_its_responses_faulty(lab, crawl, seed):
    web = lab(seed=seed, hosts=12, pages=20, faults=0.2)
    collection = crawl(web.seeds, timeout=1, workers=2)
    assert ok_urls(collection) == set(web.pages())
    assert {url: collection.page(url).outcome for url in web.broken()} == web.broken()
    assert {page.url for page in collection.pages() if page.outcome not in ("fetched", "disallowed")} <= set(
        web.broken()
    )
    assert_archive_is_valid()
