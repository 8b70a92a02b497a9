"""--render in a real Chromium. Few crawls, as each costs seconds."""

import contextlib
import shutil
import socket
from collections import Counter
from pathlib import Path

import psutil
import pytest

import rorqual
from rorqual.lab import Reply, app, conduct_of
from tests.helpers import (
    assert_archive_is_valid,
    cli,
    links,
    ok_urls,
    outcomes,
    rows,
    start,
    text,
    wait_until,
    warc_records,
)

needs_chromium = pytest.mark.skipif(not shutil.which("chromium"), reason="needs Chromium on the PATH")


def script(code):
    return Reply(code, content_type="text/javascript")


def is_alive(process):
    with contextlib.suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


@pytest.mark.slow
@needs_chromium
def test_the_labs_app_is_crawled_whole_and_politely_despite_a_kill(lab, crawl):
    web = lab(hosts=1, pages=3, traps=("app",))
    origin = web.trap_origin("app")
    assert "--render auto" in crawl(origin, scope="page", render="never", delay=0.05).result.notes[-1]
    earlier = len(web.log)
    with start(
        "crawl", "--scope=prefix", "-dcrawl", *web.seeds, "--render=auto", "--delay=0.05", "--workers=1"
    ) as first:
        wait_until(lambda: any(hit.target == "/api/view/" for hit in web.log[earlier:]))
        family = psutil.Process(first.pid).children(recursive=True)
        assert any("chrom" in each.name() for each in family if is_alive(each))
        for process in (psutil.Process(first.pid), *psutil.Process(first.pid).children()):
            process.kill()
    wait_until(lambda: not any(map(is_alive, family)))
    earlier = len(web.log)

    collection = crawl()
    assert ok_urls(collection) == set(web.pages())
    assert {page.url for page in collection.pages() if page.rendered} == {origin + each for each in ("/", *app.ROUTES)}
    note = collection.page(f"{origin}/note/2", marks=True)
    assert (note.title, note.css_first("h1").text, note.duplicate_of) == ("App /note/2", "App /note/2", None)
    assert app.text_at("/note/2") in note.content.text
    assert b"App /note" not in note.body
    assert max(Counter(hit.url for hit in web.log[earlier:]).values()) == 1
    conduct = conduct_of(web.log)
    assert conduct.overlaps == 0
    assert conduct.smallest_gap >= 0.045

    collection.close()
    for file in Path("crawl").glob("catalog.sqlite*"):
        file.unlink()
    cli("import", "--rebuild")
    with rorqual.Collection("crawl") as rebuilt:
        assert rebuilt.page(note.url).css_first("h1").text == rebuilt.page(note.url).title == note.title
        assert rebuilt.verify().ok


@pytest.mark.lowest_versions
@needs_chromium
@pytest.mark.on_both_if_asked
def test_a_tab_gets_only_what_the_crawl_may_fetch_and_a_hung_one_costs_its_url(serve, crawl, closing):
    other = serve(
        {
            "/robots.txt": text("User-agent: *\nDisallow: /private"),
            "/shared.js": script("document.title = 'Shared'"),
            "/secret": text("members only"),
        },
        name="localhost",
    )
    udp = closing(socket.socket(type=socket.SOCK_DGRAM))
    udp.bind(("127.0.0.1", 0))
    tcp = closing(socket.create_server(("127.0.0.1", 0)))
    direct = f"127.0.0.1:{tcp.getsockname()[1]}"
    shared = f'<script src="{other / "shared.js"}"></script>'
    busy = f"""<body>{shared}<link rel=preconnect href="http://{direct}"><script>
        const show = (id, words) => document.body.append(Object.assign(document.createElement("p"), {{id, textContent: words}}));
        const get = (id, ...request) => fetch(...request).then(answer => answer.text()).catch(() => "refused").then(words => show(id, words));
        get("cookie", "/cookie"); get("post", "/posted", {{method: "POST"}}); get("excluded", "/excluded");
        get("private", "{other / "private"}"); get("secret", "{other / "secret"}"); get("page", "/plain.txt");
        new WebSocket("ws://{direct}/"); navigator.sendBeacon("/beacon", "x");
        new Worker(URL.createObjectURL(new Blob(['new WebSocket("ws://{direct}/")'])));
        navigator.serviceWorker.register("/worker.js");
        const call = new RTCPeerConnection({{iceServers: [{{urls: "stun:127.0.0.1:{udp.getsockname()[1]}"}}]}});
        call.createDataChannel("x"); call.setLocalDescription();
        </script>"""
    site = serve(
        {
            "/": Reply(links("/busy", "/leaves", "/plain.txt"), headers={"Set-Cookie": "id=7"}),
            "/busy": busy,
            "/leaves": f"{shared}<script>onload = () => location = '/reached'</script>",
            "/reached": "Here",
            "/plain.txt": text("plain"),
            "/cookie": lambda request: text(request.headers.get("cookie", "")),
        }
    )
    stuck = serve({"/": "<script>while (true);</script>" + links("/after"), "/after": "After"})
    sites = {stuck.host: {"render_timeout": 2}}
    collection = crawl(
        [site.url, stuck.url], render="auto", screenshots=True, exclude="*/excluded", sites=sites, workers=2
    )

    page = collection.page(site / "busy")
    assert {each["id"]: each.text for each in page.css("p")} == {
        "cookie": "id=7",
        "page": "plain",
        **dict.fromkeys(["post", "excluded", "private", "secret"], "refused"),
    }
    assert sorted(site.asked) == ["/", "/busy", "/cookie", "/leaves", "/plain.txt", "/reached"]
    assert sorted(other.asked) == ["/secret", "/shared.js"]
    assert outcomes(collection, "asset")["/private"] == "disallowed"
    for listener, receive in ((udp, lambda: udp.recv(1)), (tcp, tcp.accept)):
        listener.setblocking(False)
        with pytest.raises(BlockingIOError):
            receive()
    hung = collection.page(stuck.url)
    assert (hung.outcome, hung.rendered, "hung" in hung.detail) == ("render-error", False, True)
    assert stuck / "after" in ok_urls(collection)

    cli("forget", "--purge", site / "busy")
    assert_archive_is_valid()
    assert [(each.url, each.fields["Content-Type"]) for each in warc_records(type="conversion")] == [
        (site / "leaves", "text/html; charset=utf-8"),
        (site / "leaves", "image/png"),
    ]
    [shot] = rows(cli("export", "screenshots", "-o", "shots"))
    assert Path(shot["file"]).read_bytes().startswith(b"\x89PNG")
    assert closing(rorqual.Collection("crawl")).page(shot["url"]).css_first("title").text == "Shared"


def test_a_missing_chromium_is_named_before_anything_is_written(monkeypatch):
    monkeypatch.setenv("PATH", "")
    with pytest.raises(rorqual.RorqualError, match="needs Chromium"):
        rorqual.crawl("http://127.0.0.1:1/", sites={"127.0.0.1": {"render": "auto"}})
    with pytest.raises(rorqual.RorqualError, match="is not a program"):
        rorqual.crawl("http://127.0.0.1:1/", render="always", chromium="nowhere")
    assert not Path("crawl").exists()


@pytest.mark.slow
@needs_chromium
def test_a_page_that_leaves_before_it_has_a_body_is_not_waited_for(serve, crawl):
    site = serve({"/": "<!doctype html><script>location.replace('/new')</script><p>Moved", "/new": "<p>Here"})
    collection = crawl(site.url, render="always", render_timeout=9)
    assert [(page.url, page.detail) for page in collection.pages(ok=True)] == [(site.url, None), (site / "new", None)]
