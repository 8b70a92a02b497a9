"""A site among others, as the Web has them: from the command line to the dashboard, with default settings."""

import json
from pathlib import Path
from types import SimpleNamespace
from urllib.parse import urlencode

import lxml.html
import pytest
import trustme

from rorqual.lab import Reply
from tests.helpers import (
    Site,
    ask,
    assert_archive_is_valid,
    cli,
    in_namespace,
    in_process,
    links,
    serving,
    tls_context,
    wait_until,
)
from tests.support.browser import chromium
from tests.support.name_server import DNSMASQ, dnsmasq

pytestmark = pytest.mark.slow

PICTURE = Reply('<svg xmlns="http://www.w3.org/2000/svg" width="7" height="7"/>', content_type="image/svg+xml")


def moved(url):
    return Reply(status=301, headers={"Location": url})


@pytest.fixture(scope="module")
def web(tmp_path_factory):
    """Every site has stopped by the time that a test looks."""
    folder = tmp_path_factory.mktemp("other-hosts")
    authority = trustme.CA()
    authority.cert_pem.write_to_path(folder / "root.pem")
    with (
        Site(name="www.whales.test", tls=tls_context("www.whales.test", authority)) as site,
        Site(name="static.cdn.test", tls=tls_context("static.cdn.test", authority)) as cdn,
        Site(name="pictures.test", tls=tls_context("pictures.test", authority)) as pictures,
        Site(name="outside.test", tls=tls_context("outside.test", authority), default=links("further")) as outside,
        Site(name="forged.test", tls=tls_context("forged.test"), default=PICTURE) as forged,
        Site(name="plain.test", default=PICTURE) as plain,
        dnsmasq(
            ["www.whales.test", "edge.test", "pictures.test", "outside.test", "forged.test", "plain.test"],
            {"static.cdn.test": "edge.test"},
        ) as names,
    ):
        site.routes["/"] = (
            f"<!doctype html><title>Whales</title><link rel=stylesheet href={cdn / 'a.css'}><h1>Whales</h1>"
            f"<img id=moved src=//{cdn.host}/moved.svg><img src={cdn / 'gone.svg'}><img src={forged / 'a.svg'}>"
            f"<img src={plain / 'a.svg'}>" + links("links")
        )
        outward = [outside / name for name in ("sound", "gone", "moved", "moved-to-gone", "closed", "private")]
        site.routes["/links"] = "<!doctype html><title>Links</title>" + links(*outward, "https://nowhere.test/")
        cdn.routes = {
            "/a.css": Reply(f"h1 {{color: #010203; background: url({pictures / 'b.svg'})}}", content_type="text/css"),
            "/moved.svg": moved(pictures / "a.svg"),
        }
        pictures.routes = {"/a.svg": PICTURE, "/b.svg": PICTURE}
        outside.routes = {
            "/robots.txt": Reply("User-agent: *\nDisallow: /private", content_type="text/plain"),
            "/sound": links("further") + "<img src=picture.svg>",
            "/gone": Reply(status=404),
            "/moved": moved(outside / "landing"),
            "/moved-to-gone": moved(outside / "gone"),
            "/closed": Reply(status=403),
        }
        crawl = ["crawl", site.url, "-d", folder / "crawl", "--ca-file", folder / "root.pem", "--dns-server", names]
        cli(*crawl)
        asked_unbidden = list(outside.log)
        cli(*crawl, "--outside-links")
    with serving(folder / "crawl") as url:
        sites = {"site": site, "cdn": cdn, "pictures": pictures, "outside": outside, "forged": forged, "plain": plain}
        yield SimpleNamespace(url=url, folder=folder / "crawl", asked_unbidden=asked_unbidden, **sites)


def shown(web, path, **query):
    def ready():
        body = ask(f"{web.url}{path}?{urlencode(query)}", Accept="text/html").body
        return b'http-equiv="refresh"' not in body and body

    return lxml.html.fromstring(wait_until(ready).decode()).find(".//main").text_content()


def findings(web, rule):
    return {each["url"] for each in ask(f"{web.url}api/audit?rule={rule}").json["findings"]}


def test_assets_on_other_hosts_are_archived_and_listed(web):
    assert sorted(web.cdn.asked) == ["/a.css", "/gone.svg", "/moved.svg"]
    assert sorted(web.pictures.asked) == ["/a.svg", "/b.svg"] and web.forged.log == []
    assert_archive_is_valid(web.folder)
    assets = {row["url"] for row in ask(f"{web.url}api/urls?kind=asset").json["urls"]}
    assert assets >= {web.cdn / "a.css", web.pictures / "a.svg", web.pictures / "b.svg", web.plain / "a.svg"}
    assert web.cdn / "gone.svg" in shown(web, "urls", failed=1)
    assert "certificate" in shown(web, "page", url=web.forged / "a.svg")


def test_the_audit_finds_assets_that_fail_or_come_without_tls(web):
    assert findings(web, "error") >= {web.cdn / "gone.svg", web.forged / "a.svg"}
    assert findings(web, "mixed-content") == {web.plain / "a.svg"}


def test_the_replay_and_the_mirror_show_the_page_with_its_assets(web):
    in_process("export", "mirror", "-d", web.folder, "-o", "mirror")
    [copy] = [path for path in Path("mirror").rglob("*.html") if "id=moved" in path.read_text().replace('"', "")]
    with chromium() as browser:
        tab = browser.new_page()
        loaded = []
        tab.on("response", lambda response: response.ok and loaded.append(response.url))
        tab.goto(f"{web.url}search?q=whales")
        tab.click(".hits h2 a")
        for page in (tab.frame_locator("iframe"), tab):
            wait_until(lambda: tab.wait_for_timeout(20) or any(url.endswith("b.svg") for url in loaded))
            wait_until(lambda page=page: page.locator("#moved").evaluate("image => image.naturalWidth") == 7)
            assert page.locator("h1").evaluate("heading => getComputedStyle(heading).color") == "rgb(1, 2, 3)"
            loaded.clear()
            tab.goto(copy.resolve().as_uri())


def test_outside_links_are_checked_when_asked_and_lead_no_further(web):
    assert web.asked_unbidden == []
    assert sorted(web.outside.asked) == ["/closed", "/gone", "/landing", "/moved", "/moved-to-gone", "/sound"]
    broken = {web.outside / "gone", web.outside / "moved-to-gone", "https://nowhere.test/"}
    assert findings(web, "broken-outside-link") >= broken
    assert not findings(web, "error") & {web.outside / name for name in ("sound", "moved", "closed", "private")}
    assert findings(web, "unverified-link") == {web.outside / "closed"}
    assert all(url in shown(web, "audit", rule="broken-outside-link") for url in broken)
    assert "https://nowhere.test/" in cli("check", "-d", web.folder, expect=1).stdout


def test_the_pages_of_other_sites_are_none_of_the_collections(web):
    pages = {row["url"] for row in ask(f"{web.url}api/urls?kind=page").json["urls"]}
    assert pages == {web.site.url, web.site / "links"}
    assert {hit["url"] for hit in ask(f"{web.url}api/search?q=link").json["hits"]} <= pages


def test_names_are_resolved_by_the_system_and_none_leads_into_this_machine(served):
    if not DNSMASQ:
        pytest.skip("needs Debian's dnsmasq-base")
    Path("resolv.conf").write_text("nameserver 127.0.0.1\n")
    Path("nsswitch.conf").write_text("hosts: dns\n")
    script = (
        "ip link set lo up; ip addr add 192.0.2.1/32 dev lo; "
        "for name in resolv.conf nsswitch.conf; do mount --bind $name /etc/$name; done; "
        "python -m tests.integration.named_hosts"
    )
    seen = json.loads(in_namespace(script, "--net", "--mount").stdout)
    assert seen == {"outer": ["whales.test/", "whales.test/a", "www.whales.test/", "www.whales.test/a"], "inner": []}
    web = SimpleNamespace(url=served())
    assert "Why it was fetched" in shown(web, "page", url="www.whales.test")
    assert "name could not be resolved" in shown(web, "page", url="gone.whales.test")
    assert "private address" in shown(web, "page", url="shop.whales.test")
    assert "private address" in shown(web, "page", url="pictures.test/a.png")
