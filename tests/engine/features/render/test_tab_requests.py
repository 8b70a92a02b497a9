"""The headers and the POSTs of a page's scripts, in a real Chromium."""

import gzip
import json
import shutil
from pathlib import Path

import pytest

import rorqual
from rorqual.lab import Reply
from tests.helpers import assert_archive_is_valid, cli, links, text
from tests.support.mishaps import lose_catalog
from tests.support.posting import DROP, FormSite

pytestmark = pytest.mark.skipif(not shutil.which("chromium"), reason="needs Chromium on the PATH")

_HELPERS = """
const show = (id, textContent) => document.body.append(Object.assign(document.createElement("p"), {id, textContent}));
const get = (...request) => fetch(...request).then(answer => answer.text()).catch(() => "refused");
const post = (url, body, headers) => get(url, {
  method: "POST", body: JSON.stringify(body), headers: {"Content-Type": "application/json", ...headers}});
const key = {"X-Api-Key": ["open", "sesame"].join("-")};
"""


def app(code):
    return f"<body><script type=module>{_HELPERS}{code}</script>"


def shown(collection, url):
    return {each["id"]: each.text for each in collection.page(url).css("p")}


def queries(site):
    return [json.loads(body).get("query") for body in site.posted]


def test_a_scripts_headers_are_sent_and_its_credentials_are_not_kept(serve, crawl):
    def for_key(request):
        if request.headers.get("x-api-key") != "open-sesame":
            return text("who?", status=401)
        allowed = {"Access-Control-Allow-Origin": request.headers.get("origin", "")}
        return text(f"{request.headers.get('x-client')} {request.headers['referer']}", headers=allowed)

    def page_or_data(request):
        return text("data") if "x-inertia" in request.headers else "<title>Page</title>"

    moved = Reply(status=302, headers={"Location": "/data"})
    api = serve({"/data": for_key, "/moved": moved, "/guarded": for_key}, name="localhost")
    home = app(f"""
        show("moved", await get("{api / "moved"}", {{headers: {{...key, "X-Client": "web"}}}}));
        show("other", await get("{api / "data"}", {{headers: {{...key, "X-Client": "app"}}}}));
        await get("{api / "guarded"}", {{headers: {{"X-Api-Key": "expired", "X-Client": "web"}}}});
        show("renewed", await get("{api / "guarded"}", {{headers: {{...key, "X-Client": "web"}}}}));
        show("both", await get("/both", {{headers: {{"X-Inertia": "true"}}}}));
        show("own", await get("/own", {{headers: {{Authorization: "Bearer null"}}}}));
    """)
    site = serve(
        {"/": links("/both") + home, "/both": page_or_data, "/own": lambda r: text(r.headers["authorization"])}
    )
    expected = {
        "moved": f"web {site.url}",
        "other": f"app {site.url}",
        "renewed": f"web {site.url}",
        "both": "data",
        "own": "Bearer null",
    }
    collection = crawl([site.url, api / "nothing"], render="auto", workers=2)
    assert shown(collection, site.url) == expected
    assert collection.page(site / "both").title == "Page"

    collection.close()
    cli("recrawl", "--all")
    with rorqual.Collection("crawl") as again:
        assert shown(again, site.url) == expected
    assert api.asked.count("/data") == 4
    assert not Path("crawl/cookies.sqlite").exists()
    for file in filter(Path.is_file, Path("crawl").rglob("*")):
        content = file.read_bytes()
        assert b"open-sesame" not in (gzip.decompress(content) if file.suffix == ".gz" else content)

    given = crawl(site.url, "given", render="auto", header="Authorization: Bearer mine", exclude="*localhost*")
    assert given.page(site / "own").status == 200
    assert site.request_for("/own").headers["authorization"] == "Bearer mine"


def test_retry_failed_renders_a_page_again_whose_read_failed(closing, crawl):
    site = closing(FormSite({"/": app('show("hits", await post("/search", {q: "salt"}, key))'), "/search": DROP}))
    assert shown(crawl(site.url, render="auto", retries=0), site.url) == {"hits": "refused"}
    site.routes["/search"] = lambda seen: text(seen.headers["x-api-key"])
    assert shown(crawl(retry_failed=True), site.url) == {"hits": "open-sesame"}


def test_posts_that_only_read_answer_the_tab_with_current_data_and_no_other_leaves(closing, crawl):
    stock = ["five"]

    def graphql(request):
        if len(api.posted) == 1:
            return DROP
        allowed = {"Access-Control-Allow-Origin": request.headers["origin"]}
        return text(f"{stock[0]} {request.headers['x-api-key'][:4]}", headers=allowed)

    api = closing(FormSite({"/graphql": graphql, "/robots.txt": text("User-agent: *\nDisallow: /private")}))
    home = app(f"""
        const graphql = body => post("{api / "graphql"}", body, key);
        show("query", await graphql({{query: "{{ stock }}"}}));
        show("mutation", await graphql({{query: "mutation {{ buy }}"}}));
        const hashed = {{operationName: "Shelf", extensions: {{persistedQuery: {{sha256Hash: "ab"}}}}}};
        if ((await graphql(hashed)).includes("PersistedQueryNotFound"))
          show("persisted", await graphql({{...hashed, query: "query Shelf {{ shelf }}"}}));
        show("private", await post("{api / "private/search"}", {{query: "salt"}}));
        show("search", await post("/search", {{query: "salt"}}));
        show("event", await post("/events", {{query: "salt"}}));
        navigator.sendBeacon("/search", '{{"query": "beacon"}}');
    """)
    found = Reply(status=303, headers={"Location": "/found"})
    site = closing(FormSite({"/": home, "/later": home, "/search": found, "/found": lambda _: text(stock[0])}))

    def expected():
        refused = dict.fromkeys(["mutation", "private", "event"], "refused")
        return {"query": f"{stock[0]} open", "persisted": f"{stock[0]} open", "search": stock[0], **refused}

    collection = crawl([site.url, api / "nothing"], render="auto")
    assert shown(collection, site.url) == expected()
    both = ["{ stock }", "query Shelf { shelf }"]
    assert queries(api) == [both[0], *both]
    collection.close()

    stock[0] = "two"
    collection = crawl(site / "later")
    assert shown(collection, site / "later") == expected()
    collection.close()
    assert_archive_is_valid()

    lose_catalog()
    cli("import", "--rebuild")
    stock[0] = "four"
    cli("recrawl", "--all")
    with rorqual.Collection("crawl") as again:
        assert shown(again, site.url) == expected()
    assert queries(api)[3:] == both * 2
    assert queries(site) == ["salt"] * 3
    assert {each.method for each in api.asked if each.target == "/graphql"} == {"POST"}


def test_another_sites_page_reads_nothing_that_was_fetched_with_the_login(serve, crawl):
    def private(request):
        allowed = {"Access-Control-Allow-Origin": request.headers.get("origin", "*")}
        return text(request.headers.get("cookie", ""), headers=allowed)

    reader = 'show("read", await get("{}"))'
    member = serve({"/me": private}, name="localhost")
    member.routes["/"] = app(reader.format(member / "me"))
    stranger = serve({"/": app(reader.format(member / "me"))})
    Path("cookies.txt").write_text("localhost\tFALSE\t/\tFALSE\t0\tcolour\tblue\n")
    collection = crawl([member.url, stranger.url], render="always", cookies="cookies.txt")
    assert [shown(collection, site.url)["read"] for site in (member, stranger)] == ["colour=blue", "refused"]
