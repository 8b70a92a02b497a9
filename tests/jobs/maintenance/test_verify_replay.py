"""`verify --replay` in a real Chromium, and what `crawl --retry-failed` makes of it, judged by the server's log."""

import json
import os
import shutil
import signal
from pathlib import Path

import pytest

import rorqual
from rorqual.lab import Reply
from tests.helpers import cli, everything_stored, in_namespace, links, start, text, wait_until, warc_files
from tests.support.posting import FormSite, redirect

pytestmark = pytest.mark.skipif(not shutil.which("chromium"), reason="needs Chromium on the PATH")

QUERY = '{"query":"{ tides }"}'
_HELPERS = """
const show = textContent => document.body.append(Object.assign(document.createElement("p"), {textContent}));
const get = (...request) => fetch(...request).then(answer => answer.text()).catch(() => "refused");
const post = (url, body) => get(url, {method: "POST", body, headers: {"Content-Type": "application/json"}});
"""


def app(code, body=""):
    return f"<body>{body}<script type=module>{_HELPERS}{code}</script>"


def typed(body, media_type):
    return Reply(body, headers={"Content-Type": media_type})


def missing(found, site):
    requests = (each for page in found.replay.findings for each in page.missing)
    return {each.url.removeprefix(site.url): (each.outcome, each.fetchable) for each in requests}


def asked_since(site, count):
    return sorted(f"{each.method} {each.target}" for each in site.asked[count:])


def test_what_is_missing_is_listed_and_fetched_by_retry_failed_alone(closing, crawl):
    code = f"""
        await get("/api/" + "data", {{headers: {{"X-Client": "web"}}}});
        await post("/graphql", {json.dumps(QUERY)});
        await post("/graphql", '{{"query":"mutation {{ reserve }}"}}');
        await post("/collect", "{{}}");
        new Image().src = "/pixel" + ".gif?seen=1";
        await get("/keyed", {{headers: {{"X-Api-Key": ["open", "sesame"].join("-")}}}});
        await get("/signed?password=" + ["open", "sesame"].join("-"));
        for (const name of ["private", "ads", "forgotten"]) await get(`/${{name}}`);
        await import("/first" + ".js");
        document.querySelector("p").remove();
    """
    routes = {
        "/": app(code, "<p>Loading...</p><img src=gone.png><iframe src=http://outside.test/></iframe>"),
        "/robots.txt": text("User-agent: *\nDisallow: /private"),
        "/api/data": redirect(302, "/api/moved"),
        "/api/moved": text("data"),
        "POST /graphql": text("tides"),
        "/first.js": redirect(302, "/v2/first.js"),
        "/v2/first.js": typed("import './part.js'", "text/javascript"),
        "/v2/part.js": typed("await fetch('/sec' + 'ond')", "text/javascript"),
        "/second": text("more"),
    }
    site = closing(FormSite(routes))
    collection = crawl(site.url, render="never", exclude="*/ads")
    before = len(site.asked)
    found = collection.verify(replay=True)
    kept_out = {
        "http://outside.test/": ("out-of-scope", False),
        "ads": ("excluded", False),
        "private": ("disallowed", False),
        "keyed": ("body-withheld", False),
        "signed?password=open-sesame": ("body-withheld", False),
    }
    wanted = dict.fromkeys(["api/data", "graphql", "first.js", "forgotten"], ("unknown", True))
    assert missing(found, site) == kept_out | wanted
    assert (found.ok, found.problems, found.replay.to_fetch) == (False, [], 4)

    collection.forget(site / "forgotten", purge=True)
    assert (site / "forgotten") not in str(list(collection._catalog.database.dump("facts", ["value"])))
    crawl()
    assert asked_since(site, before) == []
    crawl(retry_failed=True)
    paths = ["api/data", "api/moved", "first.js", "v2/first.js", "v2/part.js"]
    assert asked_since(site, before) == [*(f"GET /{path}" for path in paths), "POST /graphql"]
    assert site.posted == [QUERY.encode()]
    assert [each.headers.get("x-client") for each in site.asked if "/api/" in each.target] == ["web", "web"]
    assert collection.page(site / "first.js").role == "asset"

    kept_out["forgotten"] = ("forgotten", False)
    assert missing(collection.verify(replay=True), site) == kept_out | {"second": ("unknown", True)}
    before = len(site.asked)
    crawl(retry_failed=True)
    crawl(retry_failed=True)
    assert asked_since(site, before) == ["GET /second"]
    assert b"open-sesame" not in everything_stored()


@pytest.mark.slow
@pytest.mark.on_both
def test_a_page_without_scripts_lacks_its_files_until_they_are_fetched_once(serve, crawl):
    busy = Reply(status=503)
    sheet = "@font-face {font-family: f; src: url(f.woff2)} body {font-family: f}"
    routes = {
        "/": "<link rel=stylesheet href=old.css><h1>Tides</h1><img src=a.png>",
        "/old.css": redirect(301, "/css/new.css"),
        "/css/new.css": typed(sheet, "text/css"),
        "/css/f.woff2": [busy, typed("font", "font/woff2")],
        "/a.png": [busy, typed("picture", "image/png")],
    }
    site = serve(routes)
    crawl(site.url, render="never", retries=0)
    printed = cli("verify", "--replay", expect=1).stdout.splitlines()
    assert printed[:3] == [site.url, *(f"  lacks GET {site / path} (status 503)" for path in ("a.png", "css/f.woff2"))]
    assert "`rorqual crawl --retry-failed` fetches 2 missing requests" in printed[-1]
    before = len(site.asked)
    cli("crawl", "--retry-failed")
    assert sorted(site.asked[before:]) == ["/a.png", "/css/f.woff2"]
    found = json.loads(cli("verify", "--replay", "--json").stdout)
    assert (found["ok"], found["replay"]) == (True, {"pages": 1, "findings": [], "to_fetch": 0})


@pytest.mark.slow
def test_text_that_differs_is_shown_safely_and_clocks_and_placeholders_are_not(serve, crawl):
    clocks = """
        show(`It is ${new Date().toISOString()}, or ${new Date()}, or ${Date.now()}.`);
        show(`Posted ${Math.round(performance.now())} minutes ago`);
    """
    routes = {
        "/clock": app(clocks),
        "/dice": app('show("Steady"); show("\\x1b[31m" + crypto.randomUUID())'),
        "/wiped": app('document.body.textContent = "Error"', "<p>High water is early today in the harbour.</p>"),
        "/filled": app('document.body.textContent = "Hi"', "<p>Loading the tides...</p>"),
        "/trimmed": app('document.querySelector("p").remove()', "<p>Menu</p><p>High water is early today.</p>"),
    }
    site = serve(routes)
    crawl([site / "clock", site / "dice"], "rendered", render="always", scope="page")
    printed = cli("verify", "--replay", "-d", "rendered", expect=1).stdout.splitlines()
    assert [line[:12] for line in printed[1:3]] == [r"  - \x1b[31m", r"  + \x1b[31m"]
    assert (printed[0], printed[-1]) == (site / "dice", "Replayed 2 pages: 1 with findings.")

    collection = crawl([site / name for name in ("wiped", "filled", "trimmed")], render="never", scope="page")
    [page] = collection.verify(replay=True).replay.findings
    assert (page.url, page.lost) == (site / "wiped", ["High water is early today in the harbour."])


@pytest.mark.slow
def test_no_assets_holds_and_neither_a_hang_nor_damage_stops_the_check(serve, crawl):
    routes = {"/": links("/hang", "/last") + "<img src=a.png>", "/hang": app("for (;;);"), "/last": "<p>Last"}
    site = serve(routes)
    collection = crawl(site.url, render="never", assets=False, render_timeout=3)
    with warc_files()[0].open("r+b") as file:
        file.seek(collection.page(site / "last").offset + 40)
        file.write(b"damage")
    found = collection.verify(replay=True)
    assert missing(found, site) == {"a.png": ("no-assets", False)}
    assert [page.url for page in found.replay.findings if page.error] == [site / "hang", site / "last"]
    crawl(retry_failed=True)
    assert "/a.png" not in site.asked


@pytest.mark.slow
def test_a_page_cannot_have_another_sites_data_sent_home(serve, crawl):
    other = serve({"/closed": text("secret"), "/open": text("public", headers={"Access-Control-Allow-Origin": "*"})})
    code = f'for (const name of ["closed", "open"]) await get(`/home?${{name}}=` + await get("{other.url}" + name));'
    site = serve({"/": app(code)}, name="localhost")
    seeds = [site.url, other / "closed", other / "open"]
    found = crawl(seeds, render="never").verify(replay=True)
    assert sorted(missing(found, site)) == ["home?closed=refused", "home?open=public"]
    found = crawl(seeds, "private", render="never", auth="ann:whale-song").verify(replay=True)
    assert sorted(missing(found, site)) == ["home?closed=refused", "home?open=refused"]


@pytest.mark.slow
def test_a_read_only_collection_is_only_reported_on(serve, crawl):
    site = serve({"/": app('await get("/da" + "ta")')})
    crawl(site.url, render="never").close()
    sandbox = "--chromium-sandbox" if os.geteuid() == 0 else "--no-chromium-sandbox"
    script = f"mount --bind -o ro crawl crawl; python -m rorqual verify --replay {sandbox} || echo exit $?"
    printed = in_namespace(script, "--mount").stdout
    assert f"lacks GET {site / 'data'}" in printed
    assert "This is only a report" in printed
    assert printed.endswith("Replayed 1 page: 1 with findings.\nexit 1\n")


@pytest.mark.slow
def test_it_runs_beside_a_crawl_and_stops_at_ctrl_c(serve):
    pages = {"/": links("/hang", "/stall") + app('await get("/da" + "ta")'), "/hang": app("for (;;);")}
    site = serve(pages | {"/stall": Reply(fault="stall")})

    def stored(question):
        with rorqual.Collection() as collection:
            return question(collection)

    with start("crawl", site.url, "--render", "never", "--workers", 1, "--render-timeout", 100) as crawling:
        try:
            wait_until(lambda: "/stall" in site.asked and stored(lambda each: each.page(site / "hang")))
            with start("verify", "--replay") as verifying:
                wait_until(
                    lambda: stored(lambda each: "/data" in str(list(each._catalog.database.dump("facts", ["value"]))))
                )
                os.killpg(verifying.pid, signal.SIGINT)
                assert verifying.wait(60) == 130
                assert "Traceback" not in verifying.stderr.read()
        finally:
            os.killpg(crawling.pid, signal.SIGKILL)


def test_a_browser_that_is_not_there_is_named(serve, crawl):
    crawl(serve({"/": "<p>Home"}).url, render="never")
    assert "is not a program" in cli("verify", "--replay", "--chromium", Path("nothing"), expect=3).stderr
