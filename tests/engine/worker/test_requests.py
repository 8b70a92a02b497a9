"""Requests with a method, a body or headers, judged from the server's log."""

import os
import shutil
import signal
import threading
from collections import Counter
from pathlib import Path

import pytest

import rorqual
from rorqual.lab import Reply
from rorqual.model.request_spec import RequestSpec
from tests.helpers import assert_archive_is_valid, links, start, wait_until, warc_files
from tests.support.mishaps import killed_at, lose_catalog
from tests.support.posting import DROP, FormSite, post, queue, redirect


@pytest.fixture
def site(closing):
    return closing(FormSite())


@pytest.fixture
def send(site, crawl):
    def run(*specs, **options):
        if not Path("crawl").exists():
            crawl(site.url, **options)
        queue(specs)
        return crawl(site.url, **options)

    return run


def echo(seen):
    return f"<title>{seen.method} {seen.body.decode()}</title>"


def results(collection):
    pages = (page for page in collection.pages(role="page") if not page.url.endswith("/"))
    return sorted((page.method, page.url.split("/", 3)[3], page.outcome, page.status or 0) for page in pages)


def keep_result_in_session(site):
    state = {}

    def search(seen):
        state["last"] = seen.body.decode()
        return redirect(303, "/wait")

    site.routes |= {
        "POST /search": search,
        "/wait": redirect(302, "/results"),
        "/results": lambda seen: f"<title>{state.get('last')}</title>",
    }


def titles_at(collection, url):
    return sorted(page.title for page in collection.pages(ok=True) if page.url == url)


def test_each_method_and_body_is_a_request_of_its_own_and_obeys_the_rules(site, send):
    site.routes |= {
        "/a": echo,
        "HEAD /a": Reply("zipped", headers={"Content-Encoding": "gzip", "Transfer-Encoding": "chunked"}),
        "/": Reply(links("/a"), headers={"Set-Cookie": "id=7"}),
        "/robots.txt": Reply("User-agent: *\nDisallow: /closed", content_type="text/plain"),
    }
    others = [RequestSpec(site / "a", method) for method in ("DELETE", "HEAD", "OPTIONS")]
    others += [RequestSpec(site / "a", method, b"x") for method in ("PATCH", "PUT")]
    posts = [post(site / "a", body) for body in ("1", "2", "1")] + [post(site / "closed", ""), post(site / "left", "")]
    collection = send(*posts, *others, exclude=["*left"])
    assert sorted((each.method, each.body) for each in site.asked) == sorted(
        [("GET", b""), ("POST", b"1"), ("POST", b"2"), *(spec[1:3] for spec in others)]
    )
    assert {each.headers["cookie"] for each in site.asked} == {"id=7"}
    assert {each[1:] for each in results(collection)} == {("a", "fetched", 200), ("closed", "disallowed", 0)}
    assert collection.page(site / "a").title == "GET"
    assert {"POST 1", "POST 2"} < {page.title for page in collection.pages()}
    assert_archive_is_valid()


def test_headers_are_used_on_a_queued_link_in_a_recrawl_and_after_a_redirect_within_the_origin(site, crawl, closing):
    other = closing(FormSite({"/c": "c"}))
    site.routes |= {"/": links("/a", "/plain"), "/a": redirect(302, "/b"), "/b": redirect(307, other / "c")}
    crawl(site.url, max_pages=1, scope="any")
    queue([RequestSpec(site / "a", headers=(("X-Key", "k"),))])
    crawl(site.url)
    rorqual.recrawl("crawl", all=True, workers=1)
    sent = Counter((each.target, each.headers.get("x-key")) for each in site.asked + other.asked)
    assert sent == {("/a", "k"): 2, ("/b", "k"): 2, ("/plain", None): 2, ("/c", None): 2}


@pytest.mark.slow
def test_only_retry_failed_repeats_a_post_that_may_have_arrived(site, send, crawl):
    cut = Reply("part", headers={"Content-Length": "99", "ETag": '"1"', "Accept-Ranges": "bytes"})
    replies = {
        "good": Reply("ok", headers={"ETag": '"1"'}),
        "dropped": DROP,
        "broken": Reply("", 503),
        "busy": Reply("", 429, {"Retry-After": "0"}),
        "cut": cut,
        "again": redirect(307, "/again", **{"Set-Cookie": "test=1"}),
    }
    site.routes |= {f"/{name}": reply for name, reply in replies.items()}
    specs = [post(site / name, name) for name in replies]
    collection = send(*specs, timeout=0.3)
    expected = [
        ("POST", "again", "redirect-loop", 307),
        ("POST", "broken", "fetched", 503),
        ("POST", "busy", "fetched", 429),
        ("POST", "cut", "timeout", 200),
        ("POST", "dropped", "maybe-sent", 0),
        ("POST", "good", "fetched", 200),
    ]
    assert results(collection) == expected
    assert collection.why(site / "dropped").outcome == "maybe-sent"
    assert collection.status().failed["maybe-sent"] == 1

    send(*specs, exclude=["*o*"])
    crawl(site.url, exclude=[], user_agent="other")
    rorqual.recrawl("crawl", all=True, workers=1)
    assert [each.method for each in site.asked] == ["POST"] * len(specs)
    assert results(collection) == expected

    site.log.clear()
    site.routes |= {f"/{name}": "ok" for name in replies}
    crawl(site.url, retry_failed=True)
    assert sorted(site.posted) == [b"broken", b"busy", b"cut", b"dropped"]


def test_a_watch_retries_a_failed_post_only_once(site, send):
    site.routes["/a"] = DROP
    send(post(site / "a", "1"))
    passes = []

    def count(result):
        passes.append(result)
        if len(passes) == 2:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        rorqual.recrawl("crawl", watch=True, all=True, revisit_after=0.1, retry_failed=True, on_pass=count, workers=1)
    assert site.posted == [b"1", b"1"]


def test_a_post_that_never_left_is_tried_again(site, send, crawl, closing):
    with FormSite() as gone:
        port = gone.server_port
    collection = send(post(gone / "a", "1"), ignore_robots=True, retries=1)
    assert results(collection) == [("POST", "a", "connect-error", 0)]
    catalog = collection._catalog
    assert len(list(catalog.captures.where("outcome = 'connect-error'"))) == 2
    back = closing(FormSite({"/a": "ok"}, port))
    crawl(site.url, retry_failed=True)
    assert back.posted == [b"1"]


@pytest.mark.on_both
def test_each_post_gets_its_own_answer_from_a_shared_redirect_target(site, send):
    keep_result_in_session(site)
    site.routes["/"] = links("/results")
    wait = iter([Reply("", 503)])
    site.routes["/wait"] = lambda seen: next(wait, redirect(302, "/results"))
    specs = [spec for n in "123" for spec in (post(site / "search", n), RequestSpec(site / f"other{n}"))]
    collection = send(*specs, host_connections=8)
    steps = "".join(each.target[1] for each in site.asked)
    assert steps == "r" + "swwr" + "swr" + "swr" + "ooo"
    assert titles_at(collection, site / "results") == ["1", "2", "3", "None"]
    assert collection.page(site / "results").title == "None"
    assert not {"content-type", "content-length"} & site.asked[2].headers.keys()
    site.log.clear()
    rorqual.recrawl("crawl", all=True, workers=1)
    assert "".join(sorted(each.target[1] for each in site.asked)) == "ooor"


def search_for_each(page):
    for word in ("one", "two", "three") if page.title == "Home" else ():
        page.follow("/search", form={"q": word}, callback=found, context={"asked": word})


def found(page):
    return page.context | {"got": page.title}


def test_callbacks_get_the_answers_to_their_own_posts_and_again_from_the_archive(site, crawl):
    keep_result_in_session(site)
    collection = crawl(site.url, on_page=search_for_each, workers=2)
    items = [{"asked": word, "got": f"q={word}"} for word in ("one", "two", "three")]
    assert list(collection.items()) == items
    assert collection.scrape(search_for_each).missing == []
    assert sorted(collection.items(), key=items.index) == items
    rorqual.recrawl("crawl", all=True, workers=1, on_page=search_for_each)
    assert sorted(collection.items(), key=items.index) == items
    assert len(site.asked) == 9


def test_the_limit_on_pages_does_not_part_a_post_from_its_answer(site, send):
    keep_result_in_session(site)
    collection = send(post(site / "search", "1"), post(site / "search", "2"), max_pages=1)
    assert [each.target for each in site.asked] == ["/search", "/wait", "/results"]
    assert collection.page(site / "results").title == "1"
    assert [step.url for step in collection.why(site / "results").path] == [site / each for each in ("search", "wait", "results")]  # fmt: skip


def test_a_307_keeps_the_body_but_takes_no_secret_to_another_origin(site, send, closing):
    other = closing(FormSite({"/there": echo}))
    site.routes |= {"/a": redirect(308, "/b"), "/b": redirect(307, other / "there")}
    secret = post(site / "a", "password=hunter2")._replace(secrets=("hunter2",))
    collection = send(post(site / "a", "q=1", ("X-Key", "k")), secret)
    assert [(each.target, each.body, each.headers.get("x-key")) for each in site.asked] == [
        ("/a", b"q=1", "k"),
        ("/b", b"q=1", "k"),
        ("/a", secret.body, None),
        ("/b", secret.body, None),
    ]
    [arrived] = other.asked
    assert (*arrived[:3], arrived.headers["content-type"]) == ("POST", "/there", b"q=1", secret.headers[0][1])
    assert "x-key" not in arrived.headers
    assert ("POST", "there", "body-withheld", 0) in results(collection)


def test_posts_go_side_by_side_where_there_is_no_session(site, send):
    together = threading.Barrier(3, timeout=20)
    site.routes["/api"] = lambda seen: "first" if seen.body == b"0" else f"{together.wait()}"
    collection = send(*(post(site / "api", str(n)) for n in range(4)), host_connections=3)
    assert results(collection) == [("POST", "api", "fetched", 200)] * 4


@pytest.mark.slow
@pytest.mark.parametrize(
    ("ending", "storage"), [(signal.SIGINT, "embedded"), (signal.SIGKILL, "cluster")], indirect=["storage"]
)
def test_a_stop_leaves_only_the_post_under_way_in_doubt(site, send, crawl, closing, ending, storage):
    released = threading.Event()
    slow = closing(FormSite({"/b": lambda seen: str(released.wait(2.5))}))
    site.routes["/a"] = lambda seen: "ok" if seen.body != b"1" or released.wait(30) else DROP
    send(host_connections=1)
    queue([post(slow / "b", "b"), *(post(site / "a", str(n)) for n in range(4))])
    with start("crawl", site.url, "--workers", 1) as process:
        wait_until(lambda: b"1" in site.posted and slow.posted)
        os.killpg(process.pid, ending)
        process.communicate()
    released.set()
    collection = crawl(site.url)
    assert site.posted + slow.posted == [b"0", b"1", b"2", b"3", b"b"]
    in_doubt = 1 if ending == signal.SIGINT else 2
    assert Counter(each[2] for each in results(collection)) == {"fetched": 5 - in_doubt, "maybe-sent": in_doubt}
    assert any("may have arrived" in note for note in collection.result.notes)


@pytest.mark.slow
def test_a_kill_at_any_point_repeats_no_post_and_mixes_up_no_answer(site, send, crawl):
    keep_result_in_session(site)
    send()
    bodies = [str(n) for n in range(25)]
    queue([post(site / "search", body) for body in bodies])
    kills = 0
    for step in range(20, 200):
        if not killed_at(step, "crawl", site.url, "--workers", 1):
            break
        kills += 1
    collection = crawl(site.url)
    assert kills >= 6
    assert set(Counter(site.posted).values()) == {1}
    outcomes = Counter(each[2] for each in results(collection) if each[0] == "POST")
    assert 0 < outcomes["maybe-sent"] <= kills
    assert outcomes["maybe-sent"] + outcomes["fetched"] == len(bodies)
    answers = titles_at(collection, site / "results")
    assert len(set(answers)) == len(answers) == outcomes["fetched"]
    assert_archive_is_valid()


def test_neither_a_rebuild_nor_a_lost_record_sends_a_post_again(site, send, crawl):
    keep_result_in_session(site)
    site.routes |= {"/dropped": DROP, "/broken": Reply("", 500), "/get": "ok"}
    specs = [post(site / "search", "1"), post(site / "search", "2"), post(site / "dropped", "3")]
    specs += [post(site / "broken", "4", ("X-Key", "k")), RequestSpec(site / "get", headers=(("X-Key", "g"),))]
    before = results(send(*specs))
    shutil.copytree("crawl", "whole")
    site.log.clear()
    last = warc_files()[-1]
    os.truncate(last, 0)
    crawl(site.url)
    assert [each.target for each in site.asked] == ["/get"]

    lose_catalog("whole")
    rorqual.rebuild_catalog("whole")
    queue(specs[:3], "whole")
    rebuilt = crawl(site.url, "whole")
    assert (results(rebuilt), site.posted) == (before, [])
    assert titles_at(rebuilt, site / "results") == ["1", "2"]
    site.log.clear()
    crawl(site.url, "whole", retry_failed=True)
    rorqual.recrawl("whole", all=True, workers=1)
    sent = [(each.body, each.headers.get("x-key")) for each in site.asked]
    assert sorted(sent, key=str) == [(b"", "g"), (b"3", None), (b"4", "k")]
