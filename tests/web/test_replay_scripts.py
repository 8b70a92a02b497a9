"""Archived scripts in a real browser: what works, and that no way leads out. The live Web is a port of our own."""

import contextlib
import io
import select
import shutil
import socket
from urllib.parse import urlsplit

import pytest
from warcio.statusandheaders import StatusAndHeaders
from warcio.warcwriter import WARCWriter

import rorqual
from rorqual.lab import Reply
from rorqual.web.replay import isolation
from tests.helpers import ask, serving
from tests.support.browser import chromium_options, chromium_with_profile

APP = "http://app.localhost/"
OTHER = "http://other.localhost/"
CDN = "https://cdn.localhost/"
HTML = "text/html"
JS = "text/javascript"
WINDOW = {"Sec_Fetch_Dest": "document", "Sec_CH_UA": '"Chromium";v="156"'}
FRONT = f"""<!-- first --><!doctype html><meta http-equiv=Content-Security-Policy content="script-src {CDN}">
    <title>Front</title><link rel=stylesheet href="{CDN}s.css" integrity=sha256-x><h1>Loading</h1>
    <a href="{APP}second" target=_blank>second</a> <a href="{OTHER}">other</a> <a href=none>none</a>
    <iframe src=plain></iframe><script type=module src="{APP}main.js"></script>"""
MAIN = f"""import {{ word }} from "{CDN}lib/a.js";
    const post = (body) => fetch("{APP}query", {{ method: "POST", body }}).then((r) => r.ok ? r.text() : r.status);
    const moved = await fetch("{CDN}moved").then((answer) => answer.text());
    document.querySelector("h1").textContent = [word, moved, await post("a"), await post("b"), await post("c")].join();
    document.body.id = "ready";"""
RECORDS = [
    (APP, 2020, HTML, FRONT, None),
    (APP + "main.js", 2020, JS, MAIN, None),
    (APP + "second", 2021, HTML, "<title>Second</title><body id=second><script></script>", None),
    (APP + "plain", 2020, HTML, "<p>plain</p><script>document.body.remove()</script>", None),
    (APP + "worker.js", 2020, JS, "onmessage = (event) => eval(event.data)", None),
    (APP + "query", 2020, "text/plain", "first", b"a"),
    (APP + "query", 2020, "text/plain", "second", b"b"),
    (CDN + "lib/a.js", 2020, JS, 'export { word } from "/b.js"', None),
    (CDN + "b.js", 2020, JS, 'export const word = Array.from("/café").slice(1).join("")', None),
    (CDN + "s.css", 2020, "text/css", "@import '/t.css';", None),
    (CDN + "t.css", 2020, "text/css", "h1 {color: rgb(1, 2, 3)}", None),
    (CDN + "moved", 2020, None, APP + "data", None),
    (APP + "data", 2020, "text/plain", "data", None),
    (OTHER, 2020, HTML, "<body id=other><script></script>", None),
]

BLANK = "document.body.appendChild(document.createElement('iframe')).contentWindow"
# A new frame has no shim, so what is taken from it meets only the headers.
WAYS_OUT = {
    "fetch": f"{BLANK}.fetch('http://LIVE/')",
    "beacon": "navigator.sendBeacon('http://LIVE/')",
    "socket": "new WebSocket('ws://LIVE/')",
    "image": f"{BLANK}.document.body.innerHTML = '<img src=http://LIVE/>'",
    "style": f"{BLANK}.document.body.style.background = 'url(http://LIVE/)'",
    "import": "import('http://LIVE/')",
    "prefetch": f"{BLANK}.document.head.insertAdjacentHTML('beforeend', '<link rel=prefetch href=http://LIVE/>')",
    "preconnect": f"{BLANK}.document.head.insertAdjacentHTML('beforeend', '<link rel=preconnect href=http://LIVE/>')",
    "subframe": f"{BLANK}.location = 'http://LIVE/'",
    "worker": "new Worker('/worker.js').postMessage('fetch(`http://LIVE/`)')",
    "blob worker": "new Worker(URL.createObjectURL(new Blob(['fetch(`http://LIVE/`)'])))",
    "shared worker": "new SharedWorker(URL.createObjectURL(new Blob(['fetch(`http://LIVE/`)'])))",
    "window": "open('http://LIVE/')",
    "error page": """const frame = document.createElement('iframe');
        frame.onload = () => frame.contentWindow.fetch('http://LIVE/');
        document.body.append(frame);
        frame.contentWindow.location = '/' + 'x'.repeat(500000)""",
}
# These replace the page, so each needs one of its own. The first line keeps the shim from leading them into the archive.
UNSHIMMED = "Event.prototype.preventDefault = () => { throw 0 };"
WAYS_OFF_THE_PAGE = {
    "itself": "location = 'http://LIVE/'",
    "top": "top.location = 'http://LIVE/'",
    "click": "document.body.innerHTML = '<a href=http://LIVE/>a</a>'; document.links[0].click()",
    "form": "document.body.innerHTML = '<form method=post action=http://LIVE/></form>'; document.forms[0].submit()",
    "refresh": "document.head.innerHTML = '<meta http-equiv=refresh content=0;url=http://LIVE/>'",
    "webrtc": f"""window.peer = new ({BLANK}.RTCPeerConnection)({{iceServers: [
        {{urls: ['stun:LIVE', 'turn:LIVE?transport=tcp'], username: 'a', credential: 'b'}}]}});
        peer.createDataChannel('a'); peer.setLocalDescription()""",
}
# Each guard; the ways that it holds; and the guards that hold those too, and so would hide its absence.
GUARDS = [
    ("frame's policy", WAYS_OUT.keys() - {"preconnect", "window"}, ["allowlist"]),
    ("shell's policy", {"itself", "click", "form", "refresh"}, ["allowlist", "frame's policy"]),
    ("sandbox", {"window", "top"}, ["allowlist"]),
    ("allowlist", {"preconnect", "itself", "webrtc"}, []),
]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("scripts")
    with (folder / "app.warc.gz").open("wb") as file:
        writer = WARCWriter(file)

        def record(url, kind, body, head, year):
            date = {"WARC-Date": f"{year}-01-01T00:00:00Z"}
            return writer.create_warc_record(
                url, kind, io.BytesIO(body), len(body), http_headers=head, warc_headers_dict=date
            )

        for url, year, kind, text, post in RECORDS:
            status, field = ("200 OK", ("Content-Type", kind)) if kind else ("302 Found", ("Location", text))
            response = record(url, "response", text.encode(), StatusAndHeaders(status, [field], "HTTP/1.1"), year)
            line = f"{'POST' if post else 'GET'} {urlsplit(url).path} HTTP/1.1"
            head = StatusAndHeaders(line, [("Content-Length", str(len(post or b"")))], is_http_request=True)
            writer.write_request_response_pair(record(url, "request", post or b"", head, year), response)
    rorqual.import_archives([folder / "app.warc.gz"], folder / "crawl", workers=1)
    return folder / "crawl"


@pytest.fixture(scope="module")
def server(folder):
    with serving(folder) as url:
        yield url


@pytest.fixture(scope="module")
def profile(tmp_path_factory):
    with chromium_with_profile(tmp_path_factory.mktemp("profile")) as context:
        if int(context.pages[0].evaluate("navigator.userAgent.match(/Chrome.(\\d+)/)[1]")) < 156:
            pytest.skip("needs Chromium 156")
        yield context


@pytest.fixture
def tab(profile):
    with contextlib.closing(profile.new_page()) as page:
        yield page


def shown(tab, selector):
    tab.frame_locator("iframe").locator(selector).wait_for(state="attached")
    return tab.main_frame.child_frames[0]


@pytest.mark.slow
@pytest.mark.parametrize("is_in_workspace", [False, True])
def test_modules_fetch_posts_and_links_work(server, tab, folder, served, is_in_workspace):
    if is_in_workspace:
        shutil.copytree(folder, "sites/Café; 1")
        server = served("sites", is_workspace=True) + "c/Caf%C3%A9%3B%201/"
    tab.goto(f"{server}replay/2020/{APP}#start")
    frame = shown(tab, "#ready")
    assert frame.inner_text("h1") == "café,data,first,second,404"
    assert frame.evaluate("getComputedStyle(document.querySelector('h1')).color") == "rgb(1, 2, 3)"
    assert frame.evaluate("[document.compatMode, location.pathname, location.hash]") == ["CSS1Compat", "/", "#start"]
    assert frame.frame_locator("iframe").locator("p").inner_text() == "plain"
    frame.evaluate(f"history.pushState(null, '', '{APP}route#/a')")
    tab.wait_for_url(f"**/replay/20200101000000/{APP}#/a")
    frame.click("text=second >> nth=1")
    tab.wait_for_url(f"**/replay/20210101000000/{APP}second")
    assert (tab.inner_text("#banner b"), tab.title()) == ("2021-01-01 00:00:00", "Second · Rorqual")
    shown(tab, "#second").evaluate(f"location = '{OTHER}'")
    tab.wait_for_url(f"**/replay/20200101000000/{OTHER}")
    shown(tab, "#other").evaluate("location = '/none'")
    tab.wait_for_selector("text=Not in the archive")
    tab.goto(f"{server}replay/2020/{APP}")
    tab.click("text=Turn scripts off")
    tab.wait_for_selector("text=as you turned them off")
    assert shown(tab, "h1").inner_text("h1") == "Loading"
    tab.click("text=All captures")
    tab.wait_for_url(f"http://localhost:*{urlsplit(server).path}page?*")


@pytest.mark.slow
def test_a_route_with_a_capture_of_its_own_is_named_and_outlasts_a_reload(server, tab):
    tab.goto(f"{server}replay/2020/{APP}")
    frame = shown(tab, "#ready")
    frame.evaluate("sessionStorage.kept = 1; history.pushState(null, '', '/second')")
    tab.wait_for_url(f"**/replay/20210101000000/{APP}second")
    assert (tab.inner_text("#banner b"), tab.get_attribute("#live", "href")) == ("2021-01-01 00:00:00", APP + "second")
    for script in ("history.back()", "history.pushState(null, '', '/data')"):  # Data is no page.
        frame.evaluate(script)
        tab.wait_for_url(f"**/replay/20200101000000/{APP}")
        frame.evaluate("history.pushState(null, '', '/second')")
        tab.wait_for_url(f"**/replay/20210101000000/{APP}second")
    tab.reload()
    assert shown(tab, "#second").evaluate("sessionStorage.kept") == "1"
    assert tab.inner_text("#banner b") == "2021-01-01 00:00:00"


@pytest.mark.slow
@pytest.mark.parametrize("is_guarded", [True, False])
def test_storage_is_kept_for_one_origin_alone(server, tab, monkeypatch, is_guarded):
    if not is_guarded:
        monkeypatch.setattr(isolation, "label_of", lambda url: "0" * 32)
    tab.goto(f"{server}replay/2020/{APP}")
    shown(tab, "#ready").evaluate("""localStorage.kept = 1;
        location.hostname.split('.').forEach((_, at, all) => document.cookie = `c=1; domain=${all.slice(at).join('.')}`)
    """)
    read = "[localStorage.length, document.cookie != '']"
    tab.reload()
    assert shown(tab, "#ready").evaluate(read) == [1, True]
    tab.goto(f"{server}replay/2020/{OTHER}")
    assert shown(tab, "#other").evaluate(read) == ([0, False] if is_guarded else [1, True])


@pytest.mark.slow
def test_what_a_tab_asked_for_is_found_again(serve, crawl, served):
    page = """<script>fetch("/", {headers: {Accept: "application/json"}});
        fetch("/graphql", {method: "POST", headers: {"Content-Type": "application/json"}, body: '{"query":"{a}"}'})
        </script>"""
    data = Reply('{"a": 1}', headers={"Content-Type": "application/json"})
    site = serve({"/": [page, data], "/graphql": data})
    crawl(site.url, render="always")
    server = served()
    address = urlsplit(ask(f"{server}replay/2999/{site.url}", **WINDOW).headers["Location"])
    ask(server + address.path[1:], Host=address.netloc, **WINDOW)
    host = f"29990101000000.{address.netloc}"
    assert ask(server + "graphql", b'{"query":"{a}"}', Host=host).json == {"a": 1}
    assert ask(server + "graphql", b'{"query":"{b}"}', Host=host).status == 404
    assert ask(server, Host=host, Sec_Fetch_Dest="empty").json == {"a": 1}


def remove(monkeypatch, *guards):
    frame_headers = isolation.frame_headers

    def fewer_headers(shell):
        headers = frame_headers(shell)
        if "frame's policy" in guards:  # Its first directive is the sandbox.
            headers["Content-Security-Policy"] = headers["Content-Security-Policy"].partition(";")[0]
        if "allowlist" in guards:
            del headers["Connection-Allowlist"]
        return headers

    monkeypatch.setattr(isolation, "frame_headers", fewer_headers)
    if "shell's policy" in guards:
        monkeypatch.setattr(isolation, "frame_sources", lambda shell: "*")
    if "sandbox" in guards:
        monkeypatch.setattr(isolation, "SANDBOX", isolation.SANDBOX + " allow-popups allow-top-navigation")


def leaks(server, profile, ways, *, seconds, needs_request=False):
    """Those of the ways that reach their port in that time: with a connection, or only with a request on it."""
    from playwright.sync_api import Error

    on_one_page = {name: code for name, code in WAYS_OUT.items() if name in ways}
    alone = [{name: UNSHIMMED + code} for name, code in WAYS_OFF_THE_PAGE.items() if name in ways]
    listeners = {}
    receivers = {}
    with contextlib.ExitStack() as stack:
        for scripts in filter(None, [on_one_page, *alone]):
            tab = stack.enter_context(contextlib.closing(profile.new_page()))
            tab.goto(f"{server}replay/2021/{APP}second")
            frame = shown(tab, "#second")
            for name, code in scripts.items():
                tcp = stack.enter_context(socket.create_server(("127.0.0.1", 0)))
                (listeners if needs_request else receivers)[tcp] = name
                if name == "webrtc":
                    udp = stack.enter_context(socket.socket(type=socket.SOCK_DGRAM))
                    udp.bind(tcp.getsockname())
                    receivers[udp] = "stun"
                code = code.replace("LIVE", f"127.0.0.1:{tcp.getsockname()[1]}")
                with contextlib.suppress(Error):  # Chromium ends a page that tries WebRTC against the header.
                    frame.evaluate("code => { setTimeout(() => eval(code)) }", code)
        for _ in range(seconds * 10):
            profile.pages[0].wait_for_timeout(100)
            for listener in readable(listeners):
                receivers[stack.enter_context(listener.accept()[0])] = listeners[listener]
            ready = [each for each in readable(receivers) if not needs_request or each.recv(1, socket.MSG_PEEK)]
            reached = {receivers[each] for each in ready}
            if reached == {*listeners.values(), *receivers.values()}:
                break
    return reached


def readable(sockets):
    return select.select(list(sockets), [], [], 0)[0]


@pytest.mark.slow
def test_no_way_leads_to_the_live_web(server, profile):
    ways = WAYS_OUT.keys() | WAYS_OFF_THE_PAGE.keys()
    assert ways == {way for _, held, _ in GUARDS for way in held}
    assert leaks(server, profile, ways, seconds=2) == set()


@pytest.mark.slow
@pytest.mark.parametrize(("guard", "ways", "others"), GUARDS, ids=[each[0] for each in GUARDS])
def test_each_guard_holds_its_ways_and_they_leak_without_it(server, profile, monkeypatch, guard, ways, others):
    # Without the allowlist, Chromium connects even for a navigation that it then blocks.
    needs_request = "allowlist" in others
    if others:  # With all guards, the test above has shown it.
        remove(monkeypatch, *others)
        assert leaks(server, profile, ways, seconds=1, needs_request=needs_request) == set()
    remove(monkeypatch, guard)
    expected = ways | {"stun"} if "webrtc" in ways else ways
    assert leaks(server, profile, ways, seconds=20, needs_request=needs_request) == expected


@pytest.mark.slow
@pytest.mark.parametrize("is_guarded", [True, False])
def test_a_script_cannot_send_to_the_dashboard(server, tab, monkeypatch, is_guarded):
    if not is_guarded:
        remove(monkeypatch, "frame's policy", "allowlist")
    tab.goto(f"{server}replay/2021/{APP}second")
    frame = shown(tab, "#second")
    code = f"url => {BLANK}.fetch(url, {{mode: 'no-cors'}}).then(() => true, () => false)"
    assert frame.evaluate(code, server + "api/status") != is_guarded
    assert frame.evaluate("fetch('/api/openapi.json').then(answer => answer.status)") == 404


@pytest.mark.slow
@pytest.mark.parametrize("is_guarded", [True, False])
def test_a_script_cannot_install_a_service_worker(server, tab, monkeypatch, is_guarded):
    if not is_guarded:
        monkeypatch.setattr(isolation, "refusal", lambda request: None)
    tab.goto(f"{server}replay/2021/{APP}second")
    code = f"""Object.getOwnPropertyDescriptor({BLANK}.Navigator.prototype, 'serviceWorker').get.call(navigator)
        .register('/worker.js', {{scope: '/unused/'}}).then(() => true, () => false)"""
    assert shown(tab, "#second").evaluate(code) != is_guarded


@pytest.mark.slow
def test_scripts_stay_off_in_a_browser_that_ignores_the_allowlist(server, profile):
    browser = profile.browser.browser_type.launch(**chromium_options("--disable-features=ConnectionAllowlists"))
    with contextlib.closing(browser):
        tab = browser.new_page()
        tab.goto(f"{server}replay/2020/{APP}")
        tab.wait_for_selector("text=this browser cannot keep them")
        assert shown(tab, "h1").evaluate("origin") == "null"


def test_a_frames_host_serves_only_its_shell(server):
    address = urlsplit(ask(f"{server}replay/2020/{APP}", **WINDOW).headers["Location"])
    assert ask(server + address.path[1:], Host=address.netloc, **WINDOW).status == 200
    host = f"20200101000000.{address.netloc}"
    assert ask(server + "data", Host=host).body == b"data"
    assert ask(server, Host=host, **WINDOW).headers["Location"] == address.geturl()
    assert ask(server + "worker.js", Host=host, Service_Worker="script").status == 403
    assert ask(server + "replay/x", Host=host, Sec_Fetch_Site="cross-site", Sec_Fetch_Dest="script").status == 403
    assert ask(server + "api/openapi.json", Host=host).status == 404
    assert ask(server + "api/openapi.json", Host=address.netloc).headers["Location"].startswith("http://localhost:")
    assert ask(f"{server}banner/2020/{OTHER}", Host=address.netloc).status == 404


@pytest.mark.lowest_versions
@pytest.mark.parametrize(
    ("token", "headers", "why"),
    [
        ("secret", {"Authorization": "Bearer secret"}, b"a token"),
        (None, {"Via": "1.1 proxy"}, b"no proxy"),
        (None, {"Host": "localhost:1"}, b"no proxy"),
        (None, {"Sec_CH_UA": '"Chromium";v="155"'}, b"Chromium 156"),
        (None, {"Sec_CH_UA": ""}, b"Chromium 156"),
    ],
)
def test_without_isolation_scripts_are_off_and_the_page_says_why(folder, token, headers, why):
    with serving(folder, token=token) as url:
        answer = ask(f"{url}replay/20200101000000/{APP}", **WINDOW | headers)
    assert why in answer.body
    assert b"allow-scripts" not in answer.body
