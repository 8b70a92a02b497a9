"""Several collections on one server, and the guards on every route of it."""

import base64
import html
import http.client
import json
import os
import re
import shutil
import signal
import urllib.request
from pathlib import Path
from urllib.parse import quote, urlencode, urlsplit

import pytest
from starlette.routing import Host

import rorqual
from rorqual.lab import Reply
from rorqual.web import create_app, create_workspace_app
from tests.helpers import Site, ask, cli, links, start, wait_until

NAME = "Café & O'Neil"
ROOT = f"/c/{quote(NAME)}/"


@pytest.fixture(scope="module")
def crawled(tmp_path_factory):
    folder = tmp_path_factory.mktemp("crawled") / "crawl"
    about = '<script type=application/ld+json>{"@id": "urn:a", "urn:name": "Krill"}</script>'
    pages = {
        "/": "<title>Whales</title><img src=dot.png>" + links("a/b", "moved", "gone"),
        "/a/b": [f"<title>Diet</title>{about}<p>They eat {food}." for food in ("krill", "krill and herring")],
        "/moved": Reply(status=301, headers={"Location": "/a/b"}),
        "/dot.png": Reply(b"dot", content_type="image/png"),
    }
    with Site(pages) as site:
        rorqual.crawl(site.url, folder, workers=1)
        rorqual.recrawl(folder, all=True, workers=1)
    return folder, site.url


@pytest.fixture
def url(served, crawled):
    shutil.copytree(crawled[0], Path("sites", NAME))
    return served("sites", is_workspace=True).rstrip("/")


def send(url, path, **fields):
    return ask(url + path, urlencode(fields), Content_Type="application/x-www-form-urlencoded", Accept="text/html")


def alert(answer):
    return html.unescape(re.search(r'role="alert">(.*?)<', answer.body.decode())[1])


def listed(url):
    return {each["name"]: (each["state"], each["pages"]) for each in ask(f"{url}/api/collections").json}


def rename(url, name, to):
    return send(url, f"/rename?{urlencode({'name': name})}", to=to)


def delete(url, name):
    return send(url, f"/delete?{urlencode({'name': name})}")


@pytest.mark.lowest_versions
def test_a_second_site_is_kept_apart_and_each_order_can_be_given_twice(url, serve, crawled):
    site = serve({"/": "<p>Otters"})
    for _ in range(2):
        assert send(url, "/", name="  River \t bank ").headers["Location"] == "/c/River%20bank/"
    assert listed(url) == {NAME: ("finished", 2), "River bank": ("empty", None)}
    assert send(url, "/c/River%20bank/crawl", seeds=site.url).headers["Location"] == "/c/River%20bank/"
    wait_until(lambda: listed(url)["River bank"] == ("finished", 1))
    assert [ask(f"{url}{root}api/search?q=otters").json["total"] for root in ("/c/River%20bank/", ROOT)] == [1, 0]
    assert [rename(url, "River bank", "river Bank").status for _ in range(2)] == [303, 303]
    assert "renamed or deleted" in ask(f"{url}/c/River%20bank/api/status").json["error"]
    assert "renamed or deleted" in alert(send(url, "/c/River%20bank/settings/crawling", delay="1"))
    assert ask(f"{url}/c/river%20Bank").headers["Location"] == "/c/river%20Bank/"
    assert ask(f"{url}/c/river%20Bank/replay/2999id_/{site.url}").body == b"<p>Otters"
    assert [delete(url, "river Bank").status for _ in range(2)] == [303, 303]
    assert [path.name for path in Path("sites").iterdir()] == [NAME]


def test_a_running_crawl_is_not_renamed_and_is_stopped_by_its_deletion(url, serve):
    site = serve({"/": links(*map(str, range(50)))}, default="<p>More")
    send(url, "/", name="slow")
    send(url, "/c/slow/crawl", seeds=site.url, delay="5s", user="ann", password="sesame", keep="on")
    assert "stop it" in alert(rename(url, "slow", "quick")) and listed(url)["slow"][0] == "running"
    assert delete(url, "slow").status == 303 and not Path("sites/slow").exists()


def test_an_old_question_does_not_delete_what_has_taken_the_name(url):
    send(url, "/", name="one")
    seen = re.search(r'name="seen" value="(.+?)"', ask(f"{url}/delete?name=one").body.decode())[1]
    rename(url, "one", "uno")
    rename(url, NAME, "one")
    refused = send(url, "/delete?name=one", seen=seen)
    assert "has changed" in alert(refused) and "Nothing has been crawled" not in refused.body.decode()
    assert send(url, "/delete?name=uno", seen=seen).status == 303 and list(listed(url)) == ["one"]


def test_a_download_is_whole_or_broken_whatever_becomes_of_its_collection(url, serve, crawl):
    pictures = {f"/{number}": Reply(os.urandom(6 * 10**6), content_type="image/png") for number in range(4)}
    crawl(serve({"/": "".join(f"<img src={path}>" for path in pictures)} | pictures).url, "sites/big")
    with urllib.request.urlopen(f"{url}/c/big/download/archive.warc.gz") as download:
        assert "download" in alert(rename(url, "big", "large")) and "download" in alert(delete(url, "big"))
        Path("sites/big").rename("sites/large")
        with pytest.raises(http.client.IncompleteRead):
            download.read()


def test_what_is_no_collection_is_neither_listed_nor_deleted(url, crawled):
    for path in ("sites/taxes/archive/2026.pdf", f"sites/{NAME}/notes.txt", "sites/file"):
        Path(path).parent.mkdir(parents=True, exist_ok=True)
        Path(path).write_text("mine")
    shutil.copytree(crawled[0], "outside")
    Path("sites/link").symlink_to("../outside")
    Path("sites/broken").mkdir()
    Path("sites/broken/catalog.sqlite").write_text("no database " * 99)
    assert listed(url) == {"broken": ("unreadable", None), NAME: ("finished", 2)}
    assert "is taken" in alert(send(url, "/", name="TAXES")) and "is taken" in alert(rename(url, NAME, "file"))
    others = ("taxes", "file", "link", "..", "../outside", "")
    for name in others:
        rename(url, name, "mine")
    for name in (*others, NAME, "broken"):
        delete(url, name)
    left = {str(path) for path in Path("sites").rglob("*") if path.is_file()}
    assert left == {"sites/taxes/archive/2026.pdf", f"sites/{NAME}/notes.txt", "sites/file"}
    assert listed(url) == {} and Path("outside/catalog.sqlite").exists()


def test_a_name_is_never_a_path(url, crawled):
    shutil.copytree(crawled[0], "outside")
    before = sorted(Path().glob("*")), sorted(Path("sites").iterdir())
    for name in ("..", ".", "../x", "/tmp/x", "a/b", "a\\b", "a\0b", "%2e%2e", "a\u202eb", " ", "x" * 61, ".hidden"):
        assert send(url, "/", name=name).status == 400, name
        assert rename(url, NAME, name).status == 400, name
    for name in ("..", "%2e%2e", "..%2Foutside", "%2E%2E%2Foutside", "../outside", "", "%00", "%ff", "x" * 999):
        assert ask(f"{url}/c/{name}/api/status").status == 404, name
    assert (sorted(Path().glob("*")), sorted(Path("sites").iterdir())) == before
    assert send(url, "/", name="~").status == 303 and Path("sites/~").is_dir()


def test_no_link_or_form_leads_out_of_its_collection(url):
    """One page of each kind is opened, which is told by its path and the names of its parameters."""
    waiting = [ROOT, f"{ROOT}search?q=krill"]
    seen = set()
    while waiting:
        address = waiting.pop()
        kind = re.sub(r"=[^&]*|(?<=/replay/).*", "", address)
        if kind in seen or "/download/" in address:
            continue
        seen.add(kind)
        answer = wait_until(
            lambda a=address: b"data-catching-up" not in (got := ask(url + a, Accept="text/html")).body and got
        )
        assert answer.status < 400, address
        found = re.findall(r'\b(href|src|action|formaction)="([^"#]+)', answer.body.decode(errors="replace"))
        for attribute, target in [*found, ("href", answer.headers.get("Location", "/"))]:
            target = html.unescape(target).removeprefix(url)
            if target != "/" and not target.startswith("/static/") and not urlsplit(target).netloc:
                assert target.startswith(ROOT), (address, target)
                waiting += [target] * (attribute == "href")
    assert {f"{ROOT}{path}" for path in ("stats", "page?url", "replay/", "opensearch.xml")} <= seen


def test_programs_get_addresses_within_the_collection(url, crawled):
    home = crawled[1]
    assert ask(f"{url}{ROOT}timegate/{home}").headers["Location"].startswith(f"{url}{ROOT}replay/2")
    assert f"<{url}{ROOT}timegate/{home}>" in ask(f"{url}{ROOT}timemap/link/{home}").body.decode()
    assert f"{url}{ROOT}search?q=" in ask(f"{url}{ROOT}opensearch.xml").body.decode()
    assert ask(f"{url}{ROOT}api/openapi.json").json["servers"][0]["url"].startswith("/c/Caf")
    policy = ask(f"{url}{ROOT}replay/2999/{home}").headers["Content-Security-Policy"]
    assert f"img-src {url}{ROOT}replay/ " in policy
    cli("pull", url + ROOT, "-d", "broker")
    assert "Diet" in cli("search", "herring", "-d", "broker").stdout


def every_route():
    from fastapi.routing import iter_route_contexts  # The oldest FastAPI that we support lacks it.

    for root, app in (("", create_workspace_app("sites")), (ROOT[:-1], create_app())):
        for route in iter_route_contexts([each for each in app.routes if not isinstance(each, Host)]):
            for method in set(route.methods or ["GET"]) - {"HEAD"}:
                yield method, root + re.sub(r"{.*?}", "x", route.path)


def test_the_guards_hold_for_every_route(url, served):
    with_token = served("sites", is_workspace=True, token="sesame").rstrip("/")
    routes = list(every_route())
    assert {("POST", "/delete"), ("GET", f"{ROOT}api/status")} < set(routes)
    for method, path in routes:
        assert ask(with_token + path, method=method).status == 401, path
        assert ask(url + path, method=method, Host="rebound.example").status == 403, path
        if "/replay/" not in path:
            assert ask(url + path, method=method, Sec_Fetch_Site="cross-site").status == 403, path
        if method != "GET":
            as_a_form = {"Sec_Fetch_Site": "same-site", "Sec_Fetch_Dest": "document"}
            assert ask(url + path, method=method, **as_a_form).status == 403, path
    assert ask(f"{with_token}/c/nothing/").status == 401


def test_no_host_of_an_archived_script_has_the_dashboard(url):
    shell = f"replay-{'0' * 32}.localhost"
    for path in ("/api/collections", f"{ROOT}api/status"):
        assert ask(url + path, Host=shell).headers["Location"] == f"http://localhost{path}"
        assert ask(url + path, Host=f"20200101000000.{shell}").status == 404
    assert ask(f"{url}/delete?name={quote(NAME)}", "", Host=shell).status == 405 and NAME in listed(url)


def test_the_command(crawled):
    assert "takes no -d" in cli("serve", "--workspace", "sites", "-d", "crawl", expect=2).stderr
    assert "is a collection" in cli("serve", "--workspace", crawled[0], expect=2).stderr
    with start("serve", "--workspace", "new/sites", "--port", 0, "--token", "sesame", "--json") as server:
        try:
            url = json.loads(server.stdout.readline())["url"]
            password = f"Basic {base64.b64encode(b':sesame').decode()}"
            assert ask(f"{url}api/collections", Authorization=password).json == []
            shutil.copytree(crawled[0], "new/sites/later")
            assert ask(f"{url}c/later/api/status", Authorization=password).json["pages"] == 2
        finally:
            server.send_signal(signal.SIGINT)
        assert server.wait() == 130 and "Traceback" not in server.stderr.read()
