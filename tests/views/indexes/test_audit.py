import csv
import io
import json
import re
from pathlib import Path
from xml.etree import ElementTree

import pytest
from selectolax.lexbor import LexborHTMLParser

import rorqual
from rorqual.export.audit import WRITERS
from rorqual.jobs.crawl.build_folder import locate
from rorqual.lab import Reply
from rorqual.lab.audited import HOME, NAME, AuditedSite
from rorqual.lab.messages import redirect
from rorqual.views.indexes.audit.libraries import outdated
from rorqual.views.indexes.audit.rules import RULES
from rorqual.views.pages.markup import Inspection
from tests import helpers
from tests.helpers import ask, cli, links

NEVER_SLOW = 600  # On a loaded machine any page may be slow.


def options_for(site):
    return {"sites": {NAME: {"local_port": site.ports[0]}}, "workers": 1, "retries": 0, "slow": NEVER_SLOW}


def pairs(audit):
    return {(found.rule, found.url) for found in audit.findings()}


def report(audit, format):
    WRITERS[format](audit, out := io.StringIO(), None, "error")
    return out.getvalue()


@pytest.fixture(scope="module")
def faulty(tmp_path_factory):
    directory = tmp_path_factory.mktemp("faulty")
    with AuditedSite(slow=0.2) as site, rorqual.check(HOME, directory, **options_for(site)):
        pass
    with rorqual.Collection(directory) as collection:
        yield site, collection, directory


def test_every_planted_fault_is_found_and_nothing_else(faulty):
    site, collection, _ = faulty
    assert {rule for rule, _ in site.planted} == set(RULES)
    with collection.audit(slow=NEVER_SLOW) as audit:
        assert pairs(audit) == site.planted - {("slow-page", HOME + "slow-page")}
        assert audit.finding("broken-link", HOME + "gone.png").pages == [HOME + "needs"]
        assert audit.finding("orphan-page", HOME + "orphan").pages == [HOME + "sitemap.xml"]
        assert [found.url for found in audit.findings("unchecked")] == [site.outside + "closed"]
        everything = list(audit.findings())
        assert [found for at in range(0, 30, 4) for found in audit.findings(offset=at, limit=4)] == everything
    with collection.audit(slow=0.19, deep=6, heavy="4MB", chain=2) as audit:
        assert site.planted - pairs(audit) == {
            each for each in site.planted if each[0] in ("deep-page", "heavy-page", "redirect-chain")
        }
    with collection.audit(ignore="soft-404", ignore_url=["*/needs", "*/guide", "*-too"], slow=NEVER_SLOW) as audit:
        assert {url.removeprefix(HOME) for rule, url in pairs(audit) if RULES[rule].severity == "error"} == {
            *("gone.html", "loop", "astray", "moved#nowhere", site.outside + "gone")
        }
        assert not any(rule.startswith("duplicate") for rule, _ in pairs(audit))
        assert audit.summary().errors == 5

    asked = sorted(hit.target for hit in site.log if hit.host != NAME)
    assert asked == ["/busy", "/fine", "/forbidden", "/gone", "/moved", "/robots.txt"]


def test_reports_and_pages_agree_and_keep_crawled_text_as_text(faulty, served):
    _, collection, directory = faulty
    with collection.audit() as audit:
        summary = audit.summary()
        found = list(audit.findings())
        reports = {format: report(audit, format) for format in WRITERS if format != "parquet"}
    assert json.loads(reports["json"])["findings"] == list(map(vars, found))
    rows = list(csv.DictReader(io.StringIO(reports["csv"])))
    assert len(rows) == sum(each.page_count for each in found)
    assert next(row["detail"] for row in rows if row["rule"] == "duplicate-title").startswith("'=1+1")
    assert len(ElementTree.fromstring(reports["junit"]).findall(".//failure")) == summary.errors
    assert not LexborHTMLParser(reports["html"]).css("script, link, [src]")
    assert all(each.url in reports["html"] and each.url in reports["text"] for each in found)

    url = served(directory)
    assert ask(url + "api/audit").json["total"] == len(found)
    for row in LexborHTMLParser(ask(url + "audit").body).css(".rules a"):
        page = LexborHTMLParser(ask(url + row.attrs["href"][1:]).body)
        assert len(page.css(".findings > li")) == int(row.css_first(".number").text())
        assert not page.css("main script")
    assert LexborHTMLParser(ask(url + "audit?rule=error&limit=2&offset=2").body).css("[rel=prev] ~ [rel=next]")
    twins = ask(f"{url}api/audit?rule=duplicate-page&url={HOME}duplicate-page&offset=1").json
    assert (twins["total"], twins["findings"][0]["pages"]) == (2, [HOME + "duplicate-page-too"])
    wrong = ("rule=no", "slow=soon", "offset=-1", "rule=soft-404&url=x")
    assert [ask(f"{url}api/audit?{query}").status for query in wrong] == [400, 400, 400, 404]


@pytest.mark.on_both
def test_the_clean_twin_passes_and_the_view_follows_changes():
    with AuditedSite(is_clean=True) as site:
        options = options_for(site)
        with rorqual.check(HOME, "crawl", outside_links=False, **options, **helpers.first_places("crawl")) as audit:
            assert not pairs(audit)
            assert (audit.summary().pages, audit.summary().unchecked) == (9, 3)
        home = site.replies[HOME].body
        guide = site.replies[HOME + "guide"].body
        site.replies[HOME] = Reply(home + links("new", site.outside + "lost"))
        site.replies[HOME + "guide"] = Reply(guide.replace('name="old"', ""))
        site.replies[HOME + "new"] = Reply(site.replies[HOME + "folder/"].body)
        site.replies[HOME + "merged"] = redirect("/notes.txt")
        site.replies[HOME + "notes.txt"] = Reply(status=500)
        with rorqual.check(HOME, "crawl", outside_links=True, **options) as audit:
            assert audit.summary().unchecked == 1
            followed = list(audit.findings())
            assert sum(each.count for each in audit.counts()) == len(followed)
    assert {(each.rule, each.url.removeprefix(HOME)) for each in followed} == {
        ("broken-anchor", "guide#old"),
        ("broken-link", "merged"),
        ("broken-link", "notes.txt"),
        ("broken-outside-link", site.outside + "lost"),
        ("duplicate-page", "folder/"),
    }
    with rorqual.Collection("crawl") as collection:
        collection.forget(HOME + "notes.txt")
        with collection.audit(slow=NEVER_SLOW) as audit:
            assert list(audit.findings()) == [each for each in followed if each.rule != "broken-link"]


def test_a_build_folder_is_checked_under_its_base_url(serve):
    outside = serve({})
    base = "https://site.example/docs"
    Path("public/sub").mkdir(parents=True)
    Path("public/index.html").write_text(links("a b#x", "sub", "/docs/no", base + "/sub/#y", "/blog/", outside.url))
    Path("public/a b.html").write_text('<p id="x">')
    Path("public/sub/index.html").write_text(links("../a%20b.html#x"))
    flags = ["--no-outside-links", "--workers=1", "--json", "-o", "audit.xml", "-d", "kept"]
    found = json.loads(cli("check", "public", "--base-url", base, *flags, expect=1).stdout)
    errors = [(each["url"], each["pages"]) for each in found["findings"] if each["severity"] == "error"]
    assert errors == [(base + "/no", [base + "/"]), (base + "/sub/#y", [base + "/"])]
    assert (found["ok"], found["unchecked"], outside.log) == (False, 2, [])
    assert len(ElementTree.parse("audit.xml").findall(".//failure")) == 2
    assert "0 errors" in cli("check", "-d", "kept", "--ignore", "broken-link,broken-anchor").stdout
    assert [locate(Path("public/sub"), path) for path in ("../index.html", "%2e%2e/", "%00", "x" * 999)] == [None] * 4
    with pytest.raises(rorqual.UsageError, match="--base-url"), rorqual.check("public"):
        pass


def test_no_pages_is_never_a_pass(serve):
    assert "status 404" in cli("check", serve({}).url, "--fail-on", "never", "--workers=1", expect=3).stderr
    assert not Path("crawl").exists()


@pytest.mark.parametrize(
    ("body", "faults"),
    [
        ("<p>a<p>b<dl><dt>c<dd>d</dl><select><option>e</select><math><mi/></math><title></b></title>", []),
        ("<div/>\n<p id=a><p ID='a'>", ["line 2: id 'a' is used again", "line 1: <div> is not closed"]),
        ("<a><a></a></a></p>", ["line 1: <a> inside another", "line 1: </p> closes nothing"]),
        ("<a " * 100_000, ["line 1: the page ends inside a tag"]),
        ("<b>" * 20_000 + "</i>" * 20_000, ["line 1: </i> closes nothing"] * 5),
    ],
    ids=range(5),
)
def test_markup(body, faults):
    assert Inspection("<!DOCTYPE html>" + body).markup_faults == faults


def test_structured_data_and_libraries():
    blocks = ('{"@type": "A", "name": "b"}', '[{"@context": "c"}]', "[" * 100_000, '{"@context": "c", "@graph": []}')
    page = "".join(f'<script type="application/ld+json">{block}</script>' for block in blocks) + "<p itemtype=A>"
    expected = ("no @context", "no @type", "too deeply", "without itemscope", "not an absolute URL")
    assert all(words in fault for words, fault in zip(expected, Inspection(page).data_faults, strict=True))
    assert outdated("https://a.example/npm/bootstrap@4.1.3/dist/js/bootstrap.bundle.min.js").endswith("4.3.1")
    assert outdated("https://a.example/jquery-3.4.1.slim.min.js").startswith("jQuery 3.4.1")
    assert outdated("https://a.example/jquery-1.0.4.js", "/*! jQuery v3.10.0 */") is None
    for name, last_faulty, fixed in [("lodash", "4.17.23", "4.18.0"), ("moment", "2.29.3", "2.29.4")]:
        assert outdated(f"https://a.example/{name}-{last_faulty}.js").endswith(f"fixed in {fixed}")
        assert outdated(f"https://a.example/{name}-{fixed}.js") is None
    assert outdated("https://a.example/plugin.js", "/* Needs jQuery v1.7.1 */") is None


def test_a_link_that_is_no_url_is_a_fault():
    bad = ["http://", "http://[bad/", "//host:99999/", "http://host:99999/a", "htp://host/"]
    good = ["HTTPS://host", "ssh://host", "a:b", "//h/"]
    assert [each for each in bad + good if Inspection(f"<!doctype html>{links(each)}").markup_faults] == bad


def test_a_changed_scope_is_judged_as_by_a_fresh_audit(serve, crawl):
    listed = "<urlset xmlns='http://www.sitemaps.org/schemas/sitemap/0.9'><url><loc>{}lonely</loc></url></urlset>"
    site = serve({"/": "<title>Home</title>", "/lonely": "<title>Alone</title>"})
    site.routes["/sitemap.xml"] = Reply(listed.format(site.url), content_type="application/xml")

    def orphans(collection):
        with collection.audit() as audit:
            return [finding.url for finding in audit.findings() if finding.rule == "orphan-page"]

    assert orphans(crawl(site.url, exclude="*/lonely")) == []
    assert orphans(crawl(exclude=[])) == [site / "lonely"]


def test_a_check_leaves_its_own_limits_and_port_out_of_a_collection(serve, crawl):
    site = serve({"/": "<title>Live</title>"})
    crawl(site.url)
    Path("public").mkdir()
    Path("public/index.html").write_text("<title>Built</title>")
    cli("check", "public", "--base-url", site.url, "-d", "crawl")
    assert not re.search("timeout|retries|size|port|delay =\\s*0", Path("crawl/rorqual.toml").read_text())
    with rorqual.Collection() as collection:
        assert collection.page(site.url).title == "Built"
        rorqual.recrawl(all=True, workers=1)
        assert collection.page(site.url).title == "Live"


def test_a_build_folder_does_not_open_loopback_to_a_later_crawl(serve, crawl):
    local = serve(default="page")
    Path("public").mkdir()
    Path("public/index.html").write_text(links(local.url))
    cli("check", "public", "--base-url", "https://site.example/", "-d", "crawl", "--no-outside-links")
    assert (crawl(scope="any").why(local.url).outcome, local.log) == ("private-address", [])
